/* calls.c - the invoke instructions: finding the target, and calling or inlining it. */
#include "jit/dependencies.h"
#include "jit/parse/parser.h"
#include "model/vm.h"

/* Where other classes have been seen too, a class is tested for only if it has this share. */
#define WORTHWHILE_SHARE 0.35f
#define STALE_SHARE 0.005f
#define SOLE_RECEIVER_WEIGHT 40.0f

void emit_real_call(Parser *p, Call *call, Node *method)
{
    Node *node = node_new(p->graph, IR_CALL, call->kind, call->count + 1);
    memcpy(node->inputs, call->arguments, call->count * sizeof(Node *));
    node->inputs[call->count] = method;
    node->alias = ALIAS_ANY;
    node->state = state_in_call(p);
    if (call->kind != KIND_VOID)
        node->facts = facts_of_descriptor(p, p->scope->method->owner, call->descriptor);
    emit_throwing(p, node);
    add_path(p, &call->results, call->kind == KIND_VOID ? NULL : node);
}

static void inline_call(Parser *p, Call *call)
{
    const Field *boxed = field_boxed_by(call->target);
    Paths boxes = {0};
    parse_inlined(p, call->target, call->arguments, call->count, call->frequency,
                  boxed ? &boxes : &call->results);
    if (boxes.count > 0)
        add_path(p, &call->results,
                 emit_known_box(p, boxed, join_paths(p, &boxes, KIND_REF), call->arguments[0]));
}

void emit_direct_call(Parser *p, Call *call)
{
    call->target = method_current(call->target);
    if (!is_alive(p) || (call->target->intrinsic && expand_intrinsic(p, call)))
        return;
    if (should_inline(p, call))
        inline_call(p, call);
    else
        emit_real_call(p, call, compilation_method(p->compilation, call->target));
}

/* Makes the call with another target and receiver, as a share of the site's calls. */
static void call_selected(Parser *p, Call *call, Method *target, Node *receiver, float share)
{
    Call selected = *call;
    selected.target = target;
    selected.arguments = arena_copy(p->arena, call->arguments, call->count * sizeof(Node *));
    selected.arguments[0] = receiver;
    selected.frequency *= share;
    emit_direct_call(p, &selected);
    call->results = selected.results;
}

/* The method that runs for that class, or NULL if the call fails. */
static Method *selected_method(const Class *cls, Method *resolved, const Class *declared)
{
    Method *selected = class_is_subtype(cls, declared) ? class_select(cls, resolved) : NULL;
    return selected && !(selected->access & ACC_ABSTRACT) && !(selected->flags & METHOD_FAILS)
               ? selected
               : NULL;
}

/* The interpreter throws when the receiver does not implement the interface (JVMS 6.5). */
static Node *check_implements(Parser *p, Node *receiver, Class *interface)
{
    return emit_guard(p, TEST_INSTANCE, receiver, compilation_class(p->compilation, interface),
                      REASON_INTRINSIC);
}

static void emit_dispatch(Parser *p, Call *call, Class *declared)
{
    Method *resolved = call->target;
    Node *receiver = call->arguments[0];
    if (class_is_interface(declared) && declared != resolved->owner)
        check_implements(p, receiver, declared);
    Node *cls = emit_unary(p, IR_CLASS_OF, KIND_META, receiver), *method;
    if (class_is_interface(resolved->owner)) {
        method = emit_binary(p, IR_FIND_METHOD, cls, compilation_method(p->compilation, resolved));
        emit_guard(p, TEST_NE, method, graph_constant(p->graph, KIND_META, 0), REASON_INTRINSIC);
    } else {
        size_t offset = offsetof(Class, vtable) + sizeof(Meta32) * (size_t)resolved->dispatch_index;
        method = emit_fixed_load(p, KIND_META, TYPE_INT, cls, offset);
    }
    emit_real_call(p, call, method);
}

/* ---- Receivers that are expected ---- */

typedef struct {
    Class *cls;
    Method *target;
    float count;
} Receiver;

typedef struct {
    Receiver receivers[PROFILED_TYPES + 1]; /* the most frequent first */
    uint32_t count;
    float total, others;
} Expectation;

static void expect(Parser *p, Expectation *expected, const Call *call, Class *declared, Class *cls,
                   float count)
{
    const Class *bound = call->arguments[0]->facts.cls;
    if (!cls || (bound && !class_is_subtype(cls, bound)))
        return;
    Method *target = selected_method(cls, call->target, declared);
    expected->total += count;
    if (!target) {
        expected->others += count;
        return;
    }
    compilation_hold(p->compilation, cls);
    uint32_t at = expected->count++;
    for (; at > 0 && expected->receivers[at - 1].count < count; at--)
        expected->receivers[at] = expected->receivers[at - 1];
    expected->receivers[at] = (Receiver){cls, target, count};
}

