/* switches.c - a binary search over the keys, with a jump table wherever they are dense. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

enum {
    TABLE_CASES_MIN = 5,
    TABLE_SPARSENESS_MAX = 8, /* entries for each case */
    CHAIN_MAX = 3,
};

#define DOMINANT_PROBABILITY 0.5f

typedef struct {
    Emitter *e;
    const Op *op;
    Arg key;
} Switch;

static Label successor_label(const Switch *sw, uint32_t successor)
{
    return emit_block_label(sw->e, sw->op->node->block->successors[successor].block);
}

static void jump_if_equal(const Switch *sw, SwitchCase item)
{
    asm_binary(sw->e->as, X64_CMP, W32, sw->key, arg_immediate(item.key));
    asm_jump(sw->e->as, CC_EQUAL, successor_label(sw, item.successor));
}

static void emit_table(const Switch *sw, const SwitchCase *cases, uint32_t count, uint32_t span)
{
    Emitter *e = sw->e;
    JumpTable table = {asm_new_label(e->as), span, ARENA_ARRAY(e->lir->arena, Label, span)};
    for (uint32_t i = 0; i < span; i++)
        table.targets[i] = successor_label(sw, 0);
    for (uint32_t i = 0; i < count; i++)
        table.targets[cases[i].key - cases[0].key] = successor_label(sw, cases[i].successor);
    VECTOR_PUSH_IN(e->lir->arena, &e->tables, table);

    Register entry = emit_temporary(e, sw->op, 0), start = emit_temporary(e, sw->op, 1);
    Register index = cases[0].key ? entry : sw->key.base;
    if (cases[0].key)
        asm_modrm(e->as, X64_LEA, W32, index, arg_memory(sw->key.base, -cases[0].key));
    asm_binary(e->as, X64_CMP, W32, arg_register(index), arg_immediate((int32_t)span));
    asm_jump(e->as, CC_NOT_BELOW, successor_label(sw, 0));
    asm_modrm(e->as, X64_LEA, W64, start, arg_label(table.label));
    asm_modrm(e->as, X64_MOVSX32, W64, entry, arg_indexed(start, index, 2, 0));
    asm_binary(e->as, X64_ADD, W64, arg_register(entry), arg_register(start));
    asm_unary(e->as, X64_JMP, W32, arg_register(entry));
}

static void emit_search(const Switch *sw, const SwitchCase *cases, uint32_t count)
{
    Assembler *as = sw->e->as;
    if (count <= CHAIN_MAX) {
        for (uint32_t i = 0; i < count; i++)
            jump_if_equal(sw, cases[i]);
        asm_jump(as, CC_ALWAYS, successor_label(sw, 0));
        return;
    }
    int64_t span = (int64_t)cases[count - 1].key - cases[0].key + 1;
    if (count >= TABLE_CASES_MIN && span <= (int64_t)count * TABLE_SPARSENESS_MAX) {
        emit_table(sw, cases, count, (uint32_t)span);
        return;
    }
    uint32_t middle = count / 2;
    Label above = asm_new_label(as);
    jump_if_equal(sw, cases[middle]);
    asm_jump(as, CC_GREATER, above);
    emit_search(sw, cases, middle);
    asm_bind(as, above);
    emit_search(sw, cases + middle + 1, count - middle - 1);
}

/* A key that is taken more often than all others together is tested first. */
static void try_dominant_key(const Switch *sw, const SwitchCases *cases)
{
    const Edge *edges = sw->op->node->block->successors;
    const SwitchCase *dominant = NULL;
    for (const SwitchCase *item = cases->items; item < cases->items + cases->count; item++) {
        if (item->successor == 0 || edges[item->successor].probability <= DOMINANT_PROBABILITY)
            continue;
        if (dominant)
            return;
        dominant = item;
    }
    if (dominant)
        jump_if_equal(sw, *dominant);
}

static void emit_switch(Emitter *e, const Op *op)
{
    Switch sw = {e, op, emit_arg(e, op->a)};
    const SwitchCases *cases = op->node->cases;
    if (cases->count > CHAIN_MAX)
        try_dominant_key(&sw, cases);
    emit_search(&sw, cases->items, cases->count);
}

void select_switch(Selector *s, Node *node)
{
    Op op = {.emit = emit_switch, .node = node, .a = select_register(s, node->inputs[0])};
    op.temporary_count = node->cases->count >= TABLE_CASES_MIN ? 2 : 0;
    select_append_effect(s, &op, KIND_VOID);
}
