/* leaves_list.h - which intrinsics have a leaf, and what their bodies are written with. Only the
 * files leaves*.c include it. */
#pragma once

#include "runtime/raw_access.h"

/* clang-format off */
#define OBJECT_LEAVES(X) \
    X(getClass) X(hashCode) X(identityHashCode) X(clone) X(allocateInstance) X(refersTo) \
    X(nanoTime) X(currentTimeMillis) \
    X(isInstance) X(isAssignableFrom) X(isArray) X(isPrimitive) X(isInterface) X(isHidden) \
    X(getSuperclass) X(getClassAccessFlags)

#define NOTIFICATION_LEAVES(X) \
    X(notifyStart) X(notifyEnd) X(notifyMount) X(notifyUnmount) X(notifyHideFrames) \
    X(notifyDisableSuspend)

#define THREAD_LEAVES(X) \
    X(currentThread) X(currentCarrierThread) X(setCurrentThread) \
    X(scopedValueCache) X(setScopedValueCache) X(pin) X(unpin) NOTIFICATION_LEAVES(X)

#define ARRAY_LEAVES(X) \
    X(arraycopy) X(reflectNewArray) X(reflectArrayLength) X(copyOf) X(copyOfRange) X(checkIndex) \
    X(equalBytes) X(equalChars) X(vectorizedMismatch) X(vectorizedHashCode) \
    X(latin1Equals) X(latin1HashCode) X(utf16GetChar) X(utf16PutChar) X(utf16GetChars)

#define NUMBER_LEAVES(X) \
    X(floatToRawIntBits) X(intBitsToFloat) X(doubleToRawLongBits) X(longBitsToDouble) \
    X(intBitCount) X(intLeadingZeros) X(intTrailingZeros) X(intReverseBytes) \
    X(longBitCount) X(longLeadingZeros) X(longTrailingZeros) X(longReverseBytes) \
    X(minInt) X(maxInt) X(absDouble) X(absFloat) X(multiplyHigh) X(fmaDouble) X(fmaFloat) \
    X(sqrt) X(strictSqrt) X(floor) X(ceil) X(rint) \
    X(sin) X(cos) X(tan) X(exp) X(log) X(log10) X(pow)

#define BIG_INTEGER_LEAVES(X) X(multiplyToLen) X(squareToLen) X(montgomeryMultiply) X(montgomerySquare)

/* These are in arch/x64/. */
#if IBRIK_JIT
#define MACHINE_LEAVES(X) \
    X(latin1CompareTo) X(latin1CompareToUtf16) X(utf16CompareTo) \
    X(latin1IndexOf) X(latin1IndexOfChar) X(utf16IndexOf) X(utf16IndexOfLatin1) X(utf16IndexOfChar) \
    X(hasNegatives) X(countPositives) X(inflateToChars) X(inflateToBytes) \
    X(compressChars) X(compressBytes) X(encodeAscii) X(encodeLatin1Chars) X(encodeLatin1Bytes) \
    X(base64Encode) X(base64Decode) \
    X(sortInts) X(sortLongs) X(sortFloats) X(sortDoubles) X(sortPartition) \
    X(crc32Byte) X(crc32Bytes) X(crc32Direct) X(crc32cBytes) X(crc32cDirect) \
    X(adler32Bytes) X(adler32Direct) \
    X(md5Compress) X(sha1Compress) X(sha256Compress) X(sha512Compress) X(compressBlocks) \
    X(aesEncryptBlock) X(aesDecryptBlock) X(cbcEncrypt) X(cbcDecrypt) X(ctrCrypt) X(ghashBlocks)
#else
#define MACHINE_LEAVES(X)
#endif

#define ACCESSOR_LEAVES(X, Type) \
    X(get##Type) X(put##Type) X(get##Type##Volatile) X(put##Type##Volatile)
#define ATOMIC_LEAVES(X, Type) \
    X(put##Type##Release) X(put##Type##Opaque) X(getAndSet##Type) \
    X(compareAndSet##Type) X(compareAndExchange##Type)
#define UNALIGNED_LEAVES(X, Type) X(get##Type##Unaligned) X(put##Type##Unaligned)

#define UNSAFE_LEAVES(X) \
    X(copyMemory) X(loadFence) X(storeFence) X(storeStoreFence) X(fullFence) \
    X(getAndAddInt) X(getAndAddLong) \
    ACCESSOR_LEAVES(X, Boolean) ACCESSOR_LEAVES(X, Byte) ACCESSOR_LEAVES(X, Char) \
    ACCESSOR_LEAVES(X, Short) ACCESSOR_LEAVES(X, Int) ACCESSOR_LEAVES(X, Long) \
    ACCESSOR_LEAVES(X, Float) ACCESSOR_LEAVES(X, Double) ACCESSOR_LEAVES(X, Reference) \
    ATOMIC_LEAVES(X, Int) ATOMIC_LEAVES(X, Long) ATOMIC_LEAVES(X, Reference) \
    UNALIGNED_LEAVES(X, Char) UNALIGNED_LEAVES(X, Short) \
    UNALIGNED_LEAVES(X, Int) UNALIGNED_LEAVES(X, Long)

#define ALL_LEAVES(X) OBJECT_LEAVES(X) THREAD_LEAVES(X) ARRAY_LEAVES(X) NUMBER_LEAVES(X) \
    BIG_INTEGER_LEAVES(X) MACHINE_LEAVES(X) UNSAFE_LEAVES(X)
/* clang-format on */

#define LEAF(id) LeafResult leaf_##id(UNUSED Thread *self, UNUSED const Slot *arguments)

/* A leaf that reaches outside the heap if `is_raw`, and declines if it then faults. */
#define RAW_LEAF(id, is_raw)                                            \
    static LeafResult access_##id(Thread *self, const Slot *arguments); \
    LEAF(id)                                                            \
    {                                                                   \
        return (is_raw) ? raw_access_run(self, arguments, access_##id)  \
                        : access_##id(self, arguments);                 \
    }                                                                   \
    static inline LeafResult access_##id(UNUSED Thread *self, const Slot *arguments)

#define ARG(k) (arguments[-(k)])
#define DECLINED ((LeafResult){SLOT_ZERO, false})

#define AS_DECLARATION(id) LEAF(id);
ALL_LEAVES(AS_DECLARATION)
#undef AS_DECLARATION

static inline LeafResult give(Slot value)
{
    return (LeafResult){value, true};
}

static inline LeafResult give_void(void)
{
    return give(SLOT_ZERO);
}

static inline LeafResult give_int(int32_t value)
{
    return give(slot_of_int(value));
}

static inline LeafResult give_long(int64_t value)
{
    return give(slot_of_long(value));
}

static inline LeafResult give_ref(Ref value)
{
    return give(slot_of_ref(value));
}

/* For the result of an allocation that may have failed. */
static inline LeafResult give_unless_null(Ref value)
{
    return (LeafResult){slot_of_ref(value), !ref_is_null(value)};
}
