/* What each instruction requires of a frame and does to it (JVMS 4.10.1.9). Instructions that move
 * only primitives are read off the opcode table. */
#include "verify/verifier.h"

static _Noreturn COLD void fail_operand(Verifier *verifier, VType found, const char *expected)
{
    verifier_fail(verifier, "Bad type on operand stack: found %s, expected %s",
                  vtype_describe(verifier, found), expected);
}

static inline VType *push_slots(Verifier *verifier, uint32_t count)
{
    Frame *frame = &verifier->frame;
    if (UNLIKELY(frame->stack_size + count > verifier->method->max_stack))
        verifier_fail(verifier, "Operand stack overflow");
    frame->stack_size += count;
    return frame->stack + frame->stack_size - count;
}

static inline const VType *pop_slots(Verifier *verifier, uint32_t count)
{
    Frame *frame = &verifier->frame;
    if (UNLIKELY(frame->stack_size < count))
        verifier_fail(verifier, "Operand stack underflow");
    frame->stack_size -= count;
    return frame->stack + frame->stack_size;
}

static inline void push(Verifier *verifier, VType type)
{
    vtype_put(push_slots(verifier, vtype_slots(type)), type);
}

static inline bool slots_hold(Verifier *verifier, const VType *slots, VType type)
{
    return vtype_is_assignable(verifier, slots[0], type) &&
           (vtype_slots(type) == 1 || slots[1] == VT_SECOND_HALF);
}

/* Returns the type that was really there. */
static inline VType pop(Verifier *verifier, VType expected)
{
    const VType *slots = pop_slots(verifier, vtype_slots(expected));
    if (UNLIKELY(!slots_hold(verifier, slots, expected)))
        fail_operand(verifier, slots[0], vtype_describe(verifier, expected));
    return slots[0];
}

/* Pops a reference that need not be initialized. */
static VType pop_reference(Verifier *verifier)
{
    VType type = *pop_slots(verifier, 1);
    if (!vtype_is_reference(type))
        fail_operand(verifier, type, "a reference");
    return type;
}

static VType type_of_letter(const Verifier *verifier, char letter)
{
    return letter == 'A' ? verifier->object : vtype_of_primitive(effect_type(letter));
}

static void apply_table_effect(Verifier *verifier, Opcode opcode)
{
    const char *effect = opcode_info[opcode].effect, *arrow = effect;
    while (*arrow != '>')
        arrow++;
    for (const char *operand = arrow; operand > effect;)
        pop(verifier, type_of_letter(verifier, *--operand));
    if (arrow[1])
        push(verifier, type_of_letter(verifier, arrow[1]));
}

/* Locals */

static void set_local(Verifier *verifier, uint32_t slot, VType type)
{
    Frame *frame = &verifier->frame;
    bool splits_pair = slot > 0 && vtype_slots(frame->locals[slot - 1]) == 2;
    if (splits_pair)
        frame->locals[slot - 1] = VT_TOP;
    VType *last = &frame->locals[slot + vtype_slots(type) - 1];
    VType old_first = frame->locals[slot], old_last = *last;
    uint32_t end = slot + vtype_put(frame->locals + slot, type);
    frame->local_count = MAX(frame->local_count, end);
    verifier->locals_changed |= splits_pair || type != old_first || *last != old_last;
}

static VType read_local(Verifier *verifier, uint32_t slot, JavaType expected)
{
    const VType *slots = verifier->frame.locals + slot;
    if (expected == TYPE_REFERENCE ? !vtype_is_reference(*slots)
                                   : !slots_hold(verifier, slots, vtype_of_primitive(expected)))
        verifier_fail(verifier, "Bad local variable type: found %s in local %u, expected %s",
                      vtype_describe(verifier, *slots), slot, type_name(expected));
    return *slots;
}

static void apply_astore(Verifier *verifier, uint32_t slot)
{
    VType type = *pop_slots(verifier, 1);
    if (!vtype_is_reference(type) && vtype_kind(type) != VT_RETURN_ADDRESS)
        fail_operand(verifier, type, "a reference");
    set_local(verifier, slot, type);
}

/* Arrays */

