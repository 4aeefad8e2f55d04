#include "base/arena.h"

#include "base/metaspace.h"

/* Metaspace arenas start small, because every hidden class has one. */
enum { FIRST_META_CHUNK = 1024, FIRST_SCRATCH_CHUNK = 4096 };

/* They grow large, because the kernel maps a snapshot's pages many at a time. */
enum { LARGEST_META_CHUNK = 512 * 1024, LARGEST_SCRATCH_CHUNK = 64 * 1024 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t size; /* With this header. */
};

void arena_init_meta(Arena *arena)
{
    *arena = (Arena){.in_metaspace = true};
}

static ArenaChunk *add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = arena->in_metaspace ? meta_try_alloc(size) : calloc(1, size);
    if (chunk) {
        *chunk = (ArenaChunk){arena->chunks, size};
        arena->chunks = chunk;
    }
    return chunk;
}

void *arena_grow(Arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
#ifdef IBRIK_SANITIZED
    /* A sanitizer sees an overrun only at the end of what malloc gave. */
    if (!arena->in_metaspace) {
        ArenaChunk *own = add_chunk(arena, sizeof *own + size);
        return own ? own + 1 : NULL;
    }
#endif
    size = align_up(size, 8);
    size_t first = arena->in_metaspace ? FIRST_META_CHUNK : FIRST_SCRATCH_CHUNK;
    size_t largest = arena->in_metaspace ? LARGEST_META_CHUNK : LARGEST_SCRATCH_CHUNK;
    size_t chunk_size = arena->chunk_size ? MIN(2 * (size_t)arena->chunk_size, largest) : first;

    /* A big block gets a chunk of its own, so that the room in the present one is not lost. */
    bool is_big = size > chunk_size / 4;
    ArenaChunk *chunk = add_chunk(arena, is_big ? sizeof *chunk + size : chunk_size);
    if (!chunk)
        return NULL;
    uint8_t *block = (uint8_t *)(chunk + 1);
    if (!is_big) {
        arena->chunk_size = (uint32_t)chunk_size;
        arena->next = block + size;
        arena->end = (uint8_t *)chunk + chunk_size;
    }
    return block;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments)
{
    AUTO_FREE char *text = text_vformat(format, arguments);
    return arena_strdup(arena, text);
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

static void free_chunks(ArenaChunk *chunk, const ArenaChunk *stop, bool in_metaspace)
{
    while (chunk != stop) {
        ArenaChunk *older = chunk->older;
        if (in_metaspace)
            meta_free(chunk, chunk->size);
        else
            free(chunk);
        chunk = older;
    }
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    uint8_t *dirty_end = arena->end == mark.saved.end ? arena->next : mark.saved.end;
    if (dirty_end != mark.saved.next)
        memset(mark.saved.next, 0, (size_t)(dirty_end - mark.saved.next));
    free_chunks(arena->chunks, mark.saved.chunks, arena->in_metaspace);
    *arena = mark.saved;
}

void arena_release(Arena *arena)
{
    /* The arena may lie in one of the chunks, so it is not touched once they start to go. */
    Arena old = *arena;
    *arena = (Arena){.in_metaspace = old.in_metaspace};
    free_chunks(old.chunks, NULL, old.in_metaspace);
}

size_t arena_footprint(const Arena *arena)
{
    size_t total = 0;
    for (const ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->older)
        total += chunk->size;
    return total;
}
