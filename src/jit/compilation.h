/* compilation.h - one compilation, and the steps that it goes through.
 *
 *     parse (RUNNING) -> optimize (SAFE) -> bind cells (RUNNING) -> generate (SAFE) -> install
 *
 * A SAFE step must not touch the heap, but it may read any Class or Method that the graph names:
 * those stay loaded until the compilation ends. Only one compilation runs at a time.
 */
#pragma once

#include "jit/graph.h"
#include "jit/pointer_map.h"
#include "model/handle.h"
#include "runtime/leaves.h"

/* C that compiled code calls with the anchor set. Slot k of its arguments is arguments[-k]; the
 * collector does not know of them. It fails by leaving an exception pending. */
typedef Slot (*Helper)(Thread *self, const Slot *arguments);

typedef enum {
    SLOT_CLASS,
    SLOT_METHOD,
    SLOT_COUNTER,
    SLOT_OBJECT,
    SLOT_HELPER,
    SLOT_LEAF
} SlotKind;

/* A slot of the compilation's table, which holds all that is particular to this run. Every class
 * that the code relies on has one, the owners of inlined methods included. While a frame of the
 * code exists, it keeps loaded those that are CLASS_UNLOADABLE. */
typedef struct {
    SlotKind kind;
    union {
        Class *cls;
        Method *method;
        uint32_t *counter;
        Helper helper;
        Leaf leaf;
        struct {
            Handle object;        /* until the compilation ends */
            Ref fixed;            /* the object, if it never moves; code may embed this */
            Cell cell;            /* otherwise, where code finds it; set before code is generated */
            uint8_t stable_depth; /* of an array: how many levels of its elements are @Stable */
            bool is_literal;      /* made from a class file alone, so none of the program's data */
            bool needs_cell;      /* while saved code is being bound */
        };
    };
} TableSlot;

typedef enum {
    DEPENDS_ON_ONE_TARGET, /* in every concrete subclass of `cls`, `method` selects `target` */
    DEPENDS_ON_CALL_SITE,  /* the CallSite in slot `site` has the target in slot `site_target` */
} DependencyKind;

typedef struct {
    DependencyKind kind;
    Class *cls;
    Method *method, *target;
    uint32_t site, site_target;
    uint32_t site_offset; /* of the field that holds the target */
} Dependency;

enum { NOT_A_LOOP = -1 };

/* Quick code inlines less, and counts how much it runs. */
typedef enum { EFFORT_QUICK, EFFORT_THOROUGH } Effort;

struct Compilation {
    Arena arena;
    Thread *thread;
    Method *method;
    int32_t loop_bci;       /* where the code takes over from the interpreter, or NOT_A_LOOP */
    uint32_t id;            /* counts from 1 */
    uint32_t redefinitions; /* how many there had been when it began */
    Effort effort;          /* the parser makes it thorough if being quick lost nothing */
    float work_per_count;   /* the nodes that run, as a share of all; zero if it has no counter */
    uint32_t *counter;      /* which starts its Survey, if it has probes */
    VECTOR(uint32_t) probe_keys;
    uint32_t probes_size;
    Graph graph;
    VECTOR(TableSlot) slots;
    PointerMap slot_numbers; /* from what a slot holds, objects apart, to its index plus one */
    VECTOR(Dependency) dependencies;
    VECTOR(const Field *) fields; /* by alias class, from ALIAS_FIELDS */
    uint32_t bytecode_size;       /* of all that was parsed */
    bool dump;                    /* -XX:DumpGraph names it */
    const char *failure;          /* why it was given up, or NULL */

    /* For saved code (saved/saved.h). */
    bool is_restored; /* so it has no graph */
    bool is_saveable;
    const char *spoiler; /* why it no longer is */
    VECTOR(struct Question) questions;
    VECTOR(Method *) parsed;
    PointerMap asked; /* both of those, so that none is listed twice */
};

