#include "inspect/hints.h"

#include <ctype.h>

#include "classfile/disassemble.h"
#include "model/vm.h"

enum { MOST_OTHER_COPIES = 3 };

void hints_add(Hints *hints, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vformat(&hints->arena, format, arguments);
    va_end(arguments);
    VECTOR_PUSH_IN(&hints->arena, &hints->lines, line);
}

/* Fields and methods are numbered together, the fields first. */
static uint32_t member_count(const ClassImage *image)
{
    return (uint32_t)image->field_count + image->method_count;
}

static NameAndType member_at(const ClassImage *image, uint32_t position)
{
    if (position < image->field_count) {
        const FieldInfo *field = image_field(image, position);
        return (NameAndType){image_field_name(image, field), image_field_descriptor(image, field)};
    }
    const MethodInfo *method = image_method(image, position - image->field_count);
    return (NameAndType){image_method_name(image, method), image_method_descriptor(image, method)};
}

/* The supertype after `at` in which to look for a member, starting from `cls` itself. */
static const Class *next_owner(const Class *at, NameAndType member)
{
    return *member.name == '<' ? NULL : at->super;
}

/* ---- Other copies ---- */

static bool copy_declares(const Source *source, const char *name, NameAndType wanted)
{
    SCRATCH_ARENA(scratch);
    Bytes file;
    Error error;
    if (!source_read_class(source, name, &scratch, &file, &error))
        return false;
    ParseOptions parse = {.newest_major = (uint16_t)MAJOR_VERSION_OF(vm->release),
                          .preview_enabled = true};
    const ClassImage *image = classfile_parse(&scratch, file, &parse, &error);
    for (uint32_t i = 0; image && i < member_count(image); i++) {
        NameAndType member = member_at(image, i);
        if (strcmp(member.name, wanted.name) == 0 &&
            strcmp(member.descriptor, wanted.descriptor) == 0)
            return true;
    }
    return false;
}

static void hint_at_copies_of(Hints *hints, const ClassPath *path, const Class *cls,
                              NameAndType member)
{
    uint32_t count = 0;
    VECTOR_FOR_EACH(source, &path->sources) {
        if (count == MOST_OTHER_COPIES || !copy_declares(*source, cls->name, member))
            continue;
        AUTO_FREE char *name = class_external_name(cls);
        hints_add(hints, "%s has a copy of %s with that %s, but %s.", (*source)->path, name,
                  *member.descriptor == '(' ? "method" : "field",
                  cls->package->module->name ? "a module comes before the class path"
                                             : "comes later on the class path");
        count++;
    }
}

/* ---- The nearest member ---- */

/* The share of the two texts that is their common start and end, in percent. */
static uint32_t likeness(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), shorter = MIN(a_length, b_length);
    size_t start = 0, end = 0;
    while (start < shorter && tolower((uint8_t)a[start]) == tolower((uint8_t)b[start]))
        start++;
    while (start + end < shorter && a[a_length - 1 - end] == b[b_length - 1 - end])
        end++;
    return (uint32_t)(200 * (start + end) / (a_length + b_length));
}

/* Zero if the member is not worth naming. One of the same name beats all others. */
static uint32_t nearness(NameAndType member, NameAndType wanted)
{
    enum { LEAST_LIKENESS = 60, SAME_COUNT = 100, SAME_NAME = 1000 };
    bool is_method = *wanted.descriptor == '(';
    if ((*member.descriptor == '(') != is_method)
        return 0;
    uint32_t of_type = likeness(member.descriptor, wanted.descriptor);
    if (is_method && descriptor_parameter_count(member.descriptor) ==
                         descriptor_parameter_count(wanted.descriptor))
        of_type += SAME_COUNT;
    if (strcmp(member.name, wanted.name) == 0)
        return SAME_NAME + of_type;
    uint32_t of_name = *member.name == '<' ? 0 : likeness(member.name, wanted.name);
    return of_name >= LEAST_LIKENESS ? 3 * of_name + of_type : 0;
}

typedef struct {
    uint32_t nearness;
    const Class *owner;
    NameAndType member;
} Nearest;

static void consider_members(Nearest *nearest, const Class *cls, NameAndType wanted)
{
    for (uint32_t i = 0; cls->image && i < member_count(cls->image); i++) {
        NameAndType member = member_at(cls->image, i);
        Nearest candidate = {nearness(member, wanted), cls, member};
        if (candidate.nearness > nearest->nearness)
            *nearest = candidate;
    }
}

void hints_for_missing_member(Hints *hints, const ClassPath *path, const Class *cls,
                              NameAndType member)
{
    Nearest nearest = {0};
    for (const Class *owner = cls; owner; owner = next_owner(owner, member)) {
        hint_at_copies_of(hints, path, owner, member);
        consider_members(&nearest, owner, member);
    }
    ITABLE_FOR_EACH(row, cls) {
        const Class *interface = meta_unpack(row->interface);
        if (interface != cls) {
            hint_at_copies_of(hints, path, interface, member);
            consider_members(&nearest, interface, member);
        }
    }
    if (!nearest.owner)
        return;
    SCOPED_TEXT(text);
    describe_member(&text, nearest.owner->name, nearest.member);
    hints_add(hints, "The nearest that exists is %s.", text_string(&text));
}
