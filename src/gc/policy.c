#include "gc/policy.h"

#include "gc/collectors.h"
#include "gc/discovery.h"
#include "gc/heap.h"
#include "model/upcalls.h"

#define EDEN_INITIAL (4 * MB + 512 * KB)
#define EDEN_MINIMUM (512 * KB)
#define EDEN_AFFORDABLE (32 * MB)
#define TENURED_HEADROOM (16 * MB)
#define LARGE_ALLOWANCE (8 * MB)

enum {
    TENURING_AGE_MAXIMUM = 3,
    SOFT_MILLISECONDS_PER_FREE_MB = 1000,
    COLLECTIONS_BEFORE_SHRINKING = 32,
    STRESS_PERIOD_MINIMUM = 16,
    STRESS_PERIOD_MAXIMUM = 20000,
    STRESS_FULL_PERIOD = 32,
};

static struct {
    int64_t started;
    double young_share; /* of the run time, smoothed */
    uint32_t cheap_collections;
    size_t live;          /* after the last full collection */
    bool promotions_last; /* most of what was promoted before that one was still alive */
    bool is_building;     /* so, and most of eden survived the last young one too */
    bool kept_soft;
    uint32_t stress_allocations;
} policy;

static size_t eden_floor(void)
{
    return options.heap_young ?: MAX(EDEN_INITIAL, options.heap_initial / 4);
}

/* While a program builds up data, all of eden is copied however large it is. Then its size saves
 * no time, and counts twice in the peak. */
static size_t eden_ceiling(void)
{
    size_t affordable = policy.is_building ? MAX(EDEN_AFFORDABLE / 2, heap_tenured() / 32)
                                           : MAX(EDEN_AFFORDABLE, heap_tenured());
    return MIN(MIN(MAX(affordable, eden_floor()), EDEN_MAXIMUM), heap.maximum / 4);
}

static void set_eden_capacity(size_t capacity)
{
    capacity = MIN(MAX(capacity, eden_floor()), eden_ceiling());
    /* The first EDEN_MINIMUM bytes are small pages; the rest is whole huge ones. */
    heap.eden_capacity =
        EDEN_MINIMUM + align_down(MAX(capacity, EDEN_MINIMUM) - EDEN_MINIMUM, HUGE_PAGE_SIZE);
    heap.survivor_capacity = MIN(heap.eden_capacity / 4, SURVIVOR_MAXIMUM);
}

static void set_full_threshold(double growth)
{
    size_t live = heap_tenured();
    size_t headroom = MAX((size_t)((double)live * growth), TENURED_HEADROOM + heap.eden_capacity);
    heap.full_threshold = MAX(live + headroom, options.heap_initial);
}

void policy_initialize(void)
{
    policy.started = clock_monotonic_ns();
    heap.tenuring_age = TENURING_AGE_MAXIMUM;
    set_eden_capacity(EDEN_INITIAL);
    set_full_threshold(1);
}

/* The share of the time since the previous collection of this kind that this one took. */
static double time_share(CollectionKind kind, int64_t start, int64_t end)
{
    int64_t previous = heap.totals[kind].last_end ?: policy.started;
    return (double)(end - start) / (double)(end - previous + 1);
}

static void note_survival(CollectionKind kind, size_t used_before, size_t new_before)
{
    bool most_survived = used_before - MIN(heap_used(), used_before) < new_before / 2;
    if (kind == COLLECTION_YOUNG) {
        policy.is_building = policy.promotions_last && most_survived;
    } else {
        policy.promotions_last = most_survived;
        policy.live = heap_used();
    }
}

/* The bigger eden is, the more time doubling it must stand to save: 2% at 8 MB, 9% at 64 MB. */
static void resize_nursery(double share)
{
    policy.young_share = (policy.young_share + share) / 2;
    double tolerated = 0.01 + MIN((double)heap.eden_capacity / (800 * MB), 0.12);
    bool is_cheap = policy.young_share < tolerated / 8;
    policy.cheap_collections = is_cheap ? policy.cheap_collections + 1 : 0;

    /* Survivors that fill their space are long-lived, and copying them again would be a waste. */
    bool is_crowded = space_used(&heap.survivors) > heap.survivor_capacity / 2;
    heap.tenuring_age = is_crowded ? 1 : MIN(heap.tenuring_age + 1, TENURING_AGE_MAXIMUM);

    if (policy.young_share > tolerated) {
        set_eden_capacity(2 * heap.eden_capacity);
    } else if (policy.cheap_collections >= COLLECTIONS_BEFORE_SHRINKING) {
        policy.cheap_collections = 0;
        set_eden_capacity(heap.eden_capacity / 2);
    }
}

