/* compiler.c - what is compiled when: the queue, the compiler's thread, and the answer to a failed
 * speculation.
 *
 * A method's first code is quick, and it is compiled again if it stays hot (counters.h).
 *
 * Code that deoptimizes now and then is still right, so it stays in use. Only repeated traps ask
 * for new code, and by then the interpreter has seen more of the paths that were missing.
 */
#include "base/os.h"
#include "interp/profile.h"
#include "jit/counters.h"
#include "jit/history.h"
#include "jit/installed.h"
#include "jit/parse.h"
#include "jit/pipeline.h"
#include "jit/saved/class_index.h"
#include "jit/saved/saved.h"
#include "model/vm.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

enum {
    CALL_PERIOD = 300,
    LOOP_PERIOD = 3000,
    FIRST_CALLS = 16, /* about what it costs to install saved code */
    FIRST_TURNS = 160,
    UNHEEDED_REPORTS = 200, /* the smallest programs end before any code could pay */
    EARLY_CALL_PERIOD = 2,
    EARLY_LOOP_PERIOD = 30,
    FEW_INVOCATIONS = 3, /* a hot loop in such a method is a long one */
    TRAPS_TO_RECOMPILE = 8,
    TRAPS_TO_WITHDRAW = 200,
    FEW_TRAPS = 2,
    BURST_NS = 500000,
    REPROFILING_REPORTS = 3,
    MAX_RECOMPILATIONS = 40, /* after which code is kept, however often it deoptimizes */
    REPORT_HEAT = 16,        /* against one for a trap */
};

/* The counters are read this often, and ever less often while none moves. */
enum { SHORTEST_READING_NS = 4000000, LONGEST_READING_NS = 256000000 };

typedef struct {
    Method *method;
    int32_t loop_bci;
    uint32_t heat;
} Request;

static VECTOR(Request) queue;
static const Method *in_progress;
static enum { NOT_STARTED, STARTED, CANNOT_START } thread_state;

/* Futex words, which count requests made and requests served. */
static uint32_t requested, served;

static bool is_enabled(void)
{
    return !options.interpret_only && backend_exists();
}

/* A compilation that will serve many runs is worth making sooner. So once the hottest methods are
 * saved, the next runs add the warm ones. */
static uint32_t eagerness(void)
{
    static const uint8_t by_run[] = {1, 3, 6};
    if (options.prepare != PREPARE_NOTHING)
        return by_run[COUNT_OF(by_run) - 1];
    return saved_runs() < COUNT_OF(by_run) ? by_run[saved_runs()] : 1;
}

/* Until a method is hot, reports come at doubling counts, to look for saved code. */
static uint32_t next_period(uint64_t count, uint32_t first, uint32_t hot)
{
    if (count == 0)
        return first;
    return !is_enabled() ? INT32_MAX : count < hot ? (uint32_t)MIN(count, hot - count) : hot;
}

uint32_t jit_call_period(uint64_t calls)
{
    return options.compile_early ? EARLY_CALL_PERIOD : next_period(calls, FIRST_CALLS, CALL_PERIOD);
}

uint32_t jit_loop_period(uint32_t turns)
{
    return options.compile_early ? EARLY_LOOP_PERIOD : next_period(turns, FIRST_TURNS, LOOP_PERIOD);
}

/* ---- Requests. A method has one at a time. ---- */

static Request *request_for(const Method *method)
{
    VECTOR_FOR_EACH(request, &queue)
        if (request->method == method)
            return request;
    return NULL;
}

/* The caller holds the lock. */
static void enqueue(Method *method, int32_t loop_bci, uint32_t heat)
{
    Request *waiting = request_for(method);
    if (waiting)
        waiting->heat += heat;
    if (waiting || method == in_progress || history_peek(method)->not_compilable)
        return;
    VECTOR_PUSH(&queue, (Request){method, loop_bci, heat});
    FETCH_ADD(&requested, 1);
    if (!in_progress)
        futex_wake(&requested, 1);
}

