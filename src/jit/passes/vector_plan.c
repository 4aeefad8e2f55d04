#include "jit/passes/vector_plan.h"

enum { MAX_CHAIN_LENGTH = 6, MAX_POSITION_DEPTH = 6 };

int64_t phi_step(Node *phi)
{
    int64_t step = 0;
    bool is_counter = kind_is_integer(phi->kind) && without_offset(phi->inputs[1], &step) == phi;
    return is_counter ? step : 0;
}

Test select_extreme(const Node *select)
{
    Node *a = node_root(select->inputs[0]), *b = node_root(select->inputs[1]);
    Node *if_true = node_root(select->inputs[2]), *if_false = node_root(select->inputs[3]);
    Test test = select->test;
    if (select->kind != KIND_I32 || test < TEST_LT || test > TEST_NOT_GT ||
        !((if_true == a && if_false == b) || (if_true == b && if_false == a)))
        return TEST_EQ;
    return (test == TEST_LT || test == TEST_NOT_GT) == (if_true == a) ? TEST_LT : TEST_GT;
}

JavaType vector_plan_lane(const VectorPlan *plan, Kind kind)
{
    return kind == KIND_I32   ? plan->int_lane
           : kind == KIND_I64 ? TYPE_LONG
           : kind == KIND_F32 ? TYPE_FLOAT
           : kind == KIND_F64 ? TYPE_DOUBLE
                              : TYPE_NONE;
}

int32_t vector_plan_bits_cut(const VectorPlan *plan, const Node *narrowing)
{
    return 8 * (int32_t)type_size(plan->int_lane) - (narrowing->op == IR_TO_BYTE ? 8 : 16);
}

const VectorPart *vector_plan_part(const VectorPlan *plan, const Node *node)
{
    for (uint32_t i = 0; i < plan->part_count; i++) {
        if (plan->parts[i].node == node)
            return &plan->parts[i];
    }
    return NULL;
}

static bool make_room_for(VectorPlan *plan, Kind kind)
{
    JavaType lane = vector_plan_lane(plan, kind);
    if (!lane || (plan->int_lane != TYPE_INT && kind != KIND_I32))
        return false;
    plan->lane_count = MIN(plan->lane_count, VECTOR_BYTES / type_size(lane));
    return true;
}

static bool add_part(VectorPlan *plan, VectorPart part, Kind kind)
{
    if (plan->part_count == MAX_VECTORIZED_SIZE || !make_room_for(plan, kind))
        return false;
    plan->parts[plan->part_count++] = part;
    return true;
}

Node *access_byte_position(const Node *access)
{
    Node *position = access->inputs[access->inputs[0]->kind == KIND_REF];
    return position->kind == KIND_I64 ? position : NULL;
}

/* Adds `factor` times what each trip adds to a long. Neither the counter nor an int that is never
 * negative wraps from one trip to the next. */
static bool add_stride(const VectorPlan *plan, Node *value, int64_t factor, int depth,
                       int64_t *stride)
{
    const Node *node = node_root(value);
    if (loop_invariant(plan->loop, value))
        return true;
    if (depth++ == MAX_POSITION_DEPTH)
        return false;
    Linear linear;
    switch (node->op) {
    case IR_ADD:
        return add_stride(plan, node->inputs[0], factor, depth, stride) &&
               add_stride(plan, node->inputs[1], factor, depth, stride);
    case IR_SHL:
        return node->inputs[1]->op == IR_CONSTANT &&
               add_stride(plan, node->inputs[0],
                          factor * (int64_t)(UINT64_C(1) << (node->inputs[1]->bits & 63)), depth,
                          stride);
    case IR_CONVERT:
        if ((node->facts.min < 0 && node_root(node->inputs[0]) != plan->counter.phi) ||
            !counter_express(plan->loop, &plan->counter, node->inputs[0], &linear))
            return false;
        *stride += factor * linear.scale;
        return true;
    default:
        return false;
    }
}

static bool is_next_element(const VectorPlan *plan, const Node *access)
{
    MemoryAccess memory = access->memory;
    Linear index;
    return access->alias != ALIAS_ANY && memory.offset == ARRAY_DATA_OFFSET &&
           memory.scale == type_size_log2(memory.type) &&
           counter_express(plan->loop, &plan->counter, access->inputs[1], &index) &&
           index.scale == 1;
}

