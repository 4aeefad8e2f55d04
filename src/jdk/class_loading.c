/* What the class loaders of the library call: finding and defining classes, and the image. */
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "link/access.h"
#include "link/initialize.h"
#include "link/jimage.h"
#include "link/loading.h"
#include "link/modules.h"
#include "model/events.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

/* The flags of JVM_LookupDefineClass. */
enum { DEFINE_NESTMATE = 1, DEFINE_HIDDEN = 2, DEFINE_STRONG = 4, DEFINE_VM_ANNOTATIONS = 8 };

static bool fits_constant_pool(const char *name)
{
    return name && strlen(name) <= UINT16_MAX;
}

JVM_EXPORT jclass JVM_FindClassFromBootLoader(JNIEnv *env, const char *name)
{
    JNI_ENTER(env);
    return fits_constant_pool(name) ? jni_local_class(self, link_try_boot_class(self, name)) : NULL;
}

JVM_EXPORT jclass JVM_FindClassFromCaller(JNIEnv *env, const char *name, jboolean initialize,
                                          jobject loader, jclass caller)
{
    JNI_ENTER(env);
    if (!fits_constant_pool(name)) {
        exception_throw(self, LANG(ClassNotFoundException), "%s", name ? name : "");
        return NULL;
    }
    Loader *initiator = loader_of(jni_ref(loader));
    Class *cls = link_load_by_name(self, initiator, name);
    if (caller && !access_check_package_from(self, initiator, mirror_class(jni_ref(caller)), cls))
        return NULL;
    if (cls && initialize && !class_ensure_initialized(self, cls))
        return NULL;
    return jni_local_class(self, cls);
}

JVM_EXPORT jclass JVM_FindLoadedClass(JNIEnv *env, jobject loader, jstring name)
{
    JNI_ENTER(env);
    if (!name)
        return NULL;
    AUTO_FREE char *text = class_name_internalize(string_to_text(jni_ref(name)));
    event_loader_asked(loader_of(jni_ref(loader)), text);
    return jni_local_class(self, link_find_loaded(loader_of(jni_ref(loader)), text));
}

