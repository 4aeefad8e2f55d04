/* format.h - one saved compilation, a *version* of its method. It holds no address.
 *
 *     Version | recipe | Place[] | SiteIndex[] | machine code | descriptions
 *
 * The recipe is in unsigned LEB128 numbers: the questions (witness.h), each with its answer and up
 * to an ASK_NO_MORE; what each slot holds, the counter's being the keys of its probes; and the
 * dependencies.
 *
 *   class   number * 2 + whether it is an array; if so, its dimensions. Classes are numbered as
 *           they first occur, the method's own being zero, and then their 8-byte key follows.
 *   method  class, and position among its methods. One past the last stands for a linker of method
 *           handles, whose name and descriptor follow as C strings.
 *   object  as in a Question. At its first occurrence its class follows, and for a mirror the class
 *           that it is of.
 *
 * At each place, the code holds only what is to be added to place_base.
 */
#pragma once

#include "jit/code/compiled_method.h"
#include "jit/saved/witness.h"

typedef struct {
    int32_t loop_bci;
    uint32_t recipe_size; /* a multiple of 4 */
    uint32_t place_count, site_count, code_size, description_size;
    uint32_t slot_count, dependency_count;
    uint32_t frame_size, diversion;
    uint32_t bytecode_size;
    float work_per_count;
    uint8_t effort;
    bool has_twins; /* among its classes */
    uint16_t unused;
    uint8_t recipe[];
} Version;

typedef enum { OBJECT_UNUSED, OBJECT_EMBEDDED, OBJECT_IN_CELL } ObjectForm;

/* Instructions are chosen by whether a reference is positive as an int. */
static inline bool ref_can_be_embedded(Ref ref)
{
    return ref.bits <= INT32_MAX;
}

/* C functions are named by their distance from this one. */
static inline uintptr_t function_base(void)
{
    return (uintptr_t)backend_install;
}

/* What is particular to this run in the number at a place. */
static inline uint64_t place_base(const Compilation *compilation, Place place)
{
    const TableSlot *slot = &compilation->slots.items[place.slot];
    switch ((PlaceKind)place.kind) {
    case PLACE_VALUE:
        return slot->kind == SLOT_OBJECT ? slot->fixed.bits : meta_pack(slot->cls);
    case PLACE_HEAP_OFFSET:
        return ref_is_null(slot->fixed) ? slot->cell : ref_heap_offset(slot->fixed);
    case PLACE_HASH:
        return slot->cls->hash;
    case PLACE_ADDRESS:
        return function_base();
    case PLACE_CALL:
        return 0;
    }
    UNREACHABLE();
}

/* Adds to the little-endian number at a place. */
static inline void place_add(uint8_t *code, Place place, uint64_t amount)
{
    size_t size = place.kind == PLACE_ADDRESS ? sizeof(uint64_t) : sizeof(uint32_t);
    uint64_t number = 0;
    memcpy(&number, code + place.offset, size);
    number += amount;
    memcpy(code + place.offset, &number, size);
}

/* Returns the version, in memory from malloc; or nothing, having spoiled the compilation. */
Bytes version_write(Compilation *compilation, const MachineCode *code);

/* Asks the version's questions again. If all answers agree, fills in the compilation as the
 * compiler would have, and returns its code. Otherwise returns NULL with `failure` set.
 *
 * The program cannot tell: no class is loaded or initialized, no call site is linked, no Java code
 * of its own runs and nothing is thrown. Handles are made in the caller's scope. */
MAY_GC MachineCode *version_replay(Compilation *compilation, const Version *version);
