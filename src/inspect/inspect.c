/* `ibrik inspect`: finds each class file that is asked for, and shows its outline. */
#include <sys/stat.h>

#include "base/os.h"
#include "base/utf8.h"
#include "inspect/class_path.h"
#include "inspect/linked.h"
#include "inspect/loaders.h"
#include "inspect/terminal.h"
#include "inspect/tools.h"
#include "link/modules.h"
#include "model/vm.h"
#include "runtime/exceptions.h"

typedef struct {
    Bytes file;
    const char *source; /* as it is shown */
    const char *path;   /* of a class file that was named as such, or NULL */
} Target;

static ClassPath class_path;
static Loader *loader;

/* The class being inspected comes before any other of its name. */
static const Outline *current;

/* ---- Finding. Each fails with `error` set, unless there is just no such class. ---- */

static bool find_on_class_path(const char *name, Arena *arena, Target *target, Error *error)
{
    error->kind = ERROR_NONE;
    VECTOR_FOR_EACH(at, &class_path.sources) {
        const Source *source = *at;
        if (source_read_class(source, name, arena, &target->file, error)) {
            target->source = arena_format(arena, "%s%s/%s" CLASS_SUFFIX, source->path,
                                          source->is_directory ? "" : "!", name);
            return true;
        }
        if (error->kind != ERROR_NONE)
            return false;
    }
    return false;
}

static bool find_class(const char *name, Arena *arena, Target *target, Error *error)
{
    const Module *module = loaders_module_of(name);
    if (!module || !loaders_read_jdk_class(module, name, arena, &target->file))
        return find_on_class_path(name, arena, target, error);
    target->source = arena_format(arena, "jrt:/%s/%s" CLASS_SUFFIX, module->name, name);
    return true;
}

/* A nested class may be written with a dot. */
static bool find_by_name(const char *given, Arena *arena, Target *target, Error *error)
{
    SCOPED_TEXT(name);
    utf8_recode(&name, given, UTF8_MODIFIED);
    class_name_internalize(name.data);
    while (!find_class(name.data, arena, target, error)) {
        char *slash = strrchr(name.data, '/');
        if (error->kind != ERROR_NONE)
            return false;
        if (!slash)
            return error_set(error, ERROR_IO,
                             "there is no class %s in the JDK or on the class path", given);
        *slash = '$';
    }
    return true;
}

static bool find_in_jar(const char *path, const char *wanted, Arena *arena, Target *target,
                        Error *error)
{
    Jar jar;
    if (!jar_open(&jar, arena, path, vm->release, error))
        return false;
    AUTO_FREE char *dotted = class_name_internalize(xstrdup(wanted));
    AUTO_FREE char *by_name = text_format("%s" CLASS_SUFFIX, dotted);
    const JarEntry *entry = jar_find(&jar, wanted) ?: jar_find(&jar, by_name);
    Bytes file;
    bool is_read = entry ? jar_read(&jar, entry, arena, &file, error)
                         : error_set(error, ERROR_IO, "%s has no entry %s", path, wanted);
    if (entry && is_read) {
        target->file = (Bytes){arena_copy(arena, file.data, file.size), file.size};
        AUTO_FREE char *version = text_format("META-INF/versions/%u/", entry->release);
        target->source =
            arena_format(arena, "%s!/%s%s", path, entry->release ? version : "", entry->name);
        class_path_add(&class_path, path);
    }
    jar_close(&jar);
    return is_read;
}

static bool find_file(const char *path, Arena *arena, Target *target, Error *error)
{
    if (!file_read(path, arena, &target->file, error))
        return false;
    if (!ends_with(path, CLASS_SUFFIX) && target->file.size >= 2 &&
        memcmp(target->file.data, "PK", 2) == 0)
        return error_set(error, ERROR_IO, "%s is a jar: name a class in it, as in '%s!p/C.class'",
                         path, path);
    target->source = target->path = path;
    return true;
}

static bool find_target(const char *given, Arena *arena, Target *target, Error *error)
{
    struct stat status;
    if (stat(given, &status) == 0 && !S_ISDIR(status.st_mode))
        return find_file(given, arena, target, error);
    char *path = arena_strdup(arena, given);
    if (starts_with(path, "jar:file:"))
        path = path_of_url(path + strlen("jar:"));
    char *mark = strrchr(path, '!');
    if (mark) {
        *mark = '\0';
        return find_in_jar(path, mark + 1 + (mark[1] == '/'), arena, target, error);
    }
    if (ends_with(given, CLASS_SUFFIX) || ends_with(given, ".jar"))
        return find_file(given, arena, target, error);
    return find_by_name(given, arena, target, error);
}

/* ---- Loading ---- */

