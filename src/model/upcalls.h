/* upcalls.h - the only way from a lower layer to a higher one.
 *
 * A VM has true cycles: allocating collects, collecting stops threads and reads their frames,
 * throwing loads classes, loading runs Java. Each such edge is declared here, under the layer that
 * implements it. Like every function that takes `self` and can fail, they fail by leaving an
 * exception pending.
 */
#pragma once

#include "model/frame.h"
#include "model/handle.h"

typedef struct Freezer Freezer;

/* ---- runtime ---- */

/* Stops every other thread, until safepoint_end. Another's safepoint may come first. */
MAY_GC void safepoint_begin(Thread *self);
void safepoint_end(Thread *self);

/* The list of threads, through `next`. Stable during a safepoint. */
Thread *threads_first(void);

/* Visits all threads' frames, handles, locks and fields, and the runtime's own strong roots. A
 * frame keeps its class loaded by visiting a copy of the mirror. Unless `all`, the caller is a
 * young collection, and frames known to hold nothing young may be skipped. */
void runtime_visit_roots(RefVisitor *visitor, bool all);

/* Sees to it that heap_probe is called from now on. Called during a safepoint. */
void runtime_watch_heap(void);

/* Visits the weak slots of interned strings and monitors, once liveness is known. The visitor
 * updates a slot or clears it. Unless `all`, slots known to hold old objects may be skipped. */
void runtime_visit_weak(RefVisitor *visitor, bool all);

/* Throws an OutOfMemoryError without needing room in the heap. */
MAY_GC void exception_throw_out_of_memory(Thread *self, const char *message);

/* ---- link ---- */

/* Returns a boot class, loading it if need be. */
MAY_GC Class *link_boot_class(Thread *self, const char *name);
Class *link_loaded_boot_class(const char *name);

/* JVMS 5.5. It also succeeds while the calling thread is itself initializing the class. */
MAY_GC bool link_initialize(Thread *self, Class *cls);

MAY_GC static inline bool class_ensure_initialized(Thread *self, Class *cls)
{
    return LIKELY(class_is_initialized(cls)) || link_initialize(self, cls);
}

/* Visits the mirrors of the classes that are never unloaded, and of those being defined. */
void link_visit_roots(RefVisitor *visitor);

/* A full collection calls the first after marking, with a test of whether an object is marked, and
 * the second when it no longer reads dead objects' classes. */
void link_find_dead_loaders(bool (*is_live)(Ref object));
void link_free_dead_loaders(void);

/* ---- interp ---- */

/* Runs exactly `method`, whose class is initialized or being so. `arguments` holds its argument
 * slots in rising order, the receiver first; they are copied before anything can collect. */
MAY_GC Slot interp_call(Thread *self, Method *method, const Slot *arguments);

/* For a frame that is not compiled. The first returns false for an adapter, which has none. */
bool interp_frame_activation(Frame frame, Activation *activation);
void interp_visit_frame(Frame frame, RefVisitor *visitor);

/* Reads the locals of a method that has bytecode into max_locals zeroed elements. */
void interp_frame_locals(Frame frame, LocalValue *locals);

/* Tells the freezer what is in the frame's slots; see runtime/frozen_layout.h. */
void interp_freeze_frame(Frame frame, Freezer *freezer);

/* Returns the bci of an Activation's position, or -1 in a native method. */
int32_t interp_position_bci(Method *method, uint32_t position);

/* Makes calls of `method` run `replacement`, or itself if that is NULL. Called at a safepoint. */
void interp_replace(Method *method, const Method *replacement);

/* Drops what refers to a class marked CLASS_UNLOADING. */
void interp_forget_unloading(void);

/* ---- jit and arch ---- */

/* Gives a compiled frame's activations, the innermost at `depth` 0; false past the last. */
bool jit_frame_activation(Frame frame, uint32_t depth, Activation *activation);
void jit_visit_frame(Frame frame, RefVisitor *visitor);
/* As interp_frame_locals. An object that the code has not needed to make is null. */
void jit_frame_locals(Thread *self, Frame frame, uint32_t depth, LocalValue *locals);
MAY_GC bool jit_freeze_frame(Thread *self, Frame frame, Freezer *freezer);

/* The interpreter reports each time `method` has been entered, or has gone round the loop at `bci`,
 * as many more times as the period for the count so far. The second returns the code-cache offset
 * of code that takes over at `bci`, or zero. Neither throws. */
MAY_GC void jit_method_is_hot(Thread *self, Method *method);
MAY_GC uint32_t jit_loop_is_hot(Thread *self, Method *method, uint32_t bci, uint32_t turns);
uint32_t jit_call_period(uint64_t calls);
uint32_t jit_loop_period(uint32_t turns);

/* Discards code whose assumptions a class breaks. Called once the class has joined the hierarchy
 * and before it can have an instance, with no lock held. */
