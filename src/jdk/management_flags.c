/* management_flags.c - what HotSpotDiagnosticMXBean.getVMOption answers. Libraries ask it about
 * HotSpot's flags to learn the size of objects and the limits of memory, so those are answered with
 * what is true here. None can be set. This file runs as plain JNI code. */
#include "jdk/management_flags.h"

#include "gc/limits.h"
#include "jdk/management.h"
#include "jdk/properties.h"
#include "model/vm.h"

enum { FLAG_BOOLEAN = 1, FLAG_NUMBER = 3 };
enum { ORIGIN_DEFAULT = 1, ORIGIN_COMMAND_LINE = 2 };
enum { FLAG_LIMIT = 40 };

/* The layout is the library's. */
struct FlagRecord {
    jstring name;
    jvalue value;
    jint type;
    jint origin;
    uint32_t permissions;
    void *reserved[2];
};

typedef struct {
    const char *name; /* NULL after the last */
    jint type;
    uint64_t value;
    const char *alias; /* how an option that sets it otherwise starts, or NULL */
} Flag;

typedef struct {
    Flag all[FLAG_LIMIT];
} Flags;

static uint64_t direct_memory_limit(void)
{
    const char *limit = properties_option("sun.nio.MaxDirectMemorySize");
    return limit ? strtoull(limit, NULL, 10) : 0;
}

/* HotSpot's number for the scheme that Ibrik also has. */
enum { LOCKING_BY_LOCK_STACK = 2 };

static Flags current_flags(void)
{
    return (Flags){{
        {"UseCompressedOops", FLAG_BOOLEAN, true, NULL},
        {"UseCompressedClassPointers", FLAG_BOOLEAN, true, NULL},
        {"ObjectAlignmentInBytes", FLAG_NUMBER, OBJECT_ALIGNMENT, NULL},
        {"CompactStrings", FLAG_BOOLEAN, true, NULL},
        {"MaxHeapSize", FLAG_NUMBER, heap_maximum(), "-Xmx"},
        {"InitialHeapSize", FLAG_NUMBER, options.heap_initial, "-Xms"},
        {"NewSize", FLAG_NUMBER, options.heap_young, "-Xmn"},
        {"MaxDirectMemorySize", FLAG_NUMBER, direct_memory_limit(), NULL},
        {"MaxMetaspaceSize", FLAG_NUMBER, limits_metaspace(), NULL},
        {"ReservedCodeCacheSize", FLAG_NUMBER, code_cache_budget(), NULL},
        {"ThreadStackSize", FLAG_NUMBER, options.stack_size / KB, "-Xss"},
        {"ActiveProcessorCount", FLAG_NUMBER, options.cpu_count, NULL},
        {"UseContainerSupport", FLAG_BOOLEAN, options.container_support, NULL},
        {"UseSerialGC", FLAG_BOOLEAN, false, NULL},
        {"UseParallelGC", FLAG_BOOLEAN, false, NULL},
        {"UseG1GC", FLAG_BOOLEAN, false, NULL},
        {"UseZGC", FLAG_BOOLEAN, false, NULL},
        {"UseShenandoahGC", FLAG_BOOLEAN, false, NULL},
        {"DisableExplicitGC", FLAG_BOOLEAN, options.ignore_explicit_gc, NULL},
        {"ExplicitGCInvokesConcurrent", FLAG_BOOLEAN, false, NULL},
        {"ExitOnOutOfMemoryError", FLAG_BOOLEAN, options.exit_on_out_of_memory, NULL},
        {"HeapDumpOnOutOfMemoryError", FLAG_BOOLEAN, options.dump_on_out_of_memory, NULL},
        {"CrashOnOutOfMemoryError", FLAG_BOOLEAN, options.crash_on_out_of_memory, NULL},
        {"StackTraceInThrowable", FLAG_BOOLEAN, !options.no_stack_traces, NULL},
        {"EnableDynamicAgentLoading", FLAG_BOOLEAN, options.dynamic_agents != AGENTS_REFUSED, NULL},
        {"G1HeapRegionSize", FLAG_NUMBER, 0, NULL},
        {"PrintGC", FLAG_BOOLEAN, options.log_gc, "-verbose:gc"},
        {"UseCompiler", FLAG_BOOLEAN, !options.interpret_only, "-Xint"},
        {"TieredCompilation", FLAG_BOOLEAN, false, NULL},
        {"LockingMode", FLAG_NUMBER, LOCKING_BY_LOCK_STACK, NULL},
        {"OmitStackTraceInFastThrow", FLAG_BOOLEAN, false, NULL},
        {"ShowCodeDetailsInExceptionMessages", FLAG_BOOLEAN, options.null_messages, NULL},
    }};
}

