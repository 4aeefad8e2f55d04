/* translator.h - the state that the parts of the bytecode translator share.
 *
 * It makes one pass, a block at a time, lowest reached bci first, and models the operand stack. A
 * loaded local or a constant stays pending on the model, and the instruction that pops it names its
 * source directly. At a label every operand is stored. Verified code is assumed.
 */
#pragma once

#include "base/bitset.h"
#include "base/vector.h"
#include "classfile/bytecode.h"
#include "interp/sites.h"
#include "model/events.h"

typedef enum __attribute__((packed)) {
    OPERAND_STORED,
    OPERAND_COPY,
    OPERAND_CONSTANT
} OperandState;

typedef struct {
    OperandState state;
    JavaType type;       /* TYPE_NONE for the second slot of a value, or if it is not known */
    int16_t source;      /* of a copy: a local, or a stored operand further down */
    uint16_t subroutine; /* of a return address */
    uint32_t refs;       /* the StackRef list up to here, if below `refs_known` */
    Slot constant;
} Operand;

/* Which subroutine's return address each local holds, newest store first. */
typedef struct ReturnLocal {
    uint32_t local;
    uint16_t subroutine;
    const struct ReturnLocal *older;
} ReturnLocal;

typedef struct {
    uint32_t depth;
    uint32_t refs;
} StackShape;

typedef struct Caller {
    uint32_t next_bci;
    const ReturnLocal *return_locals;
    struct Caller *next;
} Caller;

typedef struct {
    uint32_t word;
    bool reached, placed, has_catch;
    StackShape shape;
    const ReturnLocal *return_locals;
    /* Of a subroutine. */
    bool returns;
    StackShape return_shape;
    Caller *callers;
} Label;

typedef enum { FIX_BRANCH, FIX_IMMEDIATE, FIX_JUMP, FIX_RETURN_ADDRESS } FixupKind;

typedef struct {
    FixupKind kind;
    uint32_t word, origin, bci;
} Fixup;

typedef struct {
    Arena *arena;
    const Method *method;
    const ClassImage *image;
    const uint8_t *bytecode;
    uint32_t flags; /* CODE_ */
    bool far;       /* conditional branches cannot reach their labels */
    bool with_sites;
    bool too_deep;
    uint32_t local_count;

    Instruction at;
    uint32_t next_bci; /* past what has been fused with `at` */

    Operand *stack;
    uint32_t depth, max_depth;
    uint32_t stored_below; /* nothing further down is pending */
    uint32_t refs_known;
    const ReturnLocal *return_locals;
    const ReturnLocal **return_locals_at; /* by bci, in a method with subroutines */

    uint32_t *label_at; /* by bci; zero is none */
    VECTOR(Label) labels;
    BitSet waiting, translated;
    uint32_t handler_turn; /* the search for one to translate goes on where it left off */
    VECTOR(Fixup) fixups;
    VECTOR(Word) words;
    VECTOR(Site) sites;
    VECTOR(StackRef) stack_refs;
} Translator;

/* Fills in `t`, whose arena, method, CODE_PLAIN flag and with_sites are set. Gives the same words
 * each time. */
void translate(Translator *t);

/* Sets `locals` in each of the table's sites. The bits lie in the arena; returns how many words. */
uint32_t local_refs_compute(const Translator *t, SiteTable *table);

static inline bool translator_fuses(const Translator *t)
{
    return !(t->flags & CODE_PLAIN);
}

/* With a stepper there is no compiler, so the plain translation is the stepper's. */
static inline bool translator_steps(const Translator *t)
{
    return !translator_fuses(t) && trace_options.step;
}

static inline uint32_t emit_word(Translator *t, Word word)
{
    VECTOR_PUSH_IN(t->arena, &t->words, word);
    return t->words.count - 1;
}

static inline uint32_t emit(Translator *t, uint32_t op, int32_t a, int32_t b, int32_t c)
{
    return emit_word(t, (Word){{(uint16_t)op, (int16_t)a, (int16_t)b, (int16_t)c}});
}

/* operands.c. A position counts from the bottom of the operand stack. */

static inline int32_t stack_slot(const Translator *t, uint32_t position)
{
    return code_stack_bottom(t->flags) - (int32_t)position;
}

int32_t local_slot(const Translator *t, uint32_t local, JavaType type);
void emit_move(Translator *t, int32_t to, int32_t from);

/* Notes that the next word may stop, with the stack as it is now. */
void record_site(Translator *t, SiteKind kind);

/* The next instruction, if it can be fused with this one; else a nop. */
Instruction peek_next(const Translator *t);

void operand_store(Translator *t, uint32_t position);
void operands_store_below(Translator *t, uint32_t limit);

/* The slot that holds an operand. A constant is stored first. */
int32_t operand_slot(Translator *t, uint32_t position);

void operands_pop(Translator *t, uint32_t slots);
void operand_push_stored(Translator *t, JavaType type);
void operand_push_constant(Translator *t, JavaType type, Slot value);
void operand_push_local(Translator *t, JavaType type, uint32_t local);
void operand_pop_to_local(Translator *t, JavaType type, uint32_t local);
void operands_shuffle(Translator *t, Opcode opcode);

/* Stores the operands below `limit` that are copies of a local about to change. */
void operands_detach(Translator *t, JavaType type, uint32_t local, uint32_t limit);

/* Where an instruction that pops `popped` slots puts its result: straight in a local, if the next
 * instruction stores it there. Call result_choose before emitting it, and result_push after. */
typedef struct {
    int32_t slot;
    uint32_t popped;
    JavaType type;
    bool in_local, stays;
} Result;

Result result_choose(Translator *t, uint32_t popped, JavaType type);
void result_push(Translator *t, Result result);

StackShape operands_shape(Translator *t);
void operands_restore(Translator *t, StackShape shape);

/* control.c */

void labels_find(Translator *t);

/* Ends the current block with a jump, or by falling into the label at `bci`. Returns whether that
 * label is now placed here. */
bool block_fall_into(Translator *t, uint32_t bci);

/* Starts the next block that has been reached and returns its bci, or -1 if none is left. */
int32_t block_start_next(Translator *t, uint32_t from_bci);

/* Returns false if a conditional branch is too far from its label. */
bool labels_resolve(Translator *t);

void translate_branch(Translator *t);
bool translate_fused_comparison(Translator *t);
void translate_goto(Translator *t);
bool translate_fused_increment(Translator *t);
void translate_switch(Translator *t);
void translate_jsr(Translator *t);
void translate_ret(Translator *t);
void translate_return(Translator *t);
