/* intrinsics.c - methods that become nodes, or calls of leaves (model/intrinsics.h). */
#include "jit/parse/parser.h"
#include "model/vm.h"
#include "runtime/objects.h"

/* Ends an expansion that has one path. */
static bool give(Parser *p, Call *call, Node *result)
{
    add_path(p, &call->results, result);
    return true;
}

static void call_for_real(Parser *p, Call *call)
{
    emit_real_call(p, call, compilation_method(p->compilation, call->target));
}

/* ---- Arithmetic ---- */

/* The intrinsics that are one operation on their arguments. */
static const Operation operations[INTRINSIC_COUNT] = {
    [INTRINSIC_floatToRawIntBits] = IR_REINTERPRET,
    [INTRINSIC_intBitsToFloat] = IR_REINTERPRET,
    [INTRINSIC_doubleToRawLongBits] = IR_REINTERPRET,
    [INTRINSIC_longBitsToDouble] = IR_REINTERPRET,
    [INTRINSIC_intBitCount] = IR_BIT_COUNT,
    [INTRINSIC_longBitCount] = IR_BIT_COUNT,
    [INTRINSIC_intLeadingZeros] = IR_LEADING_ZEROS,
    [INTRINSIC_longLeadingZeros] = IR_LEADING_ZEROS,
    [INTRINSIC_intTrailingZeros] = IR_TRAILING_ZEROS,
    [INTRINSIC_longTrailingZeros] = IR_TRAILING_ZEROS,
    [INTRINSIC_intReverseBytes] = IR_REVERSE_BYTES,
    [INTRINSIC_longReverseBytes] = IR_REVERSE_BYTES,
    [INTRINSIC_minFloat] = IR_MIN,
    [INTRINSIC_maxFloat] = IR_MAX,
    [INTRINSIC_minDouble] = IR_MIN,
    [INTRINSIC_maxDouble] = IR_MAX,
    [INTRINSIC_absDouble] = IR_ABS,
    [INTRINSIC_absFloat] = IR_ABS,
    [INTRINSIC_multiplyHigh] = IR_MUL_HIGH,
    [INTRINSIC_sqrt] = IR_SQRT,
    [INTRINSIC_strictSqrt] = IR_SQRT,
    [INTRINSIC_floor] = IR_FLOOR,
    [INTRINSIC_ceil] = IR_CEIL,
    [INTRINSIC_rint] = IR_RINT,
    [INTRINSIC_fmaDouble] = IR_FMA,
    [INTRINSIC_fmaFloat] = IR_FMA,
};

static bool expand_operation(Parser *p, Call *call)
{
    Operation op = operations[call->target->intrinsic];
    if (!op || (op >= IR_BIT_COUNT && op <= IR_FMA && !backend_supports(op)))
        return false;
    Node *node = node_new(p->graph, op, call->kind, call->count);
    memcpy(node->inputs, call->arguments, call->count * sizeof(Node *));
    return give(p, call, emit(p, node));
}

/* Adding a half first would round twice. The fraction is NaN for an infinity. */
static bool expand_round(Parser *p, Call *call)
{
    if (!backend_supports(IR_FLOOR))
        return false;
    Node *value = call->arguments[0], *floor = emit_unary(p, IR_FLOOR, value->kind, value);
    Node *half = graph_float(p->graph, value->kind, 0.5);
    Node *carry = emit_select(p, TEST_GE, emit_binary(p, IR_SUB, value, floor), half,
                              graph_constant(p->graph, call->kind, 1),
                              graph_constant(p->graph, call->kind, 0));
    return give(p, call,
                emit_binary(p, IR_ADD, emit_unary(p, IR_CONVERT, call->kind, floor), carry));
}

/* The library's own code does better with a constant divisor, which it turns into products. */
static bool expand_unsigned_division(Parser *p, Call *call, Operation op)
{
    if (node_is_known(call->arguments[1]) || !may_speculate(p, REASON_INTRINSIC))
        return false;
    Node *zero = graph_constant(p->graph, call->kind, 0);
    Node *divisor = emit_guard(p, TEST_NE, call->arguments[1], zero, REASON_INTRINSIC);
    return give(p, call, emit_binary(p, op, call->arguments[0], divisor));
}

/* ---- Objects and classes ---- */

static Node *class_field(Parser *p, Node *cls, JavaType type, size_t offset)
{
    const Class *constant = node_as_class(p->graph, cls);
    if (constant)
        return constant_of_value(p, type, value_load((const char *)constant + offset, type));
    return emit_fixed_load(p, kind_of_type(type), type, cls, offset);
}

