#include "runtime/objects.h"

#include "gc/allocate.h"
#include "gc/heap.h"
#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/array_copy.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

/* A Weyl sequence, which any seed may start, put through an integer mixer. */
static uint32_t next_hash(Thread *self)
{
    for (;;) {
        uint32_t bits = self->hash_seed += 0x9e3779b9;
        bits = (bits ^ bits >> 16) * 0x7feb352d;
        bits = (bits ^ bits >> 15) * 0x846ca68b;
        if (bits >> STATUS_HASH_SHIFT)
            return bits >> STATUS_HASH_SHIFT;
    }
}

int32_t object_identity_hash(Thread *self, Ref object)
{
    uint32_t *status = &object_header(object)->status;
    for (;;) {
        uint32_t seen = LOAD_RELAXED(status);
        if (LIKELY(seen >> STATUS_HASH_SHIFT))
            return (int32_t)(seen >> STATUS_HASH_SHIFT);
        uint32_t hash = next_hash(self);
        if (CAS(status, seen, seen | hash << STATUS_HASH_SHIFT))
            return (int32_t)hash;
    }
}

void object_copy_body(Ref copy, Ref original, size_t size)
{
    copy_elements(ref_address(copy) + OBJECT_HEADER_SIZE,
                  ref_address(original) + OBJECT_HEADER_SIZE, size - OBJECT_HEADER_SIZE, REF_SHIFT);
}

MAY_GC Ref object_clone(Thread *self, Handle object)
{
    const Class *cls = object_class(handle_get(object));
    if (!class_is_cloneable(cls)) {
        exception_throw_about(self, LANG(CloneNotSupportedException), cls);
        return REF_NULL;
    }
    Ref copy = class_is_array(cls) ? gc_new_array(self, cls, array_length(handle_get(object)))
                                   : gc_new_instance(self, cls);
    if (ref_is_null(copy))
        return REF_NULL;
    object_copy_body(copy, handle_get(object), heap_object_size(copy));
    if (!(cls->flags & CLASS_HAS_FINALIZER))
        return copy;

    HANDLE_SCOPE(self);
    Handle kept = handle_new(self, copy);
    jdk_register_finalizer(self, kept);
    return exception_pending(self) ? REF_NULL : handle_get(kept);
}

/* A mirror that stands for no class could not even be measured by the collector. */
MAY_GC static bool check_instantiable(Thread *self, const Class *cls, const char *if_mirror,
                                      const char *otherwise)
{
    if (class_is_instantiable(cls))
        return true;
    exception_throw_about(self, cls->shape == SHAPE_MIRROR ? if_mirror : otherwise, cls);
    return false;
}

MAY_GC bool object_check_new(Thread *self, const Class *cls)
{
    return check_instantiable(self, cls, LANG(IllegalAccessError), LANG(InstantiationError));
}

MAY_GC Ref object_allocate(Thread *self, Class *cls)
{
    if (!check_instantiable(self, cls, LANG(IllegalAccessException),
                            LANG(InstantiationException)) ||
        !class_ensure_initialized(self, cls))
        return REF_NULL;
    return gc_new_instance(self, cls);
}

MAY_GC Ref array_new(Thread *self, const Class *cls, int32_t length)
{
    if (LIKELY(length >= 0))
        return gc_new_array(self, cls, length);
    exception_throw_negative_size(self, length);
    return REF_NULL;
}

MAY_GC static Ref new_dimensions(Thread *self, const Class *cls, const int32_t *lengths,
                                 uint32_t count)
{
    Ref array = gc_new_array(self, cls, lengths[0]);
    if (count == 1 || ref_is_null(array))
        return array;
    HANDLE_SCOPE(self);
    Handle outer = handle_new(self, array);
    for (int32_t i = 0; i < lengths[0]; i++) {
        Ref inner = new_dimensions(self, cls->element, lengths + 1, count - 1);
        if (ref_is_null(inner))
            return REF_NULL;
        array_store_ref(handle_get(outer), i, inner);
    }
    return handle_get(outer);
}

