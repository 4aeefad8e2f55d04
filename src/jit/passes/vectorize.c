/* vectorize.c - puts before a loop another that makes its trips a vector at a time. The loop itself
 * stays, for the trips that are left over, and for all of them if its accesses overlap. */
#include "jit/passes/vector_plan.h"

#include <math.h>

enum { MAX_ACCESSES = 12 };

#define REMAINDER_PROBABILITY 0.75f

typedef struct {
    Node *access;
    Node *displacement; /* its index or its position in bytes, when the counter is zero */
    Node *vector;
} Access;

typedef struct {
    Graph *graph;
    const VectorPlan *plan;
    Node *before, *within; /* the ends of the preheader and of the new loop's body */
    Access accesses[MAX_ACCESSES];
    uint32_t access_count;
    PointerMap vectors; /* from a scalar to the vector of its values */
    PointerMap twins;   /* from a counting phi to the new loop's */
} Vectorizer;

static Node *int_constant(Vectorizer *v, int64_t value)
{
    return graph_constant(v->graph, KIND_I32, (int32_t)value);
}

static Node *look_up(const PointerMap *map, const Node *key)
{
    const PointerEntry *entry = pointer_map_find(map, key);
    return entry ? entry->pointer : NULL;
}

static void remember(Vectorizer *v, PointerMap *map, const Node *key, Node *value)
{
    pointer_map_enter(v->graph->arena, map, key)->pointer = value;
}

/* ---- Overlap ---- */

/* The value of an int that moves with the counter, when that is `count`. */
static Node *insert_int_at(Vectorizer *v, Node *value, Node *count)
{
    Linear linear;
    counter_express(v->plan->loop, &v->plan->counter, value, &linear);
    Node *sum = insert_binary(v->graph, v->before, IR_MUL, count, int_constant(v, linear.scale));
    for (uint32_t i = 0; i < linear.term_count; i++) {
        Node *term = insert_binary(v->graph, v->before, IR_MUL, linear.terms[i].value,
                                   int_constant(v, linear.terms[i].factor));
        sum = insert_binary(v->graph, v->before, IR_ADD, term, sum);
    }
    return insert_binary(v->graph, v->before, IR_ADD, sum, int_constant(v, linear.offset));
}

static Node *insert_widened(Vectorizer *v, Node *position, Node *value)
{
    return insert_folded(v->graph, position, node_new_unary(v->graph, IR_CONVERT, KIND_I64, value));
}

/* The value that a position in bytes has on the first trip. */
static Node *insert_first_position(Vectorizer *v, Node *position)
{
    Node *invariant = loop_invariant(v->plan->loop, position), *node = node_root(position);
    if (invariant)
        return invariant;
    if (node->op == IR_CONVERT)
        return insert_widened(v, v->before,
                              insert_int_at(v, node->inputs[0], v->plan->counter.start));
    Node *a = insert_first_position(v, node->inputs[0]);
    return insert_binary(v->graph, v->before, node->op, a,
                         insert_first_position(v, node->inputs[1]));
}

static Node *insert_bytes_before(Vectorizer *v, Node *position, const Node *access, Node *count)
{
    return insert_binary(v->graph, position, IR_SHL, insert_widened(v, position, count),
                         int_constant(v, type_size_log2(access->memory.type)));
}

static Node *insert_displacement(Vectorizer *v, const Node *access)
{
    Node *position = access_byte_position(access);
    if (!position)
        return insert_int_at(v, access->inputs[1], int_constant(v, 0));
    Node *first = insert_first_position(v, position);
    return insert_binary(v->graph, v->before, IR_SUB, first,
                         insert_bytes_before(v, v->before, access, v->plan->counter.start));
}

static bool list_accesses(Vectorizer *v)
{
    FOR_EACH_OWN_BLOCK(block, v->graph, v->plan->loop) {
        FOR_EACH_NODE(node, block) {
            if ((node->op != IR_LOAD && node->op != IR_STORE) || !vector_plan_part(v->plan, node))
                continue;
            if (v->access_count == MAX_ACCESSES)
                return false;
            v->accesses[v->access_count++] = (Access){node, insert_displacement(v, node), NULL};
        }
    }
    return true;
}

static Node *array_of(const Vectorizer *v, const Node *access)
{
    return loop_invariant(v->plan->loop, access->inputs[0]);
}

static bool may_conflict(const Node *a, const Node *b)
{
    return (a->op == IR_STORE || b->op == IR_STORE) && a->inputs[0]->kind == b->inputs[0]->kind &&
           (a->alias == b->alias || a->alias == ALIAS_ANY || b->alias == ALIAS_ANY);
}

