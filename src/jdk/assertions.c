/* assertions.c - what -ea and -da say about a class (JLS 14.10). */
#include "gc/allocate.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define DIRECTIVES LANG(AssertionStatusDirectives)

/* How closely a rule names the class: higher is closer, and zero is not at all. */
static size_t specificity(const AssertionRule *rule, const char *class_name)
{
    if (!rule->is_package)
        return strcmp(rule->name, class_name) == 0 ? SIZE_MAX : 0;
    size_t length = strlen(rule->name);
    if (length == 0)
        return strchr(class_name, '/') ? 0 : 1;
    return strncmp(rule->name, class_name, length) == 0 && class_name[length] == '/' ? length : 0;
}

static bool assertions_enabled(const Class *cls)
{
    if (!cls->image)
        return false;
    bool enabled =
        cls->loader->host == vm->boot_loader ? options.assert_system : options.assert_user;
    size_t closest = 1;
    VECTOR_FOR_EACH(rule, &options.assertion_rules) {
        size_t closeness = specificity(rule, cls->name);
        if (closeness >= closest) {
            closest = closeness;
            enabled = rule->enabled;
        }
    }
    return enabled;
}

JVM_EXPORT jboolean JVM_DesiredAssertionStatus(JNIEnv *env, UNUSED jclass unused, jclass cls)
{
    JNI_ENTER(env);
    return assertions_enabled(jni_class(cls));
}

static MAY_GC Ref external_name(Thread *self, const char *name)
{
    AUTO_FREE char *dotted = class_name_external(name);
    return string_from_text(self, dotted);
}

/* Lists the rules for packages, or those for classes, in a pair of parallel arrays. */
static MAY_GC bool list_rules(Thread *self, Handle directives, bool of_packages,
                              KnownField *names_field, KnownField *enabled_field)
{
    SCRATCH_ARENA(arena);
    const char **names = ARENA_ARRAY(&arena, const char *, options.assertion_rules.count + 1);
    bool *enabled = ARENA_ARRAY(&arena, bool, options.assertion_rules.count + 1);
    uint32_t count = 0;
    VECTOR_FOR_EACH(rule, &options.assertion_rules) {
        if (rule->is_package == of_packages) {
            names[count] = rule->name;
            enabled[count++] = rule->enabled;
        }
    }

    Ref strings = string_array_of(self, names, count, external_name);
    if (ref_is_null(strings))
        return false;
    known_set_ref(handle_get(directives), names_field, strings);

    Ref flags = gc_new_array(self, vm->primitive_array_classes[TYPE_BOOLEAN], (int32_t)count);
    if (ref_is_null(flags))
        return false;
    memcpy(ARRAY_DATA(bool, flags), enabled, count);
    known_set_ref(handle_get(directives), enabled_field, flags);
    return true;
}

JVM_EXPORT jobject JVM_AssertionStatusDirectives(JNIEnv *env, UNUSED jclass unused)
{
    KNOWN_CLASS(directives_class, DIRECTIVES);
    KNOWN_FIELD(classes, DIRECTIVES, "classes");
    KNOWN_FIELD(class_enabled, DIRECTIVES, "classEnabled");
    KNOWN_FIELD(packages, DIRECTIVES, "packages");
    KNOWN_FIELD(package_enabled, DIRECTIVES, "packageEnabled");
    KNOWN_FIELD(by_default, DIRECTIVES, "deflt");

    JNI_ENTER(env);
    Handle directives = handle_new(self, known_new(self, &directives_class));
    if (exception_pending(self) || !list_rules(self, directives, false, &classes, &class_enabled) ||
        !list_rules(self, directives, true, &packages, &package_enabled))
        return NULL;
    KNOWN(bool, handle_get(directives), by_default) = options.assert_user;
    return jni_local(self, handle_get(directives));
}
