/* object.h - how references, values and objects are laid out.
 *
 * Invariants
 *   1. A Ref is (address - heap_base) / 8, and zero is null. The first HEAP_NULL_GUARD bytes of the
 *      heap are never mapped.
 *   2. An object is 8-aligned and starts with its class (a Meta32) and a status word.
 *   3. A raw Ref, and any address made from one, is dead after a MAY_GC call.
 *
 * One reservation holds, in rising order, the code cache, the card table and the heap, so that
 * compiled code reaches all three from one register.
 */
#pragma once

#include "base/base.h"
#include "base/metaspace.h"

typedef struct Class Class;
typedef struct Field Field;
typedef struct Loader Loader;
typedef struct Method Method;
typedef struct Thread Thread;

enum {
    REF_SHIFT = 3,
    OBJECT_ALIGNMENT = 1 << REF_SHIFT,
    OBJECT_HEADER_SIZE = 8,
    ARRAY_LENGTH_OFFSET = 8,
    ARRAY_DATA_OFFSET = 16,
    HEAP_NULL_GUARD = 64 << 10,
    CARD_SHIFT = 9,
    CARD_DIRTY = 1,
    CARD_TABLE_SIZE = 64 << 20,
    CODE_CACHE_SIZE = 256 << 20,
    CARD_TABLE_FROM_HEAP = -CARD_TABLE_SIZE,
    CODE_CACHE_FROM_HEAP = CARD_TABLE_FROM_HEAP - CODE_CACHE_SIZE,
};

extern char *heap_base __attribute__((visibility("hidden")));

typedef struct {
    uint32_t bits;
} Ref;

#define REF_NULL ((Ref){0})

/* A local variable, operand or result. A long or double counts as two slots (JVMS 2.6.1) and lies
 * whole in the first. A narrower value fills the low half, and boolean, byte, char and short are
 * widened to int. A reference's upper half is zero; that of an int or float means nothing. */
typedef union {
    uint64_t bits;
    int32_t i;
    int64_t j;
    float f;
    double d;
    Ref ref;
    void *pointer;
} Slot;

#define SLOT_ZERO ((Slot){0})

/* The status word, from its lowest bit: lock state, age, identity hash (zero until asked for).
 * Mutators change it only by compare-and-swap. */
enum {
    STATUS_LOCK_MASK = 3,
    STATUS_UNLOCKED = 0,
    STATUS_THIN_LOCKED = 1,
    STATUS_INFLATED = 2,
    STATUS_AGE_SHIFT = 2,
    STATUS_AGE_MASK = 7 << STATUS_AGE_SHIFT,
    STATUS_HASH_SHIFT = 5,
};

typedef struct {
    Meta32 cls;
    uint32_t status;
} ObjectHeader;

/* The offset from heap_base, below 2 GB, of a reference slot that never moves: a static field, or
 * a slot made by cell_new. Zero is no cell. */
typedef uint32_t Cell;

/* Called with each slot that holds a reference, null or not. May rewrite the slot. */
typedef struct RefVisitor {
    void (*visit)(struct RefVisitor *visitor, Ref *slot);
} RefVisitor;

static inline bool ref_is_null(Ref ref)
{
    return ref.bits == 0;
}

static inline bool ref_equals(Ref a, Ref b)
{
    return a.bits == b.bits;
}

static inline size_t ref_heap_offset(Ref ref)
{
    return (size_t)ref.bits << REF_SHIFT;
}

static inline char *ref_address(Ref ref)
{
    return heap_base + ref_heap_offset(ref);
}

static inline Ref ref_at(const void *address)
{
    return (Ref){(uint32_t)((size_t)((const char *)address - heap_base) >> REF_SHIFT)};
}

static inline ObjectHeader *object_header(Ref object)
{
    return (ObjectHeader *)ref_address(object);
}

static inline Class *object_class(Ref object)
{
    return meta_unpack(object_header(object)->cls);
}

/* Lvalues for a field and an array's elements. Store references through gc/barrier.h instead. */
#define OBJECT_FIELD(type, object, offset) (*(type *)(ref_address(object) + (offset)))
#define ARRAY_DATA(type, array) ((type *)(ref_address(array) + ARRAY_DATA_OFFSET))

static inline int32_t array_length(Ref array)
{
    return OBJECT_FIELD(int32_t, array, ARRAY_LENGTH_OFFSET);
}

static inline Ref *cell_slot(Cell cell)
{
    return (Ref *)(heap_base + cell);
}

static inline Slot slot_of_int(int32_t value)
{
    return (Slot){.bits = (uint32_t)value};
}

static inline Slot slot_of_long(int64_t value)
{
    return (Slot){.j = value};
}

static inline Slot slot_of_float(float value)
{
    return slot_of_int((Slot){.f = value}.i);
}

static inline Slot slot_of_double(double value)
{
    return (Slot){.d = value};
}

static inline Slot slot_of_ref(Ref value)
{
    return (Slot){.bits = value.bits};
}
