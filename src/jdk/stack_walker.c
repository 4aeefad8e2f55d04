/* stack_walker.c - java.lang.StackWalker.
 *
 * JVM_CallStackWalk fills a first batch of frames and calls back into Java, which consumes them and
 * asks for more. The walk lives in that C frame meanwhile; its address is the library's "anchor",
 * which the library uses only on this thread and only until the call returns.
 */
#include "jdk/method_handles.h"
#include "jdk/natives.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

#define ABSTRACT_WALKER "java/lang/StackStreamFactory$AbstractStackWalker"

enum {
    MODE_CLASSES_ONLY = 0x2,
    MODE_CALLER_CLASS = 0x4,
    MODE_SHOW_HIDDEN = 0x20,
};

KNOWN_METHOD(consume_frames, ABSTRACT_WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
KNOWN_FIELD(frame_member, LANG(StackFrameInfo), "memberName");
KNOWN_FIELD(frame_bci, LANG(StackFrameInfo), "bci");

typedef struct {
    StackWalk walk;
    bool has_frame; /* the walk is at a frame that has not been handed out */
    bool shows_hidden;
    bool classes_only;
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
static Cursor cursor_open(const Thread *self, const Class *abstract_walker, jlong mode, jint skip)
{
    Cursor cursor = {
        .walk = stack_walk(self),
        .shows_hidden = (mode & MODE_SHOW_HIDDEN) && !(mode & MODE_CALLER_CLASS),
        .classes_only = mode & MODE_CLASSES_ONLY,
    };
    do
        cursor_advance(&cursor);
    while (cursor.has_frame && is_walker_class(cursor.walk.at.method->owner, abstract_walker));
    for (; cursor.has_frame && skip > 0; skip--)
        cursor_advance(&cursor);
    return cursor;
}

/* Fills `frames` from `start` on, with classes or into its StackFrameInfos. Returns the end. */
static jint fill_batch(Cursor *cursor, Ref frames, jint start, jint count)
{
    jint end = start;
    for (; cursor->has_frame && end - start < count && end < array_length(frames); end++) {
        Activation at = cursor->walk.at;
        if (cursor->classes_only) {
            array_store_ref(frames, end, at.method->owner->mirror);
        } else {
            Ref frame = ARRAY_DATA(Ref, frames)[end];
            int32_t bci = activation_bci(at);
            member_name_set_method(KNOWN(Ref, frame, frame_member), at.method);
            KNOWN(int32_t, frame, frame_bci) = MAX(bci, 0);
        }
        cursor_advance(cursor);
    }
    return end;
}

JVM_EXPORT jobject JVM_CallStackWalk(JNIEnv *env, jobject stream, jlong mode, jint skip, jint count,
                                     jint start, jobjectArray frames)
{
    JNI_ENTER(env);
    Method *consume = known_method(self, &consume_frames);
    if (!consume)
        return NULL;

    Cursor cursor = cursor_open(self, consume->owner, mode, skip);
    if ((mode & MODE_CALLER_CLASS) && cursor.has_frame &&
        (cursor.walk.at.method->flags & METHOD_CALLER_SENSITIVE)) {
        AUTO_FREE char *name = method_external_name(cursor.walk.at.method);
        exception_throw(self, LANG(UnsupportedOperationException),
                        "StackWalker::getCallerClass called from @CallerSensitive '%s' method",
                        name);
        return NULL;
    }
    jint end = fill_batch(&cursor, jni_ref(frames), start, count);
    Slot result = call_java(self, consume, jni_handle(stream), (int64_t)(intptr_t)&cursor, skip,
                            count, start, end);
    return jni_local(self, result.ref);
}

JVM_EXPORT jint JVM_MoreStackWalk(JNIEnv *env, UNUSED jobject stream, UNUSED jlong mode,
                                  jlong anchor, jint count, jint start, jobjectArray frames)
{
    JNI_ENTER(env);
    return fill_batch((Cursor *)(intptr_t)anchor, jni_ref(frames), start, count);
}
