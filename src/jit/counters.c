#include "jit/counters.h"

#include "jit/surveys.h"

enum { COUNTERS_PER_CHUNK = 1024 };

typedef struct {
    const uint32_t *counter;
    uint32_t id;
    uint32_t last_count, enough;
} Watch;

static VECTOR(Watch) watches;
static uint32_t *chunk;
static uint32_t chunk_used = COUNTERS_PER_CHUNK;

static uint32_t *new_counter(void)
{
    MUTEX_GUARD(&compiler_lock);
    if (chunk_used == COUNTERS_PER_CHUNK) {
        chunk = meta_alloc(COUNTERS_PER_CHUNK * sizeof *chunk);
        chunk_used = 0;
    }
    return &chunk[chunk_used++];
}

void counters_provide(Compilation *compilation)
{
    if (compilation->work_per_count == 0)
        return;
    compilation->counter =
        compilation->probe_keys.count > 0 ? &survey_new(compilation)->count : new_counter();
    VECTOR_FOR_EACH(slot, &compilation->slots)
        if (slot->kind == SLOT_COUNTER)
            slot->counter = compilation->counter;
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
        Installed *installed = installed_with_id(watch->id);
        /* The counter of invalid code may have been unloaded. */
        if (installed && !installed->invalid) {
            uint32_t count = LOAD_RELAXED(watch->counter);
            moved |= count != watch->last_count;
            watch->last_count = count;
            if (count <= watch->enough)
                continue;
            if (installed->loop_bci == NOT_A_LOOP)
                found(installed->method);
            else
                installed_abandon(installed);
        }
        Watch last = VECTOR_POP(&watches);
        *watch = last;
    }
    return moved;
}
