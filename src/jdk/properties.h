/* properties.h - the system properties that the VM supplies. */
#pragma once

#include "model/vm.h"

typedef VECTOR(Property) Properties;

/* Returns the VM's own properties and those of the command line, in the platform's encoding and in
 * `arena`. Of two with one key, the later counts. */
Properties properties_collect(Arena *arena);

/* The value that the command line gives a property, or NULL. */
const char *properties_option(const char *key);
