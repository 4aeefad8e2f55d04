/* parser.h - what the parser's files share.
 *
 * The parser runs each region once, in order, with nodes in place of values. Nodes are folded and
 * numbered as they are made, so each block's dominator is set when the block is made. A path that
 * has ended leaves the parser in an unreachable block, where the rest of an instruction is
 * harmless.
 */
#pragma once

#include "jit/compilation.h"
#include "jit/parse/flow.h"
#include "jit/saved/observed.h"
#include "jit/saved/witness.h"

/* A path that waits to be joined with others: its unended block, and the value it brings. */
typedef struct {
    Block *block;
    Node *value;
} Path;

typedef VECTOR(Path) Paths;

typedef struct Arrival Arrival;
typedef struct View View;

typedef struct {
    Arrival *arrivals; /* the jumps that wait for it to be parsed */
    Block *header;     /* of a loop, once parsed */
    Node **values;     /* a loop's, at its header */
} RegionEntry;

/* One activation: the method being compiled, or one that is being inlined. */
typedef struct Scope {
    struct Scope *caller;
    State *caller_state;
    Method *method;
    const Flow *flow;
    uint32_t depth;
    RegionEntry *entries; /* by region */
    const Region *region;
    Instruction instruction;

    Node **values; /* the locals, then the stack, then the locks */
    Node **stack, **locks;
    uint32_t stack_count, lock_count;

    /* An instruction pushes nothing until it can no longer deoptimize, so what it has popped is
     * still there. */
    uint32_t stack_count_before;
    State *state_before; /* made on demand */

    bool profiled;
    float count; /* how often the interpreter came here */
    float scale; /* from a count to runs for each entry of the whole compilation */

    uint32_t way;      /* a hash of the calls that lead here */
    const View *views; /* the outermost first */

    Paths returns, throws; /* out of an inlined method */
} Scope;

typedef struct Refinement Refinement;
typedef struct Numbered Numbered;

typedef struct {
    Compilation *compilation;
    Graph *graph;
    Arena *arena;
    Block *block;
    Scope *scope;
    PointerMap flows;                 /* by Method */
    PointerMap findings;              /* by Method */
    PointerMap aliases;               /* by Field */
    PointerMap trust;                 /* by Field: see field_is_trusted */
    PointerMap type_classes;          /* by a descriptor's address: its Class, or NULL */
    VECTOR(Refinement *) refinements; /* by the id of a root: the newest */
    Numbered **numbered;
    uint32_t numbered_count, numbered_mask;
    bool held_back; /* a later, thorough compilation may inline more */
} Parser;

/* ---- Making nodes (builder.c) ---- */

static inline bool is_alive(const Parser *p)
{
    return !p->block->unreachable;
}

static inline Node *int_constant(Parser *p, int32_t value)
{
    return graph_constant(p->graph, KIND_I32, value);
}

static inline Node *null_constant(Parser *p)
{
    return graph_constant(p->graph, KIND_REF, 0);
}

/* The value, with all that has been learned of it on the way here. */
Node *refined(Parser *p, Node *value);

/* Appends a node as it is. */
Node *append(Parser *p, Node *node);
/* Folds and numbers a pure node or a guard, and appends it if it is still needed. */
Node *emit(Parser *p, Node *node);
Node *emit_unary(Parser *p, Operation op, Kind kind, Node *a);
/* The result is of the kind of `a`. */
Node *emit_binary(Parser *p, Operation op, Node *a, Node *b);
Node *emit_select(Parser *p, Test test, Node *a, Node *b, Node *if_true, Node *if_false);
/* One if the test holds, or zero. */
Node *emit_test(Parser *p, Test test, Node *a, Node *b);
/* A copy of the value that keeps its users from rising above this place. */
Node *emit_pinned(Parser *p, Node *value);
/* Brings an int into the range of a field's or a result's type. */
Node *emit_narrowed(Parser *p, JavaType type, Node *value);

typedef struct {
    Node *base;
    Node *index; /* or NULL */
    MemoryAccess access;
    Alias alias;
} Address;

/* An operation on memory, with as many of the two values as it takes. */
Node *emit_access(Parser *p, Operation op, Kind kind, Address address, Node *value, Node *expected);
Node *emit_load(Parser *p, Address address);
void emit_store(Parser *p, Address address, Node *value);
/* Reads what never changes: metadata, or a field that the VM set when it made the object. */
Node *emit_fixed_load(Parser *p, Kind kind, JavaType type, Node *base, size_t offset);

