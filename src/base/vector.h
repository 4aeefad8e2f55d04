/* vector.h - typed growable arrays.
 *
 *     VECTOR(int) numbers = {0};
 *     VECTOR_PUSH(&numbers, 7);
 *     VECTOR_FOR_EACH(number, &numbers) use(*number);
 *     VECTOR_FREE(&numbers);
 *
 * The macros take the vector's address and may evaluate it more than once. Growth moves the items.
 * A vector is backed either by malloc or, through the _IN macros alone, by an arena; one in an
 * arena is never passed to VECTOR_FREE.
 */
#pragma once

#include "base/arena.h"

#define VECTOR(Type)       \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

/* Returns storage for at least `needed` items that holds the old ones, and updates `capacity`. */
MUST_USE void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed,
                           size_t item_size);

#define VECTOR_RESERVE_IN(arena, vector, needed)                                               \
    (UNLIKELY((size_t)(needed) > (vector)->capacity)                                           \
         ? (void)((vector)->items =                                                            \
                      vector_grow(arena, (void *)(vector)->items, &(vector)->capacity, needed, \
                                  sizeof *(vector)->items))                                    \
         : (void)0)

/* The item is evaluated first, so it may be one of the vector's own. */
#define VECTOR_PUSH_IN(arena, vector, ...)                             \
    do {                                                               \
        __typeof__(*(vector)->items) pushed_item = (__VA_ARGS__);      \
        VECTOR_RESERVE_IN(arena, vector, (size_t)(vector)->count + 1); \
        (vector)->items[(vector)->count++] = pushed_item;              \
    } while (0)

#define VECTOR_PUSH(vector, ...) VECTOR_PUSH_IN(NULL, vector, __VA_ARGS__)
#define VECTOR_POP(vector)                  \
    ({                                      \
        ASSERT((vector)->count > 0);        \
        (vector)->items[--(vector)->count]; \
    })
#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])
#define VECTOR_CLEAR(vector) ((void)((vector)->count = 0))
#define VECTOR_FREE(vector)                                        \
    ((void)(free((void *)(vector)->items), (vector)->items = NULL, \
            (vector)->count = (vector)->capacity = 0))

/* qsort may not be given the NULL items of an empty vector. */
#define VECTOR_SORT(vector, compare)                                                         \
    ((vector)->count > 1                                                                     \
         ? qsort((void *)(vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
         : (void)0)

/* Declares `item`, a pointer to each item in turn. The vector must not grow meanwhile. */
#define VECTOR_FOR_EACH(item, vector)                          \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)
