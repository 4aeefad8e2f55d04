/* monitors.c - entering, leaving, waiting and notifying.
 *
 *     UNLOCKED <--enter, exit--> THIN_LOCKED
 *         ^                          | contended, waited on, or entered again not directly
 *         +---idle at a safepoint--- INFLATED
 */
#include "runtime/monitors.h"

#include "runtime/exceptions.h"
#include "runtime/monitor_table.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

enum { INITIAL_LOCK_STACK = 15 };

/* ---- The lock stack ---- */

static void lock_stack_resize(Thread *thread, Ref *block, size_t count, size_t capacity)
{
    block = xrealloc(block, (capacity + 1) * sizeof *block);
    block[0] = REF_NULL;
    thread->lock_base = block + 1;
    thread->lock_top = thread->lock_base + count;
    thread->lock_end = thread->lock_base + capacity;
}

void lock_stack_create(Thread *thread)
{
    lock_stack_resize(thread, NULL, 0, INITIAL_LOCK_STACK);
}

void lock_stack_destroy(Thread *thread)
{
    free(thread->lock_base - 1);
}

void lock_stack_push(Thread *self, Ref object)
{
    if (UNLIKELY(self->lock_top == self->lock_end)) {
        size_t count = (size_t)(self->lock_top - self->lock_base);
        lock_stack_resize(self, self->lock_base - 1, count, 2 * count);
    }
    *self->lock_top++ = object;
}

/* Returns the newest entry for the object, or NULL. */
static Ref *lock_stack_find(const Thread *thread, Ref object)
{
    for (Ref *entry = thread->lock_top; entry-- != thread->lock_base;) {
        if (ref_equals(*entry, object))
            return entry;
    }
    return NULL;
}

bool monitor_is_held(const Thread *thread, Ref object)
{
    return !ref_equals(thread->blocked_on, object) && lock_stack_find(thread, object);
}

Thread *monitor_owner(Ref object)
{
    Thread *thread = threads_first();
    while (thread && !monitor_is_held(thread, object))
        thread = thread->next;
    return thread;
}

/* ---- Wait lists ---- */

static void list_append(WaitLink *list, Waiter *waiter)
{
    waiter->link = (WaitLink){list->previous, list};
    list->previous->next = &waiter->link;
    list->previous = &waiter->link;
}

static void list_remove(Waiter *waiter)
{
    waiter->link.previous->next = waiter->link.next;
    waiter->link.next->previous = waiter->link.previous;
}

static Waiter *list_take_first(WaitLink *list)
{
    if (list->next == list)
        return NULL;
    Waiter *first = (Waiter *)list->next;
    list_remove(first);
    return first;
}

/* ---- Entering and leaving ---- */

static uint32_t lock_state(Ref object)
{
    return LOAD_RELAXED(&object_header(object)->status) & STATUS_LOCK_MASK;
}

/* Fails only if the lock state is not `from`: a hash being set meanwhile does not count. */
static inline bool change_lock_state(Ref object, uint32_t from, uint32_t to)
{
    uint32_t *status = &object_header(object)->status;
    for (;;) {
        uint32_t seen = LOAD_RELAXED(status);
        if ((seen & STATUS_LOCK_MASK) != from)
            return false;
        if (CAS(status, seen, seen - from + to))
            return true;
    }
}

static bool spin_for_thin_lock(Ref object)
{
    for (uint32_t spins = spin_limit(); spins && lock_state(object) != STATUS_INFLATED; spins--) {
        spin_pause();
        if (change_lock_state(object, STATUS_UNLOCKED, STATUS_THIN_LOCKED))
            return true;
    }
    return false;
}

/* Looks ever more rarely, so that a busy owner keeps the cache line. */
static bool spin_for_mutex(Mutex *mutex)
{
    for (uint32_t pauses = 1;; pauses *= 2) {
        if (LOAD_RELAXED(&mutex->state) == MUTEX_FREE && mutex_try_lock(mutex))
            return true;
        if (pauses > spin_limit())
            return false;
        for (uint32_t i = 0; i < pauses; i++)
            spin_pause();
    }
}

MAY_GC static void acquire(Thread *self, Monitor *monitor)
{
    if (spin_for_mutex(&monitor->mutex))
        return;
    FETCH_ADD(&monitor->users, 1);
    self->blocked_on = monitor->object;
    Delay delay = thread_begin_delay(self, ACTIVITY_BLOCKED);
    safepoint_lock(self, &monitor->mutex);
    thread_end_delay(self, delay);
    self->blocked_on = REF_NULL;
    FETCH_ADD(&monitor->users, -1);
}

/* Whoever is woken marks the mutex contended again, so that the next is woken in turn. An OS thread
 * is woken as well as a virtual one, since it may be the carrier that the latter needs. */
static NOINLINE void wake_contenders(Monitor *monitor)
{
    futex_wake(&monitor->mutex.state, 1);
    MUTEX_GUARD(&monitor->unmounted_lock);
    Waiter *next = list_take_first(&monitor->unmounted);
    if (next) {
        next->state = WAITER_WOKEN;
        jdk_virtual_thread_unblock(next->virtual_thread);
    }
}

