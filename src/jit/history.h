/* history.h - what the compiler remembers of each method, in its loader's arena.
 *
 * Threads  Changes are made under the compiler's lock, by RUNNING threads. Failures may be read by
 *          any thread at any time.
 */
#pragma once

#include "jit/graph.h"

/* The speculations that have failed at one instruction, wherever it was inlined. */
typedef struct Failure {
    struct Failure *next;
    uint32_t bci;
    uint32_t reasons; /* a bit for each DeoptReason */
} Failure;

typedef struct {
    Failure *failures;
    Meta32 surveys;          /* the newest */
    uint32_t published;      /* the id of its newest code that is not withdrawn, or zero */
    uint32_t code_size;      /* of its newest code, or zero */
    uint32_t saved_profile;  /* a digest of the one that this run has saved */
    uint16_t spent_versions; /* a bit for each saved one that is not to be installed any more */
    uint16_t recompilations; /* that its own code's failed speculations have caused */
    uint16_t loop_recompilations; /* likewise, of code that takes over loops */
    uint16_t call_site_changes;   /* that have invalidated its code */
    uint8_t reports_to_skip;      /* while it is being profiled again */
    bool stays_hot;               /* so it is compiled thoroughly */
    bool excluded;                /* by -XX:CompileOnly, though it may still be inlined */
    bool not_compilable;
} History;

/* Makes the history on first use. */
History *history_of(Method *method);

/* An empty history if there is none. */
const History *history_peek(const Method *method);

void history_add_failure(Method *method, uint32_t bci, DeoptReason reason);
/* A bit for each DeoptReason. */
uint32_t history_failures_at(const Method *method, uint32_t bci);
