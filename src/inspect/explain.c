/* The lines that follow the stack trace of a linkage error.
 *
 * Nothing is recorded while the program runs. The story is pieced together afterwards, from the
 * instruction that threw, the classes that the message names, and the loaders' files.
 */
#include "classfile/attributes.h"
#include "classfile/opcodes.h"
#include "inspect/hints.h"
#include "inspect/loaders.h"
#include "inspect/origins.h"
#include "inspect/references.h"
#include "inspect/terminal.h"
#include "link/classes.h"
#include "link/modules.h"
#include "model/inspect_upcalls.h"
#include "model/vm.h"
#include "runtime/backtrace.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

#define NOT_INITIALIZED "Could not initialize class "
#define INVOCATION "java/lang/reflect/InvocationTargetException"
#define HANDLER "java/lang/Thread$UncaughtExceptionHandler"

enum { MOST_CAUSES = 16, MOST_CLASSES = 6, MOST_WORDS = 128, MOST_FILES = 3 };

KNOWN_FIELD(invocation_target, INVOCATION, "target");
KNOWN_FIELD(default_handler, LANG(Thread), "defaultUncaughtExceptionHandler");
KNOWN_FIELD(group_parent, LANG(ThreadGroup), "parent");
KNOWN_METHOD(thread_handler, LANG(Thread), "getUncaughtExceptionHandler", "()L" HANDLER ";");
KNOWN_METHOD(group_handles, LANG(ThreadGroup), "uncaughtException",
             "(Ljava/lang/Thread;Ljava/lang/Throwable;)V");

typedef struct {
    Thread *self;
    Handle throwable;
    Thrown thrown;
    Activation user; /* the newest frame that is not the JDK's; it may have no method */
    Hints hints;
    const Class *described[MOST_CLASSES]; /* each is kept loaded by a handle */
    uint32_t described_count;
} Story;

/* ---- Which exception, if any ---- */

static bool is_a(Ref throwable, const char *class_name)
{
    return class_extends_boot(object_class(throwable), class_name);
}

static Ref cause_of(Ref throwable)
{
    if (is_a(throwable, INVOCATION))
        return KNOWN(Ref, throwable, invocation_target);
    return exception_cause(throwable);
}

/* "class p.C cannot be cast to class p.C (..." */
static bool is_cast_between_namesakes(Thrown thrown)
{
    static const char middle[] = " cannot be cast to ";
    const char *second = strstr(thrown.message, middle);
    size_t length = second ? (size_t)(second - thrown.message) : 0;
    return thrown_is(thrown, LANG(ClassCastException)) && second &&
           strncmp(second + strlen(middle), thrown.message, length) == 0 &&
           second[strlen(middle) + length] == ' ';
}

static const char *uninitialized_class(Thrown thrown)
{
    bool is_one = thrown_is(thrown, LANG(NoClassDefFoundError)) &&
                  starts_with(thrown.message, NOT_INITIALIZED);
    return is_one ? thrown.message + strlen(NOT_INITIALIZED) : NULL;
}

/* The deepest, since frameworks wrap them. An initializer's old failure only retells. */
static Ref find_explainable(Ref throwable)
{
    SCRATCH_ARENA(scratch);
    Ref found = REF_NULL;
    for (int depth = 0; depth < MOST_CAUSES && !ref_is_null(throwable); depth++) {
        bool is_linkage = is_a(throwable, LANG(LinkageError));
        if (is_linkage || is_a(throwable, LANG(ClassCastException))) {
            Thrown thrown = thrown_describe(&scratch, throwable);
            if (is_linkage || is_cast_between_namesakes(thrown))
                found = throwable;
            if (uninitialized_class(thrown))
                break;
        }
        throwable = cause_of(throwable);
    }
    return found;
}

