/* image.h - a parsed and format-checked class file (JVMS 4).
 *
 * An image is one block: this header, index tables, and one copy of the class file in which the
 * byte after each Utf8 entry has become a NUL. Names are therefore plain C strings inside it.
 *
 * Invariants
 *   1. It never changes and holds no pointer: offsets count from the image's own start.
 *   2. Every pool index outside bytecode, stack maps and annotations names an entry of the right
 *      tag. An accessor expects an index of the tag it is for.
 *
 * Threads  Any thread; parsing touches no shared state.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "classfile/access.h"
#include "classfile/descriptor.h"

/* The major version of class files of Java SE `release`, from 5 on. */
#define MAJOR_VERSION_OF(release) (44 + (release))

typedef enum ConstantTag {
    CONSTANT_INVALID = 0, /* Index 0, and the one after a long or double. */
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT = 4,
    CONSTANT_LONG = 5,
    CONSTANT_DOUBLE = 6,
    CONSTANT_CLASS = 7,
    CONSTANT_STRING = 8,
    CONSTANT_FIELDREF = 9,
    CONSTANT_METHODREF = 10,
    CONSTANT_INTERFACE_METHODREF = 11,
    CONSTANT_NAME_AND_TYPE = 12,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE = 16,
    CONSTANT_DYNAMIC = 17,
    CONSTANT_INVOKE_DYNAMIC = 18,
    CONSTANT_MODULE = 19,
    CONSTANT_PACKAGE = 20,
} ConstantTag;

/* JVMS 5.4.3.5 */
typedef enum MethodHandleKind {
    REF_GET_FIELD = 1,
    REF_GET_STATIC,
    REF_PUT_FIELD,
    REF_PUT_STATIC,
    REF_INVOKE_VIRTUAL,
    REF_INVOKE_STATIC,
    REF_INVOKE_SPECIAL,
    REF_NEW_INVOKE_SPECIAL,
    REF_INVOKE_INTERFACE,
} MethodHandleKind;

/* The class library's annotations that instruct the VM, as bits. */
enum {
    ANNOTATION_CALLER_SENSITIVE = 1 << 0,
    ANNOTATION_HIDDEN = 1 << 1,
    ANNOTATION_LAMBDA_FORM_COMPILED = 1 << 2,
    ANNOTATION_FORCE_INLINE = 1 << 3,
    ANNOTATION_DONT_INLINE = 1 << 4,
    ANNOTATION_STABLE = 1 << 5,
    ANNOTATION_SCOPED = 1 << 6,
    ANNOTATION_RESERVED_STACK_ACCESS = 1 << 7,
    ANNOTATION_INTRINSIC_CANDIDATE = 1 << 8,
    ANNOTATION_CONTENDED = 1 << 9,
    ANNOTATION_CHANGES_CURRENT_THREAD = 1 << 10,
};

typedef struct FieldInfo {
    uint16_t access;
    uint16_t name_index;
    uint16_t descriptor_index;
    uint16_t constant_value; /* The pool index of a static field's ConstantValue, or 0. */
    uint16_t annotations;    /* ANNOTATION_ bits. */
    JavaType type;
    uint32_t attributes;
} FieldInfo;

typedef struct MethodInfo {
    uint16_t access;
    uint16_t name_index;
    uint16_t descriptor_index;
    uint16_t annotations; /* ANNOTATION_ bits. */
    uint16_t max_stack;   /* These three are 0 in native and abstract methods. */
    uint16_t max_locals;
    uint16_t code_length;
    uint8_t argument_slots; /* With the receiver; a long or double counts twice. */
    JavaType result_type;
    uint32_t code;
    uint32_t attributes;
} MethodInfo;

typedef struct ClassImage {
    uint64_t digest; /* See classfile_digest. */
    uint32_t size;   /* Of the whole block. */
    uint16_t major_version, minor_version;
    uint16_t access;
    uint16_t annotations; /* ANNOTATION_ bits. */
    uint16_t this_class;  /* Pool indices; super_class is 0 in java/lang/Object alone. */
    uint16_t super_class;
    uint16_t pool_count, interface_count, field_count, method_count, bootstrap_count;
    uint32_t file, file_size; /* The copy of the class file. */
    uint32_t tags, interfaces, fields, methods, bootstraps, attributes;
    uint32_t pool[]; /* Where each entry's contents start, after its tag. */
} ClassImage;

