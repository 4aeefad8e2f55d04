/* select.h - instruction selection: from the graph's nodes to Ops.
 *
 * A load or a simple sum with one use is held back, so that its user may fold it in; whatever is
 * still held is emitted before the next effect. A null check is held back too, for an access that
 * can make it by faulting. So a Term must be asked for once, and only if it will be used.
 */
#pragma once

#include "arch/x64/op.h"

/* A register that holds an object's address, for indexing. */
typedef struct {
    Value in_stretch, in_loop;
    uint32_t stretch;
    const Loop *loop;
} Decoded;

typedef struct {
    uint8_t held_depth;    /* zero unless it is held back */
    uint32_t address_uses; /* of a sum with a constant, as an index that can absorb it */
    Decoded decoded;
} NodeNotes;

typedef struct {
    Lir *lir;
    Graph *graph;
    CpuFeatures cpu;
    Block *block;
    NodeNotes *notes; /* by node id, for those that do not float */
    uint32_t note_count;
    uint8_t *hoisted_count; /* by header id: addresses decoded before the loop */
    VECTOR(Node *) held;
    Node *null_check;
    Node *newest_object; /* made since the last safepoint */
    uint32_t stretch;    /* numbers the runs of code with no call and no join */
    struct {
        const Node *dividend;
        uint64_t divisor;
        uint32_t stretch;
        Value value;
    } quotient; /* the latest by a constant, as a remainder often comes with it */
    VECTOR(Operand) operands;
    bool calls_java;
} Selector;

/* Fills the blocks of `lir`. Returns whether the code calls what may call Java. */
bool select_instructions(Lir *lir, CpuFeatures cpu);

/* ---- Terms ---- */

static inline Term term_register(Value value)
{
    return (Term){.type = TERM_REGISTER, .base = value};
}

static inline Term term_any(Value value)
{
    return (Term){.type = TERM_ANY, .base = value};
}

static inline Term term_immediate(int32_t number)
{
    return (Term){.type = TERM_IMMEDIATE, .number = number};
}

static inline Term term_memory(Value base, Value index, uint8_t scale, int32_t offset)
{
    return (Term){TERM_MEMORY, scale, false, base, index, offset, 0};
}

static inline Term term_field(Value object, int32_t offset)
{
    return term_memory(PINNED(R14), object, REF_SHIFT, offset);
}

static inline Term term_late(Term term)
{
    term.late = true;
    return term;
}

Value select_value(Selector *s, Node *node);
Term select_register(Selector *s, Node *node);
/* A register or memory; the second may also give an immediate, but none may follow it. */
Term select_any(Selector *s, Node *node);
Term select_source(Selector *s, Node *node);
Term select_register_or_immediate(Selector *s, Node *node);
Term select_number(Selector *s, Kind kind, int64_t number);

bool select_is_held(const Selector *s, const Node *node, Operation op);
bool select_is_held_load(const Selector *s, const Node *node);
/* Says that the user computes a held node itself. */
void select_absorb(Selector *s, Node *node);

/* ---- Ops ---- */

/* These return the result, which is of `kind` unless that is KIND_VOID. The first is for what has
 * no effect, the second for what may deoptimize, and the third for the rest. */
Value select_append(Selector *s, Op *op, Kind kind);
void select_append_guard(Selector *s, Op *op);
Value select_append_effect(Selector *s, Op *op, Kind kind);
Value select_append_to(Selector *s, Block *block, Op *op, Kind kind);
/* Says that the frame must have room for a slow path's arguments. */
void select_allow_slow_path(Selector *s);
/* Makes an Op one that stops at its node's state. */
void select_make_safepoint(Selector *s, Op *op);

void select_flush_null_check(Selector *s);
void select_flush_held(Selector *s);

/* ---- Families ---- */

/* integers.c */
Value select_binary(Selector *s, Mnemonic mnemonic, Kind kind, Term a, Term b);
Value select_shift_by(Selector *s, Mnemonic mnemonic, Kind kind, Term a, uint32_t count);
Value select_unary(Selector *s, Mnemonic mnemonic, Kind kind, Term a);
Value select_modrm(Selector *s, Mnemonic mnemonic, Kind kind, Term a);
Value select_multiply_by(Selector *s, Kind kind, Value a, int64_t factor);
Value select_integer(Selector *s, Node *node);
/* The instruction that can do the operation to memory in place, or X64_MOV. */
Mnemonic select_in_place_mnemonic(Operation op);

/* division.c */
Value select_division(Selector *s, Node *node);
Value select_multiply_high(Selector *s, Value a, Term b);

/* floats.c */
Value select_float(Selector *s, Node *node);
Value select_conversion(Selector *s, Node *node);
Value select_narrowing(Selector *s, Kind kind, Term source);

/* vectors.c */
Value select_vector(Selector *s, Node *node);

/* memory.c */
bool select_index_absorbs(const Node *access);
Term select_address(Selector *s, Node *access);
JavaType select_access_type(const Node *access);
/* Whether the access depends on the null check that is held back. */
bool select_needs_null_check(const Selector *s, const Node *access);
Value select_load(Selector *s, Node *node);
/* The object's class; in memory, unless it must be in a register or loading it is a null check. */
Term select_class_of(Selector *s, Node *object, bool in_register);
void select_store(Selector *s, Node *node);
/* The address of an element, which holds only until the next safepoint. */
Value select_element_address(Selector *s, Node *array, Node *index, MemoryAccess memory);
Value select_atomic(Selector *s, Node *node);
void select_ordering(Selector *s, Node *node);

/* conditions.c, type_tests.c and switches.c */
void select_guard(Selector *s, Node *node);
void select_branch(Selector *s, Node *node);
Value select_choice(Selector *s, Node *node);
void select_type_test(Selector *s, Node *node, Op *op);
Value select_find_method(Selector *s, Node *node);
void select_switch(Selector *s, Node *node);

/* calls.c */
/* The value that is in a free register already. */
Value select_arrival(Selector *s, Register reg, Kind kind);
void select_parameters(Selector *s, Block *entry);
Value select_call(Selector *s, Node *node);
void select_copy(Selector *s, Node *node);
Value select_catch(Selector *s);
void select_exit(Selector *s, Node *node);

/* objects.c */
Value select_new(Selector *s, Node *node);
void select_monitor(Selector *s, Node *node);
void select_poll(Selector *s, Node *node);
