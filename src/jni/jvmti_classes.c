/* jvmti_classes.c - the tool interface's functions on classes, and the class-file hook. */
#include "base/vector.h"
#include "gc/heap.h"
#include "jni/frames.h"
#include "jni/jvmti.h"
#include "link/classes.h"
#include "link/loading.h"
#include "link/modules.h"
#include "link/redefine.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

typedef struct {
    Thread *self;
} ToolEntry;

static void tool_leave(const ToolEntry *entry)
{
    thread_enter_safe(entry->self);
}

/* As JNI_ENTER, except that every handle made survives, as a local reference of the caller. */
#define TOOL_ENTER()                                                      \
    Thread *self = thread_current();                                      \
    if (!jvmti_is_live())                                                 \
        return JVMTI_ERROR_WRONG_PHASE;                                   \
    if (!self)                                                            \
        return JVMTI_ERROR_UNATTACHED_THREAD;                             \
    UNUSED __attribute__((cleanup(tool_leave))) ToolEntry entry = {self}; \
    thread_leave_safe(self)

/* ---- The hook ---- */

typedef struct {
    Arena *arena;
    Loader *loader;
    Class *redefined;
    const char *name;
    Handle protection_domain;
} Subject;

MAY_GC static Bytes ask_tool(Thread *self, Tool *tool, const Subject *subject, Bytes file)
{
    JniFrame frame;
    jni_frame_open(self, &frame, false);
    Ref mirror = subject->redefined ? subject->redefined->mirror : REF_NULL;
    jclass redefined = jni_object(handle_new(self, mirror));
    jobject loader = jni_object(handle_new(self, handle_get(subject->loader->object)));
    jobject domain = jni_object(handle_new(self, handle_get(subject->protection_domain)));
    JNIEnv *env = jni_env(self);
    jint size = 0;
    unsigned char *data = NULL;

    thread_enter_safe(self);
    tool->callbacks.ClassFileLoadHook((jvmtiEnv *)tool, env, redefined, loader, subject->name,
                                      domain, (jint)file.size, file.data, &size, &data);
    thread_leave_safe(self);
    jni_frame_close(self, &frame);
    exception_take(self);
    if (data)
        file = (Bytes){arena_copy(subject->arena, data, (size_t)size), (size_t)size};
    free(data);
    return file;
}

MAY_GC static Bytes ask_tools(Thread *self, const Subject *subject, Bytes file, bool retransforming)
{
    for (Tool *tool = jvmti_tools(); tool; tool = tool->next)
        if (tool_listens_to(tool, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK) &&
            tool->callbacks.ClassFileLoadHook &&
            tool->capabilities.can_retransform_classes == retransforming)
            file = ask_tool(self, tool, subject, file);
    return file;
}

/* Code that an agent has added may call the agent's classes, which are in unnamed modules. */
MAY_GC static void let_module_read_agents(Thread *self, const Subject *subject)
{
    KNOWN_METHOD(transformed, "jdk/internal/module/Modules", "transformedByAgent",
                 "(Ljava/lang/Module;)V");

    Module *module = package_of_class(subject->loader, subject->name ? subject->name : "")->module;
    if (!module->name || EXCHANGE(&module->is_transformed, true))
        return;
    HANDLE_SCOPE(self);
    Handle object = handle_new(self, handle_get(module->object));
    call_java(self, known_method(self, &transformed), object);
    exception_take(self);
}

/* Tools that cannot retransform come first, and a retransformation starts from their result. */
MAY_GC static Transformed transform(Thread *self, const Subject *subject, Bytes file, bool is_new)
{
    Bytes source = is_new ? ask_tools(self, subject, file, false) : file;
    Bytes result = ask_tools(self, subject, source, true);
    if (result.data != file.data)
        let_module_read_agents(self, subject);
    return (Transformed){result, result.data == source.data ? (Bytes){0} : source};
}

MAY_GC static Transformed transform_definition(Thread *self, Arena *arena,
                                               const ClassDefinition *definition)
{
    if (!jvmti_is_live() || ref_is_null(self->object))
        return (Transformed){.file = definition->bytes};
    Subject subject = {arena, definition->loader->host, NULL, definition->name,
                       definition->protection_domain};
    return transform(self, &subject, definition->bytes, true);
}

