/* Monitors, parking and safepoints on real threads, over a heap of bare object headers. */
#include <sched.h>
#include <setjmp.h>

#include "base/os.h"
#include "model/vm.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

#include <cmocka.h>

enum { OBJECTS = 200, WORKERS = 4, ENTRIES = 20000, TURNS = 300 };

static ObjectHeader objects[1 + OBJECTS];
static uint32_t running_workers;
static uint32_t counters[1 + OBJECTS];

static Ref object(uint32_t number)
{
    return (Ref){number};
}

static uint32_t lock_state(uint32_t number)
{
    return objects[number].status & STATUS_LOCK_MASK;
}

static void pass_safepoint(Thread *self)
{
    safepoint_begin(self);
    safepoint_end(self);
}

static void start_workers(ThreadBody body, uintptr_t count)
{
    memset(counters, 0, sizeof counters);
    running_workers = (uint32_t)count;
    for (uintptr_t i = 0; i < count; i++)
        assert_true(thread_start_helper("worker", body, (void *)i));
}

/* Safepoints deflate monitors under the workers' feet. */
static void await_workers(Thread *self)
{
    while (LOAD_ACQUIRE(&running_workers) > 0) {
        pass_safepoint(self);
        sched_yield();
    }
    pass_safepoint(self);
}

static void direct_reentry_stays_thin(void **state)
{
    Thread *self = *state;
    for (int i = 0; i < 100; i++)
        monitor_enter(self, object(1));
    assert_int_equal(lock_state(1), STATUS_THIN_LOCKED);
    for (int i = 0; i < 100; i++)
        assert_true(monitor_exit(self, object(1)));
    assert_int_equal(lock_state(1), STATUS_UNLOCKED);
    assert_false(monitor_exit(self, object(1)));
}

static void indirect_reentry_inflates_until_idle(void **state)
{
    Thread *self = *state;
    for (uint32_t i = 0; i < 2 * OBJECTS; i++)
        monitor_enter(self, object(1 + i % OBJECTS));
    for (uint32_t number = 1; number <= OBJECTS; number++) {
        assert_true(monitor_exit(self, object(number)));
        pass_safepoint(self);
        assert_int_equal(lock_state(number), STATUS_INFLATED);
        assert_true(monitor_is_held(self, object(number)));
        assert_true(monitor_exit(self, object(number)));
        assert_false(monitor_is_held(self, object(number)));
        pass_safepoint(self);
        assert_int_equal(lock_state(number), STATUS_UNLOCKED);
    }
}

static void count_under_locks(Thread *self, UNUSED void *argument)
{
    for (uint32_t i = 0; i < ENTRIES; i++) {
        uint32_t number = 1 + i % 2;
        monitor_enter(self, object(number));
        uint32_t seen = counters[number];
        if (i % 1000 == 0)
            sched_yield();
        safepoint_poll(self);
        counters[number] = seen + 1;
        CHECK(monitor_exit(self, object(number)));
    }
    FETCH_ADD(&running_workers, -1);
}

static void monitors_exclude(void **state)
{
    start_workers(count_under_locks, WORKERS);
    await_workers(*state);
    assert_int_equal(counters[1] + counters[2], WORKERS * ENTRIES);
    assert_int_equal(lock_state(1), STATUS_UNLOCKED);
}

/* Every other worker's waits also time out. */
static void take_turns(Thread *self, void *argument)
{
    uintptr_t me = (uintptr_t)argument;
    for (int i = 0; i < TURNS; i++) {
        monitor_enter(self, object(1));
        while (counters[1] % WORKERS != me)
            monitor_wait(self, object(1), (int64_t)(me % 2));
        counters[1]++;
        monitor_notify(self, object(1), true);
        CHECK(monitor_exit(self, object(1)));
    }
    FETCH_ADD(&running_workers, -1);
}

static void no_notification_is_lost(void **state)
{
    start_workers(take_turns, WORKERS);
    await_workers(*state);
    assert_int_equal(counters[1], WORKERS * TURNS);
}

static void park_in_turn(Thread *self, void *argument)
{
    static Thread *players[2];
    uintptr_t me = (uintptr_t)argument;
    (void)EXCHANGE(&players[me], self);
    for (int i = 0; i < TURNS; i++) {
        while (FETCH_ADD(&counters[1], 0) % 2 != me)
            thread_park(self, NO_DEADLINE);
        FETCH_ADD(&counters[1], 1);
        Thread *other = LOAD_ACQUIRE(&players[1 - me]);
        if (other)
            thread_unpark(other);
    }
    FETCH_ADD(&running_workers, -1);
}

static void no_unpark_is_lost(void **state)
{
    start_workers(park_in_turn, 2);
    await_workers(*state);
    assert_int_equal(counters[1], 2 * TURNS);
}

static void permits_do_not_add_up(void **state)
{
    Thread *self = *state;
    thread_unpark(self);
    thread_unpark(self);
    thread_park(self, NO_DEADLINE);
    int64_t deadline = deadline_after(1, 1000 * 1000);
    thread_park(self, deadline);
    assert_true(clock_monotonic_ns() >= deadline);
}

static void count_until_told(Thread *self, UNUSED void *argument)
{
    while (!LOAD_ACQUIRE(&counters[2])) {
        FETCH_ADD(&counters[1], 1);
        safepoint_poll(self);
    }
    FETCH_ADD(&running_workers, -1);
}

static void safepoints_stop_threads_but_never_starve_them(void **state)
{
    Thread *self = *state;
    start_workers(count_until_told, WORKERS);
    for (uint32_t progress = 0, last = 0; progress < 50;) {
        safepoint_begin(self);
        uint32_t seen = LOAD_ACQUIRE(&counters[1]);
        sched_yield();
        assert_int_equal(LOAD_ACQUIRE(&counters[1]), seen);
        safepoint_end(self);
        progress += seen != last;
        last = seen;
    }
    STORE_RELEASE(&counters[2], 1);
    await_workers(self);
}

static int attach(void **state)
{
    heap_base = (char *)objects;
    options.cpu_count = (uint32_t)os_cpu_count();
    *state = thread_attach();
    return *state ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_reentry_stays_thin),
        cmocka_unit_test(indirect_reentry_inflates_until_idle),
        cmocka_unit_test(monitors_exclude),
        cmocka_unit_test(no_notification_is_lost),
        cmocka_unit_test(no_unpark_is_lost),
        cmocka_unit_test(permits_do_not_add_up),
        cmocka_unit_test(safepoints_stop_threads_but_never_starve_them),
    };
    return cmocka_run_group_tests(tests, attach, NULL);
}
