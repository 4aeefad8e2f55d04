/* entries.h - what Class.resolved holds for each constant-pool entry.
 *
 * Zero is unresolved. Otherwise it is a Class, Field, Method or Cell, or, told by its low bits, an
 * error that sticks or a linked call of a signature-polymorphic method. The first result stays.
 */
#pragma once

#include "link/resolve.h"

enum { ENTRY_FAILED = 1, ENTRY_HANDLE_CALL = 2, ENTRY_TAG_MASK = 3 };

typedef struct {
    LinkedCall call;
    Method *declared;
} HandleCall;

static inline void *entry_pointer(uint32_t entry)
{
    return meta_unpack(entry & ~(uint32_t)ENTRY_TAG_MASK);
}

/* Stores `entry` unless another came first, and returns the one that stays. */
static inline uint32_t entry_publish(Class *cls, uint16_t index, uint32_t entry)
{
    CAS(&cls->resolved[index], 0, entry);
    return LOAD_ACQUIRE(&cls->resolved[index]);
}
