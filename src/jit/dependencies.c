#include "jit/dependencies.h"

#include "jit/installed.h"
#include "runtime/objects.h"

enum { MAX_CLASSES_ASKED = 300 };

/* A compilation that assumes something of a class or a call site. */
typedef struct Dependent {
    struct Dependent *next;
    uint32_t id;
    Method *method, *target;
} Dependent;

static Arena map_arena;
static PointerMap dependents; /* by Class, or by call_site_key */

static bool is_concrete(const Class *cls)
{
    return !(cls->access & (ACC_ABSTRACT | ACC_INTERFACE));
}

Method *hierarchy_sole_target(const Class *root, Method *resolved)
{
    /* Arrays are below Object too, but not in its list. */
    if (!root->super)
        return NULL;
    Method *target = NULL;
    uint32_t asked = 0;
    for (const Class *cls = root; cls; cls = class_next_below(root, cls)) {
        if (++asked > MAX_CLASSES_ASKED)
            return NULL;
        if (!is_concrete(cls))
            continue;
        Method *selected = class_select(cls, resolved);
        if (!selected || (target && selected != target))
            return NULL;
        target = selected;
    }
    return target && !(target->access & ACC_ABSTRACT) && !(target->flags & METHOD_FAILS) ? target
                                                                                         : NULL;
}

static Ref slot_object(const Compilation *compilation, uint32_t slot)
{
    return handle_get(compilation->slots.items[slot].object);
}

static bool holds(const Compilation *compilation, const Dependency *dependency)
{
    if (dependency->kind == DEPENDS_ON_ONE_TARGET)
        return hierarchy_sole_target(dependency->cls, dependency->method) == dependency->target;
    Ref site = slot_object(compilation, dependency->site);
    return ref_equals(OBJECT_FIELD(Ref, site, dependency->site_offset),
                      slot_object(compilation, dependency->site_target));
}

bool dependencies_hold(const Compilation *compilation)
{
    if (compilation->redefinitions != installed_redefinitions())
        return false;
    VECTOR_FOR_EACH(dependency, &compilation->dependencies)
        if (!holds(compilation, dependency))
            return false;
    return true;
}

/* Odd, so no Class's address. Sites whose hashes collide only invalidate each other's code. */
static const void *call_site_key(Thread *self, Ref site)
{
    return (const void *)((uintptr_t)object_identity_hash(self, site) << 1 | 1);
}

static bool is_registered(const Dependent *newest, uint32_t id, const Method *method)
{
    for (; newest && newest->id == id; newest = newest->next)
        if (newest->method == method)
            return true;
    return false;
}

void dependencies_register(const Compilation *compilation)
{
    VECTOR_FOR_EACH(dependency, &compilation->dependencies) {
        const void *key =
            dependency->kind == DEPENDS_ON_ONE_TARGET
                ? dependency->cls
                : call_site_key(compilation->thread, slot_object(compilation, dependency->site));
        PointerEntry *entry = pointer_map_enter(&map_arena, &dependents, key);
        if (is_registered(entry->pointer, compilation->id, dependency->method))
            continue;
        Dependent *dependent = xmalloc(sizeof(Dependent));
        *dependent =
            (Dependent){entry->pointer, compilation->id, dependency->method, dependency->target};
        entry->pointer = dependent;
    }
}

static void drop(Dependent **link)
{
    Dependent *dependent = *link;
    *link = dependent->next;
    free(dependent);
}

/* With a NULL `added`, every dependent of the key is broken. */
static void collect_broken(const void *key, const Class *added, CompilationIds *broken)
{
    PointerEntry *entry = pointer_map_find(&dependents, key);
    for (Dependent **link = entry ? (Dependent **)&entry->pointer : NULL; link && *link;) {
        if (added && class_select(added, (*link)->method) == (*link)->target) {
            link = &(*link)->next;
        } else {
            VECTOR_PUSH(broken, (*link)->id);
            drop(link);
        }
    }
}

void dependencies_broken_by_class(const Class *added, CompilationIds *broken)
{
    for (const Class *super = added->super; super && is_concrete(added); super = super->super)
        collect_broken(super, added, broken);
}

void dependencies_broken_by_call_site(Thread *self, Ref site, CompilationIds *broken)
{
    if (dependents.count > 0)
        collect_broken(call_site_key(self, site), NULL, broken);
}

void dependencies_prune(bool (*is_gone)(uint32_t id))
{
    for (uint32_t i = 0; i < dependents.capacity; i++) {
        for (Dependent **link = (Dependent **)&dependents.entries[i].pointer; *link;) {
            if (is_gone((*link)->id))
                drop(link);
            else
                link = &(*link)->next;
        }
    }
}
