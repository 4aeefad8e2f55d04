#include "jit/counters.h"

enum { COUNTERS_PER_CHUNK = 1024 };

/* Nodes that must have run, for each node of the graph, to repay a thorough compilation. */
#define WORK_PER_NODE 10000.0f

typedef struct {
    const uint32_t *counter;
    uint32_t id;
    uint32_t last_count, enough;
} Watch;

static VECTOR(Watch) watches;
static uint32_t *chunk;
static uint32_t chunk_used = COUNTERS_PER_CHUNK;

uint32_t *counters_get(Compilation *compilation)
{
    if (compilation->counter)
        return compilation->counter;
    MUTEX_GUARD(&compiler_lock);
    if (chunk_used == COUNTERS_PER_CHUNK) {
        chunk = meta_alloc(COUNTERS_PER_CHUNK * sizeof *chunk);
        chunk_used = 0;
    }
    return compilation->counter = &chunk[chunk_used++];
}

void counters_watch(const Compilation *compilation)
{
    float enough = MIN(WORK_PER_NODE / compilation->work_per_count, (float)INT32_MAX / 2);
    VECTOR_PUSH(&watches, (Watch){compilation->counter, compilation->id, 0, (uint32_t)enough});
}

bool counters_are_watched(void)
{
    MUTEX_GUARD(&compiler_lock);
    return watches.count > 0;
}

bool counters_read(void (*found)(Method *method))
{
    MUTEX_GUARD(&compiler_lock);
    bool moved = false;
    for (uint32_t i = watches.count; i-- > 0;) {
        Watch *watch = &watches.items[i];
        uint32_t count = LOAD_RELAXED(watch->counter);
        moved |= count != watch->last_count;
        watch->last_count = count;
        const Installed *installed = installed_with_id(watch->id);
        if (installed && count <= watch->enough)
            continue;
        if (installed && !installed->invalid)
            found(installed->method);
        Watch last = VECTOR_POP(&watches);
        *watch = last;
    }
    return moved;
}
