/* stepper.c - records the method that --step names, and its callees, a bytecode at a time.
 *
 * One thread is recorded at a time. Of the code that the VM itself calls meanwhile, such as class
 * loaders, only the initializers of the application's classes are followed.
 */
#include "classfile/attributes.h"
#include "classfile/disassemble.h"
#include "interp/sites.h"
#include "interp/stubs.h"
#include "link/resolve.h"
#include "model/vm.h"
#include "runtime/threads.h"
#include "trace/recording.h"
#include "trace/values.h"

enum { MAX_STEPS = 100000, MAX_VALUES = 4000000 };

typedef struct {
    uint32_t bci;
    int32_t line;
    const char *text;
} Row;

typedef struct {
    const char *name, *source_path;
    VECTOR(Row) rows;
} SteppedMethod;

typedef struct {
    int32_t method, caller_step;
} SteppedFrame;

typedef struct {
    int32_t frame;
    uint32_t bci;
    Lines locals, stack; /* an unchanged line is the same pointer as in the frame's last step */
    Lines notes;
} Step;

/* A frame that is still on the stack. */
typedef struct {
    const Slot *fp;
    Method *method;
    int32_t frame, last_step;
    bool awaits_resolution;
    JavaType *local_types;
} OpenFrame;

static VECTOR(SteppedMethod) methods;
static VECTOR(SteppedFrame) frames;
static VECTOR(Step) steps;
static VECTOR(OpenFrame) open_frames;
static Table method_numbers; /* from class address, name and descriptor */
static const Thread *recorded;
static size_t value_count;

static bool is_full(void)
{
    return steps.count >= MAX_STEPS || value_count >= MAX_VALUES || recording.end_ns;
}

static Instruction instruction_of(const Method *method, uint32_t bci)
{
    return bytecode_decode(method_bytecode(method), bci);
}

/* ---- Methods and frames ---- */

static const char *source_path_of(const Class *cls)
{
    const char *file = image_source_file(cls->image), *package = cls->package->name;
    return file ? recording_text("%s%s%s", package, *package ? "/" : "", file) : NULL;
}

static int32_t method_number(const Method *method)
{
    AUTO_FREE char *name = method_external_name(method);
    AUTO_FREE char *key = text_format("%p %s", (const void *)method->info, name);
    const int32_t *known = table_get(&method_numbers, key);
    if (known)
        return *known;

    const ClassImage *image = method->owner->image;
    SteppedMethod stepped = {.name = recording_text("%s", name),
                             .source_path = source_path_of(method->owner)};
    for (uint32_t bci = 0; bci < method->info->code_length;
         bci += instruction_of(method, bci).length) {
        SCOPED_TEXT(text);
        disassemble_instruction(&text, image, image_code(image, method->info), bci);
        VECTOR_PUSH(&stepped.rows, (Row){bci, image_line_number(image, method->info, bci),
                                         recording_text("%s", text_string(&text))});
    }
    int32_t *number = meta_alloc(sizeof *number + strlen(key) + 1);
    *number = (int32_t)methods.count;
    table_put(&method_numbers, memcpy(number + 1, key, strlen(key) + 1), number);
    VECTOR_PUSH(&methods, stepped);
    return *number;
}

/* Forgets the frames that have returned or thrown: those below `fp`. */
static void close_frames_below(const Slot *fp)
{
    while (open_frames.count > 0 && VECTOR_LAST(&open_frames).fp < fp)
        free(VECTOR_POP(&open_frames).local_types);
}

static void open_frame(const Slot *fp, Method *method)
{
    JavaType *types = xcalloc(method->info->max_locals + 1u, sizeof *types);
    uint32_t local = !method_is_static(method);
    types[0] = local ? TYPE_REFERENCE : TYPE_NONE;
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);
         local += type_slots(at.type))
        types[local] = at.type;
    int32_t caller_step = open_frames.count ? VECTOR_LAST(&open_frames).last_step : NOTHING;
    VECTOR_PUSH(&frames, (SteppedFrame){method_number(method), caller_step});
    VECTOR_PUSH(&open_frames,
                (OpenFrame){fp, method, (int32_t)frames.count - 1, NOTHING, false, types});
}

/* ---- What an instruction resolves and selects ---- */

static bool is_resolved(const Method *method, const Instruction *at)
{
    ConstantTag tag = image_tag(method->owner->image, at->index);
    if (tag == CONSTANT_INVOKE_DYNAMIC)
        return resolved_call_site(method, at->bci);
    return (tag >= CONSTANT_INTEGER && tag <= CONSTANT_DOUBLE) ||
           method->owner->resolved[at->index];
}

