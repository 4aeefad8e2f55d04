/* exceptions.c - throwing and catching within one compilation. */
#include "jit/helpers.h"
#include "jit/parse/parser.h"
#include "model/upcalls.h"
#include "model/vm.h"

#define CATCH_PROBABILITY 0.001f

static Facts facts_of_exception(void)
{
    return (Facts){.cls = vm->throwable_class, .non_null = true};
}

Node *new_helper_call(Parser *p, Helper helper, Kind kind, Node **arguments, uint32_t count)
{
    Node *call = node_new(p->graph, IR_CALL_HELPER, kind, count);
    memcpy(call->inputs, arguments, count * sizeof(Node *));
    call->slot =
        compilation_function(p->compilation, (TableSlot){.kind = SLOT_HELPER, .helper = helper});
    call->alias = ALIAS_ANY;
    call->state = state_before(p);
    return call;
}

/* Leaves it to the interpreter to look for the handler. The THROW only ends the block. */
static void throw_in_interpreter(Parser *p, Node *exception)
{
    Node *call = new_helper_call(p, helper_throw, KIND_VOID, &exception, 1);
    if (opcode_has(p->scope->instruction.opcode, OP_INVOKES))
        call->state = state_in_call(p);
    call->flags |= NODE_DEOPTIMIZES_ON_THROW;
    append(p, call);
    emit_end(p, node_new_unary(p->graph, IR_THROW, KIND_VOID, exception));
}

static void jump_to_handler(Parser *p, uint32_t bci, Node *exception)
{
    Scope *scope = p->scope;
    Node *bottom = scope->stack[0];
    uint32_t stack_count = scope->stack_count;
    scope->stack_count = 0;
    push(p, refined(p, exception));
    bool entered = scope->profiled && observed_handler_entered(scope->method, bci);
    jump_to(p, bci, entered ? scope->count / 8 : 0);
    scope->stack[0] = bottom;
    scope->stack_count = stack_count;
}

void parse_throw(Parser *p, Node *exception)
{
    Scope *scope = p->scope;
    for (uint32_t i = 0; i < scope->flow->handler_count && is_alive(p); i++) {
        ExceptionHandler handler = flow_handler(scope->flow, i);
        if (!handler_covers(handler, scope->instruction.bci))
            continue;
        Class *caught = handler.catch_type ? witness_class(p->compilation, scope->method->owner,
                                                           handler.catch_type)
                                           : vm->object_class;
        if (!caught) {
            throw_in_interpreter(p, exception);
            return;
        }
        Block *otherwise = emit_branch(p, TEST_INSTANCE, exception,
                                       compilation_class(p->compilation, caught), 0.5f);
        jump_to_handler(p, handler.handler_bci, exception);
        p->block = otherwise;
    }
    if (!is_alive(p))
        return;
    leave_method(p);
    if (scope->caller)
        add_path(p, &scope->throws, exception);
    else
        emit_end(p, node_new_unary(p->graph, IR_THROW, KIND_VOID, exception));
}

typedef enum { NOT_CAUGHT, NEVER_CAUGHT_YET, CAUGHT } Catching;

/* A synchronized method catches everything, to release its lock. */
static Catching catching_here(const Parser *p)
{
    Catching catching = NOT_CAUGHT;
    for (const Scope *scope = p->scope; scope; scope = scope->caller) {
        if (scope->lock_count > 0)
            catching = NEVER_CAUGHT_YET;
        for (uint32_t i = 0; i < scope->flow->handler_count; i++) {
            ExceptionHandler handler = flow_handler(scope->flow, i);
            if (!handler_covers(handler, scope->instruction.bci))
                continue;
            if (scope->profiled && observed_handler_entered(scope->method, handler.handler_bci))
                return CAUGHT;
            catching = NEVER_CAUGHT_YET;
        }
    }
    return catching;
}

Node *emit_throwing(Parser *p, Node *call)
{
    append(p, call);
    Catching catching = catching_here(p);
    if (catching == NOT_CAUGHT)
        return call;
    if (catching == NEVER_CAUGHT_YET && may_speculate(p, REASON_EXCEPTION)) {
        call->flags |= NODE_DEOPTIMIZES_ON_THROW;
        return call;
    }

    Block *from = p->block;
    block_end(p->graph, from, node_new(p->graph, IR_TRY, KIND_VOID, 0), 2);
    Block *returned = new_successor(p, from, 0, 1 - CATCH_PROBABILITY);
    p->block = new_successor(p, from, 1, CATCH_PROBABILITY);
    Node *exception = append(p, node_new(p->graph, IR_CATCH, KIND_REF, 0));
    exception->facts = facts_of_exception();
    parse_throw(p, exception);
    p->block = returned;
    return call;
}

/* Its class picks the handler at compile time, so if that ignores it, it is never made. */
static Node *emit_implicit_exception(Parser *p, Helper maker, Node *a, Node *b)
{
    Node *exception = append(p, new_helper_call(p, maker, KIND_REF, (Node *[]){a, b}, 2));
    exception->flags |= NODE_ONLY_MAKES | NODE_DEOPTIMIZES_ON_THROW;
    Class *cls = link_loaded_boot_class(helper_exception_name(maker));
    exception->facts =
        cls ? (Facts){.cls = cls, .exact = true, .non_null = true} : facts_of_exception();
    return exception;
}

Node *emit_check(Parser *p, Test test, Node *a, Node *b, DeoptReason reason, Helper thrower)
{
    if (may_speculate(p, reason) || test_decide(p->graph, test, a, b) == TRUTH_ALWAYS)
        return emit_guard(p, test, a, b, reason);

    Block *failed = emit_branch(p, test, a, b, 1 - CATCH_PROBABILITY), *passed = p->block;
    p->block = failed;
    parse_throw(p, emit_implicit_exception(p, thrower, a, b));
    p->block = passed;

    a = refined(p, a);
    Node *checked = emit_pinned(p, a);
    checked->facts = facts_after_test(p->graph, test, a, b);
    return checked;
}

Node *emit_null_check(Parser *p, Node *object)
{
    if (object->facts.non_null)
        return object;
    return emit_check(p, TEST_NE, object, null_constant(p), REASON_NULL_CHECK,
                      helper_new_null_pointer);
}
