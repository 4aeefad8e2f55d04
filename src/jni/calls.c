/* calls.c - calling Java from native code: every result type, in every way of passing arguments. */
#include "jni/table.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

typedef enum { CALL_VIRTUAL, CALL_EXACT, CALL_STATIC, CALL_NEW } CallKind;

/* The list, or else the array. */
typedef struct {
    va_list *list;
    const jvalue *array;
} Arguments;

static void read_parameters(const Method *method, Arguments arguments, Slot *slots)
{
    if (arguments.list) {
        call_read_parameters(method, *arguments.list, slots);
        return;
    }
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        *slots++ = jni_to_slot(at.type, *arguments.array++);
        if (type_slots(at.type) == 2)
            *slots++ = SLOT_ZERO;
    }
}

/* `target` is the receiver, or the class to make an instance of. */
static Slot call(JNIEnv *env, CallKind kind, jobject target, jmethodID id, Arguments arguments)
{
    JNI_ENTER(env);
    Method *method = jni_method(id);
    if (kind == CALL_NEW && !(target = jni_local(self, object_allocate(self, jni_class(target)))))
        return SLOT_ZERO;

    /* Getting the id began the class's initialization. That may be waiting for this call. */
    bool is_static = method_is_static(method);
    if (!is_static && ref_is_null(jni_ref(target))) {
        exception_throw_null_pointer(self);
        return SLOT_ZERO;
    }

    Slot slots[method->argument_slots + 1];
    slots[0] = slot_of_ref(jni_ref(target));
    read_parameters(method, arguments, slots + !is_static);
    Slot result = call_with_slots(self, method, kind == CALL_VIRTUAL && !is_static, slots);
    if (kind == CALL_NEW)
        return jni_result(self, TYPE_REFERENCE,
                          exception_pending(self) ? SLOT_ZERO : slot_of_ref(jni_ref(target)));
    return jni_result(self, method->result_type, result);
}

static Slot call_with_list(JNIEnv *env, CallKind kind, jobject target, jmethodID id, va_list list)
{
    va_list copy;
    va_copy(copy, list);
    Slot result = call(env, kind, target, id, (Arguments){.list = &copy});
    va_end(copy);
    return result;
}

/* `RETURN(type, slot)` gives the result back; the rest are the parameters before the method. */
#define DEFINE_CALL(Name, type, RETURN, member, kind, target, ...)                     \
    static type Name(JNIEnv *env, __VA_ARGS__, jmethodID id, ...)                      \
    {                                                                                  \
        va_list list;                                                                  \
        va_start(list, id);                                                            \
        Slot result = call(env, kind, target, id, (Arguments){.list = &list});         \
        va_end(list);                                                                  \
        RETURN(type, result.member);                                                   \
    }                                                                                  \
    static type Name##V(JNIEnv *env, __VA_ARGS__, jmethodID id, va_list list)          \
    {                                                                                  \
        RETURN(type, call_with_list(env, kind, target, id, list).member);              \
    }                                                                                  \
    static type Name##A(JNIEnv *env, __VA_ARGS__, jmethodID id, const jvalue *array)   \
    {                                                                                  \
        RETURN(type, call(env, kind, target, id, (Arguments){.array = array}).member); \
    }

#define RETURN_VALUE(type, value) return (type)(value)
#define RETURN_NOTHING(type, value) (void)(value)

#define DEFINE_CALLS(Name, type, RETURN, member)                                                \
    DEFINE_CALL(Call##Name##Method, type, RETURN, member, CALL_VIRTUAL, object, jobject object) \
    DEFINE_CALL(CallNonvirtual##Name##Method, type, RETURN, member, CALL_EXACT, object,         \
                jobject object, UNUSED jclass cls)                                              \
    DEFINE_CALL(CallStatic##Name##Method, type, RETURN, member, CALL_STATIC, cls, jclass cls)

#define DEFINE_PRIMITIVE_CALLS(Name, type, java_type, member) \
    DEFINE_CALLS(Name, type, RETURN_VALUE, member)

JNI_PRIMITIVES(DEFINE_PRIMITIVE_CALLS)
DEFINE_CALLS(Object, jobject, RETURN_VALUE, pointer)
DEFINE_CALLS(Void, void, RETURN_NOTHING, bits)
DEFINE_CALL(NewObject, jobject, RETURN_VALUE, pointer, CALL_NEW, cls, jclass cls)

#define INSTALL_CALL(Name)    \
    table->Name = Name;       \
    table->Name##V = Name##V; \
    table->Name##A = Name##A;

#define INSTALL_CALLS(Name, ...)               \
    INSTALL_CALL(Call##Name##Method)           \
    INSTALL_CALL(CallNonvirtual##Name##Method) \
    INSTALL_CALL(CallStatic##Name##Method)

void jni_install_calls(JniTable *table)
{
    JNI_PRIMITIVES(INSTALL_CALLS)
    INSTALL_CALLS(Object)
    INSTALL_CALLS(Void)
    INSTALL_CALL(NewObject)
}
