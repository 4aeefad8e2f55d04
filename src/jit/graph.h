/* graph.h - the compiler's program: SSA nodes, in order, in basic blocks.
 *
 * Invariants (graph_check tests them)
 *   1. A definition dominates its uses, those by states included, and loops are reducible.
 *   2. A block with several successors is the only predecessor of each, and they have no phis.
 *   3. A node that is safe only after a check takes the GUARD or REFINE as an input. So a pure node
 *      or a load may move to wherever its inputs are available, memory permitting.
 *   4. Stores keep their order, which is what publishes final fields safely.
 *
 * Nodes do not list their users. node_replace leaves a forwarding pointer, which
 * node_resolve_inputs follows for one node and graph_sweep for all. Everything lives in the
 * compilation's arena, and nothing here touches the Java heap.
 */
#pragma once

#include "base/vector.h"
#include "jit/operations.h"
#include "model/class.h"

typedef struct Block Block;
typedef struct Compilation Compilation;
typedef struct Loop Loop;
typedef struct Node Node;

typedef enum __attribute__((packed)) {
    KIND_VOID,
    KIND_I32,
    KIND_I64,
    KIND_F32,
    KIND_F64,
    KIND_REF,  /* a Ref, which the collector updates */
    KIND_META, /* a Meta32, which is also an address */
    KIND_V128, /* vectors */
    KIND_V256,
} Kind;

/* What holds of a value wherever it is available. */
typedef union {
    struct { /* I32 and I64 */
        int64_t min, max;
    };
    struct {        /* REF */
        Class *cls; /* it is null or an instance of this; NULL if nothing is known */
        bool exact; /* and not of a subclass */
        bool non_null;
        bool is_null;
    };
} Facts;

/* Accesses of different alias classes never overlap, unless one is ALIAS_ANY. Within an array's
 * class they may overlap partly, if their types differ. */
typedef uint16_t Alias;
enum {
    ALIAS_NONE,    /* memory that never changes once it can be read; a call that writes nothing */
    ALIAS_ANY,     /* anything at all */
    ALIAS_COUNTER, /* quick code's own */
    ALIAS_THREAD,  /* the running Thread's record */
    ALIAS_ARRAYS,  /* plus the elements' JavaType; boolean arrays count as byte arrays */
    ALIAS_FIELDS = ALIAS_ARRAYS + TYPE_COUNT, /* and up: one for each field */
};

/* Any access but a plain one is made exactly as often as written. From ACQUIRE up, no later load
 * may be answered by an earlier access. A VOLATILE store or fence orders later loads too. */
typedef enum __attribute__((packed)) {
    ORDER_PLAIN,
    ORDER_OPAQUE,
    ORDER_RELEASE,
    ORDER_ACQUIRE,
    ORDER_VOLATILE,
} MemoryOrder;

typedef struct {
    int32_t offset;
    JavaType type; /* a META is read as TYPE_INT, and TYPE_BOOLEAN is an unsigned byte */
    uint8_t scale; /* 0 to 3 */
    MemoryOrder order;
} MemoryAccess;

/* Why compiled code gave up. A speculation that has failed at a place is not made there again. */
#define DEOPT_REASONS(X)                                                                \
    X(INVALIDATED) /* a dependency broke: the code was at no fault */                   \
    X(UNREACHED)   /* a path that had never been taken */                               \
    X(UNRESOLVED)  /* an entry that was not resolved, or a class not yet initialized */ \
    X(EXCEPTION)   /* thrown at a node with NODE_DEOPTIMIZES_ON_THROW */                \
    X(NULL_CHECK)  /* the next five stand for the exceptions of instructions */         \
    X(BOUNDS_CHECK)                                                                     \
    X(ZERO_CHECK)                                                                       \
    X(CAST_CHECK)                                                                       \
    X(SIZE_CHECK)                                                                       \
    X(TYPE_PROFILE)   /* a class, or a null, that had not been seen */                  \
    X(INTRINSIC)      /* arguments that an expansion does not cover */                  \
    X(LOOP_PREDICATE) /* a check that was moved out of a loop */                        \
    X(LOOP_RANGE)     /* a range check made once for a whole loop */                    \
    X(LOOP_LIMIT)     /* a loop's counter might overflow */                             \
    X(FAULT)          /* an access outside the heap, which has a state for this */      \
    X(STRESS)

#define AS_ENUM(name) REASON_##name,
typedef enum __attribute__((packed)) { DEOPT_REASONS(AS_ENUM) REASON_COUNT } DeoptReason;
#undef AS_ENUM