static void release(Monitor *monitor)
{
    Waiter *next = list_take_first(&monitor->notified);
    Thread *thread = next ? next->thread : NULL;
    if (next)
        STORE_RELEASE(&next->state, WAITER_WOKEN);
    if (EXCHANGE(&monitor->mutex.state, MUTEX_FREE) == MUTEX_CONTENDED)
        wake_contenders(monitor);
    if (thread)
        thread_wake(thread);
}

/* Returns the Monitor whose mutex is still to be taken, or NULL. */
static NOINLINE Monitor *enter_or_inflate(const Thread *self, Ref object)
{
    bool held = lock_stack_find(self, object);
    if (!held && spin_for_thin_lock(object))
        return NULL;
    Monitor *monitor = monitor_inflate(object);
    return held ? NULL : monitor;
}

static inline bool enter_quickly(const Thread *self, Ref object)
{
    return ref_equals(self->lock_top[-1], object) ||
           change_lock_state(object, STATUS_UNLOCKED, STATUS_THIN_LOCKED);
}

void monitor_enter(Thread *self, Ref object)
{
    if (!enter_quickly(self, object)) {
        Monitor *contended = enter_or_inflate(self, object);
        if (contended) {
            acquire(self, contended);
            object = contended->object;
        }
    }
    lock_stack_push(self, object);
}

bool monitor_try_enter(Thread *self, Ref object)
{
    Monitor *contended = enter_quickly(self, object) ? NULL : enter_or_inflate(self, object);
    if (contended && !mutex_try_lock(&contended->mutex))
        return false;
    lock_stack_push(self, object);
    return true;
}

static NOINLINE bool exit_slowly(Thread *self, Ref object)
{
    Ref *entry = lock_stack_find(self, object);
    if (!entry)
        return false;
    self->lock_top--;
    memmove(entry, entry + 1, (size_t)(self->lock_top - entry) * sizeof *entry);
    if (!lock_stack_find(self, object) &&
        !change_lock_state(object, STATUS_THIN_LOCKED, STATUS_UNLOCKED))
        release(monitor_inflate(object));
    return true;
}

bool monitor_exit(Thread *self, Ref object)
{
    Ref *top = self->lock_top;
    if (LIKELY(ref_equals(top[-1], object)) &&
        (ref_equals(top[-2], object) ||
         change_lock_state(object, STATUS_THIN_LOCKED, STATUS_UNLOCKED))) {
        self->lock_top--;
        return true;
    }
    return exit_slowly(self, object);
}

void monitors_exit_all(Thread *self)
{
    while (self->lock_top != self->lock_base)
        CHECK(monitor_exit(self, self->lock_top[-1]));
}

/* ---- Virtual threads that are unmounted meanwhile ---- */

struct MonitorWaiter {
    Waiter for_notification; /* in the monitor's `waiting` */
    Waiter for_mutex;        /* in its `unmounted` */
    Monitor *monitor;
    bool has_waited;
    bool has_mutex;
};

MonitorWaiter *monitor_waiter_new(Thread *self, Ref object)
{
    MonitorWaiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (MonitorWaiter){
        .for_notification.state = WAITER_WOKEN,
        .for_mutex.state = WAITER_WOKEN,
        .monitor = monitor_inflate(object),
    };
    FETCH_ADD(&waiter->monitor->users, 1);
    if (!lock_stack_find(self, object))
        lock_stack_push(self, object);
    self->blocked_on = object;
    return waiter;
}

void monitor_waiter_free(Thread *self, MonitorWaiter *waiter)
{
    self->blocked_on = REF_NULL;
    FETCH_ADD(&waiter->monitor->users, -1);
    free(waiter);
}

void monitor_waiter_wait(Thread *self, MonitorWaiter *waiter, int64_t milliseconds)
{
    waiter->has_waited = true;
    waiter->for_notification = (Waiter){.virtual_thread = self->current, .state = WAITER_WAITING};
    list_append(&waiter->monitor->waiting, &waiter->for_notification);
    jdk_virtual_thread_waits(self->current, milliseconds);
    release(waiter->monitor);
}

bool monitor_waiter_try(MonitorWaiter *waiter)
{
    return waiter->has_mutex = spin_for_mutex(&waiter->monitor->mutex);
}

/* Returns false if the mutex was free, and is now the caller's. The waiter may be queued already,
 * since a thread is also resumed for other reasons. */
static bool queue_for_mutex(MonitorWaiter *waiter, Ref virtual_thread)
{
    Monitor *monitor = waiter->monitor;
    MUTEX_GUARD(&monitor->unmounted_lock);
    if (EXCHANGE(&monitor->mutex.state, MUTEX_CONTENDED) == MUTEX_FREE)
        return false;
    if (waiter->for_mutex.state == WAITER_WOKEN) {
        waiter->for_mutex = (Waiter){.virtual_thread = virtual_thread, .state = WAITER_WAITING};
        list_append(&monitor->unmounted, &waiter->for_mutex);
    }
    return true;
}

