/* The leaves of jdk.internal.misc.Unsafe. Slot 0 is the receiver, 1 the base, 2 the offset, and the
 * operands start at 4. A float or double is moved as its bits. */
#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

enum { FIRST_OPERAND = 4 };

#define ACCESS_LEAF(id) RAW_LEAF(id, ref_is_null(ARG(1).ref))
#define TARGET(Type) ((Type *)unsafe_address(ARG(1).ref, ARG(2).j))
#define OPERAND(Type, n) ((Type)ARG(FIRST_OPERAND + (n) * (sizeof(Type) == 8 ? 2 : 1)).bits)
#define GIVE(value) (sizeof(value) == 8 ? give_long((int64_t)(value)) : give_int((int32_t)(value)))

/* What follows a store: nothing, or the barrier. A slot outside the heap has no card. */
#define NO_BARRIER() ((void)0)
#define BARRIER() (ref_is_null(ARG(1).ref) ? (void)0 : barrier_mark(TARGET(const Ref)))

/* A plain access need not be aligned. */
#define PLAIN_LEAVES(get, put, Type, after_store)   \
    ACCESS_LEAF(get)                                \
    {                                               \
        Type value;                                 \
        memcpy(&value, TARGET(char), sizeof value); \
        return GIVE(value);                         \
    }                                               \
    ACCESS_LEAF(put)                                \
    {                                               \
        Type value = OPERAND(Type, 0);              \
        memcpy(TARGET(char), &value, sizeof value); \
        after_store();                              \
        return give_void();                         \
    }

#define STORE_LEAF(id, Type, order, after_store)                 \
    ACCESS_LEAF(id)                                              \
    {                                                            \
        __atomic_store_n(TARGET(Type), OPERAND(Type, 0), order); \
        after_store();                                           \
        return give_void();                                      \
    }

#define DEFINE_ACCESSORS(Name, Type, after_store)                        \
    PLAIN_LEAVES(get##Name, put##Name, Type, after_store)                \
    STORE_LEAF(put##Name##Volatile, Type, __ATOMIC_SEQ_CST, after_store) \
    ACCESS_LEAF(get##Name##Volatile)                                     \
    {                                                                    \
        Type value = __atomic_load_n(TARGET(Type), __ATOMIC_SEQ_CST);    \
        return GIVE(value);                                              \
    }

#define COMPARE_AND_SWAP(Type, seen)                                                              \
    __atomic_compare_exchange_n(TARGET(Type), &(seen), OPERAND(Type, 1), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

#define DEFINE_ATOMICS(Name, Type, after_store)                         \
    STORE_LEAF(put##Name##Release, Type, __ATOMIC_RELEASE, after_store) \
    STORE_LEAF(put##Name##Opaque, Type, __ATOMIC_RELAXED, after_store)  \
    ACCESS_LEAF(getAndSet##Name)                                        \
    {                                                                   \
        Type seen = EXCHANGE(TARGET(Type), OPERAND(Type, 0));           \
        after_store();                                                  \
        return GIVE(seen);                                              \
    }                                                                   \
    ACCESS_LEAF(compareAndSet##Name)                                    \
    {                                                                   \
        Type seen = OPERAND(Type, 0);                                   \
        bool swapped = COMPARE_AND_SWAP(Type, seen);                    \
        after_store();                                                  \
        return give_int(swapped);                                       \
    }                                                                   \
    ACCESS_LEAF(compareAndExchange##Name)                               \
    {                                                                   \
        Type seen = OPERAND(Type, 0);                                   \
        COMPARE_AND_SWAP(Type, seen);                                   \
        after_store();                                                  \
        return GIVE(seen);                                              \
    }

#define DEFINE_UNALIGNED(Name, Type) \
    PLAIN_LEAVES(get##Name##Unaligned, put##Name##Unaligned, Type, NO_BARRIER)

/* clang-format off */
DEFINE_ACCESSORS(Byte,      int8_t,   NO_BARRIER)
DEFINE_ACCESSORS(Char,      uint16_t, NO_BARRIER)
DEFINE_ACCESSORS(Short,     int16_t,  NO_BARRIER)
DEFINE_ACCESSORS(Int,       int32_t,  NO_BARRIER)
DEFINE_ACCESSORS(Long,      int64_t,  NO_BARRIER)
DEFINE_ACCESSORS(Float,     int32_t,  NO_BARRIER)
DEFINE_ACCESSORS(Double,    int64_t,  NO_BARRIER)
DEFINE_ACCESSORS(Reference, uint32_t, BARRIER)

DEFINE_ATOMICS(Int,       int32_t,  NO_BARRIER)
DEFINE_ATOMICS(Long,      int64_t,  NO_BARRIER)
DEFINE_ATOMICS(Reference, uint32_t, BARRIER)

DEFINE_UNALIGNED(Char,  uint16_t)
DEFINE_UNALIGNED(Short, int16_t)
DEFINE_UNALIGNED(Int,   int32_t)
DEFINE_UNALIGNED(Long,  int64_t)
/* clang-format on */

/* Any byte but zero reads as true. */
ACCESS_LEAF(getBoolean)
{
    return give_int(access_getByte(self, arguments).value.i != 0);
}

ACCESS_LEAF(getBooleanVolatile)
{
    return give_int(access_getByteVolatile(self, arguments).value.i != 0);
}

LEAF(putBoolean)
{
    return leaf_putByte(self, arguments);
}

LEAF(putBooleanVolatile)
{
    return leaf_putByteVolatile(self, arguments);
}

ACCESS_LEAF(getAndAddInt)
{
    return give_int(FETCH_ADD(TARGET(int32_t), OPERAND(int32_t, 0)));
}

ACCESS_LEAF(getAndAddLong)
{
    return give_long(FETCH_ADD(TARGET(int64_t), OPERAND(int64_t, 0)));
}

/* Copies in units as wide as both addresses and the size are aligned to, as Unsafe specifies. */
RAW_LEAF(copyMemory, ref_is_null(ARG(1).ref) || ref_is_null(ARG(4).ref))
{
    char *from = TARGET(char), *to = unsafe_address(ARG(4).ref, ARG(5).j);
    size_t size = ARG(7).bits;
    copy_elements(to, from, size,
                  (unsigned)__builtin_ctzll((uintptr_t)from | (uintptr_t)to | size | 8));
    return give_void();
}

LEAF(loadFence)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return give_void();
}

LEAF(storeFence)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return give_void();
}

LEAF(storeStoreFence)
{
    return leaf_storeFence(self, arguments);
}

LEAF(fullFence)
{
    FULL_FENCE();
    return give_void();
}
