/* observed.h - the profile that the compiler goes by: this run's (interp/profile.h), added to what
 * earlier runs saved. A method whose code was restored has hardly been interpreted, so without that
 * it could be neither inlined nor compiled again.
 *
 * Threads  The compiler's, RUNNING. Nothing here reaches a safepoint.
 */
#pragma once

#include "jit/surveys.h"

uint64_t observed_invocations(const Method *method);
BranchProfile observed_branch(Method *method, uint32_t bci);
uint32_t observed_switch_case(Method *method, uint32_t bci, int32_t index);
TypeProfile observed_types(Method *method, uint32_t bci);
bool observed_handler_entered(Method *method, uint32_t bci);

/* Appends what the probes of the method's code have found; the first with a key is the newest. */
void observed_findings(const Method *method, Arena *arena, Findings *findings);

/* Whether that speculation failed in an earlier run. It may be asked while SAFE. */
bool observed_earlier_failure(const Method *method, uint32_t bci, DeoptReason reason);

/* Gives the cache all that is known of the method, if that has changed. */
void observed_save(Method *method);
