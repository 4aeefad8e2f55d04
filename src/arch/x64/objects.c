/* objects.c - the fast paths of allocating (gc/allocate.h), locking (runtime/monitors.h) and
 * polling (runtime/safepoint.h). */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

enum { KNOWN_LENGTH_MAX = 1 << 20 };

static void emit_slow_allocation(Emitter *e, const Op *op)
{
    bool is_array = op->node->op == IR_NEW_ARRAY;
    Arg arguments[] = {emit_arg(e, op->a), emit_arg(e, op->b)};
    Arg object = emit_slow_path(e, op, is_array ? ROUTINE_NEW_ARRAY : ROUTINE_NEW, arguments,
                                is_array ? 2 : 1);
    emit_copy(e, W32, arg_register(emit_result(e, op)), object);
}

/* Puts in `end` where the object that starts at `object` would end. */
static void find_end(Emitter *e, const Op *op, Register object, Register end)
{
    const Class *cls = node_as_class(e->graph, op->node->inputs[0]);
    if (op->b.type != TERM_REGISTER) {
        size_t size = op->b.type ? array_size(cls, (uint32_t)op->b.number) : cls->instance_size;
        asm_modrm(e->as, X64_LEA, W64, end, arg_memory(object, (int32_t)size));
        return;
    }
    asm_modrm(e->as, X64_LEA, W64, end,
              arg_indexed(object, emit_arg(e, op->b).base, cls->element_log2,
                          ARRAY_DATA_OFFSET + OBJECT_ALIGNMENT - 1));
    asm_binary(e->as, X64_AND, W64, arg_register(end), arg_immediate(-OBJECT_ALIGNMENT));
}

static void emit_allocation(Emitter *e, const Op *op)
{
    Register object = emit_result(e, op), end = emit_temporary(e, op, 0);
    Arg top = arg_thread(offsetof(Thread, tlab_top));
    Label done = asm_new_label(e->as);
    emit_copy(e, W64, arg_register(object), top);
    find_end(e, op, object, end);
    asm_binary(e->as, X64_CMP, W64, arg_register(end), arg_thread(offsetof(Thread, tlab_end)));
    asm_jump(e->as, CC_ABOVE, emit_detour(e, op, emit_slow_allocation, done));
    emit_copy(e, W64, top, arg_register(end));
    emit_copy(e, W32, arg_memory(object, offsetof(ObjectHeader, cls)), emit_arg(e, op->a));
    if (op->b.type)
        emit_copy(e, W32, arg_memory(object, ARRAY_LENGTH_OFFSET), emit_arg(e, op->b));
    asm_binary(e->as, X64_SUB, W64, arg_register(object), arg_register(R14));
    asm_shift(e->as, X64_SHR, W64, arg_register(object), arg_immediate(REF_SHIFT));
    asm_bind(e->as, done);
}

Value select_new(Selector *s, Node *node)
{
    Op op = {.emit = emit_allocation, .node = node, .temporary_count = 1};
    op.a = term_of_constant(s->graph, node->inputs[0]);
    if (node->op == IR_NEW_ARRAY) {
        Node *length = node->inputs[1];
        bool is_known = length->op == IR_CONSTANT && (uint64_t)length->bits <= KNOWN_LENGTH_MAX;
        op.b = is_known ? term_immediate((int32_t)length->bits)
                        : term_late(select_register(s, length));
    }
    select_allow_slow_path(s);
    select_make_safepoint(s, &op);
    select_append_effect(s, &op, KIND_REF);
    s->newest_object = node;
    return op.result;
}

static void emit_slow_monitor(Emitter *e, const Op *op)
{
    Arg object = emit_arg(e, op->a);
    emit_slow_path(e, op,
                   op->node->op == IR_MONITOR_ENTER ? ROUTINE_MONITOR_ENTER : ROUTINE_MONITOR_EXIT,
                   &object, 1);
}

/* Changes the object's lock state from `from` to `to`, one of which is UNLOCKED, or goes to `slow`.
 * An inflated monitor gets there without the cost of an atomic instruction that must fail. */
