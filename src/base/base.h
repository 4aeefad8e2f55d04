/* base.h - what every file needs: attributes, assertions, atomics and checked allocation. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST_USE __attribute__((warn_unused_result))
#define MAY_GC /* The function can reach a safepoint: raw references die across the call. */
#define UNUSED __attribute__((unused))
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline)) /* Write `static ALWAYS_INLINE`. */
#define COLD __attribute__((cold))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define EXPORT __attribute__((visibility("default")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONCAT_TOKENS(a, b) a##b
#define CONCAT(a, b) CONCAT_TOKENS(a, b)

/* These evaluate an argument twice, which lets them appear in constant expressions. */
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b))) /* -1, 0 or 1, as qsort wants. */

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)
#define GB ((size_t)1 << 30)

enum { NS_PER_MS = 1000 * 1000, NS_PER_SECOND = 1000 * NS_PER_MS };

static inline int64_t timespec_ns(struct timespec time)
{
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* `alignment` is a power of two. */
static inline size_t align_down(size_t value, size_t alignment)
{
    return value & ~(alignment - 1);
}

static inline size_t align_up(size_t value, size_t alignment)
{
    return align_down(value + alignment - 1, alignment);
}

/* A borrowed range of memory. */
typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Big-endian loads from any address. */
static inline uint16_t load_be16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t load_be32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline uint64_t load_be64(const uint8_t *at)
{
    return (uint64_t)load_be32(at) << 32 | load_be32(at + 4);
}

/* Prints the message and aborts. It is for faults of the VM, never for bad input. */
_Noreturn COLD PRINTF_LIKE(1, 2) void fatal(const char *format, ...);

/* Says what the system has refused, and exits with 1. It is for memory that the VM cannot go on
 * without, where no Java code could be told. */
_Noreturn COLD PRINTF_LIKE(1, 2) void exit_out_of_memory(const char *format, ...);

#define CHECK(condition) \
    (LIKELY(condition) ? (void)0 : fatal("%s:%d: check failed: %s", __FILE__, __LINE__, #condition))
#define UNREACHABLE() fatal("%s:%d: unreachable code was reached", __FILE__, __LINE__)
#if defined(IBRIK_CHECKS) && IBRIK_CHECKS
#define ASSERT(condition) CHECK(condition)
#else
#define ASSERT(condition) ((void)(0 && (condition)))
#endif

/* Atomic access to plain fields, each taking the field's address. */
#define LOAD_RELAXED(address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define STORE_RELAXED(address, value) __atomic_store_n(address, value, __ATOMIC_RELAXED)
#define STORE_RELEASE(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)
#define FETCH_ADD(address, amount) __atomic_fetch_add(address, amount, __ATOMIC_SEQ_CST)
#define EXCHANGE(address, value) __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST)
#define FULL_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)

/* Stores `desired` if the field holds `expected`, and says whether it did. */
#define CAS(address, expected, desired)                                                       \
    ({                                                                                        \
        __typeof__((void)0, *(address)) cas_expected = (expected);                            \
        __atomic_compare_exchange_n(address, &cas_expected, desired, false, __ATOMIC_SEQ_CST, \
                                    __ATOMIC_SEQ_CST);                                        \
    })

/* The C allocator, but running out of memory ends the process. */
MUST_USE void *xmalloc(size_t size);
MUST_USE void *xcalloc(size_t count, size_t size);
MUST_USE void *xrealloc(void *block, size_t size);
MUST_USE char *xstrdup(const char *text);

static inline void free_variable(void *variable)
{
    free(*(void **)variable);
}

/* Marks a pointer variable whose malloc'ed block is freed when it leaves scope. */
#define AUTO_FREE __attribute__((cleanup(free_variable)))

/* printf into a new string, which the caller frees. */
MUST_USE PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
MUST_USE PRINTF_LIKE(1, 0) char *text_vformat(const char *format, va_list arguments);
