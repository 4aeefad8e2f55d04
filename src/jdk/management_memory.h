/* management_memory.h - the numbered beans of memory pools and managers, for management_events.c.
 */
#pragma once

#include <jni.h>

#include "gc/statistics.h"

/* First the pools as HeapPool has them, then the other pools, then the managers. */
enum {
    BEAN_METASPACE = POOL_COUNT,
    BEAN_CODE_CACHE,
    BEAN_FIRST_MANAGER,
    BEAN_POOLS = BEAN_FIRST_MANAGER,
    BEAN_YOUNG_COLLECTOR = BEAN_FIRST_MANAGER,
    BEAN_FULL_COLLECTOR,
    BEAN_METASPACE_MANAGER,
    BEAN_CODE_CACHE_MANAGER,
    BEAN_COUNT,
};

/* Returns BEAN_COUNT for null, and for an object that is none of the beans. */
int bean_number(jobject object);

const char *bean_name(int bean);
bool bean_manages(int manager, int pool);
MAY_GC Ref bean_instance(Thread *self, int bean);
PoolUsage bean_usage(int pool);

/* Makes a MemoryUsage. */
MAY_GC Ref bean_usage_object(Thread *self, PoolUsage usage);
