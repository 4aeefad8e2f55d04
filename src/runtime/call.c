#include "runtime/call.h"

#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

/* C has promoted a narrow integer to int, but need not have kept it in range. */
static int32_t narrow(JavaType type, int value)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return (uint8_t)value != 0;
    case TYPE_BYTE:
        return (int8_t)value;
    case TYPE_CHAR:
        return (uint16_t)value;
    case TYPE_SHORT:
        return (int16_t)value;
    default:
        return value;
    }
}

void call_read_parameters(const Method *method, va_list list, Slot *slots)
{
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        switch (at.type) {
        case TYPE_REFERENCE:
            *slots++ = slot_of_ref(handle_get(va_arg(list, Handle)));
            break;
        case TYPE_LONG:
            *slots++ = slot_of_long(va_arg(list, int64_t));
            *slots++ = SLOT_ZERO;
            break;
        case TYPE_DOUBLE:
            *slots++ = slot_of_double(va_arg(list, double));
            *slots++ = SLOT_ZERO;
            break;
        case TYPE_FLOAT:
            *slots++ = slot_of_float((float)va_arg(list, double));
            break;
        default:
            *slots++ = slot_of_int(narrow(at.type, va_arg(list, int)));
        }
    }
}

MAY_GC static Method *select_method(Thread *self, const Class *receiver, Method *method)
{
    Method *selected = class_select_any(receiver, method);
    if (!selected)
        exception_throw_not_implemented(self, receiver, method->owner);
    return selected;
}

Slot call_with_slots(Thread *self, Method *method, bool select, const Slot *slots)
{
    if (select && !(method = select_method(self, object_class(slots[0].ref), method)))
        return SLOT_ZERO;
    Slot result = interp_call(self, method, slots);
    return exception_pending(self) ? SLOT_ZERO : result;
}

/* A static method ignores `receiver`. */
MAY_GC static Slot call_with_list(Thread *self, Method *method, bool select, Handle receiver,
                                  va_list list)
{
    Slot slots[method->argument_slots + 1];
    slots[0] = slot_of_ref(handle_get(receiver));
    call_read_parameters(method, list, slots + !method_is_static(method));
    return call_with_slots(self, method, select, slots);
}

Slot call_java(Thread *self, Method *method, ...)
{
    if (!method)
        return SLOT_ZERO;
    bool is_static = method_is_static(method);
    if (is_static && !class_ensure_initialized(self, method->owner))
        return SLOT_ZERO;

    va_list list;
    va_start(list, method);
    Handle receiver = is_static ? HANDLE_NULL : va_arg(list, Handle);
    Slot result = call_with_list(self, method, false, receiver, list);
    va_end(list);
    return result;
}

Slot call_virtual(Thread *self, Method *method, ...)
{
    if (!method)
        return SLOT_ZERO;
    va_list list;
    va_start(list, method);
    Handle receiver = va_arg(list, Handle);
    Slot result = call_with_list(self, method, true, receiver, list);
    va_end(list);
    return result;
}

Ref call_new(Thread *self, Method *constructor, ...)
{
    if (!constructor)
        return REF_NULL;
    Ref fresh = object_allocate(self, constructor->owner);
    if (ref_is_null(fresh))
        return REF_NULL;

    HANDLE_SCOPE(self);
    Handle object = handle_new(self, fresh);
    va_list list;
    va_start(list, constructor);
    call_with_list(self, constructor, false, object, list);
    va_end(list);
    return exception_pending(self) ? REF_NULL : handle_get(object);
}
