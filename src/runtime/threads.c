#include "runtime/threads.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "gc/heap.h"
#include "gc/statistics.h"
#include "runtime/crash.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"
#include "runtime/state.h"

#define DEFAULT_STACK_SIZE MB
#define SMALLEST_STACK_SIZE (64 * KB)
#define LARGEST_STACK_SIZE (1024 * GB)
#define HELPER_C_STACK_SIZE (16 * MB)

/* What stays free on the C stack for native methods and the VM once Java may not be entered. */
#define C_STACK_RESERVE (128 * KB)

/* A few Java stacks are kept for the next threads, with only their top still in memory. */
#define KEPT_STACK_TOP (16 * KB)
enum { KEPT_STACKS = 16, CACHE_LINE_SIZE = 64 };

/* From its low end: a guard page, the stack for faults, the headroom, then `size` bytes for frames.
 */
typedef struct {
    char *mapping;
    size_t size;
} JavaStack;

typedef struct {
    Thread thread;
    JavaStack stack;
    ThreadBody body;
    void *argument;
    const char *helper_name;
    void *c_stack_guard; /* the page that was made inaccessible, or NULL */
    clockid_t cpu_clock; /* zero until the thread runs */
} ThreadRecord;

__thread Thread *current_thread;

static Mutex list_lock; /* guards the three lists */
static Thread *live_threads;
static Thread *spare_records;
static JavaStack kept_stacks[KEPT_STACKS];
static uint32_t kept_stack_count;

void runtime_initialize(void)
{
    if (!vm->runtime)
        vm->runtime = meta_alloc(sizeof *vm->runtime);
    crash_install_handlers();
}

void threads_lock(void)
{
    mutex_lock(&list_lock);
}

void threads_unlock(void)
{
    mutex_unlock(&list_lock);
}

Thread *threads_first(void)
{
    return LOAD_ACQUIRE(&live_threads);
}

/* ---- Java stacks ---- */

static size_t mapping_size(JavaStack stack)
{
    return OS_PAGE_SIZE + CRASH_STACK_SIZE + JAVA_STACK_HEADROOM + stack.size;
}

static void *crash_stack_of(const Thread *thread)
{
    return ((const ThreadRecord *)thread)->stack.mapping + OS_PAGE_SIZE;
}

static JavaStack take_kept_stack(size_t size)
{
    MUTEX_GUARD(&list_lock);
    for (uint32_t i = kept_stack_count; i-- > 0;) {
        JavaStack stack = kept_stacks[i];
        if (stack.size == size) {
            kept_stacks[i] = kept_stacks[--kept_stack_count];
            return stack;
        }
    }
    return (JavaStack){NULL, size};
}

/* The mapping is NULL on failure. */
static JavaStack java_stack_new(size_t size)
{
    if (!size)
        size = options.stack_size ? options.stack_size : DEFAULT_STACK_SIZE;
    size = align_up(MIN(MAX(size, SMALLEST_STACK_SIZE), LARGEST_STACK_SIZE), OS_PAGE_SIZE);
    JavaStack stack = take_kept_stack(size);
    if (stack.mapping)
        return stack;

    stack.mapping = pages_reserve(NULL, mapping_size(stack));
    if (stack.mapping &&
        !pages_commit(stack.mapping + OS_PAGE_SIZE, mapping_size(stack) - OS_PAGE_SIZE)) {
        pages_release(stack.mapping, mapping_size(stack));
        stack.mapping = NULL;
    }
    return stack;
}

static bool keep_stack(JavaStack stack)
{
    madvise(stack.mapping, mapping_size(stack) - KEPT_STACK_TOP, MADV_DONTNEED);
    MUTEX_GUARD(&list_lock);
    if (kept_stack_count == KEPT_STACKS)
        return false;
    kept_stacks[kept_stack_count++] = stack;
    return true;
}

/* ---- Records ---- */

