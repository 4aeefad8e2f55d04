/* stack_frames.h - the objects in which a StackWalker receives frames.
 *
 * An element of its buffer is a Class, a ClassFrameInfo or a StackFrameInfo. The last names its
 * method by a MemberName of its own or, where ClassFrameInfo exists, by a ResolvedMethodName.
 */
#pragma once

#include "model/frame.h"
#include "model/handle.h"

/* Describes `at` in one element of the buffer. Fails only for want of memory. */
MAY_GC bool stack_frame_store(Thread *self, Handle buffer, int32_t index, Activation at);

/* What a StackFrameInfo was given. */
Method *stack_frame_method(Ref frame);
uint32_t stack_frame_bci(Ref frame);
