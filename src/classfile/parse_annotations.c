/* The annotations that instruct the VM. An annotation attribute is not format-checked (JVMS 4.8),
 * so reading just stops where one is malformed. */
#include "classfile/parser.h"

enum { DEEPEST_NESTING = 32 };

/* Each function returns the position after what it skips, or MALFORMED. */
#define MALFORMED (SIZE_MAX / 2)

static size_t skip_value(Bytes in, size_t at, int depth);

/* Skips a count and that many values, each after a name of `name_size` bytes. */
static size_t skip_values(Bytes in, size_t at, size_t name_size, int depth)
{
    if (at + 2 > in.size || depth > DEEPEST_NESTING)
        return MALFORMED;
    uint32_t count = load_be16(in.data + at);
    for (at += 2; count > 0 && at != MALFORMED; count--)
        at = skip_value(in, at + name_size, depth + 1);
    return at;
}

/* JVMS 4.7.16.1 */
static size_t skip_value(Bytes in, size_t at, int depth)
{
    if (at >= in.size)
        return MALFORMED;
    switch (in.data[at]) {
    case '@':
        return skip_values(in, at + 3, 2, depth);
    case '[':
        return skip_values(in, at + 1, 0, depth);
    case 'e':
        return at + 5;
    default:
        return at + 3;
    }
}

static uint16_t annotation_bit(const char *descriptor)
{
    static const struct {
        uint16_t bit;
        char descriptor[54];
    } known[] = {
        {ANNOTATION_FORCE_INLINE, "Ljdk/internal/vm/annotation/ForceInline;"},
        {ANNOTATION_INTRINSIC_CANDIDATE, "Ljdk/internal/vm/annotation/IntrinsicCandidate;"},
        {ANNOTATION_STABLE, "Ljdk/internal/vm/annotation/Stable;"},
        {ANNOTATION_HIDDEN, "Ljdk/internal/vm/annotation/Hidden;"},
        {ANNOTATION_LAMBDA_FORM_COMPILED, "Ljava/lang/invoke/LambdaForm$Compiled;"},
        {ANNOTATION_CALLER_SENSITIVE, "Ljdk/internal/reflect/CallerSensitive;"},
        {ANNOTATION_DONT_INLINE, "Ljdk/internal/vm/annotation/DontInline;"},
        {ANNOTATION_SCOPED, "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;"},
        {ANNOTATION_RESERVED_STACK_ACCESS, "Ljdk/internal/vm/annotation/ReservedStackAccess;"},
        {ANNOTATION_CONTENDED, "Ljdk/internal/vm/annotation/Contended;"},
        {ANNOTATION_CHANGES_CURRENT_THREAD, "Ljdk/internal/vm/annotation/ChangesCurrentThread;"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(descriptor, known[i].descriptor) == 0)
            return known[i].bit;
    }
    return 0;
}

uint16_t parse_vm_annotations(const ClassImage *image, Bytes contents)
{
    uint16_t bits = 0;
    uint32_t count = contents.size >= 2 ? load_be16(contents.data) : 0;
    for (size_t at = 2; count > 0 && at + 2 <= contents.size; count--) {
        uint16_t type_index = load_be16(contents.data + at);
        if (image_tag(image, type_index) != CONSTANT_UTF8)
            break;
        bits |= annotation_bit(image_utf8(image, type_index));
        at = skip_values(contents, at + 2, 2, 0);
    }
    return bits;
}
