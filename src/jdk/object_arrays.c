#include "jdk/object_arrays.h"

#include "gc/allocate.h"
#include "gc/barrier.h"
#include "link/loading.h"
#include "model/vm.h"

Ref object_array_new(Thread *self, Class *element, uint32_t length)
{
    Class *cls = link_array_class(self, element);
    return cls ? gc_new_array(self, cls, (int32_t)length) : REF_NULL;
}

Ref mirror_array_of(Thread *self, Class *const *classes, uint32_t count)
{
    Ref array = object_array_new(self, vm->class_class, count);
    for (uint32_t i = 0; i < count && !ref_is_null(array); i++)
        array_store_ref(array, (int32_t)i, classes[i]->mirror);
    return array;
}

Ref byte_array_of(Thread *self, const void *data, size_t size)
{
    Ref array = gc_new_array(self, vm->primitive_array_classes[TYPE_BYTE], (int32_t)size);
    if (!ref_is_null(array))
        memcpy(ARRAY_DATA(uint8_t, array), data, size);
    return array;
}

Ref string_array_of(Thread *self, const char *const *texts, uint32_t count, StringMaker make)
{
    HANDLE_SCOPE(self);
    Handle array = handle_new(self, object_array_new(self, vm->string_class, count));
    for (uint32_t i = 0; i < count && !exception_pending(self); i++) {
        Ref string = make(self, texts[i]);
        array_store_ref(handle_get(array), (int32_t)i, string);
    }
    return exception_pending(self) ? REF_NULL : handle_get(array);
}
