/* ObjectMethods: the equals, hashCode and toString of a record. They call the same library methods
 * in the same order as the library's method handles do. */
#include "jdk/sites/site.h"
#include "jdk/sites/spinner.h"
#include "model/intrinsics.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"
#include "runtime/strings.h"

#define OBJECTS "java/util/Objects"

enum { HASH_MULTIPLIER = 31 };

KNOWN_METHOD(get_simple_name, LANG(Class), "getSimpleName", "()" STRING_TYPE);

typedef struct {
    Site *site;
    const char *names; /* with a semicolon between any two */
    const Field **fields;
    uint32_t count;
} Record;

MAY_GC static bool take_components(Record *record)
{
    Site *site = record->site;
    if (site_take_class(site) != site->from || !(record->names = site_take_string(site)))
        return false;
    record->fields = ARENA_ARRAY(site->scratch, const Field *, site->arguments.count);
    while (site->arguments.count) {
        HandleArgument getter;
        if (!site_take_method_handle(site, &getter) || getter.kind != REF_GET_FIELD ||
            getter.named != site->from)
            return false;
        const Field *field =
            class_declared_field(site->from, getter.member.name, getter.member.descriptor);
        if (!field || (field->access & ACC_STATIC))
            return false;
        record->fields[record->count++] = field;
    }
    return true;
}

static void spin_component(Spinner *spinner, uint32_t slot, const Field *field)
{
    write_load(&spinner->writer, TYPE_REFERENCE, slot);
    spin_field_op(spinner, OP_getfield, field);
}

/* Takes two values from the stack. */
MAY_GC static void spin_comparison(Spinner *spinner, JavaType type, WriterLabel *unequal)
{
    if (type == TYPE_REFERENCE)
        spin_call(spinner, OBJECTS, "equals", "(" OBJECT_TYPE OBJECT_TYPE ")Z");
    else if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
        spin_call(spinner, box_class_name(type), "compare", type == TYPE_FLOAT ? "(FF)I" : "(DD)I");
    else if (type == TYPE_LONG)
        write_op(&spinner->writer, OP_lcmp);
    Opcode branch = type == TYPE_REFERENCE            ? OP_ifeq
                    : type_on_stack(type) == TYPE_INT ? OP_if_icmpne
                                                      : OP_ifne;
    write_branch(&spinner->writer, branch, unequal);
}

MAY_GC static bool spin_equals(Spinner *spinner, const Record *record)
{
    ClassWriter *writer = &spinner->writer;
    WriterLabel equal = {0}, unequal = {0};
    spin_begin_target(spinner, record->site->type.descriptor);
    write_load(writer, TYPE_REFERENCE, 0);
    write_load(writer, TYPE_REFERENCE, 1);
    write_branch(writer, OP_if_acmpeq, &equal);
    write_load(writer, TYPE_REFERENCE, 1);
    spin_class_op(spinner, OP_instanceof, record->site->from);
    write_branch(writer, OP_ifeq, &unequal);
    for (uint32_t i = record->count; i-- > 0;) { /* The library starts with the last. */
        spin_component(spinner, 0, record->fields[i]);
        spin_component(spinner, 1, record->fields[i]);
        spin_comparison(spinner, record->fields[i]->type, &unequal);
    }
    write_label(writer, &equal);
    write_int(writer, true);
    write_return(writer, TYPE_BOOLEAN);
    write_label(writer, &unequal);
    write_int(writer, false);
    spin_end_method(spinner, TYPE_BOOLEAN);
    return true;
}

MAY_GC static bool spin_hash_code(Spinner *spinner, const Record *record)
{
    spin_begin_target(spinner, record->site->type.descriptor);
    write_int(&spinner->writer, 0);
    for (uint32_t i = 0; i < record->count; i++) {
        JavaType type = record->fields[i]->type;
        write_int(&spinner->writer, HASH_MULTIPLIER);
        write_op(&spinner->writer, OP_imul);
        spin_component(spinner, 0, record->fields[i]);
        if (type == TYPE_REFERENCE)
            spin_call(spinner, OBJECTS, "hashCode", "(" OBJECT_TYPE ")I");
        else if (type == TYPE_BOOLEAN || type_on_stack(type) != TYPE_INT)
            spin_call(spinner, box_class_name(type), "hashCode",
                      (char[]){'(', type_descriptor_char(type), ')', 'I', '\0'});
        write_op(&spinner->writer, OP_iadd);
    }
    spin_end_method(spinner, TYPE_INT);
    return true;
}