/* Constants, which have their slots. */
Node *compilation_class(Compilation *compilation, Class *cls);
Node *compilation_method(Compilation *compilation, Method *method);
Node *compilation_counter(Compilation *compilation);
/* The caller is RUNNING. */
Node *compilation_object(Compilation *compilation, Ref object);
/* The slot of a Helper or a Leaf. */
uint32_t compilation_function(Compilation *compilation, TableSlot function);

/* Keeps a class loaded until the compilation ends. The caller is RUNNING. */
void compilation_hold(Compilation *compilation, Class *cls);

static inline const TableSlot *node_slot(const Graph *graph, const Node *node)
{
    return &graph->compilation->slots.items[node->slot];
}

/* The class that a node is the constant of, or NULL. */
static inline Class *node_as_class(const Graph *graph, const Node *node)
{
    bool is_class = node->op == IR_METADATA && node_slot(graph, node)->kind == SLOT_CLASS;
    return is_class ? node_slot(graph, node)->cls : NULL;
}

/* False if a guard with this state has failed for this reason, or must not be risked. */
bool compilation_may_speculate(const Compilation *compilation, const State *state,
                               DeoptReason reason);

bool compilation_may_speculate_at(const Compilation *compilation, const Method *method,
                                  uint32_t bci, DeoptReason reason);

/* How many samples a profile must have for what it has not seen to be left out. That rises each
 * time the method has to be recompiled. */
float compilation_evidence(const Compilation *compilation);

/* Ends a step: checks the graph in a build with IBRIK_CHECKS, and prints it if `dump` is set. */
void compilation_checkpoint(Compilation *compilation, const char *step);

/* ---- The passes (jit/passes/) ---- */

/* Takes the graph analyzed and swept, and leaves it so but for nodes that are no longer used. */
void optimize(Compilation *compilation);

/* ---- The back end (arch/) ---- */

typedef struct MachineCode MachineCode;       /* in the compilation's arena */
typedef struct CompiledMethod CompiledMethod; /* in the code cache */

/* False if there is no compiler for this machine. */
bool backend_exists(void);

/* A bit for each of the processor's features that code may rely on. */
uint32_t backend_features(void);

/* Whether this processor can do an operation from IR_BIT_COUNT to IR_FMA. */
bool backend_supports(Operation op);

/* Whether it has vectors of KIND_V256, and a LANEWISE `op` that gives lanes of one type from those
 * of another. */
bool backend_has_vectors(void);
bool backend_supports_lanewise(Operation op, JavaType lane, JavaType from);

/* The graph has been through graph_drop_refinements. Returns NULL with `failure` set if the code
 * would pass a limit. */
MachineCode *backend_generate(Compilation *compilation);

/* Returns NULL if the code cache is full. The caller is RUNNING, and publishes the entry, which is
 * an offset in the code cache. Reaches no safepoint. */
CompiledMethod *backend_install(Compilation *compilation, MachineCode *code);
uint32_t backend_entry(const CompiledMethod *code);
uint32_t backend_code_size(const CompiledMethod *code);

/* Says that the entry has been withdrawn. Frames that run the code go on, and the back end frees it
 * in a later backend_sweep that finds none. Any RUNNING thread may call it, once for each code. */
void backend_retire(CompiledMethod *code);

/* Says that the code is also wrong from now on: after the next backend_sweep, each of its frames
 * deoptimizes when control comes back to it. It may come before or after backend_retire. */
void backend_invalidate(CompiledMethod *code);

/* Called at a safepoint. Redirects the frames of invalidated code, and frees retired code that has
 * no frame, telling jit_code_freed. It reads no Class or Method of the code that it frees. */
void backend_sweep(void);

/* ---- What the back end reports (jit/compiler.c) ---- */

/* A frame of compilation `id` is being deoptimized; `method` and `bci` are of the innermost state.
 * Called RUNNING. It reaches no safepoint, and may call backend_retire. */
void jit_deoptimized(uint32_t id, Method *method, uint32_t bci, DeoptReason reason);
void jit_code_freed(uint32_t id);
