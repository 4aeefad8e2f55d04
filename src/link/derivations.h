/* derivations.h - the classes whose supertypes are being loaded, in any thread (JVMS 5.3.5).
 *
 * A thread that meets one of its own again has found a circle. Two threads that enter a circle at
 * different classes would each wait for the lock that the loader holds for the other, so a thread
 * that is about to ask for a class under derivation first follows the other to its supertype.
 */
#pragma once

#include "model/loader.h"

/* Lies on the C stack, from derivation_begin to derivation_end. */
typedef struct Derivation {
    Loader *loader;
    const char *name;
    bool hidden;

    const struct Derivation *outer; /* in the same thread */
    struct Derivation *next;        /* among those of all threads */
    const char *awaited;            /* the supertype being loaded */
} Derivation;

/* Throws, and does not begin, if the class is its own supertype or the chain is too long. */
MAY_GC bool derivation_begin(Thread *self, Derivation *derivation);
void derivation_end(Derivation *derivation);

MAY_GC Class *derivation_load_supertype(Thread *self, Derivation *derivation, const char *name);

/* To call before asking `loader` for `name`, holding its monitor unless it is parallel capable.
 * False if the class cannot be derived, and that has been thrown. */
MAY_GC bool derivation_follow(Thread *self, Loader *loader, const char *name);

MAY_GC COLD bool derivation_fail_too_deep(Thread *self, const char *name);