MAY_GC void jit_class_added(Thread *self, Class *cls);

/* Discards code that took the call site's old target for a constant. Called after the change. */
MAY_GC void jit_call_site_changed(Thread *self, Handle call_site);

/* Discards code that has any of the classes of these versions in it. Called at a safepoint. */
void jit_classes_redefined(Class *const *versions, uint32_t count);

/* Frees or discards code that belongs or refers to a class marked CLASS_UNLOADING. */
void jit_forget_unloading(void);

/* The nanoseconds spent compiling so far, and the bytes of the code cache that are in use. */
int64_t jit_compile_time(void);
size_t jit_code_size(void);

/* Offers a SIGSEGV to compiled code; returns true if `context`, a ucontext_t, may be resumed. */
bool jit_handle_fault(Thread *self, void *address, void *context);

/* The return address of compiled code that the interpreter has called. */
uintptr_t arch_return_to_interpreter(void);

/* Runs the interpreter from `ip` in the frame `fp`, and compiled code whenever it asks, until it
 * leaves for C. See interp/crossing.h. */
MAY_GC Slot arch_run_java(Thread *self, Slot *fp, uintptr_t ip);

/* ---- jni ---- */

/* Calls a native method, binding it first if need be. Its frame is the anchor, slot k of its
 * arguments is arguments[-k], and the caller has taken the lock of a synchronized one. */
MAY_GC Slot jni_call_native(Thread *self, Method *method, Slot *arguments);

/* ---- jdk ---- */

/* A native that the VM supplies. It runs RUNNING, inside a handle scope. */
typedef Slot (*VmNative)(Thread *self, Slot *arguments);
VmNative jdk_find_native(const Method *method);

/* Returns a direct ByteBuffer over memory that it does not own. */
MAY_GC Ref jdk_new_direct_buffer(Thread *self, void *address, int32_t capacity);

/* Throws NoSuchFieldError, whose message depends on the release. */
MAY_GC void jdk_throw_no_such_field(Thread *self, const Class *cls, NameAndType wanted);

/* For the VerifyHost's field of that name. */
bool jdk_ignores_empty_stack_maps(void);

/* Fills in the fields of a new mirror from which the class library answers questions itself. */
void jdk_describe_mirror(const Class *cls);

/* Returns the address of a JNI function in libjava or in the libraries of the class's loader. */
MAY_GC void *jdk_find_jni_function(Thread *self, Method *method, const char *symbol);

bool jdk_thread_is_virtual(Ref object);

/* Whether a continuation may yield while it holds monitors; and whether this thread is a virtual
 * one that may be unmounted now, in order to block. */
bool jdk_continuations_own_monitors(void);
bool jdk_virtual_thread_can_block(Ref thread);

/* These tell the library why a virtual thread is about to be unmounted, that one that waits has
 * been notified, and that one that is blocked should run again. */
void jdk_virtual_thread_blocks(Ref thread);
void jdk_virtual_thread_waits(Ref thread, int64_t milliseconds);
void jdk_virtual_thread_notified(Ref thread);
void jdk_virtual_thread_unblock(Ref thread);

/* Calls Finalizer.register. */
MAY_GC void jdk_register_finalizer(Thread *self, Handle object);

/* Tells the library's reference handler that a collection has left references pending. Called
 * after the safepoint has ended. */
void jdk_references_pending(Thread *self);

/* What a call site of invokedynamic or of a signature-polymorphic method is linked to: a static
 * method that takes the site's arguments, and then the appendix if that is not null. */
typedef struct {
    Method *target;
    Handle appendix; /* in the caller's handle scope */
} JdkLinkage;

/* Resolution through java.lang.invoke (JVMS 5.4.3.5, 5.4.3.6) of entry `index` of `from`. The
 * caller keeps the results and the errors. jdk_resolve_constant takes MethodType, MethodHandle and
 * Dynamic entries, and returns a primitive boxed. */
MAY_GC Ref jdk_resolve_constant(Thread *self, Class *from, uint16_t index);
MAY_GC bool jdk_link_call_site(Thread *self, Class *from, uint16_t index, JdkLinkage *linkage);
MAY_GC bool jdk_link_handle_call(Thread *self, Class *from, uint16_t index, Method *declared,
                                 JdkLinkage *linkage);

/* ---- service ---- */

/* Answers SIGQUIT: opens the attach socket if a tool has asked for that, or else dumps the threads.
 */
MAY_GC void service_quit_signalled(Thread *self);

/* Makes the process known to jps. Any OS thread may call it. */
void service_announce(void);

/* Writes an HPROF file. Afterwards `error` is ERROR_NONE, or says what went wrong. */
MAY_GC void service_dump_heap(Thread *self, const char *path, Error *error);

/* Does so at the first OutOfMemoryError, if the options ask for it. */
MAY_GC void service_out_of_memory(Thread *self, const char *message);
