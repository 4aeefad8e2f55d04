/* contexts.c - probing instructions as they are inlined, and going by what earlier probes found
 * (jit/surveys.h).
 *
 * Quick code counts the branches of what it inlines, since it will be replaced if it stays hot.
 * Thorough code samples the receivers of the inlined calls that it must dispatch, and is replaced
 * if enough of those turn out to be predictable.
 */
#include "base/hash.h"
#include "jit/parse/parser.h"
#include "model/vm.h"

enum { MAX_PROBES = 48, MAX_VIEWS = 4 };

/* For each entry of the method being compiled. */
#define PROBED_FREQUENCY 0.5f

/* The findings of an enclosing scope's method, and the way from there to the scope. */
struct View {
    const View *inner;
    const Findings *findings;
    uint32_t way;
};

static uint32_t way_into(uint32_t way, uint32_t bci, const Method *callee)
{
    uint64_t call = (uint64_t)way << 32 | bci << 16 | (uint16_t)callee->info->code_length;
    return (uint32_t)hash_combine(call, hash_text(callee->name));
}

static uint32_t key_of(uint32_t way, uint32_t bci, bool is_of_receivers)
{
    return hash_word((uint64_t)way << 32 | bci) << 1 | is_of_receivers;
}

/* A saved finding may name any loader's class, and is kept while the parser passes safepoints. */
static void keep_loaded(Parser *p, const Class *cls)
{
    if (cls && cls->flags & CLASS_UNLOADABLE)
        handle_new(p->compilation->thread, cls->mirror);
}

static const Findings *findings_of(Parser *p, Method *method)
{
    PointerEntry *entry = pointer_map_enter(p->arena, &p->findings, method);
    if (!entry->pointer) {
        Findings *findings = entry->pointer = ARENA_NEW(p->arena, Findings);
        observed_findings(method, p->arena, findings);
        VECTOR_FOR_EACH(finding, findings) {
            for (uint32_t i = 0; i < PROFILED_TYPES; i++)
                keep_loaded(p, finding->types.classes[i]);
            keep_loaded(p, finding->types.favourite);
        }
    }
    return entry->pointer;
}

void open_context(Parser *p)
{
    Scope *scope = p->scope;
    const Scope *caller = scope->caller;
    const View **end = &scope->views;
    uint32_t count = 0;
    if (caller)
        scope->way = way_into(caller->way, caller->instruction.bci, scope->method);
    for (const View *outer = caller ? caller->views : NULL; outer; outer = outer->inner, count++) {
        View view = {NULL, outer->findings,
                     way_into(outer->way, caller->instruction.bci, scope->method)};
        View *copy = arena_copy(p->arena, &view, sizeof view);
        *end = copy;
        end = &copy->inner;
    }
    const Findings *own = count < MAX_VIEWS ? findings_of(p, scope->method) : NULL;
    if (own && own->count > 0)
        *end = arena_copy(p->arena, &(View){.findings = own}, sizeof(View));
}

static const Finding *find(const Findings *findings, uint32_t key)
{
    VECTOR_FOR_EACH(finding, findings)
        if (finding->key == key)
            return finding;
    return NULL;
}

const Finding *finding_in_context(const Parser *p, uint32_t bci, bool is_of_receivers)
{
    for (const View *view = p->scope->views; view; view = view->inner) {
        const Finding *finding = find(view->findings, key_of(view->way, bci, is_of_receivers));
        if (finding)
            return finding;
    }
    return NULL;
}

/* ---- Probes ---- */

uint32_t add_probe(Parser *p, uint32_t bci, bool is_of_receivers)
{
    Compilation *compilation = p->compilation;
    const Scope *scope = p->scope;
    if (!is_alive(p) || !scope->caller || scope->count * scope->scale < PROBED_FREQUENCY ||
        compilation->probe_keys.count == MAX_PROBES || !survey_is_allowed(compilation->method))
        return 0;
    p->held_back |= is_of_receivers;
    /* Every short program restores the JDK's quick code, and few ever replace it. */
    if (is_of_receivers != (compilation->effort == EFFORT_THOROUGH) ||
        (!is_of_receivers && options.prepare == PREPARE_JDK))
        return 0;
    return survey_add_probe(compilation, key_of(scope->way, bci, is_of_receivers));
}

static bool is_known_to_vary(Parser *p)
{
    const Scope *scope = p->scope;
    return find(findings_of(p, p->compilation->method),
                key_of(scope->way, scope->instruction.bci, true));
}

void emit_receiver_probe(Parser *p, Node *receiver, Class *const known[2])
{
    uint32_t probe =
        !known[0] && is_known_to_vary(p) ? 0 : add_probe(p, p->scope->instruction.bci, true);
    if (!probe)
        return;
    Node *is_settled =
        emit_load(p, counter_address(p, probe + offsetof(ReceiverProbe, is_settled)));
    Paths paths = {0};
    Block *sampling = emit_branch(p, TEST_NE, is_settled, int_constant(p, 0), NEARLY_ALWAYS);
    add_path(p, &paths, NULL);
    p->block = sampling;
    Node *call = node_new(p->graph, IR_CALL_LEAF, KIND_VOID, 5);
    call->inputs[0] = compilation_counter(p->compilation);
    call->inputs[1] = int_constant(p, (int32_t)probe);
    call->inputs[2] = emit_unary(p, IR_CLASS_OF, KIND_META, receiver);
    for (int i = 0; i < 2; i++)
        call->inputs[3 + i] =
            known[i] ? compilation_class(p->compilation, known[i]) : int_constant(p, 0);
    call->slot = compilation_function(p->compilation,
                                      (TableSlot){.kind = SLOT_LEAF, .leaf = leaf_sample_receiver});
    call->alias = ALIAS_COUNTER;
    append(p, call);
    add_path(p, &paths, NULL);
    join_paths(p, &paths, KIND_VOID);
}
