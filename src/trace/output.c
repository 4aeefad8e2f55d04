/* output.c - a finished trace, as a page of its own or as Chrome's trace events. */
#include <errno.h>

#include "base/os.h"
#include "jdk/properties.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"
#include "trace/recording.h"

#define EMBED(name, file)                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(trace_page, "trace/page.html");
EMBED(trace_script, "trace/page.js");

static const char *const kind_names[EVENT_KINDS] = {
    "search", "load", "prepare", "verify", "resolve", "initialize", "unload", "collect", "compile",
};

void lines_write(Json *json, const char *key, const Lines *lines)
{
    json_open(json, key, '[');
    VECTOR_FOR_EACH(line, lines)
        json_text(json, NULL, *line);
    json_close(json, ']');
}

/* ---- The page's data ---- */

static void write_loaders(Json *json)
{
    json_open(json, "loaders", '[');
    VECTOR_FOR_EACH(loader, &recording.loaders) {
        json_open(json, NULL, '{');
        json_text(json, "name", loader->description);
        json_integer(json, "parent", loader->parent);
        json_text(json, "fate",
                  !loader->loader             ? "unloaded"
                  : loader->loader->permanent ? "permanent"
                                              : "alive");
        lines_write(json, "path", &loader->path);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_classes(Json *json)
{
    json_open(json, "classes", '[');
    VECTOR_FOR_EACH(cls, &recording.classes) {
        json_open(json, NULL, '{');
        json_text(json, "name", cls->name);
        json_integer(json, "loader", cls->loader);
        json_text(json, "source", cls->is_preloaded ? "the boot snapshot" : cls->source);
        json_integer(json, "resolutions", cls->resolutions);
        json_integer(json, "resolving", cls->resolving_ns);
        lines_write(json, "why", &cls->why);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_events(Json *json)
{
    json_open(json, "events", '[');
    VECTOR_FOR_EACH(event, &recording.events) {
        const int64_t numbers[] = {event->kind,     event->lane,        event->cls,
                                   event->start_ns, event->duration_ns, event->own_ns};
        json_open(json, NULL, '[');
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            json_integer(json, NULL, numbers[i]);
        json_text(json, NULL, event->detail);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_data(Json *json)
{
    json_open(json, NULL, '{');
    json_text(json, "command", properties_option("sun.java.command"));
    json_integer(json, "duration", recording.end_ns - recording.start_ns);
    json_integer(json, "dropped", (int64_t)recording.dropped_events);
    lines_write(json, "kinds", &(Lines){(const char **)kind_names, EVENT_KINDS, 0});
    lines_write(json, "lanes", &recording.lanes);
    write_loaders(json);
    write_classes(json);
    write_events(json);
    json_open(json, "questions", '[');
    VECTOR_FOR_EACH(question, &recording.questions) {
        json_text(json, NULL, question->name);
        json_integer(json, NULL, question->loader);
    }
    json_close(json, ']');
    if (trace_options.step)
        stepper_write(json);
    json_close(json, '}');
}

static void write_page(Json *json)
{
    fprintf(json->file, "%s<script id=\"trace\" type=\"application/json\">", trace_page);
    write_data(json);
    fprintf(json->file, "</script>\n<script>\n%s</script>\n", trace_script);
}

/* ---- Chrome's format, whose times are in microseconds ---- */

static void begin_chrome_event(Json *json, const char *phase, const char *name, int32_t lane)
{
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", 1);
    json_integer(json, "tid", lane + 1);
}

static void write_chrome_event(Json *json, const TracedEvent *event)
{
    const TracedClass *cls = event->cls == NOTHING ? NULL : &recording.classes.items[event->cls];
    AUTO_FREE char *name =
        text_format("%s %s%s%s", kind_names[event->kind], cls ? cls->name : "",
                    cls && event->detail ? "." : "", event->detail ? event->detail : "");
    begin_chrome_event(json, "X", name, event->lane);
    json_text(json, "cat", kind_names[event->kind]);
    json_integer(json, "ts", event->start_ns / 1000);
    json_integer(json, "dur",
                 (event->start_ns + event->duration_ns) / 1000 - event->start_ns / 1000);
    json_open(json, "args", '{');
    if (cls && event->kind == EVENT_LOAD) {
        json_text(json, "loader", recording.loaders.items[cls->loader].description);
        json_text(json, "source", cls->source);
    }
    if (cls && event->kind == EVENT_INITIALIZE)
        lines_write(json, "why", &cls->why);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_chrome_events(Json *json)
{
    json_open(json, NULL, '{');
    json_open(json, "traceEvents", '[');
    for (uint32_t lane = 0; lane < recording.lanes.count; lane++) {
        begin_chrome_event(json, "M", "thread_name", (int32_t)lane);
        json_open(json, "args", '{');
        json_text(json, "name", recording.lanes.items[lane]);
        json_close(json, '}');
        json_close(json, '}');
    }
    VECTOR_FOR_EACH(event, &recording.events)
        write_chrome_event(json, event);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_file(void)
{
    const char *suffix = strrchr(trace_options.file, '.');
    Json json = {.file = recording.file};
    if (suffix && strcasecmp(suffix, ".json") == 0) {
        write_chrome_events(&json);
    } else {
        holders_find();
        write_page(&json);
    }
    bool failed = ferror(recording.file);
    if (fclose(recording.file) != 0 || failed)
        fprintf(stderr, "ibrik: cannot write the trace to %s: %s\n", trace_options.file,
                strerror(errno));
}

void trace_finish(void)
{
    Thread *self = thread_current();
    if (!events_are_traced || !self || !vm->booted)
        return;
    thread_leave_safe(self);
    safepoint_begin(self);
    if (!recording.end_ns) {
        recording.end_ns = clock_monotonic_ns();
        recording_complete();
        write_file();
    }
    safepoint_end(self);
    thread_enter_safe(self);
}
