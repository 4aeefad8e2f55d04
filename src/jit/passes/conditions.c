#include "jit/passes/conditions.h"

enum { MAX_RELATIONS = 10, PROOF_STEPS = 16 };

/* Says that `test` holds of the root whose list it is in, and `other`. */
struct Relation {
    Relation *older;
    Node *other;
    Test test;
};

static const Knowledge *knowledge_of(const Conditions *conditions, const Node *root)
{
    static const Knowledge nothing;
    return root->id < conditions->known.count ? &conditions->known.items[root->id] : &nothing;
}

static Knowledge *change_knowledge(Conditions *conditions, const Node *root)
{
    if (root->id >= conditions->known.count) {
        uint32_t old = conditions->known.count, count = conditions->graph->node_count;
        VECTOR_RESERVE_IN(conditions->arena, &conditions->known, count + count / 8);
        memset(conditions->known.items + old, 0, (count - old) * sizeof(Knowledge));
        conditions->known.count = count;
    }
    Knowledge *known = &conditions->known.items[root->id];
    VECTOR_PUSH_IN(conditions->arena, &conditions->changes, (KnowledgeChange){root->id, *known});
    if (!known->is_set)
        *known = (Knowledge){.facts = root->facts, .is_set = true};
    return known;
}

void conditions_rewind(Conditions *conditions, uint32_t count)
{
    while (conditions->changes.count > count) {
        KnowledgeChange change = VECTOR_POP(&conditions->changes);
        conditions->known.items[change.id] = change.before;
    }
}

Node *conditions_newest(const Conditions *conditions, Node *value)
{
    Node *newest = knowledge_of(conditions, node_root(value))->newest;
    return newest ? newest : value;
}

static Facts facts_here(const Conditions *conditions, Node *value)
{
    const Knowledge *known = knowledge_of(conditions, node_root(value));
    return known->is_set ? facts_both(value->kind, value->facts, known->facts) : value->facts;
}

/* Fills `view` as a refinement that is in no graph, for those who read facts from nodes. */
static Node *view_here(const Conditions *conditions, Node **value, Node *view)
{
    if (node_has(*value, IR_FLOATS) || !knowledge_of(conditions, node_root(*value))->is_set)
        return *value;
    *view = (Node){.op = IR_REFINE, .kind = (*value)->kind, .input_count = 1, .inputs = value};
    view->facts = facts_here(conditions, *value);
    return view;
}

/* ---- Learning ---- */

static void assume_of_first(Conditions *conditions, Test test, Node *a, Node *b, Node *refinement)
{
    Node *root = node_root(a);
    if (node_has(root, IR_FLOATS))
        return;
    Node a_view, b_view;
    Facts facts = facts_after_test(conditions->graph, test, view_here(conditions, &a, &a_view),
                                   view_here(conditions, &b, &b_view));
    if (test == TEST_ABOVE && facts.min >= 0 && b->facts.min >= 0 && b->facts.min < facts.max)
        facts.min = MAX(facts.min, b->facts.min + 1);

    Knowledge *known = change_knowledge(conditions, root);
    Relation *relation = ARENA_NEW(conditions->arena, Relation);
    *relation = (Relation){known->relations, node_root(b), test};
    known->relations = relation;
    known->facts = facts;
    if (refinement)
        known->newest = refinement;
}

static void assume(Conditions *conditions, Test test, Node *a, Node *b, Node *guard)
{
    assume_of_first(conditions, test, a, b, guard);
    if (!test_is_of_type(test))
        assume_of_first(conditions, test_swapped(test), b, a, NULL);
}

void conditions_assume(Conditions *conditions, Test test, Node *a, Node *b)
{
    assume(conditions, test, node_resolved(a), node_resolved(b), NULL);
}

void conditions_add_refinement(Conditions *conditions, Node *refinement)
{
    Node *root = node_root(refinement);
    if (refinement->op == IR_GUARD) {
        assume(conditions, refinement->test, refinement->inputs[0], refinement->inputs[1],
               refinement);
    } else if (!node_has(root, IR_FLOATS)) {
        Knowledge *known = change_knowledge(conditions, root);
        known->facts = facts_both(root->kind, refinement->facts, known->facts);
        known->newest = refinement;
    }
}

/* ---- Proving that one int is at most another ---- */

typedef struct {
    const Conditions *conditions;
    int steps_left;
} Proof;

/* The int that the root is an offset of, if that sum cannot wrap. */
static Node *base_of_exact_sum(const Proof *proof, Node *root)
{
    if (!is_offset(root))
        return NULL;
    Facts facts = facts_here(proof->conditions, node_resolved(root->inputs[0]));
    bool is_exact = fits_int(facts.min + offset_of(root)) && fits_int(facts.max + offset_of(root));
    return is_exact ? root->inputs[0] : NULL;
}

static bool proves_at_most(Proof *proof, Node *a, int64_t gap, Node *b);

static bool proves_by_natural(Proof *proof, Node *bound, int64_t least, int64_t gap, Node *b)
{
    bound = node_resolved(bound);
    return facts_here(proof->conditions, bound).min >= least &&
           proves_at_most(proof, bound, gap, b);
}

