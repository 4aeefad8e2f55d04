/* type_tests.c - subtype tests and interface dispatch, as model/class.h does them in C. Every test
 * ends with the zero flag set if it holds. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

enum { ROW_SCALE = 3, META_SCALE = 2 };

_Static_assert(sizeof(ItableRow) == 1 << ROW_SCALE, "rows are indexed by scaling");

/* The temporaries. The last is there only if the test loads the class itself. */
enum { ROW_INDEX, ROWS };

static Arg class_field(Register cls, size_t offset)
{
    return arg_memory(cls, (int32_t)offset);
}

static bool passes_null(const Op *op)
{
    return op->node->op != IR_FIND_METHOD && (op->node->test & ~1) == TEST_CASTABLE;
}

static Register tested_class(Emitter *e, const Op *op)
{
    return passes_null(op) ? emit_temporary(e, op, op->temporary_count - 1u)
                           : emit_arg(e, op->a).base;
}

/* Returns the label to bind once the flags are set. */
static Label begin_test(Emitter *e, const Op *op)
{
    Label done = asm_new_label(e->as);
    if (passes_null(op)) {
        Arg object = emit_arg(e, op->a);
        asm_binary(e->as, X64_TEST, W32, object, object);
        asm_jump(e->as, CC_EQUAL, done);
        emit_copy(e, W32, arg_register(tested_class(e, op)),
                  arg_indexed(R14, object.base, REF_SHIFT, offsetof(ObjectHeader, cls)));
    }
    return done;
}

static void emit_exact_test(Emitter *e, const Op *op)
{
    asm_binary(e->as, X64_CMP, W32, emit_arg(e, op->a), emit_arg(e, op->b));
}

static const Class *known_super(const Emitter *e, const Op *op)
{
    return node_as_class(e->graph, op->node->inputs[1]);
}

static void emit_display_test(Emitter *e, const Op *op)
{
    Label done = begin_test(e, op);
    size_t entry = offsetof(Class, display) + known_super(e, op)->display_index * sizeof(Meta32);
    asm_binary(e->as, X64_CMP, W32, class_field(tested_class(e, op), entry), emit_arg(e, op->b));
    asm_bind(e->as, done);
}

static Arg row_field(Emitter *e, const Op *op, size_t offset)
{
    return arg_indexed(emit_temporary(e, op, ROWS), emit_temporary(e, op, ROW_INDEX), ROW_SCALE,
                       (int32_t)offset);
}

static void compare_row(Emitter *e, const Op *op)
{
    asm_binary(e->as, X64_AND, W32, arg_register(emit_temporary(e, op, ROW_INDEX)),
               class_field(tested_class(e, op), offsetof(Class, itable_mask)));
    asm_binary(e->as, X64_CMP, W32, row_field(e, op, offsetof(ItableRow, interface)),
               emit_arg(e, op->b));
}

static void probe_first_row(Emitter *e, const Op *op, Arg hash)
{
    emit_copy(e, W32, arg_register(emit_temporary(e, op, ROW_INDEX)), hash);
    emit_copy(e, W32, arg_register(emit_temporary(e, op, ROWS)),
              class_field(tested_class(e, op), offsetof(Class, itable)));
    compare_row(e, op);
}

/* Stops at the interface's row, or at an empty one, which is below 1 and so not equal. */
static void probe_later_rows(Emitter *e, const Op *op)
{
    Label again = asm_here(e->as);
    asm_binary(e->as, X64_CMP, W32, row_field(e, op, offsetof(ItableRow, interface)),
               arg_immediate(1));
    asm_jump(e->as, CC_BELOW, e->detour.resume);
    asm_binary(e->as, X64_ADD, W32, arg_register(emit_temporary(e, op, ROW_INDEX)),
               arg_immediate(1));
    compare_row(e, op);
    asm_jump(e->as, CC_NOT_EQUAL, again);
}

static Arg hash_of(const Op *op, const Class *interface)
{
    Arg hash = arg_immediate((int32_t)interface->hash);
    hash.tag = place_tag(PLACE_HASH, place_of_tag(op->b.tag, 0).slot);
    return hash;
}

static void emit_interface_test(Emitter *e, const Op *op)
{
    Label done = begin_test(e, op);
    probe_first_row(e, op, hash_of(op, known_super(e, op)));
    asm_jump(e->as, CC_NOT_EQUAL, emit_detour(e, op, probe_later_rows, done));
    asm_bind(e->as, done);
}

