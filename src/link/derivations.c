#include "link/derivations.h"

#include "link/state.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"

static __thread const Derivation *innermost;

/* Newest first. The lock also keeps each `awaited` from being freed while another thread reads. */
static Derivation *all;
static Mutex lock;

static bool derives(const Derivation *derivation, const Loader *loader, const char *name)
{
    return derivation->loader == loader && !derivation->hidden &&
           strcmp(derivation->name, name) == 0;
}

bool derivation_fail_too_deep(Thread *self, const char *name)
{
    exception_throw(self, LANG(LinkageError), "%s has a chain of more than %d supertypes", name,
                    MAX_HIERARCHY_DEPTH);
    return false;
}

bool derivation_begin(Thread *self, Derivation *derivation)
{
    uint32_t nesting = 0;
    for (const Derivation *at = innermost; at; at = at->outer, nesting++) {
        if (!derivation->hidden && derives(at, derivation->loader, derivation->name)) {
            exception_throw(self, LANG(ClassCircularityError), "%s", derivation->name);
            return false;
        }
    }
    if (nesting > MAX_HIERARCHY_DEPTH && derivation->loader != vm->boot_loader)
        return derivation_fail_too_deep(self, derivation->name);
    if (!link_check_stack(self))
        return false;
    derivation->outer = innermost;
    innermost = derivation;
    MUTEX_GUARD(&lock);
    derivation->next = all;
    all = derivation;
    return true;
}

void derivation_end(Derivation *derivation)
{
    innermost = derivation->outer;
    MUTEX_GUARD(&lock);
    Derivation **link = &all;
    while (*link != derivation)
        link = &(*link)->next;
    *link = derivation->next;
}

Class *derivation_load_supertype(Thread *self, Derivation *derivation, const char *name)
{
    STORE_RELEASE(&derivation->awaited, name);
    return link_load(self, derivation->loader, name);
}

static char *copy_awaited(const Loader *loader, const char *name)
{
    MUTEX_GUARD(&lock);
    for (const Derivation *at = all; at; at = at->next) {
        const char *awaited = LOAD_ACQUIRE(&at->awaited);
        if (awaited && derives(at, loader, name))
            return xstrdup(awaited);
    }
    return NULL;
}

bool derivation_follow(Thread *self, Loader *loader, const char *name)
{
    AUTO_FREE char *awaited = copy_awaited(loader, name);
    if (!awaited)
        return true;
    Derivation own = {.loader = loader, .name = name};
    if (!derivation_begin(self, &own))
        return false;
    /* The other thread can have let go of the monitor only by waiting on it. Loaders that break
     * deadlocks in that way leave it to the VM to wake them. */
    if (!loader->parallel_capable)
        monitor_notify(self, handle_get(loader->object), true);
    const Class *super = derivation_load_supertype(self, &own, awaited);
    derivation_end(&own);
    return super != NULL;
}
