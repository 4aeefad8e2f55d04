/* `ibrik check`: lists the classes of a class path, then loads, links and resolves each, on every
 * processor. A fault is reported at the class that has it, and not again at those that need that
 * class. */
#include <unistd.h>

#include "classfile/disassemble.h"
#include "inspect/findings.h"
#include "inspect/loaders.h"
#include "inspect/optional.h"
#include "inspect/terminal.h"
#include "inspect/tools.h"
#include "jdk/threads.h"
#include "link/initialize.h"
#include "link/jimage.h"
#include "link/modules.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

#define WRONG_NAME " (wrong name: "

/* The library makes these while it runs, before it uses the code that names them. */
#define GENERATED_PREFIX "java/lang/invoke/BoundMethodHandle$Species_"

enum { BATCH_SIZE = 64, MOST_THREADS = 16, LIBRARY_NAME_PARTS = 3 };
enum { BAR_WIDTH = 40, BAR_INTERVAL_NS = 100000000 };

typedef struct Entry Entry;

/* Why a class cannot be defined. It is kept, since many others may ask for that class. */
typedef struct {
    Thrown thrown;
    const Entry *culprit; /* the class itself, or one of its supertypes */
} Failure;

/* One class file. */
struct Entry {
    const char *name;
    const Source *source; /* NULL in the JDK */
    const char *place;    /* the source's path, or the module */
    const Failure *failure;
};

static struct {
    const Request *request;
    ClassPath path;
    Loader *loader;
    Arena arena; /* in the metaspace, as the tables need */
    VECTOR(Entry *) entries;
    Table first_copies, packages; /* name -> Entry, for the class path */
    uint32_t next_entry, workers;
    Findings findings;
} check = {.arena.in_metaspace = true};

/* The last that this thread has thrown. */
static __thread const Failure *recent_failure;

static void report(const Entry *entry, Finding finding)
{
    finding.class_name = entry->name;
    finding.source = entry->place;
    findings_add(&check.findings, finding);
}

/* ---- Listing ---- */

static Entry *add_entry(const char *name, const Source *source, const char *place)
{
    Entry *entry = ARENA_NEW(&check.arena, Entry);
    *entry = (Entry){arena_strdup(&check.arena, name), source, place, NULL};
    VECTOR_PUSH(&check.entries, entry);
    return entry;
}

static void list_class(const Source *source, const char *name, UNUSED void *context)
{
    const Entry *entry = add_entry(name, source, source->path);
    if (!table_get(&check.first_copies, name))
        table_put(&check.first_copies, entry->name, entry);
    size_t length = package_name_length(name);
    if (!table_get_n(&check.packages, name, length))
        table_put(&check.packages, arena_strndup(&check.arena, name, length), entry);
}

static void list_jdk_class(const char *name, UNUSED void *context)
{
    const Module *module = loaders_module_of(name);
    if (module)
        add_entry(name, NULL, module->name);
}

static void list_source(const Source *source)
{
    if (!source->problem) {
        source_for_each_class(source, list_class, NULL);
    } else if (source->named_by && source->is_missing) {
        AUTO_FREE char *subject = text_format("%s, in %s", source->path, source->named_by->path);
        findings_add(&check.findings, (Finding){.cause = CAUSE_UNLISTED, .subject = subject});
    } else {
        findings_add(&check.findings,
                     (Finding){.cause = CAUSE_UNREADABLE, .subject = source->problem});
    }
}

/* ---- Defining ---- */

static const Failure *failure_behind(Thrown thrown)
{
    const Failure *failure = recent_failure;
    bool is_same = failure && failure->thrown.cls == thrown.cls &&
                   strcmp(failure->thrown.message, thrown.message) == 0;
    return is_same ? failure : NULL;
}

/* No class is ever unloaded, so every later one would fail too. */
static void stop_if_out_of_memory(const Thread *self)
{
    if (!exception_pending_is(self, LANG(OutOfMemoryError)))
        return;
    mutex_lock(&check.findings.lock);
    terminal_complain("out of memory after %u of %u classes: check a part of the class path",
                      LOAD_RELAXED(&check.findings.class_count), check.entries.count);
    _exit(TOOL_CANNOT_RUN);
}

