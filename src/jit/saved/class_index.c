#include "jit/saved/class_index.h"

#include "base/hash.h"
#include "link/classes.h"
#include "link/state.h"

enum { FIRST_CAPACITY = 4096, MAX_TWINS = 4 };

/* Probing and unloading read only the classes that they need. */
typedef struct {
    uint32_t hash : 30;
    bool is_taken : 1; /* and stays so when its class is gone */
    bool is_unloadable : 1;
    Meta32 cls;
} Row;

typedef struct ClassIndex {
    uint32_t taken, capacity;
    Row rows[];
} ClassIndex;

static Mutex index_lock;

uint64_t saved_method_key(const Method *method)
{
    const Class *owner = method->owner;
    uint64_t key = method->info ? class_key(owner) : 0;
    return key ? hash_combine(key, (uint64_t)(method - owner->methods)) | 1 : 0;
}

static uint32_t hash_of(uint64_t key)
{
    return (uint32_t)(key >> 34);
}

static size_t index_size(uint32_t capacity)
{
    return sizeof(ClassIndex) + capacity * sizeof(Row);
}

#define FOR_EACH_PROBE(row, index, hash)                                             \
    for (Row *row = &(index)->rows[(hash) & ((index)->capacity - 1)]; row->is_taken; \
         row = &(index)->rows[(row - (index)->rows + 1) & ((index)->capacity - 1)])

/* The newest twin takes the last one's row, so that probing stays short. */
static void insert(ClassIndex *index, Row added)
{
    uint32_t at = added.hash & (index->capacity - 1), twins = 0;
    for (; index->rows[at].is_taken; at = (at + 1) & (index->capacity - 1)) {
        const Row *row = &index->rows[at];
        if (row->hash == added.hash && (!row->cls || row->cls == added.cls || ++twins == MAX_TWINS))
            break;
    }
    index->taken += !index->rows[at].is_taken;
    index->rows[at] = added;
}

static ClassIndex *rebuilt(ClassIndex *old)
{
    uint32_t live = 0, capacity = FIRST_CAPACITY;
    for (uint32_t i = 0; old && i < old->capacity; i++)
        live += old->rows[i].cls != 0;
    while (capacity < 2 * live)
        capacity *= 2;
    ClassIndex *index = meta_alloc(index_size(capacity));
    index->capacity = capacity;
    for (uint32_t i = 0; old && i < old->capacity; i++)
        if (old->rows[i].cls)
            insert(index, old->rows[i]);
    if (old)
        meta_free(old, index_size(old->capacity));
    return index;
}

static void add(Class *cls, UNUSED void *context)
{
    if (!cls->image || cls->identity)
        return;
    MUTEX_GUARD(&index_lock);
    if (!vm->link->class_index ||
        vm->link->class_index->taken > vm->link->class_index->capacity / 4 * 3)
        vm->link->class_index = rebuilt(vm->link->class_index);
    insert(vm->link->class_index,
           (Row){hash_of(cls->key), true, cls->flags & CLASS_UNLOADABLE, meta_pack(cls)});
}

void class_index_add(Class *cls)
{
    if (!LOAD_RELAXED(&vm->link->class_index)) /* The core classes came unannounced. */
        link_for_each_class(add, NULL);
    add(cls, NULL);
}

/* Of two threads that define a name at once, one makes a class that is never used. */
static bool is_defined(const Class *cls)
{
    return LOAD_RELAXED(&cls->state) >= CLASS_LINKED || cls->flags & CLASS_HIDDEN ||
           link_find_loaded(cls->loader, cls->name) == cls;
}

Class *class_index_find(uint64_t key, const Class *near)
{
    if (key % 2 == 0)
        return vm->primitive_classes[key / 2 - 1];
    MUTEX_GUARD(&index_lock);
    Class *found = NULL;
    FOR_EACH_PROBE(row, vm->link->class_index, hash_of(key))
    {
        Class *cls = meta_unpack(row->cls);
        if (row->hash != hash_of(key) || !cls || cls->key != key || !is_defined(cls))
            continue;
        if (!found || found->loader->host != near->loader->host)
            found = cls;
    }
    return found;
}

void class_index_forget_unloading(void)
{
    ClassIndex *index = vm->link->class_index;
    for (Row *row = index->rows; row < index->rows + index->capacity; row++) {
        const Class *cls = meta_unpack(row->cls);
        if (row->is_unloadable && cls && cls->flags & CLASS_UNLOADING)
            row->cls = 0;
    }
}
