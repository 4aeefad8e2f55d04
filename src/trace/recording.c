#include "trace/recording.h"

#include <errno.h>
#include <search.h>

#include "base/os.h"
#include "classfile/attributes.h"
#include "classfile/disassemble.h"
#include "jdk/threads.h"
#include "link/classes.h"
#include "link/loading.h"
#include "model/vm.h"
#include "runtime/known.h"
#include "runtime/stack_walk.h"

enum { MAX_EVENTS = 1 << 20, COLLECTOR_LANE = 0, WHY_FRAMES = 5 };

/* A quicker resolution is only counted: there are a hundred for each class. */
enum { NOTABLE_RESOLUTION_NS = 20 * 1000 };

TraceOptions trace_options;
bool events_are_traced;
Recording recording;

static __thread Span *innermost;

const char *recording_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&recording.arena, format, arguments);
    va_end(arguments);
    return text;
}

/* ---- The numbers of loaders and classes ---- */

typedef struct {
    const void *metadata;
    int32_t number;
} Numbered;

static void *numbers;

/* Every resolution asks for a number, mostly one that was asked for a moment ago. */
enum { RECENT_NUMBERS = 1021 };
static Numbered recent_numbers[RECENT_NUMBERS];

static Numbered *recent_number(const void *metadata)
{
    return &recent_numbers[(uintptr_t)metadata % RECENT_NUMBERS];
}

static int by_metadata(const void *a, const void *b)
{
    const void *left = ((const Numbered *)a)->metadata, *right = ((const Numbered *)b)->metadata;
    return ORDER_OF(left, right);
}

static int32_t number_of(const void *metadata)
{
    Numbered *recent = recent_number(metadata);
    if (recent->metadata != metadata) {
        Numbered **found = tfind(&(Numbered){.metadata = metadata}, &numbers, by_metadata);
        if (!found)
            return NOTHING;
        *recent = **found;
    }
    return recent->number;
}

static int32_t give_number(const void *metadata, uint32_t number)
{
    Numbered entry = {metadata, (int32_t)number};
    CHECK(tsearch(arena_copy(&recording.arena, &entry, sizeof entry), &numbers, by_metadata));
    return entry.number;
}

static void forget_number(const void *metadata)
{
    recent_number(metadata)->metadata = NULL;
    tdelete(&(Numbered){.metadata = metadata}, &numbers, by_metadata);
}

static Loader *parent_of(const Loader *loader)
{
    KNOWN_FIELD(parent, "java/lang/ClassLoader", "parent");
    Ref object = handle_get(loader->object);
    return ref_is_null(object) ? NULL : loader_of(KNOWN(Ref, object, parent));
}

/* A loader that defines no class dies unannounced, and its record may then serve another. */
static int32_t known_loader_number(Loader *loader)
{
    int32_t number = number_of(loader);
    if (number == NOTHING ||
        strcmp(recording.loaders.items[number].description, loader->description) == 0)
        return number;
    recording.loaders.items[number].loader = NULL;
    forget_number(loader);
    return NOTHING;
}

/* Numbers each ancestor that is new, the oldest first. */
static int32_t loader_number(Loader *loader)
{
    while (known_loader_number(loader) == NOTHING) {
        Loader *oldest = loader, *parent;
        while ((parent = parent_of(oldest)) && known_loader_number(parent) == NOTHING)
            oldest = parent;
        give_number(oldest, recording.loaders.count);
        VECTOR_PUSH(&recording.loaders,
                    (TracedLoader){.loader = oldest,
                                   .description = recording_text("%s", oldest->description),
                                   .parent = parent ? number_of(parent) : NOTHING});
    }
    return number_of(loader);
}

static int32_t class_number(const Class *cls)
{
    cls = class_identity(cls);
    int32_t number = number_of(cls);
    if (number != NOTHING)
        return number;
    AUTO_FREE char *name = class_external_name(cls);
    VECTOR_PUSH(&recording.classes, (TracedClass){.name = arena_strdup(&recording.arena, name),
                                                  .loader = loader_number(cls->loader->host),
                                                  .is_preloaded = true});
    return give_number(cls, recording.classes.count - 1);
}

static int32_t own_lane(const Thread *self)
{
    static __thread int32_t lane;
    if (!lane) {
        AUTO_FREE char *name = ref_is_null(self->object) ? NULL : jdk_thread_name(self->object);
        const char *unnamed = vm->booted ? "Compiler" : "main";
        lane = (int32_t)recording.lanes.count;
        VECTOR_PUSH(&recording.lanes, recording_text("%s", name ? name : unnamed));
    }
    return lane;
}

/* ---- Events ---- */

/* "p.C.m (C.java:12), at bytecode 7: getstatic #2 ..." */
static const char *describe(Activation at)
{
    const Method *method = at.method;
    AUTO_FREE char *owner = class_external_name(method->owner);
    if (method->access & ACC_NATIVE)
        return recording_text("%s.%s (native)", owner, method->name);

    const ClassImage *image = method->owner->image;
    SCOPED_TEXT(text);
    text_printf(&text, "%s.%s", owner, method->name);
    if (image_source_file(image) && activation_line(at) >= 0)
        text_printf(&text, " (%s:%d)", image_source_file(image), activation_line(at));
    text_printf(&text, ", at bytecode %d: ", activation_bci(at));
    disassemble_instruction(&text, image, image_code(image, method->info),
                            (uint32_t)activation_bci(at));
    return arena_strdup(&recording.arena, text_string(&text));
}