/* An object that was never allocated, to be made if the frame is deoptimized. */
typedef struct {
    uint32_t offset;
    JavaType type;
    Node *value; /* may be a VIRTUAL */
} VirtualField;

/* A box from valueOf has two fields: at this offset the array of shared boxes, and then its value.
 * It is made only if that array, which starts at -128 or for a char at 0, has none for the value.
 */
enum { BOX_CACHE_OFFSET = 0 };

typedef struct VirtualObject {
    struct VirtualObject *next;
    Node *name; /* its VIRTUAL */
    Class *cls;
    int32_t length; /* of an array */
    uint32_t field_count;
    VirtualField fields[]; /* the rest are zero */
} VirtualObject;

/* One activation as the interpreter would have it (interp/crossing.h). States are shared, between
 * nodes and as callers, so a pass changes a copy unless the change is right for every user.
 *
 * If a node's state is `in_call`, the frame resumes with the node's result or exception. Otherwise
 * it runs the instruction at `bci` afresh, dropping any result, or throws the exception from it. */
typedef struct State {
    struct State *caller; /* which is always in_call */
    Method *method;
    VirtualObject *objects; /* in a node's own state: every VIRTUAL that the whole chain reaches */
    uint32_t bci;
    uint32_t mark;         /* scratch, for graph_new_mark */
    uint32_t elided_locks; /* bit i: lock i was not really taken, and deoptimizing must take it */
    uint16_t local_count, stack_count;
    uint8_t lock_count; /* oldest first; a synchronized method's own is lock 0 */
    bool in_call;
    /* Locals, then operands, then locked objects. NULL stands for a dead local, the second slot of
     * a long or double, and a lock other than the method's that was held before a loop was taken
     * over. */
    Node *values[];
} State;

typedef struct {
    int32_t key;
    uint32_t successor;
} SwitchCase;

typedef struct {
    uint32_t count;
    SwitchCase items[]; /* by rising key; several may share a successor */
} SwitchCases;

enum {
    /* Of a call with no TRY. Without this flag its exception just leaves the frame. NEW and
     * NEW_ARRAY always have it. */
    NODE_DEOPTIMIZES_ON_THROW = 1 << 0,
    NODE_NO_BARRIER = 1 << 1, /* a STORE whose card need not be marked */
    /* A REFINE that stands for nothing but its facts, so any value that has them may replace it. */
    NODE_ONLY_FACTS = 1 << 2,
    NODE_BOXES = 1 << 3,      /* the PHI of what Integer.valueOf, or one of its kin, returns */
    NODE_ONLY_MAKES = 1 << 4, /* a CALL_HELPER that need not be made if its result is not used */
};

struct Node {
    Operation op;
    Kind kind;
    Test test;
    uint8_t flags;
    uint32_t id; /* below the graph's node_count, for side tables */
    uint32_t input_count;
    uint32_t use_count; /* by inputs and states, as of the last graph_sweep */
    Node **inputs;
    Block *block; /* NULL if it floats, or has been removed */
    Node *previous, *next;
    Node *replacement;
    State *state;
    Facts facts;
    union {
        int64_t bits;
        uint32_t slot; /* in the compilation's table */
        uint32_t index;
        DeoptReason reason;
        MemoryAccess memory;
        SwitchCases *cases;
    };
    Alias alias;   /* what it reads or writes; ALIAS_ANY for calls, monitors and fences */
    JavaType lane; /* of a vector */
    Operation lane_op;
    uint32_t mark; /* scratch, for graph_new_mark */
};

typedef struct {
    Block *block;
    float probability;
} Edge;

struct Block {
    uint32_t id; /* below the graph's block_count; after graph_analyze, its place in `blocks` */
    Node *first, *last;
    VECTOR(Block *) predecessors;
    Edge *successors;
    uint32_t successor_count;
    bool unreachable; /* the parser's */

    /* From graph_analyze. */
    float frequency; /* how often it runs for each entry of the graph */
    Loop *loop;      /* the innermost that contains it, or NULL */
    Block *dominator;
    Block *ancestor; /* a farther dominator, which makes searches logarithmic */
    uint32_t depth;  /* in the dominator tree */
};

/* The header has just two predecessors: 0 is the preheader and 1 the latch, and both end in JUMP.
 * The loop's blocks are those with ids from the header's to the latch's. */
struct Loop {
    Block *header;
    Loop *parent;
    uint32_t depth; /* 1 if outermost */
    bool has_inner_loop;
};

