/* scopes.c - entering and leaving methods, and passing values from region to region. */
#include "jit/helpers.h"
#include "jit/parse.h"
#include "jit/parse/parser.h"
#include "model/vm.h"
#include "runtime/safepoint.h"

enum { MAX_NODES = 60000, MAX_STATE_VALUES = 8 << 20, MAX_LOCKS = 32, STRESS_SPACING = 7 };

/* A jump to a region that has not been parsed yet. */
struct Arrival {
    Arrival *next;
    Block *block;
    float count;
    uint32_t stack_count, lock_count;
    Node *values[]; /* as the scope's */
};

const Flow *flow_of(Parser *p, Method *method)
{
    PointerEntry *entry = pointer_map_enter(p->arena, &p->flows, method);
    if (!entry->pointer)
        entry->pointer = flow_analyze(p->arena, method, 0);
    return entry->pointer;
}

static bool is_synchronized(const Method *method)
{
    return method->access & ACC_SYNCHRONIZED;
}

static uint32_t locks_start(const Scope *scope)
{
    return (uint32_t)(scope->locks - scope->values);
}

static size_t values_size(const Scope *scope)
{
    return (locks_start(scope) + scope->lock_count) * sizeof(Node *);
}

void begin_instruction(Parser *p, uint32_t bci)
{
    Scope *scope = p->scope;
    scope->instruction = bytecode_decode(scope->flow->code, bci);
    scope->stack_count_before = scope->stack_count;
    scope->state_before = NULL;
}

Instruction peek_instruction(const Parser *p)
{
    const Scope *scope = p->scope;
    uint32_t next = scope->instruction.bci + scope->instruction.length;
    return next < scope->region->block->end ? bytecode_decode(scope->flow->code, next)
                                            : (Instruction){.opcode = OP_nop};
}

/* ---- Jumps ---- */

static void check_same_locks(Parser *p, Node *const *locks)
{
    const Scope *scope = p->scope;
    for (uint32_t i = 0; i < scope->lock_count; i++)
        if (locks[i] != scope->locks[i])
            fail(p, "has unbalanced monitors");
}

static void close_loop(Parser *p, const RegionEntry *entry, uint32_t bci)
{
    const Scope *scope = p->scope;
    uint32_t local_count = scope->flow->local_count;
    for (uint32_t i = 0; i < local_count + scope->stack_count; i++) {
        Node *phi = entry->values[i];
        if (phi && phi->op == IR_PHI && phi->block == entry->header &&
            (i >= local_count || flow_is_live(scope->flow, bci, i)))
            phi_add_input(p->graph, phi, scope->values[i]);
    }
    block_jump(p->graph, p->block, entry->header);
    check_same_locks(p, entry->values + locks_start(scope));
}

static void arrive(Parser *p, RegionEntry *entry, float count)
{
    const Scope *scope = p->scope;
    Arrival *arrival = arena_alloc(p->arena, sizeof(Arrival) + values_size(scope));
    *arrival = (Arrival){entry->arrivals, p->block, count, scope->stack_count, scope->lock_count};
    memcpy(arrival->values, scope->values, values_size(scope));
    entry->arrivals = arrival;
}

void jump_to(Parser *p, uint32_t bci, float count)
{
    if (!is_alive(p))
        return;
    Scope *scope = p->scope;
    RegionEntry *entry = &scope->entries[flow_successor(scope->flow, scope->region, bci)->index];

    /* Each path makes its own return, so that the caller sees their values apart. */
    Opcode next = scope->flow->code[bci];
    if (opcode_has(next, OP_RETURNS) && !is_synchronized(scope->method)) {
        uint32_t stack_count = scope->stack_count;
        parse_return(p, next == OP_return ? NULL : pop(p));
        scope->stack_count = stack_count;
    } else if (entry->header) {
        close_loop(p, entry, bci);
    } else {
        arrive(p, entry, count);
    }
    abandon_block(p);
}

