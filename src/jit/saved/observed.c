#include "jit/saved/observed.h"

#include "base/hash.h"
#include "classfile/bytecode.h"
#include "jit/history.h"
#include "jit/installed.h"
#include "jit/saved/class_index.h"
#include "jit/saved/saved.h"
#include "model/code_upcalls.h"
#include "model/vm.h"

enum {
    MAX_COUNT = 1 << 28, /* so that sums do not wrap */
    FINDINGS_BCI = UINT16_MAX,
    MAX_SAVED_FINDINGS = 100,
    OWN_PROFILE_CALLS = 200, /* after which the JDK's training has nothing to add */
};

typedef enum {
    FACT_INVOCATIONS, /* at bci 0 */
    FACT_FAILURES,    /* the count has a bit for each DeoptReason */
    FACT_HANDLER,
    FACT_BRANCH,  /* the count is of jumps, and the detail of the rest */
    FACT_CASE,    /* the detail is its index plus one */
    FACT_TYPE,    /* the detail is the key of a class, or of the one at an array's bottom */
    FACT_OTHERS,  /* the detail says whether null was seen */
    FACT_FINDING, /* the detail is its key; the facts that follow it are what was found */
} FactKind;

/* A saved profile is an array of these, in rising order of bci, kind and, for cases, detail.
 * Findings come last, as if at a bci that no method has. */
typedef struct {
    uint16_t bci;
    uint8_t kind;
    uint8_t dimensions; /* of a type that is an array */
    uint32_t count;
    uint64_t detail;
} Fact;

/* ---- Reading ---- */

static bool comes_before(const Fact *fact, Fact wanted)
{
    if (fact->bci != wanted.bci || fact->kind != wanted.kind)
        return fact->bci != wanted.bci ? fact->bci < wanted.bci : fact->kind < wanted.kind;
    return fact->kind == FACT_CASE && fact->detail < wanted.detail;
}

typedef struct {
    const Fact *first, *end;
} FactRange;

/* The saved facts from `wanted` on. */
static FactRange facts_from(const Method *method, Fact wanted)
{
    uint64_t key = saved_is_open() ? saved_method_key(method) : 0;
    SavedProfile profile = key ? cache_code_profile(key) : (SavedProfile){0};
    if (profile.bytes.size == 0 ||
        (profile.is_general && profile_invocations(method) >= OWN_PROFILE_CALLS))
        return (FactRange){0};
    const Fact *low = (const Fact *)profile.bytes.data;
    const Fact *end = low + profile.bytes.size / sizeof(Fact), *high = end;
    while (low < high) {
        const Fact *middle = low + (high - low) / 2;
        if (comes_before(middle, wanted))
            low = middle + 1;
        else
            high = middle;
    }
    return (FactRange){low, end};
}

/* All zero if there is none. */
static Fact saved_fact(const Method *method, uint32_t bci, FactKind kind, uint64_t detail)
{
    FactRange facts = facts_from(method, (Fact){(uint16_t)bci, kind, .detail = detail});
    bool found = facts.first != facts.end && facts.first->bci == bci && facts.first->kind == kind &&
                 (kind != FACT_CASE || facts.first->detail == detail);
    return found ? *facts.first : (Fact){0};
}

uint64_t observed_invocations(const Method *method)
{
    return profile_invocations(method) + saved_fact(method, 0, FACT_INVOCATIONS, 0).count;
}

BranchProfile observed_branch(Method *method, uint32_t bci)
{
    BranchProfile live = profile_branch(method, bci);
    Fact saved = saved_fact(method, bci, FACT_BRANCH, 0);
    return (BranchProfile){live.taken + saved.count, live.not_taken + (uint32_t)saved.detail};
}

uint32_t observed_switch_case(Method *method, uint32_t bci, int32_t index)
{
    return profile_switch_case(method, bci, index) +
           saved_fact(method, bci, FACT_CASE, (uint64_t)(index + 1)).count;
}

bool observed_handler_entered(Method *method, uint32_t bci)
{
    return profile_handler_entered(method, bci) || saved_fact(method, bci, FACT_HANDLER, 0).count;
}

