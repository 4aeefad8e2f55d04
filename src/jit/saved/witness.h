/* witness.h - what a compilation has learned from this run, so that a later run can be asked too.
 *
 * Saved code is as right as fresh code if the compiler would get the same answers. What follows
 * from a class's key needs no question: its bytecode, layout, supertypes and dispatch tables. Nor
 * does a profile, or an answer of "not yet", since code that rests on those has guards. The parser
 * must learn all else through this header: every resolution, initialization and value in the heap.
 *
 * Threads  The compiler's, RUNNING.
 */
#pragma once

#include "jit/compilation.h"
#include "link/resolve.h"

typedef enum {
    /* Of entry `index` in the pool of `from`. */
    ASK_CLASS,       /* `cls` */
    ASK_FIELD,       /* a field of `cls`, which fits `opcode` */
    ASK_METHOD,      /* `method`, for `opcode` */
    ASK_CONSTANT,    /* `object` */
    ASK_HANDLE_CALL, /* `method`, with the appendix `object` */
    ASK_CALL_SITE,   /* likewise, of the instruction at `index` in `caller` */
    /* Of classes. */
    ASK_INITIALIZED, /* `cls` is */
    ASK_VISIBLE,     /* the name of `cls` means that class in `from` */
    ASK_SUBTYPE,     /* `from` is a subtype of `cls` */
    ASK_MIRROR,      /* that of `cls` is `object` */
    /* Of `holder`, at the offset `index`. */
    ASK_STATIC, /* `object`, in a field that serves as its cell */
    ASK_VALUE,  /* `object` or `value`, of `type` */
    ASK_LENGTH, /* `value` */
    ASK_TARGET, /* the MemberName's is `method` */
    ASK_FORM,   /* the MethodHandle's form is entered at `method` */
    ASK_NO_MORE,
} QuestionKind;

/* An object is named by its slot plus one, and null by zero. There is no padding. */
typedef struct Question {
    uint16_t kind;
    union {
        uint16_t opcode, type;
    };
    uint32_t index;
    uint32_t holder, object;
    const Class *from, *cls;
    const Method *caller, *method;
    int64_t value;
} Question;

/* As their twins in link/resolve.h and model/class.h. */
Class *witness_class(Compilation *compilation, const Class *from, uint16_t index);
Field *witness_field(Compilation *compilation, const Method *from, uint16_t index, Opcode opcode);
Method *witness_method(Compilation *compilation, const Class *from, uint16_t index, Opcode opcode);
bool witness_initialized(Compilation *compilation, const Class *cls);

/* Notes an answer that the parser has found by itself. */
void witness(Compilation *compilation, Question question);

/* The name of a constant reference in a Question. */
static inline uint32_t witness_name(Node *object)
{
    object = node_root(object);
    return object->op == IR_OBJECT ? object->slot + 1 : 0;
}

/* Notes that the method's profile is used. */
void witness_parsed(Compilation *compilation, Method *method);

/* Says that the code must not be saved, and why. */
void witness_spoil(Compilation *compilation, const char *why);

/* Whether a value is certainly not the application's data, arguments or environment, which the
 * cache never holds. `field` is NULL for an element. */
bool witness_may_keep(const TableSlot *holder, const Field *field, JavaType type, Slot value);

/* A primitive value as a Question has it. */
static inline int64_t witness_bits(JavaType type, Slot value)
{
    return type_slots(type) == 2 ? value.j : (uint32_t)value.i;
}
