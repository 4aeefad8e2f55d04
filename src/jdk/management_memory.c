/* management_memory.c - the beans of memory pools and of their managers. */
#include "jdk/management_memory.h"

#include "gc/heap.h"
#include "gc/limits.h"
#include "jdk/management.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "link/loading.h"
#include "runtime/call.h"
#include "runtime/strings.h"

#define MANAGEMENT(simple_name) "java/lang/management/" #simple_name
#define HELPER "sun/management/ManagementFactoryHelper"
#define EXTENDED_COLLECTOR "com/sun/management/internal/GarbageCollectorExtImpl"
#define NEW_COLLECTOR \
    "(Ljava/lang/String;Ljava/lang/String;)L" MANAGEMENT(GarbageCollectorMXBean) ";"

KNOWN_CLASS(pool_interface, MANAGEMENT(MemoryPoolMXBean));
KNOWN_CLASS(manager_interface, MANAGEMENT(MemoryManagerMXBean));
KNOWN_METHOD(create_pool, HELPER, "createMemoryPool",
             "(Ljava/lang/String;ZJJ)L" MANAGEMENT(MemoryPoolMXBean) ";");
KNOWN_METHOD(create_manager, HELPER, "createMemoryManager",
             "(Ljava/lang/String;)L" MANAGEMENT(MemoryManagerMXBean) ";");
KNOWN_METHOD(create_collector, HELPER, "createGarbageCollector", NEW_COLLECTOR);
KNOWN_METHOD(create_extended_collector, EXTENDED_COLLECTOR, "createGarbageCollector",
             NEW_COLLECTOR);
KNOWN_METHOD(usage_constructor, MANAGEMENT(MemoryUsage), "<init>", "(JJJJ)V");

enum { YOUNG_POOLS = 1 << POOL_EDEN | 1 << POOL_SURVIVOR };

static const int64_t UNDEFINED = -1;

static const struct {
    const char *name;
    uint32_t pools; /* that it manages, as bits */
} beans[BEAN_COUNT] = {
    [POOL_EDEN] = {"Eden Space", 0},
    [POOL_SURVIVOR] = {"Survivor Space", 0},
    [POOL_OLD] = {"Tenured Gen", 0},
    [BEAN_METASPACE] = {"Metaspace", 0},
    [BEAN_CODE_CACHE] = {"CodeCache", 0},
    [BEAN_YOUNG_COLLECTOR] = {"Ibrik Young", YOUNG_POOLS},
    [BEAN_FULL_COLLECTOR] = {"Ibrik Full", YOUNG_POOLS | 1 << POOL_OLD},
    [BEAN_METASPACE_MANAGER] = {"Metaspace Manager", 1 << BEAN_METASPACE},
    [BEAN_CODE_CACHE_MANAGER] = {"CodeCacheManager", 1 << BEAN_CODE_CACHE},
};

/* The slots of global handles; NULL until the bean is first asked for. */
static Ref *instances[BEAN_COUNT];

MAY_GC static Ref bean_create(Thread *self, int bean)
{
    HANDLE_SCOPE(self);
    Handle name = handle_new(self, string_from_text(self, beans[bean].name));
    if (exception_pending(self))
        return REF_NULL;
    if (bean < BEAN_FIRST_MANAGER) {
        Method *create = known_method(self, &create_pool);
        int64_t usage_threshold = YOUNG_POOLS & 1 << bean ? UNDEFINED : 0;
        int64_t collection_threshold = bean < POOL_COUNT ? 0 : UNDEFINED;
        return call_java(self, create, name, bean < POOL_COUNT, usage_threshold,
                         collection_threshold)
            .ref;
    }
    if (bean >= BEAN_METASPACE_MANAGER)
        return call_java(self, known_method(self, &create_manager), name).ref;

    /* The module jdk.management may be absent. */
    bool extended = link_try_boot_class(self, EXTENDED_COLLECTOR) != NULL;
    if (exception_pending(self))
        return REF_NULL;
    Method *create = known_method(self, extended ? &create_extended_collector : &create_collector);
    return call_java(self, create, name, HANDLE_NULL).ref;
}

Ref bean_instance(Thread *self, int bean)
{
    if (!LOAD_ACQUIRE(&instances[bean])) {
        Ref fresh = bean_create(self, bean);
        if (ref_is_null(fresh))
            return REF_NULL;
        Handle global = handle_table_add(HANDLES_GLOBAL, fresh);
        if (!CAS(&instances[bean], NULL, global.slot))
            handle_table_remove(HANDLES_GLOBAL, global);
    }
    return *LOAD_ACQUIRE(&instances[bean]);
}

const char *bean_name(int bean)
{
    return beans[bean].name;
}

bool bean_manages(int manager, int pool)
{
    return beans[manager].pools & 1u << pool;
}

int bean_number(jobject object)
{
    for (int bean = 0; bean < BEAN_COUNT; bean++) {
        const Ref *instance = LOAD_ACQUIRE(&instances[bean]);
        if (instance && ref_equals(*instance, jni_ref(object)))
            return bean;
    }
    return BEAN_COUNT;
}

