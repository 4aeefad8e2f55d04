/* slow_paths.h - what the interpreter's loop leaves to functions.
 *
 * Each takes the frame and the instruction, and anchors the stack itself if it can stop. One that
 * returns false or NULL has thrown, and the anchor says where.
 */
#pragma once

#include "interp/stubs.h"
#include "interp/type_sites.h"

/* How a call enters a method that has no direct_code. */
typedef enum {
    ENTER_UNPREPARED,
    ENTER_INTERPRETED, /* with a check of the frame's size */
    ENTER_COMPILED,
    ENTER_NATIVE,
    ENTER_LEAF,
    ENTER_FAILING,
    ENTER_OBJECT_INIT,
    ENTER_EMPTY,
    ENTER_GETTER_8,
    ENTER_GETTER_32,
    ENTER_GETTER_64,
    ENTER_INVOKE_BASIC,
    ENTER_LINK_TO,
    ENTER_REPLACED,
    ENTER_WATCHED, /* by the stepper, which every call then is */
    ENTER_SWITCH,  /* see switching.h */
    ENTER_KINDS,
} EnterKind;

static inline void anchor_at(Thread *self, Slot *fp, const Word *ip)
{
    self->anchor = (Anchor){fp, (uintptr_t)ip + PC_AT, fp - frame_code(fp)->stack_span};
}

/* For a call whose arguments are no longer needed. The frame may be an adapter. */
static inline void anchor_in_call(Thread *self, Slot *fp, const Word *call)
{
    self->anchor = (Anchor){fp, (uintptr_t)(call + CALL_WORDS), fp + call->a};
}

/* Makes the frame of a native method. */
static inline void anchor_native_frame(Thread *self, Slot *fp, const Word *call, Method *method)
{
    Slot *frame = fp + call->a + 1 - method->argument_slots - LINK_SLOTS;
    frame[LINK_FP].pointer = fp;
    frame[LINK_PC].pointer = (Word *)call + CALL_WORDS;
    frame[ADAPTER_METHOD].pointer = method;
    self->anchor = (Anchor){frame, (uintptr_t)&interp_stubs.native, frame + ADAPTER_METHOD};
}

/* quicken.c */

/* Resolves a getfield or putfield, and returns the instruction to go on with. */
MAY_GC Word *quicken_field(Thread *self, Slot *fp, Word *ip);

/* Resolves an instruction, and returns the operation to run it with this time; DO_unwind if it has
 * thrown. An instruction stays unresolved while its class is being initialized. */
MAY_GC Operation quicken(Thread *self, Slot *fp, Word *ip);

/* Likewise. Sets `method` to a static method to call now, or to NULL to run the call again. */
MAY_GC bool quicken_call(Thread *self, Slot *fp, Word *ip, Method **method);

/* calls.c */

/* Tells the stepper of a call. Sets `kind` to the way in, unless it sets `stepped` to the code. */
MAY_GC bool call_watched(Thread *self, Slot *fp, const Word *ip, Method *method, EnterKind *kind,
                         Code **stepped);

/* Chooses the method's EnterKind from what it is and what code it has. */
void call_choose_kind(Method *method);
MAY_GC bool call_prepare(Thread *self, Slot *fp, const Word *ip, Method *method);

/* Selects for a receiver that the site has no entry for. */
MAY_GC Method *call_select(Thread *self, Slot *fp, const Word *ip, TypeSite *site,
                           const Class *cls);
MAY_GC Method *call_select_linked(Thread *self, Slot *fp, const Word *ip, const Method *link_to);
MAY_GC bool call_native(Thread *self, Slot *fp, const Word *ip, Method *method);
/* The short way from compiled code into a native method of kind ENTER_NATIVE or ENTER_LEAF, which
 * the driver takes instead of interpreting the adapter. */
MAY_GC Slot call_native_from_compiled(Thread *self, Slot *adapter);
MAY_GC bool call_finalizable_init(Thread *self, Slot *fp, const Word *ip);

/* Polls, reports a hot method or throws StackOverflowError, in a frame that has just been made. */
MAY_GC bool call_check_entry(Thread *self, Slot *fp);

/* Polls and reports a hot loop. Returns the call to compiled code that takes over, or zeros;
 * then the poll may have thrown. */
MAY_GC Exit loop_check(Thread *self, Slot *fp, Word *ip);

/* Completes the arguments in the adapter of a call from compiled code. */
static inline void gather_stack_arguments(Slot *adapter, const Method *method)
{
    for (int32_t slot = REGISTER_SLOTS; slot < method->argument_slots; slot++)
        adapter[ADAPTER_ARGUMENTS - slot] = adapter[LINK_SLOTS + method->argument_slots - 1 - slot];
}

/* Makes the adapter for a call to compiled code, below `top`. */
static inline Exit exit_to_compiled(Slot *top, Frame caller, Method *method, uint32_t entry,
                                    Slot *arguments, uint32_t slots)
{
    Slot *adapter = top - LINK_SLOTS - ((uintptr_t)top / sizeof(Slot) & 1);
    frame_link(adapter, caller);
    adapter[ADAPTER_METHOD].pointer = method;
    adapter[ADAPTER_ENTRY].pointer = heap_base + CODE_CACHE_FROM_HEAP + entry;
    adapter[ADAPTER_SOURCE].pointer = arguments;
    Slot *sp = adapter - ADAPTER_SLOTS;
    if (UNLIKELY(slots > REGISTER_SLOTS)) {
        uint32_t spilled = slots - REGISTER_SLOTS;
        sp -= align_up(spilled, 2);
        for (uint32_t i = 0; i < spilled; i++)
            sp[i] = (arguments - slots + 1)[i];
    }
    return (Exit){(uintptr_t)adapter + EXIT_CALL_COMPILED, {.pointer = sp}};
}

/* unwind.c */

/* Unlocks a synchronized method and checks that the frame holds no other monitor. */
MAY_GC bool frame_release_locks(Thread *self, Slot *fp);

/* Pops frames until one catches the pending exception, or is an adapter; returns where to go on. */
MAY_GC Frame unwind(Thread *self, Frame frame);
