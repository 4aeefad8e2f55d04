/* foreign_crossing.h - what foreign_crossing.S offers, and the layout that it relies on. */
#pragma once

#define REGISTERS_VECTORS 80
#define REGISTERS_STACK 144
#define REGISTERS_SIZE 152 /* with a return address, a multiple of 16 */

#ifndef __ASSEMBLER__

#include "arch/foreign.h"

/* Jumped to in place of a C function, with the ForeignUpcall in r10. */
extern const char x64_upcall[];

/* As x64_native_call, but keeps every register that may hold a result. */
void x64_call_for_registers(void *function, const uint64_t *words, size_t stack_count,
                            ForeignRegisters *results);

#endif