/* ---- The thread ---- */

/* Exit never waits for the compiler, so a run that must save everything waits as it goes. */
static bool is_waited_for(void)
{
    return options.compile_early || options.wait_for_compiler || options.prepare != PREPARE_NOTHING;
}

MAY_GC static void wait_for_change(Thread *self, uint32_t *word, uint32_t seen, int64_t deadline_ns)
{
    thread_enter_safe(self);
    futex_wait(word, seen, deadline_ns);
    thread_leave_safe(self);
}

static Request take_hottest(void)
{
    MUTEX_GUARD(&compiler_lock);
    Request *hottest = queue.items;
    VECTOR_FOR_EACH(request, &queue)
        if (request->heat > hottest->heat)
            hottest = request;
    Request taken = {0};
    if (queue.count > 0) {
        taken = *hottest;
        *hottest = VECTOR_POP(&queue);
    }
    in_progress = taken.method;
    return taken;
}

/* First compilations come first: they gain far more. */
static void request_thorough(Method *method)
{
    history_of(method)->stays_hot = true;
    enqueue(method, NOT_A_LOOP, REPORT_HEAT / 2);
}

/* Returns when to call again. */
static int64_t read_counters_if_due(void)
{
    static int64_t due_ns, pause_ns;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns >= due_ns) {
        pause_ns = counters_read(request_thorough) ? 0 : MIN(2 * pause_ns, LONGEST_READING_NS);
        pause_ns = MAX(pause_ns, SHORTEST_READING_NS);
        due_ns = now_ns + pause_ns;
    }
    return counters_are_watched() ? due_ns : NO_DEADLINE;
}

static int64_t compile_ns;

int64_t jit_compile_time(void)
{
    return LOAD_RELAXED(&compile_ns);
}

static void serve_requests(Thread *self, UNUSED void *argument)
{
    for (;;) {
        int64_t deadline_ns = read_counters_if_due();
        installed_reclaim(self);
        uint32_t seen = LOAD_ACQUIRE(&requested);
        Request request = take_hottest();
        if (is_waited_for()) {
            FETCH_ADD(&served, 1);
            futex_wake(&served, WAKE_ALL);
        }
        if (!request.method) {
            wait_for_change(self, &requested, seen, deadline_ns);
            continue;
        }
        HANDLE_SCOPE(self);
        handle_new(self, request.method->owner->mirror);
        int64_t start_ns = clock_monotonic_ns();
        compile(self, request.method, request.loop_bci);
        FETCH_ADD(&compile_ns, clock_monotonic_ns() - start_ns);
    }
}

static bool is_pending(const Method *method)
{
    MUTEX_GUARD(&compiler_lock);
    return thread_state == STARTED && (method == in_progress || request_for(method));
}

/* Starts the thread if need be. */
MAY_GC static void see_request_served(Thread *self, const Method *method)
{
    if (LOAD_RELAXED(&thread_state) == NOT_STARTED && CAS(&thread_state, NOT_STARTED, STARTED) &&
        !thread_start_helper("Compiler", serve_requests, NULL))
        STORE_RELAXED(&thread_state, CANNOT_START);
    while (is_waited_for()) {
        uint32_t seen = LOAD_ACQUIRE(&served);
        if (!is_pending(method))
            return;
        wait_for_change(self, &served, seen, NO_DEADLINE);
    }
}

/* ---- The interpreter's reports ---- */

static bool is_excluded(Method *method)
{
    if (!options.compile_only)
        return false;
    MUTEX_GUARD(&compiler_lock);
    History *history = history_of(method);
    history->excluded = history->excluded || !method_matches(method, options.compile_only);
    return history->excluded;
}

static bool is_candidate(Method *method)
{
    return is_enabled() && method_can_be_parsed(method) && !history_peek(method)->not_compilable &&
           !is_excluded(method);
}