/* What may fault is opaque only to keep its place. */
static bool is_consecutive(const VectorPlan *plan, const Node *access)
{
    MemoryAccess memory = access->memory;
    Node *position = access_byte_position(access);
    int64_t stride = 0;
    bool has_place = access->state
                         ? memory.order == ORDER_OPAQUE
                         : memory.order == ORDER_PLAIN && access->inputs[0]->kind == KIND_REF &&
                               loop_invariant(plan->loop, access->inputs[0]);
    if (!has_place ||
        (plan->int_lane != TYPE_INT && type_size(memory.type) != type_size(plan->int_lane)))
        return false;
    return position ? add_stride(plan, position, 1, 0, &stride) && stride == type_size(memory.type)
                    : is_next_element(plan, access);
}

/* No safepoint comes between the vector loop's trips, so a scope that is open before them stays
 * usable throughout (jdk/scoped_memory.c). No other load of a field is opaque. */
static bool is_scope_state(const VectorPlan *plan, const Node *node)
{
    return node->op == IR_LOAD && node->memory.order == ORDER_OPAQUE &&
           node->alias >= ALIAS_FIELDS && !loop_contains(plan->loop, node->inputs[0]->block);
}

/* A test needs all of its operands' bits, and gives a mask as wide as they are. */
static bool is_lane_for_lane(const VectorPlan *plan, const Node *select)
{
    JavaType tested = vector_plan_lane(plan, select->inputs[0]->kind);
    return plan->int_lane == TYPE_INT && select->test < TEST_BELOW && tested &&
           kind_slots(select->inputs[0]->kind) == kind_slots(select->kind);
}

static bool has_instructions(const VectorPlan *plan, const Node *node)
{
    JavaType lane = vector_plan_lane(plan, node->kind);
    switch (node->op) {
    case IR_PHI:
        return lane == TYPE_INT && phi_step((Node *)node) == 1;
    case IR_LOAD:
        return is_consecutive(plan, node);
    case IR_NEG:
    case IR_ABS:
        return true;
    case IR_TO_BYTE ... IR_TO_SHORT:
        return lane == TYPE_INT || vector_plan_bits_cut(plan, node) <= 0;
    case IR_ROTATE_LEFT:
        return node_root(node->inputs[1])->op == IR_CONSTANT &&
               backend_supports_lanewise(IR_SHL, lane, lane);
    case IR_SELECT:
        return is_lane_for_lane(plan, node);
    default:
        return node_has(node, IR_PURE) &&
               backend_supports_lanewise(node->op, lane,
                                         vector_plan_lane(plan, node->inputs[0]->kind));
    }
}

static bool add_elementwise(VectorPlan *plan, Node *value)
{
    Node *node = node_root(value);
    if (loop_invariant(plan->loop, value))
        return make_room_for(plan, node->kind);
    const VectorPart *known = vector_plan_part(plan, node);
    if (known)
        return known->role == PART_ELEMENTWISE;
    if (!has_instructions(plan, node) ||
        !add_part(plan, (VectorPart){node, PART_ELEMENTWISE}, node->kind))
        return false;
    for (uint32_t i = 0; node_has(node, IR_PURE) && i < node->input_count; i++) {
        if (!add_elementwise(plan, node->inputs[i]))
            return false;
    }
    return true;
}

static bool gathers_alike(const Node *link, const Node *last)
{
    if (last->op == IR_ADD || last->op == IR_SUB)
        return link->op == IR_ADD || link->op == IR_SUB;
    if (last->op == IR_SELECT)
        return link->op == IR_SELECT && select_extreme(last) != TEST_EQ &&
               select_extreme(link) == select_extreme(last);
    return link->op == last->op && last->op >= IR_AND && last->op <= IR_XOR;
}

/* Follows one associative operation from the phi's next value back to the phi. */
static bool add_chain(VectorPlan *plan, Node *phi, Node *value, int depth)
{
    Node *link = node_root(value);
    if (link == phi)
        return true;
    if (depth == MAX_CHAIN_LENGTH || !loop_contains(plan->loop, link->block) ||
        !gathers_alike(link, node_root(phi->inputs[1])) || !has_instructions(plan, link))
        return false;
    for (uint32_t i = 0; i < (link->op == IR_SUB ? 1u : 2u); i++) {
        if (add_chain(plan, phi, link->inputs[i], depth + 1))
            return add_elementwise(plan, link->inputs[!i]) &&
                   add_part(plan, (VectorPart){link, PART_REDUCING}, link->kind);
    }
    return false;
}

