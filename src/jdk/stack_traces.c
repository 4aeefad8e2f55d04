/* stack_traces.c - StackTraceElements, for Throwable, Thread and StackWalker. */
#include "jdk/stack_traces.h"

#include "classfile/attributes.h"
#include "gc/allocate.h"
#include "jdk/natives.h"
#include "jdk/stack_frames.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "link/loading.h"
#include "runtime/backtrace.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/stack_walk.h"
#include "runtime/strings.h"
#include "verify/null_message.h"

KNOWN_CLASS(element_class, LANG(StackTraceElement));
KNOWN_FIELD(element_mirror, LANG(StackTraceElement), "declaringClassObject");
KNOWN_FIELD(element_loader_name, LANG(StackTraceElement), "classLoaderName");
KNOWN_FIELD(element_module_name, LANG(StackTraceElement), "moduleName");
KNOWN_FIELD(element_module_version, LANG(StackTraceElement), "moduleVersion");
KNOWN_FIELD(element_class_name, LANG(StackTraceElement), "declaringClass");
KNOWN_FIELD(element_method_name, LANG(StackTraceElement), "methodName");
KNOWN_FIELD(element_file_name, LANG(StackTraceElement), "fileName");
KNOWN_FIELD(element_line, LANG(StackTraceElement), "lineNumber");
KNOWN_FIELD(mirror_name, LANG(Class), "name");
KNOWN_FIELD(loader_name, LANG(ClassLoader), "name");

/* ---- One element ---- */

/* A NULL text leaves the field alone. */
MAY_GC static bool set_text(Thread *self, Handle object, KnownField *field, const char *text)
{
    if (!text)
        return true;
    Ref string = string_intern_text(self, text);
    known_set_ref(handle_get(object), field, string);
    return !ref_is_null(string);
}

MAY_GC static bool set_class(Thread *self, Handle element, Class *cls)
{
    if (ref_is_null(KNOWN(Ref, cls->mirror, mirror_name))) {
        AUTO_FREE char *name = class_external_name(cls);
        if (!set_text(self, mirror_handle(cls), &mirror_name, name))
            return false;
    }
    known_set_ref(handle_get(element), &element_mirror, cls->mirror);
    known_set_ref(handle_get(element), &element_class_name, KNOWN(Ref, cls->mirror, mirror_name));

    Ref loader = class_loader_object(cls);
    if (!ref_is_null(loader))
        known_set_ref(handle_get(element), &element_loader_name, KNOWN(Ref, loader, loader_name));

    const Module *module = cls->package->module;
    return set_text(self, element, &element_module_name, module->name) &&
           set_text(self, element, &element_module_version, module->version) &&
           set_text(self, element, &element_file_name, image_source_file(cls->image));
}

MAY_GC static bool element_fill(Thread *self, Handle element, Activation at)
{
    const Method *method = at.method;
    KNOWN(int32_t, handle_get(element), element_line) = activation_line(at);
    return set_class(self, element, method->owner) &&
           set_text(self, element, &element_method_name, method->name);
}

JVM_EXPORT void JVM_InitStackTraceElement(JNIEnv *env, jobject element, jobject frame)
{
    JNI_ENTER(env);
    Method *method = stack_frame_method(jni_ref(frame));
    element_fill(self, jni_handle(element), (Activation){method, stack_frame_bci(jni_ref(frame))});
}

/* ---- Throwable ---- */

VM_NATIVE(fill_in_stack_trace, LANG(Throwable), "fillInStackTrace", "(I)Ljava/lang/Throwable;")
{
    backtrace_fill(self, ARG_HANDLE(0));
    return slot_of_ref(ARG(0).ref);
}

JVM_EXPORT void JVM_FillInStackTrace(JNIEnv *env, jobject throwable)
{
    JNI_ENTER(env);
    backtrace_fill(self, jni_handle(throwable));
}

