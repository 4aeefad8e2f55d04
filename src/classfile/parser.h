/* parser.h - what the files of the class-file parser share. It is private to this layer.
 *
 * The image is drafted in scratch memory, and copied out once it is known to be good. The parser
 * reads the draft's own copy of the file, which no other thread can change. The first fault ends
 * parsing by a longjmp, so everything a parsing function allocates is in `scratch`.
 */
#pragma once

#include <setjmp.h>

#include "base/vector.h"
#include "classfile/attributes.h"

/* Finds repeats among nonzero keys in linear time. */
typedef struct KeySet {
    VECTOR(uint64_t) slots;
    uint32_t shift;
} KeySet;

typedef struct Parser {
    const uint8_t *at, *end; /* What is left of the file, or of the attribute being read. */
    ClassImage *image;
    const ParseOptions *options;
    const char *class_name;
    uint8_t *legal_as; /* For each Utf8 entry, the TextRoles it has been found fit for. */
    FieldInfo *fields;
    MethodInfo *methods;
    uint32_t *bootstraps;
    uint32_t bootstraps_needed; /* By the constant pool. */
    ConstantTag module_tag;     /* One that only a module descriptor may have, if any was seen. */
    bool accepts_modules;
    uint32_t checked_entry; /* The pool entry being checked; the pool's count once all are good. */
    AttributeKind flat_attribute; /* The one being read, if it holds no others; else 0. */
    const uint8_t *fault;         /* Where a fault is, if that is not the byte last taken. */
    KeySet keys;
    Arena scratch;
    Error *error;
    jmp_buf on_error;
} Parser;

/* Ends parsing with a ClassFormatError; " in class file <name>" is added to the message. */
_Noreturn COLD PRINTF_LIKE(2, 3) void parser_fail(Parser *parser, const char *format, ...);
_Noreturn COLD PRINTF_LIKE(3, 4) void parser_abort(Parser *parser, ErrorKind kind,
                                                   const char *format, ...);

_Noreturn COLD void parser_fail_short(Parser *parser);
_Noreturn COLD void parser_fail_length(Parser *parser, AttributeKind kind, bool is_short);
_Noreturn COLD void parser_fail_index(Parser *parser, uint16_t index, const char *use);

static inline const uint8_t *parser_take(Parser *parser, size_t size)
{
    if (UNLIKELY(size > (size_t)(parser->end - parser->at)))
        parser_fail_short(parser);
    parser->at += size;
    return parser->at - size;
}

static inline uint16_t parser_u2(Parser *parser)
{
    return load_be16(parser_take(parser, 2));
}

static inline uint32_t parser_u4(Parser *parser)
{
    return load_be32(parser_take(parser, 4));
}

/* Where the parser is, as an offset in the image. */
static inline uint32_t parser_offset(const Parser *parser)
{
    return (uint32_t)(parser->at - (const uint8_t *)parser->image);
}

static inline bool parser_is_since(const Parser *parser, int release)
{
    return parser->image->major_version >= MAJOR_VERSION_OF(release);
}

/* Returns `index` if it names an entry with the tag. `use` says what the index is for. */
static inline uint16_t parser_expect(Parser *parser, uint16_t index, ConstantTag tag,
                                     const char *use)
{
    if (UNLIKELY(image_tag(parser->image, index) != tag))
        parser_fail_index(parser, index, use);
    return index;
}

static inline uint16_t parser_index(Parser *parser, ConstantTag tag, const char *use)
{
    return parser_expect(parser, parser_u2(parser), tag, use);
}

static inline uint16_t parser_optional_index(Parser *parser, ConstantTag tag, const char *use)
{
    uint16_t index = parser_u2(parser);
    return index ? parser_expect(parser, index, tag, use) : 0;
}

typedef enum TextRole {
    ROLE_CLASS_NAME,
    ROLE_FIELD_NAME,
    ROLE_METHOD_NAME,
    ROLE_FIELD_DESCRIPTOR,
    ROLE_METHOD_DESCRIPTOR,
} TextRole;

/* Returns `index` if it names a Utf8 entry that is legal in the role. `member` is the index of the
 * name that a descriptor goes with, for the message, or 0. */
uint16_t parser_expect_member_text(Parser *parser, uint16_t index, TextRole role, uint16_t member);

static inline uint16_t parser_expect_text(Parser *parser, uint16_t index, TextRole role)
{
    return parser_expect_member_text(parser, index, role, 0);
}

static inline uint16_t parser_text(Parser *parser, TextRole role)
{
    return parser_expect_text(parser, parser_u2(parser), role);
}

/* Fails unless a method whose name starts with '<' has a descriptor that it may have. */
void parser_check_initializer(Parser *parser, const char *name, const char *descriptor);

/* Empties the parser's set and makes room for `count` keys. */
void parser_keys_reset(Parser *parser, size_t count);
/* Returns false if the key was already there. */
bool parser_keys_add(Parser *parser, uint64_t key);

/* Reads the pool, then the access flags that follow it, which it returns. */
uint16_t parse_pool_entries(Parser *parser);
void parse_check_pool(Parser *parser);

/* These return the flags that count, and fail on an illegal combination. */
uint16_t parse_class_flags(Parser *parser, uint16_t flags, uint16_t meaningful);
uint16_t parse_field_flags(Parser *parser, uint16_t flags, const char *name);
uint16_t parse_method_flags(Parser *parser, uint16_t flags, const char *name);

void parse_class_attributes(Parser *parser);
void parse_field_attributes(Parser *parser, FieldInfo *field);
void parse_method_attributes(Parser *parser, MethodInfo *method);

/* The ANNOTATION_ bits in a RuntimeVisibleAnnotations attribute, which may be malformed. */
uint16_t parse_vm_annotations(const ClassImage *image, Bytes contents);
