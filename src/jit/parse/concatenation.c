/* concatenation.c - new StringBuilder().append(a).append(b).toString(), which is how code for Java
 * 8 concatenates. Nothing else sees such a builder, so it may start with room for the whole text.
 */
#include "jit/parse/parser.h"
#include "model/vm.h"

#define BUILDER "java/lang/StringBuilder"

enum { DEFAULT_CAPACITY = 16, MAX_CAPACITY = 512, USUAL_TEXT = 24, LONGEST_CHAIN = 200 };

typedef struct {
    const ClassImage *image;
    uint32_t above; /* how many values lie on the builder */
    uint32_t capacity;
    Instruction previous;
} Chain;

static uint32_t room_to_append(const Chain *chain, const char *descriptor)
{
    Instruction source = chain->previous;
    if ((source.opcode == OP_ldc || source.opcode == OP_ldc_w) &&
        image_tag(chain->image, source.index) == CONSTANT_STRING)
        return (uint32_t)strlen(image_string(chain->image, source.index));
    JavaType type = type_of_descriptor(descriptor[1]);
    return type == TYPE_CHAR ? 1 : type == TYPE_INT ? sizeof "-2147483648" - 1 : USUAL_TEXT;
}

static bool replace_values(Chain *chain, size_t popped, size_t pushed)
{
    if (popped > chain->above)
        return false;
    chain->above += (uint32_t)(pushed - popped);
    return true;
}

typedef enum { GOES_ON, ENDS, IS_SEEN } Step;

static Step follow_call(Chain *chain, Instruction call)
{
    MemberRef member = image_member_ref(chain->image, call.index);
    uint32_t count = descriptor_parameter_count(member.descriptor);
    if (replace_values(chain, count + (call.opcode != OP_invokestatic),
                       *descriptor_result(member.descriptor) != 'V'))
        return GOES_ON;
    if (call.opcode != OP_invokevirtual || strcmp(member.class_name, BUILDER) != 0)
        return IS_SEEN;
    if (strcmp(member.name, "toString") == 0)
        return ENDS;
    if (strcmp(member.name, "append") != 0 || count != 1 || chain->above != 1)
        return IS_SEEN;
    chain->above = 0;
    chain->capacity += room_to_append(chain, member.descriptor);
    return GOES_ON;
}

static Step follow(Chain *chain, Instruction instruction)
{
    if (opcode_has(instruction.opcode, OP_INVOKES) && instruction.opcode != OP_invokedynamic)
        return follow_call(chain, instruction);
    const char *effect = opcode_info[instruction.opcode].effect;
    size_t popped = strcspn(effect, ">"),
           pushed = strnlen(effect, sizeof opcode_info->effect) - popped - 1;
    bool is_plain = pushed == 1 && !memchr(effect, '*', popped) &&
                    !opcode_has(instruction.opcode, OP_BRANCHES | OP_ENDS_FLOW);
    return is_plain && replace_values(chain, popped, pushed) ? GOES_ON : IS_SEEN;
}

/* Zero unless the straight run of instructions after this one is such a chain. */
static uint32_t capacity_for_chain(const Scope *scope)
{
    Chain chain = {.image = scope->method->owner->image, .previous = scope->instruction};
    Step step = GOES_ON;
    for (uint32_t i = 0; i < LONGEST_CHAIN && step == GOES_ON; i++) {
        Instruction next =
            bytecode_decode(scope->flow->code, chain.previous.bci + chain.previous.length);
        step = follow(&chain, next);
        chain.previous = next;
    }
    return step == ENDS ? MIN(chain.capacity, MAX_CAPACITY) : 0;
}

static bool is_only_on_top(const Parser *p, Node *object)
{
    const Scope *scope = p->scope;
    if (object->op != IR_NEW || object->block != p->block || scope->stack_count == 0)
        return false;
    Node **top = scope->stack + scope->stack_count - 1;
    for (Node **value = scope->values; value < top; value++)
        if (*value && node_root(*value) == object)
            return false;
    return *top == object;
}

void presize_builder(Parser *p, Call *call)
{
    Class *cls = call->target->owner;
    if (call->count != 1 || call->target->name[0] != '<' || cls->loader != vm->boot_loader ||
        strcmp(cls->name, BUILDER) != 0 || !is_only_on_top(p, call->arguments[0]))
        return;
    uint32_t capacity = capacity_for_chain(p->scope);
    if (capacity > DEFAULT_CAPACITY) {
        call->target = class_declared_method(cls, "<init>", "(I)V");
        call->arguments[call->count++] = int_constant(p, (int32_t)capacity);
    }
}
