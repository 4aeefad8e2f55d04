/* Each line of the input is an option. What follows a NUL is in every file that an option names. */
#include "fuzzer.h"

#include "link/boot_path.h"
#include "model/events.h"
#include "model/log.h"
#include "vm/option_table.h"
#include "vm/options.h"

#include <setjmp.h>

static Bytes file_contents;
static jmp_buf exited;

/* The build gives the parser these two in place of the C library's. */

FILE *fuzzer_fopen(const char *path, const char *mode)
{
    return path[0] && file_contents.size
               ? fmemopen((void *)file_contents.data, file_contents.size, mode)
               : NULL;
}

_Noreturn void fuzzer_exit(UNUSED int status)
{
    longjmp(exited, 1);
}

/* What the parser holds when it exits is never freed. */
EXPORT int __lsan_is_turned_off(void)
{
    return true;
}

/* What the parser sets in other modules. No log is written. */

TraceOptions trace_options;

void boot_path_append(const char *path)
{
    read_string(path);
}

LogOutput *log_outputs[LOG_COUNT];

LogOutput *log_standard_error(void)
{
    return (LogOutput *)log_outputs;
}

LogOutput *log_open_file(const char *path, UNUSED LogRotation rotation, Error *error)
{
    if (strlen(path) % 2 == 0)
        return log_standard_error();
    error_set(error, ERROR_IO, "cannot open %s", path);
    return NULL;
}

static void check_options(void)
{
    CHECK(options.heap_initial <= options.heap_maximum && options.heap_maximum <= 32 * GB);
    VECTOR_FOR_EACH(property, &options.properties) {
        read_string(property->key);
        read_string(property->value);
    }
}

static void parse(const JavaVMInitArgs *arguments)
{
    if (setjmp(exited))
        return;
    Error error = {0};
    if (options_parse(arguments, getenv("JAVA_HOME"), &error))
        check_options();
    else
        CHECK(error.kind != ERROR_NONE && error.message[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCRATCH_ARENA(arena);
    size_t length = strnlen((const char *)data, size), end = MIN(length + 1, size);
    file_contents = (Bytes){data + end, size - end};
    VECTOR(JavaVMOption) given = {0};
    for (char *rest = arena_strndup(&arena, (const char *)data, length); rest;)
        VECTOR_PUSH_IN(&arena, &given, (JavaVMOption){.optionString = strsep(&rest, "\n")});

    parse(&(JavaVMInitArgs){JNI_VERSION_1_2, (jint)given.count, given.items, false});
    arena_release(parsing.texts);
    return 0;
}
