#include "cache/commands.h"

#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cache/application.h"
#include "cache/class_pack.h"
#include "cache/directory.h"

static const char *describe(const char *name)
{
    static const char kinds[][2][16] = {
        {"boot-", "boot snapshot"}, {"jdk-", "JDK"}, {"app-", "application"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (starts_with(name + strlen(CACHE_PREFIX), kinds[i][0]))
            return kinds[i][1];
    }
    return "unfinished";
}

static void show(int directory, const char *path)
{
    SCRATCH_ARENA(arena);
    CacheEntries entries = cache_directory_list(&arena, directory);
    size_t total = 0;
    VECTOR_FOR_EACH(entry, &entries) {
        total += entry->size;
        if (strchr(entry->name, '.')) /* a seal, or a note of failure */
            continue;
        char date[sizeof "yyyy-mm-dd"] = "";
        struct tm local;
        if (localtime_r(&entry->last_use, &local))
            strftime(date, sizeof date, "%F", &local);
        printf("%8zu KB  %s  %-13s  %s\n", entry->size / KB, date, describe(entry->name),
               entry->name);
    }
    printf("%s holds %zu of at most %zu MB\n", path, align_up(total, MB) / MB,
           CACHE_SIZE_LIMIT / MB);
}

static bool clear(int directory, Error *error)
{
    cache_directory_trim(directory, 0);
    SCRATCH_ARENA(arena);
    CacheEntries left = cache_directory_list(&arena, directory);
    return left.count == 0 || error_set(error, ERROR_IO, "cannot remove %s", left.items[0].name);
}

static bool run(const char *command, Error *error)
{
    if (strcmp(command, "check") == 0)
        return cache_section_map(CACHE_JDK, PACK_SECTION).size > 0 ||
               error_set(error, ERROR_IO, "`ibrik prepare` has not been run for this JDK");
    if (strcmp(command, "clear") != 0 && strcmp(command, "show") != 0)
        return error_set(error, ERROR_INVALID_ARGUMENT, "the cache has no command %s", command);
    int directory = cache_directory_open(error);
    if (directory < 0)
        return false;
    AUTO_FREE char *path = cache_directory_path();
    bool done = true;
    if (strcmp(command, "clear") == 0)
        done = clear(directory, error);
    else
        show(directory, path);
    close(directory);
    return done;
}

int cache_run_command(const char *command)
{
    Error error;
    if (run(command, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "ibrik: %s\n", error.message);
    return EXIT_FAILURE;
}
