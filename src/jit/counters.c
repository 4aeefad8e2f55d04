#include "jit/counters.h"

#include "jit/surveys.h"

enum { COUNTERS_PER_CHUNK = 1024, READINGS_PER_TIDYING = 32 };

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

/* NULL once the code is wrong or gone. */
static Installed *code_watched(const Watch *watch)
{
    Installed *installed = installed_with_id(watch->id);
    return installed && !installed->invalid ? installed : NULL;
}

static void drop(Watch *watch)
{
    Watch last = VECTOR_POP(&watches);
    *watch = last;
}

/* Most readings touch only the counters: the records of the code lie far apart. */
bool counters_read(void (*found)(Method *method))
{
    static uint32_t readings;
    MUTEX_GUARD(&compiler_lock);
    bool moved = false, tidies = ++readings % READINGS_PER_TIDYING == 0;
    for (uint32_t i = watches.count; i-- > 0;) {
        Watch *watch = &watches.items[i];
        uint32_t count = LOAD_RELAXED(watch->counter);
        moved |= count != watch->last_count;
        watch->last_count = count;
        if (count <= watch->enough && (!tidies || code_watched(watch)))
            continue;
        Installed *installed = code_watched(watch);
        if (installed && installed->loop_bci == NOT_A_LOOP)
            found(installed->method);
        else if (installed)
            installed_abandon(installed);
        drop(watch);
    }
    return moved;
}

void counters_forget_unloading(void)
{
    for (uint32_t i = watches.count; i-- > 0;)
        if (!code_watched(&watches.items[i]))
            drop(&watches.items[i]);
}
