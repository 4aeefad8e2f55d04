#include "jit/pipeline.h"

#include "base/os.h"
#include "gc/allocate.h"
#include "gc/heap.h"
#include "jit/counters.h"
#include "jit/dependencies.h"
#include "jit/history.h"
#include "jit/installed.h"
#include "jit/parse.h"
#include "jit/saved/saved.h"
#include "model/events.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"

static uint32_t compilation_count;

static uint32_t next_id(void)
{
    return FETCH_ADD(&compilation_count, 1) + 1;
}

bool method_matches(const Method *method, const char *text)
{
    AUTO_FREE char *name = text_format("%s.%s", method->owner->name, method->name);
    AUTO_FREE char *dotted = xstrdup(name);
    for (char *slash = dotted; (slash = strchr(slash, '/'));)
        *slash = '.';
    return strstr(name, text) || strstr(dotted, text);
}

/* A sweep has marked the constants that are still used. */
MAY_GC static void bind_cells(Compilation *compilation)
{
    Graph *graph = &compilation->graph;
    for (uint32_t i = 0; i < compilation->slots.count && !compilation->failure; i++) {
        TableSlot *slot = &compilation->slots.items[i];
        if (slot->kind != SLOT_OBJECT || slot->cell ||
            graph_floating(graph, IR_OBJECT, KIND_REF, i)->mark != graph->mark)
            continue;
        Ref object = handle_get(slot->object);
        if (object_class(object) == vm->class_class) {
            compilation_class(compilation, mirror_class(object));
        } else if (!heap_is_immortal(object)) {
            slot->cell = cell_new(compilation->thread, compilation->method->owner, slot->object);
            if (!ref_is_null(exception_take(compilation->thread)))
                compilation->failure = "found no room in the heap";
        }
    }
}

MAY_GC static MachineCode *translate(Compilation *compilation)
{
    Thread *self = compilation->thread;
    parse(compilation);
    if (compilation->failure)
        return NULL;

    thread_enter_safe(self);
    compilation_checkpoint(compilation, "parsing");
    optimize(compilation);
    graph_drop_refinements(&compilation->graph);
    compilation_checkpoint(compilation, "dropping refinements");
    thread_leave_safe(self);
    if (!compilation->failure)
        bind_cells(compilation);
    if (compilation->failure)
        return NULL;

    thread_enter_safe(self);
    MachineCode *code = backend_generate(compilation);
    thread_leave_safe(self);
    return code;
}

/* A class that joins the hierarchy takes the lock next, so it is either seen here or sees the code.
 */
static CompiledMethod *install(Compilation *compilation, MachineCode *machine_code)
{
    MUTEX_GUARD(&compiler_lock);
    if (machine_code && !dependencies_hold(compilation)) {
        compilation->failure = "was overtaken by a change";
        return NULL;
    }
    CompiledMethod *code = machine_code ? backend_install(compilation, machine_code) : NULL;
    if (!code) {
        history_of(compilation->method)->not_compilable = !machine_code || !installed_make_room();
        if (!compilation->failure)
            compilation->failure = "found no room in the code cache";
        return NULL;
    }
    installed_publish(compilation, code);
    if (compilation->counter)
        counters_watch(compilation);
    return code;
}

static void report(const Compilation *compilation, const CompiledMethod *code, int64_t elapsed_ns)
{
    const Method *method = compilation->method;
    SCOPED_TEXT(line);
    text_printf(&line, "%5u %s.%s", compilation->id, method->owner->name, method->name);
    if (compilation->loop_bci != NOT_A_LOOP)
        text_printf(&line, " @%d", compilation->loop_bci);
    if (compilation->effort == EFFORT_QUICK)
        text_append(&line, " (quick)");
    if (code && compilation->is_restored)
        text_printf(&line, ": %u bytecodes, %u bytes, restored", compilation->bytecode_size,
                    backend_code_size(code));
    else if (code)
        text_printf(&line, ": %u bytecodes, %u nodes, %u bytes, %u us", compilation->bytecode_size,
                    compilation->graph.node_count, backend_code_size(code),
                    (uint32_t)(elapsed_ns / 1000));
    else
        text_printf(&line, ": not compiled, as it %s", compilation->failure);
    puts(text_string(&line));
    fflush(stdout);
}

/* A loop that is taken over may never end, so its code has no second chance. Early compilations
 * take turns, to test both efforts. */
static Effort effort_for(const Method *method, int32_t loop_bci)
{
    bool is_thorough = loop_bci != NOT_A_LOOP || history_peek(method)->stays_hot ||
                       options.compile_thoroughly ||
                       (options.compile_early && compilation_count % 2);
    return is_thorough ? EFFORT_THOROUGH : EFFORT_QUICK;
}

Compilation compilation_begin(Thread *self, Method *method, int32_t loop_bci)
{
    return (Compilation){.thread = self,
                         .method = method,
                         .loop_bci = loop_bci,
                         .redefinitions = installed_redefinitions()};
}

bool compilation_install(Compilation *compilation, MachineCode *machine_code)
{
    compilation->id = next_id();
    const CompiledMethod *code = install(compilation, machine_code);
    if (options.print_compilation)
        report(compilation, code, 0);
    return code;
}

void compile(Thread *self, Method *method, int32_t loop_bci)
{
    if (options.compile_limit && compilation_count >= options.compile_limit) {
        MUTEX_GUARD(&compiler_lock);
        history_of(method)->not_compilable = true;
        return;
    }
    if (loop_bci == NOT_A_LOOP && method_current(method) != method)
        return;
    Effort least = history_peek(method)->stays_hot ? EFFORT_THOROUGH : EFFORT_QUICK;
    if (saved_restore(self, method, loop_bci, least))
        return;
    EVENT_SPAN(EVENT_COMPILE, method->owner, method->name);
    int64_t start_ns = clock_monotonic_ns();
    Compilation compilation = compilation_begin(self, method, loop_bci);
    compilation.effort = effort_for(method, loop_bci);
    compilation.id = next_id();
    compilation.dump = options.compile_dump && method_matches(method, options.compile_dump);
    compilation.is_saveable = saved_is_open();
    MachineCode *machine_code = translate(&compilation);
    const CompiledMethod *code = install(&compilation, machine_code);
    if (code)
        saved_keep(&compilation, machine_code);
    if (options.print_compilation)
        report(&compilation, code, clock_monotonic_ns() - start_ns);
    arena_release(&compilation.arena);
}
