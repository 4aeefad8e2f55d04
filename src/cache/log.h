/* log.h - what -Xlog:cache prints. */
#pragma once

#include "base/base.h"

/* One line on standard output, if the log is on. */
PRINTF_LIKE(1, 2) void cache_log(const char *format, ...);
