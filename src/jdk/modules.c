/* What java.lang.Module tells the VM. */
#include "link/modules.h"

#include "jdk/natives.h"
#include "jni/entry.h"
#include "link/loading.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

KNOWN_FIELD(module_name, "java/lang/Module", "name");
KNOWN_FIELD(module_loader, "java/lang/Module", "loader");

/* Null gives NULL. */
static char *text_in(Arena *arena, Ref string)
{
    AUTO_FREE char *text = string_to_text(string);
    return text ? arena_strdup(arena, text) : NULL;
}

static bool check_package(Thread *self, const Loader *loader, const char *name)
{
    if (!name) {
        exception_throw(self, LANG(IllegalArgumentException), "Bad package name");
        return false;
    }
    if (loader->kind == LOADER_BOOT || loader->kind == LOADER_PLATFORM ||
        (strcmp(name, "java") != 0 && !starts_with(name, "java.")))
        return true;
    exception_throw(self, LANG(IllegalArgumentException),
                    "Class loader (instance of): %s tried to define prohibited package name: %s",
                    object_class(handle_get(loader->object))->name, name);
    return false;
}

JVM_EXPORT void JVM_DefineModule(JNIEnv *env, jobject module, jboolean open, jstring version,
                                 jstring location, jobjectArray packages)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(scratch);
    uint32_t count = packages ? (uint32_t)array_length(jni_ref(packages)) : 0;
    ModuleDefinition definition = {
        .object = jni_handle(module),
        .loader = loader_of(KNOWN(Ref, jni_ref(module), module_loader)),
        .name = text_in(&scratch, KNOWN(Ref, jni_ref(module), module_name)),
        .version = text_in(&scratch, jni_ref(version)),
        .location = text_in(&scratch, jni_ref(location)),
        .packages = ARENA_ARRAY(&scratch, char *, count),
        .package_count = count,
        .open = open,
    };
    if (!definition.name) {
        exception_throw(self, LANG(IllegalArgumentException), "Module name cannot be null");
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        char *name = text_in(&scratch, ARRAY_DATA(Ref, jni_ref(packages))[i]);
        if (!check_package(self, definition.loader, name))
            return;
        definition.packages[i] = class_name_internalize(name);
    }
    module_define(self, &definition);
}

JVM_EXPORT void JVM_SetBootLoaderUnnamedModule(JNIEnv *env, jobject module)
{
    JNI_ENTER(env);
    module_set_boot_unnamed(jni_ref(module));
}

static Module *defined_module(Thread *self, jobject object, const char *role)
{
    Module *module = object ? module_of(jni_ref(object)) : NULL;
    if (!object)
        exception_throw(self, LANG(NullPointerException), "%s is null", role);
    else if (!module)
        exception_throw(self, LANG(IllegalArgumentException), "%s is invalid", role);
    return module;
}

/* Returns NULL without throwing if the module exports everything anyway. */
static Package *package_to_export(Thread *self, jobject from, jstring name)
{
    const Module *module = defined_module(self, from, "from_module");
    if (!module || !module->name || module->open)
        return NULL;
    if (!name) {
        exception_throw(self, LANG(NullPointerException), "package is null");
        return NULL;
    }
    AUTO_FREE char *text = class_name_internalize(string_to_text(jni_ref(name)));
    Package *package = package_find(module->loader, text, strlen(text));
    if (package && package->module == module)
        return package;
    exception_throw(self, LANG(IllegalArgumentException), "Package %s not found in from_module %s",
                    text, module->name);
    return NULL;
}

JVM_EXPORT void JVM_AddModuleExports(JNIEnv *env, jobject from, jstring name, jobject to)
{
    JNI_ENTER(env);
    Module *target = defined_module(self, to, "to_module");
    Package *package = target ? package_to_export(self, from, name) : NULL;
    if (package)
        package_export(package, target);
}

JVM_EXPORT void JVM_AddModuleExportsToAll(JNIEnv *env, jobject from, jstring name)
{
    JNI_ENTER(env);
    Package *package = package_to_export(self, from, name);
    if (package)
        package_export(package, NULL);
}

JVM_EXPORT void JVM_AddModuleExportsToAllUnnamed(JNIEnv *env, jobject from, jstring name)
{
    JNI_ENTER(env);
    Package *package = package_to_export(self, from, name);
    if (package)
        package_export_to_all_unnamed(package);
}

JVM_EXPORT void JVM_AddReadsModule(JNIEnv *env, jobject from, jobject to)
{
    JNI_ENTER(env);
    Module *reader = defined_module(self, from, "from_module");
    Module *target = reader && to ? defined_module(self, to, "to_module") : NULL;
    if (!exception_pending(self))
        module_add_reads(reader, target);
}