static void keep_failure(const Thread *self, Entry *entry)
{
    stop_if_out_of_memory(self);
    MUTEX_GUARD(&check.findings.lock);
    Failure *failure = ARENA_NEW(&check.findings.arena, Failure);
    failure->thrown = thrown_describe(&check.findings.arena, self->exception);
    const Failure *inner = failure_behind(failure->thrown);
    failure->culprit = inner ? inner->culprit : entry;
    if (!entry->failure)
        STORE_RELEASE(&entry->failure, failure);
    recent_failure = failure;
}

static Class *define_from_class_path(Thread *self, const char *name)
{
    Entry *entry = table_get(&check.first_copies, name);
    if (!entry)
        return NULL;
    const Failure *failure = LOAD_ACQUIRE(&entry->failure);
    if (failure) {
        exception_throw_new(self, (Class *)failure->thrown.cls, failure->thrown.message);
        recent_failure = failure;
        return NULL;
    }
    SCRATCH_ARENA(scratch);
    Bytes file;
    Error error = {0};
    Class *cls = NULL;
    recent_failure = NULL;
    if (source_read_class(entry->source, name, &scratch, &file, &error))
        cls = loaders_define(self, name, file, entry->place);
    else
        exception_throw(self, "java/io/IOException", "%s", error.message);
    if (!cls)
        keep_failure(self, entry);
    return cls;
}

/* ---- Sorting out what was thrown ---- */

static bool is_optional(const Entry *user, const char *package)
{
    VECTOR_FOR_EACH(root, &check.request->optional)
        if (package_is_under(package, *root))
            return true;
    return user->source && jar_marks_optional(&user->source->jar, package);
}

/* A class of a package that is nowhere is counted with its library, and not listed. */
static void report_missing_class(const Entry *user, Finding finding, const char *wanted)
{
    if (starts_with(wanted, GENERATED_PREFIX))
        return;
    size_t dimensions = strspn(wanted, "[");
    wanted += dimensions + (dimensions > 0);
    AUTO_FREE char *internal = text_format("%.*s", (int)strcspn(wanted, ";"), wanted);
    AUTO_FREE char *name = class_name_external(internal);
    size_t length = package_name_length(internal);
    AUTO_FREE char *package = text_format("%.*s", (int)length, name);
    bool has_package = length == 0 || table_get_n(&check.packages, internal, length) ||
                       loaders_module_of(internal);
    bool may_be_absent = length > 0 && is_optional(user, package);
    finding.cause = may_be_absent ? CAUSE_OPTIONAL
                    : has_package ? CAUSE_MISSING_CLASS
                                  : CAUSE_ABSENT;
    finding.subject = name;
    if (finding.cause != CAUSE_MISSING_CLASS) {
        char *end = package;
        for (int part = 0; part < LIBRARY_NAME_PARTS && *end; part++)
            end = strchrnul(end + 1, '.');
        *end = '\0';
        finding.subject = package;
        finding.missing = name;
    }
    report(user, finding);
}