void jvmti_hook_class_files(void)
{
    link_set_transformer(transform_definition);
}

/* ---- Redefinition ---- */

static jvmtiError error_of_exception(Thread *self)
{
    static const struct {
        const char *exception;
        jvmtiError error;
    } errors[] = {
        {LANG(UnsupportedClassVersionError), JVMTI_ERROR_UNSUPPORTED_VERSION},
        {LANG(ClassFormatError), JVMTI_ERROR_INVALID_CLASS_FORMAT},
        {LANG(OutOfMemoryError), JVMTI_ERROR_OUT_OF_MEMORY},
    };
    jvmtiError error = JVMTI_ERROR_FAILS_VERIFICATION;
    for (size_t i = COUNT_OF(errors); i-- > 0;)
        if (exception_pending_is(self, errors[i].exception))
            error = errors[i].error;
    exception_take(self);
    return error;
}

/* An empty `file` asks for a retransformation. */
MAY_GC static jvmtiError prepare(Thread *self, Class *cls, Bytes file, Class **version)
{
    static const jvmtiError errors[] = {
        [REDEFINE_OK] = JVMTI_ERROR_NONE,
        [REDEFINE_UNMODIFIABLE] = JVMTI_ERROR_UNMODIFIABLE_CLASS,
        [REDEFINE_NAME_CHANGED] = JVMTI_ERROR_NAMES_DONT_MATCH,
        [REDEFINE_HIERARCHY_CHANGED] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED,
        [REDEFINE_CLASS_MODIFIERS_CHANGED] =
            JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED,
        [REDEFINE_CLASS_ATTRIBUTE_CHANGED] =
            JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED,
        [REDEFINE_FIELDS_CHANGED] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED,
        [REDEFINE_METHOD_ADDED] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED,
        [REDEFINE_METHOD_DELETED] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED,
        [REDEFINE_METHOD_MODIFIERS_CHANGED] =
            JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED,
    };
    if (!cls)
        return JVMTI_ERROR_INVALID_CLASS;
    if (!class_is_modifiable(cls))
        return JVMTI_ERROR_UNMODIFIABLE_CLASS;

    HANDLE_SCOPE(self);
    SCRATCH_ARENA(arena);
    Subject subject = {&arena, cls->loader, cls, cls->name,
                       handle_new(self, class_protection_domain(cls))};
    Transformed new =
        transform(self, &subject, file.data ? file : redefine_source(&arena, cls), file.data);
    RedefineResult result = redefine_prepare(self, cls, new.file, new.source, version);
    return result == REDEFINE_THREW ? error_of_exception(self) : errors[result];
}

/* All the classes change, or none. One of the two lists is NULL. */
static jvmtiError redefine(jint count, const jvmtiClassDefinition *definitions,
                           const jclass *classes)
{
    if (count < 0)
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    TOOL_ENTER();
    AUTO_FREE Class **versions = xcalloc((size_t)count + 1, sizeof(Class *));
    for (jint i = 0; i < count; i++) {
        Bytes file = {0};
        if (definitions)
            file = (Bytes){definitions[i].class_bytes, (size_t)definitions[i].class_byte_count};
        if (definitions && !file.data)
            return JVMTI_ERROR_NULL_POINTER;
        Class *cls = jni_class(definitions ? definitions[i].klass : classes[i]);
        jvmtiError error = prepare(self, cls, file, &versions[i]);
        if (error != JVMTI_ERROR_NONE)
            return error;
    }
    redefine_commit(self, versions, (uint32_t)count);
    return JVMTI_ERROR_NONE;
}

static jvmtiError RedefineClasses(jvmtiEnv *env, jint count,
                                  const jvmtiClassDefinition *definitions)
{
    if (!((Tool *)env)->capabilities.can_redefine_classes)
        return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
    return definitions ? redefine(count, definitions, NULL) : JVMTI_ERROR_NULL_POINTER;
}

