#include "inspect/optional.h"

bool package_is_under(const char *package, const char *root)
{
    size_t length = strlen(root);
    while (length > 0 && strchr(".*", root[length - 1]))
        length--;
    return length == 0 ||
           (strncmp(package, root, length) == 0 && (!package[length] || package[length] == '.'));
}

/* Takes the next clause of a header, without its spaces, and without the quotes that protect
 * commas. */
static char *take_clause(char **rest)
{
    char *clause = *rest, *in = clause, *out = clause;
    for (bool is_quoted = false; *in && (is_quoted || *in != ','); in++) {
        is_quoted ^= *in == '"';
        if (*in != '"' && *in != ' ')
            *out++ = *in;
    }
    *rest = *in ? in + 1 : NULL;
    *out = '\0';
    return clause;
}

bool jar_marks_optional(const Jar *jar, const char *package)
{
    SCRATCH_ARENA(scratch);
    char *rest = jar->manifest ? jar_attribute(jar, &scratch, "Import-Package") : NULL;
    while (rest) {
        char *clause = take_clause(&rest);
        if (!strstr(clause, ";resolution:=optional"))
            continue;
        for (const char *part; (part = strsep(&clause, ";"));)
            if (strcmp(part, package) == 0)
                return true;
    }
    return false;
}
