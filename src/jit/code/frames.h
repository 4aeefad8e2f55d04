/* frames.h - reading compiled frames, and leaving them. jit_frame_activation and jit_visit_frame
 * are in model/upcalls.h. */
#pragma once

#include "interp/crossing.h"
#include "jit/code/site_format.h"

/* Returns the site at exactly `pc`, or NULL. Safe in a signal handler. */
const SiteIndex *site_find(const CompiledMethod *code, uintptr_t pc);

/* Where an exception that comes back to `pc` goes: a handler's address, or one of these. */
enum { UNWIND_LEAVE_FRAME, UNWIND_DEOPTIMIZE };
uintptr_t frame_find_handler(uintptr_t pc);

/* Replaces the anchored frame, whose registers have been saved, with interpreted ones. */
MAY_GC Resumption frame_deoptimize(Thread *self);