/* The class that a mirror was read from, or NULL. */
static Node *class_behind(Node *mirror)
{
    Node *root = node_root(mirror);
    bool is_read = root->op == IR_LOAD && root->inputs[0]->kind == KIND_META &&
                   root->memory.offset == offsetof(Class, mirror);
    return is_read ? root->inputs[0] : NULL;
}

static Node *class_of_mirror(Parser *p, Node *mirror)
{
    Ref constant = constant_object(p, mirror);
    if (!ref_is_null(constant))
        return compilation_class(p->compilation, mirror_class(constant));
    Node *cls = class_behind(mirror);
    return cls ? cls : emit_fixed_load(p, KIND_META, TYPE_INT, mirror, vm->offsets.mirror_class);
}

static Class *constant_class(Parser *p, Node *mirror)
{
    Ref constant = constant_object(p, mirror);
    return ref_is_null(constant) ? NULL : mirror_class(constant);
}

static Node *class_has(Parser *p, Node *cls, size_t offset, int32_t bits)
{
    Node *masked =
        emit_binary(p, IR_AND, class_field(p, cls, TYPE_CHAR, offset), int_constant(p, bits));
    return emit_test(p, TEST_NE, masked, int_constant(p, 0));
}

static Node *emit_get_class(Parser *p, Node *object)
{
    Node *cls = emit_unary(p, IR_CLASS_OF, KIND_META, object);
    Node *mirror = class_field(p, cls, TYPE_REFERENCE, offsetof(Class, mirror));
    mirror->facts = (Facts){.cls = vm->class_class, .exact = true, .non_null = true};
    return mirror;
}

/* The interpreter registers an object that has a finalizer (JLS 12.6.1). */
static bool expand_object_init(Parser *p, Call *call)
{
    Node *cls = emit_unary(p, IR_CLASS_OF, KIND_META, call->arguments[0]);
    Node *has_finalizer = class_has(p, cls, offsetof(Class, flags), CLASS_HAS_FINALIZER);
    if (!node_is_known(has_finalizer) && may_speculate(p, REASON_INTRINSIC)) {
        emit_guard(p, TEST_EQ, has_finalizer, int_constant(p, 0), REASON_INTRINSIC);
        return give(p, call, NULL);
    }
    Block *finalized = emit_branch(p, TEST_EQ, has_finalizer, int_constant(p, 0), 0.99f);
    give(p, call, NULL);
    p->block = finalized;
    call_for_real(p, call);
    return true;
}

static bool expand_leaf(Parser *p, Call *call);

static bool expand_identity_hash(Parser *p, Call *call)
{
    Node *object = call->arguments[0];
    Block *is_null = emit_branch(p, TEST_NE, object, null_constant(p), 0.99f);
    MemoryAccess status = {offsetof(ObjectHeader, status), TYPE_INT, 0, ORDER_OPAQUE};
    Node *word = emit_load(p, (Address){refined(p, object), NULL, status, ALIAS_ANY});
    Node *hash = emit_binary(p, IR_USHR, word, int_constant(p, STATUS_HASH_SHIFT));
    Block *unhashed = emit_branch(p, TEST_NE, hash, int_constant(p, 0), 0.98f);
    give(p, call, hash);
    p->block = unhashed;
    if (!expand_leaf(p, call))
        call_for_real(p, call);
    p->block = is_null;
    return give(p, call, int_constant(p, 0));
}

static bool expand_is_assignable(Parser *p, Call *call)
{
    Node *super = class_of_mirror(p, call->arguments[0]);
    Class *constant = constant_class(p, call->arguments[1]);
    if (constant && node_as_class(p->graph, super))
        return give(p, call,
                    int_constant(p, class_is_subtype(constant, node_as_class(p->graph, super))));
    Node *cls = class_behind(call->arguments[1]);
    return cls && cls->op == IR_CLASS_OF &&
           give(p, call, emit_test(p, TEST_INSTANCE, cls->inputs[0], super));
}

static bool expand_superclass(Parser *p, Call *call)
{
    const Class *cls = constant_class(p, call->arguments[0]);
    if (!cls)
        return false;
    Ref super = cls->super && !class_is_interface(cls) ? cls->super->mirror : REF_NULL;
    return give(p, call, compilation_object(p->compilation, super));
}

