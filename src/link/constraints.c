#include "link/constraints.h"

#include "link/state.h"

typedef struct Constraint {
    struct Constraint *merged_into;
    Class *cls;     /* in a set's root: what the name means, once one of its loaders knows */
    uint32_t users; /* loaders' tables, and constraints merged into this one */
    char name[];
} Constraint;

static size_t size_for(const char *name)
{
    return sizeof(Constraint) + strlen(name) + 1;
}

static Constraint *find_set(const Loader *loader, const char *name)
{
    Constraint *set = loader->constraints.count ? table_get(&loader->constraints, name) : NULL;
    while (set && set->merged_into)
        set = set->merged_into;
    return set;
}

static void join(Loader *loader, Constraint *set)
{
    set->users++;
    table_put(&loader->constraints, set->name, set);
}

static bool impose(Loader *a, Loader *b, const char *name)
{
    Class *a_class = link_find_loaded(a, name), *b_class = link_find_loaded(b, name);
    if (a_class && b_class)
        return a_class == b_class;
    Constraint *a_set = find_set(a, name), *b_set = find_set(b, name);
    if (!a_class && a_set)
        a_class = a_set->cls;
    if (!b_class && b_set)
        b_class = b_set->cls;
    if (a_class && b_class && a_class != b_class)
        return false;

    Constraint *set = !a_set || (b_set && b_set->users > a_set->users) ? b_set : a_set;
    if (!set) {
        set = meta_alloc(size_for(name));
        memcpy(set->name, name, strlen(name));
    }
    if (!a_set)
        join(a, set);
    if (!b_set)
        join(b, set);
    if (a_set && b_set && a_set != b_set) {
        (set == a_set ? b_set : a_set)->merged_into = set;
        set->users++;
    }
    set->cls = a_class ? a_class : b_class;
    return true;
}

char *constraints_impose(Loader *a, Loader *b, const char *descriptor)
{
    if (a->host == b->host)
        return NULL;
    for (const char *at = descriptor; (at = strchr(at, 'L'));) {
        const char *start = at + 1;
        at = strchrnul(start, ';');
        /* Only the built-in loaders define these names, and each of them only once. */
        if (starts_with(start, "java/"))
            continue;
        char *name = text_format("%.*s", (int)(at - start), start);
        MUTEX_GUARD(&vm->link->lock);
        if (!impose(a->host, b->host, name))
            return name;
        free(name);
    }
    return NULL;
}

Class *constraints_required(const Loader *loader, const char *name)
{
    const Constraint *set = find_set(loader, name);
    return set ? set->cls : NULL;
}

void constraints_note_loaded(const Loader *loader, Class *cls)
{
    Constraint *set = find_set(loader, cls->name);
    if (set)
        set->cls = cls;
}

void constraints_forget_unloading(Loader *loader)
{
    for (TableCursor at = {0}; table_next(&loader->constraints, &at);)
        for (Constraint *set = at.value; set; set = set->merged_into)
            if (set->cls && (set->cls->flags & CLASS_UNLOADING))
                set->cls = NULL;
}

void constraints_release(Loader *loader)
{
    for (TableCursor at = {0}; table_next(&loader->constraints, &at);) {
        for (Constraint *set = at.value, *next; set && --set->users == 0; set = next) {
            next = set->merged_into;
            meta_free(set, size_for(set->name));
        }
    }
    table_release(&loader->constraints);
}
