#include <time.h>

#include "classfile/attributes.h"
#include "jdk/management_locks.h"
#include "jdk/roster.h"
#include "jdk/threads.h"
#include "model/loader.h"
#include "runtime/continuations.h"
#include "service/reports.h"

typedef struct {
    ThreadActivity activity;
    const char *doing, *state, *awaiting;
} Wording;

static const Wording *wording_of(const Thread *thread)
{
    static const Wording wordings[] = {
        {ACTIVITY_BLOCKED, "waiting for monitor entry", "BLOCKED (on object monitor)",
         "waiting to lock"},
        {ACTIVITY_SLEEPING, "waiting on condition", "TIMED_WAITING (sleeping)", NULL},
        {ACTIVITY_WAITING, "in Object.wait()", "WAITING (on object monitor)", "waiting on"},
        {ACTIVITY_TIMED_WAITING, "in Object.wait()", "TIMED_WAITING (on object monitor)",
         "waiting on"},
        {ACTIVITY_PARKED, "waiting on condition", "WAITING (parking)", "parking to wait for "},
        {ACTIVITY_TIMED_PARKED, "waiting on condition", "TIMED_WAITING (parking)",
         "parking to wait for "},
        {ACTIVITY_RUNNABLE, "runnable", "RUNNABLE", NULL},
    };
    static const Wording initializing = {ACTIVITY_RUNNABLE, "in Object.wait()", "RUNNABLE", NULL};
    if (thread->awaited_class)
        return &initializing;
    const Wording *wording = wordings;
    while (wording->activity != thread->activity && wording->activity != ACTIVITY_RUNNABLE)
        wording++;
    return wording;
}

/* A name is the program's text, so it must not be able to forge a line or steer a terminal. */
static void append_name(Text *out, Ref thread)
{
    AUTO_FREE char *name = jdk_thread_name(thread);
    text_append_char(out, '"');
    for (const char *at = name; *at; at++)
        text_append_char(out, (uint8_t)*at < ' ' || *at == 0x7f ? '?' : *at);
    text_append_char(out, '"');
}

static void append_object(Text *out, Ref object)
{
    AUTO_FREE char *name = class_external_name(object_class(object));
    text_printf(out, "<0x%016zx> (a %s)", ref_heap_offset(object), name);
}

static void append_lock(Text *out, const char *verb, Ref object)
{
    text_printf(out, "\t- %s%s", verb, *verb ? " " : "");
    append_object(out, object);
    text_append_char(out, '\n');
}

static void append_frame(Text *out, Activation at)
{
    const Class *owner = at.method->owner;
    const Module *module = owner->package->module;
    AUTO_FREE char *name = class_external_name(owner);
    text_printf(out, "\tat %s.%s(", name, at.method->name);
    if (module->name)
        text_printf(out, "%s%s%s/", module->name, module->version ? "@" : "",
                    module->version ? module->version : "");
    const char *file = image_source_file(owner->image);
    int32_t line = activation_line(at);
    if (at.method->access & ACC_NATIVE)
        text_append(out, "Native Method)\n");
    else if (file && line >= 0)
        text_printf(out, "%s:%d)\n", file, line);
    else
        text_printf(out, "%s)\n", file ? file : "Unknown Source");
}

static void append_stack(Thread *self, Text *out, const Thread *thread)
{
    HANDLE_SCOPE(self);
    HeldLocks held =
        locks_held_monitors(self, stack_walk_carrier(thread), locks_of_carrier(thread), UINT32_MAX);
    Ref awaited = locks_awaited(thread).object;
    uint32_t next = 0;
    int32_t depth = 0;
    for (StackWalk walk = stack_walk_carrier(thread); stack_walk_next(&walk); depth++) {
        append_frame(out, walk.at);
        if (depth == 0 && !ref_is_null(awaited) && wording_of(thread)->awaiting)
            append_lock(out, wording_of(thread)->awaiting, awaited);
        if (depth == 0 && thread->awaited_class) {
            AUTO_FREE char *name = class_external_name(thread->awaited_class);
            text_printf(out, "\t- waiting on the Class initialization monitor for %s\n", name);
        }
        for (; next < held.count && held.items[next].depth <= depth; next++)
            append_lock(out, "locked", handle_get(held.items[next].object));
    }
    VECTOR_FREE(&held);
}

