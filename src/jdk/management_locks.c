#include "jdk/management_locks.h"

#include "classfile/bytecode.h"
#include "gc/trace.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/monitors.h"
#include "runtime/stack_walk.h"

#define SYNCHRONIZER "java/util/concurrent/locks/AbstractOwnableSynchronizer"

KNOWN_FIELD(park_blocker, LANG(Thread), "parkBlocker");
KNOWN_FIELD(exclusive_owner, SYNCHRONIZER, "exclusiveOwnerThread");

/* `synchronizer` is NULL if that class has not been loaded. */
static Ref owner_of(Ref object, const Class *synchronizer)
{
    bool is_one = synchronizer && !ref_is_null(object) &&
                  class_is_subtype(object_class(object), synchronizer);
    return is_one ? KNOWN(Ref, object, exclusive_owner) : REF_NULL;
}

Ref locks_synchronizer_owner(Ref object)
{
    return owner_of(object, link_loaded_boot_class(SYNCHRONIZER));
}

AwaitedLock locks_awaited(const Thread *thread)
{
    if (thread->activity == ACTIVITY_PARKED || thread->activity == ACTIVITY_TIMED_PARKED) {
        Ref blocker = KNOWN(Ref, thread->object, park_blocker);
        return (AwaitedLock){blocker, locks_synchronizer_owner(blocker)};
    }
    const Thread *owner =
        ref_is_null(thread->blocked_on) ? NULL : monitor_owner(thread->blocked_on);
    return (AwaitedLock){thread->blocked_on, owner ? owner->object : REF_NULL};
}

/* ---- Monitors ---- */

/* Whether the handler only moves references about before it exits a monitor (JVMS 3.14). */
static bool handler_exits_monitor(const uint8_t *code, uint32_t length, uint32_t bci)
{
    while (bci < length) {
        Instruction instruction = bytecode_decode(code, bci);
        if (instruction.opcode != OP_aload && instruction.opcode != OP_astore)
            return instruction.opcode == OP_monitorexit;
        bci += instruction.length;
    }
    return false;
}

/* Counts the synchronized blocks around an activation by their handlers, and the method's own. */
static uint32_t monitors_entered_by(Activation at)
{
    const MethodInfo *info = at.method->info;
    uint32_t count = at.method->access & ACC_SYNCHRONIZED ? 1 : 0;
    if (!info)
        return count;
    const ClassImage *image = at.method->owner->image;
    int32_t bci = activation_bci(at);
    for (uint32_t i = 0; i < image_handler_count(image, info); i++) {
        ExceptionHandler handler = image_handler(image, info, i);
        count +=
            handler.start_bci <= bci && bci < handler.end_bci &&
            handler_exits_monitor(image_code(image, info), info->code_length, handler.handler_bci);
    }
    return count;
}

/* The lock stack is dealt out to the frames from the oldest on, because the newest may not have got
 * its monitor yet. What is left over was entered through JNI. */
HeldLocks locks_held_monitors(Thread *self, StackWalk walk, LockView locks, uint32_t depth_limit)
{
    VECTOR(int32_t) depths = {0};
    int32_t frame = 0;
    for (; stack_walk_next(&walk); frame++) {
        for (uint32_t count = monitors_entered_by(walk.at); count > 0; count--)
            VECTOR_PUSH(&depths, frame);
    }

    HeldLocks held = {0};
    for (size_t entry = (size_t)(locks.top - locks.base); entry-- > 0;) {
        Ref object = locks.base[entry];
        int32_t depth = entry < depths.count ? depths.items[depths.count - 1 - entry] : -1;
        if (!ref_equals(object, locks.blocked_on) && depth < (int64_t)depth_limit)
            VECTOR_PUSH(&held, (HeldLock){handle_new(self, object), depth});
    }
    VECTOR_FREE(&depths);
    return held;
}

/* ---- Synchronizers ---- */

typedef struct {
    Thread *self;
    const Class *synchronizer;
    HeldLocks held;
} Search;

static void note_if_held(Ref object, void *context)
{
    Search *search = context;
    if (!ref_is_null(owner_of(object, search->synchronizer)))
        VECTOR_PUSH(&search->held, (HeldLock){handle_new(search->self, object), -1});
}

HeldLocks locks_held_synchronizers(Thread *self)
{
    Search search = {.self = self, .synchronizer = link_loaded_boot_class(SYNCHRONIZER)};
    if (search.synchronizer)
        heap_trace(note_if_held, &search);
    return search.held;
}
