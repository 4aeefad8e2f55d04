/* machine.c - x86-64's side of jit/machine.h, and its faults. */
#include "jit/machine.h"

#include <ucontext.h>

#include "arch/x64/convention.h"
#include "arch/x64/routines.h"
#include "jit/code/cache.h"
#include "jit/code/frames.h"
#include "model/upcalls.h"

_Static_assert(offsetof(Thread, anchor.fp) == THREAD_ANCHOR_FP, "as stubs.S has it");
_Static_assert(offsetof(Thread, anchor.pc) == THREAD_ANCHOR_PC, "as stubs.S has it");
_Static_assert(offsetof(Thread, anchor.sp) == THREAD_ANCHOR_SP, "as stubs.S has it");
_Static_assert(offsetof(Thread, exception) == THREAD_EXCEPTION, "as stubs.S has it");
_Static_assert(UNWIND_DEOPTIMIZE == HANDLER_DEOPTIMIZES, "as stubs.S has it");
_Static_assert(ROUTINE_TABLE_OFFSET + 8 * ROUTINE_COUNT <= MACHINE_PREAMBLE_SIZE, "table fits");

#define AS_DECLARATION(name, stub) extern const char stub[];
X64_ROUTINES(AS_DECLARATION)
#undef AS_DECLARATION

enum { CALL_CODE = 0xe8 };

const Machine machine = {
    .allocatable[BANK_INTEGER] = 0xffff & ~(1u << RSP | 1u << RBP | 1u << R14 | 1u << R15),
    .allocatable[BANK_FLOAT] = (1u << XMM14) - (1u << XMM0),
    .result = RAX,
    .spare = XMM14,
};

Slot *machine_saved_registers(Slot *fp, uint32_t frame_size)
{
    return (Slot *)((char *)fp - frame_size - sizeof(uintptr_t) - SAVE_AREA_SIZE);
}

uintptr_t arch_return_to_interpreter(void)
{
    return (uintptr_t)x64_return_to_interp;
}

void machine_write_preamble(uint8_t *writable)
{
#define AS_ADDRESS(name, stub) stub,
    const void *const table[] = {X64_ROUTINES(AS_ADDRESS) X64_FUNCTIONS(AS_ADDRESS)};
#undef AS_ADDRESS
    memcpy(writable + ROUTINE_TABLE_OFFSET, table, sizeof table);

    SCRATCH_ARENA(arena);
    Assembler as;
    asm_initialize(&as, &arena, (CpuFeatures){0});
    asm_unary(&as, X64_JMP, W32, arg_routine(ROUTINE_INTERPRET));
    Bytes jump = asm_finish(&as);
    memcpy(writable, jump.data, jump.size);
}

uint32_t machine_call_target(const uint8_t *code, uint32_t place)
{
    uint32_t distance;
    memcpy(&distance, code + place, sizeof distance);
    return place + 4 + distance;
}

void machine_set_call_target(uint8_t *writable, uint32_t place, uint32_t target)
{
    /* One store, which C cannot ask for at an address that is not aligned. */
    __asm__ volatile("movl %1, (%0)" : : "r"(writable + place), "r"(target - place - 4) : "memory");
}

void machine_divert_return(uint8_t *writable, uint32_t pc, uint32_t target)
{
    writable[pc] = CALL_CODE;
    machine_set_call_target(writable, pc + 1, target);
}

bool jit_handle_fault(UNUSED Thread *self, void *address, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t pc = (uintptr_t)registers[REG_RIP] + 1;
    const CompiledMethod *code = code_cache_find(pc);
    const SiteIndex *index = code ? site_find(code, pc) : NULL;
    if (!index)
        return false;
    Site site = site_read(code, index);
    bool found_null = (uintptr_t)address - (uintptr_t)heap_base < HEAP_NULL_GUARD;
    if (site.kind != SITE_FAULT || !(found_null || site.reason == REASON_FAULT))
        return false;
    registers[REG_RSP] -= sizeof pc;
    *(uintptr_t *)registers[REG_RSP] = pc;
    registers[REG_RIP] = (greg_t)x64_deoptimize;
    return true;
}
