/* compiled_method.h - the record of one compilation's code.
 *
 *     installed --retire--> no new calls --sweep, finding no frame--> freed
 *         \------invalidate, then sweep: each frame deoptimizes when control returns to it
 *
 * The bytes are position-independent, and all in them that is particular to a run is at a Place
 * that names a slot of the table. A record's tables never change once it is installed.
 */
#pragma once

#include "jit/code/call_links.h"
#include "jit/compilation.h"

/* What a place holds. Each is 32 bits but for an address, and a constant may have been added. */
typedef enum {
    PLACE_VALUE = 1,   /* a Meta32, or a fixed object's Ref */
    PLACE_HEAP_OFFSET, /* of a fixed object, or of the cell of another */
    PLACE_HASH,        /* an interface's */
    PLACE_ADDRESS,     /* of a C function */
    PLACE_CALL,        /* the distance to a Method's entry */
} PlaceKind;

typedef struct {
    uint32_t offset;
    uint32_t slot : 29;
    uint32_t kind : 3;
} Place;

/* A slot of the compilation's table, as it is kept. */
typedef struct {
    SlotKind kind : 8;
    bool in_cell;  /* an object's `bits` are a Cell, not a Ref */
    uint32_t bits; /* a Meta32, Ref or Cell; a function is only at its places */
} CodeSlot;

/* A pc at which the frame may be seen, and where its description starts (see site_format.h). */
typedef struct {
    uint32_t offset;
    uint32_t description;
} SiteIndex;

struct MachineCode {
    Bytes bytes;
    uint32_t frame_size; /* in bytes, below fp */
    uint32_t diversion;  /* the offset that return addresses are diverted to */
    VECTOR(Place) places;
    VECTOR(SiteIndex) sites; /* by offset */
    VECTOR(uint8_t) descriptions;
    bool has_lasting_tables; /* those three outlive the code, and so need no copy */
};

struct CompiledMethod {
    CompiledMethod *next_doomed;
    Method *method; /* NULL if it takes over a loop, and so is never called */
    uint32_t id;
    uint32_t entry, size; /* in the code cache */
    uint32_t frame_size, diversion;
    uint32_t site_count, place_count, slot_count, link_count, unloadable_count;
    bool retired, invalid;
    bool diverted;  /* its return addresses have been */
    bool has_frame; /* during a sweep */
    const SiteIndex *sites;
    const uint8_t *descriptions;
    const Place *places;
    const CodeSlot *slots;
    Class **unloadable; /* the classes that a frame keeps loaded */
    CallLink *links;
    Handle keeper; /* weak: an object that frozen frames of this code keep alive; see frames.c */
};