/* TYPE_NONE accepts any array, and TYPE_BYTE one of booleans too. */
static VType pop_array(Verifier *verifier, JavaType element)
{
    VType array = *pop_slots(verifier, 1);
    JavaType found = vtype_element_kind(verifier, array);
    bool suits = element == TYPE_NONE ? found != TYPE_NONE
                                      : element == (found == TYPE_BOOLEAN ? TYPE_BYTE : found);
    if (!suits && array != VT_NULL)
        fail_operand(verifier, array, "an array that suits the instruction");
    return array;
}

static void apply_load_element(Verifier *verifier, JavaType element)
{
    pop(verifier, VT_INT);
    VType array = pop_array(verifier, element);
    if (element != TYPE_REFERENCE)
        push(verifier, vtype_of_primitive(element));
    else
        push(verifier, array == VT_NULL ? VT_NULL : vtype_element(verifier, array));
}

static void apply_store_element(Verifier *verifier, JavaType element)
{
    pop(verifier, element == TYPE_REFERENCE ? verifier->object : vtype_of_primitive(element));
    pop(verifier, VT_INT);
    pop_array(verifier, element);
}

static void apply_new_array(Verifier *verifier, const Instruction *instruction)
{
    static const char primitive_arrays[][3] = {"[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"};
    int32_t lengths = instruction->opcode == OP_multianewarray ? instruction->constant : 1;
    while (lengths-- > 0)
        pop(verifier, VT_INT);
    if (instruction->opcode == OP_newarray) {
        push(verifier,
             vtype_of_name(verifier, primitive_arrays[instruction->constant - TYPE_BOOLEAN]));
        return;
    }
    VType named = vtype_of_class_entry(verifier, instruction->index);
    push(verifier, instruction->opcode == OP_anewarray ? vtype_array_of(verifier, named) : named);
}

/* The stack alone */

static void apply_shuffle(Verifier *verifier, const Shuffle *shuffle)
{
    VType taken[4];
    const VType *slots = pop_slots(verifier, shuffle->popped);
    for (uint32_t i = 0; i < shuffle->popped; i++) {
        taken[i] = slots[i];
        bool starts_group = i == 0 || i == shuffle->source[0];
        if (taken[i] == VT_TOP || (starts_group && taken[i] == VT_SECOND_HALF))
            fail_operand(verifier, taken[i], "a whole value");
    }
    VType *pushed = push_slots(verifier, shuffle->pushed);
    for (uint32_t i = 0; i < shuffle->pushed; i++)
        pushed[i] = taken[shuffle->source[i]];
}

/* The Utf8 entry with the descriptor of a member reference or dynamic entry. */
static uint16_t descriptor_index(const Verifier *verifier, uint32_t index)
{
    return image_entry_item(verifier->image, image_entry_item(verifier->image, index, 1), 1);
}

static VType constant_type(Verifier *verifier, uint32_t index)
{
    switch (image_tag(verifier->image, index)) {
    case CONSTANT_STRING:
        return vtype_of_name(verifier, "java/lang/String");
    case CONSTANT_CLASS:
        return vtype_of_name(verifier, "java/lang/Class");
    case CONSTANT_METHOD_HANDLE:
        return vtype_of_name(verifier, "java/lang/invoke/MethodHandle");
    case CONSTANT_METHOD_TYPE:
        return vtype_of_name(verifier, "java/lang/invoke/MethodType");
    case CONSTANT_DYNAMIC:
        return vtype_of_field_descriptor(verifier, descriptor_index(verifier, index));
    default:
        return vtype_of_primitive(image_constant_type(verifier->image, index));
    }
}

static void apply_return(Verifier *verifier, JavaType type)
{
    VType result = verifier->result;
    if (type == TYPE_REFERENCE ? !vtype_is_object(result) : result != vtype_of_primitive(type))
        verifier_fail(verifier, result == VT_TOP    ? "Method does not expect a return value"
                                : type == TYPE_VOID ? "Method expects a return value"
                                                    : "Wrong return type in function");
    if (type != TYPE_VOID)
        pop(verifier, result);
    else if (verifier->frame.this_is_uninitialized &&
             strcmp(image_method_name(verifier->image, verifier->method), "<init>") == 0)
        verifier_fail(verifier, "Constructor must call super() or this() before return");
}

/* Members */

static VType member_class(Verifier *verifier, uint32_t index)
{
    return vtype_of_class_entry(verifier, image_entry_item(verifier->image, index, 0));
}

/* A protected member of a superclass in another package may be reached only through an instance
 * of the current class (JVMS 4.10.1.8). */