static ThreadRecord *record_new(void)
{
    MUTEX_GUARD(&list_lock);
    Thread *spare = spare_records;
    if (!spare)
        return aligned_alloc(CACHE_LINE_SIZE, align_up(sizeof(ThreadRecord), CACHE_LINE_SIZE));
    spare_records = spare->next;
    return (ThreadRecord *)spare;
}

/* Differs between threads and between runs, so that objects in a snapshot share no hashes with new
 * ones. It is never zero. */
static uint32_t new_hash_seed(void)
{
    uint64_t mixed = (uint64_t)clock_monotonic_ns() * 0x9e3779b97f4a7c15u;
    return (uint32_t)(mixed >> 32) | 1;
}

Thread *thread_new(size_t stack_size)
{
    JavaStack stack = java_stack_new(stack_size);
    if (!stack.mapping)
        return NULL;
    ThreadRecord *record = record_new();
    if (!record) {
        pages_release(stack.mapping, mapping_size(stack));
        return NULL;
    }

    char *top = stack.mapping + mapping_size(stack);
    *record = (ThreadRecord){
        .stack = stack,
        .thread = {.state = THREAD_SAFE,
                   .activity = ACTIVITY_RUNNABLE,
                   .hash_seed = new_hash_seed(),
                   .anchor.sp = (Slot *)top,
                   .java_stack_base = (Slot *)top,
                   .java_stack_limit = (uintptr_t)(top - stack.size)},
    };
    lock_stack_create(&record->thread);
    return &record->thread;
}

static void thread_dispose(Thread *thread)
{
    JavaStack stack = ((ThreadRecord *)thread)->stack;
    if (!keep_stack(stack))
        pages_release(stack.mapping, mapping_size(stack));
    lock_stack_destroy(thread);

    MUTEX_GUARD(&list_lock);
    thread->next = spare_records;
    spare_records = thread;
}

/* A thread joins at the head and SAFE, which is harmless even during a safepoint. */
static void join_list(Thread *thread)
{
    MUTEX_GUARD(&list_lock);
    thread->stack_limit = safepoint_initial_limit(thread);
    thread->next = live_threads;
    STORE_RELEASE(&live_threads, thread);
}

/* The caller is RUNNING, so no safepoint is reading the list. */
static void leave_list(Thread *thread)
{
    MUTEX_GUARD(&list_lock);
    Thread **link = &live_threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
}

/* ---- OS threads ---- */

/* The JDK's launcher asks for a stack with no guard, which would overflow into its neighbour. */
static void *guard_c_stack(void *low)
{
    void *page = (void *)align_up((uintptr_t)low, OS_PAGE_SIZE);
    return mprotect(page, OS_PAGE_SIZE, PROT_NONE) == 0 ? page : NULL;
}

static void adopt_c_stack(ThreadRecord *record)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        record->thread.c_stack_limit = (uintptr_t)__builtin_frame_address(0) - C_STACK_RESERVE;
        return;
    }
    void *low;
    size_t size, guard_size;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_getguardsize(&attributes, &guard_size);
    pthread_attr_destroy(&attributes);
    record->thread.c_stack_limit = (uintptr_t)low + MIN(C_STACK_RESERVE, size / 2);
    record->c_stack_guard = guard_size ? NULL : guard_c_stack(low);
}

static void restore_c_stack(const ThreadRecord *record)
{
    if (record->c_stack_guard)
        mprotect(record->c_stack_guard, OS_PAGE_SIZE, PROT_READ | PROT_WRITE);
}

static void adopt_os_thread(Thread *self)
{
    current_thread = self;
    adopt_c_stack((ThreadRecord *)self);
    crash_lend_stack(crash_stack_of(self));
    crash_unblock_faults();
    STORE_RELAXED(&self->os_id, gettid());
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
        STORE_RELAXED(&((ThreadRecord *)self)->cpu_clock, clock);
    thread_leave_safe(self);
    handle_area_grow(self); /* or each outermost handle scope would make and free a block */
}

Thread *thread_attach(void)
{
    Thread *self = thread_new(0);
    if (self) {
        join_list(self);
        adopt_os_thread(self);
    }
    return self;
}

