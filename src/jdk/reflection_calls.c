/* reflection_calls.c - Method.invoke and Constructor.newInstance, after Java's access checks. */
#include "jdk/natives.h"
#include "jdk/reflection.h"
#include "jni/entry.h"
#include "link/initialize.h"
#include "link/resolve.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

/* A type widens to those of a higher rank, except that nothing widens to char. */
static const uint8_t widening_rank[TYPE_COUNT] = {
    [TYPE_BYTE] = 1, [TYPE_SHORT] = 2, [TYPE_CHAR] = 2,   [TYPE_INT] = 3,
    [TYPE_LONG] = 4, [TYPE_FLOAT] = 5, [TYPE_DOUBLE] = 6,
};

bool reflection_widen(Slot *value, JavaType from, JavaType to)
{
    if (from == to)
        return true;
    if (!widening_rank[from] || widening_rank[from] >= widening_rank[to] || to == TYPE_CHAR)
        return false;

    int64_t integer = from == TYPE_LONG ? value->j : value->i;
    if (to == TYPE_LONG)
        *value = slot_of_long(integer);
    else if (to == TYPE_FLOAT)
        *value = slot_of_float((float)integer);
    else if (to == TYPE_DOUBLE)
        *value = slot_of_double(from == TYPE_FLOAT ? (double)value->f : (double)integer);
    return true;
}

static MAY_GC bool reject(Thread *self, const char *message)
{
    exception_throw(self, LANG(IllegalArgumentException), "%s", message);
    return false;
}

static bool convert(Ref argument, const Class *type, Slot *slot)
{
    if (class_is_primitive(type))
        return reflection_widen(slot, value_unbox(argument, slot), type->element_type);
    *slot = slot_of_ref(argument);
    return ref_is_null(argument) || class_is_subtype(object_class(argument), type);
}

/* Unboxes an Object[], which may be null, into rising slots. It collects only when it fails. */
static MAY_GC bool unpack(Thread *self, Ref executable, Ref arguments, Slot *slots)
{
    Ref types = reflection_declared_parameter_types(executable);
    int32_t count = ref_is_null(arguments) ? 0 : array_length(arguments);
    if (count != array_length(types))
        return reject(self, "wrong number of arguments");

    for (int32_t i = 0; i < count; i++) {
        const Class *type = mirror_class(ARRAY_DATA(Ref, types)[i]);
        Ref argument = ARRAY_DATA(Ref, arguments)[i];
        if (!convert(argument, type, slots++)) {
            if (!ref_is_null(argument))
                return reject(self, "argument type mismatch");
            exception_throw_bare(self, LANG(IllegalArgumentException));
            return false;
        }
        if (class_is_primitive(type) && type_slots(type->element_type) == 2)
            *slots++ = SLOT_ZERO;
    }
    return true;
}

/* Replaces what the target threw by an InvocationTargetException. */
static MAY_GC Ref blame_target(Thread *self)
{
    KNOWN_METHOD(wrapper, "java/lang/reflect/InvocationTargetException", "<init>",
                 "(Ljava/lang/Throwable;)V");

    Handle thrown = handle_new(self, exception_take(self));
    Ref exception = call_new(self, known_method(self, &wrapper), thrown);
    if (!exception_pending(self))
        self->exception = exception;
    return REF_NULL;
}

static MAY_GC bool check_receiver(Thread *self, const Method *method, Ref receiver)
{
    if (ref_is_null(receiver)) {
        exception_throw_bare(self, LANG(NullPointerException));
        return false;
    }
    return class_is_subtype(object_class(receiver), method->owner) ||
           reject(self, "object is not an instance of declaring class");
}

static MAY_GC Ref invoke(Thread *self, Handle executable, Handle receiver, Handle arguments)
{
    Method *method = reflection_to_method(handle_get(executable));
    if (!class_ensure_initialized(self, method->owner))
        return REF_NULL;

    Slot slots[method->argument_slots + 1];
    bool has_receiver = !method_is_static(method);
    if (has_receiver) {
        if (!check_receiver(self, method, handle_get(receiver)))
            return REF_NULL;
        slots[0] = slot_of_ref(handle_get(receiver));
        const Class *cls = object_class(slots[0].ref);
        bool is_refused = !class_select(cls, method);
        method = class_select_any(cls, method);
        if (is_refused || (method->access & ACC_ABSTRACT)) {
            (is_refused ? link_throw_not_public : link_throw_selection_error)(self, cls, method);
            return blame_target(self);
        }
    }
    if (!unpack(self, handle_get(executable), handle_get(arguments), slots + has_receiver))
        return REF_NULL;

    Slot result = interp_call(self, method, slots);
    if (exception_pending(self))
        return blame_target(self);
    if (method->result_type == TYPE_VOID)
        return REF_NULL;
    return method->result_type == TYPE_REFERENCE ? result.ref
                                                 : value_box(self, method->result_type, result);
}

static MAY_GC Ref construct(Thread *self, Handle executable, Handle arguments)
{
    Method *constructor = reflection_to_method(handle_get(executable));
    Handle object = handle_new(self, object_allocate(self, constructor->owner));
    if (exception_pending(self))
        return REF_NULL;

    Slot slots[constructor->argument_slots];
    slots[0] = slot_of_ref(handle_get(object));
    if (!unpack(self, handle_get(executable), handle_get(arguments), slots + 1))
        return REF_NULL;
    interp_call(self, constructor, slots);
    return exception_pending(self) ? blame_target(self) : handle_get(object);
}

VM_NATIVE(invoke0, "jdk/internal/reflect/NativeMethodAccessorImpl", "invoke0", NULL)
{
    return slot_of_ref(invoke(self, ARG_HANDLE(0), ARG_HANDLE(1), ARG_HANDLE(2)));
}

VM_NATIVE(new_instance0, "jdk/internal/reflect/NativeConstructorAccessorImpl", "newInstance0", NULL)
{
    return slot_of_ref(construct(self, ARG_HANDLE(0), ARG_HANDLE(1)));
}

JVM_EXPORT jobject JVM_InvokeMethod(JNIEnv *env, jobject method, jobject receiver,
                                    jobjectArray arguments)
{
    JNI_ENTER(env);
    return jni_local(self,
                     invoke(self, jni_handle(method), jni_handle(receiver), jni_handle(arguments)));
}

JVM_EXPORT jobject JVM_NewInstanceFromConstructor(JNIEnv *env, jobject constructor,
                                                  jobjectArray arguments)
{
    JNI_ENTER(env);
    return jni_local(self, construct(self, jni_handle(constructor), jni_handle(arguments)));
}
