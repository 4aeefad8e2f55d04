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

/* Where there may be dirty cards, in all that is not young. They are taken in rounds, between which
 * objects may be copied. Copying dirties only cards that were taken already, or are in no stripe.
 */
typedef struct {
    VECTOR(Stripe) stripes; /* emptied after the last round */
    uint32_t taken;
    bool may_clear; /* untouched pages were left out, and nothing has been copied */
} CardSurvey;

CardSurvey cards_survey(void);

/* Visits one stripe's dirty cards and makes them no longer dirty, or returns false if none is left.
 * Workers may call it at the same time. */
bool cards_take_stripe(CardSurvey *survey, CardFunction visit, void *context);

void cards_end_round(CardSurvey *survey);

/* Visits every immortal card that has been written. */
void cards_visit_immortal(CardFunction visit, void *context);

/* Gives back the pages that hold only the area's cards, and clears the rest. */
void cards_clear(Area area);