/* A program that handles the exception itself has no usual stack trace to add to. */
static bool was_printed_as_usual(Thread *self)
{
    Method *usual = known_method(self, &group_handles);
    Method *handler_of = usual ? known_method(self, &thread_handler) : NULL;
    Ref handler = call_java(self, handler_of, (Handle){&self->object}).ref;
    if (!handler_of || !ref_is_null(KNOWN(Ref, handler_of->owner->mirror, default_handler)))
        return false;
    for (; !ref_is_null(handler); handler = KNOWN(Ref, handler, group_parent))
        if (!class_is_subtype(object_class(handler), usual->owner) ||
            class_select(object_class(handler), usual) != usual)
            return false;
    return !exception_pending(self);
}

static Activation newest_users_frame(Ref throwable)
{
    Ref backtrace = backtrace_of(throwable);
    for (int32_t i = 0; i < backtrace_depth(backtrace); i++) {
        Activation frame = backtrace_at(backtrace, i);
        if (!module_is_jdks(frame.method->owner->package->module))
            return frame;
    }
    return (Activation){0};
}

/* ---- Where classes came from ---- */

static void tell_origin(Story *story, const Class *cls)
{
    cls = class_identity(class_bottom(cls));
    for (uint32_t i = 0; i < story->described_count; i++)
        if (story->described[i] == cls)
            return;
    if (!cls->image || story->described_count == MOST_CLASSES)
        return;
    story->described[story->described_count++] = cls;
    handle_new(story->self, cls->mirror);
    SCOPED_TEXT(line);
    origin_describe(&line, cls);
    hints_add(&story->hints, "%s", text_string(&line));
}

/* The names of classes that a message may hold, in internal form. */
typedef struct {
    Thread *self;
    const char *words[MOST_WORDS];
    uint32_t count;
    VECTOR(const Class *) classes;
} Mentions;

static void add_word(Mentions *mentions, const char *word)
{
    if (*word && mentions->count < MOST_WORDS)
        mentions->words[mentions->count++] = word;
}

static void note_if_mentioned(Class *cls, void *context)
{
    Mentions *mentions = context;
    if (!cls->image || module_is_jdks(cls->package->module))
        return;
    for (uint32_t i = 0; i < mentions->count; i++) {
        if (strcmp(cls->name, mentions->words[i]) == 0) {
            handle_new(mentions->self, cls->mirror);
            VECTOR_PUSH(&mentions->classes, cls);
            return;
        }
    }
}

/* A word may be a class, an array of one, or a class and a member. The caller frees `classes`. */
static Mentions find_mentions(Story *story, const char *message)
{
    Arena *arena = &story->hints.arena;
    Mentions mentions = {.self = story->self};
    char *rest = class_name_internalize(arena_strdup(arena, message));
    for (char *word; (word = strsep(&rest, " '\"(),;:"));) {
        size_t dimensions = strspn(word, "[");
        word += dimensions + (dimensions > 0 && word[dimensions] == 'L');
        add_word(&mentions, word);
        add_word(&mentions, arena_strndup(arena, word, package_name_length(word)));
    }
    link_for_each_class(note_if_mentioned, &mentions);
    return mentions;
}

/* Where a message names loaders, it means no namesake of another. */
static void tell_of_mentions(Story *story)
{
    const char *message = story->thrown.message;
    bool names_loaders = strstr(message, " of loader ");
    Mentions mentions = find_mentions(story, message);
    for (uint32_t word = 0; word < mentions.count; word++)
        VECTOR_FOR_EACH(cls, &mentions.classes)
            if (strcmp((*cls)->name, mentions.words[word]) == 0 &&
                (!names_loaders || strstr(message, (*cls)->loader->host->description)))
                tell_origin(story, *cls);
    VECTOR_FREE(&mentions.classes);
}

static void open_search_path(Story *story, ClassPath *path, const Class *cls)
{
    if (cls)
        origin_add_search_path(story->self, path, cls->loader);
}

/* ---- Each kind of error ---- */

static void tell_of_reference(Thread *self, const BadReference *reference, void *context)
{
    Story *story = context;
    bool is_same_error = object_class(exception_take(self)) == story->thrown.cls;
    if (!is_same_error || !reference->named)
        return;
    tell_origin(story, reference->named);
    tell_origin(story, reference->from->owner);
    if (!thrown_is(story->thrown, LANG(NoSuchMethodError)) &&
        !thrown_is(story->thrown, LANG(NoSuchFieldError)))
        return;
    ClassPath path = {0};
    open_search_path(story, &path, reference->from->owner);
    hints_for_missing_member(&story->hints, &path, reference->named, reference->member);
    class_path_close(&path);
}

