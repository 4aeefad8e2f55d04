/* management_commands.c - the DiagnosticCommand bean. */
#include "jdk/management.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "model/command_upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

/* These two layouts are the library's. */
struct CommandRecord {
    const char *name, *description, *impact;
    CommandPermission permission;
    int argument_count;
    jboolean enabled;
};

struct ArgumentRecord {
    const char *name, *description, *type, *by_default;
    jboolean mandatory, is_option, multiple;
    int position;
};

/* Returns the command that a line starts with, or throws. */
MAY_GC static const CommandInfo *command_of(Thread *self, Ref line)
{
    if (ref_is_null(line)) {
        exception_throw_null_pointer(self);
        return NULL;
    }
    AUTO_FREE char *name = string_to_text(line);
    name[strcspn(name, " ")] = '\0';
    const CommandInfo *command;
    for (uint32_t i = 0; (command = service_command(i)); i++) {
        if (strcmp(command->name, name) == 0)
            return command;
    }
    exception_throw(self, LANG(IllegalArgumentException), "Unknown diagnostic command %s", name);
    return NULL;
}

jobjectArray management_commands(JNIEnv *env)
{
    JNI_ENTER(env);
    SCRATCH_ARENA(arena);
    VECTOR(const char *) names = {0};
    for (const CommandInfo *command; (command = service_command(names.count));)
        VECTOR_PUSH_IN(&arena, &names, command->name);
    return jni_local(self, string_array_of(self, names.items, names.count, string_from_text));
}

void management_describe_commands(JNIEnv *env, jobjectArray names, CommandRecord *records)
{
    JNI_ENTER(env);
    for (int32_t i = 0; i < array_length(jni_ref(names)); i++) {
        const CommandInfo *command = command_of(self, ARRAY_DATA(Ref, jni_ref(names))[i]);
        if (!command)
            return;
        records[i] = (CommandRecord){
            .name = command->name,
            .description = command->description,
            .impact = "Unspecified",
            .permission = command->permission,
            .argument_count = command->option != NULL,
            .enabled = JNI_TRUE,
        };
    }
}

void management_describe_arguments(JNIEnv *env, jstring name, ArgumentRecord *records)
{
    JNI_ENTER(env);
    const CommandInfo *command = command_of(self, jni_ref(name));
    if (!command || !command->option)
        return;
    records[0] = (ArgumentRecord){
        .name = command->option,
        .description = command->option_description,
        .type = "BOOLEAN",
        .by_default = "false",
        .is_option = JNI_TRUE,
        .position = -1,
    };
}

jstring management_run_command(JNIEnv *env, jstring line)
{
    JNI_ENTER(env);
    if (!command_of(self, jni_ref(line)))
        return NULL;
    AUTO_FREE char *text = string_to_text(jni_ref(line));
    SCOPED_TEXT(answer);
    if (service_run_command(self, text, &answer))
        return jni_local(self, string_from_text(self, text_string(&answer)));
    exception_throw(self, LANG(IllegalArgumentException), "%s", text_string(&answer));
    return NULL;
}
