/* allocator.h - what the two halves of the register allocator share.
 *
 * It is a linear scan that splits lifetimes as it goes (second-chance binpacking), evicting the
 * value whose next use is farthest. Each block starts from the registers of its likeliest
 * predecessor, and the other edges move things into place; so a call on a cold path costs the hot
 * one nothing. registers.c allocates within blocks, and edges.c between them.
 */
#pragma once

#include "jit/lir/lir.h"

static inline void registers_put(Registers *registers, uint32_t reg, Value value, bool clean)
{
    registers->holder[reg] = value;
    registers->occupied |= register_bit(reg);
    registers->clean = (registers->clean & ~register_bit(reg)) | (RegisterSet)clean << reg;
}

/* Makes `register_of`, by value, tell of these registers; and undoes it. */
void registers_index(const Registers *registers, uint8_t *register_of);
void registers_unindex(const Registers *registers, uint8_t *register_of);
/* All ELSEWHERE. */
uint8_t *registers_new_index(Lir *lir);

/* The register that would spare the value a move, or ELSEWHERE. */
uint8_t allocator_preference(const Lir *lir, Value value);
void allocator_add_spill(Lir *lir, Value value, uint8_t from, float frequency);

/* Fills in the block's `entry`. Its forward predecessors are done. `scratch` is an index, which is
 * left as it was. */
void edges_choose_entry(Lir *lir, LirBlock *block, uint8_t *scratch);

/* Adds the moves that make each block's `exit` into its successor's `entry`. */
void edges_resolve(Lir *lir);
