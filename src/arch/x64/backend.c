/* backend.c - from a finished graph to x86-64 code. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"
#include "jit/code/cache.h"

enum {
    FRAME_SIZE_MAX = 32 << 10, /* what the stack's headroom covers */
    STACK_ALIGNMENT = 16,
};

bool backend_exists(void)
{
    return true;
}

uint32_t backend_features(void)
{
    CpuFeatures cpu = cpu_features();
    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof cpu / sizeof(bool); i++)
        bits = bits << 1 | ((const bool *)&cpu)[i];
    return bits;
}

bool backend_supports(Operation op)
{
    CpuFeatures cpu = cpu_features();
    switch (op) {
    case IR_BIT_COUNT:
        return cpu.popcnt;
    case IR_LEADING_ZEROS:
        return cpu.lzcnt;
    case IR_TRAILING_ZEROS:
        return cpu.bmi;
    case IR_FLOOR:
    case IR_CEIL:
    case IR_RINT:
        return cpu.sse41;
    case IR_FMA:
        return cpu.fma;
    default:
        return true;
    }
}

static MachineCode *give_up(Compilation *compilation, const char *why)
{
    compilation->failure = why;
    return NULL;
}

MachineCode *backend_generate(Compilation *compilation)
{
    CpuFeatures cpu = cpu_features();
    Lir lir;
    lir_initialize(&lir, compilation);
    bool calls_java = select_instructions(&lir, cpu);
    if (!lir_find_liveness(&lir))
        return give_up(compilation, "too many values are live");
    lir_allocate_registers(&lir);
    lir_assign_slots(&lir);
    lir_order_transfers(&lir);
    lir_lay_out(&lir);

    MachineCode *code = ARENA_NEW(lir.arena, MachineCode);
    code->frame_size =
        (uint32_t)align_up((lir.slot_count + lir.argument_count) * sizeof(Slot), STACK_ALIGNMENT);
    if (code->frame_size > FRAME_SIZE_MAX)
        return give_up(compilation, "its frame is too large");
    /* Code that calls nothing cannot recur, and its loops poll for themselves. */
    emit_code(&lir, cpu, calls_java && compilation->loop_bci == NOT_A_LOOP, code);
    if (code->bytes.size > CODE_BLOCK_MAX)
        return give_up(compilation, "its code is too large");
    return code;
}
