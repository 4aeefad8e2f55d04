/* instructions.c - the dispatch on opcodes, and the instructions that only compute. */
#include "jit/helpers.h"
#include "jit/parse/parser.h"

static Kind result_kind(Opcode opcode)
{
    return kind_of_type(effect_type(strchr(opcode_info[opcode].effect, '>')[1]));
}

static void push_number(Parser *p, Kind kind, int32_t number)
{
    int64_t bits = kind == KIND_F32   ? slot_of_float((float)number).j
                   : kind == KIND_F64 ? slot_of_double(number).j
                                      : number;
    push(p, graph_constant(p->graph, kind, bits));
}

static void shuffle(Scope *scope, const Shuffle *shuffle)
{
    Node *popped[4];
    scope->stack_count -= shuffle->popped;
    memcpy(popped, scope->stack + scope->stack_count, shuffle->popped * sizeof(Node *));
    for (uint32_t i = 0; i < shuffle->pushed; i++)
        scope->stack[scope->stack_count++] = popped[shuffle->source[i]];
}

static void binary(Parser *p, Operation op)
{
    Node *b = pop(p), *a = pop(p);
    push(p, emit_binary(p, op, a, b));
}

static void unary(Parser *p, Operation op, Opcode opcode)
{
    push(p, emit_unary(p, op, result_kind(opcode), pop(p)));
}

static void divide(Parser *p, Operation op)
{
    Node *b = pop(p), *a = pop(p);
    b = emit_check(p, TEST_NE, b, graph_constant(p->graph, b->kind, 0), REASON_ZERO_CHECK,
                   helper_new_division_by_zero);
    push(p, emit_binary(p, op, a, b));
}

/* The remainder is exact, so a float's can be taken of doubles. */
static void float_remainder(Parser *p)
{
    Node *b = pop(p), *a = pop(p);
    Kind kind = a->kind;
    if (kind == KIND_F32) {
        a = emit_unary(p, IR_CONVERT, KIND_F64, a);
        b = emit_unary(p, IR_CONVERT, KIND_F64, b);
    }
    Node *call = append(p, node_new_binary(p->graph, IR_CALL_LEAF, KIND_F64, a, b));
    call->slot = compilation_function(p->compilation,
                                      (TableSlot){.kind = SLOT_LEAF, .leaf = leaf_remainder});
    push(p, kind == KIND_F32 ? emit_unary(p, IR_CONVERT, kind, call) : call);
}

static void increment(Parser *p, Node **local, int32_t amount)
{
    *local = emit_binary(p, IR_ADD, refined(p, *local), int_constant(p, amount));
}

void parse_instruction(Parser *p)
{
    Scope *scope = p->scope;
    const Instruction *instruction = &scope->instruction;
    Opcode opcode = instruction->opcode;
    switch (opcode) {
    case OP_nop:
        return;
    case OP_aconst_null:
        return push(p, null_constant(p));
    case OP_iconst_m1 ... OP_sipush:
        return push_number(p, result_kind(opcode), instruction->constant);
    case OP_ldc ... OP_ldc2_w:
        return parse_constant(p);
    case OP_iload ... OP_aload:
        return push(p, scope->values[instruction->index]);
    case OP_istore ... OP_astore:
        scope->values[instruction->index] = pop(p);
        return;
    case OP_iinc:
        return increment(p, &scope->values[instruction->index], instruction->constant);
    case OP_iaload ... OP_saload:
        return parse_array_load(p);
    case OP_iastore ... OP_sastore:
        return parse_array_store(p);
    case OP_pop ... OP_swap:
        return shuffle(scope, opcode_shuffle(opcode));
    case OP_iadd ... OP_dadd:
        return binary(p, IR_ADD);
    case OP_isub ... OP_dsub:
        return binary(p, IR_SUB);
    case OP_imul ... OP_dmul:
        return binary(p, IR_MUL);
    case OP_idiv ... OP_ldiv:
        return divide(p, IR_DIV);
    case OP_fdiv ... OP_ddiv:
        return binary(p, IR_DIV);
    case OP_irem ... OP_lrem:
        return divide(p, IR_REM);
    case OP_frem ... OP_drem:
        return float_remainder(p);
    case OP_ineg ... OP_dneg:
        return unary(p, IR_NEG, opcode);
    case OP_ishl ... OP_lshl:
        return binary(p, IR_SHL);
    case OP_ishr ... OP_lshr:
        return binary(p, IR_SHR);
    case OP_iushr ... OP_lushr:
        return binary(p, IR_USHR);
    case OP_iand ... OP_land:
        return binary(p, IR_AND);
    case OP_ior ... OP_lor:
        return binary(p, IR_OR);
    case OP_ixor ... OP_lxor:
        return binary(p, IR_XOR);
    case OP_i2l ... OP_d2f:
        return unary(p, IR_CONVERT, opcode);
    case OP_i2b:
        return unary(p, IR_TO_BYTE, opcode);
    case OP_i2c:
        return unary(p, IR_TO_CHAR, opcode);
    case OP_i2s:
        return unary(p, IR_TO_SHORT, opcode);
    case OP_lcmp ... OP_dcmpg:
        return parse_comparison(p);
    case OP_ifeq ... OP_if_acmpne:
    case OP_ifnull ... OP_ifnonnull:
        return parse_if(p);
    case OP_goto:
    case OP_goto_w:
        return jump_to(p, (uint32_t)instruction->target, scope->count);
    case OP_tableswitch ... OP_lookupswitch:
        return parse_switch(p);
    case OP_ireturn ... OP_areturn:
        return parse_return(p, pop(p));
    case OP_return:
        return parse_return(p, NULL);
    case OP_getstatic ... OP_putfield:
        return parse_field_access(p);
    case OP_invokevirtual ... OP_invokedynamic:
        return parse_invoke(p);
    case OP_new ... OP_anewarray:
    case OP_multianewarray:
        return parse_allocation(p);
    case OP_arraylength:
        return push(p, emit_unary(p, IR_LENGTH, KIND_I32, emit_null_check(p, pop(p))));
    case OP_athrow:
        return parse_throw(p, emit_null_check(p, pop(p)));
    case OP_checkcast ... OP_instanceof:
        return parse_type_test(p);
    case OP_monitorenter:
        return parse_monitor_enter(p, emit_null_check(p, pop(p)));
    case OP_monitorexit:
        return parse_monitor_exit(p, pop(p));
    default:
        return fail(p, "has an instruction that is never compiled");
    }
}
