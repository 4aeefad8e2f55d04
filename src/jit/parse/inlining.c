/* inlining.c - which calls are inlined.
 *
 * The more often a call runs, the larger the method that is worth inlining there; and the larger
 * the graph has grown, the smaller.
 */
#include "jit/history.h"
#include "jit/parse.h"
#include "jit/parse/parser.h"
#include "model/vm.h"

/* Sizes are bytes of bytecode. */
enum {
    TRIVIAL_SIZE = 12, /* no larger than the call it replaces */
    SMALL_SIZE = 40,
    WARM_SIZE = 100,
    HOT_SIZE = 330,
    LARGE_CODE_SIZE = 2500, /* of machine code: the callee is better called than copied */
    MAX_DEPTH = 14,
    MAX_FORCED_DEPTH = 80,
    MAX_RECURSION = 1,
    FEWEST_INVOCATIONS = 20,
    QUICK_NODE_BUDGET = 1000,
    NODE_BUDGET = 5000,
    SMALL_NODE_BUDGET = 9000,
    FORCED_NODE_BUDGET = 30000,
};

/* Frequencies are calls for each entry of the method being compiled. */
#define COLD_FREQUENCY 0.01f
#define WARM_FREQUENCY 0.1f
#define HOT_FREQUENCY 0.4f
#define LOOP_FREQUENCY 4.0f

/* AccessController finds the privileged context in the locals of an interpreted frame. */
bool method_can_be_parsed(const Method *method)
{
    return method->info && method->info->code_length > 0 && !(method->flags & METHOD_FAILS) &&
           method->intrinsic != INTRINSIC_objectInit &&
           (strcmp(method->name, "executePrivileged") != 0 ||
            strcmp(method->owner->name, "java/security/AccessController") != 0);
}

static bool can_inline(const Method *method)
{
    return method_can_be_parsed(method) && !(method->flags & METHOD_DONT_INLINE) &&
           LOAD_RELAXED(&method->owner->state) >= CLASS_LINKED &&
           !history_peek(method)->not_compilable;
}

static bool is_adapter(const Method *method)
{
    return method->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM | METHOD_HIDDEN);
}

/* Adapters count towards neither depth nor recursion: they are shared, and fold away. */
static bool is_too_deep(const Parser *p, const Method *method)
{
    uint32_t depth = 0, recursion = 0;
    for (const Scope *scope = p->scope; scope; scope = scope->caller) {
        depth += !is_adapter(scope->method);
        recursion += scope->method == method;
    }
    return depth > MAX_DEPTH || recursion > MAX_RECURSION;
}

static uint32_t thorough_size_limit(const Parser *p, const Call *call)
{
    /* What was parsed earlier must leave room for the calls in a loop. */
    uint32_t nodes = p->graph->node_count / (call->frequency >= LOOP_FREQUENCY ? 2 : 1);
    if (nodes > SMALL_NODE_BUDGET || call->frequency < COLD_FREQUENCY)
        return TRIVIAL_SIZE;
    if (nodes > NODE_BUDGET || call->frequency < WARM_FREQUENCY ||
        history_peek(call->target)->code_size > LARGE_CODE_SIZE)
        return SMALL_SIZE;
    return call->frequency < HOT_FREQUENCY ? WARM_SIZE : HOT_SIZE;
}

static uint32_t quick_size_limit(const Parser *p, const Call *call)
{
    bool is_cold = call->frequency < WARM_FREQUENCY;
    return is_cold || p->graph->node_count > QUICK_NODE_BUDGET ? TRIVIAL_SIZE : SMALL_SIZE;
}

/* Such a method is mostly a lazy initializer, however likely the call seems from here. */
static bool has_hardly_run(const Method *method)
{
    uint64_t enough = options.compile_early ? 1 : FEWEST_INVOCATIONS;
    return !method->intrinsic && observed_invocations(method) < enough;
}

static bool is_worthwhile(Parser *p, const Call *call)
{
    const Method *method = call->target;
    if (p->scope->depth >= MAX_FORCED_DEPTH || p->graph->node_count > FORCED_NODE_BUDGET)
        return false;
    if (method->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM))
        return true;
    if (method->name[0] == '<' && class_is_subtype(method->owner, vm->throwable_class))
        return false;
    uint32_t size = method->info->code_length;
    if (size > thorough_size_limit(p, call) || is_too_deep(p, method))
        return false;
    bool holds_back = (size > TRIVIAL_SIZE && has_hardly_run(method)) ||
                      (p->compilation->effort == EFFORT_QUICK && size > quick_size_limit(p, call));
    p->held_back |= holds_back;
    return !holds_back;
}

bool should_inline(Parser *p, const Call *call)
{
    return can_inline(call->target) && is_worthwhile(p, call) && !flow_of(p, call->target)->failure;
}
