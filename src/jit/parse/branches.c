/* branches.c - conditional branches and switches, pruned and weighted by the profile. */
#include "jit/parse/parser.h"

enum { MAX_THREADED_PATHS = 12 };

static bool is_zero_test(Opcode opcode)
{
    return opcode >= OP_ifeq && opcode <= OP_ifle;
}

/* For the opcodes that come in the order eq, ne, lt, ge, gt, le. */
static Test test_at(uint32_t position)
{
    return (Test)(TEST_EQ + position);
}

/* The passes find a loop's bounds in the branch that leaves it, so that one stays a branch. */
static bool controls_loop(const Scope *scope, uint32_t pruned_bci, uint32_t kept_bci)
{
    const FlowBlock *block = scope->region->block, *loop = block->loop;
    return loop && (loop == block || loop->start == kept_bci) &&
           !flow_loop_contains(loop, scope->flow->block_at[pruned_bci]);
}

static void prune(Parser *p, Test kept, Node *a, Node *b, uint32_t kept_bci, uint32_t pruned_bci)
{
    if (controls_loop(p->scope, pruned_bci, kept_bci)) {
        Block *exit = emit_branch(p, kept, a, b, NEARLY_ALWAYS), *rest = p->block;
        p->block = exit;
        emit_deoptimize(p, REASON_UNREACHED);
        p->block = rest;
    } else {
        emit_guard(p, kept, a, b, REASON_UNREACHED);
    }
    jump_to(p, kept_bci, p->scope->count);
}

/* If only one value of the operand fails the guard, its state names that. So the result of an
 * instanceof or the like need not be kept just for deoptimizing. */
static void settle_operand(Parser *p, Test failing, Node *operand)
{
    Scope *scope = p->scope;
    Facts facts = facts_after_test(p->graph, failing, operand, int_constant(p, 0));
    if (facts.min == facts.max) {
        scope->stack[scope->stack_count] = int_constant(p, (int32_t)facts.min);
        scope->state_before = NULL;
    }
}

/* One that has led to a wrong guess is out of date, and the interpreter has seen more since. */
static const Finding *trusted_finding(const Parser *p, uint32_t bci)
{
    const Finding *finding = finding_in_context(p, bci, false);
    bool is_one_sided = finding && (finding->branch.taken == 0 || finding->branch.not_taken == 0);
    return is_one_sided && !may_speculate(p, REASON_UNREACHED) ? NULL : finding;
}

/* A count in a loop would keep it from being optimized. */
static void fork_on(Parser *p, Instruction branch, Test test, Node *a, Node *b, float probability)
{
    const Scope *scope = p->scope;
    uint32_t probe = scope->region->block->loop ? 0 : add_probe(p, branch.bci, false);
    Block *otherwise = emit_branch(p, test, a, b, probability);
    if (probe)
        emit_count(p, probe + offsetof(BranchProbe, counts.taken));
    jump_to(p, (uint32_t)branch.target, scope->count * probability);
    p->block = otherwise;
    if (probe)
        emit_count(p, probe + offsetof(BranchProbe, counts.not_taken));
    jump_to(p, branch.bci + branch.length, scope->count * (1 - probability));
}

