/* A light data flow finds, for each stack slot, the instruction that produced it. The null operand
 * is then described by walking those producers backwards. Programs match on these messages, so the
 * wording, and how much is said, are HotSpot's. */
#include "verify/null_message.h"

#include "classfile/attributes.h"
#include "classfile/bytecode.h"

enum {
    NO_PRODUCER = UINT16_MAX, /* Paths that meet disagree about it. */
    TRACKED_LOCALS = 64,      /* The others count as overwritten. */
    MOST_SLOTS = 1000000,     /* The analysis gives up when its states hold this many. */
    MOST_DETAIL = 5,          /* Steps in a chain of fields and elements. */
    MOST_TERMS = 500,         /* In a whole expression. */
};

typedef struct State {
    uint64_t written_locals;
    uint32_t size;
    uint16_t producers[];
} State;

typedef struct Analysis {
    const ClassImage *image;
    const MethodInfo *method;
    const uint8_t *code;
    State **states; /* Before each instruction; NULL where not reached. */
    size_t slot_count;
    bool reached_more;
    uint32_t term_count;
    Arena *arena;
    Text out;
} Analysis;

/* Stack effects */

static const char *operand_descriptor(const ClassImage *image, const Instruction *instruction)
{
    return image_name_and_type(image, image_entry_item(image, instruction->index, 1)).descriptor;
}

/* The slots that the * in an instruction's effect stands for. */
static uint32_t variable_slots(const ClassImage *image, const Instruction *instruction, bool pushed)
{
    if (instruction->opcode == OP_multianewarray)
        return (uint32_t)instruction->constant;
    if (instruction->opcode <= OP_ldc2_w)
        return instruction->opcode == OP_ldc2_w ? 2 : 1;
    const char *descriptor = operand_descriptor(image, instruction);
    if (*descriptor != '(')
        return type_slots(type_of_descriptor(*descriptor));
    return pushed ? type_slots(descriptor_result_type(descriptor))
                  : descriptor_parameter_slots(descriptor);
}

/* The slots popped or pushed by an instruction that is not a shuffle. */
static uint32_t effect_slots(const ClassImage *image, const Instruction *instruction, bool pushed)
{
    const char *letter = opcode_info[instruction->opcode].effect;
    uint32_t slots = 0;
    for (letter = pushed ? strchr(letter, '>') + 1 : letter; *letter && *letter != '>'; letter++)
        slots += *letter == '*' ? variable_slots(image, instruction, pushed)
                                : MAX(type_slots(effect_type(*letter)), 1);
    return slots;
}

/* Data flow */

static size_t state_bytes(uint32_t size)
{
    return sizeof(State) + size * sizeof(uint16_t);
}

static void flow_to(Analysis *analysis, const State *state, uint32_t target)
{
    State *known = analysis->states[target];
    if (!known) {
        analysis->states[target] = arena_copy(analysis->arena, state, state_bytes(state->size));
        analysis->reached_more = true;
        return;
    }
    known->written_locals |= state->written_locals;
    for (uint32_t i = 0; i < MIN(known->size, state->size); i++) {
        if (known->producers[i] != state->producers[i])
            known->producers[i] = NO_PRODUCER;
    }
}

/* Returns false if the stack does not allow it, which only unverified code can cause. */
static bool apply(const Analysis *analysis, const Instruction *instruction, State *state)
{
    const Shuffle *shuffle =
        opcode_has(instruction->opcode, OP_SHUFFLES) ? opcode_shuffle(instruction->opcode) : NULL;
    uint32_t popped = shuffle ? shuffle->popped : effect_slots(analysis->image, instruction, false);
    uint32_t pushed = shuffle ? shuffle->pushed : effect_slots(analysis->image, instruction, true);
    if (popped > state->size || state->size - popped + pushed > analysis->method->max_stack)
        return false;
    if (instruction->opcode == OP_checkcast)
        return true;

    uint16_t *top = state->producers + state->size - popped;
    uint16_t results[sizeof shuffle->source];
    for (uint32_t i = 0; i < pushed; i++)
        results[i] = shuffle ? top[shuffle->source[i]] : (uint16_t)instruction->bci;
    memcpy(top, results, pushed * sizeof *top);
    state->size += pushed - popped;

    if (opcode_has(instruction->opcode, OP_STORES_LOCAL) && instruction->index < TRACKED_LOCALS)
        state->written_locals |= (uint64_t)(popped == 2 ? 3 : 1) << instruction->index;
    return true;
}

