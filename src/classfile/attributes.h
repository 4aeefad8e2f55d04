/* attributes.h - the attributes that are rarely needed, found in a ClassImage on demand (JVMS 4.7).
 *
 * An attribute that the class file's version does not have yet is absent. Results point into the
 * image. A list that is absent is empty, and its `data` is NULL.
 */
#pragma once

#include "classfile/image.h"

/* Each with the first major version in which it is honoured. */
#define ATTRIBUTES(X)                                                              \
    X(CODE, "Code", 45)                                                            \
    X(LINE_NUMBER_TABLE, "LineNumberTable", 45)                                    \
    X(LOCAL_VARIABLE_TABLE, "LocalVariableTable", 45)                              \
    X(LOCAL_VARIABLE_TYPE_TABLE, "LocalVariableTypeTable", 49)                     \
    X(STACK_MAP_TABLE, "StackMapTable", 50)                                        \
    X(CONSTANT_VALUE, "ConstantValue", 45)                                         \
    X(EXCEPTIONS, "Exceptions", 45)                                                \
    X(SIGNATURE, "Signature", 49)                                                  \
    X(SOURCE_FILE, "SourceFile", 45)                                               \
    X(SOURCE_DEBUG_EXTENSION, "SourceDebugExtension", 45)                          \
    X(INNER_CLASSES, "InnerClasses", 45)                                           \
    X(ENCLOSING_METHOD, "EnclosingMethod", 49)                                     \
    X(SYNTHETIC, "Synthetic", 45)                                                  \
    X(DEPRECATED, "Deprecated", 45)                                                \
    X(BOOTSTRAP_METHODS, "BootstrapMethods", 51)                                   \
    X(METHOD_PARAMETERS, "MethodParameters", 45)                                   \
    X(NEST_HOST, "NestHost", 55)                                                   \
    X(NEST_MEMBERS, "NestMembers", 55)                                             \
    X(RECORD, "Record", 60)                                                        \
    X(PERMITTED_SUBCLASSES, "PermittedSubclasses", 61)                             \
    X(ANNOTATIONS, "RuntimeVisibleAnnotations", 49)                                \
    X(PARAMETER_ANNOTATIONS, "RuntimeVisibleParameterAnnotations", 49)             \
    X(TYPE_ANNOTATIONS, "RuntimeVisibleTypeAnnotations", 49)                       \
    X(ANNOTATION_DEFAULT, "AnnotationDefault", 49)                                 \
    X(INVISIBLE_ANNOTATIONS, "RuntimeInvisibleAnnotations", 49)                    \
    X(INVISIBLE_PARAMETER_ANNOTATIONS, "RuntimeInvisibleParameterAnnotations", 49) \
    X(INVISIBLE_TYPE_ANNOTATIONS, "RuntimeInvisibleTypeAnnotations", 49)

#define AS_ENUM(kind, name, since) ATTRIBUTE_##kind,
typedef enum AttributeKind {
    ATTRIBUTE_UNKNOWN,
    ATTRIBUTES(AS_ENUM) ATTRIBUTE_KIND_COUNT
} AttributeKind;
#undef AS_ENUM

/* The kind of attribute that the Utf8 entry names in this class file. */
AttributeKind attribute_kind(const ClassImage *image, uint32_t name_index);
const char *attribute_name(AttributeKind kind);

/* The attributes of one class, field, method, Code attribute or record component. */
typedef struct Attributes {
    const ClassImage *image;
    const uint8_t *next;
    uint32_t remaining;
} Attributes;

/* The attributes whose two-byte count is at `counted`. */
static inline Attributes attributes_at(const ClassImage *image, const uint8_t *counted)
{
    return (Attributes){image, counted + 2, load_be16(counted)};
}

/* Returns the contents of the next attribute of the kind and steps past it, or NULL `data`. */
Bytes attribute_next(Attributes *attributes, AttributeKind kind);

Attributes class_attributes(const ClassImage *image);
Attributes field_attributes(const ClassImage *image, const FieldInfo *field);
Attributes method_attributes(const ClassImage *image, const MethodInfo *method);
Attributes code_attributes(const ClassImage *image, const MethodInfo *method);

/* The contents of the first attribute of the kind; `data` is NULL if there is none. This is how
 * the raw annotations are read. */
Bytes attribute_find(Attributes attributes, AttributeKind kind);

/* The generic signature, or NULL. */
const char *attribute_signature(Attributes attributes);

/* Of the class */

/* NULL if absent. */
const char *image_source_file(const ClassImage *image);

/* These give Class entries; the host is 0 if absent. */
uint16_t image_nest_host(const ClassImage *image);
IndexList image_nest_members(const ClassImage *image);
IndexList image_permitted_subclasses(const ClassImage *image);

typedef struct InnerClass {
    uint16_t inner_class; /* Class entries; the outer is 0 for local and anonymous classes. */
    uint16_t outer_class;
    uint16_t name_index; /* A Utf8 entry, or 0 for an anonymous class. */
    uint16_t access;
} InnerClass;

typedef struct InnerClasses {
    const uint8_t *data;
    uint32_t count;
} InnerClasses;

InnerClasses image_inner_classes(const ClassImage *image);
InnerClass inner_class_at(InnerClasses classes, uint32_t position);

typedef struct EnclosingMethod {
    uint16_t class_index;          /* 0 if the attribute is absent. */
    const char *name, *descriptor; /* NULL if no method encloses the class. */
} EnclosingMethod;

EnclosingMethod image_enclosing_method(const ClassImage *image);

/*     for (RecordComponent at = image_record_components(image); record_component_next(&at);) */
typedef struct RecordComponent {
    bool is_present; /* Whether the class has a Record attribute. */
    uint32_t count;  /* Of all components. */
    const char *name, *descriptor;
    Attributes attributes;
    uint32_t remaining;
} RecordComponent;

RecordComponent image_record_components(const ClassImage *image);
bool record_component_next(RecordComponent *component);

/* Of a method */

/* The Class entries of the declared exceptions. */
IndexList image_exceptions(const ClassImage *image, const MethodInfo *method);

typedef struct MethodParameter {
    uint16_t name_index; /* Unchecked, since reflection reports a bad one: test its tag. */
    uint16_t access;
} MethodParameter;

typedef struct MethodParameters {
    const uint8_t *data;
    uint32_t count;
} MethodParameters;

MethodParameters image_method_parameters(const ClassImage *image, const MethodInfo *method);
MethodParameter method_parameter_at(MethodParameters parameters, uint32_t position);

/* The source line of `bci`, or -1. */
int32_t image_line_number(const ClassImage *image, const MethodInfo *method, uint32_t bci);

enum { LOCAL_VARIABLE_ROW_SIZE = 10 };

/*     for (LocalVariable at = image_local_variables(image, method); local_variable_next(&at);) */
typedef struct LocalVariable {
    uint16_t start_bci, length, slot;
    const char *name, *descriptor;
    Attributes later_tables;
    Bytes rows;
} LocalVariable;

LocalVariable image_local_variables(const ClassImage *image, const MethodInfo *method);
bool local_variable_next(LocalVariable *variable);