/* Leaves reflection's frames, which the real method steps over, to that method. */
static bool expand_caller_class(Parser *p, Call *call)
{
    const Scope *caller = p->scope->caller;
    if (!caller || !(p->scope->method->flags & METHOD_CALLER_SENSITIVE))
        return false;
    const Method *method = caller->method;
    if (method->flags & (METHOD_HIDDEN | METHOD_LAMBDA_FORM) ||
        method->owner->flags & CLASS_UNCHECKED || strstr(method->owner->name, "/reflect/"))
        return false;
    return give(p, call, compilation_object(p->compilation, method->owner->mirror));
}

static bool expand_allocate_instance(Parser *p, Call *call)
{
    Class *cls = constant_class(p, call->arguments[1]);
    return cls && cls->shape == SHAPE_PLAIN && witness_initialized(p->compilation, cls) &&
           class_is_instantiable(cls) && give(p, call, emit_new(p, cls));
}

static bool expand_new_array(Parser *p, Call *call)
{
    const Class *element = constant_class(p, call->arguments[0]);
    Class *cls = element ? LOAD_ACQUIRE(&element->array_class) : NULL;
    if (!cls || !may_speculate(p, REASON_INTRINSIC))
        return false;
    Node *length =
        emit_guard(p, TEST_NOT_LT, call->arguments[1], int_constant(p, 0), REASON_INTRINSIC);
    return give(p, call, emit_new_array(p, cls, length));
}

/* One comparison, as for an array, in place of two. */
static bool expand_check_index(Parser *p, Call *call)
{
    if (!may_speculate(p, REASON_INTRINSIC))
        return false;
    Node *length =
        emit_guard(p, TEST_NOT_LT, call->arguments[1], int_constant(p, 0), REASON_INTRINSIC);
    return give(p, call, emit_guard(p, TEST_BELOW, call->arguments[0], length, REASON_INTRINSIC));
}

/* The collector may clear it at any safepoint, so each read is made afresh. */
static Node *emit_referent(Parser *p, Node *reference)
{
    MemoryAccess access = {(int32_t)vm->offsets.reference_referent, TYPE_REFERENCE, 0,
                           ORDER_OPAQUE};
    return emit_load(p, (Address){reference, NULL, access, ALIAS_ANY});
}

/* These are ordinary memory, which every call may change: after one, the frame may even be on
 * another carrier. So @ChangesCurrentThread needs no rule of its own. */
static Address thread_field(Parser *p, size_t offset)
{
    Node *thread = graph_floating(p->graph, IR_THREAD, KIND_I64, 0);
    MemoryAccess access = {.offset = (int32_t)offset, .type = TYPE_REFERENCE};
    return (Address){thread, NULL, access, ALIAS_THREAD};
}

static bool expand_thread_store(Parser *p, Call *call, size_t offset)
{
    Node *value = call->arguments[call->count - 1];
    emit_access(p, IR_STORE, KIND_VOID, thread_field(p, offset), value, NULL)->flags |=
        NODE_NO_BARRIER;
    return give(p, call, NULL);
}

static Node *emit_thread_object(Parser *p, size_t offset)
{
    Node *object = emit_load(p, thread_field(p, offset));
    object->facts.non_null = true;
    return object;
}

/* StringUTF16's accessors check nothing: their callers have. */
static Address utf16_address(Parser *p, const Call *call)
{
    Address address = element_address(TYPE_CHAR, emit_null_check(p, call->arguments[0]),
                                      emit_pinned(p, call->arguments[1]));
    address.alias = alias_of_array(TYPE_BYTE);
    return address;
}

static bool expand_effect(Parser *p, Call *call, Operation op, MemoryOrder order)
{
    Node *node = append(p, node_new(p->graph, op, KIND_VOID, 0));
    node->memory.order = order;
    node->alias = ALIAS_ANY;
    return give(p, call, NULL);
}

/* ---- Leaves ---- */

static Alias written_by_leaf(const Call *call)
{
    switch (call->target->intrinsic) {
    case INTRINSIC_arraycopy: {
        const Class *cls = call->arguments[2]->facts.cls;
        return cls && class_is_array(cls) ? alias_of_array(cls->element_type) : ALIAS_ANY;
    }
    case INTRINSIC_inflateToChars:
    case INTRINSIC_utf16GetChars:
        return alias_of_array(TYPE_CHAR);
    case INTRINSIC_inflateToBytes:
    case INTRINSIC_compressChars:
    case INTRINSIC_compressBytes:
    case INTRINSIC_encodeAscii ... INTRINSIC_base64Decode:
        return alias_of_array(TYPE_BYTE);
    case INTRINSIC_hashCode:
    case INTRINSIC_identityHashCode:
    case INTRINSIC_isAssignableFrom:
    case INTRINSIC_getSuperclass:
    case INTRINSIC_equalBytes ... INTRINSIC_vectorizedMismatch:
    case INTRINSIC_latin1Equals ... INTRINSIC_latin1IndexOfChar:
    case INTRINSIC_utf16CompareTo ... INTRINSIC_utf16IndexOfChar:
    case INTRINSIC_hasNegatives:
    case INTRINSIC_countPositives:
    case INTRINSIC_vectorizedHashCode:
    case INTRINSIC_crc32Byte ... INTRINSIC_crc32cBytes:
    case INTRINSIC_adler32Bytes:
    case INTRINSIC_sin ... INTRINSIC_pow:
        return ALIAS_NONE;
    default:
        return ALIAS_ANY;
    }
}

