/* arena.h - bump allocation of things that die together.
 *
 * A zero-initialized Arena is empty and takes its chunks from malloc; arena_init_meta makes one
 * that takes them from the metaspace. Every block is zeroed, 8-aligned and never moves. An Arena
 * may be moved by assignment, also into one of its own blocks.
 *
 * Threads  One at a time; the owner locks.
 */
#pragma once

#include "base/base.h"

typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
    uint8_t *next, *end; /* The zeroed room left in the chunk being filled. */
    ArenaChunk *chunks;  /* Newest first. */
    uint32_t chunk_size; /* Of the last ordinary chunk. */
    bool in_metaspace;
} Arena;

typedef struct ArenaMark {
    Arena saved;
} ArenaMark;

void arena_init_meta(Arena *arena);

/* The slow path of arena_try_alloc. */
MUST_USE void *arena_grow(Arena *arena, size_t size);

/* Returns NULL when memory has run out. */
MUST_USE static inline void *arena_try_alloc(Arena *arena, size_t size)
{
    /* The room is a multiple of 8, so what fits still fits when rounded up. */
    if (UNLIKELY(size >= (uintptr_t)arena->end - (uintptr_t)arena->next))
        return arena_grow(arena, size);
    void *block = arena->next;
    arena->next += align_up(size, 8);
    return block;
}

/* Running out of memory ends the process. */
MUST_USE static inline void *arena_alloc(Arena *arena, size_t size)
{
    void *block = arena_try_alloc(arena, size);
    if (UNLIKELY(!block))
        exit_out_of_memory("no room for %zu bytes in the %s", size,
                           arena->in_metaspace ? "metaspace" : "C heap");
    return block;
}

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

MUST_USE void *arena_copy(Arena *arena, const void *data, size_t size);
MUST_USE char *arena_strdup(Arena *arena, const char *text);
/* Copies exactly `length` bytes and ends them with a NUL. */
MUST_USE char *arena_strndup(Arena *arena, const char *text, size_t length);

MUST_USE PRINTF_LIKE(2, 3) char *arena_format(Arena *arena, const char *format, ...);
MUST_USE PRINTF_LIKE(2, 0) char *arena_vformat(Arena *arena, const char *format, va_list arguments);

static inline ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){*arena};
}

/* Frees everything allocated since the mark was taken. */
void arena_rewind(Arena *arena, ArenaMark mark);

/* Frees everything. The arena is then empty and usable, unless it lay in one of its own blocks. */
void arena_release(Arena *arena);

/* The total size of the arena's chunks. */
size_t arena_footprint(const Arena *arena);

/* Declares `Arena name`, released at the end of the enclosing block. */
#define SCRATCH_ARENA(name) __attribute__((cleanup(arena_release))) Arena name = {0}
