#include "jdk/properties.h"

#include <sys/utsname.h>

#include "jdk/libraries.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/strings.h"

const char *properties_option(const char *key)
{
    for (uint32_t i = options.properties.count; i-- > 0;) {
        if (strcmp(options.properties.items[i].key, key) == 0)
            return options.properties.items[i].value;
    }
    return NULL;
}

char *properties_vm_arguments(void)
{
    Text joined = {0};
    VECTOR_FOR_EACH(argument, &options.arguments)
        text_printf(&joined, "%s%s", joined.length ? " " : "", *argument);
    return text_take(&joined);
}

/* Debian's directories come first, as in its own VM, and then those of other distributions. */
static const char *default_library_path(Arena *arena)
{
    struct utsname system;
    CHECK(uname(&system) == 0);
    const char *user = secure_getenv("LD_LIBRARY_PATH");
    SCOPED_TEXT(path);
    if (user)
        text_printf(&path, "%s:", user);
    text_printf(&path, "/usr/java/packages/lib:/usr/lib/%s-linux-gnu/jni:", system.machine);
    text_printf(&path, "/lib/%s-linux-gnu:/usr/lib/%s-linux-gnu:", system.machine, system.machine);
    text_append(&path, "/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib");
    return arena_strdup(arena, text_string(&path));
}

static const char *boot_library_path(Arena *arena)
{
    const char *more = properties_option("sun.boot.library.path");
    return arena_format(arena, "%s/lib%s%s", options.java_home, more ? ":" : "", more ? more : "");
}

static const char *execution_mode(void)
{
    if (options.interpret_only)
        return "interpreted mode";
    return options.compile_early ? "compiled mode" : "mixed mode";
}

typedef VECTOR(Property) Properties;

/* The VM's own properties and those of the command line, in the platform's encoding. Of two with
 * one key, the later counts. */
static Properties collect(Arena *arena)
{
    const char *class_path = getenv("CLASSPATH");
    const Property defaults[] = {
        {"java.home", options.java_home},
        {"java.class.path", class_path ? class_path : ""},
        {"java.library.path", default_library_path(arena)},
        {"java.vm.info", execution_mode()},
    };
    /* The command line cannot change these. One without a value is left out. */
    const Property fixed[] = {
        {"java.vm.name", "Ibrik 64-Bit Server VM"},
        {"java.vm.vendor", "Ibrik"},
        {"java.vm.version", IBRIK_VERSION},
        {"java.vm.specification.name", "Java Virtual Machine Specification"},
        {"java.vm.specification.vendor", "Oracle Corporation"},
        {"java.vm.specification.version", arena_format(arena, "%u", vm->release)},
        {"jdk.debug", IBRIK_CHECKS ? "fastdebug" : "release"},
        {"jdk.boot.class.path.append", options.boot_append},
        {"sun.boot.library.path", boot_library_path(arena)},
        {"sun.management.compiler", options.interpret_only ? NULL : "Ibrik Optimizing Compiler"},
    };

    Properties all = {0};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        VECTOR_PUSH_IN(arena, &all, defaults[i]);
    VECTOR_FOR_EACH(property, &options.properties) {
        VECTOR_PUSH_IN(arena, &all, *property);
    }
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (fixed[i].value)
            VECTOR_PUSH_IN(arena, &all, fixed[i]);
    }
    return all;
}

/* Returns key, value, key, value and so on. */
JVM_EXPORT jobjectArray JVM_GetProperties(JNIEnv *env)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(arena);
    Properties all = collect(&arena);
    VECTOR(const char *) texts = {0};
    VECTOR_FOR_EACH(property, &all) {
        VECTOR_PUSH_IN(&arena, &texts, property->key);
        VECTOR_PUSH_IN(&arena, &texts, property->value);
    }
    return jni_local(self, string_array_of(self, texts.items, texts.count, string_from_platform));
}

JVM_EXPORT jobjectArray JVM_GetVmArguments(JNIEnv *env)
{
    JNI_ENTER(env);
    return jni_local(self, string_array_of(self, options.arguments.items, options.arguments.count,
                                           string_from_platform));
}

JVM_EXPORT jstring JVM_GetTemporaryDirectory(JNIEnv *env)
{
    JNI_ENTER(env);
    return jni_local(self, string_from_text(self, P_tmpdir));
}

static MAY_GC bool put(Thread *self, Handle properties, const char *key, const char *value)
{
    KNOWN_METHOD(set_property, "java/util/Properties", "setProperty",
                 "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;");

    Handle key_string = handle_new(self, string_from_text(self, key));
    if (exception_pending(self))
        return false;
    Handle value_string = handle_new(self, string_from_platform(self, value));
    if (exception_pending(self))
        return false;
    call_virtual(self, known_method(self, &set_property), properties, key_string, value_string);
    return !exception_pending(self);
}

JVM_EXPORT jobject JVM_InitAgentProperties(JNIEnv *env, jobject properties)
{
    JNI_ENTER(env);
    AUTO_FREE char *arguments = properties_vm_arguments();
    const char *command = properties_option("sun.java.command");

    Handle table = jni_handle(properties);
    bool filled = put(self, table, "sun.java.command", command ? command : "") &&
                  put(self, table, "sun.jvm.flags", "") &&
                  put(self, table, "sun.jvm.args", arguments);
    return filled ? properties : NULL;
}
