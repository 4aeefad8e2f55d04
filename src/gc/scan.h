/* scan.h - the size of an object and where its references are. Everything here is inlined into its
 * caller together with the function passed to it, so each phase gets a loop of its own. */
#pragma once

#include "gc/fixed.h"

static inline const Class *class_at(const char *object)
{
    return meta_unpack(((const ObjectHeader *)object)->cls);
}

static inline uint32_t length_at(const char *array)
{
    return *(const uint32_t *)(array + ARRAY_LENGTH_OFFSET);
}

/* Not for a mirror, whose size is in its FixedBlock. */
static ALWAYS_INLINE size_t scan_size(const char *object, const Class *cls)
{
    return LIKELY(cls->instance_size) ? cls->instance_size : array_size(cls, length_at(object));
}

static inline bool shape_is_reference(uint8_t shape)
{
    return shape >= SHAPE_SOFT_REFERENCE && shape <= SHAPE_PHANTOM_REFERENCE;
}

typedef void (*RunFunction)(void *context, Ref *first, Ref *end);

/* Calls `visit` with each run of adjacent reference slots, the last run first. */
static ALWAYS_INLINE void scan_runs(char *object, const Class *cls, RunFunction visit,
                                    void *context)
{
    if (cls->shape == SHAPE_REFERENCE_ARRAY) {
        Ref *elements = (Ref *)(object + ARRAY_DATA_OFFSET);
        visit(context, elements, elements + length_at(object));
        return;
    }
    if (UNLIKELY(cls->shape == SHAPE_MIRROR)) {
        Ref *statics = (Ref *)(object + vm->offsets.mirror_statics);
        visit(context, statics, statics + fixed_block_of(object)->count);
    }
    for (const RefRun *run = cls->ref_runs + cls->ref_run_count; run != cls->ref_runs;) {
        run--;
        Ref *first = (Ref *)(object + run->offset);
        visit(context, first, first + run->count);
    }
}

/* As scan_runs for a Reference, but leaves out its referent. */
static ALWAYS_INLINE void scan_all_but_referent(char *object, const Class *cls, RunFunction visit,
                                                void *context)
{
    Ref *referent = (Ref *)(object + vm->offsets.reference_referent);
    for (uint32_t i = 0; i < cls->ref_run_count; i++) {
        Ref *first = (Ref *)(object + cls->ref_runs[i].offset);
        Ref *end = first + cls->ref_runs[i].count;
        if (first <= referent && referent < end) {
            visit(context, first, referent);
            first = referent + 1;
        }
        visit(context, first, end);
    }
}

/* Most objects are a few words long, which a loop copies sooner than a call. `to` may overlap
 * `from` from below. */
static ALWAYS_INLINE void copy_words(char *to, const char *from, size_t size)
{
    if (UNLIKELY(size > 128)) {
        memmove(to, from, size);
        return;
    }
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = *(const uint64_t *)(from + done);
        __asm__("" : "+r"(word)); /* or the compiler turns the loop back into a call */
        *(uint64_t *)(to + done) = word;
    }
}
