/* stubs.h - machine code that belongs to no compilation, and in which no frame is ever seen. Any
 * RUNNING thread may call this. */
#pragma once

#include "base/base.h"

/* Returns the code's offset in the code cache, for good, or zero if there is no room. */
uint32_t code_stub_add(Bytes code);