static void change_lock_state(Emitter *e, const Op *op, int32_t from, int32_t to, Label slow)
{
    Register wanted = emit_temporary(e, op, 1);
    Arg status =
        arg_indexed(R14, emit_arg(e, op->a).base, REF_SHIFT, offsetof(ObjectHeader, status));
    emit_copy(e, W32, arg_register(RAX), status);
    asm_modrm(e->as, X64_LEA, W32, wanted, arg_memory(RAX, to - from));
    asm_binary(e->as, X64_TEST, W32, arg_register(from == STATUS_UNLOCKED ? RAX : wanted),
               arg_immediate(STATUS_LOCK_MASK));
    asm_jump(e->as, CC_NOT_EQUAL, slow);
    asm_plain(e->as, X64_LOCK);
    asm_modrm(e->as, X64_CMPXCHG, W32, wanted, status);
    asm_jump(e->as, CC_NOT_EQUAL, slow);
}

static Arg lock_entry(Register top, int32_t index)
{
    return arg_memory(top, index * (int32_t)sizeof(Ref));
}

static void emit_monitor(Emitter *e, const Op *op)
{
    Assembler *as = e->as;
    bool enters = op->node->op == IR_MONITOR_ENTER;
    Register top = emit_temporary(e, op, 0);
    Arg object = emit_arg(e, op->a), thread_top = arg_thread(offsetof(Thread, lock_top));
    Label owned = asm_new_label(as), done = asm_new_label(as);
    Label slow = emit_detour(e, op, emit_slow_monitor, done);

    emit_copy(e, W64, arg_register(top), thread_top);
    if (enters)
        asm_binary(as, X64_CMP, W64, arg_register(top), arg_thread(offsetof(Thread, lock_end)));
    else
        asm_binary(as, X64_CMP, W32, lock_entry(top, -1), object);
    asm_jump(as, enters ? CC_NOT_BELOW : CC_NOT_EQUAL, slow);
    asm_binary(as, X64_CMP, W32, lock_entry(top, enters ? -1 : -2), object);
    asm_jump(as, CC_EQUAL, owned);
    change_lock_state(e, op, enters ? STATUS_UNLOCKED : STATUS_THIN_LOCKED,
                      enters ? STATUS_THIN_LOCKED : STATUS_UNLOCKED, slow);
    asm_bind(as, owned);
    if (enters)
        emit_copy(e, W32, lock_entry(top, 0), object);
    asm_binary(as, enters ? X64_ADD : X64_SUB, W64, arg_register(top), arg_immediate(sizeof(Ref)));
    emit_copy(e, W64, thread_top, arg_register(top));
    asm_bind(as, done);
}

void select_monitor(Selector *s, Node *node)
{
    Op op = {.emit = emit_monitor, .node = node, .temporary_count = 2};
    op.a = select_register(s, node->inputs[0]);
    op.lir.clobbers = register_bit(RAX);
    select_allow_slow_path(s);
    if (node->op == IR_MONITOR_ENTER)
        select_make_safepoint(s, &op);
    select_append_effect(s, &op, KIND_VOID);
}

static void emit_slow_poll(Emitter *e, const Op *op)
{
    emit_slow_path(e, op, ROUTINE_POLL, NULL, 0);
}

/* The frame may lie in the headroom, below the real limit, so only a request is tested for. */
static void emit_poll(Emitter *e, const Op *op)
{
    Label done = asm_new_label(e->as);
    asm_binary(e->as, X64_CMP, W64, arg_thread(offsetof(Thread, stack_limit)),
               arg_immediate((int32_t)STACK_LIMIT_POLL));
    asm_jump(e->as, CC_EQUAL, emit_detour(e, op, emit_slow_poll, done));
    asm_bind(e->as, done);
}

void select_poll(Selector *s, Node *node)
{
    Op op = {.emit = emit_poll, .node = node};
    select_allow_slow_path(s);
    select_make_safepoint(s, &op);
    select_append_effect(s, &op, KIND_VOID);
}
