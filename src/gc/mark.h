/* mark.h - finding what is live, for a full collection.
 *
 * Marks are kept beside the heap, one bit for each word, and exist only during the collection. All
 * the words of a live object that may move are marked, and the first word of any other. Null and
 * immortal objects count as marked.
 */
#pragma once

#include "gc/discovery.h"

enum { MARK_WORD_BITS = 64 };

extern uint64_t *mark_bits __attribute__((visibility("hidden")));

/* Zeroed memory with `entry_size` bytes for each MARK_WORD_BITS words of the heap. */
void *side_table_new(size_t entry_size);
void side_table_free(void *table, size_t entry_size);

static inline bool is_marked(Ref object)
{
    return mark_bits[object.bits / MARK_WORD_BITS] >> (object.bits % MARK_WORD_BITS) & 1;
}

/* The area's first word is not yet marked. */
void mark_area(Area area);

/* Makes the marks and settles the references. */
void mark_live_objects(Discovery *discovery, uint32_t workers);
void mark_release(void);
