/* locks.c - locking that changes nothing: nested in a lock of the same object, or straight after
 * its release. Monitors nest, so each exit undoes the latest entry. */
#include "jit/passes/passes.h"

enum { MAX_NESTING = 64, MAX_GAP = 12 };

/* A bit for each entry that is still open, the latest lowest: whether it was elided. */
typedef uint64_t OpenLocks;

static bool is_held_before(State *state, uint32_t lock)
{
    Node *object = state_locks(state)[lock];
    for (; object && state; state = state->caller, lock = state ? state->lock_count : 0)
        for (uint32_t i = 0; i < lock; i++)
            if (state_locks(state)[i] == object)
                return true;
    return false;
}

static uint32_t nesting_of(const State *state)
{
    uint32_t count = 0;
    for (; state; state = state->caller)
        count += state->lock_count;
    return count;
}

static bool is_nested(const Node *enter)
{
    return is_held_before(enter->state, enter->state->lock_count - 1u);
}

static bool has_nested_entry(const Graph *graph, bool *has_entry)
{
    bool found = false;
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            if (node->op != IR_MONITOR_ENTER)
                continue;
            *has_entry = true;
            if (nesting_of(node->state) > MAX_NESTING)
                return false;
            found |= is_nested(node);
        }
    }
    return found;
}

/* Whether a lock is nested depends on the state's chain alone, so this is right for every user. */
static void mark_nested_locks(State *state, uint32_t mark)
{
    for (; state && state->mark != mark; state = state->caller) {
        state->mark = mark;
        for (uint32_t i = 0; i < state->lock_count; i++)
            if (is_held_before(state, i))
                state->elided_locks |= 1u << i;
    }
}

static void elide_nested(Graph *graph)
{
    AUTO_FREE OpenLocks *at_end = xmalloc(graph->blocks.count * sizeof(OpenLocks));
    uint32_t mark = graph_new_mark(graph);
    FOR_EACH_BLOCK(block, graph) {
        OpenLocks open = block->predecessors.count ? at_end[block->predecessors.items[0]->id] : 0;
        FOR_EACH_NODE(node, block) {
            mark_nested_locks(node->state, mark);
            if (node->op == IR_MONITOR_ENTER)
                open = open << 1 | is_nested(node);
            else if (node->op != IR_MONITOR_EXIT)
                continue;
            if (open & 1)
                node_remove(node);
            if (node->op == IR_MONITOR_EXIT)
                open >>= 1;
        }
        at_end[block->id] = open;
    }
}

/* No state lies in the gap, so nothing can tell that the lock was kept. */
static Node *release_just_before(const Node *enter)
{
    Node *node = enter->previous;
    for (int gap = 0; node && gap < MAX_GAP && !node->state; gap++, node = node->previous)
        if (node_has(node, IR_READS | IR_WRITES) && node->op != IR_LOAD && node->op != IR_STORE)
            break;
    bool is_release = node && node->op == IR_MONITOR_EXIT;
    return is_release && node_root(node->inputs[0]) == node_root(enter->inputs[0]) ? node : NULL;
}

static bool join_neighbours(Graph *graph)
{
    bool joined = false;
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            Node *release = node->op == IR_MONITOR_ENTER ? release_just_before(node) : NULL;
            if (release) {
                node_remove(release);
                node_remove(node);
                joined = true;
            }
        }
    }
    return joined;
}

Change elide_locks(Graph *graph)
{
    bool has_entry = false, nests = has_nested_entry(graph, &has_entry);
    if (nests)
        elide_nested(graph);
    bool joins = has_entry && join_neighbours(graph);
    return nests || joins ? CHANGED_NODES : CHANGED_NOTHING;
}