static bool option_sets(const char *option, const Flag *flag)
{
    if (flag->alias && starts_with(option, flag->alias))
        return true;
    if (!starts_with(option, "-XX:"))
        return false;
    const char *name = option + strlen("-XX:");
    name += *name == '+' || *name == '-';
    size_t length = strcspn(name, "=");
    return length == strlen(flag->name) && memcmp(name, flag->name, length) == 0;
}

static FlagRecord describe(const Flag *flag, jstring name)
{
    FlagRecord record = {.name = name, .type = flag->type, .origin = ORIGIN_DEFAULT};
    if (flag->type == FLAG_BOOLEAN)
        record.value.z = flag->value != 0;
    else
        record.value.j = (jlong)flag->value;
    VECTOR_FOR_EACH(option, &options.arguments) {
        if (option_sets(*option, flag))
            record.origin = ORIGIN_COMMAND_LINE;
    }
    return record;
}

jint management_flag_count(void)
{
    Flags flags = current_flags();
    jint count = 0;
    while (flags.all[count].name)
        count++;
    return count;
}

jobjectArray management_flag_names(JNIEnv *env)
{
    Flags flags = current_flags();
    jclass string = (*env)->FindClass(env, "java/lang/String");
    jobjectArray names = (*env)->NewObjectArray(env, management_flag_count(), string, NULL);
    for (jint i = 0; names && flags.all[i].name; i++) {
        jstring name = (*env)->NewStringUTF(env, flags.all[i].name);
        if (!name)
            return NULL;
        (*env)->SetObjectArrayElement(env, names, i, name);
    }
    return names;
}

static const Flag *find_flag(JNIEnv *env, const Flags *flags, jstring name)
{
    const char *text = name ? (*env)->GetStringUTFChars(env, name, NULL) : NULL;
    if (!text)
        return NULL;
    const Flag *flag = flags->all;
    while (flag->name && strcmp(flag->name, text) != 0)
        flag++;
    (*env)->ReleaseStringUTFChars(env, name, text);
    return flag->name ? flag : NULL;
}

jint management_flags(JNIEnv *env, jobjectArray names, FlagRecord *records, jint count)
{
    if (!names)
        names = management_flag_names(env);
    Flags flags = current_flags();
    jint described = 0;
    for (jint i = 0; names && i < count && i < (*env)->GetArrayLength(env, names); i++) {
        jstring name = (*env)->GetObjectArrayElement(env, names, i);
        const Flag *flag = find_flag(env, &flags, name);
        if (flag)
            records[described++] = describe(flag, name);
    }
    return described;
}

/* Scripts cut these lines at white space, and some want the braces too. */
void management_list_all_flags(Text *out)
{
    Flags flags = current_flags();
    text_append(out, "[Global flags]\n");
    for (const Flag *flag = flags.all; flag->name; flag++) {
        bool is_switch = flag->type == FLAG_BOOLEAN;
        AUTO_FREE char *number = text_format("%llu", (unsigned long long)flag->value);
        const char *truth = flag->value ? "true" : "false";
        text_printf(out, "%9s %-40s = %-30s %20s {%s}\n", is_switch ? "bool" : "size_t", flag->name,
                    is_switch ? truth : number, "{product}",
                    describe(flag, NULL).origin == ORIGIN_DEFAULT ? "default" : "command line");
    }
}

void management_list_given_flags(Text *out)
{
    text_printf(out, "-XX:InitialHeapSize=%zu -XX:MaxHeapSize=%zu ", options.heap_initial,
                heap_maximum());
    VECTOR_FOR_EACH(option, &options.arguments) {
        if (starts_with(*option, "-XX:") && !strstr(*option, "HeapSize="))
            text_printf(out, "%s ", *option);
    }
    text_append(out, "-XX:+UseCompressedOops \n");
}
