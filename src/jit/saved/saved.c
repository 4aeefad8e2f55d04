#include "jit/saved/saved.h"

#include "jit/history.h"
#include "jit/installed.h"
#include "jit/pipeline.h"
#include "jit/saved/class_index.h"
#include "jit/saved/format.h"
#include "jit/saved/observed.h"
#include "model/code_upcalls.h"
#include "model/vm.h"

static enum { UNOPENED, OPENING, OPEN, UNWANTED } state;
static uint32_t runs;

/* The options that narrow down a fault in the compiler must see all its work. */
static bool is_wanted(void)
{
    return options.share != SHARE_OFF && options.share != SHARE_DUMP && !options.compile_only &&
           !options.compile_dump && !options.compile_limit && !options.disabled_passes;
}

/* All that shapes code and is neither in a question nor in the identity of the cache's layers. */
static uint64_t conditions(void)
{
    return (uint64_t)backend_features() << 3 | (uint64_t)options.ignore_finalizers << 2 |
           (uint64_t)options.stress_deoptimization << 1 | options.compile_early;
}

void saved_open(void)
{
    if (LOAD_RELAXED(&state) != UNOPENED || !vm->booted || !CAS(&state, UNOPENED, OPENING))
        return;
    if (is_wanted())
        runs = cache_code_open(conditions());
    STORE_RELEASE(&state, is_wanted() ? OPEN : UNWANTED);
}

bool saved_is_open(void)
{
    return LOAD_ACQUIRE(&state) == OPEN;
}

uint32_t saved_runs(void)
{
    return saved_is_open() ? runs : 0;
}

bool saved_may_name(const Class *cls)
{
    return options.prepare != PREPARE_JDK || cls->loader->host == vm->boot_loader;
}

/* ---- Restoring ---- */

typedef struct {
    uint64_t key;
    Bytes items[SAVED_VERSIONS_MAX];
    uint32_t unspent; /* a bit for each item that is for this entry and may still be installed */
} Versions;

static const Version *version_at(const Versions *versions, uint32_t position)
{
    return (const Version *)versions->items[position].data;
}

static void find_versions(const Method *method, int32_t loop_bci, Versions *versions)
{
    versions->key = saved_is_open() ? saved_method_key(method) : 0;
    versions->unspent = 0;
    uint32_t count = versions->key ? cache_code_find(versions->key, versions->items) : 0;
    for (uint32_t i = 0; i < count; i++)
        versions->unspent |= (uint32_t)(version_at(versions, i)->loop_bci == loop_bci) << i;
    if (versions->unspent)
        versions->unspent &= ~(uint32_t)LOAD_RELAXED(&history_peek(method)->spent_versions);
}

bool saved_is_waiting(const Method *method)
{
    Versions versions;
    find_versions(method, NOT_A_LOOP, &versions);
    return versions.unspent;
}

MAY_GC static bool restore(Thread *self, Method *method, const Version *version)
{
    HANDLE_SCOPE(self);
    Compilation compilation = compilation_begin(self, method, version->loop_bci);
    compilation.is_restored = true;
    MachineCode *code = version_replay(&compilation, version);
    bool restored = code && compilation_install(&compilation, code);
    if (restored)
        cache_code_log(method, "reused");
    else
        cache_code_log(method, "not reused, as %s", compilation.failure);
    arena_release(&compilation.arena);
    return restored;
}

bool saved_restore(Thread *self, Method *method, int32_t loop_bci, Effort effort)
{
    Versions versions;
    find_versions(method, loop_bci, &versions);
    for (uint32_t left = versions.unspent; left; left &= left - 1) {
        uint32_t position = (uint32_t)__builtin_ctz(left);
        const Version *version = version_at(&versions, position);
        if (version->effort < effort || !restore(self, method, version))
            continue;
        cache_code_used(versions.key, position);
        MUTEX_GUARD(&compiler_lock);
        History *history = history_of(method);
        STORE_RELAXED(&history->spent_versions, history->spent_versions | left);
        return true;
    }
    return false;
}

/* ---- Saving ---- */

static void save_profiles(const Compilation *compilation)
{
    VECTOR_FOR_EACH(method, &compilation->parsed)
        observed_save(*method);
}

void saved_keep(Compilation *compilation, const MachineCode *code)
{
    uint64_t key = saved_method_key(compilation->method);
    if (!key || !(compilation->is_saveable || compilation->spoiler) ||
        !saved_may_name(compilation->method->owner))
        return;
    save_profiles(compilation);
    Bytes version = compilation->is_saveable ? version_write(compilation, code) : (Bytes){0};
    if (version.size > 0)
        cache_code_add_version(key, version);
    else
        cache_code_log(compilation->method, "not saved, as it %s", compilation->spoiler);
}