static Expectation expected_receivers(Parser *p, const Call *call, Class *declared)
{
    const Scope *scope = p->scope;
    Expectation expected = {0};
    Class *only = class_is_interface(declared) ? meta_unpack(declared->implementor) : NULL;
    const Finding *finding = finding_in_context(p, scope->instruction.bci, true);
    if (only && only != declared) {
        expect(p, &expected, call, declared, only, compilation_evidence(p->compilation));
    } else if (finding || (scope->profiled && !call->through_handle)) {
        TypeProfile profile =
            finding ? finding->types : observed_types(scope->method, scope->instruction.bci);
        expected.total = expected.others = (float)(profile.others - profile.favourite_count);
        expect(p, &expected, call, declared, profile.favourite, (float)profile.favourite_count);
        for (uint32_t i = 0; i < PROFILED_TYPES; i++)
            expect(p, &expected, call, declared, profile.classes[i], (float)profile.counts[i]);
    }
    return expected;
}

/* Shared code has often met other classes once or twice, while the program was starting. */
static void drop_stale_receivers(Expectation *expected)
{
    float stale = expected->total * STALE_SHARE;
    while (expected->count > 1 &&
           expected->others + expected->receivers[expected->count - 1].count <= stale)
        expected->others += expected->receivers[--expected->count].count;
    if (expected->others <= stale)
        expected->others = 0;
}

/* A site that has met one class will most likely go on so, however seldom it has run. That matters
 * before a hot loop, where a second way would make an iterator escape. */
static bool has_enough_evidence(const Parser *p, const Expectation *expected)
{
    float weight = expected->count == 1 ? SOLE_RECEIVER_WEIGHT : 1;
    return expected->total * weight >= compilation_evidence(p->compilation);
}

static bool is_worth_a_test(Parser *p, const Call *call, Receiver receiver, float share)
{
    Call selected = *call;
    selected.target = receiver.target;
    selected.frequency *= share;
    return share >= WORTHWHILE_SHARE && (receiver.target->intrinsic || should_inline(p, &selected));
}

/* New code gains nothing from a class that was known to be frequent already. */
static void watch_for_other_receivers(Parser *p, Node *object, const Expectation *expected)
{
    Class *frequent[2] = {0};
    for (uint32_t i = 0; i < MIN(expected->count, COUNT_OF(frequent)); i++) {
        if (expected->receivers[i].count >= WORTHWHILE_SHARE * expected->total)
            frequent[i] = expected->receivers[i].cls;
    }
    emit_receiver_probe(p, object, frequent);
}

static void call_by_profile(Parser *p, Call *call, Class *declared)
{
    Expectation expected = expected_receivers(p, call, declared);
    drop_stale_receivers(&expected);
    bool is_closed = expected.others == 0 && has_enough_evidence(p, &expected) &&
                     may_speculate(p, REASON_TYPE_PROFILE);
    Node *object = call->arguments[0];
    if (!is_closed)
        watch_for_other_receivers(p, object, &expected);
    float remaining = expected.total + 1;
    for (uint32_t i = 0; i < expected.count; i++) {
        Receiver receiver = expected.receivers[i];
        Node *cls = compilation_class(p->compilation, receiver.cls);
        float share = receiver.count / MAX(expected.total, 1);
        if (is_closed && i + 1 == expected.count) {
            object = emit_guard(p, TEST_EXACT, object, cls, REASON_TYPE_PROFILE);
            call_selected(p, call, receiver.target, object, share);
            return;
        }
        if (!is_closed && !is_worth_a_test(p, call, receiver, share))
            break;
        Block *otherwise = emit_branch(p, TEST_EXACT, object, cls, receiver.count / remaining);
        call_selected(p, call, receiver.target, refined(p, object), share);
        p->block = otherwise;
        remaining -= receiver.count;
    }
    emit_dispatch(p, call, declared);
}

/* The one method that the classes loaded so far can select, recorded as a dependency; or NULL. */
static Method *sole_target(Parser *p, const Call *call, Class *declared)
{
    Class *bound = call->arguments[0]->facts.cls;
    if (!bound || class_is_interface(bound) || !class_is_subtype(bound, declared))
        bound = declared;
    if (class_is_interface(bound) || class_is_array(bound))
        return NULL;
    Method *inherited = selected_method(bound, call->target, declared);
    if (inherited && inherited->access & ACC_FINAL)
        return inherited;
    Method *target = hierarchy_sole_target(bound, call->target);
    if (!target)
        return NULL;
    compilation_hold(p->compilation, target->owner);
    compilation_class(p->compilation, bound);
    VECTOR_PUSH_IN(
        p->arena, &p->compilation->dependencies,
        (Dependency){
            .kind = DEPENDS_ON_ONE_TARGET, .cls = bound, .method = call->target, .target = target});
    return target;
}