typedef struct ParseOptions {
    const char *name;      /* What messages call the class; may be NULL. It is not checked. */
    uint16_t newest_major; /* The newest class-file version to accept. */
    bool preview_enabled;
    bool trusted;        /* Skip the legality of names, descriptors, flags and UTF-8. */
    bool vm_annotations; /* Fill the `annotations` bits, which are otherwise 0. */
} ParseOptions;

/* A hash of the file and of the options that shape its image. */
uint64_t classfile_digest(Bytes file, const ParseOptions *options);

/* Parses `file` into one block of `arena`, keeping no pointer into `file`. On failure returns NULL
 * with the arena untouched and `error` one of ERROR_CLASS_FORMAT, ERROR_UNSUPPORTED_CLASS_VERSION,
 * ERROR_NO_CLASS_DEF (a module descriptor) and ERROR_OUT_OF_MEMORY. */
MUST_USE const ClassImage *classfile_parse(Arena *arena, Bytes file, const ParseOptions *options,
                                           Error *error);

static inline const uint8_t *image_at(const ClassImage *image, uint32_t offset)
{
    return (const uint8_t *)image + offset;
}

/* The class file that the image was parsed from, made again in `arena`. */
Bytes image_file(Arena *arena, const ClassImage *image);

/* The constant pool */

/* The bytes after a tag, not counting the text of a Utf8 entry. Zero if there is no such tag. */
uint32_t constant_size(uint8_t tag);

/* Accepts any index: one out of range is CONSTANT_INVALID. */
static inline ConstantTag image_tag(const ClassImage *image, uint32_t index)
{
    return index < image->pool_count ? image_at(image, image->tags)[index] : CONSTANT_INVALID;
}

static inline const uint8_t *image_entry(const ClassImage *image, uint32_t index)
{
    ASSERT(image_tag(image, index) != CONSTANT_INVALID);
    return image_at(image, image->pool[index]);
}

/* The first (0) or second (1) two-byte item of an entry. */
static inline uint16_t image_entry_item(const ClassImage *image, uint32_t index, uint32_t item)
{
    return load_be16(image_entry(image, index) + 2 * item);
}

static inline const char *image_utf8(const ClassImage *image, uint32_t index)
{
    ASSERT(image_tag(image, index) == CONSTANT_UTF8);
    return (const char *)image_entry(image, index) + 2;
}

static inline uint32_t image_utf8_length(const ClassImage *image, uint32_t index)
{
    return image_entry_item(image, index, 0);
}

static inline const char *image_class_name(const ClassImage *image, uint32_t index)
{
    return image_utf8(image, image_entry_item(image, index, 0));
}

/* The text of a String entry. */
static inline const char *image_string(const ClassImage *image, uint32_t index)
{
    return image_utf8(image, image_entry_item(image, index, 0));
}

/* The descriptor of a MethodType entry. */
static inline const char *image_method_type(const ClassImage *image, uint32_t index)
{
    return image_utf8(image, image_entry_item(image, index, 0));
}

static inline int32_t image_int(const ClassImage *image, uint32_t index)
{
    return (int32_t)load_be32(image_entry(image, index));
}

static inline int64_t image_long(const ClassImage *image, uint32_t index)
{
    return (int64_t)load_be64(image_entry(image, index));
}

/* image_int and image_long give the bits of the next two. */
static inline float image_float(const ClassImage *image, uint32_t index)
{
    return (union {
               int32_t bits;
               float value;
           }){image_int(image, index)}
        .value;
}

static inline double image_double(const ClassImage *image, uint32_t index)
{
    return (union {
               int64_t bits;
               double value;
           }){image_long(image, index)}
        .value;
}

typedef struct NameAndType {
    const char *name, *descriptor;
} NameAndType;

static inline NameAndType image_name_and_type(const ClassImage *image, uint32_t index)
{
    return (NameAndType){image_utf8(image, image_entry_item(image, index, 0)),
                         image_utf8(image, image_entry_item(image, index, 1))};
}

/* A Fieldref, Methodref or InterfaceMethodref. */
typedef struct MemberRef {
    uint16_t class_index;
    const char *class_name, *name, *descriptor;
} MemberRef;

static inline MemberRef image_member_ref(const ClassImage *image, uint32_t index)
{
    uint16_t class_index = image_entry_item(image, index, 0);
    NameAndType member = image_name_and_type(image, image_entry_item(image, index, 1));
    return (MemberRef){class_index, image_class_name(image, class_index), member.name,
                       member.descriptor};
}

typedef struct MethodHandleRef {
    MethodHandleKind kind;
    uint16_t member_index;
} MethodHandleRef;

