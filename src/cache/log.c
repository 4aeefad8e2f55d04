#include "cache/log.h"

#include "model/log.h"
#include "model/vm.h"

void cache_log(const char *format, ...)
{
    if (!options.log_cache)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = text_vformat(format, arguments);
    va_end(arguments);
    log_line(LOG_CACHE, "[info][cache] %s", line);
}
