#include "inspect/class_path.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <search.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/utf8.h"
#include "model/vm.h"

typedef VECTOR(Source *) Sources;

char *path_of_url(char *url)
{
    if (strncasecmp(url, "file:", strlen("file:")) == 0)
        url += strlen("file:") + (starts_with(url + strlen("file:"), "///") ? 2 : 0);
    else if (url[strcspn(url, ":/")] == ':')
        return NULL;
    char *out = url;
    for (const char *in = url; *in; out++) {
        bool is_escape = in[0] == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        *out = is_escape ? (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in;
        in += is_escape ? 3 : 1;
    }
    *out = '\0';
    return url;
}

/* ---- Adding ---- */

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_new_file(ClassPath *path, const char *file)
{
    char *real = file_real_path(file);
    char *key = real ? real : xstrdup(file);
    char **node = tsearch(key, &path->files, compare_texts);
    CHECK(node);
    if (*node == key)
        return true;
    free(key);
    return false;
}

static void open_source(ClassPath *path, Source *source)
{
    struct stat status;
    Error error = {0};
    /* A manifest's entry is a directory only if it says so. */
    bool may_be_directory = !source->named_by || ends_with(source->path, "/");
    if (stat(source->path, &status) != 0 || access(source->path, R_OK) != 0) {
        source->is_missing = errno == ENOENT;
        error_set(&error, ERROR_IO, "cannot read %s: %s", source->path, strerror(errno));
    } else if (S_ISDIR(status.st_mode) && may_be_directory) {
        source->is_directory = true;
    } else if (!S_ISREG(status.st_mode)) {
        error_set(&error, ERROR_IO, "cannot read %s: it is not a jar", source->path);
    } else if (jar_open(&source->jar, &path->arena, source->path, vm->release, &error)) {
        return;
    }
    if (error.kind != ERROR_NONE)
        source->problem = arena_strdup(&path->arena, error.message);
}

static Source *source_new(ClassPath *path, const char *file, const Source *named_by)
{
    Source *source = ARENA_NEW(&path->arena, Source);
    *source = (Source){.path = arena_strdup(&path->arena, file), .named_by = named_by};
    return source;
}

/* The loader resolves a manifest's entries against the real place of a jar on the class path. */
static char *manifest_base(const Source *jar)
{
    struct stat status;
    bool is_link = !jar->named_by && lstat(jar->path, &status) == 0 && S_ISLNK(status.st_mode);
    char *base = is_link ? file_real_path(jar->path) : NULL;
    base = base ? base : xstrdup(jar->path);
    char *slash = strrchr(base, '/');
    *(slash ? slash + 1 : base) = '\0';
    return base;
}

/* Pushes them last first, so that they are popped in order. */
static void push_manifest_entries(ClassPath *path, const Source *jar, Sources *pending)
{
    char *list = jar->jar.manifest ? jar_attribute(&jar->jar, &path->arena, "Class-Path") : NULL;
    AUTO_FREE char *base = list ? manifest_base(jar) : NULL;
    Sources named = {0};
    for (char *url; (url = strsep(&list, " \t"));) {
        const char *file = *url ? path_of_url(url) : NULL;
        if (!file)
            continue;
        AUTO_FREE char *full = text_format("%s%s", *file == '/' ? "" : base, file);
        VECTOR_PUSH(&named, source_new(path, full, jar));
    }
    while (named.count > 0)
        VECTOR_PUSH(pending, VECTOR_POP(&named));
    VECTOR_FREE(&named);
}

void class_path_add(ClassPath *path, const char *file)
{
    Sources pending = {0};
    VECTOR_PUSH(&pending, source_new(path, file, NULL));
    while (pending.count > 0) {
        Source *source = VECTOR_POP(&pending);
        if (!is_new_file(path, source->path))
            continue;
        open_source(path, source);
        VECTOR_PUSH_IN(&path->arena, &path->sources, source);
        push_manifest_entries(path, source, &pending);
    }
    VECTOR_FREE(&pending);
}

/* In the directory's own order, which is the one that the java launcher takes. */
static bool add_jars_in(ClassPath *path, const char *wildcard)
{
    AUTO_FREE char *prefix = text_format("%.*s", (int)strlen(wildcard) - 1, wildcard);
    DIR *directory = opendir(*prefix ? prefix : ".");
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (ends_with(entry->d_name, ".jar") || ends_with(entry->d_name, ".JAR")) {
            AUTO_FREE char *file = text_format("%s%s", prefix, entry->d_name);
            class_path_add(path, file);
        }
    }
    closedir(directory);
    return true;
}

void class_path_add_list(ClassPath *path, const char *list)
{
    char *rest = arena_strdup(&path->arena, list);
    for (const char *part; (part = strsep(&rest, ":"));) {
        bool is_wildcard = strcmp(part, "*") == 0 || ends_with(part, "/*");
        if (!is_wildcard || !add_jars_in(path, part))
            class_path_add(path, *part ? part : ".");
    }
}

void class_path_close(ClassPath *path)
{
    VECTOR_FOR_EACH(source, &path->sources)
        jar_close(&(*source)->jar);
    tdestroy(path->files, free);
    arena_release(&path->arena);
    *path = (ClassPath){0};
}

/* ---- Reading ---- */

bool file_read(const char *path, Arena *arena, Bytes *bytes, Error *error)
{
    SCOPED_TEXT(contents);
    if (!file_read_all(path, GB, &contents))
        return error_set(error, ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    *bytes =
        (Bytes){arena_copy(arena, text_string(&contents), contents.length + 1), contents.length};
    return true;
}

bool source_read_class(const Source *source, const char *name, Arena *arena, Bytes *bytes,
                       Error *error)
{
    error->kind = ERROR_NONE;
    SCOPED_TEXT(file);
    if (source->is_directory)
        text_printf(&file, "%s/", source->path);
    utf8_recode(&file, name, UTF8_PLAIN);
    text_append(&file, CLASS_SUFFIX);
    if (source->is_directory) {
        struct stat status;
        return stat(file.data, &status) == 0 && S_ISREG(status.st_mode) &&
               file_read(file.data, arena, bytes, error);
    }
    const JarEntry *entry = jar_find(&source->jar, file.data);
    return entry && jar_read(&source->jar, entry, arena, bytes, error);
}

/* ---- Listing ---- */

static void visit_file(const Source *source, const char *file, SourceVisitor *visit, void *context)
{
    const char *slash = strrchr(file, '/');
    if (!ends_with(file, CLASS_SUFFIX) || starts_with(file, "META-INF/") ||
        strcmp(slash ? slash + 1 : file, "module-info" CLASS_SUFFIX) == 0)
        return;
    SCOPED_TEXT(name);
    utf8_recode(&name, file, UTF8_MODIFIED);
    name.data[name.length - strlen(CLASS_SUFFIX)] = '\0';
    visit(source, name.data, context);
}

static void visit_directory(const Source *source, SourceVisitor *visit, void *context)
{
    FTS *walk = fts_open((char *[]){(char *)source->path, NULL}, FTS_LOGICAL, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        const char *file = entry->fts_path + strlen(source->path);
        visit_file(source, file + (*file == '/'), visit, context);
    }
    if (walk)
        fts_close(walk);
}

void source_for_each_class(const Source *source, SourceVisitor *visit, void *context)
{
    if (source->is_directory)
        visit_directory(source, visit, context);
    VECTOR_FOR_EACH(entry, &source->jar.entries)
        visit_file(source, entry->name, visit, context);
}
