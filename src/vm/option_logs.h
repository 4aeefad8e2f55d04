/* option_logs.h - HotSpot's -Xlog syntax, as far as it concerns the logs that Ibrik has. */
#pragma once

#include "base/error.h"

/* Takes "selections:output:decorators:options", of which any may be empty or missing. Other logs'
 * tags, and all decorators, are passed over; a file is made even if nothing will go to it. */
MUST_USE bool option_logs_configure(const char *text, Error *error);