/* `branch` is the current instruction, or the one after it that has been fused with it. */
static void branch_on(Parser *p, Instruction branch, Test test, Node *a, Node *b)
{
    Scope *scope = p->scope;
    uint32_t target = (uint32_t)branch.target, next = branch.bci + branch.length;
    Node *operand = is_zero_test(scope->instruction.opcode) ? a : NULL;
    Test jumps = test;
    test_simplify(p->graph, &test, &a, &b);
    a = refined(p, a);
    BranchProfile profile =
        scope->profiled ? observed_branch(scope->method, branch.bci) : (BranchProfile){0};
    float taken = (float)profile.taken, not_taken = (float)profile.not_taken;
    float total = taken + not_taken;
    Truth truth = test_decide(p->graph, test, a, b);
    const Finding *finding = truth == TRUTH_UNKNOWN ? trusted_finding(p, branch.bci) : NULL;
    if (finding) {
        taken = (float)finding->branch.taken;
        not_taken = (float)finding->branch.not_taken;
        total = taken + not_taken;
    } else if (total > 0) {
        scope->count = total;
    }

    if (truth != TRUTH_UNKNOWN) {
        jump_to(p, truth == TRUTH_ALWAYS ? target : next, scope->count);
    } else if (total >= compilation_evidence(p->compilation) && (taken == 0 || not_taken == 0) &&
               may_speculate(p, REASON_UNREACHED)) {
        if (operand)
            settle_operand(p, taken == 0 ? jumps : test_negated(jumps), operand);
        if (taken == 0)
            prune(p, test_negated(test), a, b, next, target);
        else
            prune(p, test, a, b, target, next);
    } else {
        fork_on(p, branch, test, a, b, (taken + 0.5f) / (total + 1));
    }
}

void parse_if(Parser *p)
{
    Instruction branch = p->scope->instruction;
    Opcode opcode = branch.opcode;
    if (is_zero_test(opcode)) {
        branch_on(p, branch, test_at(opcode - OP_ifeq), pop(p), int_constant(p, 0));
    } else if (opcode == OP_ifnull || opcode == OP_ifnonnull) {
        branch_on(p, branch, test_at(opcode - OP_ifnull), pop(p), null_constant(p));
    } else {
        Node *b = pop(p), *a = pop(p);
        branch_on(p, branch,
                  test_at(opcode - (opcode >= OP_if_acmpeq ? OP_if_acmpeq : OP_if_icmpeq)), a, b);
    }
}

/* The test of two operands that says `test` of their comparison's result and zero. */
static Test test_of_comparison(Opcode comparison, Test test)
{
    bool nan_is_less = comparison == OP_fcmpl || comparison == OP_dcmpl;
    bool nan_is_greater = comparison == OP_fcmpg || comparison == OP_dcmpg;
    if (nan_is_less && (test == TEST_LT || test == TEST_NOT_LT))
        return test == TEST_LT ? TEST_NOT_GE : TEST_GE;
    if (nan_is_greater && (test == TEST_GT || test == TEST_NOT_GT))
        return test == TEST_GT ? TEST_NOT_LE : TEST_LE;
    return test;
}

void parse_comparison(Parser *p)
{
    Opcode opcode = p->scope->instruction.opcode;
    Node *b = pop(p), *a = pop(p);
    Instruction next = peek_instruction(p);
    if (is_zero_test(next.opcode)) {
        branch_on(p, next, test_of_comparison(opcode, test_at(next.opcode - OP_ifeq)), a, b);
        return;
    }
    Node *not_less = emit_test(p, test_of_comparison(opcode, TEST_GT), a, b);
    push(p,
         emit_select(p, test_of_comparison(opcode, TEST_LT), a, b, int_constant(p, -1), not_less));
}

static bool is_worth_threading(const Paths *paths, Opcode next)
{
    if (paths->count < 2 || paths->count > MAX_THREADED_PATHS ||
        !(is_zero_test(next) || next == OP_ifnull || next == OP_ifnonnull || next == OP_ireturn))
        return false;
    VECTOR_FOR_EACH(path, paths)
        if (path->value->op == IR_CONSTANT)
            return true;
    return false;
}

void push_result(Parser *p, const Paths *paths, Kind kind)
{
    Instruction next = peek_instruction(p);
    if (kind == KIND_VOID || !is_worth_threading(paths, next.opcode)) {
        Node *value = join_paths(p, paths, kind);
        if (value)
            push(p, value);
        return;
    }
    VECTOR_FOR_EACH(path, paths) {
        p->block = path->block;
        push(p, path->value);
        begin_instruction(p, next.bci);
        parse_instruction(p);
    }
}

