/* `inspect --types`: watches the verifier at work. */
#include "inspect/linked.h"
#include "inspect/references.h"
#include "link/tools.h"
#include "runtime/exceptions.h"

/* The frames' sizes times the instructions can be billions. */
enum { MOST_SLOTS = 1 << 22 };

typedef struct {
    Thread *self;
    Outline *outline;
    Node **methods; /* by position */
    const MethodInfo *method;
    Node **instructions; /* of that method, by bci */
    uint32_t slot_count, failures;
} Watch;

const char *outline_take_obstacle(Thread *self, Outline *outline)
{
    Thrown thrown = thrown_describe(&outline->arena, exception_take(self));
    bool is_missing = thrown_is(thrown, LANG(NoClassDefFoundError));
    AUTO_FREE char *name = class_name_external(is_missing ? thrown.message : thrown.cls->name);
    if (is_missing)
        return arena_format(&outline->arena, "the class %s is missing; -cp says where to look",
                            name);
    return arena_format(&outline->arena, "%s: %s", name, thrown.message);
}

static Node *node_of(const Watch *watch, const MethodInfo *method)
{
    return watch->methods[method - image_method(watch->outline->examination.image, 0)];
}

static void enter_method(Watch *watch, const MethodInfo *method)
{
    watch->method = method;
    watch->instructions = ARENA_ARRAY(&watch->outline->arena, Node *, method->code_length);
    FOR_EACH_NODE(attribute, node_child(node_of(watch, method), "attributes"))
        FOR_EACH_NODE(instruction, node_child(attribute, "instructions"))
            if (instruction->kind == NODE_INSTRUCTION)
                watch->instructions[instruction->number] = instruction;
}

static void add_slots(Watch *watch, Node *instruction, const char *key, VerifySlots slots)
{
    Node *list = node_add(watch->outline, instruction, key, NODE_LIST);
    watch->slot_count += slots.count + 1;
    for (uint32_t i = 0; i < slots.count; i++)
        node_add_text(watch->outline, list, NULL, slots.names[i]);
}

/* Inference comes by again until nothing changes, so the last frame counts. */
static bool reached(void *context, const MethodInfo *method, uint32_t bci, VerifySlots locals,
                    VerifySlots stack)
{
    Watch *watch = context;
    if (method != watch->method)
        enter_method(watch, method);
    Node *instruction = watch->instructions[bci];
    instruction->first = instruction->last = NULL;
    add_slots(watch, instruction, "locals", locals);
    add_slots(watch, instruction, "stack", stack);
    return watch->slot_count <= MOST_SLOTS;
}

static void failed(void *context, const MethodInfo *method, const Error *error)
{
    Watch *watch = context;
    const char *reason = error->kind == ERROR_PENDING
                             ? outline_take_obstacle(watch->self, watch->outline)
                             : error->message;
    node_add_text(watch->outline, node_of(watch, method), "error", reason);
    watch->failures++;
}

uint32_t outline_add_types(Thread *self, Outline *outline, Class *cls)
{
    const ClassImage *image = outline->examination.image;
    Watch watch = {.self = self,
                   .outline = outline,
                   .methods = ARENA_ARRAY(&outline->arena, Node *, image->method_count)};
    uint32_t count = 0;
    FOR_EACH_NODE(method, node_child(outline->root, "methods"))
        if (!method->is_framing)
            watch.methods[count++] = method;
    link_watch_verification(self, cls, image, &(VerifyWatcher){&watch, reached, failed});
    return watch.failures;
}