static char *describe_resolved(const Method *method, const Instruction *at)
{
    const Class *from = method->owner;
    uint16_t index = (uint16_t)at->index;
    switch (image_tag(from->image, index)) {
    case CONSTANT_CLASS: {
        const Class *cls = resolved_class(from, index);
        return cls ? loader_describe_class(cls, false) : NULL;
    }
    case CONSTANT_FIELDREF: {
        const Field *field = resolved_field(method, index, at->opcode);
        AUTO_FREE char *owner = field ? class_external_name(field->owner) : NULL;
        return field ? text_format("%s.%s, at offset %u", owner, field->name, field->offset) : NULL;
    }
    case CONSTANT_METHODREF:
    case CONSTANT_INTERFACE_METHODREF: {
        const Method *target = resolved_method(from, index, at->opcode);
        return target ? method_external_name(target) : NULL;
    }
    case CONSTANT_INVOKE_DYNAMIC:
        return method_external_name(resolved_call_site(method, at->bci)->target);
    default: {
        Cell cell = resolved_constant(from, index);
        return cell
                   ? value_describe(thread_current(), slot_of_ref(*cell_slot(cell)), TYPE_REFERENCE)
                   : NULL;
    }
    }
}

static void note_resolution(OpenFrame *frame)
{
    if (!frame->awaits_resolution)
        return;
    Step *step = &steps.items[frame->last_step];
    Instruction at = instruction_of(frame->method, step->bci);
    if (!is_resolved(frame->method, &at))
        return;
    frame->awaits_resolution = false;
    AUTO_FREE char *result = describe_resolved(frame->method, &at);
    VECTOR_PUSH(&step->notes,
                recording_text("resolves #%u: %s", at.index, result ? result : "an error"));
}

static bool is_named(const Method *method)
{
    const char *wanted = trace_options.step, *dot = strrchr(wanted, '.');
    if (strcmp(method->name, dot + 1) != 0)
        return false;
    AUTO_FREE char *owner = class_external_name(method->owner);
    const char *simple = strrchr(owner, '.');
    AUTO_FREE char *wanted_owner = text_format("%.*s", (int)(dot - wanted), wanted);
    return strcmp(owner, wanted_owner) == 0 || (simple && strcmp(simple + 1, wanted_owner) == 0);
}

static bool has_stepped_frame(Frame frame)
{
    for (; frame.fp; frame = frame_caller(frame))
        if (!pc_is_in_stubs(frame.pc) && (frame_code(frame.fp)->flags & CODE_PLAIN))
            return true;
    return false;
}

bool trace_call(Thread *self, Frame caller, Method *callee)
{
    bool is_from_step = !pc_is_in_stubs(caller.pc) && (frame_code(caller.fp)->flags & CODE_PLAIN);
    bool is_initializer = callee->name[0] == '<' && callee->name[1] == 'c' &&
                          callee->owner->loader != vm->boot_loader;
    if (!vm->booted || !(is_from_step || is_initializer || is_named(callee)))
        return false;

    MUTEX_GUARD(&recording.lock);
    if (is_full())
        return false;
    if (recorded != self || !has_stepped_frame(caller)) {
        /* Another thread's turn is over once the last of its frames has returned. */
        if (!is_named(callee) || (recorded != self && open_frames.count > 0))
            return false;
        recorded = self;
        close_frames_below((const Slot *)UINTPTR_MAX);
    }
    close_frames_below(caller.fp);
    if (is_from_step && open_frames.count > 0) {
        OpenFrame *frame = &VECTOR_LAST(&open_frames);
        note_resolution(frame);
        AUTO_FREE char *name = method_external_name(callee);
        VECTOR_PUSH(
            &steps.items[frame->last_step].notes,
            recording_text("selects %s%s", callee->access & ACC_NATIVE ? "native " : "", name));
    }
    return true;
}

/* ---- Steps ---- */

static void add_line(Lines *lines, const Lines *before, const char *text)
{
    bool is_same =
        before && lines->count < before->count && strcmp(before->items[lines->count], text) == 0;
    VECTOR_PUSH_IN(&recording.arena, lines,
                   is_same ? before->items[lines->count] : recording_text("%s", text));
    value_count++;
}

static LocalVariable variable_at(const Method *method, uint32_t bci, uint32_t slot)
{
    for (LocalVariable at = image_local_variables(method->owner->image, method->info);
         local_variable_next(&at);)
        if (at.slot == slot && bci >= at.start_bci && bci < (uint32_t)at.start_bci + at.length)
            return at;
    return (LocalVariable){0};
}

