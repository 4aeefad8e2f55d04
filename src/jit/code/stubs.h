/* stubs.h - machine code that belongs to no compilation, and in which no frame is ever seen. Any
 * RUNNING thread may call these. */
#pragma once

#include "base/base.h"

/* Returns the code's offset in the code cache, or zero if there is no room. */
uint32_t code_stub_add(Bytes code);
void code_stub_remove(uint32_t offset, uint32_t size);