/* `chosen` has a bit for each bean. */
MAY_GC static Ref bean_array(Thread *self, KnownClass *interface, uint32_t chosen)
{
    HANDLE_SCOPE(self);
    Class *element = known_class(self, interface);
    if (!element)
        return REF_NULL;
    uint32_t length = (uint32_t)__builtin_popcount(chosen);
    Handle array = handle_new(self, object_array_new(self, element, length));
    for (int32_t i = 0; chosen && !exception_pending(self); chosen &= chosen - 1) {
        Ref instance = bean_instance(self, __builtin_ctz(chosen));
        array_store_ref(handle_get(array), i++, instance);
    }
    return exception_pending(self) ? REF_NULL : handle_get(array);
}

jobjectArray management_pools(JNIEnv *env, jobject manager)
{
    JNI_ENTER(env);
    int bean = bean_number(manager);
    uint32_t chosen = bean == BEAN_COUNT ? (1 << BEAN_FIRST_MANAGER) - 1 : beans[bean].pools;
    return jni_local(self, bean_array(self, &pool_interface, chosen));
}

jobjectArray management_managers(JNIEnv *env, jobject pool)
{
    JNI_ENTER(env);
    int bean = bean_number(pool);
    uint32_t chosen = 0;
    for (int manager = BEAN_FIRST_MANAGER; manager < BEAN_COUNT; manager++) {
        if (bean == BEAN_COUNT || bean_manages(manager, bean))
            chosen |= 1u << manager;
    }
    return jni_local(self, bean_array(self, &manager_interface, chosen));
}

/* ---- Usage ---- */

/* Java reads it as -1. */
#define NO_MAXIMUM SIZE_MAX

/* The figures were not read at one instant, and MemoryUsage insists that they be in order. */
MAY_GC static Ref usage_new(Thread *self, int64_t initial, size_t used, PoolUsage pool)
{
    size_t committed = MAX(used, pool.committed), maximum = MAX(committed, pool.maximum);
    Method *constructor = known_method(self, &usage_constructor);
    return call_new(self, constructor, initial, (int64_t)used, (int64_t)committed,
                    (int64_t)maximum);
}

Ref bean_usage_object(Thread *self, PoolUsage usage)
{
    return usage_new(self, 0, usage.used, usage);
}

PoolUsage bean_usage(int bean)
{
    if (bean < POOL_COUNT)
        return heap_pool_usage(bean);
    bool is_code = bean == BEAN_CODE_CACHE;
    size_t used = is_code ? jit_code_size() : metaspace_in_use();
    size_t maximum = is_code                     ? CODE_CACHE_SIZE
                     : options.metaspace_maximum ? limits_metaspace()
                                                 : NO_MAXIMUM;
    return (PoolUsage){.used = used, .peak_used = used, .maximum = maximum};
}

jobject management_memory_usage(JNIEnv *env, jboolean of_heap)
{
    JNI_ENTER(env);
    if (!of_heap) {
        PoolUsage classes = bean_usage(BEAN_METASPACE), code = bean_usage(BEAN_CODE_CACHE);
        PoolUsage both = {
            .maximum = classes.maximum == NO_MAXIMUM ? NO_MAXIMUM : classes.maximum + code.maximum};
        return jni_local(self, usage_new(self, 0, classes.used + code.used, both));
    }
    size_t committed = heap_committed();
    PoolUsage heap = {.committed = MIN(committed, heap_maximum()), .maximum = heap_maximum()};
    return jni_local(self, usage_new(self, (int64_t)options.heap_initial, heap_used(), heap));
}

jobject management_pool_usage(JNIEnv *env, jobject pool)
{
    JNI_ENTER(env);
    PoolUsage usage = bean_usage(bean_number(pool));
    return jni_local(self, bean_usage_object(self, usage));
}

jobject management_pool_peak_usage(JNIEnv *env, jobject pool)
{
    JNI_ENTER(env);
    PoolUsage usage = bean_usage(bean_number(pool));
    return jni_local(self, usage_new(self, 0, usage.peak_used, usage));
}

jobject management_pool_collection_usage(JNIEnv *env, jobject pool)
{
    JNI_ENTER(env);
    int bean = bean_number(pool);
    if (bean >= POOL_COUNT)
        return NULL;
    PoolUsage usage = bean_usage(bean);
    return jni_local(self, usage_new(self, 0, usage.used_after_collection, usage));
}

void management_reset_pool_peak(JNIEnv *env, jobject pool)
{
    JNI_ENTER(env);
    int bean = bean_number(pool);
    if (bean < POOL_COUNT)
        heap_pool_reset_peak(bean);
}

CollectionTotals management_collector_totals(JNIEnv *env, jobject collector)
{
    JNI_ENTER(env);
    bool young = bean_number(collector) == BEAN_YOUNG_COLLECTOR;
    return heap_collection_totals(young ? COLLECTION_YOUNG : COLLECTION_FULL);
}