static void merge_arrivals(Parser *p, const Arrival *first, uint32_t bci)
{
    Scope *scope = p->scope;
    scope->stack_count = first->stack_count;
    scope->lock_count = first->lock_count;
    memcpy(scope->values, first->values, values_size(scope));
    scope->count = first->count;
    p->block = first->block;
    if (!first->next)
        return;

    Paths paths = {0};
    scope->count = 0;
    for (const Arrival *arrival = first; arrival; arrival = arrival->next) {
        VECTOR_PUSH_IN(p->arena, &paths, (Path){arrival->block, NULL});
        scope->count += arrival->count;
    }
    join_blocks(p, &paths);
    uint32_t local_count = scope->flow->local_count;
    for (uint32_t i = 0; i < local_count + scope->stack_count; i++) {
        if (i < local_count && !flow_is_live(scope->flow, bci, i))
            scope->values[i] = NULL;
        if (!scope->values[i])
            continue;
        Path *path = paths.items;
        for (const Arrival *arrival = first; arrival; arrival = arrival->next)
            path++->value = arrival->values[i];
        scope->values[i] = join_values(p, &paths);
    }
    for (const Arrival *arrival = first->next; arrival; arrival = arrival->next)
        check_same_locks(p, arrival->values + locks_start(scope));
}

static void open_loop(Parser *p, RegionEntry *entry, const FlowBlock *block)
{
    Scope *scope = p->scope;
    Block *preheader = p->block;
    entry->header = block_new(p->graph);
    block_jump(p->graph, preheader, entry->header);
    block_set_dominator(entry->header, preheader);

    uint32_t local_count = scope->flow->local_count;
    for (uint32_t i = 0; i < local_count + scope->stack_count; i++) {
        if (i < local_count && !flow_is_live(scope->flow, block->start, i))
            scope->values[i] = NULL;
        if (!scope->values[i] || (i < local_count && !bitset_test(block->assigned, i)))
            continue;
        Node *value = refined(p, scope->values[i]);
        scope->values[i] = node_new_unary(p->graph, IR_PHI, value->kind, value);
        block_append(entry->header, scope->values[i]);
    }
    p->block = entry->header;
    entry->values = arena_copy(p->arena, scope->values, values_size(scope));
    append(p, node_new(p->graph, IR_POLL, KIND_VOID, 0))->state = state_at(p, block->start);
    if (!scope->caller && block->loop_depth == 0)
        emit_count(p, 0);
    if (scope->profiled && block->back_branch)
        scope->count += (float)observed_branch(scope->method, block->back_branch - 1).taken;
}

/* ---- Regions ---- */

static void emit_stress_guard(Parser *p)
{
    Node *call = node_new(p->graph, IR_CALL_LEAF, KIND_I32, 0);
    call->slot = compilation_function(p->compilation,
                                      (TableSlot){.kind = SLOT_LEAF, .leaf = leaf_stress_dice});
    emit_guard(p, TEST_NE, append(p, call), int_constant(p, 0), REASON_STRESS);
}

/* Each node may bring a state or an arrival, which is as large as the frame. */
static bool is_too_large(const Parser *p)
{
    size_t nodes = p->graph->node_count;
    return nodes > MAX_NODES || nodes * locks_start(p->scope) > MAX_STATE_VALUES;
}

static void parse_region(Parser *p, const Region *region)
{
    Scope *scope = p->scope;
    RegionEntry *entry = &scope->entries[region->index];
    const FlowBlock *block = region->block;
    scope->region = region;
    merge_arrivals(p, entry->arrivals, block->start);
    if (block->loop == block && is_alive(p))
        open_loop(p, entry, block);

    for (uint32_t bci = block->start; is_alive(p);) {
        if (bci == block->end) {
            jump_to(p, bci, scope->count);
            break;
        }
        if (UNLIKELY(is_too_large(p) || p->compilation->failure)) {
            fail(p, p->compilation->failure ? p->compilation->failure : "has too many nodes");
            break;
        }
        begin_instruction(p, bci);
        if (UNLIKELY(options.stress_deoptimization) &&
            (bci + p->compilation->id) % STRESS_SPACING == 0)
            emit_stress_guard(p);
        parse_instruction(p);
        bci = scope->instruction.bci + scope->instruction.length;
    }
}

