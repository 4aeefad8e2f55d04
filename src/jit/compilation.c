#include "jit/compilation.h"

#include "gc/heap.h"
#include "jit/history.h"
#include "jit/saved/observed.h"

/* A method that has been recompiled this often is no longer pruned or specialized by its profile.
 * Code that takes over a loop is allowed more, as it traps whenever a loop first ends. */
enum { CAUTIOUS_AFTER = 8, LOOP_LENIENCY = 4, FIRST_EVIDENCE = 40 };

static uint32_t setbacks(const Compilation *compilation)
{
    const History *history = history_peek(compilation->method);
    return compilation->loop_bci == NOT_A_LOOP ? history->recompilations
                                               : history->loop_recompilations / LOOP_LENIENCY;
}

float compilation_evidence(const Compilation *compilation)
{
    return (float)(FIRST_EVIDENCE << 2 * MIN(setbacks(compilation), CAUTIOUS_AFTER));
}

static uint32_t slot_for(Compilation *compilation, const void *key, TableSlot slot)
{
    PointerEntry *entry = pointer_map_enter(&compilation->arena, &compilation->slot_numbers, key);
    if (!entry->number) {
        VECTOR_PUSH_IN(&compilation->arena, &compilation->slots, slot);
        entry->number = compilation->slots.count;
    }
    return (uint32_t)entry->number - 1;
}

Node *compilation_class(Compilation *compilation, Class *cls)
{
    cls = class_identity(cls);
    uint32_t slot = slot_for(compilation, cls, (TableSlot){.kind = SLOT_CLASS, .cls = cls});
    return graph_floating(&compilation->graph, IR_METADATA, KIND_META, slot);
}

Node *compilation_method(Compilation *compilation, Method *method)
{
    compilation_class(compilation, method->owner);
    uint32_t slot =
        slot_for(compilation, method, (TableSlot){.kind = SLOT_METHOD, .method = method});
    return graph_floating(&compilation->graph, IR_METADATA, KIND_META, slot);
}

Node *compilation_counter(Compilation *compilation)
{
    uint32_t slot = slot_for(compilation, &compilation->counter, (TableSlot){.kind = SLOT_COUNTER});
    return graph_floating(&compilation->graph, IR_METADATA, KIND_META, slot);
}

uint32_t compilation_function(Compilation *compilation, TableSlot function)
{
    const void *key =
        function.kind == SLOT_LEAF ? (const void *)function.leaf : (const void *)function.helper;
    return slot_for(compilation, key, function);
}

/* Objects move, so they cannot be looked up by hashing. */
static uint32_t object_slot(Compilation *compilation, Ref object)
{
    for (uint32_t i = 0; i < compilation->slots.count; i++) {
        const TableSlot *slot = &compilation->slots.items[i];
        if (slot->kind == SLOT_OBJECT && ref_equals(handle_get(slot->object), object))
            return i;
    }
    TableSlot slot = {.kind = SLOT_OBJECT, .object = handle_new(compilation->thread, object)};
    if (heap_is_fixed(object))
        slot.fixed = object;
    VECTOR_PUSH_IN(&compilation->arena, &compilation->slots, slot);
    return compilation->slots.count - 1;
}

Node *compilation_object(Compilation *compilation, Ref object)
{
    Graph *graph = &compilation->graph;
    if (ref_is_null(object))
        return graph_constant(graph, KIND_REF, 0);
    Node *node = graph_floating(graph, IR_OBJECT, KIND_REF, object_slot(compilation, object));
    node->facts = (Facts){.cls = object_class(object), .exact = true, .non_null = true};
    return node;
}

void compilation_hold(Compilation *compilation, Class *cls)
{
    compilation_class(compilation, cls);
    if (cls->flags & CLASS_UNLOADABLE)
        handle_new(compilation->thread, cls->mirror);
}

bool compilation_may_speculate_at(const Compilation *compilation, const Method *method,
                                  uint32_t bci, DeoptReason reason)
{
    bool rests_on_profile =
        reason == REASON_UNREACHED || reason == REASON_TYPE_PROFILE || reason == REASON_EXCEPTION;
    if (rests_on_profile && setbacks(compilation) >= CAUTIOUS_AFTER)
        return false;
    return !(history_failures_at(method, bci) >> reason & 1) &&
           !observed_earlier_failure(method, bci, reason);
}

bool compilation_may_speculate(const Compilation *compilation, const State *state,
                               DeoptReason reason)
{
    return compilation_may_speculate_at(compilation, state->method, state->bci, reason);
}

void compilation_checkpoint(Compilation *compilation, const char *step)
{
    if (compilation->dump) {
        SCOPED_TEXT(text);
        graph_print(&text, &compilation->graph);
        fprintf(stderr, "---- %u after %s ----\n%s", compilation->id, step, text_string(&text));
    }
    if (IBRIK_CHECKS)
        graph_check(&compilation->graph, step);
}
