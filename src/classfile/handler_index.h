/* handler_index.h - finds the exception handlers that cover an instruction, in the table's order.
 *
 * A pass that asks at each instruction would otherwise take time in proportion to the code's length
 * times the table's. The index is a binary tree over the table, in which each node has the range
 * that all its handlers lie within.
 */
#pragma once

#include "base/arena.h"
#include "classfile/image.h"

typedef struct {
    uint16_t start_bci, end_bci;
} HandlerRange;

typedef struct {
    HandlerRange *nodes; /* The root is 1, and the children of n are 2n and 2n + 1. */
    uint32_t first_leaf, count;
} HandlerIndex;

HandlerIndex handler_index_new(Arena *arena, const ClassImage *image, const MethodInfo *method);

/* Moves `position` on, if need be, to a handler that covers `bci`. Returns false if none is left.
 */
bool handler_index_seek(const HandlerIndex *index, uint32_t bci, uint32_t *position);
