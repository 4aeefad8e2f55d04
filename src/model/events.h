/* events.h - where the VM tells `ibrik trace` what it does. These are upcalls, to src/trace/, and
 * each costs one test of a flag while nothing is traced. The caller is RUNNING, and nothing here
 * reaches a safepoint or throws.
 */
#pragma once

#include "model/frame.h"

typedef enum {
    EVENT_SEARCH, /* a loader is asked for the class named in `detail` */
    EVENT_LOAD,   /* `detail` is where the bytes came from, or NULL */
    EVENT_PREPARE,
    EVENT_VERIFY,
    EVENT_RESOLVE, /* an entry of the class's constant pool */
    EVENT_INITIALIZE,
    EVENT_UNLOAD,
    EVENT_COLLECT,
    EVENT_COMPILE, /* the method named in `detail` */
    EVENT_KINDS,
} EventKind;

typedef struct Span {
    int64_t start_ns; /* zero while nothing is traced */
    EventKind kind;
    const Class *cls; /* may be set until the span ends, and stay NULL */
    const char *detail;
    int64_t nested_ns;
    struct Span *outer;
    uintptr_t pc; /* of the newest Java frame */
} Span;

/* What `ibrik trace` was given, or NULL. */
typedef struct {
    const char *file, *step;
} TraceOptions;

extern TraceOptions trace_options __attribute__((visibility("hidden")));
extern bool events_are_traced __attribute__((visibility("hidden")));

void trace_span_begin(Span *span);
void trace_span_end(Span *span);

static inline void span_close(Span *span)
{
    if (UNLIKELY(span->start_ns))
        trace_span_end(span);
}

/* Declares `span`, which lasts to the end of the block. */
#define EVENT_SPAN(event_kind, subject, text)                               \
    __attribute__((cleanup(span_close)))                                    \
    Span span = {.kind = (event_kind), .cls = (subject), .detail = (text)}; \
    if (UNLIKELY(events_are_traced))                                        \
    trace_span_begin(&span)

void trace_loader_asked(Loader *loader, const char *name);

/* A loader looks among its own classes for one of that name, as each does when it is asked. */
static inline void event_loader_asked(Loader *loader, const char *name)
{
    if (UNLIKELY(events_are_traced))
        trace_loader_asked(loader, name);
}

/* With --step, the interpreter reports each call, and runs the callee a bytecode at a time if the
 * answer is true. It then reports each instruction, before it runs. */
bool trace_call(Thread *self, Frame caller, Method *callee);
void trace_step(Thread *self, Frame frame);

/* Writes the trace. The caller is SAFE. */
void trace_finish(void);