static void check_protected(Verifier *verifier, uint32_t index, VType receiver)
{
    VType owner = member_class(verifier, index);
    if (receiver == verifier->current_class || owner == verifier->current_class)
        return;
    VerifyClass super = vtype_as_superclass(verifier, owner);
    if (!super)
        return;
    MemberRef member = image_member_ref(verifier->image, index);
    const VerifyHost *host = verifier->host;
    if (!host->is_protected_elsewhere(host->context, super, member.name, member.descriptor))
        return;
    /* Arrays make Object's clone public. */
    if (owner == verifier->object && vtype_element_kind(verifier, receiver) != TYPE_NONE &&
        strcmp(member.name, "clone") == 0)
        return;
    if (receiver == verifier->object ||
        !vtype_is_assignable(verifier, receiver, verifier->current_class))
        verifier_fail(verifier, "Bad access to protected data in %s: %s.%s",
                      opcode_name(verifier->code[verifier->bci]), member.class_name, member.name);
}

static bool is_own_field(Verifier *verifier, uint32_t index)
{
    const ClassImage *image = verifier->image;
    if (member_class(verifier, index) != verifier->current_class)
        return false;
    MemberRef member = image_member_ref(image, index);
    for (uint32_t i = 0; i < image->field_count; i++) {
        verifier_charge(verifier, 1);
        const FieldInfo *field = image_field(image, i);
        if (strcmp(image_field_name(image, field), member.name) == 0 &&
            strcmp(image_field_descriptor(image, field), member.descriptor) == 0)
            return true;
    }
    return false;
}

static void pop_field_holder(Verifier *verifier, const Instruction *instruction)
{
    Frame *frame = &verifier->frame;
    VType owner = member_class(verifier, instruction->index);
    if (vtype_element_kind(verifier, owner) != TYPE_NONE)
        verifier_fail(verifier, "An array has no fields");
    /* A constructor may set its class's own fields before it calls another. */
    if (instruction->opcode == OP_putfield && frame->stack_size > 0 &&
        frame->stack[frame->stack_size - 1] == VT_UNINITIALIZED_THIS &&
        is_own_field(verifier, instruction->index))
        frame->stack_size--;
    else
        check_protected(verifier, instruction->index, pop(verifier, owner));
}

static void apply_field_access(Verifier *verifier, const Instruction *instruction)
{
    Opcode opcode = instruction->opcode;
    VType type =
        vtype_of_field_descriptor(verifier, descriptor_index(verifier, instruction->index));
    bool is_put = opcode == OP_putfield || opcode == OP_putstatic;
    if (is_put)
        pop(verifier, type);
    if (opcode == OP_getfield || opcode == OP_putfield)
        pop_field_holder(verifier, instruction);
    if (!is_put)
        push(verifier, type);
}

static bool is_direct_superclass(Verifier *verifier, VType type)
{
    uint16_t super = verifier->image->super_class;
    return super && type == vtype_of_class_entry(verifier, super);
}

static bool is_direct_superinterface(Verifier *verifier, VType type)
{
    IndexList interfaces = image_interfaces(verifier->image);
    verifier_charge(verifier, interfaces.count);
    for (uint32_t i = 0; i < interfaces.count; i++) {
        if (type == vtype_of_class_entry(verifier, index_list_at(interfaces, i)))
            return true;
    }
    return false;
}

static void check_special_target(Verifier *verifier, uint32_t index)
{
    VType owner = member_class(verifier, index);
    if (owner == verifier->current_class || is_direct_superclass(verifier, owner) ||
        is_direct_superinterface(verifier, owner))
        return;
    bool is_ancestor = verifier->is_inferring
                           ? vtype_as_superclass(verifier, owner) != NULL
                           : vtype_is_assignable(verifier, verifier->current_class, owner);
    if (!is_ancestor || image_tag(verifier->image, index) == CONSTANT_INTERFACE_METHODREF)
        verifier_fail(verifier,
                      "Bad invokespecial instruction: %s is no superclass or direct superinterface",
                      vtype_describe(verifier, owner));
}

static void replace_all(VType *slots, uint32_t count, VType from, VType to)
{
    for (uint32_t i = 0; i < count; i++)
        slots[i] = slots[i] == from ? to : slots[i];
}

