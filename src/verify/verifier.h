/* verifier.h - what the files of the verifier share. It is private to this layer.
 *
 * code.c checks what needs no types. effect.c applies one instruction to a frame, and serves both
 * typecheck.c, which follows the stack maps, and infer.c, which computes the frames itself. The
 * first fault ends verification by a longjmp, so everything is allocated in the two arenas.
 */
#pragma once

#include <setjmp.h>

#include "base/vector.h"
#include "classfile/bytecode.h"
#include "classfile/handler_index.h"
#include "verify/watch.h"

/* A verification type (JVMS 4.10.1.2): a kind in the low bits, and above them a name's number or a
 * bci. Names are interned, so equal types are equal numbers. A long or double takes two slots, in
 * the locals and on the stack, and the second holds VT_SECOND_HALF. */
typedef uint32_t VType;

enum {
    VT_TOP,
    VT_INT,
    VT_FLOAT,
    VT_DOUBLE,
    VT_LONG,
    VT_SECOND_HALF,
    VT_RETURN_ADDRESS, /* With the bci of its subroutine. */
    VT_UNINITIALIZED_THIS,
    VT_UNINITIALIZED, /* With the bci of its `new`. */
    VT_NULL,
    VT_NAMED, /* A class or array, with its name. */
    VT_KIND_BITS = 4,
};

static inline VType vtype_make(uint32_t kind, uint32_t detail)
{
    return detail << VT_KIND_BITS | kind;
}

static inline uint32_t vtype_kind(VType type)
{
    return type & ((1 << VT_KIND_BITS) - 1);
}

static inline uint32_t vtype_detail(VType type)
{
    return type >> VT_KIND_BITS;
}

static inline uint32_t vtype_slots(VType type)
{
    return type == VT_LONG || type == VT_DOUBLE ? 2 : 1;
}

/* A reference, initialized or not. */
static inline bool vtype_is_reference(VType type)
{
    return vtype_kind(type) >= VT_UNINITIALIZED_THIS;
}

static inline bool vtype_is_object(VType type)
{
    return vtype_kind(type) >= VT_NULL;
}

/* Writes the one or two slots of a value, and returns how many. */
static inline uint32_t vtype_put(VType *slots, VType type)
{
    slots[0] = type;
    if (vtype_slots(type) == 2)
        slots[1] = VT_SECOND_HALF;
    return vtype_slots(type);
}

typedef struct TypeName {
    const char *text; /* Not NUL-terminated. */
    uint32_t length, hash;
    VerifyClass loaded;
    VType element;       /* Of an array, once asked for. */
    VType known_subtype; /* The last type that was found assignable to this one. */
} TypeName;

/* The types in a method descriptor. */
typedef struct Signature {
    VType result; /* VT_TOP for void. */
    uint32_t count, slots;
    VType parameters[];
} Signature;

/* What a pool entry has been found to mean. */
typedef union PoolType {
    VType type;                 /* Of a Class, or of a Utf8 that is a field descriptor. */
    const Signature *signature; /* Of a Utf8 that is a method descriptor. */
} PoolType;

typedef struct Frame {
    VType *locals, *stack;
    uint32_t local_count; /* Locals from here on count as VT_TOP. */
    uint32_t stack_size;
    bool this_is_uninitialized;
} Frame;

/* What is known of each bci, and of the one just past the code. */
enum {
    MARK_INSTRUCTION = 1 << 0,
    MARK_TRY_START = 1 << 1,
    MARK_BLOCK_START = 1 << 2,
};

typedef struct Verifier {
    const ClassImage *image;
    const VerifyHost *host;
    const VerifyWatcher *watcher; /* Or NULL. */
    bool is_inferring;
    bool failure_is_final; /* Inference may not overrule it. */
    VECTOR(TypeName) names;
    uint32_t *name_table; /* Open-addressed, twice the capacity of `names`; numbers plus one. */
    PoolType *pool_types;
    VType current_class, object, throwable;

    const MethodInfo *method;
    const uint8_t *code;
    uint8_t *marks;
    HandlerIndex handlers;
    uint32_t bci;
    VType result;
    Frame frame;         /* With room for max_locals and max_stack; its unused locals are VT_TOP. */
    bool locals_changed; /* Since the exception handlers last saw them. */
    uint64_t steps, stored_slots;

    Arena class_arena, method_arena;
    Error *error;
    jmp_buf on_error;
} Verifier;

