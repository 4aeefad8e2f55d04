#include "jit/lir/site_writer.h"

#include "base/hash.h"

enum { LONGEST_NUMBER = 10 };

typedef struct {
    uint32_t offset, size;
} Record;

typedef struct {
    Lir *lir;
    MachineCode *code;
    uint8_t *where;          /* by value, at the site being written */
    uint32_t *virtual_index; /* by node id, likewise */
    Record *records;         /* a hash set */
    uint32_t record_mask;
    VECTOR(const State *) chain;
} Writer;

static void put(Writer *w, uint64_t number)
{
    MachineCode *code = w->code;
    VECTOR_RESERVE_IN(w->lir->arena, &code->descriptions,
                      code->descriptions.count + LONGEST_NUMBER);
    uint8_t *out = code->descriptions.items + code->descriptions.count;
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    code->descriptions.count = (uint32_t)(out - code->descriptions.items);
}

/* Ends the record that began at `start`, and takes it back if an equal one exists. */
static uint32_t end_record(Writer *w, uint32_t start)
{
    const uint8_t *bytes = w->code->descriptions.items;
    uint32_t size = w->code->descriptions.count - start;
    for (uint32_t i = hash_bytes(bytes + start, size);; i++) {
        Record *record = &w->records[i & w->record_mask];
        if (!record->offset) {
            *record = (Record){start, size};
            return start;
        }
        if (record->size == size && memcmp(bytes + record->offset, bytes + start, size) == 0) {
            w->code->descriptions.count = start;
            return record->offset;
        }
    }
}

static uint32_t storage_of(const Writer *w, Value value, uint8_t where)
{
    Location location = lir_location(w->lir, value, where);
    return location.index + (location.kind == IN_SLOT ? MACHINE_REGISTER_COUNT : 0);
}

static void put_tagged(Writer *w, SourceKind kind, uint64_t payload)
{
    put(w, payload << SOURCE_KIND_BITS | kind);
}

static void put_source(Writer *w, Node *node)
{
    if (!node) {
        put_tagged(w, SOURCE_SMALL, 0);
    } else if (node->op == IR_CONSTANT) {
        uint64_t bits = kind_slots(node->kind) == 1 ? (uint32_t)node->bits : (uint64_t)node->bits;
        if (bits <= UINT32_MAX) {
            put_tagged(w, SOURCE_SMALL, bits);
        } else {
            put_tagged(w, SOURCE_BITS, 0);
            put(w, bits);
        }
    } else if (node->op == IR_OBJECT) {
        put_tagged(w, SOURCE_OBJECT, node->slot);
    } else if (node->op == IR_VIRTUAL) {
        put_tagged(w, SOURCE_VIRTUAL, w->virtual_index[node->id]);
    } else {
        CHECK(!node_has(node, IR_FLOATS));
        Value value = w->lir->value_of.items[node->id];
        put_tagged(w, node->kind == KIND_REF ? SOURCE_REFERENCE : SOURCE_PRIMITIVE,
                   storage_of(w, value, w->where[value]));
    }
}

static uint32_t write_objects(Writer *w, const VirtualObject *first)
{
    if (!first)
        return 0;
    uint32_t start = w->code->descriptions.count, count = 0;
    for (const VirtualObject *object = first; object; object = object->next)
        w->virtual_index[object->name->id] = count++;
    put(w, count);
    for (const VirtualObject *object = first; object; object = object->next) {
        put(w, compilation_class(w->lir->compilation, object->cls)->slot);
        put(w, (uint32_t)object->length);
        put(w, object->field_count);
    }
    for (const VirtualObject *object = first; object; object = object->next) {
        for (uint32_t i = 0; i < object->field_count; i++) {
            put(w, object->fields[i].offset);
            put(w, object->fields[i].type);
            put_source(w, object->fields[i].value);
        }
    }
    return end_record(w, start);
}

static uint32_t write_scope(Writer *w, const State *state, uint32_t caller)
{
    uint32_t start = w->code->descriptions.count;
    put(w, caller);
    put(w, compilation_method(w->lir->compilation, state->method)->slot);
    put(w, state->bci * 2 + state->in_call);
    put(w, state->local_count);
    put(w, state->stack_count);
    put(w, state->lock_count);
    put(w, state->elided_locks);
    for (uint32_t i = 0; i < state_value_count(state); i++)
        put_source(w, state->values[i]);
    return end_record(w, start);
}

static uint32_t write_scopes(Writer *w, const State *innermost)
{
    for (const State *state = innermost; state; state = state->caller)
        VECTOR_PUSH_IN(w->lir->arena, &w->chain, state);
    uint32_t scope = 0;
    while (w->chain.count)
        scope = write_scope(w, VECTOR_POP(&w->chain), scope);
    return scope;
}

static bool is_reported(const Writer *w, Root root)
{
    return !root.only_if_stored_at_definition || lir_info(w->lir, root.value)->stored_at_definition;
}

static void put_roots(Writer *w, const LirInstruction *instruction)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < instruction->root_count; i++)
        count += is_reported(w, instruction->roots[i]);
    put(w, count);
    for (uint32_t i = 0; i < instruction->root_count; i++) {
        Root root = instruction->roots[i];
        if (is_reported(w, root))
            put(w, storage_of(w, root.value, root.where) * 2 +
                       lir_info(w->lir, root.value)->is_address);
    }
}

static uint32_t write_site(Writer *w, const SiteRequest *request)
{
    const LirInstruction *instruction = request->instruction;
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role == USE_STATE)
            w->where[operand->value] = operand->where;
    }
    uint32_t objects = write_objects(w, instruction->state->objects);
    uint32_t scope = write_scopes(w, instruction->state);

    uint32_t start = w->code->descriptions.count;
    put(w, request->kind | request->flags);
    put(w, request->kind == SITE_CALL ? request->handler : request->reason);
    put(w, scope);
    put(w, objects);
    put_roots(w, instruction);
    return end_record(w, start);
}

void sites_write(Lir *lir, const SiteRequest *requests, uint32_t count, MachineCode *code)
{
    uint32_t most_records = 0, capacity = 2;
    for (uint32_t i = 0; i < count; i++) {
        most_records += 2;
        for (const State *state = requests[i].instruction->state; state; state = state->caller)
            most_records++;
    }
    while (capacity <= most_records + most_records / 4)
        capacity *= 2;
    Writer writer = {
        .lir = lir,
        .code = code,
        .where = ARENA_ARRAY(lir->arena, uint8_t, lir->values.count),
        .virtual_index = ARENA_ARRAY(lir->arena, uint32_t, lir->compilation->graph.node_count),
        .records = ARENA_ARRAY(lir->arena, Record, capacity),
        .record_mask = capacity - 1,
    };
    put(&writer, 0); /* so that no record is at offset zero */
    VECTOR_RESERVE_IN(lir->arena, &code->sites, count);
    for (uint32_t i = 0; i < count; i++) {
        ASSERT(i == 0 || requests[i].offset > requests[i - 1].offset);
        VECTOR_PUSH_IN(lir->arena, &code->sites,
                       (SiteIndex){requests[i].offset, write_site(&writer, &requests[i])});
    }
}