static void step(Analysis *analysis, const Instruction *instruction, State *scratch)
{
    const State *before = analysis->states[instruction->bci];
    analysis->slot_count += before ? 1 + before->size : 1;
    if (!before ||
        !apply(analysis, instruction, memcpy(scratch, before, state_bytes(before->size))))
        return;
    if (!opcode_has(instruction->opcode, OP_ENDS_FLOW))
        flow_to(analysis, scratch, instruction->bci + instruction->length);
    for (uint32_t i = 0; i < instruction_target_count(instruction); i++)
        flow_to(analysis, scratch, (uint32_t)instruction_target(instruction, i));
}

/* Sweeps the code in order until it arrives at `wanted` with a state. */
static void analyse(Analysis *analysis, uint32_t wanted)
{
    const MethodInfo *method = analysis->method;
    analysis->states = ARENA_ARRAY(analysis->arena, State *, method->code_length + 1);
    State *scratch = arena_alloc(analysis->arena, state_bytes(method->max_stack + 1));
    flow_to(analysis, scratch, 0);
    scratch->size = 1;
    scratch->producers[0] = NO_PRODUCER;
    for (uint32_t i = 0; i < image_handler_count(analysis->image, method); i++)
        flow_to(analysis, scratch, image_handler(analysis->image, method, i).handler_bci);

    while (analysis->reached_more) {
        analysis->reached_more = false;
        for (uint32_t bci = 0; bci < method->code_length;) {
            if ((bci == wanted && analysis->states[bci]) || analysis->slot_count > MOST_SLOTS)
                return;
            Instruction instruction = bytecode_decode(analysis->code, bci);
            step(analysis, &instruction, scratch);
            bci += instruction.length;
        }
    }
}

/* Wording */

static const char PACKAGE[] = "java.lang.";

static void print_member(Text *out, MemberRef member)
{
    bool is_familiar = strcmp(member.class_name, "java/lang/Object") == 0 ||
                       strcmp(member.class_name, "java/lang/String") == 0;
    describe_class_name(out, member.class_name + (is_familiar ? strlen(PACKAGE) : 0));
    text_printf(out, ".%s", member.name);
}

static void print_method(Text *out, MemberRef method)
{
    print_member(out, method);
    text_append_char(out, '(');
    for (Parameter at = parameters_of(method.descriptor); parameter_next(&at);) {
        SCOPED_TEXT(type);
        describe_type(&type, at.start);
        bool is_familiar = starts_with(type.data, "java.lang.Object") ||
                           starts_with(type.data, "java.lang.String");
        text_printf(out, "%s%s", at.start > method.descriptor + 1 ? ", " : "",
                    type.data + (is_familiar ? strlen(PACKAGE) : 0));
    }
    text_append_char(out, ')');
}

static void print_local(Analysis *analysis, const Instruction *load, const State *at_use)
{
    const MethodInfo *method = analysis->method;
    uint32_t slot = load->index;
    for (LocalVariable at = image_local_variables(analysis->image, method);
         local_variable_next(&at);) {
        if (at.slot == slot && load->bci >= at.start_bci &&
            load->bci <= (uint32_t)at.start_bci + at.length) {
            text_append(&analysis->out, at.name);
            return;
        }
    }
    bool is_argument =
        slot < MIN(method->argument_slots, TRACKED_LOCALS) && !(at_use->written_locals >> slot & 1);
    if (!is_argument) {
        text_printf(&analysis->out, "<local%u>", slot);
        return;
    }
    uint32_t position = 0, end = !(method->access & ACC_STATIC);
    for (Parameter at = parameters_of(image_method_descriptor(analysis->image, method));
         end <= slot && parameter_next(&at); position++)
        end += type_slots(at.type);
    if (position == 0)
        text_append(&analysis->out, "this");
    else
        text_printf(&analysis->out, "<parameter%u>", position);
}

/* Finds what produced the slot that lies under `depth` others before the instruction at `bci`. */
static bool find_producer(const Analysis *analysis, uint32_t bci, uint32_t depth,
                          Instruction *producer)
{
    const State *state = analysis->states[bci];
    if (!state || depth >= state->size || state->producers[state->size - 1 - depth] == NO_PRODUCER)
        return false;
    *producer = bytecode_decode(analysis->code, state->producers[state->size - 1 - depth]);
    return true;
}

