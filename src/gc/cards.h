/* cards.h - finding the slots that were written, without reading the rest of the heap.
 *
 * A card is CARD_DIRTY if one of its slots may refer to a young object. An immortal card that has
 * ever been dirty is never clean again, since it may refer to a mortal one. A card's *cover* is the
 * distance, in words, back to the start of the object or fixed block that holds its first byte.
 *
 * The kernel's page tables are the card table's summary, at no cost to the barrier: the pages of a
 * big table are given back now and then, and only those that have been touched since are read.
 */
#pragma once

#include "gc/spaces.h"

enum {
    CARD_CLEAN = 0,
    CARD_WRITTEN = 2,
    COVER_FAR = UINT16_MAX, /* ask the card that is COVER_FAR words back instead */
};

static inline size_t card_index(const void *address)
{
    return (size_t)((const char *)address - heap_base) >> CARD_SHIFT;
}

static inline uint8_t *card_of(const void *address)
{
    return (uint8_t *)heap_base + CARD_TABLE_FROM_HEAP + card_index(address);
}

static inline uint16_t *cover_of(const void *address)
{
    return (uint16_t *)(heap_base + COVERS_OFFSET) + card_index(address);
}

static ALWAYS_INLINE void covers_record(const char *start, size_t size)
{
    const char *card = (const char *)align_up((uintptr_t)start, CARD_SIZE);
    for (; UNLIKELY(card < start + size); card += CARD_SIZE)
        *cover_of(card) = (uint16_t)MIN((size_t)(card - start) >> REF_SHIFT, COVER_FAR);
}

/* Returns the start of the object or fixed block that holds the card's first byte. */
char *covers_find_start(char *card);

/* Fills a part of the old space with dead objects. */
void covers_pad(Area area);

/* Is given the reference slots in the cards that are found, a run at a time. */
typedef void (*CardFunction)(void *context, Ref *first, Ref *end);

/* A part of the old space or of one large object, whose cards lie in one page. */
typedef struct {
    Area area;
    char *large; /* that object, or NULL */
} Stripe;

/* Where there may be dirty cards, apart from the fixed space and the immortal objects. */
typedef struct {
    VECTOR(Stripe) stripes;
    uint32_t taken;
    bool is_selective; /* untouched pages were left out */
} CardSurvey;

CardSurvey cards_survey(void);

/* Visits the dirty cards of all that is not young, and makes them no longer dirty. Workers that
 * pass the same survey divide the cards among them. */
void cards_take_dirty(CardSurvey *survey, CardFunction visit, void *context);

/* Comes when all have been taken, and before any is dirtied again. */
void cards_end_survey(CardSurvey *survey);

/* Visits every immortal card that has been written. */
void cards_visit_immortal(CardFunction visit, void *context);

/* Gives back the pages that hold only the area's cards, and clears the rest. */
void cards_clear(Area area);