static void apply_constructor_call(Verifier *verifier, uint32_t index)
{
    Frame *frame = &verifier->frame;
    VType owner = member_class(verifier, index), initialized;
    VType receiver = pop_reference(verifier);
    if (receiver == VT_UNINITIALIZED_THIS) {
        initialized = verifier->current_class;
        if (owner != initialized && !is_direct_superclass(verifier, owner))
            verifier_fail(verifier, "Bad <init> method call");
        frame->this_is_uninitialized = false;
    } else if (vtype_kind(receiver) == VT_UNINITIALIZED) {
        /* A stack map may name a `new` that lies ahead, and so has not been checked yet. */
        Instruction creation = bytecode_decode(verifier->code, vtype_detail(receiver));
        code_check_operands(verifier, &creation);
        initialized = vtype_of_class_entry(verifier, creation.index);
        if (owner != initialized)
            verifier_fail(verifier, "Call to wrong <init> method");
        check_protected(verifier, index, initialized);
    } else {
        fail_operand(verifier, receiver, "an uninitialized object");
    }
    verifier_charge(verifier, frame->local_count + frame->stack_size);
    replace_all(frame->locals, frame->local_count, receiver, initialized);
    replace_all(frame->stack, frame->stack_size, receiver, initialized);
    verifier->locals_changed = true;
}

static bool calls_constructor(const Verifier *verifier, const Instruction *instruction)
{
    return instruction->opcode == OP_invokespecial &&
           *image_member_ref(verifier->image, instruction->index).name == '<';
}

static void apply_invoke(Verifier *verifier, const Instruction *instruction)
{
    uint32_t index = instruction->index;
    const Signature *signature = vtype_signature(verifier, descriptor_index(verifier, index));
    for (uint32_t i = signature->count; i > 0; i--)
        pop(verifier, signature->parameters[i - 1]);

    if (instruction->opcode == OP_invokevirtual) {
        check_protected(verifier, index, pop(verifier, member_class(verifier, index)));
    } else if (instruction->opcode == OP_invokeinterface) {
        pop(verifier, member_class(verifier, index));
    } else if (calls_constructor(verifier, instruction)) {
        apply_constructor_call(verifier, index);
    } else if (instruction->opcode == OP_invokespecial) {
        check_special_target(verifier, index);
        pop(verifier, verifier->current_class);
    }
    if (signature->result != VT_TOP)
        push(verifier, signature->result);
}

/* Only type checking lets an uninitialized object be compared or locked. */
static void pop_identity(Verifier *verifier)
{
    if (verifier->is_inferring)
        pop(verifier, verifier->object);
    else
        pop_reference(verifier);
}

static void apply(Verifier *verifier, const Instruction *instruction)
{
    Opcode opcode = instruction->opcode;
    switch (opcode) {
    case OP_aconst_null:
        push(verifier, VT_NULL);
        break;
    case OP_ldc ... OP_ldc2_w:
        push(verifier, constant_type(verifier, instruction->index));
        break;
    case OP_iload ... OP_aload:
        push(verifier, read_local(verifier, instruction->index, opcode_value_type(opcode)));
        break;
    case OP_istore ... OP_dstore:
        set_local(verifier, instruction->index,
                  pop(verifier, vtype_of_primitive(opcode_value_type(opcode))));
        break;
    case OP_astore:
        apply_astore(verifier, instruction->index);
        break;
    case OP_iinc:
        read_local(verifier, instruction->index, TYPE_INT);
        break;
    case OP_iaload ... OP_saload:
        apply_load_element(verifier, opcode_value_type(opcode));
        break;
    case OP_iastore ... OP_sastore:
        apply_store_element(verifier, opcode_value_type(opcode));
        break;
    case OP_pop ... OP_swap:
        apply_shuffle(verifier, opcode_shuffle(opcode));
        break;
    case OP_if_acmpeq:
    case OP_if_acmpne:
        pop_identity(verifier);
        pop_identity(verifier);
        break;
    case OP_monitorenter:
    case OP_monitorexit:
        pop_identity(verifier);
        break;
    case OP_ifnull:
    case OP_ifnonnull:
        pop_reference(verifier);
        break;
    case OP_jsr:
    case OP_jsr_w:
    case OP_ret:
        if (!verifier->is_inferring)
            verifier_fail(verifier, "Bad instruction %s", opcode_name(opcode));
        if (opcode != OP_ret)
            push(verifier, vtype_make(VT_RETURN_ADDRESS, (uint32_t)instruction->target));
        break;
    case OP_ireturn ... OP_return:
        apply_return(verifier, opcode_value_type(opcode));
        break;
    case OP_getstatic ... OP_putfield:
        apply_field_access(verifier, instruction);
        break;
    case OP_invokevirtual ... OP_invokedynamic:
        apply_invoke(verifier, instruction);
        break;
    case OP_new:
        push(verifier, vtype_make(VT_UNINITIALIZED, instruction->bci));
        break;
    case OP_newarray:
    case OP_anewarray:
    case OP_multianewarray:
        apply_new_array(verifier, instruction);
        break;
    case OP_arraylength:
        pop_array(verifier, TYPE_NONE);
        push(verifier, VT_INT);
        break;
    case OP_athrow:
        pop(verifier, verifier->throwable);
        break;
    case OP_checkcast:
        pop(verifier, verifier->object);
        push(verifier, vtype_of_class_entry(verifier, instruction->index));
        break;
    default:
        apply_table_effect(verifier, opcode);
    }
}