bool observed_earlier_failure(const Method *method, uint32_t bci, DeoptReason reason)
{
    return saved_fact(method, bci, FACT_FAILURES, 0).count >> reason & 1;
}

static bool may_be_expected(const Class *cls)
{
    return cls && saved_may_name(cls);
}

static void add_type(TypeProfile *sum, Class *cls, uint32_t count)
{
    for (uint32_t i = 0; i < PROFILED_TYPES && may_be_expected(cls); i++) {
        if (!sum->classes[i] || sum->classes[i] == cls) {
            sum->classes[i] = cls;
            sum->counts[i] += count;
            return;
        }
    }
    sum->others += count;
    if (may_be_expected(cls) && (cls == sum->favourite || count > sum->favourite_count)) {
        sum->favourite_count = count + (cls == sum->favourite ? sum->favourite_count : 0);
        sum->favourite = cls;
    }
}

static Class *class_of_fact(const Method *method, const Fact *fact)
{
    Class *cls = class_index_find(fact->detail, method->owner);
    for (uint32_t i = 0; cls && i < fact->dimensions; i++)
        cls = LOAD_ACQUIRE(&cls->array_class);
    return cls;
}

static void add_saved_type(TypeProfile *sum, const Method *method, const Fact *fact)
{
    add_type(sum, fact->kind == FACT_TYPE ? class_of_fact(method, fact) : NULL, fact->count);
    sum->saw_null |= fact->kind == FACT_OTHERS && fact->detail;
}

TypeProfile observed_types(Method *method, uint32_t bci)
{
    TypeProfile live = profile_types(method, bci);
    TypeProfile sum = {.others = live.others - live.favourite_count, .saw_null = live.saw_null};
    FactRange facts = facts_from(method, (Fact){(uint16_t)bci, .kind = FACT_TYPE});
    for (const Fact *fact = facts.first; fact != facts.end && fact->bci == bci; fact++)
        add_saved_type(&sum, method, fact);
    for (uint32_t i = 0; i < PROFILED_TYPES; i++)
        add_type(&sum, live.classes[i], live.counts[i]);
    add_type(&sum, live.favourite, live.favourite_count);
    return sum;
}

void observed_findings(const Method *method, Arena *arena, Findings *findings)
{
    survey_list_findings(method, arena, findings);
    FactRange facts = facts_from(method, (Fact){.bci = FINDINGS_BCI});
    for (const Fact *fact = facts.first; fact != facts.end; fact++) {
        if (fact->kind == FACT_FINDING)
            VECTOR_PUSH_IN(arena, findings, (Finding){.key = (uint32_t)fact->detail});
        else if (fact->kind == FACT_BRANCH)
            VECTOR_LAST(findings).branch = (BranchProfile){fact->count, (uint32_t)fact->detail};
        else
            add_saved_type(&VECTOR_LAST(findings).types, method, fact);
    }
}

/* ---- Saving ---- */

typedef VECTOR(Fact) FactList;

static void add_fact(FactList *facts, uint32_t bci, FactKind kind, uint64_t count, uint64_t detail)
{
    if (count > 0 || (detail > 0 && kind != FACT_CASE))
        VECTOR_PUSH(facts, (Fact){(uint16_t)bci, kind, 0, (uint32_t)MIN(count, MAX_COUNT), detail});
}

static void add_class(FactList *facts, uint32_t bci, const Class *cls, uint32_t count)
{
    if (!cls)
        return;
    add_fact(facts, bci, FACT_TYPE, count, saved_class_key(class_bottom(cls)));
    VECTOR_LAST(facts).dimensions = (uint8_t)(cls->element ? strspn(cls->name, "[") : 0);
}

static void add_branch(FactList *facts, uint32_t bci, BranchProfile branch)
{
    add_fact(facts, bci, FACT_BRANCH, branch.taken, MIN(branch.not_taken, MAX_COUNT));
}

static void add_types(FactList *facts, uint32_t bci, TypeProfile types)
{
    for (uint32_t i = 0; i < PROFILED_TYPES; i++)
        add_class(facts, bci, types.classes[i], types.counts[i]);
    add_class(facts, bci, types.favourite, types.favourite_count);
    add_fact(facts, bci, FACT_OTHERS, types.others - types.favourite_count, types.saw_null);
}

