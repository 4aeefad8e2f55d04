#include "jni/bindings.h"
#include "model/cache_upcalls.h"

#include <dlfcn.h>
#include <link.h>

#include "jni/call_plan.h"
#include "jni/frames.h"
#include "jni/java_vm.h"
#include "jni/jvmti.h"
#include "jni/mangle.h"
#include "jni/table.h"
#include "runtime/exceptions.h"

enum { MAX_BINDINGS = 1 << 20, FIRST_BINDING = 1 };

/* A function that RegisterNatives gave a boot class, in a form that another process can use. */
typedef struct {
    const Method *method;
    const char *library; /* NULL for the VM itself */
    uintptr_t offset;
} Registration;

typedef struct JniState {
    Arena arena;
    uint32_t binding_count;
    VECTOR(Registration) registrations;
    VECTOR(Method *) initializers;
} JniState;

/* At most one of `builtin` and `function` is set, and `plan` is set before `function`. */
typedef struct {
    VmNative builtin;
    void *function;
    const CallPlan *plan;
} Binding;

/* Guards vm->jni and changes to the bindings. It is never held across a safepoint. */
static Mutex binding_lock;

/* For permanent classes, whose metadata a snapshot may hold. Only the pages in use take memory.
 * Entry 0 stays empty, for methods that have no number yet. */
static Binding bindings[MAX_BINDINGS];

/* That of a class that may be unloaded is in its loader, and its address serves as its number. */
static Binding *binding_at(uint32_t number)
{
    return number < MAX_BINDINGS ? &bindings[number] : meta_unpack(number);
}

void bindings_initialize(void)
{
    if (!vm->jni) {
        vm->jni = meta_alloc(sizeof *vm->jni);
        arena_init_meta(&vm->jni->arena);
        vm->jni->binding_count = FIRST_BINDING;
    }
}

/* Returns NULL, having thrown, when the numbers have run out. */
MAY_GC static Binding *binding_of(Thread *self, Method *method)
{
    mutex_lock(&binding_lock);
    if (!method->binding && (method->owner->flags & CLASS_UNLOADABLE))
        STORE_RELEASE(&method->binding,
                      meta_pack(loader_alloc(method->owner->loader, sizeof(Binding))));
    if (!method->binding && vm->jni->binding_count < MAX_BINDINGS)
        STORE_RELEASE(&method->binding, vm->jni->binding_count++);
    uint32_t number = method->binding;
    mutex_unlock(&binding_lock);

    if (!number)
        exception_throw_out_of_memory(self, "too many native methods have been bound");
    return number ? binding_at(number) : NULL;
}

static void set_function(Binding *binding, const Method *method, void *function)
{
    MUTEX_GUARD(&binding_lock);
    if (!binding->plan)
        binding->plan = call_plan_new(method);
    STORE_RELEASE(&binding->function, function);
}

static bool is_boot_method(const Method *method)
{
    return method->owner->loader == vm->boot_loader;
}

/* ---- What a snapshot keeps ---- */

static uintptr_t own_base(void)
{
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    return (uintptr_t)&__ehdr_start;
}

/* The caller holds the lock. */
static Registration *registration_of(const Method *method)
{
    VECTOR_FOR_EACH(registration, &vm->jni->registrations) {
        if (registration->method == method)
            return registration;
    }
    return NULL;
}

/* A function that lies in no library, or none at all, only cancels the earlier record. */
static void record_registration(const Method *method, void *function)
{
    Dl_info library;
    bool in_library = function && dladdr(function, &library);

    MUTEX_GUARD(&binding_lock);
    JniState *state = vm->jni;
    Registration *earlier = registration_of(method);
    if (earlier)
        *earlier = VECTOR_POP(&state->registrations);
    if (!in_library)
        return;
    uintptr_t base = (uintptr_t)library.dli_fbase;
    const char *path = base == own_base() ? NULL : arena_strdup(&state->arena, library.dli_fname);
    VECTOR_PUSH_IN(&state->arena, &state->registrations,
                   (Registration){method, path, (uintptr_t)function - base});
}

static void *find_registered(const Method *method)
{
    mutex_lock(&binding_lock);
    const Registration *found = registration_of(method);
    Registration registration = found ? *found : (Registration){0};
    mutex_unlock(&binding_lock);
    if (!found)
        return NULL;
    if (!registration.library)
        return (void *)(own_base() + registration.offset);

    void *library = dlopen(registration.library, RTLD_LAZY);
    struct link_map *map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return NULL;
    return (void *)(map->l_addr + registration.offset);
}

static void log_if_initializer(Method *method)
{
    if (!is_boot_method(method) || !method_is_static(method) || method->argument_slots > 0 ||
        !starts_with(method->name, "init"))
        return;
    MUTEX_GUARD(&binding_lock);
    VECTOR_FOR_EACH(logged, &vm->jni->initializers) {
        if (*logged == method)
            return;
    }
    VECTOR_PUSH_IN(&vm->jni->arena, &vm->jni->initializers, method);
}

Method *jni_logged_initializer(uint32_t index)
{
    MUTEX_GUARD(&binding_lock);
    return index < vm->jni->initializers.count ? vm->jni->initializers.items[index] : NULL;
}

/* ---- Binding and calling ---- */

MAY_GC static void *find_named(Thread *self, Method *method, const char *name)
{
    SCOPED_TEXT(symbol);
    mangle_short_name(&symbol, method->owner->name, name);
    void *function = jdk_find_jni_function(self, method, text_string(&symbol));
    if (function || exception_pending(self))
        return function;
    mangle_overload_suffix(&symbol, method->descriptor);
    return jdk_find_jni_function(self, method, text_string(&symbol));
}