static void ask_runtime(Emitter *e, const Op *op)
{
    Arg arguments[] = {arg_register(tested_class(e, op)), emit_arg(e, op->b)};
    Arg answer = emit_slow_path(e, op, ROUTINE_IS_SUBTYPE, arguments, COUNT_OF(arguments));
    asm_binary(e->as, X64_CMP, W32, answer, arg_immediate(1));
}

static void test_outside_display(Emitter *e, const Op *op)
{
    Register super = emit_arg(e, op->b).base;
    asm_binary(e->as, X64_TEST, W16, class_field(super, offsetof(Class, access)),
               arg_immediate(ACC_INTERFACE));
    asm_jump(e->as, CC_EQUAL, emit_detour(e, op, ask_runtime, e->detour.resume));
    probe_first_row(e, op, class_field(super, offsetof(Class, hash)));
    asm_jump(e->as, CC_EQUAL, e->detour.resume);
    probe_later_rows(e, op);
}

static void emit_general_test(Emitter *e, const Op *op)
{
    Label done = begin_test(e, op);
    Register cls = tested_class(e, op), depth = emit_temporary(e, op, ROW_INDEX);
    Arg super = emit_arg(e, op->b);
    asm_binary(e->as, X64_CMP, W32, arg_register(cls), super);
    asm_jump(e->as, CC_EQUAL, done);
    asm_modrm(e->as, X64_MOVZX8, W32, depth,
              class_field(super.base, offsetof(Class, display_index)));
    asm_binary(e->as, X64_CMP, W32, arg_register(depth), arg_immediate(DISPLAY_SIZE));
    asm_jump(e->as, CC_NOT_BELOW, emit_detour(e, op, test_outside_display, done));
    asm_binary(e->as, X64_CMP, W32, arg_indexed(cls, depth, META_SCALE, offsetof(Class, display)),
               super);
    asm_bind(e->as, done);
}

void select_type_test(Selector *s, Node *node, Op *op)
{
    Node *object = node->inputs[0];
    const Class *super = node_as_class(s->graph, node->inputs[1]);
    op->condition = node->test % 2 ? CC_NOT_EQUAL : CC_EQUAL;
    op->b = select_register_or_immediate(s, node->inputs[1]);
    if ((node->test & ~1) == TEST_EXACT) {
        op->test = emit_exact_test;
        op->a = select_class_of(s, object, false);
        return;
    }

    op->a = passes_null(op) ? select_register(s, object) : select_class_of(s, object, true);
    op->temporary_count = passes_null(op);
    if (super && super->display_index != NOT_IN_DISPLAY) {
        op->test = emit_display_test;
        return;
    }
    op->temporary_count += 2;
    if (super && class_is_interface(super)) {
        op->test = emit_interface_test;
    } else {
        op->test = emit_general_test;
        op->b = select_register(s, node->inputs[1]);
        select_allow_slow_path(s);
    }
}

static const Method *interface_method(const Graph *graph, const Node *node)
{
    return node_slot(graph, node->inputs[1])->method;
}

static void load_selected_method(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    int32_t index = interface_method(e->graph, op->node)->dispatch_index;
    emit_copy(e, W32, arg_register(result), row_field(e, op, offsetof(ItableRow, methods)));
    emit_copy(e, W32, arg_register(result), arg_memory(result, index * (int32_t)sizeof(Meta32)));
}

static void find_in_later_rows(Emitter *e, const Op *op)
{
    Label done = e->detour.resume, probed = e->detour.resume = asm_new_label(e->as);
    Label found = asm_new_label(e->as);
    probe_later_rows(e, op);
    asm_bind(e->as, probed);
    asm_jump(e->as, CC_EQUAL, found);
    asm_load_immediate(e->as, emit_result(e, op), 0, 0);
    asm_jump(e->as, CC_ALWAYS, done);
    asm_bind(e->as, found);
    load_selected_method(e, op);
    e->detour.resume = done;
}

static void emit_find_method(Emitter *e, const Op *op)
{
    Label done = asm_new_label(e->as);
    probe_first_row(e, op, hash_of(op, interface_method(e->graph, op->node)->owner));
    asm_jump(e->as, CC_NOT_EQUAL, emit_detour(e, op, find_in_later_rows, done));
    load_selected_method(e, op);
    asm_bind(e->as, done);
}

Value select_find_method(Selector *s, Node *node)
{
    Node *interface =
        compilation_class(s->lir->compilation, interface_method(s->graph, node)->owner);
    Op op = {.emit = emit_find_method, .node = node, .temporary_count = 2};
    op.a = select_register(s, node->inputs[0]);
    op.b = term_of_constant(s->graph, interface);
    return select_append(s, &op, KIND_META);
}
