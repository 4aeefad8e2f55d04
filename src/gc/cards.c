#include "gc/cards.h"

#include "gc/barrier.h"
#include "gc/large.h"
#include "gc/scan.h"

typedef struct {
    CardFunction visit;
    void *context;
    uint8_t wanted; /* the bits that select a card */
    uint8_t after;  /* what a selected card becomes */
    Area window;    /* the run of cards being visited */
} CardScan;

typedef void (*WindowFunction)(CardScan *scan);

void barrier_mark_range(const Ref *first, size_t count)
{
    if (!count)
        return;
    uint8_t *card = card_of(first), *last = card_of(first + count - 1);
    *last = CARD_DIRTY;
    if (card != last)
        memset(card, CARD_DIRTY, (size_t)(last - card));
}

void cards_clear(Area area)
{
    if (area_size(area))
        memset(card_of(area.start), CARD_CLEAN,
               card_index(area.end - 1) - card_index(area.start) + 1);
}

static ALWAYS_INLINE void visit_clipped(void *context, Ref *first, Ref *end)
{
    CardScan *scan = context;
    first = MAX(first, (Ref *)scan->window.start);
    end = MIN(end, (Ref *)scan->window.end);
    if (first < end)
        scan->visit(scan->context, first, end);
}

static char *start_of_cover(char *card)
{
    while (*cover_of(card) == COVER_FAR)
        card -= align_down((size_t)COVER_FAR << REF_SHIFT, CARD_SIZE);
    return card - ((size_t)*cover_of(card) << REF_SHIFT);
}

static void visit_old_window(CardScan *scan)
{
    for (char *object = start_of_cover(scan->window.start); object < scan->window.end;) {
        const Class *cls = class_at(object);
        scan_runs(object, cls, visit_clipped, scan);
        object += scan_size(object, cls);
    }
}

static void visit_fixed_window(CardScan *scan)
{
    Area blocks = {start_of_cover(scan->window.start), scan->window.end};
    FIXED_FOR_EACH(block, blocks)
    {
        char *object = fixed_object_in(block);
        if (!block->is_hole)
            scan_runs(object, class_at(object), visit_clipped, scan);
    }
}

static void visit_element_window(CardScan *scan)
{
    scan->visit(scan->context, (Ref *)scan->window.start, (Ref *)scan->window.end);
}

/* Most cards are clean, so this passes over 32 at a time. */
static uint8_t *find_card(uint8_t *card, const uint8_t *end, uint8_t wanted)
{
    uint64_t words[4], mask = wanted * UINT64_C(0x0101010101010101);
    for (; card + sizeof words <= end; card += sizeof words) {
        memcpy(words, card, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & mask)
            break;
    }
    while (card < end && !(*card & wanted))
        card++;
    return card;
}

static void scan_area(CardScan *scan, Area area, WindowFunction visit_window)
{
    if (!area_size(area))
        return;
    uint8_t *table = card_of(heap_base), *end = card_of(area.end - 1) + 1;
    for (uint8_t *card = card_of(area.start); (card = find_card(card, end, scan->wanted)) < end;) {
        char *first = heap_base + ((card - table) << CARD_SHIFT);
        while (card < end && (*card & scan->wanted))
            *card++ = scan->after;
        char *limit = heap_base + ((card - table) << CARD_SHIFT);
        scan->window = (Area){MAX(first, area.start), MIN(limit, area.end)};
        visit_window(scan);
    }
}

static void scan_immortal(CardFunction visit, void *context, uint8_t wanted)
{
    CardScan scan = {.visit = visit, .context = context, .wanted = wanted, .after = CARD_WRITTEN};
    scan_area(&scan, immortal_fixed_area(), visit_fixed_window);
    scan_area(&scan, immortal_old_area(), visit_old_window);
}

void cards_visit_immortal(CardFunction visit, void *context)
{
    scan_immortal(visit, context, CARD_DIRTY | CARD_WRITTEN);
}

/* An instance can be large too, but it is rare enough to be visited whole. */
static void scan_large(CardScan *scan, char *object)
{
    const Class *cls = class_at(object);
    if (cls->shape == SHAPE_REFERENCE_ARRAY) {
        char *elements = object + ARRAY_DATA_OFFSET;
        Area area = {elements, elements + length_at(object) * sizeof(Ref)};
        scan_area(scan, area, visit_element_window);
    } else {
        scan_runs(object, cls, scan->visit, scan->context);
    }
}

void cards_take_dirty(CardFunction visit, void *context)
{
    scan_immortal(visit, context, CARD_DIRTY);
    CardScan scan = {.visit = visit, .context = context, .wanted = CARD_DIRTY, .after = CARD_CLEAN};
    scan_area(&scan, space_area(&heap.fixed), visit_fixed_window);
    scan_area(&scan, space_area(&heap.old), visit_old_window);
    VECTOR_FOR_EACH(block, &large_blocks) {
        if ((*block)->age == LARGE_OLD_AGE)
            scan_large(&scan, large_object_in(*block));
    }
}