static void add_instruction(FactList *facts, Method *method, const Instruction *at)
{
    Opcode opcode = at->opcode;
    if (opcode == OP_tableswitch || opcode == OP_lookupswitch) {
        for (uint32_t i = 0; i <= at->case_count; i++)
            add_fact(facts, at->bci, FACT_CASE,
                     observed_switch_case(method, at->bci, (int32_t)i - 1), i);
    } else if (opcode_has(opcode, OP_BRANCHES)) {
        add_branch(facts, at->bci, observed_branch(method, at->bci));
    } else if (opcode == OP_invokevirtual || opcode == OP_invokeinterface ||
               opcode == OP_checkcast || opcode == OP_instanceof) {
        add_types(facts, at->bci, observed_types(method, at->bci));
    }
}

static int compare_facts(const void *a, const void *b)
{
    return comes_before(b, *(const Fact *)a) - comes_before(a, *(const Fact *)b);
}

static void add_failures(FactList *facts, const Method *method)
{
    for (const Failure *failure = LOAD_ACQUIRE(&history_peek(method)->failures); failure;
         failure = failure->next)
        add_fact(facts, failure->bci, FACT_FAILURES,
                 LOAD_RELAXED(&failure->reasons) |
                     saved_fact(method, failure->bci, FACT_FAILURES, 0).count,
                 0);
    FactRange saved = facts_from(method, (Fact){0});
    for (const Fact *fact = saved.first; fact != saved.end; fact++)
        if (fact->kind == FACT_FAILURES && !history_failures_at(method, fact->bci))
            VECTOR_PUSH(facts, *fact);
}

/* What the JDK's training finds in a context says too little about an application. */
static void add_findings(FactList *facts, const Method *method)
{
    SCRATCH_ARENA(arena);
    Findings findings = {0};
    if (options.prepare != PREPARE_JDK)
        observed_findings(method, &arena, &findings);
    for (uint32_t i = 0; i < MIN(findings.count, MAX_SAVED_FINDINGS); i++) {
        const Finding *finding = &findings.items[i], *newest = findings.items;
        while (newest->key != finding->key)
            newest++;
        if (newest != finding)
            continue;
        add_fact(facts, FINDINGS_BCI, FACT_FINDING, 1, finding->key);
        add_branch(facts, FINDINGS_BCI, finding->branch);
        add_types(facts, FINDINGS_BCI, finding->types);
    }
}

static FactList list_facts(Method *method)
{
    const ClassImage *image = method->owner->image;
    FactList facts = {0};
    add_fact(&facts, 0, FACT_INVOCATIONS, observed_invocations(method), 0);
    add_failures(&facts, method);
    for (uint32_t i = 0; i < image_handler_count(image, method->info); i++) {
        uint32_t bci = image_handler(image, method->info, i).handler_bci;
        add_fact(&facts, bci, FACT_HANDLER, observed_handler_entered(method, bci), 0);
    }
    for (uint32_t bci = 0; bci < method->info->code_length;) {
        Instruction instruction = bytecode_decode(image_code(image, method->info), bci);
        add_instruction(&facts, method, &instruction);
        bci += instruction.length;
    }
    if (facts.count > 0)
        qsort(facts.items, facts.count, sizeof(Fact), compare_facts);
    add_findings(&facts, method);
    return facts;
}

static bool is_news(Method *method, Bytes profile)
{
    uint32_t digest = hash_bytes(profile.data, profile.size);
    MUTEX_GUARD(&compiler_lock);
    if (history_peek(method)->saved_profile == digest)
        return false;
    history_of(method)->saved_profile = digest;
    return true;
}

void observed_save(Method *method)
{
    uint64_t key = saved_method_key(method);
    if (!key)
        return;
    FactList facts = list_facts(method);
    size_t size = facts.count * sizeof(Fact);
    if (size > 0 && is_news(method, (Bytes){(const uint8_t *)facts.items, size}))
        cache_code_add_profile(key, (Bytes){memcpy(xmalloc(size), facts.items, size), size});
    VECTOR_FREE(&facts);
}