static Class *define_from_class_path(Thread *self, const char *name)
{
    if (strcmp(name, image_name(current->examination.image)) == 0)
        return loaders_define(self, name, current->file, NULL);
    SCRATCH_ARENA(scratch);
    Target target;
    Error error;
    if (find_on_class_path(name, &scratch, &target, &error))
        return loaders_define(self, name, target.file, target.source);
    if (error.kind != ERROR_NONE)
        exception_throw(self, "java/io/IOException", "%s", error.message);
    return NULL;
}

/* A class file's neighbours are found from the root of its packages. */
static void add_root_of(const char *path, const char *name)
{
    AUTO_FREE char *root = file_real_path(path);
    if (!root)
        return;
    AUTO_FREE char *package = text_format("/%.*s", (int)package_name_length(name), name);
    strrchr(root, '/')[0] = '\0';
    if (ends_with(root, package))
        root[strlen(root) - strlen(package)] = '\0';
    class_path_add(&class_path, *root ? root : "/");
}

static bool is_defined_from(const Class *cls, Outline *outline)
{
    Bytes own = image_file(&outline->arena, cls->image);
    Bytes given = image_file(&outline->arena, outline->examination.image);
    return own.size == given.size && memcmp(own.data, given.data, own.size) == 0;
}

/* Returns NULL, or what stands in the way. */
static const char *add_linked_views(Thread *self, const Request *request, Outline *outline,
                                    const Target *target)
{
    const ClassImage *image = outline->examination.image;
    if (image->access & ACC_MODULE)
        return "a module descriptor is not a class";
    if (target->path)
        add_root_of(target->path, image_name(image));
    current = outline;
    Class *cls = link_load(self, loader, image_name(image));
    if (!cls)
        return outline_take_obstacle(self, outline);
    if (request->layout && !is_defined_from(cls, outline))
        return "another class of that name comes before it";
    if (request->layout)
        outline_add_layout(outline, cls);
    uint32_t failures = request->types ? outline_add_types(self, outline, cls) : 0;
    if (failures == 0)
        return NULL;
    return arena_format(&outline->arena, "%u method%s cannot be verified; see \"error:\"", failures,
                        plural(failures, "s"));
}

/* ---- Showing ---- */

static void show(const Request *request, const Outline *outline)
{
    if (request->json) {
        outline_write_json(outline, request->bytes);
        return;
    }
    bool has_listing = request->types || !(request->bytes || request->layout);
    if (request->bytes)
        outline_print_bytes(outline);
    if (has_listing) {
        fputs(request->bytes ? "\n" : "", stdout);
        outline_print(outline);
    }
    if (request->layout) {
        fputs(request->bytes || has_listing ? "\n" : "", stdout);
        outline_print_layout(outline);
    }
}

static ToolStatus inspect_target(Thread *self, const Request *request, const Target *target)
{
    Outline outline;
    outline_read(&outline, target->file);
    node_add_text(&outline, outline.root, "source", target->source);
    const char *obstacle = NULL;
    if ((request->types || request->layout) && outline.examination.image)
        obstacle = add_linked_views(self, request, &outline, target);
    if (obstacle)
        node_add_text(&outline, outline.root, "error", obstacle);
    show(request, &outline);

    bool is_damaged = outline.fault.kind != ERROR_NONE;
    if (is_damaged)
        terminal_complain("%s: at byte %u (0x%x): %s%s", target->source, outline.fault_offset,
                          outline.fault_offset, outline.fault.message,
                          request->bytes ? "" : "; --bytes shows the place");
    if (obstacle)
        terminal_complain("%s: %s", target->source, obstacle);
    arena_release(&outline.arena);
    return is_damaged || obstacle ? TOOL_FOUND_FAULT : TOOL_FINE;
}

static void complain_of_class_path(void)
{
    VECTOR_FOR_EACH(source, &class_path.sources)
        if ((*source)->problem && !(*source)->named_by)
            terminal_complain("%s", (*source)->problem);
}

ToolStatus inspect_run(Thread *self, const Request *request)
{
    loader = loaders_take_over(self, define_from_class_path);
    if (!loader)
        return TOOL_CANNOT_RUN;
    if (request->jar)
        class_path_add(&class_path, request->jar);
    else
        class_path_add_list(&class_path, request->class_path);
    complain_of_class_path();

    ToolStatus worst = TOOL_FINE;
    VECTOR_FOR_EACH(given, &request->targets) {
        HANDLE_SCOPE(self);
        SCRATCH_ARENA(scratch);
        Target target = {0};
        Error error;
        if (given > request->targets.items && !request->json)
            putchar('\n');
        ToolStatus status = TOOL_CANNOT_RUN;
        if (find_target(*given, &scratch, &target, &error))
            status = inspect_target(self, request, &target);
        else
            terminal_complain("%s", error.message);
        worst = MAX(worst, status);
    }
    return worst;
}
