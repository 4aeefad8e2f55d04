/* writer.h - writes small class files (JVMS 4), for the classes that the VM makes itself.
 *
 * The code has no stack maps and no handlers, and its branches lead forwards with an empty operand
 * stack. The writer counts the stack and the locals. Where a limit of the format is passed it goes
 * on regardless, and writer_finish fails. A zero-initialized ClassWriter is empty.
 */
#pragma once

#include "classfile/image.h"
#include "classfile/opcodes.h"

enum { WRITER_RECENT_TEXTS = 64 };

/* Items of one kind, as the class file lists them. */
typedef struct {
    Text bytes;
    uint32_t count;
} WriterSection;

typedef struct {
    WriterSection pool, interfaces, fields, methods;
    struct {
        uint32_t offset, index;
    } recent_texts[WRITER_RECENT_TEXTS]; /* Utf8 entries, by hash, to be used again */
    uint32_t code_start;                 /* these four describe the method being written */
    uint32_t depth, max_stack, max_locals;
    bool too_large;
} ClassWriter;

/* The branches that wait for one place. It starts as zero. */
typedef struct {
    uint32_t last_branch;
} WriterLabel;

void writer_free(ClassWriter *writer);

/* Each adds an entry to the pool and returns its index. */
uint16_t writer_class(ClassWriter *writer, const char *name);
uint16_t writer_string(ClassWriter *writer, const char *text);
uint16_t writer_member(ClassWriter *writer, ConstantTag tag, uint16_t owner, NameAndType member);

void writer_add_interface(ClassWriter *writer, uint16_t interface);
void writer_add_field(ClassWriter *writer, uint16_t access, NameAndType field);

/* A method's instructions are written between these two. */
void writer_begin_method(ClassWriter *writer, uint16_t access, NameAndType method);
void writer_end_method(ClassWriter *writer);

/* An instruction with no operand: dup, pop, or one whose effect the opcode table spells out. */
void write_op(ClassWriter *writer, Opcode opcode);

/* new, checkcast, instanceof, or ldc_w. */
void write_pool_op(ClassWriter *writer, Opcode opcode, uint16_t index);

/* A field instruction or an invocation; `descriptor` is that of the entry. */
void write_member_op(ClassWriter *writer, Opcode opcode, uint16_t index, const char *descriptor);

void write_int(ClassWriter *writer, int32_t value);
void write_load(ClassWriter *writer, JavaType type, uint32_t slot);
void write_store(ClassWriter *writer, JavaType type, uint32_t slot);
void write_return(ClassWriter *writer, JavaType type);
void write_branch(ClassWriter *writer, Opcode opcode, WriterLabel *label);
void write_label(ClassWriter *writer, const WriterLabel *label);

/* Appends the class file to `file`, unless it is too large for the format. */
MUST_USE bool writer_finish(const ClassWriter *writer, uint16_t access, uint16_t this_class,
                            uint16_t super_class, Text *file);
