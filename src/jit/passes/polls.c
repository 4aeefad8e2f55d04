/* polls.c - a loop needs no poll if it holds up a safepoint no longer than copying an array does.
 * Only innermost loops lose theirs, so such delays never multiply. */
#include "jit/passes/loops.h"

enum { MAX_SIZE = 200 };

#define SHORT_LOOP_TRIPS 4.0f

static bool walks_array(const Graph *graph, const Loop *loop, const Counter *counter)
{
    FOR_EACH_OWN_BLOCK(block, graph, loop) {
        if (!loop_always_runs(loop, block))
            continue;
        FOR_EACH_NODE(node, block) {
            Linear linear;
            if ((node->op == IR_LOAD || node->op == IR_STORE) && node->alias >= ALIAS_ARRAYS &&
                node->alias < ALIAS_FIELDS &&
                counter_express(loop, counter, node->inputs[1], &linear))
                return true;
        }
    }
    return false;
}

static bool soon_ends(const Graph *graph, const Loop *loop, const LoopSummary *summary)
{
    Counter counter;
    return !loop->has_inner_loop && !summary->has_calls && summary->size <= MAX_SIZE &&
           counter_find(loop, &counter) &&
           (counter_has_few_trips(&counter) || walks_array(graph, loop, &counter));
}

Change remove_polls(Graph *graph)
{
    SCRATCH_ARENA(arena);
    const LoopSummary *summaries = loops_summarize(graph, &arena);
    Change change = CHANGED_NOTHING;
    FOR_EACH_BLOCK(block, graph) {
        bool is_needed =
            block_is_header(block) && !soon_ends(graph, block->loop, &summaries[block->id]);
        FOR_EACH_NODE(node, block) {
            if (node->op != IR_POLL)
                continue;
            if (!is_needed) {
                node_remove(node);
                change = CHANGED_NODES;
            }
            is_needed = false;
        }
    }
    return change;
}

Change sink_polls(Graph *graph)
{
    Change change = CHANGED_NOTHING;
    VECTOR_FOR_EACH(loop, &graph->loops) {
        Node *poll = loop_poll(*loop);
        if (!poll || loop_trip_estimate(*loop) > SHORT_LOOP_TRIPS)
            continue;
        poll->state = loop_latch_state(graph, *loop);
        node_remove(poll);
        node_insert_before(loop_latch(*loop)->last, poll);
        change = CHANGED_NODES;
    }
    return change;
}
