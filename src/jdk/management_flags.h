/* management_flags.h - printing the values of HotSpot's flags, in the forms that scripts read. The
 * heap has been set up. */
#pragma once

#include "base/base.h"

COLD void management_print_all_flags(void);   /* -XX:+PrintFlagsFinal */
COLD void management_print_given_flags(void); /* -XX:+PrintCommandLineFlags */
