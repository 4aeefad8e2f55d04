/* copies.c - System.arraycopy and clone, for arrays of a known primitive type. */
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
    emit_copy_of(p, cls, inputs);
    add_path(p, &call->results, NULL);
    return true;
}

bool expand_array_clone(Parser *p, Call *call)
{
    Node *original = call->arguments[0], *zero = int_constant(p, 0);
    Class *cls = primitive_array_class(original);
    if (!cls)
        return false;
    Node *length = emit_unary(p, IR_LENGTH, KIND_I32, original);
    Node *copy = emit_new_array(p, cls, length);
    emit_copy_of(p, cls, (Node *[]){original, zero, copy, zero, length});
    add_path(p, &call->results, copy);
    return true;
}
