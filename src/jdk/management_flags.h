/* management_flags.h - listing the values of HotSpot's flags, in the forms that scripts read. The
 * heap has been set up. */
#pragma once

#include "base/text.h"

COLD void management_list_all_flags(Text *out);   /* -XX:+PrintFlagsFinal */
COLD void management_list_given_flags(Text *out); /* -XX:+PrintCommandLineFlags */
