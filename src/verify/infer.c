/* Verification by type inference (JVMS 4.10.2): frames are merged at the start of each block until
 * none changes.
 *
 * A subroutine is analysed once for all its callers. Each state lists the subroutines in progress
 * and the locals that each has touched; on return, an untouched local gets back the type it had at
 * the jsr (JVMS 4.10.2.5). A jsr and a ret each start a block, so that their states are kept.
 */
#include "base/bitset.h"
#include "verify/verifier.h"

typedef struct Activation {
    uint32_t entry; /* The subroutine's bci. */
    BitSet touched;
} Activation;

/* Outermost first. */
typedef struct Activations {
    Activation *items;
    uint32_t count;
} Activations;

typedef struct Block Block;
struct Block {
    uint32_t bci;
    bool is_reached;
    Frame frame;
    Activations active;
    Block *callers;             /* Of a subroutine: its first jsr. */
    Block *next_caller;         /* Of a jsr: the next one with the same target. */
    Block *ret;                 /* Of a subroutine: its only ret, once reached. */
    VECTOR(Block *) unanswered; /* Of a subroutine: the jsrs that have run since its ret did. */
    bool has_changed;           /* Of a ret: since it last ran. */
};

typedef struct Inference {
    Verifier *verifier;
    Block **blocks; /* By bci. */
    BitSet pending;
    Activations active; /* Those of the current frame, in `working`. */
    VECTOR(Activation) working;
} Inference;

static Block *block_at(Inference *inference, uint32_t bci)
{
    Verifier *verifier = inference->verifier;
    if (bci >= verifier->method->code_length)
        verifier_fail(verifier, "Falling off the end of the code");
    if (!inference->blocks[bci]) {
        inference->blocks[bci] = ARENA_NEW(&verifier->method_arena, Block);
        inference->blocks[bci]->bci = bci;
    }
    return inference->blocks[bci];
}

/* Subroutines in progress */

static BitSet new_local_set(Verifier *verifier)
{
    uint32_t size = verifier->method->max_locals;
    size_t bytes = bitset_word_count(size) * sizeof(uint64_t) + sizeof(Activation);
    return (BitSet){(uint64_t *)verifier_new_slots(verifier, bytes / sizeof(VType)), size};
}

static BitSet push_activation(Inference *inference, uint32_t entry)
{
    Verifier *verifier = inference->verifier;
    if (inference->active.count == inference->working.count)
        VECTOR_PUSH_IN(&verifier->method_arena, &inference->working,
                       (Activation){.touched = new_local_set(verifier)});
    inference->active.items = inference->working.items;
    Activation *activation = &inference->active.items[inference->active.count++];
    activation->entry = entry;
    verifier_charge(verifier, 1 + bitset_word_count(activation->touched.size));
    return activation->touched;
}

/* The position of the subroutine, from `start` on, or else the count. */
static uint32_t find_activation(Inference *inference, uint32_t entry, uint32_t start)
{
    uint32_t at = start;
    while (at < inference->active.count && inference->active.items[at].entry != entry)
        at++;
    verifier_charge(inference->verifier, at - start);
    return at;
}

static void touch_locals(Inference *inference, const Instruction *instruction)
{
    Opcode opcode = instruction->opcode;
    bool is_typed = opcode_has(opcode, OP_LOADS_LOCAL | OP_STORES_LOCAL);
    if (!is_typed && opcode != OP_iinc && opcode != OP_ret)
        return;
    uint32_t last = instruction->index + (is_typed ? type_slots(opcode_value_type(opcode)) - 1 : 0);
    verifier_charge(inference->verifier, inference->active.count);
    for (uint32_t i = 0; i < inference->active.count; i++) {
        bitset_set(inference->active.items[i].touched, instruction->index);
        bitset_set(inference->active.items[i].touched, last);
    }
    inference->verifier->locals_changed = true;
}

/* Merging */

static VType *copy_slots(Verifier *verifier, const VType *slots, uint32_t count)
{
    return memcpy(verifier_new_slots(verifier, count), slots, count * sizeof *slots);
}

static void reach(Inference *inference, Block *block, const Frame *frame)
{
    Verifier *verifier = inference->verifier;
    block->is_reached = true;
    block->frame = *frame;
    block->frame.locals = copy_slots(verifier, frame->locals, frame->local_count);
    block->frame.stack = copy_slots(verifier, frame->stack, frame->stack_size);
    block->active.count = inference->active.count;
    block->active.items = ARENA_ARRAY(&verifier->method_arena, Activation, block->active.count);
    for (uint32_t i = 0; i < block->active.count; i++) {
        block->active.items[i] =
            (Activation){inference->active.items[i].entry, new_local_set(verifier)};
        bitset_copy(block->active.items[i].touched, inference->active.items[i].touched);
    }
}