/* Notes what a load of the address gives from here on, whatever happens to memory. */
void remember_load(Parser *p, Address address, Node *value);
Node *remembered_load(Parser *p, Address address);

/* The state in which the instruction runs again, and the one within its call. */
State *state_before(Parser *p);
State *state_in_call(Parser *p);
/* The scope's values as they are now, as the state before the instruction at `bci`. */
State *state_at(Parser *p, uint32_t bci);

bool may_speculate(const Parser *p, DeoptReason reason);
/* Returns `a`, refined. */
Node *emit_guard(Parser *p, Test test, Node *a, Node *b, DeoptReason reason);
void emit_deoptimize(Parser *p, DeoptReason reason);

#define NEARLY_ALWAYS 0.9999f

/* Goes on where the test holds, and returns the block where it does not. */
Block *emit_branch(Parser *p, Test test, Node *a, Node *b, float probability);
/* Ends the block with a node that has no successors. */
void emit_end(Parser *p, Node *last);
/* Makes a successor of a block that has been ended. */
Block *new_successor(Parser *p, Block *from, uint32_t index, float probability);
/* Leaves the current block, which someone else will end. */
void abandon_block(Parser *p);

/* Adds the current path to `paths`, unless it is dead, and leaves it. `value` may be NULL. */
void add_path(Parser *p, Paths *paths, Node *value);
/* Goes on where the paths meet, and returns their value, which is of that kind. */
Node *join_paths(Parser *p, const Paths *paths, Kind kind);
/* The halves of join_paths. The second takes a value for each predecessor of the current block. */
void join_blocks(Parser *p, const Paths *paths);
Node *join_values(Parser *p, const Paths *paths);

void fail(Parser *p, const char *why);

/* ---- The operand stack ---- */

static inline void push(Parser *p, Node *value)
{
    Scope *scope = p->scope;
    scope->stack[scope->stack_count++] = value;
    if (kind_slots(value->kind) == 2)
        scope->stack[scope->stack_count++] = NULL;
}

/* Pops one value, of either size. */
static inline Node *pop(Parser *p)
{
    Scope *scope = p->scope;
    Node *value = scope->stack[--scope->stack_count];
    return refined(p, value ? value : scope->stack[--scope->stack_count]);
}

/* ---- Scopes and jumps (scopes.c) ---- */

const Flow *flow_of(Parser *p, Method *method);

/* Parses `method` in place of the current instruction's call, and adds its returns to `results`. */
void parse_inlined(Parser *p, Method *method, Node **arguments, uint32_t count, float frequency,
                   Paths *results);

/* Makes the instruction at `bci` the current one. */
void begin_instruction(Parser *p, uint32_t bci);
/* The next instruction, unless a block starts there; otherwise a nop. */
Instruction peek_instruction(const Parser *p);

void jump_to(Parser *p, uint32_t bci, float count);
void parse_return(Parser *p, Node *value);
void parse_monitor_enter(Parser *p, Node *object);
void parse_monitor_exit(Parser *p, Node *object);
/* Releases the lock of a synchronized method. */
void leave_method(Parser *p);

/* ---- Counts (counting.c) ---- */

/* Offsets are from the code's counter, which starts its survey. */
Address counter_address(Parser *p, size_t offset);
/* Only quick code counts. */
void emit_count(Parser *p, size_t offset);
/* Weighs the counts in the analyzed graph, or removes them if nothing was held back. */
void settle_counts(Parser *p);

/* ---- Profiles of inlined instructions (contexts.c) ---- */

/* Of a scope that has just been made. */
void open_context(Parser *p);
/* What has been seen at that instruction, through the longest chain of these calls; or NULL. */
const Finding *finding_in_context(const Parser *p, uint32_t bci, bool is_of_receivers);
/* Returns the probe's offset, or zero if the instruction is not worth one. */
uint32_t add_probe(Parser *p, uint32_t bci, bool is_of_receivers);
/* Before a call that may be dispatched. The classes, which may be NULL, are known to be frequent.
 */
void emit_receiver_probe(Parser *p, Node *receiver, Class *const known[2]);

/* ---- Branches (branches.c) ---- */

void parse_if(Parser *p);
void parse_switch(Parser *p);
/* lcmp and its kin. */
void parse_comparison(Parser *p);

/* Ends an instruction that gives the value of these paths. If a branch comes next, each path takes
 * it by itself, which often decides it. */