/* The callers of one initializer are mostly those of the last. Unloading empties this. */
enum { RECENT_PLACES = 2039 };
static struct Place {
    const Method *method;
    const MethodInfo *info; /* which redefinition changes */
    int bci;
    const char *description;
} recent_places[RECENT_PLACES];

static const char *describe_again(Activation at)
{
    int bci = at.method->access & ACC_NATIVE ? 0 : activation_bci(at);
    struct Place *place = &recent_places[((uintptr_t)at.method + (uintptr_t)bci) % RECENT_PLACES];
    if (place->method != at.method || place->info != at.method->info || place->bci != bci)
        *place = (struct Place){at.method, at.method->info, bci, describe(at)};
    return place->description;
}

/* No Java code has run between the start of a class's initialization and its supertypes'. */
static void note_why(const Thread *self, const Span *span, Lines *why)
{
    const Span *outer = span->outer;
    if (outer && outer->kind == EVENT_INITIALIZE && outer->pc == span->pc &&
        class_is_subtype(outer->cls, span->cls)) {
        AUTO_FREE char *name = class_external_name(outer->cls);
        VECTOR_PUSH(why, recording_text("as a supertype of %s", name));
    }
    StackWalk walk = stack_walk(self);
    while (why->count < WHY_FRAMES && stack_walk_next(&walk))
        VECTOR_PUSH(why, describe_again(walk.at));
    if (why->count == 0)
        VECTOR_PUSH(why, "by the VM or the launcher, with no Java frame on the stack");
}

/* Returns whether the span is worth an event of its own. */
static bool note_for_class(const Span *span, TracedClass *traced, int64_t duration_ns)
{
    switch (span->kind) {
    case EVENT_LOAD:
        traced->is_preloaded = false;
        traced->source = span->detail ? recording_text("%s", span->detail) : NULL;
        break;
    case EVENT_RESOLVE:
        traced->resolving_ns += duration_ns - span->nested_ns;
        return traced->resolutions++ == 0 || duration_ns >= NOTABLE_RESOLUTION_NS;
    case EVENT_INITIALIZE:
        note_why(thread_current(), span, &traced->why);
        break;
    case EVENT_UNLOAD:
        forget_number(span->cls);
        if (span->cls->loader == span->cls->loader->host) {
            forget_number(span->cls->loader);
            recording.loaders.items[traced->loader].loader = NULL;
        }
        break;
    default:
        break;
    }
    return true;
}

void trace_span_begin(Span *span)
{
    span->start_ns = clock_monotonic_ns();
    span->pc = thread_current()->anchor.pc;
    span->outer = innermost;
    innermost = span;
}

/* The heap cannot be read during a collection, so nothing new is described then. */
void trace_span_end(Span *span)
{
    int64_t duration_ns = clock_monotonic_ns() - span->start_ns;
    innermost = span->outer;
    if (span->outer)
        span->outer->nested_ns += duration_ns;

    MUTEX_GUARD(&recording.lock);
    if (recording.end_ns)
        return;
    if (span->kind == EVENT_UNLOAD)
        memset(recent_places, 0, sizeof recent_places);
    bool is_collectors = span->kind == EVENT_COLLECT || span->kind == EVENT_UNLOAD;
    int32_t cls = !span->cls      ? NOTHING
                  : is_collectors ? number_of(span->cls)
                                  : class_number(span->cls);
    if (cls != NOTHING && !note_for_class(span, &recording.classes.items[cls], duration_ns))
        return;
    if (recording.events.count == MAX_EVENTS) {
        recording.dropped_events++;
        return;
    }
    bool has_detail = span->detail && span->kind != EVENT_LOAD;
    VECTOR_PUSH(&recording.events,
                (TracedEvent){
                    span->kind, is_collectors ? COLLECTOR_LANE : own_lane(thread_current()), cls,
                    span->start_ns - recording.start_ns, duration_ns, duration_ns - span->nested_ns,
                    has_detail ? arena_strdup(&recording.arena, span->detail) : NULL});
}

void trace_loader_asked(Loader *loader, const char *name)
{
    AUTO_FREE char *external = class_name_external(name);
    MUTEX_GUARD(&recording.lock);
    if (!recording.end_ns && recording.questions.count < MAX_EVENTS)
        VECTOR_PUSH(&recording.questions,
                    (Question){arena_strdup(&recording.arena, external), loader_number(loader)});
}

bool trace_start(Error *error)
{
    if (!trace_options.file)
        return true;
    recording.file = fopen(trace_options.file, "we");
    if (!recording.file)
        return error_set(error, ERROR_IO, "Cannot write the trace to %s: %s", trace_options.file,
                         strerror(errno));
    static char buffer[256 * KB];
    setvbuf(recording.file, buffer, _IOFBF, sizeof buffer);
    recording.start_ns = clock_monotonic_ns();
    VECTOR_PUSH(&recording.lanes, "Collector");
    events_are_traced = true;
    return true;
}

typedef VECTOR(const Class *) Classes;

static void list_class(Class *cls, void *classes)
{
    if (cls->image)
        VECTOR_PUSH((Classes *)classes, cls);
}

void recording_complete(void)
{
    Classes classes = {0};
    link_for_each_class(list_class, &classes);
    VECTOR_FOR_EACH(cls, &classes)
        class_number(*cls);
    VECTOR_FREE(&classes);

    VECTOR_FOR_EACH(traced, &recording.loaders)
        traced->loader = NULL;
    for (Loader *loader = vm->boot_loader; loader; loader = loader->next)
        if (loader == loader->host && known_loader_number(loader) != NOTHING)
            recording.loaders.items[number_of(loader)].loader = loader;
}