/* A reference that the collector no longer tracks is stale, and is shown as nothing. */
static void record_locals(Thread *self, const OpenFrame *frame, const Site *site, Step *step,
                          const Step *before)
{
    Code *code = frame_code(frame->fp);
    for (uint32_t local = 0; local < frame->method->info->max_locals; local++) {
        JavaType type = frame->local_types[local];
        const Slot *slot = type == TYPE_REFERENCE ? site_local_ref(code, site, frame->fp, local)
                                                  : frame->fp + code->locals_span - local;
        LocalVariable variable = variable_at(frame->method, site->bci, local);
        if (variable.name && type_on_stack(type_of_descriptor(*variable.descriptor)) == type)
            type = type_of_descriptor(*variable.descriptor);
        AUTO_FREE char *value =
            type != TYPE_NONE && slot ? value_describe(self, *slot, type) : NULL;
        AUTO_FREE char *text = text_format("%s%s%s", value && variable.name ? variable.name : "",
                                           value && variable.name ? " = " : "", value ? value : "");
        add_line(&step->locals, before ? &before->locals : NULL, text);
    }
}

static void record_stack(Thread *self, const OpenFrame *frame, const Site *site, Step *step)
{
    Code *code = frame_code(frame->fp);
    const StackRef *operands = sites_of(code)->stack_refs;
    for (uint32_t at = site->stack; at; at = operands[at].below) {
        Slot slot = frame->fp[code_stack_bottom(code->flags) - operands[at].position];
        AUTO_FREE char *text = operands[at].subroutine
                                   ? xstrdup("return address")
                                   : value_describe(self, slot, type_on_stack(operands[at].type));
        add_line(&step->stack, NULL, text);
    }
}

static void prepare_for(OpenFrame *frame, const Instruction *at)
{
    frame->awaits_resolution = instruction_names_constant(at) && !is_resolved(frame->method, at);
    if (opcode_has(at->opcode, OP_STORES_LOCAL)) {
        JavaType type = opcode_value_type(at->opcode);
        frame->local_types[at->index + type_slots(type) - 1] = TYPE_NONE;
        frame->local_types[at->index] = type;
    }
    if (opcode_has(at->opcode, OP_RETURNS))
        close_frames_below(frame->fp + 1);
}

void trace_step(Thread *self, Frame at)
{
    MUTEX_GUARD(&recording.lock);
    if (is_full() || recorded != self)
        return;
    Code *code = frame_code(at.fp);
    const Site *site = site_of_pc(code, code_pc_offset(code, at.pc));
    close_frames_below(at.fp);
    if (open_frames.count == 0 || VECTOR_LAST(&open_frames).fp != at.fp)
        open_frame(at.fp, code_method(code));

    OpenFrame *frame = &VECTOR_LAST(&open_frames);
    note_resolution(frame);
    Step step = {.frame = frame->frame, .bci = site->bci};
    record_locals(self, frame, site, &step,
                  frame->last_step == NOTHING ? NULL : &steps.items[frame->last_step]);
    record_stack(self, frame, site, &step);
    frame->last_step = (int32_t)steps.count;
    VECTOR_PUSH(&steps, step);
    Instruction instruction = instruction_of(frame->method, site->bci);
    prepare_for(frame, &instruction);
}

/* ---- Writing ---- */

static void write_method(Json *json, const SteppedMethod *method)
{
    json_open(json, NULL, '{');
    json_text(json, "name", method->name);
    json_text(json, "file", method->source_path);
    json_open(json, "rows", '[');
    VECTOR_FOR_EACH(row, &method->rows) {
        json_open(json, NULL, '[');
        json_integer(json, NULL, row->bci);
        json_integer(json, NULL, row->line);
        json_text(json, NULL, row->text);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_sources(Json *json)
{
    json_open(json, "sources", '{');
    Table written = {0};
    VECTOR_FOR_EACH(method, &methods) {
        if (!method->source_path || table_put(&written, method->source_path, vm))
            continue;
        AUTO_FREE char *text = source_read(method->source_path);
        json_text(json, method->source_path, text);
    }
    table_release(&written);
    json_close(json, '}');
}

void stepper_write(Json *json)
{
    json_open(json, "stepping", '{');
    json_text(json, "method", trace_options.step);
    json_bool(json, "stopped", steps.count >= MAX_STEPS || value_count >= MAX_VALUES);
    json_open(json, "methods", '[');
    VECTOR_FOR_EACH(method, &methods)
        write_method(json, method);
    json_close(json, ']');
    write_sources(json);
    json_open(json, "frames", '[');
    VECTOR_FOR_EACH(frame, &frames) {
        json_open(json, NULL, '[');
        json_integer(json, NULL, frame->method);
        json_integer(json, NULL, frame->caller_step);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_open(json, "steps", '[');
    VECTOR_FOR_EACH(step, &steps) {
        json_open(json, NULL, '[');
        json_integer(json, NULL, step->frame);
        json_integer(json, NULL, step->bci);
        lines_write(json, NULL, &step->locals);
        lines_write(json, NULL, &step->stack);
        lines_write(json, NULL, &step->notes);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}