bool monitor_waiter_queue(Thread *self, MonitorWaiter *waiter)
{
    waiter->has_mutex = !queue_for_mutex(waiter, self->current);
    if (!waiter->has_mutex)
        jdk_virtual_thread_blocks(self->current);
    return !waiter->has_mutex;
}

static void leave_queue(MonitorWaiter *waiter)
{
    Monitor *monitor = waiter->monitor;
    MUTEX_GUARD(&monitor->unmounted_lock);
    if (waiter->for_mutex.state != WAITER_WOKEN)
        list_remove(&waiter->for_mutex);
    if (monitor->unmounted.next != &monitor->unmounted)
        STORE_RELAXED(&monitor->mutex.state, MUTEX_CONTENDED);
}

void monitor_waiter_finish(Thread *self, MonitorWaiter *waiter)
{
    if (!waiter->has_mutex)
        acquire(self, waiter->monitor);
    leave_queue(waiter);
    bool was_not_notified = waiter->has_waited && waiter->for_notification.state != WAITER_WOKEN;
    if (was_not_notified)
        list_remove(&waiter->for_notification);
    monitor_waiter_free(self, waiter);
    if (was_not_notified && thread_test_interrupt(self, true))
        exception_throw_bare(self, LANG(InterruptedException));
}

static void notify_unmounted(MonitorWaiter *waiter)
{
    Ref virtual_thread = waiter->for_notification.virtual_thread;
    waiter->for_notification.state = WAITER_WOKEN;
    jdk_virtual_thread_notified(virtual_thread);
    queue_for_mutex(waiter, virtual_thread);
}

/* ---- Waiting and notifying (JLS 17.2) ---- */

MAY_GC static bool check_owner(Thread *self, Ref object)
{
    if (lock_stack_find(self, object))
        return true;
    exception_throw(self, LANG(IllegalMonitorStateException), "current thread is not owner");
    return false;
}

/* Gives up the monitor, sleeps, and takes it again. Returns whether the thread was notified. */
MAY_GC static bool await_notification(Thread *self, Monitor *monitor, int64_t deadline_ns)
{
    Waiter waiter = {.thread = self, .state = WAITER_WAITING};
    list_append(&monitor->waiting, &waiter);
    FETCH_ADD(&monitor->users, 1);
    self->blocked_on = monitor->object;
    bool timed = deadline_ns != NO_DEADLINE;
    Delay delay = thread_begin_delay(self, timed ? ACTIVITY_TIMED_WAITING : ACTIVITY_WAITING);
    release(monitor);

    for (;;) {
        uint32_t ticket = thread_ticket(self);
        if (LOAD_ACQUIRE(&waiter.state) == WAITER_WOKEN || thread_test_interrupt(self, false) ||
            !thread_block(self, ticket, deadline_ns))
            break;
    }

    thread_end_delay(self, delay);
    acquire(self, monitor);
    thread_set_activity(self, ACTIVITY_RUNNABLE); /* a late notifier may have marked it blocked */
    self->blocked_on = REF_NULL;
    FETCH_ADD(&monitor->users, -1);
    if (waiter.state != WAITER_WOKEN)
        list_remove(&waiter);
    return waiter.state != WAITER_WAITING;
}

bool monitor_would_wait(Thread *self, Ref object, int64_t milliseconds)
{
    return milliseconds >= 0 && lock_stack_find(self, object) &&
           !thread_test_interrupt(self, false);
}

void monitor_wait(Thread *self, Ref object, int64_t milliseconds)
{
    if (milliseconds < 0) {
        exception_throw(self, LANG(IllegalArgumentException), "timeout value is negative");
        return;
    }
    if (!check_owner(self, object))
        return;

    /* A thread that is both notified and interrupted returns normally, so that the notification is
     * not lost (JLS 17.2.4). */
    int64_t deadline_ns = milliseconds ? deadline_after(milliseconds, NS_PER_MS) : NO_DEADLINE;
    bool notified = !thread_test_interrupt(self, false) &&
                    await_notification(self, monitor_inflate(object), deadline_ns);
    if (!notified && thread_test_interrupt(self, true))
        exception_throw_bare(self, LANG(InterruptedException));
}

void monitor_notify(Thread *self, Ref object, bool all)
{
    if (!check_owner(self, object) || lock_state(object) != STATUS_INFLATED)
        return;
    Monitor *monitor = monitor_inflate(object);
    do {
        Waiter *waiter = list_take_first(&monitor->waiting);
        if (!waiter)
            return;
        if (!waiter->thread) {
            notify_unmounted((MonitorWaiter *)waiter);
            continue;
        }
        STORE_RELAXED(&waiter->state, WAITER_NOTIFIED);
        list_append(&monitor->notified, waiter);
        thread_set_activity(waiter->thread, ACTIVITY_BLOCKED);
    } while (all);
}
