/* site_format.h - how a compiled frame is described at each site, in unsigned LEB128 numbers.
 *
 *   site     kind and flags, reason or handler, scope, objects, root count, roots
 *   scope    caller, method's slot, bci * 2 + in_call, counts of locals, operands and locks,
 *            elided locks, and a source for each value
 *   objects  count; for each: class's slot, length, field count; then for each field of each:
 *            offset, type, source
 *   source   payload * 8 + SourceKind; a SOURCE_BITS is followed by its 64 bits
 *   root     storage * 2 + whether it holds the object's address rather than its Ref
 *
 * Equal records are written once and named by their offset, zero being none. A storage is a
 * register's number, or MACHINE_REGISTER_COUNT plus a spill slot's.
 */
#pragma once

#include "jit/code/compiled_method.h"
#include "jit/machine.h"
#include "model/frame.h"

typedef enum __attribute__((packed)) {
    SITE_CALL,  /* a return address; a slow path's has the registers saved */
    SITE_GUARD, /* the return address of a call that deoptimizes */
    SITE_FAULT, /* one byte into an access that may find null, or is outside the heap */
} SiteKind;

enum {
    SITE_KIND_MASK = 3,
    SITE_DEOPTIMIZES_ON_THROW = 1 << 2,
    SITE_RETURNS_REFERENCE = 1 << 3,
};

typedef enum {
    SOURCE_SMALL, /* the payload is the value; a dead one is zero */
    SOURCE_BITS,
    SOURCE_PRIMITIVE, /* the payload is a storage */
    SOURCE_REFERENCE, /* likewise */
    SOURCE_OBJECT,    /* the payload is a slot of the table */
    SOURCE_VIRTUAL,   /* the payload is an index among the site's objects */
} SourceKind;

enum { SOURCE_KIND_BITS = 3 };

typedef struct {
    SiteKind kind;
    uint8_t flags;
    DeoptReason reason; /* unless a call */
    uint32_t handler;   /* a call's, as an offset in the code; zero if it has none */
    uint32_t scope, objects;
    const uint8_t *roots;
} Site;

typedef struct {
    uint32_t caller;
    Method *method;
    uint32_t bci;
    bool in_call;
    const uint8_t *rest; /* from the counts on */
} Scope;

static inline uint64_t read_number(const uint8_t **at)
{
    uint64_t number = 0;
    for (uint32_t shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline Site site_read(const CompiledMethod *code, const SiteIndex *index)
{
    const uint8_t *at = code->descriptions + index->description;
    Site site = {.flags = (uint8_t)read_number(&at)};
    site.kind = site.flags & SITE_KIND_MASK;
    if (site.kind == SITE_CALL)
        site.handler = (uint32_t)read_number(&at);
    else
        site.reason = (DeoptReason)read_number(&at);
    site.scope = (uint32_t)read_number(&at);
    site.objects = (uint32_t)read_number(&at);
    site.roots = at;
    return site;
}

static inline Scope scope_read(const CompiledMethod *code, uint32_t offset)
{
    const uint8_t *at = code->descriptions + offset;
    Scope scope = {.caller = (uint32_t)read_number(&at)};
    scope.method = meta_unpack(code->slots[read_number(&at)].bits);
    uint32_t position = (uint32_t)read_number(&at);
    scope.bci = position / 2;
    scope.in_call = position % 2;
    scope.rest = at;
    return scope;
}

static inline Slot *frame_storage(const CompiledMethod *code, Slot *fp, uint64_t storage)
{
    if (storage < MACHINE_REGISTER_COUNT)
        return machine_saved_registers(fp, code->frame_size) + storage;
    return fp - 1 - (storage - MACHINE_REGISTER_COUNT);
}
