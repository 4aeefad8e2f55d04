/* class_pack.h - a section of saved classes.
 *
 *     | header | index | records, in the order of their first use |
 *
 * A record is a class's image, ready to be used where it lies, and its verdict. The index finds it
 * by the image's digest and by each of its origins (model/cache_upcalls.h).
 */
#pragma once

#include "base/vector.h"
#include "classfile/image.h"

#define PACK_SECTION "classes"

enum { PACK_ORIGINS = 3 };

typedef struct {
    uint64_t origins[PACK_ORIGINS]; /* the newest first, then zeros */
    uint32_t verdict_size;
    uint32_t age; /* how many packs have been saved since a run used it */
    ClassImage image;
} PackRecord;

typedef struct ClassPack ClassPack;

/* These accept a NULL pack. */
size_t pack_count(const ClassPack *pack);
const PackRecord *pack_find(const ClassPack *pack, uint64_t key);
const PackRecord *pack_next(const ClassPack *pack, const PackRecord *previous);
void pack_release_pages(const ClassPack *pack);

Bytes pack_record_verdict(const PackRecord *record);

/* What becomes a record. It borrows the image and the verdict. */
typedef struct {
    uint64_t origins[PACK_ORIGINS];
    uint32_t age;
    const ClassImage *image; /* without one, the draft is left out */
    Bytes verdict;
} PackDraft;

/* Drafts in order, found by digest. Zero-initialized, it is empty. */
typedef struct {
    Arena arena;
    VECTOR(PackDraft) drafts;
    struct PackSlot *index;
    uint32_t mask;
} PackBuilder;

/* There will be at most `capacity` drafts. */
void pack_builder_init(PackBuilder *builder, size_t capacity);

/* The first returns NULL if there is no such draft; the second adds an empty one. */
PackDraft *pack_builder_find(const PackBuilder *builder, uint64_t digest);
PackDraft *pack_builder_draft(PackBuilder *builder, uint64_t digest);

void pack_draft_add_origin(PackDraft *draft, uint64_t origin);

/* Saves as many of the drafts as fit in a section. Only freeing may follow. */
void pack_builder_save(PackBuilder *builder);
void pack_builder_free(PackBuilder *builder);
