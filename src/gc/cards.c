#include "gc/cards.h"

#include "base/page_map.h"
#include "gc/barrier.h"
#include "gc/large.h"
#include "gc/scan.h"

#define STRIPE_SIZE (OS_PAGE_SIZE * CARD_SIZE)

/* Below this, reading all of an area's cards is as quick as asking which pages were touched. */
#define SURVEYED_MINIMUM (64 * MB)

/* Faulting a page in again costs about as much as reading it in this many collections. */
enum { SURVEYS_PER_CLEARING = 32 };

enum { WINDOWS_FETCHED_TOGETHER = 8 };

typedef struct {
    CardFunction visit;
    void *context;
    uint8_t wanted; /* the bits that select a card */
    uint8_t after;  /* what a selected card becomes */
    char *large;    /* the object that holds the window, if it is in the large space */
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
    if (!area_size(area))
        return;
    Area cards = {(char *)card_of(area.start), (char *)card_of(area.end - 1) + 1};
    Area pages = {.start = MIN((char *)align_up((uintptr_t)cards.start, OS_PAGE_SIZE), cards.end)};
    pages.end = MAX((char *)align_down((uintptr_t)cards.end, OS_PAGE_SIZE), pages.start);
    memset(cards.start, CARD_CLEAN, (size_t)(pages.start - cards.start));
    area_discard(pages);
    memset(pages.end, CARD_CLEAN, (size_t)(cards.end - pages.end));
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

static void visit_large_window(CardScan *scan)
{
    scan_runs(scan->large, class_at(scan->large), visit_clipped, scan);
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

/* Takes the next run of wanted cards from `*rest`, and starts to fetch what they stand for. */
static Area take_window(const CardScan *scan, Area *rest)
{
    uint8_t *table = card_of(heap_base), *end = card_of(rest->end - 1) + 1;
    uint8_t *card = find_card(card_of(rest->start), end, scan->wanted);
    char *first = heap_base + ((card - table) << CARD_SHIFT);
    if (card < end) {
        __builtin_prefetch(cover_of(first));
        for (size_t offset = 0; offset < CARD_SIZE; offset += CACHE_LINE_SIZE)
            __builtin_prefetch(first + offset);
    }
    while (card < end && (*card & scan->wanted))
        *card++ = scan->after;
    Area window = {MIN(MAX(first, rest->start), rest->end),
                   MIN(heap_base + ((card - table) << CARD_SHIFT), rest->end)};
    rest->start = window.end;
    return window;
}

static void scan_area(CardScan *scan, Area area, WindowFunction visit_window)
{
    while (area_size(area)) {
        Area windows[WINDOWS_FETCHED_TOGETHER];
        size_t count = 0;
        while (count < COUNT_OF(windows) && area_size(area)) {
            Area window = take_window(scan, &area);
            if (area_size(window))
                windows[count++] = window;
        }
        for (size_t i = 0; i < count; i++) {
            scan->window = windows[i];
            visit_window(scan);
        }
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

/* ---- A young collection's cards ---- */

static size_t page_index(const char *address)
{
    return card_index(address) / OS_PAGE_SIZE;
}

/* Fills the area's part of `touched`, which has an entry for each page of the table. */
static void find_touched(CardSurvey *survey, Area area, bool *touched)
{
    if (!area_size(area))
        return;
    size_t first = page_index(area.start), count = page_index(area.end - 1) + 1 - first;
    if ((area_size(area) >= SURVEYED_MINIMUM || options.stress_gc) &&
        page_map_find_touched(card_of(heap_base + first * STRIPE_SIZE), count, touched + first))
        survey->may_clear = true;
    else
        memset(touched + first, true, count);
}

static void add_stripes(CardSurvey *survey, Area area, char *large, const bool *touched)
{
    if (!area_size(area))
        return;
    const bool *page = touched + page_index(area.start), *last = touched + page_index(area.end - 1);
    for (; (page = memchr(page, true, (size_t)(last + 1 - page))); page++) {
        char *start = heap_base + (size_t)(page - touched) * STRIPE_SIZE;
        Area stripe = {MAX(start, area.start), MIN(start + STRIPE_SIZE, area.end)};
        VECTOR_PUSH(&survey->stripes, (Stripe){stripe, large});
    }
}

/* The old space's top comes last and is taken first, since promotion goes on in its last card. */
CardSurvey cards_survey(void)
{
    static bool touched[CARD_TABLE_SIZE / OS_PAGE_SIZE];
    CardSurvey survey = {0};
    if (large_old_holders.count)
        find_touched(&survey, large_area(), touched);
    VECTOR_FOR_EACH(holder, &large_old_holders)
        add_stripes(&survey, *holder, holder->start, touched);
    find_touched(&survey, space_area(&heap.old), touched);
    add_stripes(&survey, space_area(&heap.old), NULL, touched);
    return survey;
}

/* The first turn also takes what is in no stripe. */
bool cards_take_stripe(CardSurvey *survey, CardFunction visit, void *context)
{
    CardScan scan = {.visit = visit, .context = context, .wanted = CARD_DIRTY, .after = CARD_CLEAN};
    uint32_t turn = FETCH_ADD(&survey->taken, 1);
    if (turn == 0) {
        scan_immortal(visit, context, CARD_DIRTY);
        scan_area(&scan, space_area(&heap.fixed), visit_fixed_window);
    }
    if (turn >= survey->stripes.count)
        return false;
    const Stripe *stripe = &survey->stripes.items[survey->stripes.count - 1 - turn];
    scan.large = stripe->large;
    scan_area(&scan, stripe->area, stripe->large ? visit_large_window : visit_old_window);
    return true;
}

/* A young large object is scanned whole if it lives, so its cards can be cleared too. */
void cards_end_round(CardSurvey *survey)
{
    if (survey->taken < survey->stripes.count) {
        survey->may_clear = false;
        return;
    }
    if (survey->may_clear && heap.totals[COLLECTION_YOUNG].count % SURVEYS_PER_CLEARING == 0) {
        cards_clear(space_area(&heap.old));
        cards_clear(large_area());
    }
    VECTOR_FREE(&survey->stripes);
}