/* An agent wraps a native method by renaming it with a prefix. Returns NULL if none applies. */
static const char *without_prefix(const char *name)
{
    for (const Tool *tool = jvmti_tools(); tool; tool = tool->next)
        for (char **prefix = LOAD_ACQUIRE(&tool->native_prefixes); prefix && *prefix; prefix++)
            if (**prefix && starts_with(name, *prefix))
                return name + strlen(*prefix);
    return NULL;
}

MAY_GC static void *find_by_name(Thread *self, Method *method)
{
    /* Only reflection and JNI run a signature polymorphic method as a native. */
    if (method->flags & METHOD_POLYMORPHIC) {
        exception_throw(self, LANG(UnsupportedOperationException),
                        "%s.%s cannot be invoked reflectively",
                        strrchr(method->owner->name, '/') + 1, method->name);
        return NULL;
    }
    for (const char *name = method->name; name; name = without_prefix(name)) {
        void *function = find_named(self, method, name);
        if (function || exception_pending(self))
            return function;
    }
    AUTO_FREE char *name = method_external_name(method);
    exception_throw(self, LANG(UnsatisfiedLinkError), "'%s'", name);
    return NULL;
}

MAY_GC static NOINLINE bool bind(Thread *self, Method *method)
{
    Binding *binding = binding_of(self, method);
    if (!binding)
        return false;
    VmNative builtin = jdk_find_native(method);
    if (builtin) {
        STORE_RELEASE(&binding->builtin, builtin);
        return true;
    }

    void *function = is_boot_method(method) ? find_registered(method) : NULL;
    if (!function && !(function = find_by_name(self, method)))
        return false;
    log_if_initializer(method);
    set_function(binding, method,
                 is_boot_method(method) ? cache_wrap_native(method, function) : function);
    return true;
}

MAY_GC static Slot call_function(Thread *self, const Method *method, const CallPlan *plan,
                                 void *function, Slot *arguments)
{
    JniFrame frame;
    jni_frame_open(self, &frame, false);
    /* The class goes in a handle of its own, since the function may delete the reference. */
    Handle target = method_is_static(method) ? handle_new(self, method->owner->mirror)
                                             : (Handle){&arguments[0].ref};
    jvalue value = call_plan_run(plan, self, function, (jobject)target.slot, arguments);
    Slot result = exception_pending(self) ? SLOT_ZERO : jni_to_slot(method->result_type, value);

    while (UNLIKELY(self->jni_frame != &frame))
        CHECK(jni_frame_pop(self));
    jni_frame_close(self, &frame);
    return result;
}

Slot jni_call_native(Thread *self, Method *method, Slot *arguments)
{
    do {
        const Binding *binding = binding_at(LOAD_ACQUIRE(&method->binding));
        VmNative builtin = LOAD_RELAXED(&binding->builtin);
        if (builtin) {
            HANDLE_SCOPE(self);
            return builtin(self, arguments);
        }
        void *function = LOAD_ACQUIRE(&binding->function);
        if (function)
            return call_function(self, method, binding->plan, function, arguments);
    } while (bind(self, method));
    return SLOT_ZERO;
}

/* ---- RegisterNatives ---- */

/* What the VM supplies itself cannot be replaced. A NULL function unregisters. */
MAY_GC static bool register_function(Thread *self, Method *method, void *function)
{
    if (jdk_find_native(method))
        return true;
    Binding *binding = binding_of(self, method);
    if (!binding)
        return false;
    if (is_boot_method(method))
        record_registration(method, function);
    set_function(binding, method, function);
    return true;
}

MAY_GC static Method *find_native_method(Thread *self, const Class *cls, const JNINativeMethod *row)
{
    Method *method = NULL;
    for (const Class *owner = cls; owner && !method; owner = owner->super)
        method = class_declared_method(owner, row->name, row->signature);
    if (method && (method->access & ACC_NATIVE))
        return method;
    for (uint32_t i = 0; method && i < method->owner->method_count; i++) {
        Method *wrapped = &method->owner->methods[i];
        if (!(wrapped->access & ACC_NATIVE) || strcmp(wrapped->descriptor, row->signature) != 0)
            continue;
        for (const char *name = wrapped->name; (name = without_prefix(name));)
            if (strcmp(name, row->name) == 0)
                return wrapped;
    }

    SCOPED_TEXT(name);
    describe_method(&name, cls->name, row->name, row->signature);
    exception_throw(self, LANG(NoSuchMethodError), "Method '%s' %s", text_string(&name),
                    method ? "is not declared as native" : "name or signature does not match");
    return NULL;
}

static jint RegisterNatives(JNIEnv *env, jclass cls, const JNINativeMethod *rows, jint count)
{
    JNI_ENTER(env);
    for (jint i = 0; i < count; i++) {
        Method *method = find_native_method(self, jni_class(cls), &rows[i]);
        if (!method || !register_function(self, method, rows[i].fnPtr))
            return JNI_ERR;
    }
    return JNI_OK;
}

static jint UnregisterNatives(JNIEnv *env, jclass owner)
{
    JNI_ENTER(env);
    const Class *cls = jni_class(owner);
    for (Method *method = cls->methods; method < cls->methods + cls->method_count; method++) {
        if ((method->access & ACC_NATIVE) && method->binding)
            register_function(self, method, NULL);
    }
    return JNI_OK;
}

void jni_install_bindings(JniTable *table)
{
    table->RegisterNatives = RegisterNatives;
    table->UnregisterNatives = UnregisterNatives;
}
