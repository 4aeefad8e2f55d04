/* descriptor.h - Java's types, and the names and descriptors that spell them (JVMS 4.2, 4.3).
 *
 * All text is NUL-terminated modified UTF-8. Except for the validators, functions expect legal
 * descriptors; on others they give some answer, but never read past the NUL.
 */
#pragma once

#include "base/text.h"

enum { MAX_ARRAY_DIMENSIONS = 255, MAX_ARGUMENT_SLOTS = 255 };

/* The primitive types are numbered as newarray numbers them. */
typedef enum __attribute__((packed)) JavaType {
    TYPE_NONE = 0,
    TYPE_BOOLEAN = 4,
    TYPE_CHAR,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BYTE,
    TYPE_SHORT,
    TYPE_INT,
    TYPE_LONG,
    TYPE_REFERENCE,
    TYPE_VOID,
    TYPE_COUNT
} JavaType;

typedef struct JavaTypeInfo {
    const char *name;
    char descriptor;
    uint8_t size, size_log2, slots;
} JavaTypeInfo;

extern const JavaTypeInfo java_types[TYPE_COUNT];
extern const JavaType java_type_by_descriptor[256];

/* The type whose descriptor starts with `first`, or TYPE_NONE. */
static inline JavaType type_of_descriptor(char first)
{
    return java_type_by_descriptor[(uint8_t)first];
}

/* Bytes taken in a field or array element. A reference takes 4. */
static inline uint32_t type_size(JavaType type)
{
    return java_types[type].size;
}

static inline uint32_t type_size_log2(JavaType type)
{
    return java_types[type].size_log2;
}

/* Slots taken among the locals or on the operand stack: 0, 1 or 2. */
static inline uint32_t type_slots(JavaType type)
{
    return java_types[type].slots;
}

/* "int", "void" and so on; "object" for a reference. */
static inline const char *type_name(JavaType type)
{
    return java_types[type].name;
}

static inline char type_descriptor_char(JavaType type)
{
    return java_types[type].descriptor;
}

/* The type that a value has on the operand stack, where the small integers are ints. */
static inline JavaType type_on_stack(JavaType type)
{
    bool is_small =
        type == TYPE_BOOLEAN || type == TYPE_CHAR || type == TYPE_BYTE || type == TYPE_SHORT;
    return is_small ? TYPE_INT : type;
}

/* Returns the end of the field descriptor that starts at `descriptor`. */
const char *descriptor_skip(const char *descriptor);

/*     for (Parameter at = parameters_of(descriptor); parameter_next(&at);) use(at.type);
 * Afterwards `at.end + 1` is the result's descriptor. */
typedef struct Parameter {
    const char *start, *end; /* The parameter's own descriptor. */
    JavaType type;
} Parameter;

static inline Parameter parameters_of(const char *method_descriptor)
{
    return (Parameter){.end = method_descriptor + (*method_descriptor == '(')};
}

static inline bool parameter_next(Parameter *parameter)
{
    const char *start = parameter->end;
    if (*start == ')' || *start == '\0')
        return false;
    parameter->start = start;
    parameter->type = type_of_descriptor(*start);
    parameter->end = parameter->type == TYPE_REFERENCE ? descriptor_skip(start) : start + 1;
    return true;
}

/* Neither counts a receiver. */
uint32_t descriptor_parameter_count(const char *method_descriptor);
uint32_t descriptor_parameter_slots(const char *method_descriptor);

/* The descriptor of the result, which is the tail of the method's. */
const char *descriptor_result(const char *method_descriptor);

static inline JavaType descriptor_result_type(const char *method_descriptor)
{
    return type_of_descriptor(*descriptor_result(method_descriptor));
}

/* Appends the descriptor with each type replaced by the one that stands for all that are passed
 * alike: Object for a reference, and int for a narrower integer. */
void descriptor_erase(Text *out, const char *method_descriptor);

/* Class files before version 49 must use Java identifiers; later ones, names as in JVMS 4.2.2. */
typedef enum NameRules { NAMES_UNQUALIFIED, NAMES_IDENTIFIERS } NameRules;

/* A class name is a binary name in internal form, or an array's descriptor. */
bool class_name_is_valid(const char *name, NameRules rules);
bool field_name_is_valid(const char *name, NameRules rules);
bool method_name_is_valid(const char *name, NameRules rules);
bool field_descriptor_is_valid(const char *descriptor, NameRules rules);
/* Does not apply MAX_ARGUMENT_SLOTS. */
bool method_descriptor_is_valid(const char *descriptor, NameRules rules);

/* The forms used in messages, appended to `out`. */

/* As Class.getName: "java.lang.String", "[Ljava.lang.String;". */
void describe_class_name(Text *out, const char *class_name);
/* The first type in `descriptor`, as in source: "int", "java.lang.String[]". */
void describe_type(Text *out, const char *descriptor);
/* "int, java.lang.String" */
void describe_parameters(Text *out, const char *method_descriptor);
/* "void p.C.m(int, java.lang.String)", or without the class if `class_name` is NULL. */
void describe_method(Text *out, const char *class_name, const char *name, const char *descriptor);

/* describe_class_name into a new string, which the caller frees. */
MUST_USE char *class_name_external(const char *class_name);

/* Turns a binary name into its internal form, in place, and returns it. */
char *class_name_internalize(char *name);