void thread_detach(Thread *self)
{
    monitors_exit_all(self);
    heap_retire_thread(self);
    heap_note_thread_ended(self);
    handle_rewind(&(HandleMark){.thread = self});
    leave_list(self);
    if (safepoint_requested(self))
        safepoint_announce();
    current_thread = NULL;
    restore_c_stack((ThreadRecord *)self);
    crash_reclaim_stack(crash_stack_of(self));
    thread_dispose(self);
}

static void *thread_main(void *argument)
{
    ThreadRecord *record = argument;
    Thread *self = &record->thread;
    if (record->helper_name) {
        thread_set_os_name(record->helper_name);
        join_list(self);
    }
    adopt_os_thread(self);
    record->body(self, record->argument);
    thread_detach(self);
    return NULL;
}

static bool spawn(ThreadRecord *record, size_t c_stack_size, ThreadBody body, void *argument)
{
    record->body = body;
    record->argument = argument;

    return os_start_thread(thread_main, record, c_stack_size);
}

bool thread_launch(Thread *thread, ThreadBody body, void *argument)
{
    ThreadRecord *record = (ThreadRecord *)thread;
    join_list(thread);
    size_t c_stack_size = MAX(record->stack.size, DEFAULT_STACK_SIZE) + C_STACK_RESERVE;
    if (spawn(record, c_stack_size, body, argument))
        return true;
    leave_list(thread);
    thread_dispose(thread);
    return false;
}

bool thread_start_helper(const char *name, ThreadBody body, void *argument)
{
    Thread *thread = thread_new(0);
    if (!thread)
        return false;
    ThreadRecord *record = (ThreadRecord *)thread;
    record->helper_name = name;
    if (spawn(record, HELPER_C_STACK_SIZE, body, argument))
        return true;
    thread_dispose(thread);
    return false;
}

bool thread_can_run_java(const Thread *thread)
{
    return !((const ThreadRecord *)thread)->helper_name || !ref_is_null(thread->object);
}

void thread_set_os_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

int64_t thread_cpu_time(const Thread *thread, bool user_only)
{
    /* Linux keeps the kind of a processor clock in the low bits of its id. */
    enum { CLOCK_KIND_MASK = 3, CLOCK_KIND_USER = 1 };
    clockid_t clock = LOAD_RELAXED(&((const ThreadRecord *)thread)->cpu_clock);
    if (!clock)
        return 0;
    if (user_only)
        clock = (clock & ~CLOCK_KIND_MASK) | CLOCK_KIND_USER;
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        return -1;
    return timespec_ns(time);
}

/* ---- The Java object ---- */

void threads_set_offsets(ThreadOffsets offsets)
{
    vm->runtime->thread_offsets = offsets;
}

void thread_set_activity(Thread *thread, ThreadActivity activity)
{
    STORE_RELAXED(&thread->activity, activity);
    Ref holder = thread->object;
    if (ref_is_null(holder))
        return;
    const ThreadOffsets *offsets = &vm->runtime->thread_offsets;
    if (offsets->status_holder)
        holder = OBJECT_FIELD(Ref, holder, offsets->status_holder);
    if (!ref_is_null(holder))
        STORE_RELEASE(&OBJECT_FIELD(uint32_t, holder, offsets->status), activity);
}

bool thread_test_interrupt(Thread *self, bool clear)
{
    if (ref_is_null(self->object))
        return false;
    uint8_t *flag = &OBJECT_FIELD(uint8_t, self->object, vm->runtime->thread_offsets.interrupted);
    if (!__atomic_load_n(flag, __ATOMIC_SEQ_CST))
        return false;
    if (clear)
        (void)EXCHANGE(flag, 0);
    return true;
}

void thread_set_interrupt(Thread *thread)
{
    uint32_t offset = vm->runtime->thread_offsets.interrupted;
    STORE_RELEASE(&OBJECT_FIELD(uint8_t, thread->object, offset), true);
    thread_interrupt(thread);
}