void push_result(Parser *p, const Paths *paths, Kind kind);

/* ---- Exceptions (exceptions.c) ---- */

/* The exception is not null. */
void parse_throw(Parser *p, Node *exception);

/* Appends a CALL or CALL_HELPER, and deals with what it may throw. */
Node *emit_throwing(Parser *p, Node *call);

/* A helper's node, not yet appended, that resumes before the instruction. */
Node *new_helper_call(Parser *p, Helper helper, Kind kind, Node **arguments, uint32_t count);

/* An instruction's own check, which returns `a` refined. It is a guard until it has failed, and
 * then a branch to code that throws what `thrower` makes of `a` and `b`. */
Node *emit_check(Parser *p, Test test, Node *a, Node *b, DeoptReason reason, Helper thrower);
Node *emit_null_check(Parser *p, Node *object);

/* ---- Instructions (instructions.c, objects.c, constants.c) ---- */

void parse_instruction(Parser *p);

void parse_constant(Parser *p);
void parse_field_access(Parser *p);
void parse_array_load(Parser *p);
void parse_array_store(Parser *p);
void parse_allocation(Parser *p);
void parse_type_test(Parser *p);

Alias alias_of_field(Parser *p, const Field *field);
Alias alias_of_array(JavaType element);
Address element_address(JavaType type, Node *array, Node *index);
Node *emit_field_load(Parser *p, const Field *field, Node *object);
/* The field of the box that a method such as Integer.valueOf(int) gives; NULL for other methods. */
const Field *field_boxed_by(const Method *method);
/* Returns the box, whose field is known from here on to hold `value`. */
Node *emit_known_box(Parser *p, const Field *field, Node *box, Node *value);
Node *emit_new(Parser *p, Class *cls);
/* The length is not negative. */
Node *emit_new_array(Parser *p, Class *cls, Node *length);
/* Adds the outcome of instanceof to `results`. */
void emit_instance_test(Parser *p, Node *object, Node *cls, Paths *results);
void emit_initialization_check(Parser *p, Class *cls);

/* What a descriptor written in `from` promises of a value. */
Facts facts_of_descriptor(Parser *p, const Class *from, const char *descriptor);

/* The object that a node is the constant of, or null. */
Ref constant_object(Parser *p, Node *node);
Node *constant_of_value(Parser *p, JavaType type, Slot value);
/* The cell never changes again, and lives as long as the code does. */
Node *constant_in_cell(Parser *p, Cell cell);
/* These return NULL unless the load will always give the same. */
Node *constant_length(Parser *p, Node *array);
Node *constant_field(Parser *p, const Field *field, Node *object);
Node *constant_element(Parser *p, JavaType type, Node *array, Node *index);
/* Whether a final field keeps the value that its constructor gave it. */
bool field_is_trusted(Parser *p, const Field *field);

/* ---- Calls (calls.c, inlining.c, intrinsics.c, unsafe.c) ---- */

typedef struct {
    Method *target;
    Node **arguments; /* one for each value, the receiver first */
    uint32_t count;
    Kind kind;
    const char *descriptor; /* of the result */
    float frequency;        /* for each entry of the whole compilation */
    bool through_handle;    /* so the instruction's profile is of something else */
    Paths results;
} Call;

void parse_invoke(Parser *p);

/* Each of these leaves its paths in `results`. The receiver has been checked for null. */
void emit_direct_call(Parser *p, Call *call);
/* Calls a Method that need not be constant, and nothing else. */
void emit_real_call(Parser *p, Call *call, Node *method);
/* Selects by the receiver's class, which is `declared` or below it. */
void emit_virtual_call(Parser *p, Call *call, Class *declared);

bool should_inline(Parser *p, const Call *call);

/* These return false, having emitted nothing, if the call must be made in the usual way. */
bool expand_intrinsic(Parser *p, Call *call);
bool expand_unsafe_access(Parser *p, Call *call);
bool expand_handle_call(Parser *p, Call *call);
bool expand_array_copy(Parser *p, Call *call);
bool expand_array_clone(Parser *p, Call *call);

/* These settle some calls of a comparison of Latin-1 texts, and go on where the rest are (texts.c).
 */
void expand_short_equality(Parser *p, Call *call);
void expand_early_difference(Parser *p, Call *call);

/* May change the call of a constructor to one that makes more room (concatenation.c). */
void presize_builder(Parser *p, Call *call);