static void parse_regions(Parser *p)
{
    Scope *scope = p->scope;
    Compilation *compilation = p->compilation;
    arrive(p, &scope->entries[0], scope->count);
    abandon_block(p);
    VECTOR_FOR_EACH(region, &scope->flow->regions) {
        if (compilation->failure)
            return;
        if (!scope->entries[(*region)->index].arrivals)
            continue;
        parse_region(p, *region);
        compilation->bytecode_size += (*region)->block->end - (*region)->block->start;
        if (safepoint_requested(compilation->thread))
            safepoint_poll(compilation->thread);
    }

    /* A loop whose back edges were all pruned needs no poll. */
    for (uint32_t i = 0; i < scope->flow->regions.count; i++) {
        Block *header = scope->entries[i].header;
        if (header && header->predecessors.count == 1)
            FOR_EACH_NODE(node, header)
                if (node->op == IR_POLL)
                    node_remove(node);
    }
}

/* ---- Monitors ---- */

static Node *new_monitor_node(Parser *p, Operation op, Node *object)
{
    Node *node = node_new_unary(p->graph, op, KIND_VOID, object);
    node->alias = ALIAS_ANY;
    return node;
}

static void enter_monitor(Parser *p, Node *object, uint32_t resume_bci)
{
    p->scope->locks[p->scope->lock_count++] = node_root(object);
    append(p, new_monitor_node(p, IR_MONITOR_ENTER, object))->state = state_at(p, resume_bci);
}

void parse_monitor_enter(Parser *p, Node *object)
{
    const Instruction *instruction = &p->scope->instruction;
    enter_monitor(p, object, instruction->bci + instruction->length);
}

void parse_monitor_exit(Parser *p, Node *object)
{
    Node *held = p->scope->locks[--p->scope->lock_count];
    if (held && held != node_root(object))
        fail(p, "has unbalanced monitors");
    append(p, new_monitor_node(p, IR_MONITOR_EXIT, object));
}

void leave_method(Parser *p)
{
    if (is_synchronized(p->scope->method))
        append(p, new_monitor_node(p, IR_MONITOR_EXIT, refined(p, p->scope->locks[0])));
}

/* ---- Methods ---- */

void parse_return(Parser *p, Node *value)
{
    Scope *scope = p->scope;
    if (value)
        value = emit_narrowed(p, scope->method->result_type, value);
    leave_method(p);
    if (scope->caller)
        add_path(p, &scope->returns, value);
    else
        emit_end(p, value ? node_new_unary(p->graph, IR_RETURN, KIND_VOID, value)
                          : node_new(p->graph, IR_RETURN, KIND_VOID, 0));
}

static void open_scope(Parser *p, Scope *scope, const Flow *flow, float frequency)
{
    Method *method = flow->method;
    uint32_t slot_count = flow->local_count + method->info->max_stack;
    uint32_t lock_room = flow->handler_count > 0 || flow->blocks.count > 1 ? MAX_LOCKS : 1;
    *scope = (Scope){
        .caller = p->scope,
        .caller_state = p->scope ? state_in_call(p) : NULL,
        .method = method,
        .flow = flow,
        .depth = p->scope ? p->scope->depth + 1 : 0,
        .entries = ARENA_ARRAY(p->arena, RegionEntry, flow->regions.count),
        .values = ARENA_ARRAY(p->arena, Node *, slot_count + lock_room),
        .profiled = observed_invocations(method) > 0,
    };
    scope->stack = scope->values + flow->local_count;
    scope->locks = scope->values + slot_count;
    scope->count = scope->profiled ? (float)MAX(observed_invocations(method), 1) : 1;
    scope->scale = frequency / scope->count;
    p->scope = scope;
    open_context(p);
    compilation_method(p->compilation, method);
    witness_parsed(p->compilation, method);
}

