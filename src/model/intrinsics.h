/* intrinsics.h - the one table of boot-class methods that the VM knows by name.
 *
 * A row may have a leaf (runtime/leaves.h), which both tiers call, and an expansion in the
 * compiler. A row whose method a release lacks is never matched.
 */
#pragma once

#include "model/class.h"

#define UNSAFE_CLASS "jdk/internal/misc/Unsafe"
#define CONTINUATION_CLASS "jdk/internal/vm/Continuation"
#define VIRTUAL_THREAD_CLASS "java/lang/VirtualThread"
#define SORT_CLASS "java/util/DualPivotQuicksort"
#define OBJECT_TYPE "Ljava/lang/Object;"

#define UNSAFE_ACCESSORS(X, Type, D)                                                     \
    X(get##Type, UNSAFE_CLASS, "get" #Type, "(" OBJECT_TYPE "J)" D)                      \
    X(put##Type, UNSAFE_CLASS, "put" #Type, "(" OBJECT_TYPE "J" D ")V")                  \
    X(get##Type##Volatile, UNSAFE_CLASS, "get" #Type "Volatile", "(" OBJECT_TYPE "J)" D) \
    X(put##Type##Volatile, UNSAFE_CLASS, "put" #Type "Volatile", "(" OBJECT_TYPE "J" D ")V")

#define UNSAFE_ATOMICS(X, Type, D)                                                            \
    X(put##Type##Release, UNSAFE_CLASS, "put" #Type "Release", "(" OBJECT_TYPE "J" D ")V")    \
    X(put##Type##Opaque, UNSAFE_CLASS, "put" #Type "Opaque", "(" OBJECT_TYPE "J" D ")V")      \
    X(compareAndSet##Type, UNSAFE_CLASS, "compareAndSet" #Type, "(" OBJECT_TYPE "J" D D ")Z") \
    X(compareAndExchange##Type, UNSAFE_CLASS, "compareAndExchange" #Type,                     \
      "(" OBJECT_TYPE "J" D D ")" D)                                                          \
    X(getAndSet##Type, UNSAFE_CLASS, "getAndSet" #Type, "(" OBJECT_TYPE "J" D ")" D)

#define UNSAFE_UNALIGNED(X, Type, D)                                                       \
    X(get##Type##Unaligned, UNSAFE_CLASS, "get" #Type "Unaligned", "(" OBJECT_TYPE "J)" D) \
    X(put##Type##Unaligned, UNSAFE_CLASS, "put" #Type "Unaligned", "(" OBJECT_TYPE "J" D ")V")

/* clang-format off */
#define UNSAFE_ACCESSES(X) \
    UNSAFE_ACCESSORS(X, Boolean, "Z") \
    UNSAFE_ACCESSORS(X, Byte, "B") \
    UNSAFE_ACCESSORS(X, Char, "C") \
    UNSAFE_ACCESSORS(X, Short, "S") \
    UNSAFE_ACCESSORS(X, Int, "I") \
    UNSAFE_ACCESSORS(X, Long, "J") \
    UNSAFE_ACCESSORS(X, Float, "F") \
    UNSAFE_ACCESSORS(X, Double, "D") \
    UNSAFE_ACCESSORS(X, Reference, OBJECT_TYPE) \
    UNSAFE_ATOMICS(X, Int, "I") \
    UNSAFE_ATOMICS(X, Long, "J") \
    UNSAFE_ATOMICS(X, Reference, OBJECT_TYPE) \
    UNSAFE_UNALIGNED(X, Char, "C") \
    UNSAFE_UNALIGNED(X, Short, "S") \
    UNSAFE_UNALIGNED(X, Int, "I") \
    UNSAFE_UNALIGNED(X, Long, "J")

#define INTRINSICS(X) \
    /* These six are made by the VM for each erased descriptor. */ \
    X(invokeBasic,     "java/lang/invoke/MethodHandle", "invokeBasic", "") \
    X(linkToStatic,    "java/lang/invoke/MethodHandle", "linkToStatic", "") \
    X(linkToSpecial,   "java/lang/invoke/MethodHandle", "linkToSpecial", "") \
    X(linkToVirtual,   "java/lang/invoke/MethodHandle", "linkToVirtual", "") \
    X(linkToInterface, "java/lang/invoke/MethodHandle", "linkToInterface", "") \
    X(linkToNative,    "java/lang/invoke/MethodHandle", "linkToNative", "") \
    X(isCompileConstant, "java/lang/invoke/MethodHandleImpl", "isCompileConstant", "(" OBJECT_TYPE ")Z") \
    X(profileBoolean,  "java/lang/invoke/MethodHandleImpl", "profileBoolean", "(Z[I)Z") \
    X(objectInit,      "java/lang/Object", "<init>", "()V") \
    X(getClass,        "java/lang/Object", "getClass", "()Ljava/lang/Class;") \
    X(hashCode,        "java/lang/Object", "hashCode", "()I") \
    X(clone,           "java/lang/Object", "clone", "()" OBJECT_TYPE) \
    X(wait0,           "java/lang/Object", "wait0", "(J)V") \
    X(arraycopy,       "java/lang/System", "arraycopy", "(" OBJECT_TYPE "I" OBJECT_TYPE "II)V") \
    X(identityHashCode, "java/lang/System", "identityHashCode", "(" OBJECT_TYPE ")I") \
    X(nanoTime,        "java/lang/System", "nanoTime", "()J") \
    X(currentTimeMillis, "java/lang/System", "currentTimeMillis", "()J") \
    X(currentThread,   "java/lang/Thread", "currentThread", "()Ljava/lang/Thread;") \
    X(onSpinWait,      "java/lang/Thread", "onSpinWait", "()V") \
    X(currentCarrierThread, "java/lang/Thread", "currentCarrierThread", "()Ljava/lang/Thread;") \
    X(setCurrentThread, "java/lang/Thread", "setCurrentThread", "(Ljava/lang/Thread;)V") \
    X(scopedValueCache, "java/lang/Thread", "scopedValueCache", "()[" OBJECT_TYPE) \
    X(setScopedValueCache, "java/lang/Thread", "setScopedValueCache", "([" OBJECT_TYPE ")V") \
    X(notifyStart,     VIRTUAL_THREAD_CLASS, "notifyJvmtiStart", "()V") \
    X(notifyEnd,       VIRTUAL_THREAD_CLASS, "notifyJvmtiEnd", "()V") \
    X(notifyMount,     VIRTUAL_THREAD_CLASS, "notifyJvmtiMount", "(Z)V") \
    X(notifyUnmount,   VIRTUAL_THREAD_CLASS, "notifyJvmtiUnmount", "(Z)V") \
    X(notifyHideFrames, VIRTUAL_THREAD_CLASS, "notifyJvmtiHideFrames", "(Z)V") \
    X(notifyDisableSuspend, VIRTUAL_THREAD_CLASS, "notifyJvmtiDisableSuspend", "(Z)V") \
    X(enterSpecial,    CONTINUATION_CLASS, "enterSpecial", "(L" CONTINUATION_CLASS ";ZZ)V") \
    X(doYield,         CONTINUATION_CLASS, "doYield", "()I") \
    X(pin,             CONTINUATION_CLASS, "pin", "()V") \
    X(unpin,           CONTINUATION_CLASS, "unpin", "()V") \
    X(isInstance,      "java/lang/Class", "isInstance", "(" OBJECT_TYPE ")Z") \
    X(isAssignableFrom, "java/lang/Class", "isAssignableFrom", "(Ljava/lang/Class;)Z") \
    X(isArray,         "java/lang/Class", "isArray", "()Z") \
    X(isPrimitive,     "java/lang/Class", "isPrimitive", "()Z") \
    X(isInterface,     "java/lang/Class", "isInterface", "()Z") \
    X(isHidden,        "java/lang/Class", "isHidden", "()Z") \
    X(getSuperclass,   "java/lang/Class", "getSuperclass", "()Ljava/lang/Class;") \
    X(getCallerClass,  "jdk/internal/reflect/Reflection", "getCallerClass", "()Ljava/lang/Class;") \
    X(getClassAccessFlags, "jdk/internal/reflect/Reflection", "getClassAccessFlags", "(Ljava/lang/Class;)I") \
    X(reflectNewArray, "java/lang/reflect/Array", "newArray", "(Ljava/lang/Class;I)" OBJECT_TYPE) \
    X(reflectArrayLength, "java/lang/reflect/Array", "getLength", "(" OBJECT_TYPE ")I") \
    X(copyOf,          "java/util/Arrays", "copyOf", "([" OBJECT_TYPE "ILjava/lang/Class;)[" OBJECT_TYPE) \
    X(copyOfRange,     "java/util/Arrays", "copyOfRange", "([" OBJECT_TYPE "IILjava/lang/Class;)[" OBJECT_TYPE) \
    X(equalBytes,      "java/util/Arrays", "equals", "([B[B)Z") \
    X(equalChars,      "java/util/Arrays", "equals", "([C[C)Z") \
    X(vectorizedMismatch, "jdk/internal/util/ArraysSupport", "vectorizedMismatch", "(" OBJECT_TYPE "J" OBJECT_TYPE "JII)I") \
    X(vectorizedHashCode, "jdk/internal/util/ArraysSupport", "vectorizedHashCode", "(" OBJECT_TYPE "IIII)I") \
    X(sortInts, SORT_CLASS, "sort", "(L" SORT_CLASS "$Sorter;[IIII)V") \
    X(sortLongs, SORT_CLASS, "sort", "(L" SORT_CLASS "$Sorter;[JIII)V") \
    X(sortFloats, SORT_CLASS, "sort", "(L" SORT_CLASS "$Sorter;[FIII)V") \
    X(sortDoubles, SORT_CLASS, "sort", "(L" SORT_CLASS "$Sorter;[DIII)V") \
    X(sortPartition, SORT_CLASS, "partition", "(Ljava/lang/Class;" OBJECT_TYPE "JIIIIL" SORT_CLASS "$PartitionOperation;)[I") \
    X(checkIndex,      "jdk/internal/util/Preconditions", "checkIndex", "(IILjava/util/function/BiFunction;)I") \
    X(referenceGet,    "java/lang/ref/Reference", "get", "()" OBJECT_TYPE) \
    X(refersTo,        "java/lang/ref/Reference", "refersTo0", "(" OBJECT_TYPE ")Z") \
    X(reachabilityFence, "java/lang/ref/Reference", "reachabilityFence", "(" OBJECT_TYPE ")V") \
    X(latin1Equals,    "java/lang/StringLatin1", "equals", "([B[B)Z") \
    X(latin1CompareTo, "java/lang/StringLatin1", "compareTo", "([B[B)I") \
    X(latin1CompareToUtf16, "java/lang/StringLatin1", "compareToUTF16", "([B[B)I") \
    X(latin1HashCode,  "java/lang/StringLatin1", "hashCode", "([B)I") \
    X(latin1IndexOf,   "java/lang/StringLatin1", "indexOf", "([BI[BII)I") \
    X(latin1IndexOfChar, "java/lang/StringLatin1", "indexOfChar", "([BIII)I") \
    X(inflateToChars,  "java/lang/StringLatin1", "inflate", "([BI[CII)V") \
    X(inflateToBytes,  "java/lang/StringLatin1", "inflate", "([BI[BII)V") \
    X(utf16GetChar,    "java/lang/StringUTF16", "getChar", "([BI)C") \
    X(utf16PutChar,    "java/lang/StringUTF16", "putChar", "([BII)V") \
    X(utf16GetChars,   "java/lang/StringUTF16", "getChars", "([BII[CI)V") \
    X(utf16CompareTo,  "java/lang/StringUTF16", "compareTo", "([B[B)I") \
    X(utf16IndexOf,    "java/lang/StringUTF16", "indexOfUnsafe", "([BI[BII)I") \
    X(utf16IndexOfLatin1, "java/lang/StringUTF16", "indexOfLatin1Unsafe", "([BI[BII)I") \
    X(utf16IndexOfChar, "java/lang/StringUTF16", "indexOfChar", "([BIII)I") \
    X(compressChars,   "java/lang/StringUTF16", "compress", "([CI[BII)I") \
    X(compressBytes,   "java/lang/StringUTF16", "compress", "([BI[BII)I") \
    X(hasNegatives,    "java/lang/StringCoding", "hasNegatives", "([BII)Z") \
    X(countPositives,  "java/lang/StringCoding", "countPositives", "([BII)I") \
    X(encodeAscii,     "java/lang/StringCoding", "implEncodeAsciiArray", "([CI[BII)I") \
    X(encodeLatin1Bytes, "java/lang/StringCoding", "implEncodeISOArray", "([BI[BII)I") \
    X(encodeLatin1Chars, "sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I") \
    X(base64Encode,    "java/util/Base64$Encoder", "encodeBlock", "([BII[BIZ)V") \
    X(base64Decode,    "java/util/Base64$Decoder", "decodeBlock", "([BII[BIZZ)I") \
    X(floatToRawIntBits, "java/lang/Float", "floatToRawIntBits", "(F)I") \
    X(intBitsToFloat,  "java/lang/Float", "intBitsToFloat", "(I)F") \
    X(doubleToRawLongBits, "java/lang/Double", "doubleToRawLongBits", "(D)J") \
    X(longBitsToDouble, "java/lang/Double", "longBitsToDouble", "(J)D") \
    X(intBitCount,     "java/lang/Integer", "bitCount", "(I)I") \
    X(intLeadingZeros, "java/lang/Integer", "numberOfLeadingZeros", "(I)I") \
    X(intTrailingZeros, "java/lang/Integer", "numberOfTrailingZeros", "(I)I") \
    X(intReverseBytes, "java/lang/Integer", "reverseBytes", "(I)I") \
    X(intDivideUnsigned, "java/lang/Integer", "divideUnsigned", "(II)I") \
    X(intRemainderUnsigned, "java/lang/Integer", "remainderUnsigned", "(II)I") \
    X(longDivideUnsigned, "java/lang/Long", "divideUnsigned", "(JJ)J") \
    X(longRemainderUnsigned, "java/lang/Long", "remainderUnsigned", "(JJ)J") \
    X(longBitCount,    "java/lang/Long", "bitCount", "(J)I") \
    X(longLeadingZeros, "java/lang/Long", "numberOfLeadingZeros", "(J)I") \
    X(longTrailingZeros, "java/lang/Long", "numberOfTrailingZeros", "(J)I") \
    X(longReverseBytes, "java/lang/Long", "reverseBytes", "(J)J") \
    X(minInt,          "java/lang/Math", "min", "(II)I") \
    X(maxInt,          "java/lang/Math", "max", "(II)I") \
    X(minFloat, "java/lang/Math", "min", "(FF)F") \
    X(maxFloat, "java/lang/Math", "max", "(FF)F") \
    X(minDouble, "java/lang/Math", "min", "(DD)D") \
    X(maxDouble, "java/lang/Math", "max", "(DD)D") \
    X(roundFloat, "java/lang/Math", "round", "(F)I") \
    X(roundDouble, "java/lang/Math", "round", "(D)J") \
    X(absDouble,       "java/lang/Math", "abs", "(D)D") \
    X(absFloat,        "java/lang/Math", "abs", "(F)F") \
    X(multiplyHigh,    "java/lang/Math", "multiplyHigh", "(JJ)J") \
    X(sqrt,            "java/lang/Math", "sqrt", "(D)D") \
    X(strictSqrt,      "java/lang/StrictMath", "sqrt", "(D)D") \
    X(floor,           "java/lang/Math", "floor", "(D)D") \
    X(ceil,            "java/lang/Math", "ceil", "(D)D") \
    X(rint,            "java/lang/Math", "rint", "(D)D") \
    X(fmaDouble,       "java/lang/Math", "fma", "(DDD)D") \
    X(fmaFloat,        "java/lang/Math", "fma", "(FFF)F") \
    X(sin,             "java/lang/Math", "sin", "(D)D") \
    X(cos,             "java/lang/Math", "cos", "(D)D") \
    X(tan,             "java/lang/Math", "tan", "(D)D") \
    X(exp,             "java/lang/Math", "exp", "(D)D") \
    X(log,             "java/lang/Math", "log", "(D)D") \
    X(log10,           "java/lang/Math", "log10", "(D)D") \
    X(pow,             "java/lang/Math", "pow", "(DD)D") \
    X(multiplyToLen,   "java/math/BigInteger", "implMultiplyToLen", "([II[II[I)[I") \
    X(squareToLen,     "java/math/BigInteger", "implSquareToLen", "([II[II)[I") \
    X(montgomeryMultiply, "java/math/BigInteger", "implMontgomeryMultiply", "([I[I[IIJ[I)[I") \
    X(montgomerySquare, "java/math/BigInteger", "implMontgomerySquare", "([I[IIJ[I)[I") \
    X(crc32Byte,       "java/util/zip/CRC32", "update", "(II)I") \
    X(crc32Bytes,      "java/util/zip/CRC32", "updateBytes0", "(I[BII)I") \
    X(crc32Direct,     "java/util/zip/CRC32", "updateByteBuffer0", "(IJII)I") \
    X(crc32cBytes,     "java/util/zip/CRC32C", "updateBytes", "(I[BII)I") \
    X(crc32cDirect,    "java/util/zip/CRC32C", "updateDirectByteBuffer", "(IJII)I") \
    X(adler32Bytes, "java/util/zip/Adler32", "updateBytes", "(I[BII)I") \
    X(adler32Direct, "java/util/zip/Adler32", "updateByteBuffer", "(IJII)I") \
    X(md5Compress,     "sun/security/provider/MD5", "implCompress0", "([BI)V") \
    X(sha1Compress,    "sun/security/provider/SHA", "implCompress0", "([BI)V") \
    X(sha256Compress,  "sun/security/provider/SHA2", "implCompress0", "([BI)V") \
    X(sha512Compress,  "sun/security/provider/SHA5", "implCompress0", "([BI)V") \
    X(compressBlocks,  "sun/security/provider/DigestBase", "implCompressMultiBlock0", "([BII)I") \
    X(aesEncryptBlock, "com/sun/crypto/provider/AESCrypt", "implEncryptBlock", "([BI[BI)V") \
    X(aesDecryptBlock, "com/sun/crypto/provider/AESCrypt", "implDecryptBlock", "([BI[BI)V") \
    X(cbcEncrypt,      "com/sun/crypto/provider/CipherBlockChaining", "implEncrypt", "([BII[BI)I") \
    X(cbcDecrypt,      "com/sun/crypto/provider/CipherBlockChaining", "implDecrypt", "([BII[BI)I") \
    X(ctrCrypt,        "com/sun/crypto/provider/CounterMode", "implCrypt", "([BII[BI)I") \
    X(ghashBlocks,     "com/sun/crypto/provider/GHASH", "processBlocks", "([BII[J[J)V") \
    X(allocateInstance, UNSAFE_CLASS, "allocateInstance", "(Ljava/lang/Class;)" OBJECT_TYPE) \
    X(copyMemory,      UNSAFE_CLASS, "copyMemory0", "(" OBJECT_TYPE "J" OBJECT_TYPE "JJ)V") \
    X(loadFence,       UNSAFE_CLASS, "loadFence", "()V") \
    X(storeFence,      UNSAFE_CLASS, "storeFence", "()V") \
    X(storeStoreFence, UNSAFE_CLASS, "storeStoreFence", "()V") \
    X(fullFence,       UNSAFE_CLASS, "fullFence", "()V") \
    X(getAndAddInt,    UNSAFE_CLASS, "getAndAddInt", "(" OBJECT_TYPE "JI)I") \
    X(getAndAddLong,   UNSAFE_CLASS, "getAndAddLong", "(" OBJECT_TYPE "JJ)J") \
    UNSAFE_ACCESSES(X)
/* clang-format on */

#define AS_ENUM(id, owner, name, descriptor) INTRINSIC_##id,
typedef enum { INTRINSIC_NONE, INTRINSICS(AS_ENUM) INTRINSIC_COUNT } Intrinsic;
#undef AS_ENUM

/* Sets `intrinsic` in each method of a boot class that has a row. */
void intrinsics_mark(Class *cls);

/* Returns the row of invokeBasic or of a linkTo* method, and INTRINSIC_NONE for any other name. */
Intrinsic intrinsics_find_polymorphic(const char *name);
