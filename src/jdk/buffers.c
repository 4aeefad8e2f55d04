/* buffers.c - direct buffers over the memory of the VM or of native code. */
#include "model/upcalls.h"
#include "runtime/call.h"

#define DIRECT_BUFFER "java/nio/DirectByteBuffer"

Ref jdk_new_direct_buffer(Thread *self, void *address, int32_t capacity)
{
    KNOWN_METHOD(with_int, DIRECT_BUFFER, "<init>", "(JI)V");
    KNOWN_METHOD(with_long, DIRECT_BUFFER, "<init>", "(JJ)V");

    int64_t start = (int64_t)(uintptr_t)address;
    Method *constructor = known_method_probe(self, &with_long);
    if (constructor || exception_pending(self))
        return call_new(self, constructor, start, (int64_t)capacity);
    return call_new(self, known_method(self, &with_int), start, capacity);
}