/* All lanes make `first` before any makes `second`. That is the wrong way round if the second
 * reaches, in one trip, what the first does in a later trip of the same vector. */
static Node *limit_if_apart(Vectorizer *v, Access first, Access second, Node *limit)
{
    if (!may_conflict(first.access, second.access))
        return limit;
    Graph *graph = v->graph;
    Kind kind = first.displacement->kind;
    uint32_t size = type_size(first.access->memory.type);
    Node *if_same = int_constant(v, INT32_MIN);
    if (kind == second.displacement->kind && size == type_size(second.access->memory.type)) {
        int64_t reach = v->plan->lane_count * (kind == KIND_I64 ? size : 1);
        Node *ahead =
            insert_binary(graph, v->before, IR_SUB, second.displacement, first.displacement);
        Node *beyond_one =
            insert_binary(graph, v->before, IR_ADD, ahead, graph_constant(graph, kind, -1));
        if_same = insert_select(graph, v->before, TEST_BELOW, beyond_one,
                                graph_constant(graph, kind, reach - 1), if_same, limit);
    }
    if (if_same == limit || first.access->inputs[0]->kind != KIND_REF)
        return if_same;
    return insert_select(graph, v->before, TEST_EQ, array_of(v, first.access),
                         array_of(v, second.access), if_same, limit);
}

static Node *limit_if_open(Vectorizer *v, Node *guard, Node *limit)
{
    Node *state = node_copy(v->graph, node_root(guard));
    node_insert_before(v->before, state);
    return insert_select(v->graph, v->before, guard->test, state, guard->inputs[1], limit,
                         int_constant(v, INT32_MIN));
}

static Node *insert_limit(Vectorizer *v)
{
    const VectorPlan *plan = v->plan;
    Node *limit = counter_insert_main_limit(v->graph, v->before, &plan->counter, plan->lane_count);
    for (uint32_t second = 1; second < v->access_count; second++) {
        for (uint32_t first = 0; first < second; first++)
            limit = limit_if_apart(v, v->accesses[first], v->accesses[second], limit);
    }
    for (const VectorPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        if (part->role == PART_SCOPE_TEST)
            limit = limit_if_open(v, part->node, limit);
    }
    return limit;
}

/* ---- Vectors ---- */

static Node *new_vector(Vectorizer *v, Operation op, JavaType lane, uint32_t input_count)
{
    bool is_whole = v->plan->lane_count * type_size(lane) == VECTOR_BYTES;
    Node *node = node_new(v->graph, op, is_whole ? KIND_V256 : KIND_V128, input_count);
    node->lane = lane;
    return node;
}

static Node *broadcast(Vectorizer *v, Node *position, Node *scalar)
{
    Node *vector = new_vector(v, IR_BROADCAST, vector_plan_lane(v->plan, scalar->kind), 1);
    vector->inputs[0] = scalar;
    node_insert_before(position, vector);
    return vector;
}

static Node *lanewise(Vectorizer *v, Operation op, JavaType lane, Node *a, Node *b)
{
    Node *node = new_vector(v, IR_LANEWISE, lane, b ? 2 : 1);
    node->lane_op = op;
    memcpy(node->inputs, (Node *[]){a, b}, node->input_count * sizeof(Node *));
    node_insert_before(v->within, node);
    return node;
}

static Node *vector_of(Vectorizer *v, Node *scalar)
{
    Node *root = node_root(scalar), *vector = look_up(&v->vectors, root);
    if (!vector) {
        vector = broadcast(v, v->before, loop_invariant(v->plan->loop, scalar));
        remember(v, &v->vectors, root, vector);
    }
    return vector;
}

static Node *with_constant(Vectorizer *v, Operation op, Node *a, Kind kind, int64_t bits)
{
    return lanewise(v, op, a->lane, a, vector_of(v, graph_constant(v->graph, kind, bits)));
}

static Node *vectorize_shift(Vectorizer *v, Node *node)
{
    Node *a = vector_of(v, node->inputs[0]), *count = node_root(node->inputs[1]);
    int64_t mask = node->kind == KIND_I32 ? 31 : 63;
    if (count->op != IR_CONSTANT) {
        Node *counts = with_constant(v, IR_AND, vector_of(v, count), KIND_I32, mask);
        if (node->kind == KIND_I64)
            counts = lanewise(v, IR_CONVERT, TYPE_LONG, counts, NULL);
        return lanewise(v, node->op, a->lane, a, counts);
    }
    if (node->op != IR_ROTATE_LEFT)
        return with_constant(v, node->op, a, node->kind, count->bits & mask);
    Node *high = with_constant(v, IR_SHL, a, node->kind, count->bits & mask);
    return lanewise(v, IR_OR, a->lane, high,
                    with_constant(v, IR_USHR, a, node->kind, -count->bits & mask));
}