static void tell_of_instruction(Story *story)
{
    int32_t bci = story->user.method ? activation_bci(story->user) : -1;
    if (bci >= 0)
        references_resolve_at(story->self, story->user.method, (uint32_t)bci, tell_of_reference,
                              story);
    tell_of_mentions(story);
}

static void note_package(UNUSED const Source *source, const char *name, void *context)
{
    const char **wanted = context;
    size_t length = *wanted ? package_name_length(*wanted) : 0;
    if (length > 0 && package_name_length(name) == length && strncmp(name, *wanted, length) == 0)
        *wanted = NULL;
}

/* Only a jar is cheap to search. */
static bool has_package_of(const Source *source, const char *name)
{
    if (!source->is_directory)
        source_for_each_class(source, note_package, (void *)&name);
    return !name;
}

static void tell_of_absence(Story *story, const ClassPath *path, const char *name)
{
    hints_add(&story->hints,
              "%s" CLASS_SUFFIX " is in none of the %u place%s known to be searched.", name,
              path->sources.count, plural(path->sources.count, "s"));
    uint32_t count = 0;
    VECTOR_FOR_EACH(at, &path->sources) {
        const Source *source = *at;
        if (count == MOST_FILES || !(source->problem || has_package_of(source, name)))
            continue;
        if (source->problem)
            hints_add(&story->hints, "The loader %s.", source->problem);
        else
            hints_add(&story->hints,
                      "%s has other classes of its package: is it the right version?",
                      source->path);
        count++;
    }
}

/* For a class that could not be defined, and so has no origin but its file. */
static void tell_of_file(Story *story, const char *name, bool is_missing)
{
    ClassPath path = {0};
    open_search_path(story, &path, story->user.method ? story->user.method->owner : NULL);
    uint32_t count = 0;
    VECTOR_FOR_EACH(source, &path.sources) {
        SCRATCH_ARENA(scratch);
        Bytes file;
        Error error;
        if (count < MOST_FILES && source_read_class(*source, name, &scratch, &file, &error))
            hints_add(&story->hints,
                      count++ == 0 ? "%s" CLASS_SUFFIX " is in %s."
                                   : "Another %s" CLASS_SUFFIX " comes later, in %s.",
                      name, (*source)->path);
    }
    if (count == 0 && is_missing && path.sources.count > 0)
        tell_of_absence(story, &path, name);
    class_path_close(&path);
}

/* The parser's messages begin or end with the class's name. */
static const char *undefined_class(Story *story)
{
    static const char before[] = " in class file ", preview[] = "not enabled for ";
    const char *name = story->thrown.message, *found;
    if ((found = strstr(name, before)))
        name = found + strlen(before);
    else if ((found = strstr(name, preview)))
        name = found + strlen(preview);
    return arena_strndup(&story->hints.arena, name, strcspn(name, " "));
}

static void tell_of_failure(Story *story, const char *who, Ref failure, const char *what)
{
    Activation frame = newest_users_frame(failure);
    SCOPED_TEXT(place);
    if (frame.method) {
        const char *file = image_source_file(frame.method->owner->image);
        text_append(&place, ", at ");
        describe_class_name(&place, frame.method->owner->name);
        text_printf(&place, ".%s", frame.method->name);
        if (file && activation_line(frame) > 0)
            text_printf(&place, "(%s:%d)", file, activation_line(frame));
    }
    hints_add(&story->hints, "The initializer of %s first failed with %s%s.", who, what,
              text_string(&place));
}

static void tell_of_earlier_initializer(Story *story, const char *name)
{
    static const char summary[] = "Exception ";
    tell_of_mentions(story);
    Ref first = cause_of(handle_get(story->throwable));
    if (ref_is_null(first))
        return;
    const char *what = thrown_describe(&story->hints.arena, first).message;
    what += starts_with(what, summary) ? strlen(summary) : 0;
    tell_of_failure(story, name, first, what);
    hints_add(&story->hints, "An initializer is never tried again.");
}