static jvmtiError RetransformClasses(jvmtiEnv *env, jint count, const jclass *classes)
{
    if (!((Tool *)env)->capabilities.can_retransform_classes)
        return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
    return classes ? redefine(count, NULL, classes) : JVMTI_ERROR_NULL_POINTER;
}

static jvmtiError IsModifiableClass(UNUSED jvmtiEnv *env, jclass mirror, jboolean *result)
{
    TOOL_ENTER();
    const Class *cls = jni_class(mirror);
    *result = cls && class_is_modifiable(cls);
    return cls ? JVMTI_ERROR_NONE : JVMTI_ERROR_INVALID_CLASS;
}

/* ---- Questions ---- */

typedef struct {
    Thread *self;
    Loader *initiator; /* or NULL for any */
    VECTOR(jclass) classes;
} Listing;

static void list_class(Class *cls, void *context)
{
    Listing *listing = context;
    if (!class_is_primitive(cls) &&
        (!listing->initiator || link_find_loaded(listing->initiator, cls->name) == cls))
        VECTOR_PUSH(&listing->classes, jni_object(handle_new(listing->self, cls->mirror)));
}

static jvmtiError list_classes(Listing listing, jint *count, jclass **classes)
{
    link_for_each_class(list_class, &listing);
    *count = (jint)listing.classes.count;
    *classes = listing.classes.items;
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetLoadedClasses(UNUSED jvmtiEnv *env, jint *count, jclass **classes)
{
    TOOL_ENTER();
    return list_classes((Listing){.self = self}, count, classes);
}

static jvmtiError GetClassLoaderClasses(UNUSED jvmtiEnv *env, jobject loader, jint *count,
                                        jclass **classes)
{
    TOOL_ENTER();
    return list_classes((Listing){.self = self, .initiator = loader_of(jni_ref(loader))}, count,
                        classes);
}

static jvmtiError GetObjectSize(UNUSED jvmtiEnv *env, jobject object, jlong *size)
{
    TOOL_ENTER();
    if (ref_is_null(jni_ref(object)))
        return JVMTI_ERROR_INVALID_OBJECT;
    *size = (jlong)heap_object_size(jni_ref(object));
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetNamedModule(UNUSED jvmtiEnv *env, jobject loader, const char *package_name,
                                 jobject *module)
{
    TOOL_ENTER();
    const Package *package =
        package_find(loader_of(jni_ref(loader)), package_name, strlen(package_name));
    bool is_named = package && package->module->name;
    *module = is_named ? jni_object(handle_new(self, handle_get(package->module->object))) : NULL;
    return JVMTI_ERROR_NONE;
}

/* The system loader, which may be the user's, has a method for this or does not support it. */
static jvmtiError AddToSystemClassLoaderSearch(UNUSED jvmtiEnv *env, const char *path)
{
    TOOL_ENTER();
    HANDLE_SCOPE(self);
    const Loader *system = loader_system(self);
    Handle loader = system ? system->object : HANDLE_NULL;
    Handle text =
        handle_new(self, exception_pending(self) ? REF_NULL : string_from_text(self, path));
    Method *append = NULL;
    if (!exception_pending(self))
        for (const Class *cls = object_class(handle_get(loader)); cls && !append; cls = cls->super)
            append = class_declared_method(cls, "appendToClassPathForInstrumentation",
                                           "(Ljava/lang/String;)V");
    if (append)
        call_java(self, append, loader, text);
    if (!ref_is_null(exception_take(self)))
        return JVMTI_ERROR_INTERNAL;
    return append ? JVMTI_ERROR_NONE : JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED;
}

void jvmti_install_classes(struct jvmtiInterface_1_ *table)
{
    table->RedefineClasses = RedefineClasses;
    table->RetransformClasses = RetransformClasses;
    table->IsModifiableClass = IsModifiableClass;
    table->GetLoadedClasses = GetLoadedClasses;
    table->GetClassLoaderClasses = GetClassLoaderClasses;
    table->GetObjectSize = GetObjectSize;
    table->GetNamedModule = GetNamedModule;
    table->AddToSystemClassLoaderSearch = AddToSystemClassLoaderSearch;
}
