/* main.c - the `ibrik` command.
 *
 * The JDK's own launcher library, libjli, does all that `java` does with a command line. This
 * program finds that library and makes it choose Ibrik's libjvm.so, whatever else the command
 * line asks for.
 */
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <string.h>
#include <unistd.h>

#include "launcher/commands.h"
#include "launcher/fail.h"
#include "launcher/overlay.h"
#include "launcher/path.h"

#define VM_OPTION "-XXaltjvm="

/* libjli's list of strings. The JDK installs no header for that library. */
typedef struct {
    char **elements;
    size_t size;
    size_t capacity;
} JliList;

typedef struct {
    JliList *(*list_new)(size_t capacity);
    void (*list_add)(JliList *list, char *element);
    void (*init_arg_processing)(jboolean is_tool, jboolean disable_argfiles);
    jboolean (*add_args_from_env)(JliList *list, const char *variable);
    JliList *(*preprocess_arg)(const char *argument, jboolean expand_source_option);
    int (*launch)(int argc, char **argv, int tool_argc, const char **tool_argv, int class_path_size,
                  const char **class_path, const char *full_version, const char *dot_version,
                  const char *program_name, const char *launcher_name, jboolean is_tool,
                  jboolean expand_wildcards, jboolean is_javaw, jint unused);
} Jli;

static void *jli_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        launcher_fail("cannot use the JDK's launcher library: %s", dlerror());
    return function;
}

static Jli jli_load(const char *home)
{
    char path[PATH_MAX];
    if (!path_join(path, home, "lib/libjli.so"))
        launcher_fail("the JDK's path is too long: %s", home);

    /* Global, because the VM learns the JDK's home from where JLI_Launch is. */
    void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        launcher_fail("cannot load the JDK's launcher library: %s", dlerror());
    return (Jli){
        .list_new = jli_function(library, "JLI_List_new"),
        .list_add = jli_function(library, "JLI_List_add"),
        .init_arg_processing = jli_function(library, "JLI_InitArgProcessing"),
        .add_args_from_env = jli_function(library, "JLI_AddArgsFromEnvVar"),
        .preprocess_arg = jli_function(library, "JLI_PreprocessArg"),
        .launch = jli_function(library, "JLI_Launch"),
    };
}

/* Writes the absolute path of ../lib/ibrik, as seen from this program's real directory. */
static void find_vm_directory(char directory[PATH_MAX])
{
    char self[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", self, sizeof self - 1);
    if (length < 0)
        launcher_fail("cannot read /proc/self/exe: %s", strerror(errno));
    self[length] = '\0';
    path_to_prefix(self);
    if (!path_join(directory, self, "lib/ibrik"))
        launcher_fail("the installation's path is too long: %s", self);
}

/* Returns the command line with JDK_JAVA_OPTIONS and the contents of @argfiles in it. */
static JliList *expand_arguments(const Jli *jli, int argc, char **argv)
{
    JliList *arguments = jli->list_new((size_t)argc + 2);
    jli->list_add(arguments, argv[0]);
    jli->init_arg_processing(JNI_FALSE, JNI_FALSE);
    jli->add_args_from_env(arguments, "JDK_JAVA_OPTIONS");
    for (int i = 1; i < argc; i++) {
        const JliList *expansion = jli->preprocess_arg(argv[i], JNI_TRUE);
        if (!expansion) {
            jli->list_add(arguments, argv[i]);
            continue;
        }
        for (size_t j = 0; j < expansion->size; j++)
            jli->list_add(arguments, expansion->elements[j]);
    }
    return arguments;
}

static bool takes_separate_value(const char *option)
{
    static const char names[][24] = {
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--add-modules",
        "--upgrade-module-path",
        "--add-exports",
        "--add-opens",
        "--add-reads",
        "--limit-modules",
        "--patch-module",
        "-m",
        "--module",
        "-d",
        "--describe-module",
        "--source",
        "--enable-native-access",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(option, names[i]) == 0)
            return true;
    }
    return false;
}

/* Returns where libjli stops looking for options that choose a VM, such as -server. It obeys the
 * last that it finds and removes them all, so one inserted here wins and is seen by nobody else. */
static size_t end_of_vm_choices(const JliList *arguments)
{
    size_t index = 1;
    while (index < arguments->size && arguments->elements[index][0] == '-') {
        size_t next = index + 1 + takes_separate_value(arguments->elements[index]);
        if (next > arguments->size)
            break;
        index = next;
    }
    return index;
}

static void insert_argument(const Jli *jli, JliList *arguments, size_t index, char *argument)
{
    jli->list_add(arguments, NULL);
    char **slot = &arguments->elements[index];
    memmove(slot + 1, slot, (arguments->size - 1 - index) * sizeof *slot);
    *slot = argument;
}

/* A tool has a command line of its own, so libjli has no part in it. */
static _Noreturn void run_tool(const Launch *launch)
{
    char path[PATH_MAX];
    void *library = path_join(path, launch->vm_directory, "libjvm.so")
                        ? dlopen(path, RTLD_LAZY | RTLD_GLOBAL)
                        : NULL;
    void (*run)(int argc, char **argv) = library ? dlsym(library, "JVM_RunIbrikTool") : NULL;
    if (run)
        run(launch->argc - 1, launch->argv + 1);
    launcher_fail("cannot load the VM in %s: %s", launch->vm_directory, dlerror());
}

int main(int argc, char **argv)
{
    static Launch launch;
    launch.argc = argc;
    launch.argv = argv;
    jdk_home_find(&launch.jdk);
    find_vm_directory(launch.vm_directory);
    command_run_if_named(&launch);

    /* On a machine with nowhere to write, java.home is the JDK itself. */
    char overlay[PATH_MAX];
    bool has_overlay = overlay_find(overlay, launch.jdk.path, launch.vm_directory, OVERLAY_FOR_RUN);
    Jli jli = jli_load(has_overlay ? overlay : launch.jdk.path);
    if (launch.is_tool)
        run_tool(&launch);

    char vm_option[sizeof VM_OPTION + PATH_MAX];
    stpcpy(stpcpy(vm_option, VM_OPTION), launch.vm_directory);
    JliList *arguments = expand_arguments(&jli, launch.argc, launch.argv);
    insert_argument(&jli, arguments, end_of_vm_choices(arguments), vm_option);
    int count = (int)arguments->size;
    jli.list_add(arguments, NULL);
    return jli.launch(count, arguments->elements, 0, NULL, 0, NULL, launch.jdk.version,
                      launch.jdk.version, "java", "openjdk", JNI_FALSE, JNI_TRUE, JNI_FALSE, 0);
}
