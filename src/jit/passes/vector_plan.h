/* vector_plan.h - whether several trips of a loop can be made side by side, a trip to a lane.
 *
 * They can if the loop counts up by one with no branch or guard but its test; each access is to the
 * next element, of an array or outside the heap; and all that one trip passes to the next is a
 * counter, or an integer that it only adds to or the like. Whether accesses overlap, and whether a
 * memory segment's scope is open, is left to a test before it.
 */
#pragma once

#include "jit/passes/loops.h"

enum { VECTOR_BYTES = 32, MAX_VECTORIZED_SIZE = 80 };

typedef struct {
    Node *node;
    enum {
        PART_ELEMENTWISE, /* a value that each lane computes, or an access */
        PART_REDUCING,    /* a link between a phi that gathers and its next value */
        PART_SCOPE_TEST,  /* a guard on the state of a scope */
    } role;
} VectorPart;

typedef struct {
    Loop *loop;
    Counter counter;
    JavaType int_lane; /* narrower than int if no value's upper bits matter */
    uint32_t lane_count;
    bool has_stores;
    uint32_t part_count;
    VectorPart parts[MAX_VECTORIZED_SIZE];
} VectorPlan;

/* The loop has no inner loop or call, and at most MAX_VECTORIZED_SIZE nodes. */
bool vector_plan_make(Graph *graph, Loop *loop, VectorPlan *plan);

const VectorPart *vector_plan_part(const VectorPlan *plan, const Node *node);
JavaType vector_plan_lane(const VectorPlan *plan, Kind kind);

/* Of Unsafe's accesses: the input that moves, which is a long. NULL for an array's element. */
Node *access_byte_position(const Node *access);

/* What each trip adds to a phi of the header, or zero if that is no constant. */
int64_t phi_step(Node *phi);

/* For a SELECT of ints: TEST_LT if it is their minimum, TEST_GT if their maximum, or TEST_EQ. */
Test select_extreme(const Node *select);

/* How many upper bits of its lane a TO_BYTE, TO_CHAR or TO_SHORT replaces; may be negative. */
int32_t vector_plan_bits_cut(const VectorPlan *plan, const Node *narrowing);