static bool skips_report(Method *method)
{
    if (history_peek(method)->reports_to_skip == 0)
        return false;
    history_of(method)->reports_to_skip--;
    return true;
}

static bool heeds_report(Method *method)
{
    static uint32_t unheeded;
    if (LOAD_RELAXED(&unheeded) < UNHEEDED_REPORTS && !options.compile_early) {
        FETCH_ADD(&unheeded, 1);
        return false;
    }
    if (!is_candidate(method))
        return false;
    saved_open();
    return true;
}

static bool has_code(const Method *method, int32_t loop_bci)
{
    MUTEX_GUARD(&compiler_lock);
    return installed_for(method, loop_bci);
}

/* Returns whether there is code for that entry now. Quick code needs the compiler's thread, to read
 * its counter. */
MAY_GC static bool find_code(Thread *self, Method *method, int32_t loop_bci)
{
    if (history_peek(method)->published && has_code(method, loop_bci))
        return true;
    bool was_watching = counters_are_watched();
    if (!saved_restore(self, method, loop_bci, EFFORT_QUICK))
        return false;
    if (!was_watching && counters_are_watched()) {
        FETCH_ADD(&requested, 1);
        futex_wake(&requested, 1);
        see_request_served(self, method);
    }
    return true;
}

/* Saved code that does not fit yet gets as long as the run that compiled it may have had. */
static bool is_hot(const Method *method, uint64_t count, uint32_t hot)
{
    if (count >= hot || options.compile_early)
        return true;
    bool has_lost_code = eagerness() > 1 && history_peek(method)->spent_versions;
    return (has_lost_code || count * eagerness() >= hot) && !saved_is_waiting(method);
}

void jit_method_is_hot(Thread *self, Method *method)
{
    if (!heeds_report(method))
        return;
    if (find_code(self, method, NOT_A_LOOP) ||
        !is_hot(method, profile_invocations(method), CALL_PERIOD))
        return;
    mutex_lock(&compiler_lock);
    if (!installed_for(method, NOT_A_LOOP) && !skips_report(method))
        enqueue(method, NOT_A_LOOP, REPORT_HEAT);
    mutex_unlock(&compiler_lock);
    see_request_served(self, method);
}

static uint32_t loop_entry(const Method *method, uint32_t bci)
{
    MUTEX_GUARD(&compiler_lock);
    const Installed *installed = installed_for(method, (int32_t)bci);
    return installed ? backend_entry(installed->code) : 0;
}

/* Most hot loops are short, and it is enough to compile their method. One that is still being
 * interpreted after that is long. */
uint32_t jit_loop_is_hot(Thread *self, Method *method, uint32_t bci, uint32_t turns)
{
    if (!heeds_report(method))
        return 0;
    if (profile_invocations(method) > 1)
        find_code(self, method, NOT_A_LOOP);
    find_code(self, method, (int32_t)bci);
    if (!is_hot(method, turns, LOOP_PERIOD))
        return loop_entry(method, bci);
    mutex_lock(&compiler_lock);
    bool has_entry = installed_for(method, NOT_A_LOOP);
    if (!installed_for(method, (int32_t)bci)) {
        bool is_long = has_entry || profile_invocations(method) <= FEW_INVOCATIONS;
        if (!skips_report(method))
            enqueue(method, is_long ? (int32_t)bci : NOT_A_LOOP, 2 * REPORT_HEAT);
    } else if (!has_entry && profile_invocations(method) > FEW_INVOCATIONS) {
        enqueue(method, NOT_A_LOOP, REPORT_HEAT);
    }
    mutex_unlock(&compiler_lock);
    see_request_served(self, method);
    return loop_entry(method, bci);
}

/* ---- Failed speculations ---- */

