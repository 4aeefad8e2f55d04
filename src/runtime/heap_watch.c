/* heap_watch.c - the thread that lets a large heap shrink unasked. */
#include "base/os.h"
#include "gc/heap.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

static bool is_started;

static void watch(Thread *self, UNUSED void *argument)
{
    for (uint32_t never_woken = 0;;) {
        thread_enter_safe(self);
        futex_wait(&never_woken, 0, clock_monotonic_ns() + HEAP_PROBE_PERIOD_NS);
        thread_leave_safe(self);
        heap_probe(self);
    }
}

void runtime_watch_heap(void)
{
    is_started = is_started || thread_start_helper("Heap Watch", watch, NULL);
}
