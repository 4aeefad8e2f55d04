/* dispatch.h - overriding (JVMS 5.4.5), and the tables that hold what selection (5.4.6) gives.
 *
 * A vtable has a slot for each method of a class that can be overridden. Methods that a class has
 * only from its interfaces are reached through the itable, whichever instruction calls them.
 */
#pragma once

#include "model/class.h"

/* Gives the methods of `cls` their indices and sets vtable_length. `vtable` has room for the
 * superclass's and for each method. Returns a final method that the class overrides, or NULL. */
const Method *dispatch_plan_vtable(Class *cls, Meta32 *vtable);

/* Sets the display and the itable of a class that is at its final address. */
void dispatch_build_supertypes(Class *cls);

/* Searches the maximally-specific superinterface methods (JVMS 5.4.3.3). Returns one that is not
 * abstract if there is any, and then sets `rival` to a second such, or to NULL. */
Method *dispatch_superinterface_method(const Class *cls, const char *name, const char *descriptor,
                                       Method **rival);