void emit_virtual_call(Parser *p, Call *call, Class *declared)
{
    Method *resolved = call->target;
    Node *receiver = call->arguments[0];
    if (!is_alive(p))
        return;
    if (resolved->dispatch_index == NO_DISPATCH || resolved->access & ACC_FINAL) {
        if (class_is_interface(declared))
            call->arguments[0] = check_implements(p, receiver, declared);
        emit_direct_call(p, call);
        return;
    }
    Method *target = receiver->facts.exact
                         ? selected_method(receiver->facts.cls, resolved, declared)
                         : sole_target(p, call, declared);
    if (target)
        call_selected(p, call, target, receiver, 1);
    else if (receiver->facts.exact)
        emit_dispatch(p, call, declared);
    else
        call_by_profile(p, call, declared);
}

/* ---- The instructions ---- */

/* Leaves room for an appendix. */
static Call pop_call(Parser *p, const char *descriptor, bool has_receiver)
{
    const Scope *scope = p->scope;
    uint32_t count = descriptor_parameter_count(descriptor) + has_receiver;
    Call call = {
        .arguments = ARENA_ARRAY(p->arena, Node *, count + 1),
        .count = count,
        .descriptor = descriptor_result(descriptor),
        .frequency = scope->count * scope->scale,
    };
    call.kind = kind_of_type(type_of_descriptor(*call.descriptor));
    for (uint32_t i = count; i-- > 0;)
        call.arguments[i] = pop(p);
    if (has_receiver)
        call.arguments[0] = emit_null_check(p, call.arguments[0]);
    return call;
}

/* What the VM links by itself gets its appendix from the class file alone. */
static void witness_link(Parser *p, const Method *target, Node *appendix)
{
    const Scope *scope = p->scope;
    Question question = {ASK_HANDLE_CALL, .method = target, .object = witness_name(appendix)};
    if (scope->instruction.opcode == OP_invokedynamic) {
        question.kind = ASK_CALL_SITE;
        question.caller = scope->method;
        question.index = scope->instruction.bci;
    } else {
        question.from = scope->method->owner;
        question.index = scope->instruction.index;
    }
    witness(p->compilation, question);
    if (question.object && target->owner->flags & CLASS_UNCHECKED)
        p->compilation->slots.items[question.object - 1].is_literal = true;
}

static void parse_linked_call(Parser *p, const LinkedCall *linked, const char *descriptor)
{
    if (!linked) {
        emit_deoptimize(p, REASON_UNRESOLVED);
        return;
    }
    Opcode opcode = p->scope->instruction.opcode;
    Call call = pop_call(p, descriptor, opcode != OP_invokedynamic && opcode != OP_invokestatic);
    call.target = linked->target;
    Node *appendix = linked->appendix ? constant_in_cell(p, linked->appendix) : null_constant(p);
    witness_link(p, linked->target, appendix);
    if (linked->appendix)
        call.arguments[call.count++] = appendix;
    emit_direct_call(p, &call);
    push_result(p, &call.results, call.kind);
}

void parse_invoke(Parser *p)
{
    const Scope *scope = p->scope;
    Class *from = scope->method->owner;
    Opcode opcode = scope->instruction.opcode;
    uint16_t index = (uint16_t)scope->instruction.index;
    if (opcode == OP_invokedynamic) {
        parse_linked_call(p, resolved_call_site(scope->method, scope->instruction.bci),
                          image_dynamic(from->image, index).descriptor);
        return;
    }
    MemberRef member = image_member_ref(from->image, index);
    Method *resolved = witness_method(p->compilation, from, index, opcode);
    Class *declared = witness_class(p->compilation, from, member.class_index);
    if (!resolved || !declared || resolved->flags & METHOD_POLYMORPHIC) {
        parse_linked_call(p, resolved ? resolved_handle_call(from, index) : NULL,
                          member.descriptor);
        return;
    }

    Call call = pop_call(p, member.descriptor, opcode != OP_invokestatic);
    call.target = resolved;
    if (opcode == OP_invokestatic)
        emit_initialization_check(p, resolved->owner);
    else if (opcode == OP_invokespecial && class_is_interface(from) && resolved->name[0] != '<')
        check_implements(p, call.arguments[0], class_identity(from));
    if (opcode == OP_invokespecial)
        presize_builder(p, &call);
    if (opcode == OP_invokestatic || opcode == OP_invokespecial)
        emit_direct_call(p, &call);
    else
        emit_virtual_call(p, &call, declared);
    push_result(p, &call.results, call.kind);
}