static Cause cause_of(Thrown thrown)
{
    static const struct {
        char class_name[40];
        uint8_t cause;
    } causes[] = {
        {"java/io/IOException", CAUSE_UNREADABLE},
        {LANG(UnsupportedClassVersionError), CAUSE_VERSION},
        {LANG(ClassFormatError), CAUSE_MALFORMED},
        {LANG(VerifyError), CAUSE_VERIFICATION},
        {LANG(NoClassDefFoundError), CAUSE_MISSING_CLASS},
        {LANG(NoSuchMethodError), CAUSE_MISSING_METHOD},
        {LANG(NoSuchFieldError), CAUSE_MISSING_FIELD},
        {LANG(AbstractMethodError), CAUSE_UNIMPLEMENTED},
        {LANG(IllegalAccessError), CAUSE_ACCESS},
        {LANG(SecurityException), CAUSE_ACCESS},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (thrown_is(thrown, causes[i].class_name))
            return causes[i].cause;
    return CAUSE_INCOMPATIBLE;
}

/* The VM's message names the class, which would keep a jar's classes from being grouped. */
static void describe_version(Text *out, const Entry *entry, const char *message)
{
    const char *stated = strstr(message, "(class file version ");
    char *dot;
    unsigned long major = stated ? strtoul(stated + strlen("(class file version "), &dot, 10) : 0;
    if (major > MAJOR_VERSION_OF(vm->release))
        text_printf(out, "%s needs Java %lu (class-file version %lu)", entry->place,
                    major - MAJOR_VERSION_OF(0), major);
    else if (strstr(message, "--enable-preview"))
        text_printf(out, "%s needs --enable-preview", entry->place);
    else
        text_append(out, message);
}

/* The message ends by describing the user's module or loader, which differs from run to run. */
static void describe_access(Text *out, const BadReference *reference, const char *message)
{
    const char *reason = strstr(message, ") because ");
    const char *end = strstr(reason ? reason : message, reason ? " @0x" : " (");
    if (reason) {
        reason += strlen(") because ");
        text_append_n(out, reason, end ? (size_t)(end - reason) : strlen(reason));
    } else if (reference->member.name && strstr(message, " tried to access ")) {
        describe_member(out, reference->named->name, reference->member);
        text_printf(out, " is %s",
                    strstr(message, " access private ") ? "private"
                    : strstr(message, " protected ")    ? "protected"
                                                        : "private to its package");
    } else {
        text_append(out, message);
    }
}

static void describe_fault(Text *out, const Entry *entry, const Finding *finding, Thrown thrown)
{
    const BadReference *reference = &finding->reference;
    bool is_member =
        finding->cause == CAUSE_MISSING_METHOD || finding->cause == CAUSE_MISSING_FIELD;
    if (is_member && reference->member.name)
        describe_member(out, reference->named->name, reference->member);
    else if (finding->cause == CAUSE_VERSION)
        describe_version(out, entry, thrown.message);
    else if (finding->cause == CAUSE_ACCESS)
        describe_access(out, reference, thrown.message);
    else if (finding->cause == CAUSE_INCOMPATIBLE)
        text_printf(out, "%s: %s", strrchr(thrown.cls->name, '/') + 1, thrown.message);
    else
        text_append(out, thrown.message);
}

static char *place_of(const Class *cls)
{
    const Module *module = cls->package->module;
    const Entry *entry = module->name ? NULL : table_get(&check.first_copies, cls->name);
    return (char *)(entry ? entry->place : module->location);
}

/* Takes the pending exception and reports it. Returns false if the fault is another class's. */
static bool report_thrown(Thread *self, const Entry *entry, BadReference reference)
{
    stop_if_out_of_memory(self);
    SCRATCH_ARENA(scratch);
    Thrown thrown = thrown_describe(&scratch, exception_take(self));
    const Failure *failure = failure_behind(thrown);
    bool is_own = !failure || failure->culprit == entry;
    Finding finding = {.cause = cause_of(thrown),
                       .reference = reference,
                       .named_source = reference.named ? place_of(reference.named) : NULL};
    bool is_misplaced = finding.cause == CAUSE_MISSING_CLASS && strstr(thrown.message, WRONG_NAME);
    if (is_misplaced && is_own) {
        report(entry, (Finding){.cause = CAUSE_MISPLACED, .subject = entry->place});
    } else if (!is_own && !is_misplaced) {
        return false;
    } else if (finding.cause == CAUSE_MISSING_CLASS && !strchr(thrown.message, ' ')) {
        report_missing_class(entry, finding, thrown.message);
    } else {
        SCOPED_TEXT(subject);
        describe_fault(&subject, entry, &finding, thrown);
        finding.subject = text_string(&subject);
        report(entry, finding);
    }
    return true;
}

static void reference_failed(Thread *self, const BadReference *reference, void *entry)
{
    report_thrown(self, entry, *reference);
}

/* ---- Checking one class ---- */

/* A method that the superclass, if concrete, lacks too is that one's fault. */
static void check_selected(const Entry *entry, const Class *cls, Method *wanted)
{
    const Method *selected = class_select_any(cls, wanted);
    if (!selected || !(selected->access & ACC_ABSTRACT))
        return;
    if (!(cls->super->access & ACC_ABSTRACT) && class_is_subtype(cls->super, wanted->owner) &&
        class_select_any(cls->super, wanted) == selected)
        return;
    AUTO_FREE char *subject = method_external_name(wanted);
    bool is_jdks = module_is_jdks(wanted->owner->package->module);
    report(entry, (Finding){.cause = is_jdks ? CAUSE_OUTDATED : CAUSE_UNIMPLEMENTED,
                            .subject = subject,
                            .reference.named = wanted->owner,
                            .named_source = is_jdks ? NULL : place_of(wanted->owner)});
}

static void check_implementations(const Entry *entry, const Class *cls)
{
    if (cls->access & (ACC_ABSTRACT | ACC_INTERFACE))
        return;
    for (uint32_t i = 0; i < cls->vtable_length; i++)
        check_selected(entry, cls, meta_unpack(cls->vtable[i]));
    ITABLE_FOR_EACH(row, cls) {
        const Class *interface = meta_unpack(row->interface);
        for (uint32_t i = 0; i < interface->method_count; i++)
            check_selected(entry, cls, &interface->methods[i]);
    }
}

static bool link_supertypes(Thread *self, const Class *cls)
{
    bool are_linked = !cls->super || link_class(self, cls->super);
    for (uint32_t i = 0; are_linked && i < cls->interface_count; i++)
        are_linked = link_class(self, cls->interfaces[i]);
    exception_take(self);
    return are_linked;
}

static void check_class(Thread *self, const Entry *entry)
{
    recent_failure = NULL;
    Class *cls = link_load(self, check.loader, entry->name);
    bool is_dependent = cls && !link_supertypes(self, cls);
    if (!is_dependent && (!cls || !link_class(self, cls)))
        is_dependent = !report_thrown(self, entry, (BadReference){0});
    FETCH_ADD(&check.findings.class_count, 1);
    FETCH_ADD(&check.findings.dependent_count, is_dependent);
    if (cls && cls->image) {
        references_resolve_all(self, cls, reference_failed, (void *)entry);
        check_implementations(entry, cls);
    }
}

/* Reports a copy that is never loaded, and returns whether it equals the one that is. */
static bool check_shadowed(const Entry *entry, const Module *module, const Entry *first)
{
    SCRATCH_ARENA(scratch);
    Bytes own, earlier;
    Error error;
    bool is_same =
        source_read_class(entry->source, entry->name, &scratch, &own, &error) &&
        (module ? loaders_read_jdk_class(module, entry->name, &scratch, &earlier)
                : source_read_class(first->source, entry->name, &scratch, &earlier, &error)) &&
        own.size == earlier.size && memcmp(own.data, earlier.data, own.size) == 0;
    AUTO_FREE char *subject = text_format("%s%s hides classes of %s", module ? "module " : "",
                                          module ? module->name : first->place, entry->place);
    report(entry,
           (Finding){.cause = is_same ? CAUSE_DUPLICATE : CAUSE_SHADOWED, .subject = subject});
    return is_same;
}

static void check_entry(Thread *self, const Entry *entry)
{
    const Module *module = entry->source ? loaders_module_of(entry->name) : NULL;
    const Entry *first = entry->source ? table_get(&check.first_copies, entry->name) : entry;
    if (module || first != entry) {
        bool is_jdks_own = check_shadowed(entry, module, first) && module && first == entry;
        if (!is_jdks_own)
            return;
    }
    check_class(self, entry);
}

/* ---- Checking them all ---- */

static void show_progress(uint32_t done, int64_t *shown_at)
{
    int64_t now = clock_monotonic_ns();
    if (now - *shown_at < BAR_INTERVAL_NS)
        return;
    *shown_at = now;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', (uint64_t)BAR_WIDTH * done / check.entries.count);
    fprintf(stderr, "\r[%-*s] %u/%u classes", BAR_WIDTH, bar, done, check.entries.count);
}

static void check_batches(Thread *self, bool shows_progress)
{
    int64_t shown_at = 0;
    for (uint32_t start;
         (start = FETCH_ADD(&check.next_entry, BATCH_SIZE)) < check.entries.count;) {
        if (shows_progress)
            show_progress(start, &shown_at);
        for (uint32_t i = start; i < MIN(start + BATCH_SIZE, check.entries.count); i++) {
            HANDLE_SCOPE(self);
            check_entry(self, check.entries.items[i]);
            safepoint_poll(self);
        }
    }
}

static void work(Thread *self, UNUSED void *argument)
{
    if (jdk_thread_attach(self, "check", HANDLE_NULL, true)) {
        check_batches(self, false);
        jdk_thread_exit(self);
    }
    FETCH_ADD(&check.workers, -1);
    futex_wake(&check.workers, 1);
}

static void check_entries(Thread *self)
{
    uint32_t threads = MIN(MIN(options.cpu_count, MOST_THREADS), check.entries.count / BATCH_SIZE);
    for (uint32_t i = 1; i < threads; i++) {
        FETCH_ADD(&check.workers, 1);
        if (!thread_start_helper("check", work, NULL))
            FETCH_ADD(&check.workers, -1);
    }
    bool shows_progress = isatty(STDERR_FILENO);
    check_batches(self, shows_progress);
    thread_enter_safe(self);
    for (uint32_t left; (left = LOAD_ACQUIRE(&check.workers)) > 0;)
        futex_wait(&check.workers, left, NO_DEADLINE);
    thread_leave_safe(self);
    if (shows_progress)
        fprintf(stderr, "\r%*s\r", 2 * BAR_WIDTH - 1, "");
}

/* ---- What `java -jar` takes from the manifest ---- */

static void export_packages(const Source *jar, const char *attribute)
{
    char *list = jar_attribute(&jar->jar, &check.path.arena, attribute);
    for (char *item; (item = strsep(&list, " "));) {
        const char *module_name = strsep(&item, "/");
        AUTO_FREE char *member = text_format("%s/", item ? class_name_internalize(item) : "");
        const Module *module = loaders_module_of(member);
        if (module && strcmp(module->name, module_name) == 0)
            package_export_to_all_unnamed(package_find(module->loader, member, strlen(member) - 1));
    }
}

static void apply_manifest(const Source *jar)
{
    export_packages(jar, "Add-Exports");
    export_packages(jar, "Add-Opens");
    char *main_class = jar_attribute(&jar->jar, &check.path.arena, "Main-Class");
    if (!main_class)
        return;
    main_class += strspn(main_class, " ");
    main_class[strcspn(main_class, " ")] = '\0';
    AUTO_FREE char *subject = text_format("%s, the Main-Class of %s", main_class, jar->path);
    class_name_internalize(main_class);
    if (!table_get(&check.first_copies, main_class) && !loaders_module_of(main_class))
        findings_add(&check.findings, (Finding){.cause = CAUSE_MISSING_CLASS, .subject = subject});
}

static bool list_classes(const Request *request)
{
    if (request->jar)
        class_path_add(&check.path, request->jar);
    if (request->class_path)
        class_path_add_list(&check.path, request->class_path);
    VECTOR_FOR_EACH(source, &check.path.sources)
        list_source(*source);
    if (request->jar && check.path.sources.items[0]->jar.manifest)
        apply_manifest(check.path.sources.items[0]);
    Error error;
    if (request->jdk && !jimage_for_each_class(list_jdk_class, NULL, &error)) {
        terminal_complain("%s", error.message);
        return false;
    }
    if (check.entries.count > 0)
        return true;
    VECTOR_FOR_EACH(source, &check.path.sources)
        if ((*source)->problem)
            terminal_complain("%s", (*source)->problem);
    terminal_complain("there are no classes to check in %s", request->jar ?: request->class_path);
    return false;
}

ToolStatus check_run(Thread *self, const Request *request)
{
    int64_t start = clock_monotonic_ns();
    check.request = request;
    check.loader = loaders_take_over(self, define_from_class_path);
    if (!check.loader || !list_classes(request))
        return TOOL_CANNOT_RUN;
    check_entries(self);
    check.findings.elapsed_ns = clock_monotonic_ns() - start;
    bool is_sound = findings_report(&check.findings, &check.path, request->json, request->all);
    return is_sound ? TOOL_FINE : TOOL_FOUND_FAULT;
}
