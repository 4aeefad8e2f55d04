#include "launcher/path.h"

#include <string.h>

bool path_join(char result[PATH_MAX], const char *directory, const char *name)
{
    if (strlen(directory) + 1 + strlen(name) >= PATH_MAX)
        return false;
    stpcpy(stpcpy(stpcpy(result, directory), "/"), name);
    return true;
}

void path_to_prefix(char *program)
{
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(program, '/');
        if (slash)
            *slash = '\0';
    }
}
