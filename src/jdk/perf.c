/* perf.c - jdk.internal.perf.Perf. The library keeps counters through it, which no tool can read
 * from outside. They lie in the metaspace, so that their buffers stay good in a snapshot. */
#include <glob.h>
#include <sys/mman.h>

#include "base/os.h"
#include "jdk/natives.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

#define PERF "jdk/internal/perf/Perf"

/* Of createLong and createByteArray, after the receiver. */
enum { NAME = 1, VARIABILITY, UNITS, VALUE, CAPACITY };

static MAY_GC Slot new_counter(Thread *self, Bytes value, size_t capacity)
{
    void *memory = meta_try_alloc(MAX(capacity, 1));
    if (!memory) {
        exception_throw_out_of_memory(self, "Metaspace");
        return SLOT_ZERO;
    }
    memcpy(memory, value.data, MIN(value.size, capacity));
    return slot_of_ref(jdk_new_direct_buffer(self, memory, (int32_t)capacity));
}

VM_NATIVE(create_long, PERF, "createLong", NULL)
{
    int64_t value = ARG(VALUE).j;
    return new_counter(self, (Bytes){(const uint8_t *)&value, sizeof value}, sizeof value);
}

VM_NATIVE(create_byte_array, PERF, "createByteArray", NULL)
{
    Ref value = ARG(VALUE).ref;
    if (ref_is_null(ARG(NAME).ref) || ref_is_null(value)) {
        exception_throw_bare(self, LANG(NullPointerException));
        return SLOT_ZERO;
    }
    if (ARG(CAPACITY).i < 0) {
        exception_throw_bare(self, LANG(IllegalArgumentException));
        return SLOT_ZERO;
    }
    Bytes bytes = {ARRAY_DATA(uint8_t, value), (size_t)array_length(value)};
    return new_counter(self, bytes, (size_t)ARG(CAPACITY).i);
}

VM_NATIVE(high_resolution_counter, PERF, "highResCounter", "()J")
{
    return slot_of_long(clock_monotonic_ns());
}

VM_NATIVE(high_resolution_frequency, PERF, "highResFrequency", "()J")
{
    return slot_of_long(NS_PER_SECOND);
}

/* For jps and jcmd, which read what another VM has announced. */
static MAY_GC Slot map_counters(Thread *self, int32_t pid)
{
    AUTO_FREE char *pattern = text_format("/tmp/hsperfdata_*/%d", pid);
    glob_t found;
    MappedFile file;
    Error ignored;
    bool is_mapped =
        glob(pattern, 0, NULL, &found) == 0 && file_map(&file, found.gl_pathv[0], &ignored);
    globfree(&found);
    if (!is_mapped || file.bytes.size == 0) {
        exception_throw(self, LANG(IllegalArgumentException), "Process not found");
        return SLOT_ZERO;
    }
    int32_t size = (int32_t)MIN(file.bytes.size, INT32_MAX);
    return slot_of_ref(jdk_new_direct_buffer(self, (void *)file.bytes.data, size));
}

VM_NATIVE(attach_as_user, PERF, "attach", "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;")
{
    return map_counters(self, ARG(2).i);
}

VM_NATIVE(attach, PERF, "attach0", "(I)Ljava/nio/ByteBuffer;")
{
    return map_counters(self, ARG(1).i);
}

VM_NATIVE(detach, PERF, "detach", NULL)
{
    KNOWN_FIELD(address, "java/nio/Buffer", "address");
    KNOWN_FIELD(capacity, "java/nio/Buffer", "capacity");

    Ref buffer = ARG(1).ref;
    munmap(KNOWN(void *, buffer, address), (size_t)KNOWN(int32_t, buffer, capacity));
    return SLOT_ZERO;
}
