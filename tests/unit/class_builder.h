/* class_builder.h - writes small class files for tests, checking nothing.
 *
 * The class is T, a subclass of Base, with one field and one method. Its constant pool is fixed, so
 * that bytecode can name the entries by the constants below.
 */
#pragma once

#include "classfile/bytecode.h"
#include "classfile/image.h"

/* Writes `Bytes` out of a list of byte values. */
#define BYTES(...)                                                       \
    {                                                                    \
        (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}) \
    }
#define U2(value) (uint8_t)((value) >> 8), (uint8_t)(value)
#define U4(value) U2((value) >> 16), U2(value)

enum {
    TEXT_T = 1,
    CLASS_T,
    TEXT_BASE,
    CLASS_BASE,
    TEXT_OTHER,
    CLASS_OTHER,
    TEXT_FACE,
    CLASS_FACE,
    TEXT_MISSING,
    CLASS_MISSING,
    TEXT_FIELD_NAME,
    TEXT_FIELD_DESCRIPTOR,
    TEXT_METHOD_NAME,
    TEXT_METHOD_DESCRIPTOR,
    TEXT_INIT,
    TEXT_GUARDED,
    TEXT_VOID_METHOD,
    PAIR_FIELD,
    PAIR_INIT,
    PAIR_GUARDED,
    FIELD_OWN,
    INIT_BASE,
    INIT_OTHER,
    METHOD_GUARDED,
    INTERFACE_METHOD,
    INTEGER_SEVEN,
    TEXT_CODE,
    TEXT_STACK_MAP,
    TEXT_LINES,
    TEXT_VARIABLES,
    TEXT_SOURCE_FILE,
    TEXT_CONSTANT_VALUE,
    TEXT_INNER_CLASSES,
    TEXT_NEST_HOST,
    TEXT_NEST_MEMBERS,
    TEXT_RECORD,
    TEXT_ANNOTATIONS,
    TEXT_STABLE,
    POOL_COUNT,
};

/* What is left zero gets a harmless default. A list is given with its count. */
typedef struct ClassPlan {
    uint16_t major, minor, class_flags, field_flags, method_flags;
    uint16_t max_stack, max_locals;
    const char *field_name, *field_descriptor, *method_name, *method_descriptor;
    bool repeat_field;
    Bytes code, handlers, stack_map, code_attributes, field_attributes, class_attributes;
} ClassPlan;

static inline void put_bytes(Text *out, Bytes bytes)
{
    text_append_n(out, (const char *)bytes.data, bytes.size);
}

#define PUT(out, ...) put_bytes(out, (Bytes)BYTES(__VA_ARGS__))

static inline void put_list(Text *out, Bytes list)
{
    put_bytes(out, list.size ? list : (Bytes)BYTES(U2(0)));
}

static inline void put_utf8(Text *out, const char *text)
{
    PUT(out, CONSTANT_UTF8, U2(strlen(text)));
    text_append(out, text);
}

static inline void put_pool(Text *out, const ClassPlan *plan)
{
    PUT(out, U2(POOL_COUNT));
    const char *classes[] = {"T", "p/Base", "Other", "Face", "Missing"};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        put_utf8(out, classes[i]);
        PUT(out, CONSTANT_CLASS, U2(TEXT_T + 2 * i));
    }
    const char *members[] = {plan->field_name ?: "f",
                             plan->field_descriptor ?: "I",
                             plan->method_name ?: "m",
                             plan->method_descriptor ?: "()V",
                             "<init>",
                             "guarded",
                             "()V"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        put_utf8(out, members[i]);
    PUT(out, CONSTANT_NAME_AND_TYPE, U2(TEXT_FIELD_NAME), U2(TEXT_FIELD_DESCRIPTOR));
    PUT(out, CONSTANT_NAME_AND_TYPE, U2(TEXT_INIT), U2(TEXT_VOID_METHOD));
    PUT(out, CONSTANT_NAME_AND_TYPE, U2(TEXT_GUARDED), U2(TEXT_VOID_METHOD));
    PUT(out, CONSTANT_FIELDREF, U2(CLASS_T), U2(PAIR_FIELD));
    PUT(out, CONSTANT_METHODREF, U2(CLASS_BASE), U2(PAIR_INIT));
    PUT(out, CONSTANT_METHODREF, U2(CLASS_OTHER), U2(PAIR_INIT));
    PUT(out, CONSTANT_METHODREF, U2(CLASS_BASE), U2(PAIR_GUARDED));
    PUT(out, CONSTANT_INTERFACE_METHODREF, U2(CLASS_FACE), U2(PAIR_GUARDED));
    PUT(out, CONSTANT_INTEGER, U4(7));
    const char *attributes[] = {"Code",
                                "StackMapTable",
                                "LineNumberTable",
                                "LocalVariableTable",
                                "SourceFile",
                                "ConstantValue",
                                "InnerClasses",
                                "NestHost",
                                "NestMembers",
                                "Record",
                                "RuntimeVisibleAnnotations",
                                "Ljdk/internal/vm/annotation/Stable;"};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        put_utf8(out, attributes[i]);
}

static inline void put_code(Text *out, const ClassPlan *plan)
{
    SCOPED_TEXT(body);
    Bytes code = plan->code.size ? plan->code : (Bytes)BYTES(OP_return);
    PUT(&body, U2(plan->max_stack ?: 6), U2(plan->max_locals ?: 6), U4(code.size));
    put_bytes(&body, code);
    put_list(&body, plan->handlers);
    if (plan->stack_map.size) {
        PUT(&body, U2(1), U2(TEXT_STACK_MAP), U4(plan->stack_map.size));
        put_bytes(&body, plan->stack_map);
    } else {
        put_list(&body, plan->code_attributes);
    }
    PUT(out, U2(TEXT_CODE), U4(body.length));
    text_append_n(out, body.data, body.length);
}

static inline Bytes build_class(Arena *arena, const ClassPlan *plan)
{
    SCOPED_TEXT(out);
    PUT(&out, U4(0xcafebabe), U2(plan->minor), U2(plan->major ?: 61));
    put_pool(&out, plan);
    PUT(&out, U2(plan->class_flags), U2(CLASS_T), U2(CLASS_BASE), U2(0),
        U2(1 + plan->repeat_field));
    for (int i = 0; i <= plan->repeat_field; i++) {
        PUT(&out, U2(plan->field_flags), U2(TEXT_FIELD_NAME), U2(TEXT_FIELD_DESCRIPTOR));
        put_list(&out, plan->field_attributes);
    }
    PUT(&out, U2(1), U2(plan->method_flags ?: ACC_STATIC), U2(TEXT_METHOD_NAME),
        U2(TEXT_METHOD_DESCRIPTOR), U2(1));
    put_code(&out, plan);
    put_list(&out, plan->class_attributes);
    return (Bytes){arena_copy(arena, out.data, out.length), out.length};
}

/* A copy of `file` with a few bytes changed at random. */
static inline Bytes mutate_class(Arena *arena, Bytes file, unsigned *seed)
{
    uint8_t *copy = arena_copy(arena, file.data, file.size);
    for (int changes = 1 + rand_r(seed) % 2; changes > 0; changes--) {
        /* Half go near the end, where the code and attributes are. */
        size_t span = rand_r(seed) % 2 ? file.size : file.size / 8;
        uint8_t *byte = &copy[file.size - 1 - (size_t)rand_r(seed) % span];
        *byte = (uint8_t)(rand_r(seed) % 2 ? rand_r(seed) : *byte + rand_r(seed) % 5 - 2);
    }
    return (Bytes){copy, file.size};
}