/* These decline whenever the thread's buffer is full; the others only for odd arguments. */
static bool leaf_allocates(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_clone || intrinsic == INTRINSIC_copyOf ||
           intrinsic == INTRINSIC_copyOfRange || intrinsic == INTRINSIC_reflectNewArray ||
           intrinsic == INTRINSIC_allocateInstance || intrinsic == INTRINSIC_multiplyToLen ||
           intrinsic == INTRINSIC_sortPartition;
}

/* The sorts leave long ranges to the library. */
static bool leaf_often_declines(Intrinsic intrinsic)
{
    return leaf_allocates(intrinsic) ||
           (intrinsic >= INTRINSIC_sortInts && intrinsic <= INTRINSIC_sortDoubles);
}

static Facts facts_of_leaf_result(Parser *p, const Call *call)
{
    Intrinsic intrinsic = call->target->intrinsic;
    Facts facts = intrinsic == INTRINSIC_clone
                      ? call->arguments[0]->facts
                      : facts_of_descriptor(p, call->target->owner,
                                            descriptor_result(call->target->descriptor));
    if (leaf_allocates(intrinsic))
        facts.non_null = true;
    return facts;
}

static bool expand_leaf(Parser *p, Call *call)
{
    Intrinsic intrinsic = call->target->intrinsic;
    if (!leaves[intrinsic])
        return false;
    Node *node = append(p, node_new(p->graph, IR_CALL_LEAF, call->kind, call->count));
    memcpy(node->inputs, call->arguments, call->count * sizeof(Node *));
    node->slot = compilation_function(p->compilation,
                                      (TableSlot){.kind = SLOT_LEAF, .leaf = leaves[intrinsic]});
    node->alias = written_by_leaf(call);
    if (call->kind != KIND_VOID)
        node->facts = facts_of_leaf_result(p, call);

    Block *from = p->block;
    block_end(p->graph, from, node_new(p->graph, IR_DECLINED, KIND_VOID, 0), 2);
    p->block = new_successor(p, from, 0, NEARLY_ALWAYS);
    give(p, call, call->kind == KIND_VOID ? NULL : node);
    p->block = new_successor(p, from, 1, 1 - NEARLY_ALWAYS);
    if (!leaf_often_declines(intrinsic) && may_speculate(p, REASON_INTRINSIC))
        emit_deoptimize(p, REASON_INTRINSIC);
    else
        call_for_real(p, call);
    return true;
}

static bool expand_class_query(Parser *p, Call *call)
{
    Node *cls = class_of_mirror(p, call->arguments[0]);
    switch (call->target->intrinsic) {
    case INTRINSIC_isInstance:
        emit_instance_test(p, call->arguments[1], cls, &call->results);
        return true;
    case INTRINSIC_isArray:
        return give(p, call,
                    emit_test(p, TEST_NOT_LT,
                              class_field(p, cls, TYPE_BYTE, offsetof(Class, shape)),
                              int_constant(p, SHAPE_REFERENCE_ARRAY)));
    case INTRINSIC_isPrimitive:
        return give(p, call, class_has(p, cls, offsetof(Class, flags), CLASS_PRIMITIVE));
    case INTRINSIC_isHidden:
        return give(p, call, class_has(p, cls, offsetof(Class, flags), CLASS_HIDDEN));
    default:
        return give(p, call, class_has(p, cls, offsetof(Class, access), ACC_INTERFACE));
    }
}