MAY_GC Ref array_new_multi(Thread *self, const Class *cls, const int32_t *lengths, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (lengths[i] < 0) {
            exception_throw_negative_size(self, lengths[i]);
            return REF_NULL;
        }
    }
    return new_dimensions(self, cls, lengths, count);
}

Slot value_load(const void *address, JavaType type)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return slot_of_int(LOAD_RELAXED((const uint8_t *)address));
    case TYPE_BYTE:
        return slot_of_int(LOAD_RELAXED((const int8_t *)address));
    case TYPE_CHAR:
        return slot_of_int(LOAD_RELAXED((const uint16_t *)address));
    case TYPE_SHORT:
        return slot_of_int(LOAD_RELAXED((const int16_t *)address));
    case TYPE_INT:
    case TYPE_FLOAT:
    case TYPE_REFERENCE:
        return slot_of_int(LOAD_RELAXED((const int32_t *)address));
    case TYPE_LONG:
    case TYPE_DOUBLE:
        return slot_of_long(LOAD_RELAXED((const int64_t *)address));
    default:
        UNREACHABLE();
    }
}

void value_store(void *address, JavaType type, Slot value)
{
    switch (type) {
    case TYPE_BOOLEAN:
        STORE_RELAXED((uint8_t *)address, value.i & 1);
        break;
    case TYPE_BYTE:
        STORE_RELAXED((uint8_t *)address, (uint8_t)value.i);
        break;
    case TYPE_CHAR:
    case TYPE_SHORT:
        STORE_RELAXED((uint16_t *)address, (uint16_t)value.i);
        break;
    case TYPE_INT:
    case TYPE_FLOAT:
        STORE_RELAXED((int32_t *)address, value.i);
        break;
    case TYPE_LONG:
    case TYPE_DOUBLE:
        STORE_RELAXED((int64_t *)address, value.j);
        break;
    case TYPE_REFERENCE:
        barrier_store(address, value.ref);
        break;
    default:
        UNREACHABLE();
    }
}

#define BOX(name)                                                      \
    {                                                                  \
        .cls = {LANG(name), NULL}, .value = { LANG(name), "value", 0 } \
    }

static struct {
    KnownClass cls;
    KnownField value;
} boxes[TYPE_LONG + 1] = {
    [TYPE_BOOLEAN] = BOX(Boolean), [TYPE_CHAR] = BOX(Character), [TYPE_FLOAT] = BOX(Float),
    [TYPE_DOUBLE] = BOX(Double),   [TYPE_BYTE] = BOX(Byte),      [TYPE_SHORT] = BOX(Short),
    [TYPE_INT] = BOX(Integer),     [TYPE_LONG] = BOX(Long),
};

static void *box_field(Ref box, JavaType type)
{
    return ref_address(box) + known_offset(&boxes[type].value);
}

MAY_GC Ref value_box(Thread *self, JavaType type, Slot value)
{
    Ref box = known_new(self, &boxes[type].cls);
    if (!ref_is_null(box))
        value_store(box_field(box, type), type, value);
    return box;
}

JavaType value_unbox(Ref box, Slot *value)
{
    JavaType type = ref_is_null(box) ? TYPE_NONE : box_primitive_type(object_class(box));
    if (type == TYPE_NONE)
        return TYPE_REFERENCE;
    *value = value_load(box_field(box, type), type);
    return type;
}

const char *box_class_name(JavaType primitive)
{
    return boxes[primitive].cls.name;
}

JavaType box_primitive_type(const Class *cls)
{
    if (cls->loader != vm->boot_loader)
        return TYPE_NONE;
    for (JavaType type = TYPE_LONG; type >= TYPE_BOOLEAN; type--) {
        if (strcmp(cls->name, box_class_name(type)) == 0)
            return type;
    }
    return TYPE_NONE;
}