static Node *vectorize_sign_change(Vectorizer *v, Node *node)
{
    Node *a = vector_of(v, node->inputs[0]);
    if (kind_is_integer(node->kind))
        return lanewise(v, IR_SUB, a->lane, vector_of(v, graph_constant(v->graph, node->kind, 0)),
                        a);
    int64_t sign = node->kind == KIND_F32 ? INT32_MIN : INT64_MIN;
    return node->op == IR_NEG ? with_constant(v, IR_XOR, a, node->kind, sign)
                              : with_constant(v, IR_AND, a, node->kind, ~sign);
}

static Node *vectorize_narrowing(Vectorizer *v, Node *node)
{
    Node *a = vector_of(v, node->inputs[0]);
    int32_t cut = vector_plan_bits_cut(v->plan, node);
    if (cut <= 0)
        return a;
    if (node->op == IR_TO_CHAR)
        return with_constant(v, IR_AND, a, KIND_I32, UINT16_MAX);
    return with_constant(v, IR_SHR, with_constant(v, IR_SHL, a, KIND_I32, cut), KIND_I32, cut);
}

static Node *lane_test(Vectorizer *v, Test test, Node *a, Node *b)
{
    bool swaps = test == TEST_LT || test == TEST_LE;
    Node *mask = new_vector(v, IR_LANE_TEST, a->lane, 2);
    mask->test = swaps ? test_swapped(test) : test;
    mask->inputs[swaps] = a;
    mask->inputs[!swaps] = b;
    node_insert_before(v->within, mask);
    return mask;
}

static Node *choose(Vectorizer *v, Test test, Node *a, Node *b, Node *if_true, Node *if_false)
{
    Node *chosen = test & 1 ? if_false : if_true, *other = test & 1 ? if_true : if_false;
    Node *mask = lane_test(v, (Test)(test & ~1), a, b);
    Node *change = lanewise(v, IR_XOR, other->lane, chosen, other);
    return lanewise(v, IR_XOR, other->lane, other, lanewise(v, IR_AND, other->lane, change, mask));
}

static Node *vectorize_select(Vectorizer *v, Node *select)
{
    Node *in[4];
    for (size_t i = 0; i < COUNT_OF(in); i++)
        in[i] = vector_of(v, select->inputs[i]);
    if (select_extreme(select) == TEST_EQ)
        return choose(v, select->test, in[0], in[1], in[2], in[3]);
    Node *extreme = lanewise(v, IR_SELECT, TYPE_INT, in[0], in[1]);
    extreme->test = select_extreme(select);
    return extreme;
}

/* A tie gives the second operand, so both orders together settle the sign of a zero. */
static Node *vectorize_float_extreme(Vectorizer *v, Node *node)
{
    Node *a = vector_of(v, node->inputs[0]), *b = vector_of(v, node->inputs[1]);
    Node *or_b = lanewise(v, node->op, a->lane, a, b), *or_a = lanewise(v, node->op, a->lane, b, a);
    Node *ordered = lanewise(v, node->op == IR_MAX ? IR_AND : IR_OR, a->lane, or_a, or_b);
    const Node *second = node_root(node->inputs[1]);
    if (second->op != IR_CONSTANT || isnan(constant_as_double(second)))
        ordered = choose(v, TEST_EQ, b, b, ordered, b);
    return choose(v, TEST_EQ, a, a, ordered, a);
}

/* NaN gives zero, and what is too great gives MAX. A float cannot hold that, so MIN is flipped. */
static Node *vectorize_truncation(Vectorizer *v, Node *value)
{
    Node *a = vector_of(v, value),
         *most = vector_of(v, graph_float(v->graph, value->kind, INT32_MAX));
    Node *number = lanewise(v, IR_AND, a->lane, a, lane_test(v, TEST_EQ, a, a));
    if (value->kind == KIND_F64)
        return lanewise(v, IR_CONVERT, TYPE_INT, lanewise(v, IR_MIN, a->lane, number, most), NULL);
    Node *truncated = lanewise(v, IR_CONVERT, TYPE_INT, number, NULL);
    return lanewise(v, IR_XOR, TYPE_INT, truncated, lane_test(v, TEST_GE, a, most));
}

