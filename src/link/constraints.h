/* constraints.h - loader constraints (JVMS 5.3.4): loaders that must agree on what a name means.
 *
 * For each name, the loaders that must agree form a set, kept by union and find. A loader's table
 * leads to its sets, so the cost does not grow with the number of loaders.
 */
#pragma once

#include "model/loader.h"

/* Makes both loaders agree on each class in a field or method descriptor. If they cannot, returns
 * the name of that class, which the caller frees; otherwise NULL. */
MUST_USE char *constraints_impose(Loader *a, Loader *b, const char *descriptor);

/* These two need the link lock. The first returns the class that `name` must mean, or NULL. */
Class *constraints_required(const Loader *loader, const char *name);
void constraints_note_loaded(const Loader *loader, Class *cls);

/* At a safepoint: for a loader that lives on, and for one that has died. */
void constraints_forget_unloading(Loader *loader);
void constraints_release(Loader *loader);
