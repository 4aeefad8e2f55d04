/* vm.h - the VM's persistent state, and this run's options.
 *
 * The boot snapshot is the metaspace and the heap, mapped back as they were. So whatever must
 * outlive the boot hangs from `vm`, in the metaspace, and holds no malloc pointer, C function
 * address or file descriptor. A C static is this process's alone: it starts from zero after a
 * restore, and may only cache what can be found again.
 */
#pragma once

#include "base/vector.h"
#include "model/loader.h"

/* Offsets of the fields that hot paths, compiled code and the collector reach. */
typedef struct {
    uint32_t mirror_class;   /* Class."vm.class", a Meta32 */
    uint32_t mirror_cells;   /* Class."vm.cells" */
    uint32_t mirror_statics; /* where the static fields start */
    uint32_t string_value, string_coder;
    uint32_t reference_referent, reference_next, reference_discovered, soft_timestamp;
    uint32_t handle_form, form_entry; /* MethodHandle.form, LambdaForm.vmentry */
    uint32_t member_target; /* MemberName."vm.target": a Method as Meta32, or a field's offset */
    uint32_t entry_point_target; /* of a NativeEntryPoint's Method, once there is one */
} CoreOffsets;

typedef struct {
    Loader *boot_loader; /* the head of the list of all loaders */
    Class *object_class, *class_class, *string_class, *throwable_class, *object_array_class;
    Class *primitive_classes[TYPE_COUNT];
    Class *primitive_array_classes[TYPE_COUNT];
    CoreOffsets offsets;
    uint32_t release; /* the JDK's feature release */
    bool booted;      /* the class library is fully up */

    /* Each module's own persistent state. */
    struct HandleTables *handles;
    struct HeapState *heap;
    struct RuntimeState *runtime;
    struct InternTable *interned;
    struct LinkState *link;
    struct JniState *jni;
    struct JdkState *jdk;
    struct SnapshotState *snapshot;
} Vm;

extern Vm *vm __attribute__((visibility("hidden")));

typedef enum { VERIFY_REMOTE, VERIFY_NONE, VERIFY_ALL } VerifyMode;

typedef struct {
    const char *key;
    const char *value;
} Property;

/* One -ea:name or -da:name. */
typedef struct {
    const char *name; /* in internal form; empty for the unnamed package */
    bool is_package;  /* it ended in "...", and covers the packages below too */
    bool enabled;
} AssertionRule;

typedef enum { SHARE_AUTO, SHARE_OFF, SHARE_ON, SHARE_DUMP } ShareMode;

/* Which layer of the cache a run under `ibrik prepare` fills, however long that takes. */
typedef enum { PREPARE_NOTHING, PREPARE_APPLICATION, PREPARE_JDK } PrepareMode;

/* -XX:+EnableDynamicAgentLoading: not given, given, and given with a minus. */
typedef enum { AGENTS_TOLERATED, AGENTS_WELCOME, AGENTS_REFUSED } DynamicAgents;

typedef struct {
    const char *library; /* a name such as "instrument", or a path */
    const char *options; /* or NULL */
    bool is_path;
} Agent;

typedef struct {
    const char *java_home;
    const char *boot_append;               /* -Xbootclasspath/a, or NULL */
    VECTOR(const char *) arguments;        /* as RuntimeMXBean.getInputArguments() has them */
    VECTOR(Property) properties;           /* of two with one key, the later counts */
    VECTOR(AssertionRule) assertion_rules; /* likewise */
    VECTOR(const char *) patches;          /* each "module=path" of --patch-module */
    VECTOR(Agent) agents;
    size_t heap_initial;      /* zero: let the collector choose */
    size_t heap_maximum;      /* never zero once the options are parsed */
    size_t heap_young;        /* the least size of eden, or zero */
    size_t heap_young_limit;  /* the greatest, or zero */
    size_t metaspace_maximum; /* or zero */
    size_t memory_limit;      /* what the whole process must fit, or zero; see gc/limits.h */
    size_t code_cache_size;   /* -XX:ReservedCodeCacheSize; zero: all that is reserved */
    size_t stack_size;
    uint32_t cpu_count;
    VerifyMode verify;
    ShareMode share;
    PrepareMode prepare;
    const char *cache_command; /* -Xcache:text, or NULL */
    bool preview;
    bool assert_user, assert_system; /* -ea, -esa */
    bool null_messages;              /* -XX:+ShowCodeDetailsInExceptionMessages */
    bool ignore_explicit_gc;         /* -XX:+DisableExplicitGC */
    bool ignore_finalizers;          /* --finalization=disabled */
    bool exit_on_out_of_memory;      /* -XX:+ExitOnOutOfMemoryError */
    bool dump_on_out_of_memory;      /* -XX:+HeapDumpOnOutOfMemoryError */
    const char *heap_dump_path;      /* a file or a directory, or NULL */
    bool crash_on_out_of_memory;     /* -XX:+CrashOnOutOfMemoryError */
    const char *on_out_of_memory;    /* shell commands, with semicolons between them, or NULL */
    uint32_t trace_depth;            /* -XX:MaxJavaStackTraceDepth; zero: the default */
    bool no_stack_traces;            /* -XX:-StackTraceInThrowable */
    bool keep_file_limit;            /* -XX:-MaxFDLimit */
    bool management_agent;           /* a -Dcom.sun.management property was given */
    bool print_all_flags, print_given_flags;
    DynamicAgents dynamic_agents;
    bool no_attach, no_perf_data;
    bool container_support;        /* -XX:+UseContainerSupport */
    void (*exit_hook)(int status); /* the invocation interface's "exit" option, or NULL */
    bool interpret_only;           /* -Xint */
    bool compile_early;            /* -XX:+CompileEarly: compile at once, and wait for it */
    bool wait_for_compiler;        /* -Xbatch */
    bool compile_thoroughly;       /* -XX:+CompileThoroughly */
    bool stress_deoptimization;    /* -XX:+StressDeoptimization */
    bool general_call_sites;       /* -XX:+GeneralCallSites */
    bool stress_gc;                /* -XX:+StressGC */
    bool verify_heap;              /* -XX:+VerifyHeap */
    bool print_compilation;        /* -XX:+PrintCompilation */
    bool perf_map;                 /* -XX:+PerfMap */
    bool log_gc;
    bool log_cache;
    bool log_class_loading;
    bool reduce_signals;         /* -Xrs */
    const char *compile_only;    /* -XX:CompileOnly=text: methods whose "class.name" contains it */
    const char *compile_dump;    /* -XX:DumpGraph=text: likewise, to print graphs and code */
    const char *disabled_passes; /* -XX:DisablePass=name,name: to bisect */
    uint32_t compile_limit;      /* -XX:CompileLimit=n: stop after n compilations, to bisect */
} Options;

extern Options options __attribute__((visibility("hidden")));

static inline size_t code_cache_budget(void)
{
    return MIN(options.code_cache_size ?: SIZE_MAX, (size_t)CODE_CACHE_SIZE);
}

static inline Class *mirror_class(Ref mirror)
{
    return meta_unpack(OBJECT_FIELD(Meta32, mirror, vm->offsets.mirror_class));
}

/* A mirror never moves, so its class's own record of it serves as a handle. */
static inline Handle mirror_handle(Class *cls)
{
    return (Handle){&cls->mirror};
}
