/* threads_virtual.c - the natives of Continuation and VirtualThread, and the part of a virtual
 * thread's state that is the VM's to change. The hot natives are leaves, or are in
 * interp/switching.h.
 *
 * The library schedules. From release 24, virtual threads own their monitors: the VM unmounts one
 * that blocks, and later hands it to the library's unblocker thread. Before it, a monitor pins.
 */
#include "jdk/natives.h"
#include "jni/entry.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/threads.h"

KNOWN_FIELD(thread_state, VIRTUAL_THREAD_CLASS, "state");
KNOWN_FIELD(thread_notified, VIRTUAL_THREAD_CLASS, "notified");
KNOWN_FIELD(thread_timeout, VIRTUAL_THREAD_CLASS, "timeout");
KNOWN_FIELD(thread_is_listed, VIRTUAL_THREAD_CLASS, "onWaitingList");
KNOWN_FIELD(thread_next, VIRTUAL_THREAD_CLASS, "next");

/* The states' numbers are read from the library's constants. */
KNOWN_FIELD(state_running, VIRTUAL_THREAD_CLASS, "RUNNING");
KNOWN_FIELD(state_blocking, VIRTUAL_THREAD_CLASS, "BLOCKING");
KNOWN_FIELD(state_blocked, VIRTUAL_THREAD_CLASS, "BLOCKED");
KNOWN_FIELD(state_waiting, VIRTUAL_THREAD_CLASS, "WAITING");
KNOWN_FIELD(state_wait, VIRTUAL_THREAD_CLASS, "WAIT");
KNOWN_FIELD(state_timed_waiting, VIRTUAL_THREAD_CLASS, "TIMED_WAITING");
KNOWN_FIELD(state_timed_wait, VIRTUAL_THREAD_CLASS, "TIMED_WAIT");

#define STATE_OF(thread) (&KNOWN(int32_t, thread, thread_state))
#define STATE_NAMED(thread, constant) KNOWN(int32_t, object_class(thread)->mirror, constant)

enum { FIRST_RELEASE_WITHOUT_PINNING = 24 };

/* The threads to unblock, linked through `next`, and the thread that takes them. */
static Handle unblocked;
static Thread *unblocker;

/* ---- Continuation ---- */

JVM_EXPORT jboolean JVM_IsContinuationsSupported(void)
{
    return JNI_TRUE;
}

VM_NATIVE(prepare_continuations, CONTINUATION_CLASS, "registerNatives", "()V")
{
    continuations_prepare(self);
    return SLOT_ZERO;
}

VM_NATIVE(is_pinned, CONTINUATION_CLASS, "isPinned0", NULL)
{
    const ContinuationEntry *last = continuation_with_scope(self, ARG(0).ref);
    return slot_of_int(last ? (int32_t)continuation_pinned(self, last) : NOT_PINNED);
}

/* These two run when the leaves have declined. */
VM_NATIVE(pin_too_often, CONTINUATION_CLASS, "pin", "()V")
{
    exception_throw(self, LANG(IllegalStateException), "pin overflow");
    return SLOT_ZERO;
}

VM_NATIVE(unpin_too_often, CONTINUATION_CLASS, "unpin", "()V")
{
    exception_throw(self, LANG(IllegalStateException), "not pinned");
    return SLOT_ZERO;
}

/* ---- Monitors ---- */

bool jdk_continuations_own_monitors(void)
{
    return vm->release >= FIRST_RELEASE_WITHOUT_PINNING;
}

bool jdk_virtual_thread_can_block(Ref thread)
{
    return jdk_continuations_own_monitors() && jdk_thread_is_virtual(thread) &&
           LOAD_RELAXED(STATE_OF(thread)) == STATE_NAMED(thread, state_running);
}

void jdk_virtual_thread_blocks(Ref thread)
{
    STORE_RELEASE(STATE_OF(thread), STATE_NAMED(thread, state_blocking));
}

