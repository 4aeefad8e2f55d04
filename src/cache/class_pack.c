#include "cache/class_pack.h"

#include <sys/mman.h>

#include "base/os.h"
#include "cache/application.h"

/* A row of an open-addressed table. Keys are hashes already, and a zero value marks a free row. */
typedef struct __attribute__((packed, aligned(4))) PackSlot {
    uint64_t key;
    uint32_t value;
} PackSlot;

struct ClassPack {
    uint32_t size;
    uint32_t count; /* of records */
    uint32_t mask;
    PackSlot index[]; /* the values are offsets of records */
};

/* The rest is room for the index. */
#define RECORDS_LIMIT (CACHE_SECTION_LIMIT - 32 * MB)

enum { RECORD_HEAD = offsetof(PackRecord, image) };

static size_t padded(size_t size)
{
    return align_up(size, _Alignof(PackRecord));
}

static uint32_t mask_for(size_t keys)
{
    uint32_t mask = 1;
    while (mask < keys + keys / 2)
        mask = 2 * mask + 1;
    return mask;
}

/* The row that has the key, or where it would go. */
static PackSlot *probe(const PackSlot *index, uint32_t mask, uint64_t key)
{
    for (uint32_t at = (uint32_t)(key >> 32);; at++) {
        const PackSlot *slot = &index[at & mask];
        if (!slot->value || slot->key == key)
            return (PackSlot *)slot;
    }
}

static size_t records_offset(uint32_t mask)
{
    return padded(sizeof(ClassPack) + ((size_t)mask + 1) * sizeof(PackSlot));
}

static size_t record_size(const ClassImage *image, size_t verdict_size)
{
    return RECORD_HEAD + padded(image->size) + padded(verdict_size);
}

/* ---- Reading ---- */

static const PackRecord *record_at(const ClassPack *pack, size_t offset)
{
    return offset && offset < pack->size ? (const void *)((const uint8_t *)pack + offset) : NULL;
}

size_t pack_count(const ClassPack *pack)
{
    return pack ? pack->count : 0;
}

const PackRecord *pack_find(const ClassPack *pack, uint64_t key)
{
    return pack ? record_at(pack, probe(pack->index, pack->mask, key)->value) : NULL;
}

const PackRecord *pack_next(const ClassPack *pack, const PackRecord *previous)
{
    if (!previous)
        return pack ? record_at(pack, records_offset(pack->mask)) : NULL;
    size_t offset = (size_t)((const uint8_t *)previous - (const uint8_t *)pack);
    return record_at(pack, offset + record_size(&previous->image, previous->verdict_size));
}

void pack_release_pages(const ClassPack *pack)
{
    if (!pack)
        return;
    size_t index_size = align_down(records_offset(pack->mask), OS_PAGE_SIZE);
    madvise((uint8_t *)pack + index_size, pack->size - index_size, MADV_DONTNEED);
}

Bytes pack_record_verdict(const PackRecord *record)
{
    return (Bytes){image_at(&record->image, padded(record->image.size)), record->verdict_size};
}

/* ---- Building ---- */

void pack_builder_init(PackBuilder *builder, size_t capacity)
{
    *builder = (PackBuilder){.mask = mask_for(capacity)};
    builder->index = ARENA_ARRAY(&builder->arena, PackSlot, builder->mask + 1);
}

PackDraft *pack_builder_find(const PackBuilder *builder, uint64_t digest)
{
    uint32_t number = probe(builder->index, builder->mask, digest)->value;
    return number ? &builder->drafts.items[number - 1] : NULL;
}

PackDraft *pack_builder_draft(PackBuilder *builder, uint64_t digest)
{
    PackSlot *slot = probe(builder->index, builder->mask, digest);
    if (!slot->value) {
        VECTOR_PUSH(&builder->drafts, (PackDraft){0});
        *slot = (PackSlot){digest, builder->drafts.count};
    }
    return &builder->drafts.items[slot->value - 1];
}

void pack_draft_add_origin(PackDraft *draft, uint64_t origin)
{
    size_t older = 0;
    while (older < PACK_ORIGINS - 1 && draft->origins[older] != origin)
        older++;
    memmove(&draft->origins[1], &draft->origins[0], older * sizeof origin);
    draft->origins[0] = origin;
}

/* Leaves the drafts that will be saved, and returns how many keys they have. */
static size_t choose_drafts(PackBuilder *builder)
{
    size_t keys = 0, size = 0;
    uint32_t kept = 0;
    VECTOR_FOR_EACH(draft, &builder->drafts) {
        if (!draft->image ||
            (size += record_size(draft->image, draft->verdict.size)) > RECORDS_LIMIT)
            continue;
        builder->drafts.items[kept++] = *draft;
        keys++;
        for (size_t i = 0; i < PACK_ORIGINS; i++)
            keys += draft->origins[i] != 0;
    }
    builder->drafts.count = kept;
    return keys;
}

static void index_record(ClassPack *pack, const PackDraft *draft)
{
    for (size_t i = 0; i <= PACK_ORIGINS; i++) {
        uint64_t key = i < PACK_ORIGINS ? draft->origins[i] : draft->image->digest;
        if (key)
            *probe(pack->index, pack->mask, key) = (PackSlot){key, pack->size};
    }
}

typedef VECTOR(Bytes) Parts;

static void add_padded(Parts *parts, const void *data, size_t size)
{
    static const uint8_t zeros[_Alignof(PackRecord)];
    VECTOR_PUSH(parts, (Bytes){data, size});
    VECTOR_PUSH(parts, (Bytes){zeros, padded(size) - size});
}

void pack_builder_save(PackBuilder *builder)
{
    uint32_t mask = mask_for(choose_drafts(builder));
    ClassPack *pack = arena_alloc(&builder->arena, records_offset(mask));
    pack->count = builder->drafts.count;
    pack->mask = mask;
    pack->size = (uint32_t)records_offset(mask);

    Parts parts = {0};
    add_padded(&parts, pack, pack->size);
    VECTOR_FOR_EACH(draft, &builder->drafts) {
        PackRecord head = {.verdict_size = (uint32_t)draft->verdict.size, .age = draft->age};
        memcpy(head.origins, draft->origins, sizeof head.origins);
        VECTOR_PUSH(&parts, (Bytes){arena_copy(&builder->arena, &head, RECORD_HEAD), RECORD_HEAD});
        add_padded(&parts, draft->image, draft->image->size);
        add_padded(&parts, draft->verdict.data, draft->verdict.size);
        index_record(pack, draft);
        pack->size += (uint32_t)record_size(draft->image, draft->verdict.size);
    }
    cache_section_save(PACK_SECTION, parts.items, parts.count);
    VECTOR_FREE(&parts);
}

void pack_builder_free(PackBuilder *builder)
{
    VECTOR_FREE(&builder->drafts);
    arena_release(&builder->arena);
}
