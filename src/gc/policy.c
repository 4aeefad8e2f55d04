#include "gc/policy.h"

#include <malloc.h>

#include "gc/discovery.h"
#include "gc/heap.h"
#include "gc/limits.h"
#include "gc/sizing.h"
#include "gc/workers.h"
#include "model/events.h"
#include "model/log.h"
#include "model/upcalls.h"

#define LARGE_ALLOWANCE (8 * MB)
#define METASPACE_HEADROOM (64 * MB)
#define MARKED_PER_WORKER (4 * MB)
#define TRIMMING_STEP (16 * MB)
#define WORTH_GIVING_BACK (64 * MB)
#define PREFAULTED_MINIMUM (64 * MB)
#define STRESS_CHECKED_SIZE (8 * MB)

enum {
    SOFT_MILLISECONDS_PER_FREE_MB = 1000,
    PROBE_PATIENCE = 50, /* in multiples of what the probe would cost */
    PROBE_BACKOFF_MAXIMUM = 4,
    STRESS_PERIOD_MINIMUM = 16,
    STRESS_PERIOD_MAXIMUM = 20000,
    STRESS_FULL_PERIOD = 32,
    STRESS_CHECKED_COUNT = 2048,
};

typedef struct {
    int64_t wall_ns;
    int64_t process_ns;
} Instant;

typedef struct {
    int64_t wall_ns;
    int64_t thread_ns;
} Start;

static struct {
    int64_t started;
    Instant last_end[COLLECTION_KINDS];
    double full_ns_per_byte; /* that survived the last full collection */
    uint32_t fruitless_probes;
    uint64_t count_when_probed; /* of collections, at the last call of heap_probe */
    size_t least_resident;      /* of the process, since the last probe that collected */
    size_t metaspace_threshold;
    size_t resident_when_trimmed;
    bool kept_soft;
    uint32_t stress_allocations;
} policy;

/* Eden's size depends on what the heap is allowed, and that on eden's size. */
static void fit_limits(void)
{
    limits_update();
    size_t eden_before = heap.eden_capacity;
    sizing_fit_nursery();
    if (heap.eden_capacity != eden_before)
        limits_update();
}

void policy_initialize(void)
{
    policy.started = clock_monotonic_ns();
    policy.last_end[COLLECTION_YOUNG].wall_ns = policy.started;
    policy.last_end[COLLECTION_FULL].wall_ns = policy.started;
    policy.metaspace_threshold = METASPACE_HEADROOM;
    sizing_initialize();
    fit_limits();
}

/* By the wall clock, a busy machine would make a pause seem dear and an idle program make it seem
 * cheap. But threads that run side by side all wait for it, so their time counts only once. */
static Cost finish_timing(CollectionKind kind, Start start)
{
    Instant previous = policy.last_end[kind], end = {clock_monotonic_ns(), clock_process_ns()};
    policy.last_end[kind] = end;
    int64_t interval_ns = MIN(end.wall_ns - previous.wall_ns, end.process_ns - previous.process_ns);
    return (Cost){.pause_ns = clock_thread_ns() - start.thread_ns,
                  .interval_ns = MAX(interval_ns, 1),
                  .wall_ns = end.wall_ns - start.wall_ns};
}

static bool is_worth_giving_back(size_t size)
{
    return size > options.heap_initial + WORTH_GIVING_BACK;
}

/* The C library keeps what the compiler has freed, which matters as the heap nears a new peak. */
static void trim_malloc(bool always)
{
    size_t resident = heap_resident(), before = policy.resident_when_trimmed;
    if (!always && resident < MAX(before + before / 8, TRIMMING_STEP))
        return;
    policy.resident_when_trimmed = resident;
    malloc_trim(0);
}

/* What the old space will take before the next full collection. */
static size_t old_space_limit(void)
{
    size_t limit = MIN(heap.full_threshold, heap.allowed);
    return limit - MIN(heap.large_used, limit);
}

/* Clearing new pages is much of a pause that promotes. A small heap is not worth the memory. */
static void prepare_for_promotion(size_t expected)
{
    size_t size = space_used(&heap.old) + expected;
    if (size >= PREFAULTED_MINIMUM && size + HUGE_PAGE_SIZE <= old_space_limit())
        heap_prefault_old(size);
}

static void give_back_memory(bool all)
{
    space_trim(&heap.eden, all ? MIN(heap.eden_capacity, EDEN_INITIAL) : heap.eden_capacity);
    space_trim(&heap.survivors, all ? 0 : heap.survivor_capacity);
    space_trim(&heap.reserve, all ? 0 : heap.survivor_capacity);
    space_trim(&heap.old, all ? options.heap_initial : old_space_limit());
    trim_malloc(all);
}

static void collect_young(Start start)
{
    size_t aged = space_used(&heap.survivors);
    ScavengeResult result = scavenge(sizing_young_workers());
    sizing_after_young(finish_timing(COLLECTION_YOUNG, start), aged, result);
}

