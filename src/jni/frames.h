/* frames.h - frames of local references: one for each native call, and one for each
 * PushLocalFrame. A frame's references are the handles made after its mark. */
#pragma once

#include "model/handle.h"

typedef struct JniFrame {
    HandleMark mark;
    struct JniFrame *outer;
    const Ref *entry; /* the thread's jni_result when the frame was made */
    bool pushed;      /* by PushLocalFrame, and so from malloc */
} JniFrame;

static inline void jni_frame_open(Thread *self, JniFrame *frame, bool pushed)
{
    *frame = (JniFrame){handle_mark(self), self->jni_frame, self->jni_result, pushed};
    self->jni_frame = frame;
}

static inline void jni_frame_close(Thread *self, const JniFrame *frame)
{
    handle_rewind(&frame->mark);
    self->jni_frame = frame->outer;
}

/* Closes the innermost frame if PushLocalFrame made it, and says whether it did. */
bool jni_frame_pop(Thread *self);
