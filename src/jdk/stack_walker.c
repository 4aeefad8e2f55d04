/* stack_walker.c - java.lang.StackWalker.
 *
 * callStackWalk fills a first batch of frames and calls back into Java, which consumes them and
 * asks for more. The walk lives in that C frame meanwhile; its address is the library's "anchor",
 * which the library uses only on this thread and only until the call returns.
 */
#include "jdk/natives.h"
#include "jdk/stack_frames.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

#define ABSTRACT_WALKER "java/lang/StackStreamFactory$AbstractStackWalker"

enum {
    MODE_CALLER_CLASS = 0x4,
    MODE_SHOW_HIDDEN = 0x20,
};

KNOWN_METHOD(consume_frames, ABSTRACT_WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");

typedef struct {
    StackWalk walk;
    bool has_frame; /* the walk is at a frame that has not been handed out */
    bool shows_hidden;
} Cursor;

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

/* Starts at the frame that called the StackWalker, less `skip` more. */
static Cursor cursor_open(const Thread *self, const Class *abstract_walker, int64_t mode,
                          int32_t skip)
{
    Cursor cursor = {
        .walk = stack_walk(self),
        .shows_hidden = (mode & MODE_SHOW_HIDDEN) && !(mode & MODE_CALLER_CLASS),
    };
    do
        cursor_advance(&cursor);
    while (cursor.has_frame && is_walker_class(cursor.walk.at.method->owner, abstract_walker));
    for (; cursor.has_frame && skip > 0; skip--)
        cursor_advance(&cursor);
    return cursor;
}

/* Where a batch goes: at most `count` frames, into `buffer` from `start` on. */
typedef struct {
    int32_t count, start;
    Handle buffer;
} Batch;

/* Every release's methods end with these three parameters, the first of them in slot `k`. */
#define BATCH_AT(k) ((Batch){ARG(k).i, ARG((k) + 1).i, ARG_HANDLE((k) + 2)})

/* Returns the number of frames stored. */
MAY_GC static int32_t fill_batch(Thread *self, Cursor *cursor, Batch batch)
{
    int32_t room = MIN(batch.count, array_length(handle_get(batch.buffer)) - batch.start);
    int32_t filled = 0;
    while (cursor->has_frame && filled < room &&
           stack_frame_store(self, batch.buffer, batch.start + filled, cursor->walk.at)) {
        filled++;
        cursor_advance(cursor);
    }
    return filled;
}

MAY_GC static Slot walk(Thread *self, Handle walker, int64_t mode, int32_t skip, Batch batch)
{
    Method *consume = known_method(self, &consume_frames);
    if (!consume)
        return SLOT_ZERO;

    Cursor cursor = cursor_open(self, consume->owner, mode, skip);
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
#define OBJECT "Ljava/lang/Object;"

VM_NATIVE(walk_thread, ABSTRACT_WALKER, "callStackWalk", "(JI" BATCH ")" OBJECT)
{
    return walk(self, ARG_HANDLE(0), ARG(1).j, ARG(3).i, BATCH_AT(4));
}

VM_NATIVE(walk_with_long_mode, ABSTRACT_WALKER, "callStackWalk",
          "(JI" CONTINUATION BATCH ")" OBJECT)
{
    return walk(self, ARG_HANDLE(0), ARG(1).j, ARG(3).i, BATCH_AT(6));
}

VM_NATIVE(walk_with_int_mode, ABSTRACT_WALKER, "callStackWalk", "(II" CONTINUATION BATCH ")" OBJECT)
{
    return walk(self, ARG_HANDLE(0), ARG(1).i, ARG(2).i, BATCH_AT(5));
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

JVM_SUPERSEDED(JVM_CallStackWalk)
JVM_SUPERSEDED(JVM_MoreStackWalk)