static void collect_fully(Start start, Effort effort, int64_t soft_clock)
{
    size_t used_before = heap_used();
    size_t free_mb = (heap.allowed - MIN(heap_tenured(), heap.allowed)) / MB;
    CompactionPlan plan = {
        .soft_cutoff = effort == EFFORT_LAST_RESORT
                           ? SOFT_CLEAR_ALL
                           : soft_clock - (int64_t)free_mb * SOFT_MILLISECONDS_PER_FREE_MB,
        .moves_large = effort == EFFORT_FREEZE,
        .large_keep = effort == EFFORT_FULL ? heap_tenured() / 4 : 0,
        .workers = workers_for(heap_used(), options.stress_gc ? KB : MARKED_PER_WORKER),
    };
    policy.kept_soft = mark_and_compact(&plan);

    Cost cost = finish_timing(COLLECTION_FULL, start);
    policy.full_ns_per_byte = (double)cost.pause_ns / (double)MAX(heap_used(), WORTH_GIVING_BACK);
    policy.metaspace_threshold = metaspace_in_use() + METASPACE_HEADROOM;
    sizing_after_full(cost, used_before);
}

static void log_collection(CollectionKind kind, const char *cause, size_t used_before)
{
    const CollectionTotals *totals = &heap.totals[kind];
    uint64_t number = collection_count() - 1;
    log_line(LOG_GC, "[%.3fs][info][gc] GC(%llu) Pause %s (%s) %zuM->%zuM(%zuM) %.3fms",
             (double)(totals->last_end - policy.started) / 1e9, (unsigned long long)number,
             kind == COLLECTION_YOUNG ? "Young" : "Full", cause, used_before / MB, heap_used() / MB,
             heap_committed() / MB, (double)(totals->last_end - totals->last_start) / 1e6);
}

/* Under stress, checks thin out as the heap and the run grow, or the time would go as their
 * product. An odd period meets the full collections too. */
static bool is_check_due(void)
{
    uint64_t count = collection_count();
    uint64_t period = (heap_used() / STRESS_CHECKED_SIZE + 1) * (count / STRESS_CHECKED_COUNT + 1);
    return options.verify_heap && (!options.stress_gc || count % (2 * period - 1) == 0);
}

void policy_collect(Effort effort, const char *cause)
{
    CollectionKind kind = effort == EFFORT_YOUNG ? COLLECTION_YOUNG : COLLECTION_FULL;
    EVENT_SPAN(EVENT_COLLECT, NULL, kind == COLLECTION_YOUNG ? "young" : "full");
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        heap_retire_thread(thread);
        thread->tlab_size /= 4;
    }
    bool is_checked = is_check_due();
    if (is_checked)
        heap_check("before a collection");
    statistics_note_start(kind, cause);
    size_t used_before = heap_used(), old_before = space_used(&heap.old);

    Start start = {clock_monotonic_ns(), clock_thread_ns()};
    int64_t soft_clock = discovery_advance_clock();
    if (kind == COLLECTION_YOUNG)
        collect_young(start);
    else
        collect_fully(start, effort, soft_clock);
    if (effort == EFFORT_LAST_RESORT)
        sizing_shrink_nursery();
    fit_limits();
    give_back_memory(effort > EFFORT_FULL);
    if (kind == COLLECTION_YOUNG)
        prepare_for_promotion(space_used(&heap.old) - old_before);

    if (is_worth_giving_back(heap_resident() + metaspace_in_use()))
        runtime_watch_heap();

    statistics_note_collection(kind, cause, start.wall_ns, clock_monotonic_ns());
    if (options.log_gc)
        log_collection(kind, cause, used_before);
    if (is_checked)
        heap_check("after a collection");
}

MAY_GC void policy_stop_and_collect(Thread *self, Effort effort, const char *cause)
{
    safepoint_begin(self);
    policy_collect(effort, cause);
    safepoint_end(self);
    if (heap_has_pending_references())
        jdk_references_pending(self);
}

/* Then eden's pages can go too, and whatever dead objects hold outside the heap. */
static bool has_fallen_idle_after_growing(void)
{
    bool is_idle = EXCHANGE(&policy.count_when_probed, collection_count()) == collection_count();
    size_t resident = os_resident_memory();
    policy.least_resident = MIN(policy.least_resident, resident);
    return is_idle && is_worth_giving_back(resident - policy.least_resident);
}

/* Probes come ever more rarely while they find little. */
MAY_GC void heap_probe(Thread *self)
{
    size_t before = heap_tenured();
    double cost_ns = policy.full_ns_per_byte * (double)before;
    double patience_ns = MAX(PROBE_PATIENCE * cost_ns, HEAP_PROBE_PERIOD_NS);
    int64_t waited_ns = clock_monotonic_ns() - policy.last_end[COLLECTION_FULL].wall_ns;
    bool is_worthwhile = has_fallen_idle_after_growing() || is_worth_giving_back(before);
    if (!is_worthwhile || (double)waited_ns < patience_ns * (1 << policy.fruitless_probes))
        return;
    policy_stop_and_collect(self, EFFORT_REQUESTED, "Periodic Collection");
    policy.least_resident = os_resident_memory();
    bool is_fruitless = heap_tenured() > before - before / 4;
    policy.fruitless_probes =
        is_fruitless ? MIN(policy.fruitless_probes + 1, PROBE_BACKOFF_MAXIMUM) : 0;
}

bool policy_wants_full(void)
{
    return heap_tenured() > heap.full_threshold || heap_room() < heap.eden_capacity / 2 ||
           metaspace_in_use() > policy.metaspace_threshold;
}

bool policy_large_is_due(size_t size)
{
    return heap.large_fresh && heap.large_fresh + size > MAX(heap.eden_capacity, LARGE_ALLOWANCE);
}

bool policy_is_starved(void)
{
    return heap_room() <= heap.allowed / 64;
}

bool policy_has_last_resort(void)
{
    return policy.kept_soft || sizing_can_shrink_nursery();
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
