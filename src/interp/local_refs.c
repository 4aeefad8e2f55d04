/* local_refs.c - which locals hold references at each site.
 *
 * A local does if, on every path, its last store was of one. That is not liveness: as in HotSpot's
 * interpreter, a variable keeps its object until its slot is reused, and programs lean on that.
 */
#include "classfile/handler_index.h"
#include "interp/translator.h"

typedef struct {
    const Translator *t;
    BitSet *at_label; /* without words until reached */
    HandlerIndex handlers;
    BitSet try_starts;
    BitSet now;
    bool repeat;
    /* For the last pass. */
    SiteTable *table;
    uint32_t next_site;
    VECTOR(uint64_t) bits;
} Flow;

static uint32_t count_tracked(const Translator *t)
{
    uint32_t count = t->method->argument_slots;
    for (uint32_t bci = 0; bci < t->method->info->code_length;) {
        Instruction at = bytecode_decode(t->bytecode, bci);
        if (at.opcode == OP_astore)
            count = MAX(count, at.index + 1);
        bci += at.length;
    }
    return count;
}

static void start_with_arguments(Flow *flow)
{
    const Method *method = flow->t->method;
    bitset_clear_all(flow->now);
    uint32_t local = !method_is_static(method);
    if (local)
        bitset_set(flow->now, 0);
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        if (at.type == TYPE_REFERENCE)
            bitset_set(flow->now, local);
        local += type_slots(at.type);
    }
}

static void merge_into(Flow *flow, uint32_t target, bool passed)
{
    BitSet *state = &flow->at_label[flow->t->label_at[target]];
    bool changed = true;
    if (state->words) {
        changed = bitset_intersect(*state, flow->now);
    } else {
        *state = bitset_new(flow->t->arena, flow->now.size);
        bitset_copy(*state, flow->now);
    }
    flow->repeat |= changed && passed;
}

static void merge_into_handlers(Flow *flow, uint32_t bci)
{
    const Translator *t = flow->t;
    for (uint32_t i = 0; handler_index_seek(&flow->handlers, bci, &i); i++) {
        uint32_t target = image_handler(t->image, t->method->info, i).handler_bci;
        merge_into(flow, target, target <= bci);
    }
}

/* Returns whether a local has stopped holding a reference, which is all that handlers must hear. */
static bool apply_store(Flow *flow, const Instruction *at)
{
    JavaType type = opcode_value_type(at->opcode);
    if (type == TYPE_REFERENCE) {
        bitset_set(flow->now, at->index);
        return false;
    }
    bool has_lost = false;
    for (uint32_t i = 0; i < type_slots(type) && at->index + i < flow->now.size; i++) {
        has_lost |= bitset_test(flow->now, at->index + i);
        bitset_clear(flow->now, at->index + i);
    }
    return has_lost;
}

static void give_to_sites(Flow *flow, uint32_t bci)
{
    SiteTable *table = flow->table;
    uint32_t words = (uint32_t)bitset_word_count(flow->now.size);
    for (; flow->next_site < table->count; flow->next_site++) {
        Site *site = &table->sites[table->by_bci[flow->next_site]];
        if (site->bci != bci)
            return;
        bool repeats = flow->bits.count && memcmp(&flow->bits.items[flow->bits.count - words],
                                                  flow->now.words, words * sizeof(uint64_t)) == 0;
        for (uint32_t i = 0; !repeats && i < words; i++)
            VECTOR_PUSH_IN(flow->t->arena, &flow->bits, flow->now.words[i]);
        site->locals = flow->bits.count - words;
    }
}

static void pass(Flow *flow)
{
    const Translator *t = flow->t;
    start_with_arguments(flow);
    flow->repeat = false;
    bool live = true, handlers_due = true;
    for (uint32_t bci = 0; bci < t->method->info->code_length;) {
        Instruction at = bytecode_decode(t->bytecode, bci);
        if (t->label_at[bci]) {
            if (live)
                merge_into(flow, bci, false);
            BitSet state = flow->at_label[t->label_at[bci]];
            live = state.words;
            if (live)
                bitset_copy(flow->now, state);
            handlers_due = true;
        }
        if (flow->table)
            give_to_sites(flow, bci);
        if (live) {
            if (handlers_due || bitset_test(flow->try_starts, bci))
                merge_into_handlers(flow, bci);
            for (uint32_t i = 0; i < instruction_target_count(&at); i++) {
                uint32_t target = (uint32_t)instruction_target(&at, i);
                merge_into(flow, target, target <= bci);
            }
            handlers_due = opcode_has(at.opcode, OP_STORES_LOCAL) && apply_store(flow, &at);
            live = !opcode_has(at.opcode, OP_ENDS_FLOW);
        }
        bci += at.length;
    }
}

uint32_t local_refs_compute(const Translator *t, SiteTable *table)
{
    table->tracked_locals = t->flags & CODE_HAS_SHADOWS ? 0 : count_tracked(t);
    if (table->tracked_locals == 0)
        return 0;

    const MethodInfo *info = t->method->info;
    Flow flow = {.t = t,
                 .handlers = handler_index_new(t->arena, t->image, info),
                 .try_starts = bitset_new(t->arena, info->code_length),
                 .at_label = ARENA_ARRAY(t->arena, BitSet, t->labels.count),
                 .now = bitset_new(t->arena, table->tracked_locals)};
    for (uint32_t i = 0; i < flow.handlers.count; i++)
        bitset_set(flow.try_starts, image_handler(t->image, info, i).start_bci);
    do {
        pass(&flow);
    } while (flow.repeat);
    flow.table = table;
    pass(&flow);
    table->local_bits = flow.bits.items;
    return flow.bits.count;
}