/* verify.c. The message gains the class, method and offset. */
_Noreturn COLD PRINTF_LIKE(2, 3) void verifier_fail(Verifier *verifier, const char *format, ...);
_Noreturn COLD PRINTF_LIKE(3, 4) void verifier_abort(Verifier *verifier, ErrorKind kind,
                                                     const char *format, ...);

/* Tells the watcher of the current frame. */
COLD void verifier_show_frame(Verifier *verifier);

/* The cost of verification can be the product of a method's sizes, so what exceeds the linear is
 * counted, and a class that goes past these limits is refused. */
#define MOST_STEPS_PER_CLASS ((uint64_t)1 << 30)
#define MOST_STORED_SLOTS_PER_METHOD ((uint64_t)1 << 26)

static inline void verifier_charge(Verifier *verifier, size_t steps)
{
    if (UNLIKELY((verifier->steps += steps) > MOST_STEPS_PER_CLASS))
        verifier_fail(verifier, "Class is too complex to verify");
}

/* Room for `count` types, all VT_TOP, until the method is done. */
VType *verifier_new_slots(Verifier *verifier, size_t count);

/* types.c */
VType vtype_of_name(Verifier *verifier, const char *name);
VType vtype_of_primitive(JavaType type);
VType vtype_of_class_entry(Verifier *verifier, uint32_t index);
VType vtype_of_field_descriptor(Verifier *verifier, uint32_t utf8_index);
const Signature *vtype_signature(Verifier *verifier, uint32_t utf8_index);
VType vtype_array_of(Verifier *verifier, VType element);
/* The type of an array's elements, or TYPE_NONE if `type` is not an array. */
JavaType vtype_element_kind(const Verifier *verifier, VType type);
/* For an array of references. */
VType vtype_element(Verifier *verifier, VType array);
/* The current class's superclass of that name, or NULL. */
VerifyClass vtype_as_superclass(Verifier *verifier, VType type);
bool vtype_is_subtype(Verifier *verifier, VType from, VType to);
/* The nearest common supertype, which may be VT_TOP (JVMS 4.10.2.2). */
VType vtype_merge(Verifier *verifier, VType a, VType b);
const char *vtype_describe(Verifier *verifier, VType type);

static inline bool vtype_is_assignable(Verifier *verifier, VType from, VType to)
{
    return from == to || to == VT_TOP || vtype_is_subtype(verifier, from, to);
}

/* code.c */
/* Finds the instructions. */
void code_scan(Verifier *verifier);
void code_check_handlers(Verifier *verifier);
/* The static constraints (JVMS 4.9.1). */
void code_check_operands(Verifier *verifier, const Instruction *instruction);
void code_check_local_variables(Verifier *verifier);
VType code_caught_type(Verifier *verifier, ExceptionHandler handler);

static inline bool code_is_instruction(const Verifier *verifier, uint32_t bci)
{
    return bci < verifier->method->code_length && verifier->marks[bci] & MARK_INSTRUCTION;
}

/* effect.c */
/* Makes the current frame the one at the method's entry. */
void effect_enter_method(Verifier *verifier);
void effect_set_frame(Verifier *verifier, const Frame *frame);

/* Passes `frame` on to the instruction at `target`. */
typedef void FlowTo(void *pass, const Frame *frame, uint32_t target);

/* Applies an instruction with good operands to the current frame, and tells `flow_to` what reaches
 * its exception handlers. Where it goes normally is left to the caller. */
void effect_apply(Verifier *verifier, const Instruction *instruction, FlowTo *flow_to, void *pass);

/* stack_map.c */
typedef struct MappedFrame {
    uint32_t bci;
    Frame frame;
} MappedFrame;

typedef struct StackMap {
    MappedFrame *frames; /* In ascending order of bci. */
    uint32_t count;
} StackMap;

/* Decodes the method's StackMapTable, starting from the current frame. */
StackMap stack_map_read(Verifier *verifier);

/* typecheck.c and infer.c each verify the scanned method from its entry frame. */
void typecheck_method(Verifier *verifier);
void infer_method(Verifier *verifier);
