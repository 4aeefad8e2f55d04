#include "jit/history.h"

#include "model/loader.h"

History *history_of(Method *method)
{
    if (!method->history) {
        History *history = loader_alloc(method->owner->loader, sizeof(History));
        STORE_RELEASE(&method->history, meta_pack(history));
    }
    return meta_unpack(method->history);
}

const History *history_peek(const Method *method)
{
    static const History empty;
    const History *history = meta_unpack(LOAD_ACQUIRE(&method->history));
    return history ? history : &empty;
}

static Failure *find_failure(const Method *method, uint32_t bci)
{
    Failure *failure = LOAD_ACQUIRE(&history_peek(method)->failures);
    while (failure && failure->bci != bci)
        failure = failure->next;
    return failure;
}

void history_add_failure(Method *method, uint32_t bci, DeoptReason reason)
{
    Failure *failure = find_failure(method, bci);
    if (!failure) {
        History *history = history_of(method);
        failure = loader_alloc(method->owner->loader, sizeof(Failure));
        *failure = (Failure){.next = history->failures, .bci = bci};
        STORE_RELEASE(&history->failures, failure);
    }
    STORE_RELAXED(&failure->reasons, failure->reasons | 1u << reason);
}

uint32_t history_failures_at(const Method *method, uint32_t bci)
{
    const Failure *failure = find_failure(method, bci);
    return failure ? LOAD_RELAXED(&failure->reasons) : 0;
}
