#include "runtime/raw_access.h"

#include <setjmp.h>

static __thread sigjmp_buf *volatile on_fault;

/* The handler blocks no signal, so there is no mask to save. */
LeafResult raw_access_run(Thread *self, const Slot *arguments, Leaf access)
{
    sigjmp_buf faulted;
    if (sigsetjmp(faulted, false) != 0) {
        on_fault = NULL;
        return (LeafResult){.done = false};
    }
    on_fault = &faulted;
    LeafResult result = access(self, arguments);
    on_fault = NULL;
    return result;
}

void raw_access_abandon(void)
{
    if (on_fault)
        siglongjmp(*on_fault, 1);
}