static bool expand_to_nodes(Parser *p, Call *call)
{
    Node **arguments = call->arguments;
    switch (call->target->intrinsic) {
    case INTRINSIC_invokeBasic ... INTRINSIC_linkToNative:
        return expand_handle_call(p, call);
    case INTRINSIC_isCompileConstant:
        return give(p, call, int_constant(p, node_has(node_root(arguments[0]), IR_FLOATS)));
    case INTRINSIC_profileBoolean:
        return give(p, call, arguments[0]);
    case INTRINSIC_objectInit:
        return expand_object_init(p, call);
    case INTRINSIC_getClass:
        return give(p, call, emit_get_class(p, arguments[0]));
    case INTRINSIC_hashCode:
    case INTRINSIC_identityHashCode:
        return expand_identity_hash(p, call);
    case INTRINSIC_currentThread:
        return give(p, call, emit_thread_object(p, offsetof(Thread, current)));
    case INTRINSIC_currentCarrierThread:
        return give(p, call, emit_thread_object(p, offsetof(Thread, object)));
    case INTRINSIC_setCurrentThread:
        return expand_thread_store(p, call, offsetof(Thread, current));
    case INTRINSIC_scopedValueCache:
        return give(p, call, emit_load(p, thread_field(p, offsetof(Thread, scoped_value_cache))));
    case INTRINSIC_setScopedValueCache:
        return expand_thread_store(p, call, offsetof(Thread, scoped_value_cache));
    case INTRINSIC_notifyStart ... INTRINSIC_notifyDisableSuspend:
        return give(p, call, NULL);
    case INTRINSIC_isInstance:
    case INTRINSIC_isArray ... INTRINSIC_isHidden:
        return expand_class_query(p, call);
    case INTRINSIC_isAssignableFrom:
        return expand_is_assignable(p, call);
    case INTRINSIC_getSuperclass:
        return expand_superclass(p, call);
    case INTRINSIC_getCallerClass:
        return expand_caller_class(p, call);
    case INTRINSIC_reflectNewArray:
        return expand_new_array(p, call);
    case INTRINSIC_allocateInstance:
        return expand_allocate_instance(p, call);
    case INTRINSIC_arraycopy:
        return expand_array_copy(p, call);
    case INTRINSIC_clone:
        return expand_array_clone(p, call);
    case INTRINSIC_checkIndex:
        return expand_check_index(p, call);
    case INTRINSIC_referenceGet:
        return give(p, call, emit_referent(p, arguments[0]));
    case INTRINSIC_refersTo:
        return give(p, call, emit_test(p, TEST_EQ, emit_referent(p, arguments[0]), arguments[1]));
    case INTRINSIC_reachabilityFence:
        append(p, node_new_unary(p->graph, IR_KEEP_ALIVE, KIND_VOID, arguments[0]));
        return give(p, call, NULL);
    case INTRINSIC_latin1Equals:
        expand_short_equality(p, call);
        return expand_leaf(p, call);
    case INTRINSIC_latin1CompareTo:
        expand_early_difference(p, call);
        return expand_leaf(p, call);
    case INTRINSIC_utf16GetChar:
        return give(p, call, emit_load(p, utf16_address(p, call)));
    case INTRINSIC_utf16PutChar:
        emit_store(p, utf16_address(p, call), arguments[2]);
        return give(p, call, NULL);
    case INTRINSIC_minInt:
    case INTRINSIC_maxInt: {
        Test test = call->target->intrinsic == INTRINSIC_minInt ? TEST_LT : TEST_GT;
        return give(p, call,
                    emit_select(p, test, arguments[0], arguments[1], arguments[0], arguments[1]));
    }
    case INTRINSIC_roundFloat:
    case INTRINSIC_roundDouble:
        return expand_round(p, call);
    case INTRINSIC_intDivideUnsigned:
    case INTRINSIC_longDivideUnsigned:
        return expand_unsigned_division(p, call, IR_UNSIGNED_DIV);
    case INTRINSIC_intRemainderUnsigned:
    case INTRINSIC_longRemainderUnsigned:
        return expand_unsigned_division(p, call, IR_UNSIGNED_REM);
    case INTRINSIC_onSpinWait:
        return expand_effect(p, call, IR_SPIN_WAIT, ORDER_ACQUIRE);
    case INTRINSIC_loadFence:
        return expand_effect(p, call, IR_FENCE, ORDER_ACQUIRE);
    case INTRINSIC_storeFence:
    case INTRINSIC_storeStoreFence:
        return expand_effect(p, call, IR_FENCE, ORDER_RELEASE);
    case INTRINSIC_fullFence:
        return expand_effect(p, call, IR_FENCE, ORDER_VOLATILE);
    default:
        return expand_operation(p, call) || expand_unsafe_access(p, call);
    }
}

bool expand_intrinsic(Parser *p, Call *call)
{
    return expand_to_nodes(p, call) || expand_leaf(p, call);
}