static void append_synchronizers(Text *out, const Thread *thread, const HeldLocks *all)
{
    text_append(out, "\n   Locked ownable synchronizers:\n");
    size_t start = out->length;
    VECTOR_FOR_EACH(held, all)
        if (ref_equals(locks_synchronizer_owner(handle_get(held->object)), thread->object))
            append_lock(out, "", handle_get(held->object));
    if (out->length == start)
        text_append(out, "\t- None\n");
}

static void append_cycle(Thread *self, Text *out, const Deadlocked *first, const Deadlocked *end)
{
    text_append(out, "\nFound one Java-level deadlock:\n=============================\n");
    for (const Deadlocked *at = first; at < end; at++) {
        AwaitedLock awaited = locks_awaited(at->thread);
        append_name(out, at->thread->object);
        text_append(out, at->thread->activity == ACTIVITY_BLOCKED
                             ? ":\n  waiting to lock monitor "
                             : ":\n  waiting for ownable synchronizer ");
        append_object(out, awaited.object);
        text_append(out, ",\n  which is held by ");
        append_name(out, awaited.owner);
        text_append(out, "\n\n");
    }
    text_append(out, "Java stack information for the threads listed above:\n"
                     "===================================================\n");
    for (const Deadlocked *at = first; at < end; at++) {
        append_name(out, at->thread->object);
        text_append(out, ":\n");
        append_stack(self, out, at->thread);
    }
}

static void append_deadlocks(Thread *self, Text *out, const Roster *roster)
{
    Deadlocks found = roster_deadlocks(roster, false);
    uint32_t cycles = 0;
    for (uint32_t first = 0, end = 1; first < found.count; first = end++, cycles++) {
        while (end < found.count && !found.items[end].starts_cycle)
            end++;
        append_cycle(self, out, found.items + first, found.items + end);
    }
    if (cycles > 0)
        text_printf(out, "\nFound %u deadlock%s.\n", cycles, cycles > 1 ? "s" : "");
    VECTOR_FREE(&found);
}

static void append_title(Text *out)
{
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%F %T", localtime_r(&now, &(struct tm){0}));
    text_printf(out, "%s\nFull thread dump Ibrik (" IBRIK_VERSION "):\n", date);
}

void report_threads(Thread *self, Text *out, bool with_synchronizers)
{
    HANDLE_SCOPE(self);
    append_title(out);
    Roster roster = roster_open(self);
    HeldLocks synchronizers = with_synchronizers ? locks_held_synchronizers(self) : (HeldLocks){0};
    VECTOR_FOR_EACH(entry, &roster) {
        const Thread *thread = entry->thread;
        text_append_char(out, '\n');
        append_name(out, thread->object);
        text_printf(out,
                    " #%lld%s prio=%d cpu=%.2fms tid=0x%016zx nid=%#x %s  [0x%016zx]\n"
                    "   java.lang.Thread.State: %s\n",
                    (long long)entry->id, thread->daemon ? " daemon" : "",
                    jdk_thread_priority(thread->object),
                    (double)thread_cpu_time(thread, false) / 1e6, (size_t)thread,
                    (unsigned)LOAD_RELAXED(&thread->os_id), wording_of(thread)->doing,
                    (size_t)thread->anchor.fp, wording_of(thread)->state);
        append_stack(self, out, thread);
        if (with_synchronizers)
            append_synchronizers(out, thread, &synchronizers);
    }
    append_deadlocks(self, out, &roster);
    text_append_char(out, '\n');
    VECTOR_FREE(&synchronizers);
    roster_close(self, &roster);
}
