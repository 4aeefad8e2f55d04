/* emit.h - turns allocated Ops into machine code. What is rare goes in detours, after the blocks.
 */
#pragma once

#include "arch/x64/op.h"
#include "arch/x64/routines.h"
#include "jit/lir/site_writer.h"

typedef struct {
    const Op *op;
    Emit emit;
    Label entry, resume;
} Detour;

typedef struct {
    uint64_t bits;
    Label label;
} PoolEntry;

typedef struct {
    Label label;
    uint32_t count;
    Label *targets;
} JumpTable;

struct Emitter {
    Assembler *as;
    Lir *lir;
    const Graph *graph;
    uint8_t *where; /* by value, for the operands of the Op at hand */
    Label *block_labels;
    Label deoptimize;
    Detour detour; /* the one at hand */
    VECTOR(Detour) detours;
    VECTOR(PoolEntry) pool;
    VECTOR(JumpTable) tables;
    VECTOR(SiteRequest) sites; /* whose offsets and handlers are labels until the end */
};

void emit_code(Lir *lir, CpuFeatures cpu, bool checks_stack, MachineCode *code);

static inline Register emit_register(const Emitter *e, Value value)
{
    if (!value)
        return NO_REGISTER;
    if (value_is_pinned(value))
        return (Register)(UINT32_MAX - value);
    ASSERT(e->where[value] != ELSEWHERE);
    return (Register)e->where[value];
}

static inline Register emit_result(const Emitter *e, const Op *op)
{
    return emit_register(e, op->result);
}

static inline Register emit_temporary(const Emitter *e, const Op *op, uint32_t index)
{
    return emit_register(e, op->temporaries[index]);
}

static inline Arg arg_thread(size_t offset)
{
    return arg_memory(R15, (int32_t)offset);
}

Arg emit_arg(Emitter *e, Term term);
/* Memory that holds these 64 bits. */
Arg emit_pooled(Emitter *e, uint64_t bits);
Label emit_block_label(const Emitter *e, const Block *block);

/* Between any two places that are not both in memory, unless they are the same. It leaves the flags
 * alone. */
void emit_copy(Emitter *e, Width width, Arg to, Arg from);

void emit_condition_as_integer(Emitter *e, ConditionCode condition, Register result);

/* Returns where a detour starts. Unless `resume` is zero, it ends by jumping there. */
Label emit_detour(Emitter *e, const Op *op, Emit emit, Label resume);

/* Makes a site of the address that follows. */
void emit_call_site(Emitter *e, const Op *op, uint8_t flags, Label handler);
/* Says that a fault in the next instruction leaves for the interpreter, at the Op's state. */
void emit_fault_site(Emitter *e, const Op *op);
/* Leaves for the interpreter, at the Op's state. */
void emit_deoptimization(Emitter *e, const Op *op);
/* Returns where the result is. An argument is a register or an immediate. */
Arg emit_slow_path(Emitter *e, const Op *op, Routine routine, const Arg *arguments, uint32_t count);
