/* properties.h - the system properties that the VM supplies. */
#pragma once

#include "model/vm.h"

/* The VM's options with a space between any two, in memory that the caller frees. */
char *properties_vm_arguments(void);

/* The value that the command line gives a property, or NULL. */
const char *properties_option(const char *key);
