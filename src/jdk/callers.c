/* callers.c - the stack walks that ask on whose behalf code runs. */
#include "interp/code.h"
#include "jdk/boot.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "link/classes.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/stack_walk.h"

#define METHOD_ACCESSOR "jdk/internal/reflect/MethodAccessorImpl"
#define CONSTRUCTOR_ACCESSOR "jdk/internal/reflect/ConstructorAccessorImpl"
#define ACCESS_CONTROLLER "java/security/AccessController"
#define CONTEXT "java/security/AccessControlContext"

/* The classes of a walk's frames, which the frames keep loaded. */
typedef VECTOR(Class *) Classes;

/* Whether a search for a caller passes over the method: Method.invoke, the accessors under it, and
 * lambda forms. */
static bool is_transparent(const Method *method)
{
    if (method->flags & (METHOD_LAMBDA_FORM | METHOD_POLYMORPHIC))
        return true;
    if (class_is_boot(method->owner, "java/lang/reflect/Method"))
        return strcmp(method->name, "invoke") == 0;
    return class_extends_boot(method->owner, METHOD_ACCESSOR);
}

/* The newest frames are getCallerClass itself and the method that wants to know its caller. */
static MAY_GC Ref caller_class(Thread *self)
{
    StackWalk walk = stack_walk(self);
    for (int frame = 0; frame < 2; frame++) {
        if (!stack_walk_next(&walk))
            return REF_NULL;
    }
    if (!(walk.at.method->flags & METHOD_CALLER_SENSITIVE)) {
        exception_throw(self, LANG(InternalError),
                        "CallerSensitive annotation expected at frame 1");
        return REF_NULL;
    }
    while (stack_walk_next(&walk)) {
        if (!is_transparent(walk.at.method))
            return walk.at.method->owner->mirror;
    }
    return REF_NULL;
}

VM_NATIVE(get_caller_class, "jdk/internal/reflect/Reflection", "getCallerClass",
          "()Ljava/lang/Class;")
{
    return slot_of_ref(caller_class(self));
}

JVM_EXPORT jclass JVM_GetCallerClass(JNIEnv *env)
{
    JNI_ENTER(env);
    return jni_local(self, caller_class(self));
}

JVM_EXPORT jobject JVM_LatestUserDefinedLoader(JNIEnv *env)
{
    JNI_ENTER(env);
    for (StackWalk walk = stack_walk(self); stack_walk_next(&walk);) {
        const Class *cls = walk.at.method->owner;
        const Loader *loader = cls->loader->host;
        if (loader != vm->boot_loader && loader != vm->jdk->platform_loader &&
            !class_extends_boot(cls, METHOD_ACCESSOR) &&
            !class_extends_boot(cls, CONSTRUCTOR_ACCESSOR))
            return jni_local(self, class_loader_object(cls));
    }
    return NULL;
}

JVM_EXPORT jobjectArray JVM_GetClassContext(JNIEnv *env)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(arena);
    Classes classes = {0};
    for (StackWalk walk = stack_walk(self); stack_walk_next(&walk);) {
        const Method *method = walk.at.method;
        if (!(method->access & ACC_NATIVE) && !is_transparent(method))
            VECTOR_PUSH_IN(&arena, &classes, method->owner);
    }

    return jni_local(self, mirror_array_of(self, classes.items, classes.count));
}

/* ---- Access control contexts ---- */

/* Adds the class unless it has no protection domain, or the one that was added last. */
static void add_domain(Arena *arena, Classes *classes, Class *cls)
{
    Ref domain = class_protection_domain(cls);
    if (!ref_is_null(domain) &&
        (classes->count == 0 || !ref_equals(domain, class_protection_domain(VECTOR_LAST(classes)))))
        VECTOR_PUSH_IN(arena, classes, cls);
}

/* Every doPrivileged runs its action through executePrivileged(action, context, caller). */
static bool is_privileged(const Method *method)
{
    return class_is_boot(method->owner, ACCESS_CONTROLLER) &&
           strcmp(method->name, "executePrivileged") == 0;
}

