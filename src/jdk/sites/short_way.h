/* short_way.h - links the call sites that javac emits without running java.lang.invoke.
 *
 * The VM writes a hidden class whose plain bytecode does what the library's bootstrap method would
 * have arranged. A program cannot tell: the same classes are loaded, checked and initialized in the
 * same order. A site that is wrong or unusual is declined, and the library then links it or words
 * the error; whatever was resolved before declining, the library's way would have resolved first.
 */
#pragma once

#include "model/upcalls.h"

/* Returns false if it has thrown, or has declined the site. */
MAY_GC bool short_way_link(Thread *self, Class *from, uint16_t index, JdkLinkage *linkage);
