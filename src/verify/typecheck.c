/* Verification by type checking (JVMS 4.10.1): one pass over the code, in order. */
#include "verify/verifier.h"

typedef struct Checker {
    Verifier *verifier;
    StackMap map;
} Checker;

static const Frame *frame_at(const Checker *checker, uint32_t bci)
{
    for (uint32_t low = 0, high = checker->map.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const MappedFrame *mapped = &checker->map.frames[middle];
        if (mapped->bci == bci)
            return &mapped->frame;
        if (mapped->bci < bci)
            low = middle + 1;
        else
            high = middle;
    }
    verifier_fail(checker->verifier, "Expecting a stackmap frame at branch target %u", bci);
}

static inline void check_slot(Verifier *verifier, VType found, VType declared, const char *where,
                              uint32_t slot, uint32_t target)
{
    if (UNLIKELY(!vtype_is_assignable(verifier, found, declared)))
        verifier_fail(verifier, "Inconsistent stackmap frames at %u: %s[%u] is %s, not %s", target,
                      where, slot, vtype_describe(verifier, found),
                      vtype_describe(verifier, declared));
}

/* frameIsAssignable in JVMS 4.10.1.4. */
static void check_frame(Verifier *verifier, const Frame *frame, const Frame *declared,
                        uint32_t target)
{
    if (frame->stack_size != declared->stack_size)
        verifier_fail(verifier,
                      "Inconsistent stackmap frames at %u: the stack has %u slots, not %u", target,
                      frame->stack_size, declared->stack_size);
    verifier_charge(verifier, declared->local_count + declared->stack_size);
    for (uint32_t i = 0; i < declared->local_count; i++)
        check_slot(verifier, frame->locals[i], declared->locals[i], "locals", i, target);
    for (uint32_t i = 0; i < declared->stack_size; i++)
        check_slot(verifier, frame->stack[i], declared->stack[i], "stack", i, target);
    if (frame->this_is_uninitialized && !declared->this_is_uninitialized)
        verifier_fail(verifier, "Inconsistent stackmap frames at %u: this is uninitialized",
                      target);
}

static void flow_to(void *pass, const Frame *frame, uint32_t target)
{
    Checker *checker = pass;
    check_frame(checker->verifier, frame, frame_at(checker, target), target);
}

void typecheck_method(Verifier *verifier)
{
    code_check_handlers(verifier);
    code_check_local_variables(verifier);
    Checker checker = {verifier, stack_map_read(verifier)};
    uint32_t next_frame = 0;
    bool falls_through = true;
    for (uint32_t bci = 0; bci < verifier->method->code_length;) {
        verifier->bci = bci;
        if (next_frame < checker.map.count && checker.map.frames[next_frame].bci == bci) {
            const Frame *declared = &checker.map.frames[next_frame++].frame;
            if (falls_through)
                check_frame(verifier, &verifier->frame, declared, bci);
            effect_set_frame(verifier, declared);
        } else if (!falls_through) {
            verifier_fail(verifier, "Expecting a stack map frame");
        }

        Instruction instruction = bytecode_decode(verifier->code, bci);
        code_check_operands(verifier, &instruction);
        effect_apply(verifier, &instruction, flow_to, &checker);
        for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
            flow_to(&checker, &verifier->frame, (uint32_t)instruction_target(&instruction, i));
        falls_through = !opcode_has(instruction.opcode, OP_ENDS_FLOW);
        bci += instruction.length;
    }
    if (falls_through)
        verifier_fail(verifier, "Control flow falls through code end");
}
