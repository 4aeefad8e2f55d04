/* optimize.c - the order of the passes. */
#include "jit/passes/passes.h"
#include "model/vm.h"

/* How deeply objects may be nested in one another and still all be replaced. */
enum { MAX_ESCAPE_ROUNDS = 4 };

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

/* Returns whether it changed anything. */
static bool run(Compilation *compilation, Change (*pass)(Graph *), const char *name)
{
    Graph *graph = &compilation->graph;
    Change change = is_disabled(name) ? CHANGED_NOTHING : pass(graph);
    if (change == CHANGED_NOTHING)
        return false;
    if (change == CHANGED_EDGES)
        graph_analyze(graph);
    graph_sweep(graph);
    compilation_checkpoint(compilation, name);
    return true;
}

#define RUN(pass) run(compilation, pass, #pass)

void optimize(Compilation *compilation)
{
    RUN(simplify);
    if (RUN(thread_jumps))
        RUN(simplify);
    for (int round = 0; round < MAX_ESCAPE_ROUNDS && RUN(replace_allocations); round++)
        RUN(simplify);

    if (RUN(peel_loops))
        RUN(simplify);
    if (RUN(hoist_from_loops))
        RUN(simplify);
    RUN(form_selects);
    RUN(remove_polls);
    RUN(vectorize_loops);
    if (RUN(unroll_loops))
        RUN(simplify);
    RUN(fold_offsets);
}
