/* -XX:+VerifyHeap: a trace of its own, which trusts nothing that it has not checked. */
#include "base/bitset.h"
#include "gc/cards.h"
#include "gc/collectors.h"
#include "gc/heap.h"
#include "gc/large.h"
#include "gc/mark.h"
#include "gc/scan.h"
#include "model/upcalls.h"

typedef struct {
    RefVisitor visitor;
    const char *when;
    const char *holder; /* the class of the object being scanned, or the kind of root */
    BitSet seen;
    RefList stack;
} Checker;

static _Noreturn void fail(const Checker *checker, const Ref *slot, const char *problem)
{
    fatal("heap check %s: reference %#x at %p, in %s, %s", checker->when, slot->bits,
          (const void *)slot, checker->holder, problem);
}

static bool is_allocated(const char *object)
{
    if (is_large(object))
        return (uintptr_t)large_block_of(object) % OS_PAGE_SIZE == 0;
    return area_contains((Area){heap_base + FIXED_OFFSET, heap.fixed.top}, object) ||
           area_contains((Area){heap_base + OLD_OFFSET, heap.old.top}, object) ||
           area_contains(space_area(&heap.survivors), object) ||
           area_contains(space_area(&heap.eden), object);
}

static bool is_plausible(const Class *cls)
{
    return metaspace_contains(cls) && (uintptr_t)cls % 8 == 0 &&
           cls->shape <= SHAPE_PRIMITIVE_ARRAY && class_is_array(cls) == !cls->instance_size &&
           metaspace_contains(cls->loader) && !(cls->flags & CLASS_UNLOADING);
}

static void check_target(RefVisitor *visitor, Ref *slot)
{
    Checker *checker = (Checker *)visitor;
    if (ref_is_null(*slot) ||
        (slot->bits < checker->seen.size && bitset_test(checker->seen, slot->bits)))
        return;
    if (!is_allocated(ref_address(*slot)))
        fail(checker, slot, "is to free memory");
    if (!is_plausible(object_class(*slot)))
        fail(checker, slot, "is not to an object");
    bitset_set(checker->seen, slot->bits);
    VECTOR_PUSH(&checker->stack, *slot);
}

typedef struct {
    Checker *checker;
    bool is_young, is_immortal; /* the holder */
} FieldCheck;

static void check_fields(void *context, Ref *first, Ref *end)
{
    const FieldCheck *check = context;
    for (Ref *slot = first; slot != end; slot++) {
        if (ref_is_null(*slot))
            continue;
        check_target(&check->checker->visitor, slot);
        if (check->is_young)
            continue;
        if ((heap_is_young(*slot) && *card_of(slot) != CARD_DIRTY) ||
            (check->is_immortal && !heap_is_immortal(*slot) && *card_of(slot) == CARD_CLEAN))
            fail(check->checker, slot, "was stored without the barrier");
    }
}

void heap_check(const char *when)
{
    Checker checker = {.visitor = {check_target}, .when = when, .holder = "a root"};
    checker.seen = (BitSet){side_table_new(sizeof(uint64_t)), ref_at(heap.end).bits};
    heap_visit_roots(&checker.visitor);
    link_visit_roots(&checker.visitor);
    checker.holder = "a weak root";
    handle_table_visit(HANDLES_WEAK, &checker.visitor);

    while (checker.stack.count) {
        Ref holder = VECTOR_POP(&checker.stack);
        FieldCheck check = {&checker, heap_is_young(holder), heap_is_immortal(holder)};
        const Class *cls = object_class(holder);
        checker.holder = cls->name;
        scan_runs(ref_address(holder), cls, check_fields, &check);
    }
    VECTOR_FREE(&checker.stack);
    side_table_free(checker.seen.words, sizeof(uint64_t));
}