/* `source` is the Throwable or, in later releases, its backtrace. */
JVM_EXPORT void JVM_InitStackTraceElementArray(JNIEnv *env, jobjectArray elements, jobject source)
{
    JNI_ENTER(env);
    if (!elements || !source) {
        exception_throw_null_pointer(self);
        return;
    }
    Handle backtrace = jni_handle(source);
    if (class_is_subtype(object_class(jni_ref(source)), vm->throwable_class))
        backtrace = handle_new(self, backtrace_of(jni_ref(source)));
    int32_t depth = backtrace_depth(handle_get(backtrace));
    if (depth != array_length(jni_ref(elements))) {
        exception_throw_bare(self, LANG(IndexOutOfBoundsException));
        return;
    }
    for (int32_t i = 0; i < depth; i++) {
        HANDLE_SCOPE(self);
        Activation at = backtrace_at(handle_get(backtrace), i);
        Handle element = handle_new(self, ARRAY_DATA(Ref, jni_ref(elements))[i]);
        if (!element_fill(self, element, at))
            return;
    }
}

JVM_EXPORT jstring JVM_GetExtendedNPEMessage(JNIEnv *env, jthrowable throwable)
{
    JNI_ENTER(env);
    Ref backtrace = backtrace_of(jni_ref(throwable));
    if (!options.null_messages || backtrace_depth(backtrace) == 0 || backtrace_hides_top(backtrace))
        return NULL;
    Activation top = backtrace_at(backtrace, 0);
    int32_t bci = activation_bci(top);
    if (bci < 0 || !top.method->info)
        return NULL;
    AUTO_FREE char *message =
        null_message(top.method->owner->image, top.method->info, (uint32_t)bci);
    return message ? jni_local(self, string_from_text(self, message)) : NULL;
}

/* ---- Other threads ---- */

StackCopy stack_copy(Thread *self, StackWalk walk, uint32_t limit)
{
    StackCopy stack = {0};
    while (stack.count < limit && stack_walk_next(&walk)) {
        const Class *owner = walk.at.method->owner;
        if (owner->flags & CLASS_UNLOADABLE)
            handle_new(self, owner->mirror);
        VECTOR_PUSH(&stack, walk.at);
    }
    return stack;
}

/* Makes an array of StackTraceElements, or of arrays of them. */
MAY_GC static Ref element_array_new(Thread *self, int dimensions, int32_t length)
{
    Class *cls = known_initialized(self, &element_class);
    while (cls && dimensions-- > 0)
        cls = link_array_class(self, cls);
    return cls ? gc_new_array(self, cls, length) : REF_NULL;
}

Ref stack_copy_elements(Thread *self, const StackCopy *stack)
{
    HANDLE_SCOPE(self);
    Handle elements = handle_new(self, element_array_new(self, 1, (int32_t)stack->count));
    if (exception_pending(self))
        return REF_NULL;
    const Class *cls = object_class(handle_get(elements))->element;
    Handle element = handle_new(self, REF_NULL);
    for (uint32_t i = 0; i < stack->count; i++) {
        Activation at = stack->items[i];
        *element.slot = gc_new_instance(self, cls);
        if (exception_pending(self) || !element_fill(self, element, at))
            return REF_NULL;
        array_store_ref(handle_get(elements), (int32_t)i, handle_get(element));
    }
    return handle_get(elements);
}

/* Returns a trace for each thread, or null for one that is not alive. */
JVM_EXPORT jobjectArray JVM_DumpThreads(JNIEnv *env, UNUSED jclass cls, jobjectArray threads)
{
    JNI_ENTER(env);
    int32_t count = array_length(jni_ref(threads));
    Handle traces = handle_new(self, element_array_new(self, 2, count));
    if (exception_pending(self))
        return NULL;

    AUTO_FREE struct {
        StackCopy stack;
        bool alive;
    } *dumps = xcalloc((size_t)count + 1, sizeof *dumps);
    threads_start_deferred();
    safepoint_begin(self);
    for (int32_t i = 0; i < count; i++) {
        Ref object = ARRAY_DATA(Ref, jni_ref(threads))[i];
        const Thread *thread = ref_is_null(object) ? NULL : jdk_thread_of(object);
        dumps[i].alive = thread != NULL;
        if (thread)
            dumps[i].stack = stack_copy(self, stack_walk_carrier(thread), UINT32_MAX);
    }
    safepoint_end(self);

    for (int32_t i = 0; i < count; i++) {
        if (dumps[i].alive && !exception_pending(self)) {
            Ref trace = stack_copy_elements(self, &dumps[i].stack);
            array_store_ref(handle_get(traces), i, trace);
        }
        VECTOR_FREE(&dumps[i].stack);
    }
    return exception_pending(self) ? NULL : jni_local(self, handle_get(traces));
}