/* Keeps the subroutines that are in progress on both paths. Returns whether anything changed. */
static bool merge_activations(Inference *inference, Activations *into)
{
    bool changed = false;
    uint32_t kept = 0, start = 0;
    for (uint32_t i = 0; i < into->count; i++) {
        uint32_t at = find_activation(inference, into->items[i].entry, start);
        if (at == inference->active.count)
            continue;
        verifier_charge(inference->verifier, 1 + bitset_word_count(into->items[i].touched.size));
        changed |= bitset_union(into->items[i].touched, inference->active.items[at].touched);
        into->items[kept++] = into->items[i];
        start = at + 1;
    }
    changed |= kept < into->count;
    into->count = kept;
    return changed;
}

static bool merge_slot(Verifier *verifier, VType *into, VType type)
{
    VType old = *into;
    if (old != type)
        *into = vtype_merge(verifier, old, type);
    return *into != old;
}

static bool merge_frame(Verifier *verifier, Frame *into, const Frame *frame)
{
    if (into->stack_size != frame->stack_size)
        verifier_fail(verifier, "Inconsistent stack height %u != %u", frame->stack_size,
                      into->stack_size);
    verifier_charge(verifier, 1 + into->local_count + into->stack_size);
    bool changed = frame->this_is_uninitialized && !into->this_is_uninitialized;
    into->this_is_uninitialized |= frame->this_is_uninitialized;
    for (uint32_t i = 0; i < into->stack_size; i++) {
        changed |= merge_slot(verifier, &into->stack[i], frame->stack[i]);
        if (into->stack[i] == VT_TOP)
            verifier_fail(verifier, "Mismatched stack types");
    }
    for (uint32_t i = 0; i < into->local_count; i++)
        changed |= merge_slot(verifier, &into->locals[i], frame->locals[i]);
    return changed;
}

static void flow_to(void *pass, const Frame *frame, uint32_t target)
{
    Inference *inference = pass;
    Block *block = block_at(inference, target);
    bool changed = !block->is_reached;
    if (changed) {
        reach(inference, block, frame);
    } else {
        changed |= merge_frame(inference->verifier, &block->frame, frame);
        changed |= merge_activations(inference, &block->active);
    }
    block->has_changed |= changed;
    if (changed)
        bitset_set(inference->pending, target);
}

/* Calls and returns */

/* An uninitialized object may not cross into or out of a subroutine, where the one `new` could
 * stand for two objects. */
static void forget_uninitialized(Frame *frame)
{
    for (uint32_t i = 0; i < frame->local_count + frame->stack_size; i++) {
        VType *slot =
            i < frame->local_count ? &frame->locals[i] : &frame->stack[i - frame->local_count];
        if (vtype_kind(*slot) == VT_UNINITIALIZED ||
            (*slot == VT_UNINITIALIZED_THIS && !frame->this_is_uninitialized))
            *slot = VT_TOP;
    }
}

static void call_subroutine(Inference *inference, uint32_t entry)
{
    Verifier *verifier = inference->verifier;
    if (find_activation(inference, entry, 0) < inference->active.count)
        verifier_fail(verifier, "Recursive call to jsr entry");
    bitset_clear_all(push_activation(inference, entry));
    forget_uninitialized(&verifier->frame);
    flow_to(inference, &verifier->frame, entry);
    /* The way back has to be taken again, for this caller. */
    Block *subroutine = block_at(inference, entry);
    if (subroutine->ret) {
        VECTOR_PUSH_IN(&verifier->method_arena, &subroutine->unanswered,
                       block_at(inference, verifier->bci));
        bitset_set(inference->pending, subroutine->ret->bci);
    }
}

static void return_to(Inference *inference, const Block *jsr, BitSet touched)
{
    Verifier *verifier = inference->verifier;
    Frame *frame = &verifier->frame;
    frame->local_count = MAX(frame->local_count, jsr->frame.local_count);
    verifier_charge(verifier, frame->local_count + frame->stack_size);
    for (uint32_t i = 0; i < frame->local_count; i++) {
        if (!bitset_test(touched, i))
            frame->locals[i] = i < jsr->frame.local_count ? jsr->frame.locals[i] : VT_TOP;
    }
    forget_uninitialized(frame);
    flow_to(inference, frame, jsr->bci + bytecode_decode(verifier->code, jsr->bci).length);
}

