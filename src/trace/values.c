#include "trace/values.h"

#include <inttypes.h>

#include "base/os.h"
#include "base/utf8.h"
#include "model/vm.h"
#include "runtime/objects.h"
#include "runtime/strings.h"

enum { SHOWN_CHARACTERS = 40 };

static char *describe_string(Ref string)
{
    uint16_t units[SHOWN_CHARACTERS];
    char text[3 * SHOWN_CHARACTERS + 1];
    int32_t length = string_length(string), shown = MIN(length, SHOWN_CHARACTERS);
    string_copy_utf16(string, 0, shown, units);
    text[utf8_from_utf16(units, (size_t)shown, text)] = '\0';
    return text_format("\"%s\"%s", text, shown < length ? "..." : "");
}

static char *describe_primitive(Slot value, JavaType type)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return xstrdup(value.i ? "true" : "false");
    case TYPE_CHAR:
        return text_format(value.i >= ' ' && value.i <= '~' ? "'%c'" : "'\\u%04x'", value.i);
    case TYPE_LONG:
        return text_format("%" PRId64 "L", value.j);
    case TYPE_FLOAT:
        return text_format("%gf", value.f);
    case TYPE_DOUBLE:
        return text_format("%.15gd", value.d);
    default:
        return text_format("%d", value.i);
    }
}

char *value_describe(Thread *self, Slot value, JavaType type)
{
    if (type != TYPE_REFERENCE)
        return describe_primitive(value, type);
    Ref object = value.ref;
    if (ref_is_null(object))
        return xstrdup("null");
    const Class *cls = object_class(object);
    /* A string has no characters until its constructor has run. */
    if (cls == vm->string_class && string_is_constructed(object))
        return describe_string(object);

    bool is_mirror = cls == vm->class_class;
    AUTO_FREE char *name = class_external_name(is_mirror      ? mirror_class(object)
                                               : cls->element ? cls->element
                                                              : cls);
    const char *simple = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    if (is_mirror)
        return text_format("%s.class", simple);
    JavaType boxed = value_unbox(object, &value);
    AUTO_FREE char *contents = boxed != TYPE_REFERENCE ? describe_primitive(value, boxed) : NULL;
    if (contents)
        return text_format("%s(%s)", simple, contents);
    int32_t hash = object_identity_hash(self, object);
    return class_is_array(cls) ? text_format("%s[%d]@%x", simple, array_length(object), hash)
                               : text_format("%s@%x", simple, hash);
}

/* The name comes from a class file, so it must not lead to any file but a source. */
static bool is_source_name(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return path[0] != '/' && !strstr(path, "..") && suffix && strcmp(suffix, ".java") == 0;
}

char *source_read(const char *path)
{
    static const char *const roots[] = {".", "src", "src/main/java", "src/test/java"};
    for (size_t i = 0; is_source_name(path) && i < COUNT_OF(roots); i++) {
        AUTO_FREE char *candidate = text_format("%s/%s", roots[i], path);
        MappedFile file;
        Error ignored;
        if (!file_map(&file, candidate, &ignored))
            continue;
        char *text =
            text_format("%.*s", (int)MIN(file.bytes.size, MB), (const char *)file.bytes.data);
        file_unmap(&file);
        return text;
    }
    return NULL;
}