static bool add_phi(VectorPlan *plan, Node *phi)
{
    return phi->block == plan->loop->header &&
           (phi_step(phi) || (kind_is_integer(phi->kind) && plan->int_lane == TYPE_INT &&
                              add_chain(plan, phi, phi->inputs[1], 0) &&
                              add_part(plan, (VectorPart){phi, PART_REDUCING}, phi->kind)));
}

/* After a fault, the interpreter makes the vector's trips again, so none may have stored yet. */
static bool add_node(VectorPlan *plan, Node *node)
{
    switch (node->op) {
    case IR_PHI:
        return add_phi(plan, node);
    case IR_STORE:
        if (node->state && plan->has_stores)
            return false;
        plan->has_stores = true;
        return is_consecutive(plan, node) && add_elementwise(plan, node->inputs[2]) &&
               add_part(plan, (VectorPart){node, PART_ELEMENTWISE}, node->inputs[2]->kind);
    case IR_LOAD:
        if (node->state)
            return !plan->has_stores && add_elementwise(plan, node);
        return node->memory.order == ORDER_PLAIN || is_scope_state(plan, node);
    case IR_GUARD:
        return is_scope_state(plan, node_root(node)) && node->inputs[1]->op == IR_CONSTANT &&
               add_part(plan, (VectorPart){node, PART_SCOPE_TEST}, node->kind);
    case IR_KEEP_ALIVE:
        return loop_invariant(plan->loop, node->inputs[0]);
    case IR_POLL:
    case IR_JUMP:
    case IR_REFINE:
        return true;
    default:
        return node == plan->counter.branch || node_has(node, IR_PURE);
    }
}

/* The vector loop has no poll, so it needs a bound on its time, which the memory that it walks is.
 * And a state cannot name what has been gathered, so a fault must be able to start the loop afresh.
 */
static bool may_run_unwatched(Graph *graph, const VectorPlan *plan)
{
    bool walks = false, may_fault = false, gathers = false;
    for (const VectorPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        bool is_access = part->node->op == IR_LOAD || part->node->op == IR_STORE;
        walks |= is_access;
        may_fault |= is_access && part->node->state;
        gathers |= part->role == PART_REDUCING;
    }
    return (walks || counter_has_few_trips(&plan->counter)) &&
           (!may_fault ||
            (!(gathers && plan->has_stores) &&
             preheader_may_speculate(&(Preheader){graph, plan->loop, NULL}, REASON_FAULT)));
}

/* Lanes are narrowed for a store only from a whole vector. */
static bool stores_fit(const VectorPlan *plan)
{
    for (uint32_t i = 0; i < plan->part_count; i++) {
        const Node *node = plan->parts[i].node;
        if (node->op == IR_STORE && type_size(node->memory.type) < sizeof(int32_t) &&
            plan->lane_count < VECTOR_BYTES / sizeof(int32_t))
            return false;
    }
    return true;
}

static bool plan_with(Graph *graph, VectorPlan *plan, JavaType int_lane)
{
    plan->int_lane = int_lane;
    plan->lane_count = VECTOR_BYTES;
    plan->part_count = 0;
    plan->has_stores = false;
    FOR_EACH_OWN_BLOCK(block, graph, plan->loop) {
        FOR_EACH_NODE(node, block) {
            if (!add_node(plan, node))
                return false;
        }
    }
    return plan->part_count > 0 && stores_fit(plan) && may_run_unwatched(graph, plan) &&
           loop_trip_estimate(plan->loop) >= 1.5f * (float)plan->lane_count;
}

bool vector_plan_make(Graph *graph, Loop *loop, VectorPlan *plan)
{
    plan->loop = loop;
    if (!counter_find(loop, &plan->counter) || plan->counter.step != 1)
        return false;
    return plan_with(graph, plan, TYPE_BYTE) || plan_with(graph, plan, TYPE_SHORT) ||
           plan_with(graph, plan, TYPE_INT);
}
