#include "gc/cards.h"

#include "gc/barrier.h"
#include "gc/large.h"
#include "gc/scan.h"

#define STRIPE_SIZE (4 * MB)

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

char *covers_find_start(char *card)
{
    while (*cover_of(card) == COVER_FAR)
        card -= align_down((size_t)COVER_FAR << REF_SHIFT, CARD_SIZE);
    return card - ((size_t)*cover_of(card) << REF_SHIFT);
}

void covers_pad(Area area)
{
    for (char *object = area.start; object < area.end; object += OBJECT_HEADER_SIZE) {
        *(ObjectHeader *)object = (ObjectHeader){meta_pack(vm->object_class), 0};
        covers_record(object, OBJECT_HEADER_SIZE);
    }
}

static void visit_old_window(CardScan *scan)
{
    for (char *object = covers_find_start(scan->window.start); object < scan->window.end;) {
        const Class *cls = class_at(object);
        scan_runs(object, cls, visit_clipped, scan);
        object += scan_size(object, cls);
    }
}

static void visit_fixed_window(CardScan *scan)
{
    Area blocks = {covers_find_start(scan->window.start), scan->window.end};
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

/* Most cards are clean, so this passes over a cache line of them at a time. */
static uint8_t *find_card(uint8_t *card, const uint8_t *end, uint8_t wanted)
{
    typedef uint64_t Cards __attribute__((vector_size(16), aligned(1)));
    uint64_t mask = wanted * UINT64_C(0x0101010101010101);
    for (; card + 4 * sizeof(Cards) <= end; card += 4 * sizeof(Cards)) {
        const Cards *line = (const Cards *)card;
        Cards any = line[0] | line[1] | line[2] | line[3];
        if ((any[0] | any[1]) & mask)
            break;
    }
    for (uint64_t word; card + sizeof word <= end; card += sizeof word) {
        memcpy(&word, card, sizeof word);
        if (word & mask)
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

static void take_all_but_old(CardScan *scan)
{
    scan_immortal(scan->visit, scan->context, CARD_DIRTY);
    scan_area(scan, space_area(&heap.fixed), visit_fixed_window);
    VECTOR_FOR_EACH(block, &large_old_holders)
        scan_large(scan, large_object_in(*block));
}

/* The first stripe is all but the old space. */
void cards_take_dirty(uint32_t *next_stripe, CardFunction visit, void *context)
{
    CardScan scan = {.visit = visit, .context = context, .wanted = CARD_DIRTY, .after = CARD_CLEAN};
    size_t stripe = FETCH_ADD(next_stripe, 1);
    if (stripe == 0) {
        take_all_but_old(&scan);
        stripe = FETCH_ADD(next_stripe, 1);
    }
    for (; (stripe - 1) * STRIPE_SIZE < space_used(&heap.old); stripe = FETCH_ADD(next_stripe, 1)) {
        char *start = heap.old.start + (stripe - 1) * STRIPE_SIZE;
        scan_area(&scan, (Area){start, MIN(start + STRIPE_SIZE, heap.old.top)}, visit_old_window);
    }
}
