/* unsafe.c - Unsafe's accesses to memory. Their arguments are the Unsafe, a base, an offset and any
 * values. */
#include "jit/parse/parser.h"

typedef struct {
    Operation op; /* zero, which is no access, for other intrinsics */
    JavaType type;
    MemoryOrder order;
} UnsafeAccess;

#define ACCESSORS(Type, type)                                          \
    [INTRINSIC_get##Type] = {IR_LOAD, type, ORDER_PLAIN},              \
    [INTRINSIC_put##Type] = {IR_STORE, type, ORDER_PLAIN},             \
    [INTRINSIC_get##Type##Volatile] = {IR_LOAD, type, ORDER_VOLATILE}, \
    [INTRINSIC_put##Type##Volatile] = {IR_STORE, type, ORDER_VOLATILE}

#define ATOMICS(Type, type)                                                             \
    [INTRINSIC_put##Type##Release] = {IR_STORE, type, ORDER_RELEASE},                   \
    [INTRINSIC_put##Type##Opaque] = {IR_STORE, type, ORDER_OPAQUE},                     \
    [INTRINSIC_compareAndSet##Type] = {IR_COMPARE_SET, type, ORDER_VOLATILE},           \
    [INTRINSIC_compareAndExchange##Type] = {IR_COMPARE_EXCHANGE, type, ORDER_VOLATILE}, \
    [INTRINSIC_getAndSet##Type] = {IR_EXCHANGE, type, ORDER_VOLATILE}

#define UNALIGNED(Type, type)                                        \
    [INTRINSIC_get##Type##Unaligned] = {IR_LOAD, type, ORDER_PLAIN}, \
    [INTRINSIC_put##Type##Unaligned] = {IR_STORE, type, ORDER_PLAIN}

static const UnsafeAccess accesses[INTRINSIC_COUNT] = {
    ACCESSORS(Boolean, TYPE_BOOLEAN),
    ACCESSORS(Byte, TYPE_BYTE),
    ACCESSORS(Char, TYPE_CHAR),
    ACCESSORS(Short, TYPE_SHORT),
    ACCESSORS(Int, TYPE_INT),
    ACCESSORS(Long, TYPE_LONG),
    ACCESSORS(Float, TYPE_FLOAT),
    ACCESSORS(Double, TYPE_DOUBLE),
    ACCESSORS(Reference, TYPE_REFERENCE),
    ATOMICS(Int, TYPE_INT),
    ATOMICS(Long, TYPE_LONG),
    ATOMICS(Reference, TYPE_REFERENCE),
    UNALIGNED(Char, TYPE_CHAR),
    UNALIGNED(Short, TYPE_SHORT),
    UNALIGNED(Int, TYPE_INT),
    UNALIGNED(Long, TYPE_LONG),
    [INTRINSIC_getAndAddInt] = {IR_FETCH_ADD, TYPE_INT, ORDER_VOLATILE},
    [INTRINSIC_getAndAddLong] = {IR_FETCH_ADD, TYPE_LONG, ORDER_VOLATILE},
};

static const Field *instance_field_at(const Class *cls, int64_t offset)
{
    for (; cls; cls = cls->super)
        for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++)
            if (field->offset == offset && !(field->access & ACC_STATIC))
                return field;
    return NULL;
}

/* The checks that make the access safe are not among its inputs, so its base is pinned. */
static Address heap_address(Parser *p, Node *base, Node *offset, MemoryAccess access,
                            const Field **field)
{
    const Class *cls = base->facts.cls;
    Address address = {emit_pinned(p, base), offset, access, ALIAS_ANY};
    if (node_is_known(offset) && offset->facts.min >= 0 && offset->facts.min <= INT32_MAX) {
        address.index = NULL;
        address.access.offset = (int32_t)offset->facts.min;
        *field = instance_field_at(cls, offset->facts.min);
    }
    if (*field && (*field)->type != access.type)
        *field = NULL;
    if (*field)
        address.alias = alias_of_field(p, *field);
    else if (cls && class_is_array(cls))
        address.alias = alias_of_array(cls->element_type);
    return address;
}

/* Memory outside the heap may be a mapped file that has been truncated (runtime/raw_access.h). So
 * an access to it has a state to deoptimize to, and is opaque, to stay where that is right. */
static Node *allow_fault(Parser *p, Node *access)
{
    if (access->inputs[0]->kind == KIND_I64)
        access->state = state_before(p);
    return access;
}

static Address raw_address(Parser *p, Node *address, MemoryAccess access)
{
    access.order = MAX(access.order, ORDER_OPAQUE);
    return (Address){emit_pinned(p, address), NULL, access, ALIAS_ANY};
}

static void emit_unsafe(Parser *p, Call *call, Operation op, Address address, const Field *field)
{
    Node **values = call->arguments + 3;
    Node *result = NULL;
    if (op == IR_STORE) {
        bool is_boolean = address.access.type == TYPE_BOOLEAN;
        emit_store(p, address, is_boolean ? emit_narrowed(p, TYPE_BOOLEAN, values[0]) : values[0]);
        allow_fault(p, p->block->last);
    } else if (op == IR_LOAD && address.access.type == TYPE_BOOLEAN && !field) {
        address.access.type = TYPE_BYTE;
        result = emit_test(p, TEST_NE, allow_fault(p, emit_load(p, address)), int_constant(p, 0));
    } else if (op == IR_LOAD) {
        result = field ? constant_field(p, field, address.base) : NULL;
        result = result ? result : allow_fault(p, emit_load(p, address));
    } else if (op == IR_COMPARE_SET || op == IR_COMPARE_EXCHANGE) {
        result = allow_fault(p, emit_access(p, op, call->kind, address, values[1], values[0]));
        if (op == IR_COMPARE_SET)
            result->facts = facts_of_type(TYPE_BOOLEAN);
    } else {
        result = allow_fault(p, emit_access(p, op, call->kind, address, values[0], NULL));
    }
    add_path(p, &call->results, result);
}

bool expand_unsafe_access(Parser *p, Call *call)
{
    UnsafeAccess unsafe = accesses[call->target->intrinsic];
    if (!unsafe.op)
        return false;
    Node *base = call->arguments[1], *offset = call->arguments[2];
    MemoryAccess access = {.type = unsafe.type, .order = unsafe.order};

    /* A null base makes the offset an address, at which there can be no reference. */
    Block *outside_heap = NULL;
    if (unsafe.type != TYPE_REFERENCE)
        outside_heap = emit_branch(p, TEST_NE, base, null_constant(p), 0.6f);
    const Field *field = NULL;
    Address address = heap_address(p, refined(p, base), offset, access, &field);
    emit_unsafe(p, call, unsafe.op, address, field);
    if (outside_heap) {
        p->block = outside_heap;
        emit_unsafe(p, call, unsafe.op, raw_address(p, offset, access), NULL);
    }
    return true;
}
