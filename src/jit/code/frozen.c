/* frozen.c - compiled frames in a frozen stack. */
#include "model/upcalls.h"

bool jit_freeze_frame(UNUSED Thread *self, UNUSED Frame frame, UNUSED Freezer *freezer)
{
    fatal("continuations are supported only with -Xint");
}