/* ---- Switches ---- */

enum { PRUNED = UINT32_MAX };

/* The cases that lead to one place. */
typedef struct {
    uint32_t bci; /* or PRUNED */
    float count;
} Way;

typedef struct {
    VECTOR(Way) ways;
    uint32_t *numbers; /* by block, and one more for PRUNED: its way's index plus one */
} Ways;

static uint32_t way_to(Parser *p, Ways *all, uint32_t bci, float count)
{
    const Flow *flow = p->scope->flow;
    uint32_t *number =
        &all->numbers[bci == PRUNED ? flow->blocks.count : flow->block_at[bci]->index];
    if (!*number) {
        VECTOR_PUSH_IN(p->arena, &all->ways, (Way){bci, count});
        *number = all->ways.count;
    }
    return *number - 1;
}

/* Returns the counts by block, and their sum in `total`. Position 0 is the default. */
static float *count_targets(Parser *p, const Instruction *instruction, float *total)
{
    const Scope *scope = p->scope;
    float *counts = ARENA_ARRAY(p->arena, float, scope->flow->blocks.count);
    for (uint32_t i = 0; scope->profiled && i <= instruction->case_count; i++) {
        float count = (float)observed_switch_case(scope->method, instruction->bci, (int32_t)i - 1);
        counts[scope->flow->block_at[instruction_target(instruction, i)]->index] += count;
        *total += count;
    }
    return counts;
}

static uint32_t known_target(const Instruction *instruction, int64_t key)
{
    for (uint32_t i = 0; i < instruction->case_count; i++)
        if (switch_key(instruction, i) == key)
            return (uint32_t)switch_target(instruction, i);
    return (uint32_t)instruction->target;
}

static void follow_way(Parser *p, Way way, float count)
{
    if (way.bci == PRUNED)
        emit_deoptimize(p, REASON_UNREACHED);
    else
        jump_to(p, way.bci, count);
}

void parse_switch(Parser *p)
{
    Scope *scope = p->scope;
    const Instruction *instruction = &scope->instruction;
    Node *key = pop(p);
    if (node_is_known(key)) {
        jump_to(p, known_target(instruction, key->facts.min), scope->count);
        return;
    }

    float total = 0;
    float *counts = count_targets(p, instruction, &total);
    bool prunes = total >= compilation_evidence(p->compilation) * (float)instruction->case_count &&
                  total > 0 && may_speculate(p, REASON_UNREACHED);
    Ways all = {.numbers = ARENA_ARRAY(p->arena, uint32_t, scope->flow->blocks.count + 1)};
    SwitchCases *cases =
        arena_alloc(p->arena, sizeof(SwitchCases) + instruction->case_count * sizeof(SwitchCase));
    for (uint32_t i = 0; i <= instruction->case_count; i++) {
        uint32_t bci = (uint32_t)instruction_target(instruction, i);
        float count = counts[scope->flow->block_at[bci]->index];
        uint32_t way = way_to(p, &all, prunes && count == 0 ? PRUNED : bci, count);
        if (way != 0)
            cases->items[cases->count++] = (SwitchCase){switch_key(instruction, i - 1), way};
    }
    if (total > 0)
        scope->count = total;
    if (all.ways.count == 1) {
        follow_way(p, all.ways.items[0], scope->count);
        return;
    }

    Block *from = p->block;
    Node *node = node_new_unary(p->graph, IR_SWITCH, KIND_VOID, key);
    node->cases = cases;
    block_end(p->graph, from, node, all.ways.count);
    for (uint32_t i = 0; i < all.ways.count; i++) {
        Way way = all.ways.items[i];
        float probability = (way.count + 0.1f) / (total + 0.1f * (float)all.ways.count);
        p->block = new_successor(p, from, i, probability);
        follow_way(p, way, scope->count * probability);
    }
}