/* Prints that slot as an expression. Returns false, having printed nothing, if it cannot. */
static bool print_operand(Analysis *analysis, uint32_t bci, uint32_t depth, int detail)
{
    Text *out = &analysis->out;
    Instruction producer;
    if (detail == 0 || ++analysis->term_count > MOST_TERMS ||
        !find_producer(analysis, bci, depth, &producer))
        return false;
    switch (producer.opcode) {
    case OP_iload:
    case OP_aload:
        print_local(analysis, &producer, analysis->states[bci]);
        return true;
    case OP_aconst_null:
        text_append(out, "null");
        return true;
    case OP_iconst_m1 ... OP_iconst_5:
    case OP_bipush:
    case OP_sipush:
        text_printf(out, "%d", producer.constant);
        return true;
    case OP_iaload:
    case OP_aaload:
        text_append(out, print_operand(analysis, producer.bci, 1, detail - 1) ? "[" : "<array>[");
        text_append(out, print_operand(analysis, producer.bci, 0, detail) ? "]" : "...]");
        return true;
    case OP_getstatic:
        print_member(out, image_member_ref(analysis->image, producer.index));
        return true;
    case OP_getfield:
        if (print_operand(analysis, producer.bci, 0, detail - 1))
            text_append_char(out, '.');
        text_append(out, image_member_ref(analysis->image, producer.index).name);
        return true;
    case OP_invokevirtual ... OP_invokeinterface:
        print_method(out, image_member_ref(analysis->image, producer.index));
        return true;
    default:
        return false;
    }
}

/* The reference that failed is always the deepest operand. */
static void print_cause(Analysis *analysis, const Instruction *failed)
{
    uint32_t depth = effect_slots(analysis->image, failed, false) - 1;
    Instruction producer;
    if (!find_producer(analysis, failed->bci, depth, &producer))
        return;
    bool is_result = producer.opcode >= OP_invokevirtual && producer.opcode <= OP_invokeinterface;
    text_append(&analysis->out, is_result ? " because the return value of \"" : " because \"");
    if (print_operand(analysis, failed->bci, depth, MOST_DETAIL))
        text_append(&analysis->out, "\" is null");
}

/* Returns false if the instruction has no reference to fail on. */
static bool print_action(Text *out, const ClassImage *image, const Instruction *failed)
{
    Opcode opcode = failed->opcode;
    switch (opcode) {
    case OP_iaload ... OP_saload:
    case OP_iastore ... OP_sastore: {
        JavaType element = opcode_value_type(opcode);
        text_printf(out, "Cannot %s %s array",
                    opcode_has(opcode, OP_LOADS_ELEMENT) ? "load from" : "store to",
                    element == TYPE_BYTE ? "byte/boolean" : type_name(element));
        return true;
    }
    case OP_arraylength:
        text_append(out, "Cannot read the array length");
        return true;
    case OP_athrow:
        text_append(out, "Cannot throw exception");
        return true;
    case OP_monitorenter:
    case OP_monitorexit:
        text_printf(out, "Cannot %s synchronized block",
                    opcode == OP_monitorenter ? "enter" : "exit");
        return true;
    case OP_getfield:
    case OP_putfield:
        text_printf(out, "Cannot %s field \"%s\"", opcode == OP_getfield ? "read" : "assign",
                    image_member_ref(image, failed->index).name);
        return true;
    case OP_invokevirtual:
    case OP_invokespecial:
    case OP_invokeinterface: {
        MemberRef callee = image_member_ref(image, failed->index);
        if (*callee.name == '<')
            return false;
        text_append(out, "Cannot invoke \"");
        print_method(out, callee);
        text_append_char(out, '"');
        return true;
    }
    default:
        return false;
    }
}

char *null_message(const ClassImage *image, const MethodInfo *method, uint32_t bci)
{
    if (bci >= method->code_length)
        return NULL;
    SCRATCH_ARENA(arena);
    Analysis analysis = {
        .image = image, .method = method, .code = image_code(image, method), .arena = &arena};
    Instruction failed = bytecode_decode(analysis.code, bci);
    if (!print_action(&analysis.out, image, &failed))
        return NULL;
    analyse(&analysis, bci);
    print_cause(&analysis, &failed);
    return text_take(&analysis.out);
}
