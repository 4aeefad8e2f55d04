#include "jit/installed.h"

#include "interp/crossing.h"
#include "jit/dependencies.h"
#include "jit/history.h"
#include "jit/saved/class_index.h"
#include "model/upcalls.h"
#include "model/vm.h"

Mutex compiler_lock;

/* Withdrawn code is worth a safepoint of its own once there is this much. */
enum { RECLAIM_SIZE = 512 << 10 };

static VECTOR(Installed *) by_id;
static size_t withdrawn_size; /* since installed_reclaim last did anything */
static size_t published_size;
static uint32_t redefinitions;

Installed *installed_with_id(uint32_t id)
{
    return id < by_id.count ? by_id.items[id] : NULL;
}

Installed *installed_for(const Method *method, int32_t loop_bci)
{
    Installed *installed = installed_with_id(history_peek(method)->published);
    while (installed && installed->loop_bci != loop_bci)
        installed = installed->next;
    return installed;
}

static void retire(Installed *installed)
{
    History *history = history_of(installed->method);
    Installed *before = installed_with_id(history->published);
    if (before == installed) {
        history->published = installed->next ? installed->next->id : 0;
    } else {
        while (before->next != installed)
            before = before->next;
        before->next = installed->next;
    }
    installed->withdrawn = true;
    published_size -= backend_code_size(installed->code);
    FETCH_ADD(&withdrawn_size, backend_code_size(installed->code));
    backend_retire(installed->code);
}

void installed_withdraw(Installed *installed)
{
    if (installed->withdrawn)
        return;
    if (installed->loop_bci == NOT_A_LOOP)
        interp_set_entry(installed->method, 0);
    retire(installed);
}

/* Takes the oldest code first. What is still hot soon says so, and is compiled again. */
static void evict_down_to(size_t size)
{
    static uint32_t hand;
    for (; published_size > size; hand = (hand + 1) % by_id.count) {
        Installed *installed = by_id.items[hand];
        if (!installed || installed->withdrawn)
            continue;
        if (options.print_compilation)
            printf("%5u evicted\n", installed->id);
        installed_withdraw(installed);
    }
}

bool installed_make_room(void)
{
    bool has_any = published_size > 0;
    evict_down_to(published_size / 2);
    FETCH_ADD(&withdrawn_size, RECLAIM_SIZE);
    return has_any;
}

static Installed *new_record(const Compilation *compilation, CompiledMethod *code)
{
    size_t class_count = 0;
    VECTOR_FOR_EACH(slot, &compilation->slots)
        class_count += slot->kind == SLOT_CLASS;
    Installed *installed = xmalloc(sizeof(Installed) + class_count * sizeof(Class *));
    *installed = (Installed){code, compilation->method, compilation->loop_bci,
                             .id = compilation->id, .is_restored = compilation->is_restored};
    VECTOR_FOR_EACH(slot, &compilation->slots)
        if (slot->kind == SLOT_CLASS)
            installed->classes[installed->class_count++] = slot->cls;
    while (by_id.count <= installed->id)
        VECTOR_PUSH(&by_id, NULL);
    return by_id.items[installed->id] = installed;
}

void installed_publish(Compilation *compilation, CompiledMethod *code)
{
    Method *method = compilation->method;
    History *history = history_of(method);
    /* The rest is for code that is withdrawn but still has frames, and for stubs. */
    if (published_size > code_cache_budget() / 4 * 3)
        evict_down_to(code_cache_budget() / 2);
    published_size += backend_code_size(code);
    Installed *replaced = installed_for(method, compilation->loop_bci);
    Installed *installed = new_record(compilation, code);
    dependencies_register(compilation);
    installed->next = installed_with_id(history->published);
    history->published = installed->id;
    if (compilation->loop_bci == NOT_A_LOOP) {
        history->code_size = backend_code_size(code);
        interp_set_entry(method, backend_entry(code));
    }
    if (replaced)
        retire(replaced);
}

/* ---- Invalidation ---- */

static void invalidate(Installed *installed)
{
    if (options.print_compilation)
        printf("%5u invalidated\n", installed->id);
    installed_withdraw(installed);
    installed->invalid = true;
    backend_invalidate(installed->code);
}

void installed_abandon(Installed *installed)
{
    invalidate(installed);
    FETCH_ADD(&withdrawn_size, RECLAIM_SIZE);
}

static bool is_gone(uint32_t id)
{
    return !installed_with_id(id) || installed_with_id(id)->invalid;
}

/* Code that another thread has invalidated, but not yet swept, needs a sweep as much as any. */
static bool invalidate_all(CompilationIds *ids, bool for_call_site)
{
    bool may_have_frames = false;
    VECTOR_FOR_EACH(id, ids) {
        Installed *installed = installed_with_id(*id);
        may_have_frames |= installed != NULL;
        if (is_gone(*id))
            continue;
        if (for_call_site && !installed->withdrawn)
            history_of(installed->method)->call_site_changes++;
        invalidate(installed);
    }
    VECTOR_FREE(ids);
    return may_have_frames;
}

MAY_GC static void sweep_at_safepoint(Thread *self)
{
    safepoint_begin(self);
    backend_sweep();
    safepoint_end(self);
}

void installed_reclaim(Thread *self)
{
    if (LOAD_RELAXED(&withdrawn_size) < MIN(RECLAIM_SIZE, code_cache_budget() / 8))
        return;
    STORE_RELAXED(&withdrawn_size, 0);
    sweep_at_safepoint(self);
}

void jit_class_added(Thread *self, Class *cls)
{
    class_index_add(cls);
    CompilationIds broken = {0};
    mutex_lock(&compiler_lock);
    dependencies_broken_by_class(cls, &broken);
    bool any = invalidate_all(&broken, false);
    mutex_unlock(&compiler_lock);
    if (any)
        sweep_at_safepoint(self);
}

void jit_call_site_changed(Thread *self, Handle call_site)
{
    CompilationIds broken = {0};
    mutex_lock(&compiler_lock);
    dependencies_broken_by_call_site(self, handle_get(call_site), &broken);
    bool any = invalidate_all(&broken, true);
    mutex_unlock(&compiler_lock);
    if (any)
        sweep_at_safepoint(self);
}

uint32_t installed_redefinitions(void)
{
    return redefinitions;
}

static bool relies_on_any(const Installed *installed, Class *const *versions, uint32_t count)
{
    for (uint32_t i = 0; i < installed->class_count; i++)
        for (uint32_t j = 0; installed->classes[i]->version && j < count; j++)
            if (installed->classes[i] == class_identity(versions[j]))
                return true;
    return false;
}

void jit_classes_redefined(Class *const *versions, uint32_t count)
{
    redefinitions++;
    VECTOR_FOR_EACH(installed, &by_id)
        if (*installed && !(*installed)->invalid && relies_on_any(*installed, versions, count))
            invalidate(*installed);
    if (by_id.count > 0)
        backend_sweep();
}

static bool relies_on_unloading(const Installed *installed)
{
    for (uint32_t i = 0; i < installed->class_count; i++)
        if (installed->classes[i]->flags & CLASS_UNLOADING)
            return true;
    return false;
}

void installed_forget_unloading(void)
{
    if (by_id.count == 0)
        return;
    VECTOR_FOR_EACH(installed, &by_id)
        if (*installed && !(*installed)->invalid && relies_on_unloading(*installed))
            invalidate(*installed);
    dependencies_prune(is_gone);
    backend_sweep();
}

void jit_code_freed(uint32_t id)
{
    free(by_id.items[id]);
    by_id.items[id] = NULL;
}
