/* handles.c - invokeBasic and the linkTo methods, by which lambda forms call on.
 *
 * With a constant handle or member the target is known, so whole chains of forms are inlined.
 */
#include "jit/parse/parser.h"
#include "model/vm.h"

/* `member` is the constant `holder`, or is found from it as the question says. */
static Method *target_of(Parser *p, Ref member, QuestionKind kind, Node *holder)
{
    Method *target = meta_unpack(OBJECT_FIELD(Meta32, member, vm->offsets.member_target));
    if (target) {
        compilation_hold(p->compilation, target->owner);
        witness(p->compilation, (Question){kind, .holder = witness_name(holder), .method = target});
    }
    return target;
}

/* A handle's form may be replaced, but only by one that does the same. */
static Node *load_reference(Parser *p, Node *object, uint32_t offset)
{
    return emit_load(
        p, (Address){object, NULL, {.offset = (int32_t)offset, .type = TYPE_REFERENCE}, ALIAS_ANY});
}

static Node *load_target(Parser *p, Node *member, uint32_t offset)
{
    MemoryAccess access = {.offset = (int32_t)offset, .type = TYPE_INT};
    return emit_access(p, IR_LOAD, KIND_META, (Address){member, NULL, access, ALIAS_ANY}, NULL,
                       NULL);
}

static void expand_invoke_basic(Parser *p, Call *call)
{
    Ref handle = constant_object(p, call->arguments[0]);
    if (!ref_is_null(handle)) {
        Ref form = OBJECT_FIELD(Ref, handle, vm->offsets.handle_form);
        call->target = target_of(p, OBJECT_FIELD(Ref, form, vm->offsets.form_entry), ASK_FORM,
                                 call->arguments[0]);
        emit_direct_call(p, call);
        return;
    }
    Node *form = load_reference(p, emit_pinned(p, call->arguments[0]), vm->offsets.handle_form);
    Node *member = load_reference(p, form, vm->offsets.form_entry);
    emit_real_call(p, call, load_target(p, member, vm->offsets.member_target));
}

/* The target is a stub, which is called like compiled code (jdk/foreign_linker.c). */
static void expand_link_to_native(Parser *p, Call *call)
{
    Node *entry_point = call->arguments[--call->count];
    Ref constant = constant_object(p, entry_point);
    uint32_t offset = vm->offsets.entry_point_target;
    if (ref_is_null(constant)) {
        emit_real_call(p, call, load_target(p, emit_pinned(p, entry_point), offset));
        return;
    }
    witness_spoil(p->compilation, "calls a foreign function");
    Method *stub = meta_unpack(OBJECT_FIELD(Meta32, constant, offset));
    emit_real_call(p, call, compilation_method(p->compilation, stub));
}

/* The forms have cast the arguments, but the graph may not show it: this keeps the callee's loads
 * below those casts. */
static void pin_references(Parser *p, Call *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        Node *argument = call->arguments[i];
        if (argument->kind == KIND_REF && !argument->facts.exact && !argument->facts.is_null)
            call->arguments[i] = emit_pinned(p, argument);
    }
}

bool expand_handle_call(Parser *p, Call *call)
{
    Intrinsic intrinsic = call->target->intrinsic;
    if (intrinsic == INTRINSIC_invokeBasic) {
        expand_invoke_basic(p, call);
        return true;
    }
    if (intrinsic == INTRINSIC_linkToNative) {
        expand_link_to_native(p, call);
        return true;
    }
    Node *member = call->arguments[call->count - 1];
    Ref constant = constant_object(p, member);
    Method *target = ref_is_null(constant) ? NULL : target_of(p, constant, ASK_TARGET, member);
    bool selects = intrinsic == INTRINSIC_linkToVirtual || intrinsic == INTRINSIC_linkToInterface;
    if (!target && selects)
        return false;

    call->count--;
    call->target = target;
    call->through_handle = true;
    if (intrinsic != INTRINSIC_linkToStatic)
        call->arguments[0] = emit_null_check(p, call->arguments[0]);
    pin_references(p, call);
    if (!target)
        emit_real_call(p, call, load_target(p, member, vm->offsets.member_target));
    else if (selects)
        emit_virtual_call(p, call, target->owner);
    else
        emit_direct_call(p, call);
    return true;
}
