/* classes.c - finding and defining classes, and the IDs of their members. */
#include "jni/table.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "link/resolve.h"
#include "model/reflection_upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

#define NATIVE_LIBRARIES "jdk/internal/loader/NativeLibraries"

KNOWN_METHOD(library_owner, NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
KNOWN_FIELD(mirror_module, LANG(Class), "module");

/* The loader of the running native method's class; within JNI_OnLoad, that of the class which asked
 * for the library; and with no Java frame, the system class loader. NULL if that throws. */
MAY_GC static Loader *context_loader(Thread *self)
{
    StackWalk walk = stack_walk(self);
    if (!stack_walk_next(&walk))
        return vm->booted ? loader_system(self) : vm->boot_loader;

    const Class *caller = walk.at.method->owner;
    if (class_is_boot(caller, NATIVE_LIBRARIES)) {
        Ref mirror = call_java(self, known_method(self, &library_owner)).ref;
        if (exception_pending(self))
            return NULL;
        if (!ref_is_null(mirror))
            caller = mirror_class(mirror);
    }
    return caller->loader->host;
}

MAY_GC static Class *find_class(Thread *self, const char *name)
{
    /* Only the boot loader defines these, so there is no need to run Java to be told so. */
    Class *cls = starts_with(name, "java/lang/") ? link_loaded_boot_class(name) : NULL;
    if (cls)
        return cls;

    Loader *loader = context_loader(self);
    if (!loader || !link_check_name_length(self, name))
        return NULL;
    /* Libraries have come to rely on HotSpot's accepting a descriptor. */
    bool is_descriptor = name[0] == 'L' && field_descriptor_is_valid(name, NAMES_UNQUALIFIED);
    return is_descriptor ? link_load_type(self, loader, name) : link_load(self, loader, name);
}

static jclass FindClass(JNIEnv *env, const char *name)
{
    JNI_ENTER(env);
    if (!name) {
        exception_throw(self, LANG(NoClassDefFoundError), "No class name given");
        return NULL;
    }
    /* Code that is about to throw often has not cleared an earlier exception. */
    Handle earlier = handle_new(self, exception_take(self));
    Class *cls = find_class(self, name);
    jclass result = jni_local_class(self, cls);
    if (!cls || !class_ensure_initialized(self, cls))
        return jni_local(self, REF_NULL);
    self->exception = handle_get(earlier);
    return result;
}

static jclass DefineClass(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes,
                          jsize size)
{
    JNI_ENTER(env);
    ClassDefinition definition = {
        .loader = loader_of(jni_ref(loader)),
        .name = name,
        .bytes = {(const uint8_t *)bytes, (size_t)MAX(size, 0)},
    };
    return jni_local_class(self, link_define(self, &definition));
}

static jclass GetSuperclass(JNIEnv *env, jclass subclass)
{
    JNI_ENTER(env);
    const Class *cls = jni_class(subclass);
    return jni_local_class(self, class_is_interface(cls) ? NULL : cls->super);
}

static jboolean IsAssignableFrom(JNIEnv *env, jclass from, jclass to)
{
    JNI_ENTER(env);
    return class_is_subtype(jni_class(from), jni_class(to));
}

static jobject GetModule(JNIEnv *env, jclass cls)
{
    JNI_ENTER(env);
    Ref mirror = jni_ref(cls);
    if (ref_is_null(mirror))
        exception_throw(self, LANG(NullPointerException), "class is null");
    else if (object_class(mirror) != vm->class_class)
        exception_throw(self, LANG(IllegalArgumentException), "Invalid class");
    else
        return jni_local(self, KNOWN(Ref, mirror, mirror_module));
    return NULL;
}

/* Whether a failed look-up is simply a missing member, and not, say, a lack of memory. */
static bool is_plain_miss(const Thread *self)
{
    return !exception_pending(self) ||
           exception_pending_is(self, LANG(IncompatibleClassChangeError));
}

static jmethodID method_id(JNIEnv *env, jclass owner, const char *name, const char *descriptor,
                           bool is_static)
{
    JNI_ENTER(env);
    Class *cls = jni_class(owner);
    if (!class_ensure_initialized(self, cls))
        return NULL;
    name = name ? name : "<init>";
    Method *method = class_declared_method(cls, name, descriptor);
    if (!method && name[0] != '<' && !class_is_primitive(cls))
        method = resolve_method_in(self, NULL, cls, name, descriptor,
                                   is_static ? OP_invokestatic : OP_invokevirtual);
    if (method && method_is_static(method) == is_static)
        return (jmethodID)method;
    if (is_plain_miss(self))
        exception_throw(self, LANG(NoSuchMethodError), "%s", name);
    return NULL;
}

static jfieldID field_id(JNIEnv *env, jclass owner, const char *name, const char *descriptor,
                         bool is_static)
{
    JNI_ENTER(env);
    Class *cls = jni_class(owner);
    if (!class_ensure_initialized(self, cls))
        return NULL;
    Field *field = cls->image ? resolve_field_in(self, NULL, cls, name, descriptor) : NULL;
    if (field && !!(field->access & ACC_STATIC) == is_static)
        return (jfieldID)field;
    if (is_plain_miss(self))
        exception_throw(self, LANG(NoSuchFieldError), "%s", name);
    return NULL;
}

static jmethodID GetMethodID(JNIEnv *env, jclass cls, const char *name, const char *descriptor)
{
    return method_id(env, cls, name, descriptor, false);
}

static jmethodID GetStaticMethodID(JNIEnv *env, jclass cls, const char *name,
                                   const char *descriptor)
{
    return method_id(env, cls, name, descriptor, true);
}

static jfieldID GetFieldID(JNIEnv *env, jclass cls, const char *name, const char *descriptor)
{
    return field_id(env, cls, name, descriptor, false);
}

static jfieldID GetStaticFieldID(JNIEnv *env, jclass cls, const char *name, const char *descriptor)
{
    return field_id(env, cls, name, descriptor, true);
}

static jmethodID FromReflectedMethod(JNIEnv *env, jobject executable)
{
    JNI_ENTER(env);
    Method *method = reflection_to_method(jni_ref(executable));
    return class_ensure_initialized(self, method->owner) ? (jmethodID)method : NULL;
}

static jfieldID FromReflectedField(JNIEnv *env, jobject reflected)
{
    JNI_ENTER(env);
    Field *field = reflection_to_field(jni_ref(reflected));
    return class_ensure_initialized(self, field->owner) ? (jfieldID)field : NULL;
}

static jobject ToReflectedMethod(JNIEnv *env, UNUSED jclass cls, jmethodID id,
                                 UNUSED jboolean is_static)
{
    JNI_ENTER(env);
    return jni_local(self, reflection_from_method(self, jni_method(id)));
}

static jobject ToReflectedField(JNIEnv *env, UNUSED jclass cls, jfieldID id,
                                UNUSED jboolean is_static)
{
    JNI_ENTER(env);
    return jni_local(self, reflection_from_field(self, jni_field(id)));
}

void jni_install_classes(JniTable *table)
{
    table->FindClass = FindClass;
    table->DefineClass = DefineClass;
    table->GetSuperclass = GetSuperclass;
    table->IsAssignableFrom = IsAssignableFrom;
    table->GetModule = GetModule;
    table->GetMethodID = GetMethodID;
    table->GetStaticMethodID = GetStaticMethodID;
    table->GetFieldID = GetFieldID;
    table->GetStaticFieldID = GetStaticFieldID;
    table->FromReflectedMethod = FromReflectedMethod;
    table->FromReflectedField = FromReflectedField;
    table->ToReflectedMethod = ToReflectedMethod;
    table->ToReflectedField = ToReflectedField;
}