static Node *vectorize_operation(Vectorizer *v, Node *node)
{
    if (node->op == IR_CONVERT && node->kind == KIND_I32 && kind_is_float(node->inputs[0]->kind))
        return vectorize_truncation(v, node->inputs[0]);
    Node *a = vector_of(v, node->inputs[0]);
    Node *b = node->input_count > 1 ? vector_of(v, node->inputs[1]) : NULL;
    return lanewise(v, node->op, vector_plan_lane(v->plan, node->kind), a, b);
}

static void set_address(Vectorizer *v, Node *node, const Access *listed)
{
    Node *access = listed->access, *count = look_up(&v->twins, v->plan->counter.phi);
    if (access->inputs[0]->kind != KIND_REF) {
        node->inputs[0] = listed->displacement;
        node->inputs[1] = insert_widened(v, v->within, count);
        node->memory.scale = (uint8_t)type_size_log2(access->memory.type);
        return;
    }
    if (access_byte_position(access))
        count = insert_bytes_before(v, v->within, access, count);
    node->inputs[0] = array_of(v, access);
    node->inputs[1] = insert_binary(v->graph, v->within, IR_ADD, count, listed->displacement);
}

static Node *vectorize_access(Vectorizer *v, Node *access)
{
    Access *listed = v->accesses;
    while (listed->access != access)
        listed++;
    bool stores = access->op == IR_STORE;
    JavaType lane = vector_plan_lane(v->plan, (stores ? access->inputs[2] : access)->kind);
    Node *node =
        new_vector(v, stores ? IR_VECTOR_STORE : IR_VECTOR_LOAD, lane, access->input_count);
    node->memory = access->memory;
    node->alias = access->alias;
    set_address(v, node, listed);
    listed->vector = node;
    if (stores) {
        uint32_t size = type_size(access->memory.type);
        node->kind = KIND_VOID;
        node->inputs[2] = vector_of(v, access->inputs[2]);
        if (size < type_size(lane))
            node->inputs[2] =
                with_constant(v, IR_AND, node->inputs[2], KIND_I32, (1 << 8 * size) - 1);
    }
    node_insert_before(v->within, node);
    return node;
}

static Node *vectorize_counter(Vectorizer *v, Node *phi)
{
    Node *numbers = new_vector(v, IR_LANE_NUMBERS, TYPE_INT, 0);
    node_insert_before(v->before, numbers);
    Node *first = broadcast(v, v->within, look_up(&v->twins, phi));
    return lanewise(v, IR_ADD, TYPE_INT, first, numbers);
}

static Node *vectorize_node(Vectorizer *v, Node *node)
{
    switch (node->op) {
    case IR_PHI:
        return vectorize_counter(v, node);
    case IR_LOAD:
    case IR_STORE:
        return vectorize_access(v, node);
    case IR_SHL ... IR_ROTATE_LEFT:
        return vectorize_shift(v, node);
    case IR_NEG:
    case IR_ABS:
        return vectorize_sign_change(v, node);
    case IR_TO_BYTE ... IR_TO_SHORT:
        return vectorize_narrowing(v, node);
    case IR_SELECT:
        return vectorize_select(v, node);
    case IR_MIN:
    case IR_MAX:
        return vectorize_float_extreme(v, node);
    default:
        return vectorize_operation(v, node);
    }
}

/* ---- The loop ---- */

static Operation gathering_operation(Node *phi)
{
    Operation op = node_root(phi->inputs[1])->op;
    return op == IR_SUB ? IR_ADD : op;
}

/* Whether taking in the phi's first value more than once makes no difference. */
static bool may_repeat_start(Node *phi)
{
    return gathering_operation(phi) != IR_ADD && gathering_operation(phi) != IR_XOR;
}

static void open_phi(Vectorizer *v, Node *phi, Block *main)
{
    Node *twin, *start = phi->inputs[0];
    if (phi_step(phi)) {
        twin = node_new(v->graph, IR_PHI, phi->kind, 2);
        twin->facts = phi->facts;
        remember(v, &v->twins, phi, twin);
    } else {
        start =
            vector_of(v, may_repeat_start(phi) ? start : graph_constant(v->graph, phi->kind, 0));
        twin = new_vector(v, IR_PHI, start->lane, 2);
        remember(v, &v->vectors, phi, twin);
    }
    twin->inputs[0] = start;
    block_append(main, twin);
}

