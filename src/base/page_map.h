/* page_map.h - asking the kernel which anonymous pages have been touched. */
#pragma once

#include "base/os.h"

/* Sets `touched[i]` to whether the i-th of `count` pages may be other than zero, because it is in
 * memory or in swap. Touches none but the first, which nobody may be writing. Returns false if the
 * system does not say. */
MUST_USE bool page_map_find_touched(void *address, size_t count, bool *touched);
