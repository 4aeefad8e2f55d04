/* backtrace.c - a backtrace is an int[] that holds a Trace. If any of its classes can be unloaded,
 * it is instead an Object[] of that int[] and their mirrors. */
#include "runtime/backtrace.h"

#include "gc/allocate.h"
#include "model/vm.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

enum { DEFAULT_DEPTH = 1024, LARGEST_DEPTH = 1 << 27 };

typedef struct {
    Meta32 method;
    uint32_t position;
} TraceEntry;

typedef struct {
    uint32_t depth : 31;
    uint32_t hides_top : 1;
    TraceEntry entries[];
} Trace;

#define TRACE_SIZE(depth) (sizeof(Trace) + (depth) * sizeof(TraceEntry))

KNOWN_FIELD(throwable_backtrace, LANG(Throwable), "backtrace");
KNOWN_FIELD(throwable_depth, LANG(Throwable), "depth");

/* Steps over the methods called `name` that the Throwable's class has or inherits. */
static bool skip_own_methods(StackWalk *walk, bool more, const Class *thrown, const char *name)
{
    while (more && class_is_subtype(thrown, walk->at.method->owner) &&
           strcmp(walk->at.method->name, name) == 0)
        more = stack_walk_next(walk);
    return more;
}

static void record(const Thread *self, const Class *thrown, Trace *trace, uint32_t room)
{
    StackWalk walk = stack_walk_current(self);
    bool more = skip_own_methods(&walk, stack_walk_next(&walk), thrown, "fillInStackTrace");
    more = skip_own_methods(&walk, more, thrown, "<init>");
    trace->hides_top = more && (walk.at.method->flags & METHOD_HIDDEN);

    uint32_t depth = 0;
    for (; more && depth < room; more = stack_walk_next(&walk)) {
        if (!(walk.at.method->flags & METHOD_HIDDEN))
            trace->entries[depth++] = (TraceEntry){meta_pack(walk.at.method), walk.at.position};
    }
    trace->depth = depth;
}

/* Counts the mirrors that must be kept, and stores them after element 0 of `holder` unless that is
 * null. A run of one class counts once. */
static int32_t gather_mirrors(const Trace *trace, Ref holder)
{
    int32_t count = 0;
    const Class *previous = NULL;
    for (uint32_t i = 0; i < trace->depth; i++) {
        const Class *owner = ((const Method *)meta_unpack(trace->entries[i].method))->owner;
        if (!(owner->flags & CLASS_UNLOADABLE) || owner == previous)
            continue;
        previous = owner;
        count++;
        if (!ref_is_null(holder))
            array_store_ref(holder, count, owner->mirror);
    }
    return count;
}

MAY_GC static Ref backtrace_new(Thread *self, const Trace *trace)
{
    size_t size = TRACE_SIZE(trace->depth);
    Ref words = gc_new_array(self, vm->primitive_array_classes[TYPE_INT],
                             (int32_t)(size / sizeof(int32_t)));
    if (ref_is_null(words))
        return REF_NULL;
    memcpy(ARRAY_DATA(char, words), trace, size);
    int32_t mirror_count = gather_mirrors(trace, REF_NULL);
    if (mirror_count == 0)
        return words;

    HANDLE_SCOPE(self);
    Handle kept_words = handle_new(self, words);
    Ref holder = gc_new_array(self, vm->object_array_class, 1 + mirror_count);
    if (!ref_is_null(holder)) {
        array_store_ref(holder, 0, handle_get(kept_words));
        gather_mirrors(trace, holder);
    }
    return holder;
}

void backtrace_fill(Thread *self, Handle throwable)
{
    if (options.no_stack_traces)
        return;
    const Class *thrown = object_class(handle_get(throwable));
    uint32_t limit = MIN(options.trace_depth ?: DEFAULT_DEPTH, LARGEST_DEPTH);
    uint32_t room = MIN(limit, DEFAULT_DEPTH);
    _Alignas(Trace) char usual[TRACE_SIZE(DEFAULT_DEPTH)];
    Trace *trace = (Trace *)usual;
    record(self, thrown, trace, room);

    AUTO_FREE Trace *deep = NULL;
    while (UNLIKELY(trace->depth == room && room < limit)) {
        room = MIN(limit, 4 * room);
        trace = deep = xrealloc(deep, TRACE_SIZE(room));
        record(self, thrown, trace, room);
    }

    Ref backtrace = backtrace_new(self, trace);
    if (ref_is_null(backtrace)) {
        exception_take(self);
        trace->depth = 0;
    }
    known_set_ref(handle_get(throwable), &throwable_backtrace, backtrace);
    KNOWN(int32_t, handle_get(throwable), throwable_depth) = trace->depth;
}

void backtrace_share(Ref to, Ref from)
{
    known_set_ref(to, &throwable_backtrace, backtrace_of(from));
    KNOWN(int32_t, to, throwable_depth) = KNOWN(int32_t, from, throwable_depth);
}

Ref backtrace_of(Ref throwable)
{
    return KNOWN(Ref, throwable, throwable_backtrace);
}

static const Trace *trace_of(Ref backtrace)
{
    if (object_class(backtrace)->shape == SHAPE_REFERENCE_ARRAY)
        backtrace = ARRAY_DATA(Ref, backtrace)[0];
    return ARRAY_DATA(const Trace, backtrace);
}

int32_t backtrace_depth(Ref backtrace)
{
    return ref_is_null(backtrace) ? 0 : trace_of(backtrace)->depth;
}

Activation backtrace_at(Ref backtrace, int32_t index)
{
    TraceEntry entry = trace_of(backtrace)->entries[index];
    return (Activation){meta_unpack(entry.method), entry.position};
}

bool backtrace_hides_top(Ref backtrace)
{
    return trace_of(backtrace)->hides_top;
}