/* Reads its `context` argument. The compiler leaves that method to the interpreter for this. */
static Ref granted_context(Frame frame)
{
    enum { CONTEXT_LOCAL = 1 };
    CHECK(!pc_is_in_code_cache(frame.pc));
    return frame.fp[frame_code(frame.fp)->locals_span - CONTEXT_LOCAL].ref;
}

/* Steps from executePrivileged to the code that called doPrivileged. */
static bool walk_to_privileged_caller(StackWalk *walk)
{
    while (stack_walk_next(walk)) {
        const Method *method = walk->at.method;
        if (!class_is_boot(method->owner, ACCESS_CONTROLLER) && !is_transparent(method))
            return true;
    }
    return false;
}

/* Returns a ProtectionDomain[]; null, without throwing, if there are none. */
static MAY_GC Ref domains_of(Thread *self, const Classes *classes)
{
    KNOWN_CLASS(domain_class, "java/security/ProtectionDomain");

    Class *element = classes->count ? known_class(self, &domain_class) : NULL;
    Ref array = element ? object_array_new(self, element, classes->count) : REF_NULL;
    for (uint32_t i = 0; i < classes->count && !ref_is_null(array); i++)
        array_store_ref(array, (int32_t)i, class_protection_domain(classes->items[i]));
    return array;
}

static MAY_GC Ref new_context(Thread *self, const Classes *classes, bool privileged, Handle granted)
{
    KNOWN_CLASS(context_class, CONTEXT);
    KNOWN_FIELD(domains_field, CONTEXT, "context");
    KNOWN_FIELD(granted_field, CONTEXT, "privilegedContext");
    KNOWN_FIELD(privileged_field, CONTEXT, "isPrivileged");
    KNOWN_FIELD(authorized_field, CONTEXT, "isAuthorized");

    Handle domains = handle_new(self, domains_of(self, classes));
    Ref context = exception_pending(self) ? REF_NULL : known_new(self, &context_class);
    if (ref_is_null(context))
        return REF_NULL;
    known_set_ref(context, &domains_field, handle_get(domains));
    known_set_ref(context, &granted_field, handle_get(granted));
    KNOWN(bool, context, privileged_field) = privileged;
    KNOWN(bool, context, authorized_field) = true;
    return context;
}

/* Returns null if only privileged system code is on the stack. */
JVM_EXPORT jobject JVM_GetStackAccessControlContext(JNIEnv *env, UNUSED jclass controller)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(arena);
    Classes classes = {0};
    StackWalk walk = stack_walk(self);
    bool privileged = false;
    while (!privileged && stack_walk_next(&walk)) {
        privileged = is_privileged(walk.at.method);
        add_domain(&arena, &classes, walk.at.method->owner);
    }

    Handle granted = HANDLE_NULL;
    if (privileged) {
        granted = handle_new(self, granted_context(walk.frame));
        if (walk_to_privileged_caller(&walk))
            add_domain(&arena, &classes, walk.at.method->owner);
        if (classes.count == 0 && ref_is_null(handle_get(granted)))
            return NULL;
    }
    return jni_local(self, new_context(self, &classes, privileged, granted));
}

JVM_EXPORT jobject JVM_GetInheritedAccessControlContext(JNIEnv *env, UNUSED jclass controller)
{
    KNOWN_FIELD(inherited, LANG(Thread), "inheritedAccessControlContext");

    JNI_ENTER(env);
    return ref_is_null(self->object) ? NULL : jni_local(self, KNOWN(Ref, self->object, inherited));
}

/* It only keeps its argument alive, which being called does. */
VM_NATIVE(ensure_materialized, ACCESS_CONTROLLER, "ensureMaterializedForStackWalk", NULL)
{
    return SLOT_ZERO;
}

VM_NATIVE_ALIAS(ensure_materialized, LANG(Thread), "ensureMaterializedForStackWalk", NULL);
JVM_SUPERSEDED(JVM_EnsureMaterializedForStackWalk_func)
