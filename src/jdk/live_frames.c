#include "jdk/live_frames.h"

#include "gc/allocate.h"
#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"

#define LIVE_FRAME LANG(LiveStackFrameInfo)

enum { MODE_INTERPRETED = 1, MODE_COMPILED = 2 };

KNOWN_FIELD(frame_locals, LIVE_FRAME, "locals");
KNOWN_FIELD(frame_mode, LIVE_FRAME, "mode");
KNOWN_METHOD(box_slot, LIVE_FRAME, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;");

bool live_frame_fill(Thread *self, Handle frame, const StackWalk *walk)
{
    const Method *method = walk->at.method;
    bool is_compiled = pc_is_in_code_cache(walk->frame.pc);
    KNOWN(int32_t, handle_get(frame), frame_mode) = is_compiled ? MODE_COMPILED : MODE_INTERPRETED;
    bool is_copy = walk->frame.fp < self->anchor.fp || walk->frame.fp >= self->java_stack_base;
    if (is_copy || !method->info || method->info->max_locals == 0)
        return true;

    HANDLE_SCOPE(self);
    int32_t count = method->info->max_locals;
    Handle array = handle_new(self, gc_new_array(self, vm->object_array_class, count));
    if (exception_pending(self))
        return false;
    known_set_ref(handle_get(frame), &frame_locals, handle_get(array));
    AUTO_FREE LocalValue *locals = xcalloc((size_t)count, sizeof *locals);
    if (is_compiled)
        jit_frame_locals(self, walk->frame, walk->inline_depth, locals);
    else
        interp_frame_locals(walk->frame, locals);
    /* The references go first, since boxing the rest may move them. */
    for (int32_t i = 0; i < count; i++) {
        if (locals[i].is_reference)
            array_store_ref(handle_get(array), i, locals[i].value.ref);
    }
    for (int32_t i = 0; i < count && !exception_pending(self); i++) {
        if (locals[i].is_reference)
            continue;
        Ref box = call_java(self, known_method(self, &box_slot), locals[i].value.j).ref;
        array_store_ref(handle_get(array), i, box);
    }
    return !exception_pending(self);
}