/* Such a trap leaves a whole loop to the interpreter, and has nothing to learn from it. */
static bool is_about_whole_loop(DeoptReason reason)
{
    return reason == REASON_LOOP_PREDICATE || reason == REASON_LOOP_RANGE ||
           reason == REASON_LOOP_LIMIT || reason == REASON_FAULT;
}

static uint16_t *recompilations_of(const Installed *installed)
{
    History *history = history_of(installed->method);
    return installed->loop_bci == NOT_A_LOOP ? &history->recompilations
                                             : &history->loop_recompilations;
}

/* Traps that come thick and fast mean that the program has changed its ways. Then the interpreter
 * takes over for a while, so that the new paths weigh in the profile. It always does from restored
 * code, as there may be a later version. */
static void replace(Installed *installed, DeoptReason reason)
{
    Method *method = installed->method;
    *recompilations_of(installed) += !installed->is_restored;
    if (installed->loop_bci != NOT_A_LOOP || installed->is_restored || options.compile_early) {
        installed_withdraw(installed);
    } else if (!is_about_whole_loop(reason) &&
               clock_monotonic_ns() - installed->first_trap_ns < BURST_NS) {
        history_of(method)->reports_to_skip = REPROFILING_REPORTS;
        installed_withdraw(installed);
    } else {
        enqueue(method, NOT_A_LOOP, REPORT_HEAT);
    }
}

/* Nothing is gained by entering a loop's code again, only to leave it the same way. Nor by keeping
 * code when better is already saved, or would now be saved for many runs. */
static uint32_t patience_with(const Installed *installed)
{
    bool is_impatient = installed->loop_bci != NOT_A_LOOP || options.compile_early ||
                        eagerness() > 1 ||
                        (installed->is_restored && saved_is_waiting(installed->method));
    return is_impatient ? FEW_TRAPS : TRAPS_TO_RECOMPILE;
}

static void print_deoptimization(uint32_t id, const Method *method, uint32_t bci,
                                 DeoptReason reason)
{
    printf("%5u deoptimized in %s.%s @%u: %s\n", id, method->owner->name, method->name, bci,
           deopt_reason_name(reason));
}

void jit_deoptimized(uint32_t id, Method *method, uint32_t bci, DeoptReason reason)
{
    if (reason == REASON_STRESS && options.print_compilation)
        print_deoptimization(id, method, bci, reason);
    if (reason == REASON_INVALIDATED || reason == REASON_STRESS)
        return;
    MUTEX_GUARD(&compiler_lock);
    /* New code helps only once: it has no vector loop, whose fault may start the loop afresh. */
    if (reason == REASON_FAULT && history_failures_at(method, bci) >> reason & 1)
        return;
    history_add_failure(method, bci, reason);
    Installed *installed = installed_with_id(id);
    if (!installed || installed->withdrawn || *recompilations_of(installed) >= MAX_RECOMPILATIONS)
        return;
    if (installed->traps++ == 0)
        installed->first_trap_ns = clock_monotonic_ns();
    uint32_t patience = patience_with(installed);
    if (is_about_whole_loop(reason))
        installed->traps = MAX(installed->traps, patience);
    if (options.print_compilation && installed->traps <= patience)
        print_deoptimization(id, method, bci, reason);
    if (installed->traps == patience || (installed->traps > patience && installed->is_restored)) {
        replace(installed, reason);
    } else if (installed->traps >= TRAPS_TO_WITHDRAW) {
        installed_withdraw(installed);
    } else if (installed->traps > patience) {
        enqueue(installed->method, NOT_A_LOOP, 1);
    }
}

void jit_forget_unloading(void)
{
    for (uint32_t i = queue.count; i-- > 0;) {
        if (queue.items[i].method->owner->flags & CLASS_UNLOADING) {
            Request last = VECTOR_POP(&queue);
            queue.items[i] = last;
        }
    }
    installed_forget_unloading();
    counters_forget_unloading();
    class_index_forget_unloading();
}
