/* saved.h - compiled code that outlives its run.
 *
 * Each compilation is saved with the questions that it asked of the VM (witness.h). When the method
 * turns warm in a later run, they are asked again, on the thread that called it. If all answers
 * agree the code is installed, and from then on it is like any other. If not, the method goes on
 * being interpreted: its next report tries again, until it is hot enough to be compiled afresh.
 *
 * Threads  RUNNING ones, without the compiler's lock.
 */
#pragma once

#include "jit/compilation.h"

/* Opens the cache's code, unless that has been done or this run does without it. */
void saved_open(void);
bool saved_is_open(void);

/* How many earlier runs of this application have saved code. */
uint32_t saved_runs(void);

/* False for the classes of the JDK's training, which mean nothing to an application. */
bool saved_may_name(const Class *cls);

/* Installs a saved version of at least that effort, if one fits and none that is newer has been
 * installed before. Returns whether it did. */
MAY_GC bool saved_restore(Thread *self, Method *method, int32_t loop_bci, Effort effort);

/* Whether there is a version for the method's entry that has yet to fit. */
bool saved_is_waiting(const Method *method);

/* Saves a compilation that has been installed, and the profiles that it rests on. */
void saved_keep(Compilation *compilation, const MachineCode *code);
