/* interpreter_only.c - the compiler's side of the upcalls, on a machine that has no compiler. */
#include "interp/stubs.h"
#include "model/upcalls.h"

Slot arch_run_java(Thread *self, Slot *fp, uintptr_t ip)
{
    return interp_run(self, fp, (Word *)ip).value;
}

uintptr_t arch_return_to_interpreter(void)
{
    UNREACHABLE();
}

bool jit_frame_activation(UNUSED Frame frame, UNUSED uint32_t depth, UNUSED Activation *activation)
{
    UNREACHABLE();
}

void jit_frame_locals(UNUSED Thread *self, UNUSED Frame frame, UNUSED uint32_t depth,
                      UNUSED LocalValue *locals)
{
    UNREACHABLE();
}

void jit_visit_frame(UNUSED Frame frame, UNUSED RefVisitor *visitor)
{
    UNREACHABLE();
}

bool jit_freeze_frame(UNUSED Thread *self, UNUSED Frame frame, UNUSED Freezer *freezer)
{
    UNREACHABLE();
}

void jit_method_is_hot(UNUSED Thread *self, UNUSED Method *method)
{
}

uint32_t jit_loop_is_hot(UNUSED Thread *self, UNUSED Method *method, UNUSED uint32_t bci,
                         UNUSED uint32_t turns)
{
    return 0;
}

uint32_t jit_call_period(UNUSED uint64_t calls)
{
    return UINT32_MAX;
}

uint32_t jit_loop_period(UNUSED uint32_t turns)
{
    return UINT32_MAX;
}

void jit_class_added(UNUSED Thread *self, UNUSED Class *cls)
{
}

void jit_call_site_changed(UNUSED Thread *self, UNUSED Handle call_site)
{
}

void jit_classes_redefined(UNUSED Class *const *versions, UNUSED uint32_t count)
{
}

void jit_forget_unloading(void)
{
}

bool jit_handle_fault(UNUSED Thread *self, UNUSED void *address, UNUSED void *context)
{
    return false;
}

int64_t jit_compile_time(void)
{
    return 0;
}

size_t jit_code_size(void)
{
    return 0;
}
