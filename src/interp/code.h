/* code.h - a method's threaded code, and the frame that it runs in.
 *
 *     local 0 ... local n-1 | link | code | locked object, lock count | operand stack
 *     high addresses        fp[1] fp[0] fp[-1]   (only where needed)          low addresses
 *
 * A caller's operand stack overlaps its callee's locals, so arguments are not copied. A frame's pc
 * is the address after a call in progress, or an instruction's address plus one of the PC_ tags.
 *
 * There are two translations. The fused one leaves loads and constants to the instructions that use
 * them, so its frame is the specification's only at labels. The plain one keeps that frame at every
 * bytecode, for deoptimization. Both lay the frame out alike.
 *
 * A method with subroutines (jsr) has no one type for a local at an instruction. Its references go
 * in a second set of locals, the shadows, which hold nothing else; a return address is a null
 * reference with the address in its upper half.
 */
#pragma once

#include "interp/instructions.h"
#include "model/frame.h"

typedef struct SiteTable SiteTable;

enum {
    CODE_PLAIN = 1 << 0,
    CODE_SYNCHRONIZED = 1 << 1,
    CODE_COUNTS_LOCKS = 1 << 2, /* uses monitorenter, so its exit checks the balance */
    CODE_HAS_SHADOWS = 1 << 3,
    CODE_GETTER = 1 << 4, /* only returns a field of its receiver */
};

typedef struct Code {
    uint32_t locals_span; /* slots from the frame pointer up to local 0 */
    int32_t countdown;    /* of calls, to the next report to the compiler */
    uint32_t counted;     /* calls so far, once the countdown has ended */
    uint32_t stack_span;  /* slots below the frame pointer */
    Meta32 method;
    Meta32 plain; /* the other translation, once needed */
    Meta32 sites; /* a SiteTable, once needed */
    uint32_t flags : 8;
    uint32_t word_count : 24;
    Word words[];
} Code;

enum { FRAME_CODE = -1, FRAME_LOCKED = -2, FRAME_LOCK_COUNT = -3 };

enum {
    PC_AT = 1,    /* the instruction has not yet had any effect */
    PC_ENTRY = 2, /* nothing of the method has run */
    PC_TAGS = 7,
};

/* FRAME_LOCK_COUNT of a frame that was compiled, and so is known to be balanced. */
enum { LOCKS_BALANCED = -1 };

static inline Code *frame_code(const Slot *fp)
{
    return fp[FRAME_CODE].pointer;
}

static inline Method *code_method(const Code *code)
{
    return meta_unpack(code->method);
}

/* The slot of the operand stack's bottom. */
static inline int32_t code_stack_bottom(uint32_t flags)
{
    return flags & (CODE_SYNCHRONIZED | CODE_COUNTS_LOCKS) ? FRAME_LOCK_COUNT - 1 : FRAME_CODE - 1;
}

/* Return the fused or the plain translation, making it if need be; NULL if the operand stack grows
 * past MAX_STACK_DEPTH. They reach no safepoint. */
enum { MAX_STACK_DEPTH = 32000 };
Code *code_fused(Method *method);
Code *code_plain(Method *method);

/* Zeroed memory that lives as long as the method. What the interpreter writes to is kept together,
 * so that running dirties few pages of the snapshot. */
void *code_alloc(const Method *method, size_t size);

/* How many calls, or turns of a loop, pass from that count to the next report to the compiler. */
int32_t code_call_period(uint64_t calls);
int16_t code_loop_period(uint32_t turns);