static void enter_method(Parser *p)
{
    Method *method = p->scope->method;
    if (!is_synchronized(method))
        return;
    Node *object = method_is_static(method)
                       ? compilation_object(p->compilation, method->owner->mirror)
                       : p->scope->values[0];
    enter_monitor(p, object, 0);
}

void parse_inlined(Parser *p, Method *method, Node **arguments, uint32_t count, float frequency,
                   Paths *results)
{
    Scope scope;
    open_scope(p, &scope, flow_of(p, method), frequency);
    for (uint32_t i = 0, slot = 0; i < count; slot += kind_slots(arguments[i++]->kind))
        scope.values[slot] = arguments[i];
    scope.returns = *results;
    enter_method(p);
    parse_regions(p);
    *results = scope.returns;

    Node *exception = scope.throws.count > 0 ? join_paths(p, &scope.throws, KIND_REF) : NULL;
    p->scope = scope.caller;
    if (exception)
        parse_throw(p, exception);
}

static Node *emit_parameter(Parser *p, Kind kind, uint32_t index)
{
    Node *parameter = append(p, node_new(p->graph, IR_PARAMETER, kind, 0));
    parameter->index = index;
    return parameter;
}

static Facts facts_of_receiver(const Method *method)
{
    Facts facts = facts_of_class(class_identity(method->owner));
    facts.non_null = true;
    return facts;
}

/* A caller may pass any int for a boolean, so only references have facts. */
static void read_parameters(Parser *p)
{
    Scope *scope = p->scope;
    const Method *method = scope->method;
    uint32_t slot = 0;
    if (!method_is_static(method)) {
        scope->values[slot] = emit_parameter(p, KIND_REF, slot);
        scope->values[slot++]->facts = facts_of_receiver(method);
    }
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        scope->values[slot] = emit_parameter(p, kind_of_type(at.type), slot);
        if (at.type == TYPE_REFERENCE)
            scope->values[slot]->facts = facts_of_descriptor(p, method->owner, at.start);
        slot += type_slots(at.type);
    }
}

static void read_interpreted_frame(Parser *p, uint32_t bci)
{
    Scope *scope = p->scope;
    const Flow *flow = scope->flow;
    FlowBlock *block = flow->block_at[bci];
    for (uint32_t i = 0; i < flow->local_count; i++) {
        if (!flow_is_live(flow, bci, i))
            continue;
        Kind kind = kind_of_type(flow_local_type(p->arena, flow, block, i));
        scope->values[i] = emit_parameter(p, kind, i);
    }
    if (is_synchronized(scope->method)) {
        scope->locks[0] = emit_parameter(p, KIND_REF, flow->local_count);
        scope->locks[scope->lock_count++]->facts.non_null = true;
    }
    scope->lock_count += (uint32_t)block->lock_depth;
}

void parse(Compilation *compilation)
{
    Graph *graph = &compilation->graph;
    graph_initialize(graph, compilation, &compilation->arena);
    Parser parser = {compilation, graph, &compilation->arena, .block = graph->entry};
    Parser *p = &parser;
    bool takes_over = compilation->loop_bci != NOT_A_LOOP;
    const Flow *flow =
        takes_over ? flow_analyze(p->arena, compilation->method, (uint32_t)compilation->loop_bci)
                   : flow_of(p, compilation->method);
    compilation->failure = flow->failure;
    if (flow->failure)
        return;

    Scope scope;
    open_scope(p, &scope, flow, 1);
    if (takes_over) {
        read_interpreted_frame(p, (uint32_t)compilation->loop_bci);
    } else {
        read_parameters(p);
        emit_count(p, 0);
        enter_method(p);
    }
    parse_regions(p);
    if (compilation->failure)
        return;
    graph_analyze(graph);
    settle_counts(p);
    graph_sweep(graph);
}