static inline MethodHandleRef image_method_handle(const ClassImage *image, uint32_t index)
{
    const uint8_t *entry = image_entry(image, index);
    return (MethodHandleRef){entry[0], load_be16(entry + 1)};
}

/* A Dynamic or InvokeDynamic entry. */
typedef struct DynamicRef {
    uint16_t bootstrap_index; /* For image_bootstrap. */
    const char *name, *descriptor;
} DynamicRef;

static inline DynamicRef image_dynamic(const ClassImage *image, uint32_t index)
{
    NameAndType site = image_name_and_type(image, image_entry_item(image, index, 1));
    return (DynamicRef){image_entry_item(image, index, 0), site.name, site.descriptor};
}

/* The type that loading the entry pushes, or TYPE_NONE if it is not loadable (JVMS 4.4). */
JavaType image_constant_type(const ClassImage *image, uint32_t index);

/* Pool indices as the class file lists them. */
typedef struct IndexList {
    const uint8_t *data;
    uint32_t count;
} IndexList;

/* The list whose two-byte count is at `counted`. */
static inline IndexList index_list_from(const uint8_t *counted)
{
    return (IndexList){counted + 2, load_be16(counted)};
}

static inline uint16_t index_list_at(IndexList list, uint32_t position)
{
    ASSERT(position < list.count);
    return load_be16(list.data + 2 * position);
}

/* Whether a list of Class entries names that class. */
bool image_lists_class(const ClassImage *image, IndexList list, const char *name);

typedef struct BootstrapMethod {
    uint16_t method_handle_index;
    IndexList arguments;
} BootstrapMethod;

static inline BootstrapMethod image_bootstrap(const ClassImage *image, uint32_t bootstrap_index)
{
    ASSERT(bootstrap_index < image->bootstrap_count);
    const uint32_t *offsets = (const uint32_t *)image_at(image, image->bootstraps);
    const uint8_t *entry = image_at(image, offsets[bootstrap_index]);
    return (BootstrapMethod){load_be16(entry), index_list_from(entry + 2)};
}

/* The class */

static inline const char *image_name(const ClassImage *image)
{
    return image_class_name(image, image->this_class);
}

/* NULL for java/lang/Object. */
static inline const char *image_super_name(const ClassImage *image)
{
    return image->super_class ? image_class_name(image, image->super_class) : NULL;
}

static inline IndexList image_interfaces(const ClassImage *image)
{
    return index_list_from(image_at(image, image->interfaces));
}

static inline const char *image_interface_name(const ClassImage *image, uint32_t position)
{
    return image_class_name(image, index_list_at(image_interfaces(image), position));
}

/* Fields and methods, each an array in the order of the class file */

static inline const FieldInfo *image_field(const ClassImage *image, uint32_t position)
{
    return (const FieldInfo *)image_at(image, image->fields) + position;
}

static inline const char *image_field_name(const ClassImage *image, const FieldInfo *field)
{
    return image_utf8(image, field->name_index);
}

static inline const char *image_field_descriptor(const ClassImage *image, const FieldInfo *field)
{
    return image_utf8(image, field->descriptor_index);
}

static inline const MethodInfo *image_method(const ClassImage *image, uint32_t position)
{
    return (const MethodInfo *)image_at(image, image->methods) + position;
}

static inline const char *image_method_name(const ClassImage *image, const MethodInfo *method)
{
    return image_utf8(image, method->name_index);
}

static inline const char *image_method_descriptor(const ClassImage *image, const MethodInfo *method)
{
    return image_utf8(image, method->descriptor_index);
}

/* The method's `code_length` bytes of bytecode, at any alignment. */
static inline const uint8_t *image_code(const ClassImage *image, const MethodInfo *method)
{
    return image_at(image, method->code);
}

typedef struct ExceptionHandler {
    uint16_t start_bci, end_bci; /* The end is exclusive. */
    uint16_t handler_bci;
    uint16_t catch_type; /* A Class entry, or 0 to catch everything. */
} ExceptionHandler;

static inline uint32_t image_handler_count(const ClassImage *image, const MethodInfo *method)
{
    return method->code_length ? load_be16(image_code(image, method) + method->code_length) : 0;
}

static inline ExceptionHandler image_handler(const ClassImage *image, const MethodInfo *method,
                                             uint32_t position)
{
    const uint8_t *row = image_code(image, method) + method->code_length + 2 + 8 * position;
    return (ExceptionHandler){load_be16(row), load_be16(row + 2), load_be16(row + 4),
                              load_be16(row + 6)};
}