static void flow_to_handlers(Verifier *verifier, bool this_is_uninitialized, FlowTo *flow_to,
                             void *pass)
{
    verifier_charge(verifier, verifier->handlers.count);
    for (uint32_t i = 0; handler_index_seek(&verifier->handlers, verifier->bci, &i); i++) {
        ExceptionHandler handler = image_handler(verifier->image, verifier->method, i);
        if (verifier->method->max_stack == 0)
            verifier_fail(verifier, "Operand stack overflow in an exception handler");
        VType caught = code_caught_type(verifier, handler);
        Frame thrown = {verifier->frame.locals, &caught, verifier->frame.local_count, 1,
                        this_is_uninitialized};
        flow_to(pass, &thrown, handler.handler_bci);
    }
    verifier->locals_changed = false;
}

void effect_apply(Verifier *verifier, const Instruction *instruction, FlowTo *flow_to, void *pass)
{
    if (UNLIKELY(verifier->watcher))
        verifier_show_frame(verifier);

    /* The handlers need another look only if the locals, or the handlers in force, are new. */
    bool was_uninitialized = verifier->frame.this_is_uninitialized;
    if (verifier->locals_changed || verifier->marks[instruction->bci] & MARK_TRY_START)
        flow_to_handlers(verifier, was_uninitialized, flow_to, pass);
    apply(verifier, instruction);

    /* A constructor that throws leaves its object neither initialized nor uninitialized. */
    if (instruction->opcode == OP_invokespecial && verifier->locals_changed) {
        flow_to_handlers(verifier, was_uninitialized, flow_to, pass);
        verifier->locals_changed = was_uninitialized;
    }
}

void effect_set_frame(Verifier *verifier, const Frame *frame)
{
    Frame *current = &verifier->frame;
    uint32_t count = MAX(current->local_count, frame->local_count);
    verifier_charge(verifier, count + frame->stack_size);
    for (uint32_t i = 0; i < count; i++)
        current->locals[i] = i < frame->local_count ? frame->locals[i] : VT_TOP;
    for (uint32_t i = 0; i < frame->stack_size; i++)
        current->stack[i] = frame->stack[i];
    current->local_count = frame->local_count;
    current->stack_size = frame->stack_size;
    current->this_is_uninitialized = frame->this_is_uninitialized;
    verifier->locals_changed = true;
}

void effect_enter_method(Verifier *verifier)
{
    const MethodInfo *method = verifier->method;
    Frame *frame = &verifier->frame;
    *frame = (Frame){.locals = verifier_new_slots(verifier, method->max_locals),
                     .stack = verifier_new_slots(verifier, method->max_stack)};
    if (!(method->access & ACC_STATIC)) {
        frame->this_is_uninitialized = *image_method_name(verifier->image, method) == '<' &&
                                       verifier->current_class != verifier->object;
        set_local(verifier, 0,
                  frame->this_is_uninitialized ? VT_UNINITIALIZED_THIS : verifier->current_class);
    }
    const Signature *signature = vtype_signature(verifier, method->descriptor_index);
    if (frame->local_count + signature->slots > method->max_locals)
        verifier_fail(verifier, "Arguments can't fit into locals");
    for (uint32_t i = 0; i < signature->count; i++)
        set_local(verifier, frame->local_count, signature->parameters[i]);
    verifier->result = signature->result;
}
