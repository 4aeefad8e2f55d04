/* copies.c - System.arraycopy and clone, for arrays of a known type. */
#include "jit/parse/parser.h"

static Class *primitive_array_class(const Node *array)
{
    Class *cls = array->facts.cls;
    return cls && cls->shape == SHAPE_PRIMITIVE_ARRAY ? cls : NULL;
}

static Node *require(Parser *p, Test test, Node *a, Node *b)
{
    return emit_guard(p, test, a, b, REASON_INTRINSIC);
}

/* Refines an array and a position in it, from which it must have `count` more elements. */
static void require_range(Parser *p, Node **array, Node **position, Node *count)
{
    *array = require(p, TEST_NE, *array, null_constant(p));
    *position = require(p, TEST_NOT_LT, *position, int_constant(p, 0));
    Node *room = emit_binary(p, IR_SUB, emit_unary(p, IR_LENGTH, KIND_I32, *array), *position);
    require(p, TEST_NOT_GT, count, room);
}

static Address unit_address(Parser *p, Node **array_and_position, JavaType unit, int32_t offset)
{
    /* The test of the count is not among the access's inputs. */
    Address address =
        element_address(TYPE_BYTE, array_and_position[0], emit_pinned(p, array_and_position[1]));
    address.access.type = unit;
    address.access.offset += offset;
    return address;
}

/* A few bytes, such as a constant text's, are moved as two units that may overlap. */
static bool emit_short_copy(Parser *p, const Class *cls, Node **inputs)
{
    static const JavaType units[] = {TYPE_BYTE, TYPE_SHORT, TYPE_INT, TYPE_LONG};
    const Node *count = inputs[COPY_COUNT];
    if (cls->element_type != TYPE_BYTE || !node_is_known(count) || count->facts.min < 0 ||
        count->facts.min > 2 * (int64_t)sizeof(int64_t))
        return false;
    int32_t size = (int32_t)count->facts.min;
    if (size == 0)
        return true;
    int log2 = MIN(31 - __builtin_clz((uint32_t)size), (int)COUNT_OF(units) - 1);
    int32_t last = size - (1 << log2);
    Node *head = emit_load(p, unit_address(p, inputs + COPY_SOURCE, units[log2], 0));
    if (last > 0) {
        Node *tail = emit_load(p, unit_address(p, inputs + COPY_SOURCE, units[log2], last));
        emit_store(p, unit_address(p, inputs + COPY_TARGET, units[log2], last), tail);
    }
    emit_store(p, unit_address(p, inputs + COPY_TARGET, units[log2], 0), head);
    return true;
}

static void emit_copy_of(Parser *p, const Class *cls, Node **inputs)
{
    Node *copy = node_new(p->graph, IR_COPY, KIND_VOID, COPY_INPUT_COUNT);
    memcpy(copy->inputs, inputs, COPY_INPUT_COUNT * sizeof(Node *));
    copy->memory =
        (MemoryAccess){ARRAY_DATA_OFFSET, cls->element_type, cls->element_log2, ORDER_PLAIN};
    copy->alias = alias_of_array(cls->element_type);
    append(p, copy);
}

bool expand_array_copy(Parser *p, Call *call)
{
    Node *inputs[COPY_INPUT_COUNT];
    memcpy(inputs, call->arguments, sizeof inputs);
    const Class *cls = primitive_array_class(inputs[COPY_SOURCE]);
    if (!cls || cls != inputs[COPY_TARGET]->facts.cls || !may_speculate(p, REASON_INTRINSIC))
        return false;
    Node *count = inputs[COPY_COUNT] =
        require(p, TEST_NOT_LT, inputs[COPY_COUNT], int_constant(p, 0));
    require_range(p, &inputs[COPY_SOURCE], &inputs[COPY_SOURCE + 1], count);
    require_range(p, &inputs[COPY_TARGET], &inputs[COPY_TARGET + 1], count);
    if (!emit_short_copy(p, cls, inputs))
        emit_copy_of(p, cls, inputs);
    add_path(p, &call->results, NULL);
    return true;
}

/* The copy is new, so references need no card marks. */
bool expand_array_clone(Parser *p, Call *call)
{
    Node *original = call->arguments[0], *zero = int_constant(p, 0);
    Class *cls = original->facts.cls;
    if (!original->facts.exact || !class_is_array(cls))
        return false;
    Node *length = emit_unary(p, IR_LENGTH, KIND_I32, original);
    Node *copy = emit_new_array(p, cls, length);
    emit_copy_of(p, cls, (Node *[]){original, zero, copy, zero, length});
    add_path(p, &call->results, copy);
    return true;
}