JVM_EXPORT jclass JVM_FindPrimitiveClass(JNIEnv *env, const char *name)
{
    JNI_ENTER(env);
    for (int type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        if (type != TYPE_REFERENCE && strcmp(type_name(type), name) == 0)
            return jni_local_class(self, vm->primitive_classes[type]);
    exception_throw(self, LANG(ClassNotFoundException), "%s", name);
    return NULL;
}

JVM_EXPORT jclass JVM_DefineClassWithSource(JNIEnv *env, const char *name, jobject loader,
                                            const jbyte *bytes, jsize length, jobject domain,
                                            const char *source)
{
    JNI_ENTER(env);
    ClassDefinition definition = {
        .loader = loader_of(jni_ref(loader)),
        .name = name,
        .bytes = {(const uint8_t *)bytes, (size_t)length},
        .protection_domain = jni_handle(domain),
        .source = source,
    };
    return jni_local_class(self, link_define(self, &definition));
}

JVM_EXPORT jclass JVM_DefineClass(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes,
                                  jsize length, jobject domain)
{
    return JVM_DefineClassWithSource(env, name, loader, bytes, length, domain, NULL);
}

JVM_EXPORT jclass JVM_LookupDefineClass(JNIEnv *env, jclass lookup, const char *name,
                                        const jbyte *bytes, jsize length, jobject domain,
                                        jboolean initialize, int flags, jobject class_data)
{
    JNI_ENTER(env);
    Class *from = jni_class(lookup);
    if (!from) {
        exception_throw(self, LANG(IllegalArgumentException), "Lookup class is null");
        return NULL;
    }
    ClassDefinition definition = {
        .loader = from->loader->host,
        .name = name,
        .bytes = {(const uint8_t *)bytes, (size_t)length},
        .protection_domain = jni_handle(domain),
        .source = "__JVM_LookupDefineClass__",
        .hidden = flags & DEFINE_HIDDEN,
        .strong = flags & DEFINE_STRONG,
        .vm_annotations = flags & DEFINE_VM_ANNOTATIONS,
        .class_data = jni_handle(class_data),
    };
    if ((flags & DEFINE_NESTMATE) && !(definition.nest_host = access_nest_host(self, from)))
        return NULL;
    Class *cls = link_define(self, &definition);
    if (!cls)
        return NULL;
    /* A generated class that is no nestmate may lie in another package than its lookup class. */
    if ((!definition.hidden || definition.nest_host) && !access_same_package(from, cls)) {
        exception_throw(self, LANG(IllegalArgumentException),
                        "Lookup class and defined class are in different packages");
        return NULL;
    }
    bool ready = initialize ? link_initialize(self, cls) : link_class(self, cls);
    return ready ? jni_local_class(self, cls) : NULL;
}

VM_NATIVE(unsafe_define_class, "jdk/internal/misc/Unsafe", "defineClass0", NULL)
{
    Ref name = ARG(1).ref, array = ARG(2).ref;
    int32_t offset = ARG(3).i, length = ARG(4).i;
    if (offset < 0 || length < 0 || length > array_length(array) - offset) {
        exception_throw_bare(self, LANG(ArrayIndexOutOfBoundsException));
        return SLOT_ZERO;
    }
    AUTO_FREE char *text = ref_is_null(name) ? NULL : class_name_internalize(string_to_text(name));
    AUTO_FREE uint8_t *bytes = xmalloc((size_t)length + 1);
    memcpy(bytes, ARRAY_DATA(uint8_t, array) + offset, (size_t)length);
    ClassDefinition definition = {
        .loader = loader_of(ARG(5).ref),
        .name = text,
        .bytes = {bytes, (size_t)length},
        .protection_domain = ARG_HANDLE(6),
        .source = "__JVM_DefineClass__",
    };
    const Class *cls = link_define(self, &definition);
    return slot_of_ref(cls ? cls->mirror : REF_NULL);
}

/* NULL unless the boot loader has a class of the package, from somewhere that has a name. The
 * modules that are made for proxies have none. */
static const char *location_of(const Package *package)
{
    const char *source = package ? LOAD_ACQUIRE(&package->source) : NULL;
    return source && package->module->name ? package->module->location : source;
}

JVM_EXPORT jstring JVM_GetSystemPackage(JNIEnv *env, jstring name)
{
    JNI_ENTER(env);
    AUTO_FREE char *text = string_to_text(jni_ref(name));
    const char *location = location_of(package_find(vm->boot_loader, text, strlen(text)));
    return location ? jni_local(self, string_from_text(self, location)) : NULL;
}

JVM_EXPORT jobjectArray JVM_GetSystemPackages(JNIEnv *env)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(scratch);
    VECTOR(const char *) names = {0};
    mutex_lock(&vm->boot_loader->lock);
    for (TableCursor at = {0}; table_next(&vm->boot_loader->packages, &at);)
        if (at.key[0] && location_of(at.value))
            VECTOR_PUSH_IN(&scratch, &names, at.key);
    mutex_unlock(&vm->boot_loader->lock);

    return jni_local(self, string_array_of(self, names.items, names.count, string_from_text));
}

/* With these two exported, the library takes libjimage to be built in, and never loads it. */

JVM_EXPORT jint JNI_OnLoad_jimage(UNUSED JavaVM *java_vm, UNUSED void *reserved)
{
    return JNI_VERSION_1_8;
}

JVM_EXPORT jobject Java_jdk_internal_jimage_NativeImageBuffer_getNativeMap(JNIEnv *env,
                                                                           UNUSED jclass cls,
                                                                           jstring path)
{
    Bytes image;
    {
        JNI_ENTER(env);
        AUTO_FREE char *text = string_to_text(jni_ref(path));
        image = jimage_mapping(text);
    }
    if (!image.data)
        return NULL;
    return (*env)->NewDirectByteBuffer(env, (void *)image.data, (jlong)image.size);
}
