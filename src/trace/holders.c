/* holders.c - for each loader that is still alive, a shortest path of strong references to it. */
#include "base/bitset.h"
#include "model/upcalls.h"
#include "model/vm.h"
#include "trace/recording.h"

enum { MAX_PATH = 100 };

typedef struct {
    Ref object;
    int32_t holder; /* its place in the queue, or NOTHING for a root */
    union {
        const char *root;
        const Field *field; /* NULL for an element, or an instance's hold on its class */
    };
} Link;

typedef struct {
    RefVisitor visitor;
    const char *root;
    BitSet seen;
    VECTOR(Link) queue;
} Search;

static void reach(Search *search, Link link)
{
    if (ref_is_null(link.object) || bitset_test(search->seen, link.object.bits))
        return;
    bitset_set(search->seen, link.object.bits);
    if (object_class(link.object)->shape != SHAPE_PRIMITIVE_ARRAY)
        VECTOR_PUSH(&search->queue, link);
}

static void reach_root(RefVisitor *visitor, Ref *slot)
{
    Search *search = (Search *)visitor;
    reach(search, (Link){*slot, NOTHING, .root = search->root});
}

static bool is_weak(const Field *field)
{
    return strcmp(field->owner->name, "java/lang/ref/Reference") == 0 &&
           (field->offset == vm->offsets.reference_referent ||
            field->offset == vm->offsets.reference_discovered);
}

static void reach_fields(Search *search, int32_t holder, const Class *cls, uint16_t access)
{
    Ref object = search->queue.items[holder].object;
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
        bool may_be_weak = !access && object_class(object)->shape >= SHAPE_WEAK_REFERENCE;
        if (field->type == TYPE_REFERENCE && (field->access & ACC_STATIC) == access &&
            !(may_be_weak && is_weak(field)))
            reach(search, (Link){OBJECT_FIELD(Ref, object, field->offset), holder, .field = field});
    }
}

static void scan(Search *search, int32_t holder)
{
    Ref object = search->queue.items[holder].object;
    const Class *cls = object_class(object);
    reach(search, (Link){cls->mirror, holder, .field = NULL});
    if (cls->shape == SHAPE_REFERENCE_ARRAY)
        for (int32_t i = 0; i < array_length(object); i++)
            reach(search, (Link){ARRAY_DATA(Ref, object)[i], holder, .field = NULL});
    if (cls->shape == SHAPE_MIRROR)
        reach_fields(search, holder, mirror_class(object), ACC_STATIC);
    for (; cls; cls = cls->super)
        reach_fields(search, holder, cls, 0);
}

static const char *describe(const Search *search, const Link *link)
{
    const Class *cls = object_class(link->object);
    bool is_mirror = cls->shape == SHAPE_MIRROR;
    AUTO_FREE char *name = class_external_name(is_mirror ? mirror_class(link->object) : cls);
    const char *what = is_mirror ? "the class" : "a";
    if (link->holder == NOTHING)
        return recording_text("%s: %s %s", link->root, what, name);
    if (link->field)
        return recording_text("%sfield %s: %s %s",
                              link->field->access & ACC_STATIC ? "static " : "", link->field->name,
                              what, name);
    bool is_own_class =
        ref_equals(object_class(search->queue.items[link->holder].object)->mirror, link->object);
    return recording_text("%s: %s %s", is_own_class ? "its class" : "an element", what, name);
}

/* A very long path keeps the end nearest to the loader. */
static void note_path(const Search *search, int32_t end, Lines *path)
{
    for (int32_t at = end; at != NOTHING && path->count < MAX_PATH;
         at = search->queue.items[at].holder)
        VECTOR_PUSH(path, describe(search, &search->queue.items[at]));
    for (uint32_t low = 0, high = path->count - 1; low < high; low++, high--) {
        const char *line = path->items[low];
        path->items[low] = path->items[high];
        path->items[high] = line;
    }
}

typedef struct {
    Ref object;
    Lines *path;
} Target;

static int by_object(const void *a, const void *b)
{
    uint32_t left = ((const Target *)a)->object.bits, right = ((const Target *)b)->object.bits;
    return ORDER_OF(left, right);
}

static void search_from_roots(Search *search, const Target *targets, uint32_t count)
{
    search->root = "a class that is never unloaded";
    link_visit_roots(&search->visitor);
    search->root = "held by a thread";
    runtime_visit_roots(&search->visitor, true);
    search->root = "a global reference";
    handle_table_visit(HANDLES_GLOBAL, &search->visitor);
    for (uint32_t at = 0, found = 0; at < search->queue.count && found < count; at++) {
        Target key = {.object = search->queue.items[at].object};
        const Target *target = bsearch(&key, targets, count, sizeof key, by_object);
        if (target)
            note_path(search, (int32_t)at, target->path);
        found += target != NULL;
        scan(search, (int32_t)at);
    }
}

void holders_find(void)
{
    VECTOR(Target) targets = {0};
    VECTOR_FOR_EACH(traced, &recording.loaders)
        if (traced->loader && !traced->loader->permanent)
            VECTOR_PUSH(&targets, (Target){handle_get(traced->loader->object), &traced->path});
    if (targets.count == 0)
        return;
    VECTOR_SORT(&targets, by_object);

    /* Only the pages that are touched take memory. */
    AUTO_FREE uint64_t *seen = xcalloc(bitset_word_count(UINT32_MAX), sizeof *seen);
    Search search = {.visitor = {reach_root}, .seen = {seen, UINT32_MAX}};
    search_from_roots(&search, targets.items, targets.count);
    VECTOR_FREE(&search.queue);
    VECTOR_FREE(&targets);
}
