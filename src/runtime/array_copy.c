#include "runtime/array_copy.h"

typedef struct {
    Bytes16 low, high;
} Bytes32;

/* The barrier keeps the compiler from turning a loop of these into a call of memmove. */
static ALWAYS_INLINE void move32(char *to, const char *from)
{
    Bytes16 low = ((const Bytes16 *)from)[0], high = ((const Bytes16 *)from)[1];
    ((Bytes16 *)to)[0] = low;
    ((Bytes16 *)to)[1] = high;
    __asm__ volatile("" ::: "memory");
}

/* The piece that the loop would reach last is read first, before an overlap can spoil it. */
void copy_long_run(char *to, const char *from, size_t size)
{
    size_t last = size - sizeof(Bytes32);
    Bytes32 saved;
    if ((size_t)(to - from) >= size) {
        move32((char *)&saved, from + last);
        for (size_t at = 0; at < last; at += sizeof(Bytes32))
            move32(to + at, from + at);
        move32(to + last, (char *)&saved);
    } else {
        move32((char *)&saved, from);
        for (ptrdiff_t at = (ptrdiff_t)last; at > 0; at -= (ptrdiff_t)sizeof(Bytes32))
            move32(to + at, from + at);
        move32(to, (char *)&saved);
    }
}

/* Returns how many were copied. The arrays differ in class, so they do not overlap. */
static size_t copy_checked(Ref *to, const Ref *from, size_t count, const Class *bound)
{
    const Class *accepted = bound;
    for (size_t i = 0; i < count; i++) {
        Ref element = {LOAD_RELAXED(&from[i].bits)};
        if (!ref_is_null(element) && object_class(element) != accepted) {
            accepted = object_class(element);
            if (!class_is_subtype(accepted, bound))
                return i;
        }
        STORE_RELAXED(&to[i].bits, element.bits);
    }
    return count;
}

bool array_copy_references(Ref source, int32_t from, Ref destination, int32_t to, int32_t count)
{
    const Class *cls = object_class(source), *other = object_class(destination);
    const Ref *first = ARRAY_DATA(Ref, source) + from;
    Ref *target = ARRAY_DATA(Ref, destination) + to;
    size_t copied = (size_t)count;
    if (LIKELY(cls == other || class_is_subtype(cls, other)))
        copy_elements((char *)target, (const char *)first, copied * sizeof(Ref), 2);
    else
        copied = copy_checked(target, first, copied, other->element);
    barrier_mark_range(target, copied);
    return copied == (size_t)count;
}