/* Makes "Name[a=", ", b=" and "]". The library would misread some characters in a name. */
MAY_GC static bool write_recipe(const Record *record, Recipe *recipe)
{
    static const char misread[] = "%\1\2";
    Site *site = record->site;
    Method *method = known_method(site->self, &get_simple_name);
    Ref name = call_java(site->self, method, mirror_handle(site->from)).ref;
    if (ref_is_null(name))
        return false;
    AUTO_FREE char *simple_name = string_to_text(name);
    if (strpbrk(simple_name, misread) || strpbrk(record->names, misread))
        return false;

    SCOPED_TEXT(text);
    text_printf(&text, "%s[", simple_name);
    const char *names = record->names;
    for (uint32_t i = 0; i < record->count; i++) {
        size_t length = strcspn(names, ";");
        if (length == 0)
            return false;
        text_printf(&text, "%s%.*s=", i ? ", " : "", (int)length, names);
        names += length + (names[length] == ';');
        recipe->types[i] = record->fields[i]->type;
        recipe->texts[i] = arena_strndup(site->scratch, text.data, text.length);
        text.length = 0;
    }
    text_append_char(&text, ']');
    recipe->texts[record->count] = arena_strndup(site->scratch, text.data, text.length);
    return *names == '\0';
}

/* The site's appendix is that of the concatenation, and is passed on to it. */
MAY_GC static bool spin_to_string(Spinner *spinner, const Record *record)
{
    Site *site = record->site;
    Recipe recipe = {ARENA_ARRAY(site->scratch, JavaType, record->count),
                     ARENA_ARRAY(site->scratch, const char *, record->count + 1), record->count};
    if (!write_recipe(record, &recipe) || !concat_link(site->self, &recipe, site->linkage))
        return false;
    bool formats = vm->release < 21; /* Later releases concatenate, or return a constant. */
    spin_begin_target(spinner, "(" OBJECT_TYPE OBJECT_TYPE ")" STRING_TYPE);
    for (uint32_t i = 0; i < record->count; i++) {
        spin_component(spinner, 0, record->fields[i]);
        if (formats && record->fields[i]->type == TYPE_REFERENCE)
            spin_call(spinner, OBJECTS, "toString", "(" OBJECT_TYPE ")" STRING_TYPE);
    }
    write_load(&spinner->writer, TYPE_REFERENCE, 1);
    const Method *concat = site->linkage->target;
    if (formats || record->count)
        spin_invoke(spinner, OP_invokestatic, concat->owner, concat);
    spin_end_method(spinner, TYPE_REFERENCE);
    return true;
}

static const struct {
    const char *name;
    const char *descriptor_tail; /* after the record itself */
    bool (*spin)(Spinner *spinner, const Record *record);
} methods[] = {
    {"equals", OBJECT_TYPE ")Z", spin_equals},
    {"hashCode", ")I", spin_hash_code},
    {"toString", ")" STRING_TYPE, spin_to_string},
};

bool site_link_record_method(Site *site)
{
    Record record = {.site = site};
    if ((site->from->flags & CLASS_HIDDEN) || site->type.count == 0 ||
        site->type.parameters[0] != site->from || !take_components(&record))
        return false;
    const char *tail = descriptor_skip(site->type.descriptor + 1);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(site->name, methods[i].name) != 0 ||
            strcmp(tail, methods[i].descriptor_tail) != 0)
            continue;
        SCOPED_SPINNER(spinner, site->self, site->from->name, "$$ObjectMethod");
        const Class *cls =
            methods[i].spin(spinner, &record) ? spinner_define(spinner, site->from) : NULL;
        site->linkage->target = cls ? spun_target(cls) : NULL;
        return cls != NULL;
    }
    return false;
}