typedef struct {
    Compilation *compilation;
    Arena *arena;
    Block *entry;
    uint32_t node_count, block_count, alias_count, mark;

    /* From graph_analyze. */
    VECTOR(Block *) blocks; /* the reachable ones, in a reverse postorder that keeps loops whole */
    VECTOR(Loop *) loops;   /* by their headers' order, so outer before inner */

    Node **constants; /* a hash set */
    uint32_t constant_count, constant_mask;
} Graph;

/* ---- Reading ---- */

#define FOR_EACH_BLOCK(block, graph)                                                          \
    for (Block **block##_at = (graph)->blocks.items, *block;                                  \
         block##_at < (graph)->blocks.items + (graph)->blocks.count && (block = *block##_at); \
         block##_at++)

/* The body may remove or replace `node`, and insert before it. */
#define FOR_EACH_NODE(node, block)                                                            \
    for (Node *node = (block)->first, *node##_next; node && (node##_next = node->next, true); \
         node = node##_next)

#define FOR_EACH_PHI(phi, block)                  \
    for (Node *phi = (block)->first, *phi##_next; \
         phi && phi->op == IR_PHI && (phi##_next = phi->next, true); phi = phi##_next)

static inline bool node_has(const Node *node, uint32_t any_of_flags)
{
    return operation_flags[node->op] & any_of_flags;
}

static inline bool operation_divides(Operation op)
{
    return op >= IR_DIV && op <= IR_UNSIGNED_REM;
}

static inline Node *node_resolved(Node *node)
{
    while (UNLIKELY(node->replacement))
        node = node->replacement;
    return node;
}

/* The value itself, under whatever refines it. */
static inline Node *node_root(Node *node)
{
    for (node = node_resolved(node); node_has(node, IR_REFINES);)
        node = node_resolved(node->inputs[0]);
    return node;
}

static inline bool node_is_constant(const Node *node, int64_t bits)
{
    return node->op == IR_CONSTANT && node->bits == bits;
}

static inline bool kind_is_integer(Kind kind)
{
    return kind == KIND_I32 || kind == KIND_I64;
}

static inline bool kind_is_float(Kind kind)
{
    return kind == KIND_F32 || kind == KIND_F64;
}

static inline bool kind_is_vector(Kind kind)
{
    return kind >= KIND_V128;
}

static inline uint32_t kind_slots(Kind kind)
{
    return kind == KIND_VOID ? 0 : kind == KIND_I64 || kind == KIND_F64 ? 2 : 1;
}

Kind kind_of_type(JavaType type);

static inline double constant_as_double(const Node *node)
{
    Slot value = {.j = node->bits};
    return node->kind == KIND_F32 ? value.f : value.d;
}

static inline uint32_t state_value_count(const State *state)
{
    return (uint32_t)state->local_count + state->stack_count + state->lock_count;
}

static inline Node **state_locks(State *state)
{
    return state->values + state->local_count + state->stack_count;
}

static inline Block *loop_preheader(const Loop *loop)
{
    return loop->header->predecessors.items[0];
}

static inline Block *loop_latch(const Loop *loop)
{
    return loop->header->predecessors.items[1];
}

/* `block` may be NULL, as a floating node's is. */
static inline bool loop_contains(const Loop *loop, const Block *block)
{
    return block && block->id >= loop->header->id && block->id <= loop_latch(loop)->id;
}

/* A block dominates itself. */
bool block_dominates(const Block *dominator, const Block *block);
Block *block_common_dominator(Block *a, Block *b);
uint32_t block_predecessor_index(const Block *block, const Block *predecessor);

/* Returns a number that no node's or state's `mark` holds yet. */
static inline uint32_t graph_new_mark(Graph *graph)
{
    return ++graph->mark;
}

/* ---- Editing (graph.c) ---- */

void graph_initialize(Graph *graph, Compilation *compilation, Arena *arena);

/* Equal constants are one node. See also compilation_class and its kin. */
Node *graph_constant(Graph *graph, Kind kind, int64_t bits);
Node *graph_floating(Graph *graph, Operation op, Kind kind, int64_t bits);

/* A node in no block yet, with NULL inputs and the weakest facts. */
Node *node_new(Graph *graph, Operation op, Kind kind, uint32_t input_count);
Node *node_new_unary(Graph *graph, Operation op, Kind kind, Node *a);
Node *node_new_binary(Graph *graph, Operation op, Kind kind, Node *a, Node *b);
/* A copy in no block, which has the same inputs and shares the state. */
Node *node_copy(Graph *graph, const Node *node);

void block_append(Block *block, Node *node);
void block_prepend(Block *block, Node *node);
void node_insert_before(Node *position, Node *node);
void node_remove(Node *node);
/* Removes `node`, if it is in a block, and forwards its uses. */
void node_replace(Node *node, Node *replacement);

static inline void node_resolve_inputs(Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        node->inputs[i] = node_resolved(node->inputs[i]);
}

void phi_add_input(Graph *graph, Node *phi, Node *input);

/* One level, which shares its caller and its virtual objects. */
State *state_copy(Graph *graph, const State *state);

Block *block_new(Graph *graph);
/* Appends a node that ends the block, and makes room for its successors. */
void block_end(Graph *graph, Block *block, Node *last, uint32_t successor_count);
/* Makes `from` the last predecessor of `to`, whose phis the caller extends. */
void block_link(Graph *graph, Block *from, uint32_t successor, Block *to, float probability);
void block_jump(Graph *graph, Block *from, Block *to);
/* Drops a predecessor and its phi inputs, keeping the others' order. */
void block_remove_predecessor(Block *block, uint32_t index);
/* Replaces the block's last node by a JUMP to that one of its successors. */
void block_keep_successor(Graph *graph, Block *block, uint32_t successor);
/* Ends the block at `node`, which with all after it is replaced by `last`, of no successors. */
void block_truncate(Graph *graph, Node *node, Node *last);
/* Joins a block that ends in a JUMP to its successor, which has no other predecessor. */
void block_absorb_successor(Block *block);
void block_set_dominator(Block *block, Block *dominator);

/* ---- Folding (fold.c, facts.c) ---- */

/* Returns a constant or an existing node that has the same value as `node`, or else `node` itself,
 * which may have been made simpler in place and has had its facts sharpened. It makes no node but
 * constants. A GUARD that must pass gives its input 0, or becomes a REFINE if that rests on where
 * it stands. For one that must fail, and for a BRANCH,
 * ask test_decide. The inputs are resolved. */
Node *node_fold(Graph *graph, Node *node);

/* A constant of KIND_F32 or KIND_F64. */
Node *graph_float(Graph *graph, Kind kind, double value);

/* Swaps the operands of a commutative operation or a comparison if only the first floats. */
void node_put_constant_last(Node *node);

typedef enum { TRUTH_UNKNOWN, TRUTH_ALWAYS, TRUTH_NEVER } Truth;

Truth test_decide(Graph *graph, Test test, Node *a, Node *b);

/* Rewrites a test as a simpler one that says the same, which may have other operands. */
void test_simplify(Graph *graph, Test *test, Node **a, Node **b);

/* For value numbering: the same operation on inputs with the same roots. States are ignored. */
uint32_t node_hash(const Node *node);
bool node_equals(const Node *a, const Node *b);

/* Whether the node is an integer that can have only one value. */
static inline bool node_is_known(const Node *node)
{
    return kind_is_integer(node->kind) && node->facts.min == node->facts.max;
}

/* What follows from the node's operation and its inputs' facts. */
Facts facts_infer(Graph *graph, Node *node);
bool facts_equal(Kind kind, Facts a, Facts b);
Facts facts_of_kind(Kind kind);
Facts facts_of_type(JavaType type);
/* Of null or an instance of `cls`, which may be NULL. */
Facts facts_of_class(Class *cls);
/* What holds of a value that has both. */
Facts facts_both(Kind kind, Facts a, Facts b);
/* What holds of `a` once the test is known to hold. */
Facts facts_after_test(Graph *graph, Test test, Node *a, Node *b);

/* ---- Whole graphs (analysis.c, sweep.c, print.c, check.c) ---- */

/* After any change of edges: drops unreachable blocks, joins a block to its only successor if that
 * has no other predecessor, gives loops their shape, and computes all that is marked as its own. */
void graph_analyze(Graph *graph);

/* Follows every replacement, removes phis that have one value and nodes that nothing needs, and
 * counts uses. The graph has been analyzed. */
void graph_sweep(Graph *graph);

/* The last step before the back end: every use names a root, no REFINE is left, and a GUARD is of
 * KIND_VOID. A root's facts are its own, so they may be weaker than what its uses relied on. */
void graph_drop_refinements(Graph *graph);

void graph_print(Text *out, const Graph *graph);
const char *operation_name(Operation op);
const char *deopt_reason_name(DeoptReason reason);

/* Fatal if an invariant is broken; `after` names the step. The graph is analyzed and swept. */
void graph_check(Graph *graph, const char *after);