static void return_from_subroutine(Inference *inference, const Instruction *ret)
{
    Verifier *verifier = inference->verifier;
    VType address = verifier->frame.locals[ret->index];
    if (vtype_kind(address) != VT_RETURN_ADDRESS)
        verifier_fail(verifier, "Local %u does not contain a return address", ret->index);
    uint32_t depth = find_activation(inference, vtype_detail(address), 0);
    if (depth == inference->active.count)
        verifier_fail(verifier, "Illegal return from subroutine");
    Block *subroutine = block_at(inference, vtype_detail(address));
    if (subroutine->ret && subroutine->ret->bci != ret->bci)
        verifier_fail(verifier, "Multiple returns to single jsr");
    subroutine->ret = block_at(inference, ret->bci);

    inference->active.count = depth;
    BitSet touched = inference->active.items[depth].touched;
    if (subroutine->ret->has_changed) {
        subroutine->ret->has_changed = false;
        for (const Block *jsr = subroutine->callers; jsr; jsr = jsr->next_caller) {
            verifier_charge(verifier, 1);
            if (jsr->is_reached)
                return_to(inference, jsr, touched);
        }
    } else {
        VECTOR_FOR_EACH(jsr, &subroutine->unanswered)
            return_to(inference, *jsr, touched);
    }
    subroutine->unanswered.count = 0;
}

/* The walk */

static bool is_jsr(Opcode opcode)
{
    return opcode == OP_jsr || opcode == OP_jsr_w;
}

static void run_block(Inference *inference, const Block *block)
{
    Verifier *verifier = inference->verifier;
    effect_set_frame(verifier, &block->frame);
    inference->active.count = 0;
    for (uint32_t i = 0; i < block->active.count; i++)
        bitset_copy(push_activation(inference, block->active.items[i].entry),
                    block->active.items[i].touched);

    uint32_t bci = block->bci;
    do {
        verifier->bci = bci;
        Instruction instruction = bytecode_decode(verifier->code, bci);
        verifier_charge(verifier, instruction.length);
        effect_apply(verifier, &instruction, flow_to, inference);
        if (inference->active.count > 0)
            touch_locals(inference, &instruction);
        if (is_jsr(instruction.opcode)) {
            call_subroutine(inference, (uint32_t)instruction.target);
        } else if (instruction.opcode == OP_ret) {
            return_from_subroutine(inference, &instruction);
        } else {
            for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
                flow_to(inference, &verifier->frame, (uint32_t)instruction_target(&instruction, i));
        }
        if (opcode_has(instruction.opcode, OP_ENDS_FLOW))
            return;
        bci += instruction.length;
    } while (!(verifier->marks[bci] & MARK_BLOCK_START));
    flow_to(inference, &verifier->frame, bci);
}

/* Checks the operands of every instruction, reachable or not, and lists each subroutine's callers.
 */
static void find_blocks(Inference *inference)
{
    Verifier *verifier = inference->verifier;
    uint32_t code_length = verifier->method->code_length;
    for (uint32_t bci = 0; bci < code_length;) {
        verifier->bci = bci;
        Instruction instruction = bytecode_decode(verifier->code, bci);
        code_check_operands(verifier, &instruction);
        if (is_jsr(instruction.opcode) || instruction.opcode == OP_ret)
            verifier->marks[bci] |= MARK_BLOCK_START;
        if (is_jsr(instruction.opcode)) {
            Block *jsr = block_at(inference, bci);
            Block *subroutine = block_at(inference, (uint32_t)instruction.target);
            jsr->next_caller = subroutine->callers;
            subroutine->callers = jsr;
        }
        bci += instruction.length;
    }
    verifier->marks[code_length] |= MARK_BLOCK_START;
}

void infer_method(Verifier *verifier)
{
    uint32_t code_length = verifier->method->code_length;
    Inference inference = {.verifier = verifier,
                           .blocks = ARENA_ARRAY(&verifier->method_arena, Block *, code_length),
                           .pending = bitset_new(&verifier->method_arena, code_length)};
    find_blocks(&inference);
    code_check_handlers(verifier);
    flow_to(&inference, &verifier->frame, 0);
    while (bitset_next(inference.pending, 0) < code_length) {
        verifier_charge(verifier, bitset_word_count(code_length));
        BITSET_FOR_EACH(bci, inference.pending) {
            bitset_clear(inference.pending, bci);
            run_block(&inference, inference.blocks[bci]);
        }
    }
}