static void give_back_memory(bool all)
{
    space_trim(&heap.eden, heap.eden_capacity);
    space_trim(&heap.survivors, all ? 0 : heap.survivor_capacity);
    space_trim(&heap.reserve, all ? 0 : heap.survivor_capacity);
    space_trim(&heap.old, all ? options.heap_initial : heap.full_threshold);
}

static void collect_fully(Effort effort, int64_t soft_clock)
{
    size_t free_mb = (heap.maximum - MIN(heap_tenured(), heap.maximum)) / MB;
    CompactionPlan plan = {
        .soft_cutoff = effort == EFFORT_LAST_RESORT
                           ? SOFT_CLEAR_ALL
                           : soft_clock - (int64_t)free_mb * SOFT_MILLISECONDS_PER_FREE_MB,
        .moves_large = effort == EFFORT_FREEZE,
        .large_keep = effort == EFFORT_FULL ? MIN(heap_tenured(), heap.maximum / 8) : 0,
    };
    policy.kept_soft = mark_and_compact(&plan);
}

static void log_collection(CollectionKind kind, const char *cause, size_t used_before)
{
    const CollectionTotals *totals = &heap.totals[kind];
    uint64_t number = collection_count() - 1;
    printf("[%.3fs][info][gc] GC(%llu) Pause %s (%s) %zuM->%zuM(%zuM) %.3fms\n",
           (double)(totals->last_end - policy.started) / 1e9, (unsigned long long)number,
           kind == COLLECTION_YOUNG ? "Young" : "Full", cause, used_before / MB, heap_used() / MB,
           heap_committed() / MB, (double)(totals->last_end - totals->last_start) / 1e6);
    fflush(stdout);
}

void policy_collect(Effort effort, const char *cause)
{
    CollectionKind kind = effort == EFFORT_YOUNG ? COLLECTION_YOUNG : COLLECTION_FULL;
    for (Thread *thread = threads_first(); thread; thread = thread->next)
        heap_retire_thread(thread);
    if (options.verify_heap)
        heap_check("before a collection");
    statistics_note_peaks();
    size_t used_before = heap_used();
    size_t new_before = kind == COLLECTION_YOUNG ? space_used(&heap.eden)
                                                 : used_before - MIN(policy.live, used_before);

    int64_t start = clock_monotonic_ns(), soft_clock = discovery_advance_clock();
    if (kind == COLLECTION_YOUNG)
        scavenge();
    else
        collect_fully(effort, soft_clock);
    int64_t end = clock_monotonic_ns();

    note_survival(kind, used_before, new_before);
    double share = time_share(kind, start, end);
    if (kind == COLLECTION_YOUNG)
        resize_nursery(share);
    else
        set_full_threshold(MIN(0.4 + 8 * share, 1.5));
    give_back_memory(effort > EFFORT_FULL);

    statistics_note_collection(kind, start, end);
    if (options.log_gc)
        log_collection(kind, cause, used_before);
    if (options.verify_heap)
        heap_check("after a collection");
}

bool policy_wants_full(void)
{
    return heap_tenured() > heap.full_threshold || heap_room() < heap.eden_capacity / 2;
}

bool policy_large_is_due(size_t size)
{
    return heap.large_fresh && heap.large_fresh + size > MAX(heap.eden_capacity, LARGE_ALLOWANCE);
}

bool policy_is_starved(void)
{
    return heap_room() < heap.maximum / 64;
}

bool policy_has_last_resort(void)
{
    return policy.kept_soft;
}

/* The period lengthens as the run goes on: start-up is tested densely, and long programs end. */
bool policy_stress_is_due(Effort *effort)
{
    uint64_t count = collection_count();
    uint64_t period = MIN(STRESS_PERIOD_MINIMUM + count / 4, STRESS_PERIOD_MAXIMUM + count % 61);
    if (FETCH_ADD(&policy.stress_allocations, 1) < period)
        return false;
    STORE_RELAXED(&policy.stress_allocations, 0);
    *effort = (count + 1) % STRESS_FULL_PERIOD ? EFFORT_YOUNG : EFFORT_FULL;
    return true;
}