static void tell_of_initializer(Story *story)
{
    Ref cause = cause_of(handle_get(story->throwable));
    Ref backtrace = ref_is_null(cause) ? REF_NULL : backtrace_of(cause);
    for (int32_t i = 0; i < backtrace_depth(backtrace); i++) {
        const Method *method = backtrace_at(backtrace, i).method;
        if (strcmp(method->name, "<clinit>") != 0)
            continue;
        Thrown thrown = thrown_describe(&story->hints.arena, cause);
        AUTO_FREE char *who = class_external_name(method->owner);
        AUTO_FREE char *kind = class_external_name(thrown.cls);
        AUTO_FREE char *what =
            text_format("%s%s%s", kind, *thrown.message ? ": " : "", thrown.message);
        tell_origin(story, method->owner);
        tell_of_failure(story, who, cause, what);
        return;
    }
}

/* An error that the program made with `new` is its own to explain. */
static bool is_programs_own(const Story *story)
{
    Ref backtrace = backtrace_of(handle_get(story->throwable));
    if (backtrace_depth(backtrace) == 0)
        return false;
    Activation top = backtrace_at(backtrace, 0);
    int32_t bci = top.method == story->user.method ? activation_bci(top) : -1;
    const ClassImage *image = top.method->owner->image;
    const uint8_t *at = bci >= 0 ? image_code(image, top.method->info) + bci : NULL;
    return at && *at == OP_invokespecial &&
           strcmp(image_member_ref(image, load_be16(at + 1)).class_name, story->thrown.cls->name) ==
               0;
}

/* A message that starts "class p.C" while a loader defines that class is about its supertypes. */
static void tell_of_refused_class(Story *story)
{
    static const char start[] = "class ";
    const char *message = story->thrown.message;
    Ref backtrace = backtrace_of(handle_get(story->throwable));
    if (!starts_with(message, start) || backtrace_depth(backtrace) == 0 ||
        !strstr(backtrace_at(backtrace, 0).method->name, "defineClass"))
        return;
    message += strlen(start);
    char *name = arena_strndup(&story->hints.arena, message, strcspn(message, " "));
    tell_of_file(story, class_name_internalize(name), false);
}

static void tell(Story *story)
{
    Thrown thrown = story->thrown;
    bool is_missing = thrown_is(thrown, LANG(NoClassDefFoundError));
    if (uninitialized_class(thrown)) {
        tell_of_earlier_initializer(story, uninitialized_class(thrown));
    } else if (thrown_is(thrown, LANG(ExceptionInInitializerError))) {
        tell_of_initializer(story);
    } else if (is_missing || is_a(handle_get(story->throwable), LANG(ClassFormatError))) {
        if (story->user.method)
            tell_origin(story, story->user.method->owner);
        tell_of_file(story, undefined_class(story), is_missing);
    } else if (is_cast_between_namesakes(thrown)) {
        tell_of_mentions(story);
        hints_add(&story->hints, "Classes of one name differ if two loaders have defined them.");
    } else {
        tell_of_refused_class(story);
        tell_of_instruction(story);
    }
}

void inspect_explain_uncaught(Thread *self, Handle uncaught)
{
    HANDLE_SCOPE(self);
    Handle throwable = handle_new(self, find_explainable(handle_get(uncaught)));
    if (ref_is_null(handle_get(throwable)) || !was_printed_as_usual(self)) {
        exception_take(self);
        return;
    }
    Story story = {.self = self, .throwable = throwable};
    story.thrown = thrown_describe(&story.hints.arena, handle_get(throwable));
    story.user = newest_users_frame(handle_get(throwable));
    if (!is_programs_own(&story))
        tell(&story);

    /* In one write, since other threads may be ending too. */
    SCOPED_TEXT(text);
    VECTOR_FOR_EACH(line, &story.hints.lines) {
        text_append(&text, "ibrik: ");
        terminal_escape(&text, *line);
        text_append_char(&text, '\n');
    }
    fputs(text_string(&text), stderr);
    arena_release(&story.hints.arena);
    exception_take(self);
}
