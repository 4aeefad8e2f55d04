/* stack_walker.c - java.lang.StackWalker.
 *
 * callStackWalk fills a first batch of frames and calls back into Java, which consumes them and
 * asks for more. The walk lives in that C frame meanwhile; its address is the library's "anchor",
 * which the library uses only on this thread and only until the call returns.
 */
#include "jdk/live_frames.h"
#include "jdk/natives.h"
#include "jdk/stack_frames.h"
#include "model/intrinsics.h"
#include "runtime/call.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"

#define ABSTRACT_WALKER "java/lang/StackStreamFactory$AbstractStackWalker"

enum {
    MODE_CALLER_CLASS = 0x4,
    MODE_SHOW_HIDDEN = 0x20,
    MODE_LIVE_FRAMES = 0x100,
};

KNOWN_METHOD(consume_frames, ABSTRACT_WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");

typedef struct {
    StackWalk walk;
    bool has_frame; /* the walk is at a frame that has not been handed out */
    bool shows_hidden, shows_locals;
    Handle frozen; /* the stack of the continuation being walked, if it is not the thread's */
    Slot *thawed;  /* and its copy */
} Cursor;

/* Which frames are wanted: those of a continuation that has yielded, or else the thread's own, out
 * to a continuation of the given scope. Either may be null. */
typedef struct {
    Handle scope, continuation;
} Extent;

#define EXTENT_AT(k) ((Extent){ARG_HANDLE(k), ARG_HANDLE((k) + 1)})

static void cursor_advance(Cursor *cursor)
{
    do
        cursor->has_frame = stack_walk_next(&cursor->walk);
    while (cursor->has_frame && !cursor->shows_hidden &&
           (cursor->walk.at.method->flags & METHOD_HIDDEN));
}

static bool is_walker_class(const Class *cls, const Class *abstract_walker)
{
    return class_is_subtype(cls, abstract_walker) || strcmp(cls->name, LANG(StackWalker)) == 0;
}

static void cursor_close(Cursor *cursor)
{
    free(cursor->thawed);
    cursor->thawed = NULL;
}

static void cursor_move_to(Cursor *cursor, Ref continuation)
{
    cursor_close(cursor);
    Ref frozen = *cursor->frozen.slot = continuation_stack(continuation);
    cursor->walk =
        ref_is_null(frozen) ? (StackWalk){0} : frozen_stack_walk(frozen, &cursor->thawed);
    cursor_advance(cursor);
}

/* On the thread's own stack, it starts at the frame that called the StackWalker. */
static Cursor cursor_open(Thread *self, const Class *abstract_walker, int64_t mode, Extent extent)
{
    Cursor cursor = {
        .shows_hidden = (mode & MODE_SHOW_HIDDEN) && !(mode & MODE_CALLER_CLASS),
        .shows_locals = mode & MODE_LIVE_FRAMES,
        .frozen = handle_new(self, REF_NULL),
    };
    if (!ref_is_null(handle_get(extent.continuation))) {
        cursor_move_to(&cursor, handle_get(extent.continuation));
        return cursor;
    }
    cursor.walk = stack_walk(self);
    cursor.walk.end = (const Slot *)continuation_with_scope(self, handle_get(extent.scope));
    do
        cursor_advance(&cursor);
    while (cursor.has_frame && is_walker_class(cursor.walk.at.method->owner, abstract_walker));
    return cursor;
}

/* Where a batch goes: at most `count` frames, into `buffer` from `start` on. */
typedef struct {
    int32_t count, start;
    Handle buffer;
} Batch;

/* Every release's methods end with these three parameters, the first of them in slot `k`. */
#define BATCH_AT(k) ((Batch){ARG(k).i, ARG((k) + 1).i, ARG_HANDLE((k) + 2)})

MAY_GC static bool store_frame(Thread *self, const Cursor *cursor, Handle buffer, int32_t index)
{
    if (!stack_frame_store(self, buffer, index, cursor->walk.at))
        return false;
    if (LIKELY(!cursor->shows_locals))
        return true;
    HANDLE_SCOPE(self);
    Handle frame = handle_new(self, ARRAY_DATA(Ref, handle_get(buffer))[index]);
    return live_frame_fill(self, frame, &cursor->walk);
}

/* Returns the number of frames stored. */
MAY_GC static int32_t fill_batch(Thread *self, Cursor *cursor, Batch batch)
{
    int32_t room = MIN(batch.count, array_length(handle_get(batch.buffer)) - batch.start);
    int32_t filled = 0;
    while (cursor->has_frame && filled < room &&
           store_frame(self, cursor, batch.buffer, batch.start + filled)) {
        filled++;
        cursor_advance(cursor);
    }
    return filled;
}

MAY_GC static Slot walk(Thread *self, Handle walker, int64_t mode, int32_t skip, Extent extent,
                        Batch batch)
{
    Method *consume = known_method(self, &consume_frames);
    if (!consume)
        return SLOT_ZERO;

    __attribute__((cleanup(cursor_close))) Cursor cursor =
        cursor_open(self, consume->owner, mode, extent);
    for (int32_t left = skip; cursor.has_frame && left > 0; left--)
        cursor_advance(&cursor);
    if ((mode & MODE_CALLER_CLASS) && cursor.has_frame &&
        (cursor.walk.at.method->flags & METHOD_CALLER_SENSITIVE)) {
        AUTO_FREE char *name = method_external_name(cursor.walk.at.method);
        exception_throw(self, LANG(UnsupportedOperationException),
                        "StackWalker::getCallerClass called from @CallerSensitive '%s' method",
                        name);
        return SLOT_ZERO;
    }
    int32_t filled = fill_batch(self, &cursor, batch);
    if (exception_pending(self))
        return SLOT_ZERO;
    return call_java(self, consume, walker, (int64_t)(intptr_t)&cursor, skip, filled, batch.start,
                     batch.start + filled);
}

/* ---- The natives, whose parameters differ between releases ---- */

#define CONTINUATION "Ljdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"
#define BATCH "II[Ljava/lang/Object;"

VM_NATIVE(walk_thread, ABSTRACT_WALKER, "callStackWalk", "(JI" BATCH ")" OBJECT_TYPE)
{
    return walk(self, ARG_HANDLE(0), ARG(1).j, ARG(3).i, (Extent){0}, BATCH_AT(4));
}

VM_NATIVE(walk_with_long_mode, ABSTRACT_WALKER, "callStackWalk",
          "(JI" CONTINUATION BATCH ")" OBJECT_TYPE)
{
    return walk(self, ARG_HANDLE(0), ARG(1).j, ARG(3).i, EXTENT_AT(4), BATCH_AT(6));
}

VM_NATIVE(walk_with_int_mode, ABSTRACT_WALKER, "callStackWalk",
          "(II" CONTINUATION BATCH ")" OBJECT_TYPE)
{
    return walk(self, ARG_HANDLE(0), ARG(1).i, ARG(2).i, EXTENT_AT(3), BATCH_AT(5));
}

VM_NATIVE(fetch_to_end_index, ABSTRACT_WALKER, "fetchStackFrames", "(JJ" BATCH ")I")
{
    Batch batch = BATCH_AT(5);
    return slot_of_int(batch.start + fill_batch(self, ARG(3).pointer, batch));
}

VM_NATIVE(fetch_and_count, ABSTRACT_WALKER, "fetchStackFrames", "(IJI" BATCH ")I")
{
    return slot_of_int(fill_batch(self, ARG(2).pointer, BATCH_AT(5)));
}

VM_NATIVE(move_to_parent, ABSTRACT_WALKER, "setContinuation", NULL)
{
    cursor_move_to(ARG(1).pointer, ARG(4).ref);
    return SLOT_ZERO;
}

JVM_SUPERSEDED(JVM_SetStackWalkContinuation)
JVM_SUPERSEDED(JVM_CallStackWalk)
JVM_SUPERSEDED(JVM_MoreStackWalk)