/* Gives the twin its next value, and starts the scalar loop's phi from where the twin ends. */
static void close_phi(Vectorizer *v, Node *phi, Node *after)
{
    Node *twin = look_up(&v->twins, phi);
    if (twin) {
        twin->inputs[1] =
            insert_binary(v->graph, v->within, IR_ADD, twin,
                          graph_constant(v->graph, phi->kind, phi_step(phi) * v->plan->lane_count));
        phi->inputs[0] = twin;
        return;
    }
    twin = vector_of(v, phi);
    twin->inputs[1] = vector_of(v, phi->inputs[1]);
    Node *total = node_new_unary(v->graph, IR_REDUCE, phi->kind, twin);
    total->lane = twin->lane;
    total->lane_op = gathering_operation(phi);
    total->test = twin->inputs[1]->test;
    node_insert_before(after, total);
    phi->inputs[0] = may_repeat_start(phi)
                         ? total
                         : insert_binary(v->graph, after, total->lane_op, total, phi->inputs[0]);
}

/* A fault goes back to where the scalar loop starts from: at first its own start, and once its phis
 * have been closed, that of the vector's trips. */
static void allow_faults(Vectorizer *v)
{
    for (const Access *listed = v->accesses; listed < v->accesses + v->access_count; listed++) {
        if (listed->access->state)
            listed->vector->state = loop_entry_state(v->graph, v->plan->loop);
    }
}

static void build_loop(Vectorizer *v, Node *limit)
{
    Graph *graph = v->graph;
    const VectorPlan *plan = v->plan;
    Block *header = plan->loop->header, *preheader = loop_preheader(plan->loop);
    Block *main = block_new(graph), *body = block_new(graph), *rest = block_new(graph);
    float leaving =
        (float)plan->lane_count / (loop_trip_estimate(plan->loop) + (float)plan->lane_count);
    block_link(graph, preheader, 0, main, 1);
    block_jump(graph, body, main);
    block_jump(graph, rest, header);
    header->predecessors.items[0] = VECTOR_POP(&header->predecessors);
    v->within = body->last;

    FOR_EACH_PHI(phi, header)
        open_phi(v, phi, main);
    Node *counter = look_up(&v->twins, plan->counter.phi);
    Node *branch = node_new_binary(graph, IR_BRANCH, KIND_VOID, counter, limit);
    branch->test = TEST_LT;
    block_end(graph, main, branch, 2);
    block_link(graph, main, 0, body, 1 - leaving);
    block_link(graph, main, 1, rest, leaving);

    FOR_EACH_OWN_BLOCK(block, graph, plan->loop) {
        FOR_EACH_NODE(node, block) {
            if (node->op != IR_GUARD && vector_plan_part(plan, node) && !look_up(&v->vectors, node))
                remember(v, &v->vectors, node, vectorize_node(v, node));
        }
    }
    if (!plan->has_stores)
        allow_faults(v);
    FOR_EACH_PHI(phi, header)
        close_phi(v, phi, rest->last);
    if (plan->has_stores)
        allow_faults(v);
    node_insert_before(rest->last, node_new(graph, IR_VECTORS_END, KIND_VOID, 0));

    Edge *edges = plan->counter.branch->block->successors;
    edges[plan->counter.staying].probability = REMAINDER_PROBABILITY;
    edges[1 - plan->counter.staying].probability = 1 - REMAINDER_PROBABILITY;
}

static Change vectorize(Graph *graph, Loop *loop)
{
    VectorPlan plan;
    if (!vector_plan_make(graph, loop, &plan))
        return CHANGED_NOTHING;
    Vectorizer v = {.graph = graph, .plan = &plan, .before = loop_preheader(loop)->last};
    Node *limit = list_accesses(&v) ? insert_limit(&v) : NULL;
    if (!limit || node_is_constant(limit, INT32_MIN))
        return CHANGED_NODES;
    build_loop(&v, limit);
    return CHANGED_EDGES;
}

Change vectorize_loops(Graph *graph)
{
    if (graph->loops.count == 0 || !backend_has_vectors())
        return CHANGED_NOTHING;
    SCRATCH_ARENA(arena);
    const LoopSummary *summaries = loops_summarize(graph, &arena);
    Change change = CHANGED_NOTHING;
    VECTOR_FOR_EACH(loop, &graph->loops) {
        const LoopSummary *summary = &summaries[(*loop)->header->id];
        if ((*loop)->has_inner_loop || summary->has_calls || summary->size > MAX_VECTORIZED_SIZE)
            continue;
        Change made = vectorize(graph, *loop);
        change = MAX(change, made);
    }
    return change;
}