static bool proves_by_operation(Proof *proof, Node *root, int64_t gap, Node *b)
{
    Node *base = base_of_exact_sum(proof, root);
    switch (root->op) {
    case IR_ADD:
        return base && proves_at_most(proof, base, gap + offset_of(root), b);
    case IR_AND:
        return proves_by_natural(proof, root->inputs[0], 0, gap, b) ||
               proves_by_natural(proof, root->inputs[1], 0, gap, b);
    case IR_REM:
        return proves_by_natural(proof, root->inputs[1], 0, gap - 1, b);
    case IR_SHR:
    case IR_USHR:
        return proves_by_natural(proof, root->inputs[0], 0, gap, b);
    default:
        return false;
    }
}

static bool proves_by_relation(Proof *proof, const Relation *relation, int64_t gap, Node *b)
{
    if (node_has(relation->other, IR_FLOATS))
        return false;
    switch (relation->test) {
    case TEST_LT:
        return proves_at_most(proof, relation->other, gap - 1, b);
    case TEST_NOT_GT:
        return proves_at_most(proof, relation->other, gap, b);
    case TEST_BELOW:
        return proves_by_natural(proof, relation->other, 0, gap - 1, b);
    default:
        return false;
    }
}

/* Whether a + gap <= b, with no wrapping. */
static bool proves_at_most(Proof *proof, Node *a, int64_t gap, Node *b)
{
    const Conditions *conditions = proof->conditions;
    Node *x = node_root(a), *y = node_root(b);
    if (x == y)
        return gap <= 0;
    if (facts_here(conditions, node_resolved(a)).max + gap <=
        facts_here(conditions, node_resolved(b)).min)
        return true;
    if (proof->steps_left-- <= 0)
        return false;

    const Relation *relation = knowledge_of(conditions, x)->relations;
    for (int i = 0; relation && i < MAX_RELATIONS; i++, relation = relation->older)
        if (proves_by_relation(proof, relation, gap, b))
            return true;
    Node *base = base_of_exact_sum(proof, y);
    return proves_by_operation(proof, x, gap, b) ||
           (base && proves_at_most(proof, a, gap - offset_of(y), base));
}

static bool is_at_most(const Conditions *conditions, Node *a, int64_t gap, Node *b)
{
    return proves_at_most(&(Proof){conditions, PROOF_STEPS}, a, gap, b);
}

/* ---- Deciding ---- */

enum { LESS = 1, EQUAL = 2, GREATER = 4, ANY_ORDER = 7, UNSIGNED = 8 };

/* The orders of two integers for which the test holds. */
static unsigned orders_of(Test test)
{
    static const uint8_t orders[TEST_EXACT] = {
        [TEST_EQ] = EQUAL,
        [TEST_LT] = LESS,
        [TEST_GT] = GREATER,
        [TEST_LE] = LESS | EQUAL,
        [TEST_GE] = GREATER | EQUAL,
        [TEST_BELOW] = UNSIGNED | LESS,
        [TEST_ABOVE] = UNSIGNED | GREATER,
    };
    return orders[test & ~1] ^ (test & 1 ? ANY_ORDER : 0);
}

/* The orders that are still possible, in the sense (signed or not) of `wanted`. */
static unsigned possible_orders(const Conditions *conditions, unsigned wanted, Node *a, Node *b)
{
    bool senses_agree = a->facts.min >= 0 && b->facts.min >= 0;
    unsigned possible = ANY_ORDER;
    const Node *other = node_root(b);
    const Relation *relation = knowledge_of(conditions, node_root(a))->relations;
    for (int i = 0; relation && i < MAX_RELATIONS; i++, relation = relation->older) {
        if (relation->other != other)
            continue;
        unsigned orders = orders_of(relation->test);
        if (senses_agree || !((orders ^ wanted) & UNSIGNED) || orders == EQUAL)
            possible &= orders;
        else if (!(orders & EQUAL))
            possible &= LESS | GREATER;
    }
    bool can_prove = a->kind == KIND_I32 && !node_has(b, IR_FLOATS) &&
                     (senses_agree || !(wanted & UNSIGNED)) && possible & LESS;
    if (!can_prove || possible == LESS)
        return possible;
    bool wants_strict = !(wanted & LESS) != !(wanted & EQUAL);
    if (is_at_most(conditions, a, wants_strict, b))
        possible &= wants_strict ? LESS : LESS | EQUAL;
    return possible;
}

static Truth decide_order(const Conditions *conditions, Test test, Node *a, Node *b)
{
    unsigned wanted = orders_of(test), possible = possible_orders(conditions, wanted, a, b);
    return !(possible & ~wanted) ? TRUTH_ALWAYS : possible & wanted ? TRUTH_UNKNOWN : TRUTH_NEVER;
}

static Truth decide_by_same_test(const Conditions *conditions, Test test, Node *a, Node *b)
{
    const Node *other = node_root(b);
    const Relation *relation = knowledge_of(conditions, node_root(a))->relations;
    for (int i = 0; relation && i < MAX_RELATIONS; i++, relation = relation->older)
        if (relation->other == other && (relation->test | 1) == (test | 1))
            return relation->test == test ? TRUTH_ALWAYS : TRUTH_NEVER;
    return TRUTH_UNKNOWN;
}

Truth conditions_decide(const Conditions *conditions, Test test, Node *a, Node *b)
{
    Node a_view, b_view;
    Node *x = view_here(conditions, &a, &a_view), *y = view_here(conditions, &b, &b_view);
    Truth truth = test_decide(conditions->graph, test, x, y);
    if (truth != TRUTH_UNKNOWN)
        return truth;
    return kind_is_integer(a->kind) ? decide_order(conditions, test, x, y)
                                    : decide_by_same_test(conditions, test, a, b);
}
