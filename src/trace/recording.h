/* recording.h - what a trace holds. It keeps copies of names, since classes may be unloaded.
 *
 * Threads  `lock` guards it all, and is never held across a safepoint.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/vector.h"
#include "model/events.h"
#include "model/loader.h"

enum { NOTHING = -1 };

typedef VECTOR(const char *) Lines;

typedef struct {
    Loader *loader; /* NULL once it has been unloaded */
    const char *description;
    int32_t parent;
    Lines path; /* of references that holds it at exit, from the root */
} TracedLoader;

typedef struct {
    const char *name, *source;
    int32_t loader;
    bool is_preloaded;
    uint32_t resolutions;
    int64_t resolving_ns;
    Lines why; /* it was initialized */
} TracedClass;

typedef struct {
    EventKind kind;
    int32_t lane, cls;
    int64_t start_ns, duration_ns, own_ns;
    const char *detail;
} TracedEvent;

typedef struct {
    const char *name;
    int32_t loader;
} Question;

typedef struct {
    Mutex lock;
    Arena arena;
    FILE *file;
    int64_t start_ns, end_ns;
    Lines lanes; /* the names of threads */
    VECTOR(TracedLoader) loaders;
    VECTOR(TracedClass) classes;
    VECTOR(TracedEvent) events;
    VECTOR(Question) questions;
    uint64_t dropped_events;
} Recording;

extern Recording recording __attribute__((visibility("hidden")));

/* Opens trace_options.file, if there is one, and starts to record. */
MUST_USE bool trace_start(Error *error);

/* Adds the classes and loaders that no event has named. Called at a safepoint, without the lock. */
void recording_complete(void);

/* A copy of the formatted text, in the arena. */
PRINTF_LIKE(1, 2) const char *recording_text(const char *format, ...);

/* holders.c: fills in the `path` of each loader that could be unloaded. Called at a safepoint. */
void holders_find(void);

/* stepper.c */
void stepper_write(Json *json);

/* output.c */
void lines_write(Json *json, const char *key, const Lines *lines);
