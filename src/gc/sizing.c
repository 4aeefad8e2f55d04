#include "gc/sizing.h"

#include "gc/heap.h"
#include "gc/workers.h"

/* The share of the run time that is worth as much as all of the process's memory. */
#define TIME_PER_MEMORY 0.2

/* About what an application takes apart from its heap and the metadata that it has made. */
#define PROCESS_OVERHEAD (48 * MB)

#define HEADROOM_INITIAL (24 * MB)
#define HEADROOM_MINIMUM (8 * MB)
#define COPIED_PER_WORKER (512 * KB)

/* A young collection's fixed cost, as an amount of copying. */
#define FIXED_COST (64 * KB)

enum {
    TENURING_AGE_MAXIMUM = 4,
    NEW_PAGES_NS_PER_MB = 800000,
    PAUSE_GOAL_NS = 40000000,
    COLLECTIONS_PER_REVIEW = 32,
    WORKERS_TRIAL_PERIOD = 8,
};

/* The young collections since eden's size was last reviewed. */
typedef struct {
    double avoidable_ns; /* what an endless eden would have saved */
    double elapsed_ns;
    uint32_t count;
} Review;

static struct {
    Review review;
    double persistence; /* the share of one young collection's survivors that outlive the next */
    size_t copied;      /* by the last one */
    bool was_shared;
    double ns_per_byte[2]; /* copied alone, and shared */
    uint32_t sharable_count;
    size_t live; /* after the last full collection */
} sizing;

static double footprint(void)
{
    return (double)(PROCESS_OVERHEAD + metaspace_in_use() + heap_tenured() + heap.eden_capacity);
}

/* The share of the run time that `size` more bytes must save. */
static double price_of(size_t size)
{
    return TIME_PER_MEMORY * (double)size / footprint();
}

/* ---- The nursery ---- */

static size_t in_whole_pages(size_t size)
{
    return SMALL_PAGE_LEAD + align_down(size - MIN(size, SMALL_PAGE_LEAD), HUGE_PAGE_SIZE);
}

static size_t eden_floor(void)
{
    return options.heap_young ?: MAX(options.heap_initial / 4, EDEN_INITIAL);
}

/* Under a limit on the process, what the nursery takes is lost to the old space. */
static size_t eden_ceiling(void)
{
    size_t free = heap.allowed - MIN(heap_tenured(), heap.allowed);
    size_t most = MIN(heap.allowed / 4, MAX(free / 2, EDEN_INITIAL));
    return MIN(MIN(most, EDEN_MAXIMUM), options.heap_young_limit ?: SIZE_MAX);
}

/* Long-lived survivors go straight to the old space, but for a sample that tells when that ends. */
static void set_eden_capacity(size_t capacity)
{
    capacity = MIN(MAX(capacity, eden_floor()), eden_ceiling());
    heap.eden_capacity = in_whole_pages(capacity);
    size_t survivors = heap.eden_capacity / (sizing.persistence > 0.85 ? 16 : 4);
    heap.survivor_capacity = in_whole_pages(MIN(survivors + SMALL_PAGE_LEAD, SURVIVOR_MAXIMUM));
}

bool sizing_can_shrink_nursery(void)
{
    return heap.allowed < heap.maximum && heap.eden_capacity > eden_floor();
}

void sizing_shrink_nursery(void)
{
    set_eden_capacity(0);
}

void sizing_fit_nursery(void)
{
    set_eden_capacity(heap.eden_capacity);
}

/* Avoidable time goes as the inverse of eden's size. Growing waits until it would already have paid
 * for clearing the new pages, which keeps a short run small. */
static size_t review_eden(Cost cost, double avoidable_share)
{
    Review *review = &sizing.review;
    review->avoidable_ns += (double)cost.pause_ns * avoidable_share;
    review->elapsed_ns += (double)cost.interval_ns;

    size_t size = heap.eden_capacity, step = align_up(size / 2, HUGE_PAGE_SIZE);
    double saving_ns = review->avoidable_ns * (double)step / (double)(size + step);
    double share = review->avoidable_ns / review->elapsed_ns;
    if (cost.pause_ns > PAUSE_GOAL_NS && avoidable_share < 0.5)
        size -= size / 3;
    else if (saving_ns > price_of(step) * review->elapsed_ns &&
             saving_ns > NEW_PAGES_NS_PER_MB * (double)step / MB)
        size += step;
    else if (++review->count < COLLECTIONS_PER_REVIEW)
        return size;
    else if (share < price_of(size) / 4)
        size -= size / 3;
    *review = (Review){0};
    return size;
}

static void smooth(double *average, double sample)
{
    *average = *average > 0 ? (*average + sample) / 2 : sample;
}

/* Sharing fails on a long chain, or when the other processors are busy. So both ways are timed, and
 * the slower gets only an occasional trial. */
uint32_t sizing_young_workers(void)
{
    uint32_t workers = workers_for(sizing.copied, options.stress_gc ? KB : COPIED_PER_WORKER);
    bool pays = sizing.ns_per_byte[true] <= sizing.ns_per_byte[false];
    sizing.was_shared =
        workers > 1 && pays == (++sizing.sharable_count % WORKERS_TRIAL_PERIOD != 0);
    return sizing.was_shared ? workers : 1;
}

void sizing_after_young(Cost cost, size_t aged, ScavengeResult result)
{
    sizing.copied = result.copied;
    if (result.copied >= COPIED_PER_WORKER)
        smooth(&sizing.ns_per_byte[sizing.was_shared],
               (double)cost.wall_ns / (double)result.copied);
    if (aged)
        smooth(&sizing.persistence, (double)result.copied_again / (double)aged);

    /* Survivors that crowd their space are better promoted than copied again. */
    bool is_crowded = space_used(&heap.survivors) > heap.survivor_capacity / 2;
    heap.tenuring_age = is_crowded ? 1 : MIN(heap.tenuring_age + 1, TENURING_AGE_MAXIMUM);

    /* What lasts is copied out of eden once, however large that is. */
    double lasting = sizing.persistence * (double)(result.copied - result.copied_again);
    set_eden_capacity(review_eden(cost, 1 - lasting / (double)(result.copied + FIXED_COST)));
}

/* ---- The rest ---- */

static void set_headroom(size_t headroom)
{
    sizing.live = heap_tenured();
    heap.full_threshold = MAX(sizing.live + headroom, options.heap_initial);
}

/* The time in full collections goes as the inverse of the headroom, so the sum of time and price is
 * least at the geometric mean of the last headroom and what that time would buy. */
void sizing_after_full(Cost cost, size_t used_before)
{
    double share = (double)cost.pause_ns / (double)cost.interval_ns;
    double growth = (double)(used_before - MIN(sizing.live, used_before));
    size_t best = (size_t)__builtin_sqrt(growth * share / price_of(1));
    size_t live = heap_tenured();
    set_headroom(MAX(MIN(best, live * 2 / 3 + HEADROOM_INITIAL), live / 4 + HEADROOM_MINIMUM));
}

void sizing_initialize(void)
{
    sizing.persistence = 0.75; /* much of what a program makes first is for keeps */
    heap.tenuring_age = TENURING_AGE_MAXIMUM;
    set_eden_capacity(EDEN_INITIAL);
    set_headroom(HEADROOM_INITIAL);
}
