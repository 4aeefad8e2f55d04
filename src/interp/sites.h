/* sites.h - what is known at each place where threaded code can stop or has counted something.
 *
 * Few methods are ever asked, so the table is made on demand, by translating again. A reference map
 * says what the translation really stored. Nothing here reaches a safepoint.
 */
#pragma once

#include "interp/code.h"

typedef enum __attribute__((packed)) {
    SITE_OTHER,
    SITE_BRANCH,
    SITE_INVERTED_BRANCH, /* jumps when the bytecode does not */
    SITE_LOOP,
    SITE_SWITCH,
    SITE_TYPE_TEST,
    SITE_CALL,
    SITE_CATCH,
} SiteKind;

/* A list of the operand stack's references, top first; of all its values, for the stepper. Lists
 * share their tails; node 0 ends them.
 */
typedef struct {
    uint16_t position;
    uint16_t subroutine; /* for a return address, the label that was called */
    uint32_t below : 24;
    JavaType type : 8;
} StackRef;

typedef struct {
    uint32_t word;
    uint32_t stack;  /* a StackRef */
    uint32_t locals; /* where its bits start in `local_bits` */
    uint16_t bci;
    SiteKind kind;
} Site;

struct SiteTable {
    uint32_t count;
    uint32_t tracked_locals; /* no later local ever holds a reference */
    Site *sites;             /* by word */
    uint32_t *by_bci;        /* indices of the sites, by bci and then by word */
    StackRef *stack_refs;
    uint64_t *local_bits;
};

const SiteTable *sites_of(Code *code);

/* The site of a frame's pc, given as its distance in bytes from the first word. Not for PC_ENTRY.
 */
const Site *site_of_pc(Code *code, uint32_t pc_offset);

/* The site of that kind at `bci`, or NULL. */
const Site *site_at(Code *code, uint32_t bci, SiteKind kind);

/* Where plain code starts the instruction at `bci`. */
const Site *site_resuming(Code *plain, uint32_t bci);

/* Where a local's reference is at the site; NULL if the local holds none there. */
const Slot *site_local_ref(Code *code, const Site *site, const Slot *fp, uint32_t local);

static inline uint32_t code_pc_offset(const Code *code, uintptr_t pc)
{
    return (uint32_t)(pc - (uintptr_t)code->words);
}