void jdk_virtual_thread_waits(Ref thread, int64_t milliseconds)
{
    KNOWN(uint8_t, thread, thread_notified) = false;
    KNOWN(int64_t, thread, thread_timeout) = milliseconds;
    STORE_RELEASE(STATE_OF(thread), milliseconds ? STATE_NAMED(thread, state_timed_waiting)
                                                 : STATE_NAMED(thread, state_waiting));
}

/* A thread that is still being unmounted looks at `notified` once it has reached its state. */
void jdk_virtual_thread_notified(Ref thread)
{
    (void)EXCHANGE(&KNOWN(uint8_t, thread, thread_notified), true);
    int32_t state = LOAD_ACQUIRE(STATE_OF(thread));
    if (state == STATE_NAMED(thread, state_wait) || state == STATE_NAMED(thread, state_timed_wait))
        (void)CAS(STATE_OF(thread), state, STATE_NAMED(thread, state_blocked));
}

void jdk_virtual_thread_unblock(Ref thread)
{
    if (!CAS(&KNOWN(uint8_t, thread, thread_is_listed), false, true))
        return;
    Ref first;
    do {
        first.bits = LOAD_RELAXED(&unblocked.slot->bits);
        known_set_ref(thread, &thread_next, first);
    } while (!CAS(&unblocked.slot->bits, first.bits, thread.bits));
    Thread *taker = LOAD_ACQUIRE(&unblocker);
    if (taker)
        thread_wake(taker);
}

VM_NATIVE(prepare_virtual_threads, VIRTUAL_THREAD_CLASS, "registerNatives", "()V")
{
    unblocked = handle_table_add(HANDLES_GLOBAL, REF_NULL);
    return SLOT_ZERO;
}

VM_NATIVE(take_unblocked, VIRTUAL_THREAD_CLASS, "takeVirtualThreadListToUnblock", NULL)
{
    (void)EXCHANGE(&unblocker, self);
    for (;;) {
        uint32_t ticket = thread_ticket(self);
        Ref first = {EXCHANGE(&unblocked.slot->bits, 0)};
        if (!ref_is_null(first))
            return slot_of_ref(first);
        thread_block(self, ticket, NO_DEADLINE);
    }
}

/* The event is for a flight recorder, and there is none. */
VM_NATIVE(post_pinned_event, VIRTUAL_THREAD_CLASS, "postPinnedEvent", NULL)
{
    return SLOT_ZERO;
}

bool jdk_thread_is_virtual(Ref object)
{
    static const Class *virtual_thread_class;
    const Class *cls = LOAD_RELAXED(&virtual_thread_class);
    if (!cls)
        STORE_RELAXED(&virtual_thread_class, cls = link_loaded_boot_class(VIRTUAL_THREAD_CLASS));
    return !ref_is_null(object) && object_class(object) == cls;
}

JVM_SUPERSEDED(JVM_RegisterContinuationMethods)
JVM_SUPERSEDED(JVM_SetCurrentThread)
JVM_SUPERSEDED(JVM_TakeVirtualThreadListToUnblock)
JVM_SUPERSEDED(JVM_VirtualThreadDisableSuspend)
JVM_SUPERSEDED(JVM_VirtualThreadEnd)
JVM_SUPERSEDED(JVM_VirtualThreadHideFrames)
JVM_SUPERSEDED(JVM_VirtualThreadMount)
JVM_SUPERSEDED(JVM_VirtualThreadPinnedEvent)
JVM_SUPERSEDED(JVM_VirtualThreadStart)
JVM_SUPERSEDED(JVM_VirtualThreadUnmount)

/* ---- Scoped values ---- */

JVM_SUPERSEDED(JVM_ScopedValueCache)
JVM_SUPERSEDED(JVM_SetScopedValueCache)

/* The library searches the stack only for bindings that the VM has cleared, and it clears none. */
JVM_EXPORT jobject JVM_FindScopedValueBindings(UNUSED JNIEnv *env, UNUSED jclass cls)
{
    return NULL;
}
