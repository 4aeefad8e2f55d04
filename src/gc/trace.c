#include "gc/trace.h"

#include "base/bitset.h"
#include "gc/mark.h"
#include "gc/scan.h"
#include "gc/spaces.h"
#include "model/upcalls.h"

typedef struct {
    RefVisitor visitor;
    BitSet seen; /* by Ref */
    VECTOR(Ref) unscanned;
} Reacher;

static void reach(RefVisitor *visitor, Ref *slot)
{
    Reacher *reacher = (Reacher *)visitor;
    if (ref_is_null(*slot) || bitset_test(reacher->seen, slot->bits))
        return;
    bitset_set(reacher->seen, slot->bits);
    VECTOR_PUSH(&reacher->unscanned, *slot);
}

static void reach_run(void *reacher, Ref *first, Ref *end)
{
    for (Ref *slot = first; slot < end; slot++)
        reach(reacher, slot);
}

void heap_trace(ObjectVisitor visit, void *context)
{
    Reacher reacher = {.visitor = {reach},
                       .seen = {side_table_new(sizeof(uint64_t)), ref_at(heap.end).bits}};
    heap_visit_roots(&reacher.visitor);
    link_visit_roots(&reacher.visitor);
    while (reacher.unscanned.count > 0) {
        Ref object = VECTOR_POP(&reacher.unscanned);
        Class *cls = object_class(object);
        visit(object, context);
        reach(&reacher.visitor, &cls->mirror);
        scan_runs(ref_address(object), cls, reach_run, &reacher);
    }
    VECTOR_FREE(&reacher.unscanned);
    side_table_free(reacher.seen.words, sizeof(uint64_t));
}
