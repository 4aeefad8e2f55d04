/* no_foreign_linker.c - arch/foreign.h on a machine that Ibrik writes no code for. */
#include "arch/foreign.h"

bool foreign_is_supported(void)
{
    return false;
}

uint32_t foreign_downcall_new(UNUSED const ForeignDowncall *call)
{
    UNREACHABLE();
}

void foreign_call(UNUSED void *function, UNUSED ForeignRegisters *registers,
                  UNUSED size_t stack_size)
{
    UNREACHABLE();
}

void *foreign_upcall_new(UNUSED ForeignUpcall *upcall)
{
    UNREACHABLE();
}

ForeignUpcall *foreign_upcall_free(UNUSED void *function)
{
    UNREACHABLE();
}
