#include "jdk/management_locks.h"

#include "base/bitset.h"
#include "classfile/bytecode.h"
#include "gc/scan.h"
#include "gc/spaces.h"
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
    RefVisitor visitor;
    BitSet seen; /* by Ref */
    VECTOR(Ref) unscanned;
} Tracer;

static void reach(RefVisitor *visitor, Ref *slot)
{
    Tracer *tracer = (Tracer *)visitor;
    if (ref_is_null(*slot) || bitset_test(tracer->seen, slot->bits))
        return;
    bitset_set(tracer->seen, slot->bits);
    VECTOR_PUSH(&tracer->unscanned, *slot);
}

static void reach_run(void *tracer, Ref *first, Ref *end)
{
    for (Ref *slot = first; slot < end; slot++)
        reach(tracer, slot);
}

HeldLocks locks_held_synchronizers(Thread *self)
{
    HeldLocks held = {0};
    const Class *synchronizer = link_loaded_boot_class(SYNCHRONIZER);
    if (!synchronizer)
        return held;

    uint32_t ref_limit = ref_at(heap.end).bits;
    AUTO_FREE uint64_t *words = xcalloc(bitset_word_count(ref_limit), sizeof *words);
    Tracer tracer = {.visitor = {reach}, .seen = {words, ref_limit}};
    heap_visit_roots(&tracer.visitor);
    link_visit_roots(&tracer.visitor);
    while (tracer.unscanned.count > 0) {
        Ref object = VECTOR_POP(&tracer.unscanned);
        Class *cls = object_class(object);
        if (!ref_is_null(owner_of(object, synchronizer)))
            VECTOR_PUSH(&held, (HeldLock){handle_new(self, object), -1});
        reach(&tracer.visitor, &cls->mirror);
        scan_runs(ref_address(object), cls, reach_run, &tracer);
    }
    VECTOR_FREE(&tracer.unscanned);
    return held;
}
