/* frozen_layout.h - what frozen stacks with the same chain of calls have in common.
 *
 * A layout says where the frames of a slice lie, where each goes on, and what kind of value each
 * slot holds. It is an Object[] of a byte[] with those facts and of whatever keeps the frames'
 * classes and code alive. A weak cache shares it, so a thread that parks where others have reads no
 * frame's description, and stores only its own values.
 */
#pragma once

#include "model/upcalls.h"

/* ---- What each tier says of its frames; see interp_freeze_frame and jit_freeze_frame ---- */

typedef enum __attribute__((packed)) {
    FROZEN_PLAIN, /* unless marked */
    FROZEN_REFERENCE,
    FROZEN_UNUSED,
    FROZEN_ADDRESS,            /* of an object */
    FROZEN_REFERENCE_AND_BITS, /* the slot's upper half counts too */
    FROZEN_LOCK_DEPTH,         /* a height of the thread's lock stack, or -1 */
} FrozenKind;

/* What is said of a frame must follow from its pc. */
void freezer_mark(Freezer *freezer, const Slot *slot, FrozenKind kind);
void freezer_keep(Freezer *freezer, Ref object);

/* ---- Layouts ---- */

/* Slots are numbered from the lowest. */
typedef struct {
    uint32_t kind : 4; /* FrozenKind */
    uint32_t slot : 28;
} FrozenPlace;

/* A frame's link: where it lies, and where its caller goes on. */
typedef struct __attribute__((packed, aligned(4))) {
    uint32_t slot;
    uintptr_t pc;
} FrozenLink;

/* After the links come the places of the references, and then those of the other values. A slot
 * that is FROZEN_REFERENCE_AND_BITS has one of each. */
typedef struct {
    uint32_t slot_count, frame_count;
    uint32_t reference_count, value_count;
    FrozenLink links[]; /* newest first */
} FrozenLayout;

static inline const FrozenPlace *frozen_layout_references(const FrozenLayout *layout)
{
    return (const FrozenPlace *)(layout->links + layout->frame_count);
}

static inline const FrozenPlace *frozen_layout_values(const FrozenLayout *layout)
{
    return frozen_layout_references(layout) + layout->reference_count;
}

/* The pointer is into the heap. */
static inline const FrozenLayout *frozen_layout_facts(Ref layout)
{
    return ARRAY_DATA(const FrozenLayout, ARRAY_DATA(Ref, layout)[0]);
}

static inline Slot *frozen_layout_start(const FrozenLayout *layout, Slot *base)
{
    return base - 1 - layout->slot_count;
}

/* Returns the layout of the frames from `top` to just below `base`, whose lowest slot is `start`;
 * or null with OutOfMemoryError pending. */
MAY_GC Ref frozen_layout_of(Thread *self, Frame top, const Slot *start, const Slot *base);

void frozen_layouts_visit_weak(RefVisitor *visitor);
