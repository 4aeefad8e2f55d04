#include "vm/sizing.h"

#include <sys/auxv.h>

#include "base/os.h"
#include "model/vm.h"
#include "vm/machine.h"

#define HEAP_MINIMUM (2 * MB)
#define HEAP_LIMIT (32 * GB) /* what a 32-bit reference reaches */
#define SMALL_MACHINE_HEAP (126 * MB)
#define STACK_MINIMUM (144 * KB)
#define STACK_DEFAULT MB

static size_t share_of(size_t ram, double percentage, double otherwise)
{
    double share = (double)ram * (percentage >= 0 ? percentage : otherwise) / 100;
    return (size_t)MIN(share, (double)HEAP_LIMIT);
}

/* As on HotSpot: a quarter of the memory, or up to half if there is little. */
static size_t default_heap_maximum(const MemoryShares *shares, size_t ram)
{
    size_t share = share_of(ram, shares->maximum, 25);
    size_t if_small = share_of(ram, shares->maximum_if_small, 50);
    if (shares->maximum < 0 || shares->maximum_if_small >= 0)
        share = if_small < SMALL_MACHINE_HEAP ? if_small : MAX(share, SMALL_MACHINE_HEAP);
    return MAX(MAX(share, 4 * HEAP_MINIMUM), options.heap_initial);
}

/* Whoever gives the heap's size has done the sums, and is not overruled. */
static void settle_machine(const MemoryShares *shares)
{
    MachineLimits limits = options.container_support ? machine_limits("") : (MachineLimits){0};
    if (!options.cpu_count)
        options.cpu_count = MIN((uint32_t)os_cpu_count(), limits.cpu_count ?: UINT32_MAX);
    size_t physical = os_physical_memory();
    size_t ram = shares->ram ?: MIN(limits.memory ?: physical, physical);
    if (!options.heap_maximum) {
        options.heap_maximum = default_heap_maximum(shares, ram);
        options.memory_limit = ram < physical && options.heap_initial < ram ? ram : 0;
    }
    if (!options.heap_initial)
        options.heap_initial = MIN(share_of(ram, shares->initial, 0), options.heap_maximum);
}

static bool settle_heap(Error *error)
{
    if (options.heap_maximum < HEAP_MINIMUM)
        return error_set(error, ERROR_INVALID_ARGUMENT, "Too small maximum heap");
    if (options.heap_maximum > HEAP_LIMIT)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Too large maximum heap: Ibrik's limit is 32g");
    if (options.heap_initial > options.heap_maximum)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Initial heap size set to a larger value than the maximum heap size");
    options.heap_maximum = align_up(options.heap_maximum, HEAP_MINIMUM);
    return true;
}

static bool settle_stack(Error *error)
{
    if (!options.stack_size)
        options.stack_size = STACK_DEFAULT;
    if (options.stack_size < STACK_MINIMUM)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "The Java thread stack size specified is too small. Specify at least %zuk",
                         STACK_MINIMUM / KB);
    if (options.stack_size > STACK_LIMIT)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "The Java thread stack size specified is too large. Specify at most 1g");
    options.stack_size = align_up(options.stack_size, OS_PAGE_SIZE);
    return true;
}

bool sizing_settle(const MemoryShares *shares, Error *error)
{
    /* Guard pages, the metaspace and cache files are all laid out for one size. */
    if (getauxval(AT_PAGESZ) != OS_PAGE_SIZE)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Ibrik needs a kernel with pages of %zu KB, and this one has %lu KB",
                         OS_PAGE_SIZE / KB, getauxval(AT_PAGESZ) / KB);
    settle_machine(shares);
    return settle_heap(error) && settle_stack(error);
}
