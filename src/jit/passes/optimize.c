/* optimize.c - the order of the passes. */
#include "jit/passes/passes.h"
#include "model/vm.h"

/* Each round of a pass that is repeated deals with one level of nested objects or loops. */
enum { MAX_ROUNDS = 4 };

typedef struct {
    Change (*run)(Graph *graph);
    const char *name;
} Pass;

#define PASS(function) ((Pass){function, #function})

static bool is_disabled(const char *name)
{
    for (const char *list = options.disabled_passes; list && *list;) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

/* Returns whether it changed anything. The graph is left analyzed, but not swept. */
static bool apply(Compilation *compilation, Pass pass)
{
    Change change = is_disabled(pass.name) ? CHANGED_NOTHING : pass.run(&compilation->graph);
    if (change == CHANGED_EDGES)
        graph_analyze(&compilation->graph);
    return change != CHANGED_NOTHING;
}

/* Sweeping costs as much as most passes do, so one serves a pass and the simplifying after it. */
static void clean_up(Compilation *compilation, const char *step)
{
    apply(compilation, PASS(simplify));
    graph_sweep(&compilation->graph);
    compilation_checkpoint(compilation, step);
}

static bool run(Compilation *compilation, Pass pass)
{
    bool changed = apply(compilation, pass);
    if (changed)
        clean_up(compilation, pass.name);
    return changed;
}

static bool repeat(Compilation *compilation, Pass pass)
{
    int rounds = 0;
    while (rounds < MAX_ROUNDS && run(compilation, pass))
        rounds++;
    return rounds > 0;
}

void optimize(Compilation *compilation)
{
    clean_up(compilation, "simplify");
    run(compilation, PASS(elide_locks));
    /* Only once the copies' tests are gone does each path dominate what it leads to. */
    if (run(compilation, PASS(thread_jumps)) && compilation->effort == EFFORT_THOROUGH)
        clean_up(compilation, "simplify");
    repeat(compilation, PASS(replace_allocations));
    if (repeat(compilation, PASS(flatten_loops)))
        repeat(compilation, PASS(replace_allocations));
    run(compilation, PASS(peel_loops));

    /* A choice may be invariant, and neither pass needs the other's leavings cleaned up. */
    bool has_selects = apply(compilation, PASS(form_selects));
    if (!run(compilation, PASS(hoist_from_loops)) && has_selects)
        graph_sweep(&compilation->graph);
    for (int round = 0; round < MAX_ROUNDS && run(compilation, PASS(unswitch_loops)); round++)
        run(compilation, PASS(hoist_from_loops));
    if (run(compilation, PASS(narrow_counters)))
        run(compilation, PASS(hoist_from_loops));
    if (apply(compilation, PASS(vectorize_loops)))
        graph_sweep(&compilation->graph);
    apply(compilation, PASS(remove_polls));
    run(compilation, PASS(unroll_loops));
    if (apply(compilation, PASS(sink_polls)))
        graph_sweep(&compilation->graph);
    apply(compilation, PASS(fold_offsets));
}
