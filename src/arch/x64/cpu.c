#include "arch/x64/cpu.h"

#include <cpuid.h>
#include <pthread.h>

enum { SAVES_XMM_AND_YMM = 6 };

static CpuFeatures features;

static bool kernel_saves_ymm(void)
{
    uint32_t low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & SAVES_XMM_AND_YMM) == SAVES_XMM_AND_YMM;
}

static void detect(void)
{
    uint32_t a, b, c, d;
    __cpuid(1, a, b, c, d);
    features.sse41 = c & bit_SSE4_1;
    features.popcnt = c & bit_POPCNT;
    features.avx = (c & bit_AVX) && (c & bit_OSXSAVE) && kernel_saves_ymm();
    features.fma = features.avx && (c & bit_FMA);
    __cpuid(0x80000001, a, b, c, d);
    features.lzcnt = c & bit_LZCNT;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
        features.bmi = (b & bit_BMI) && (b & bit_BMI2);
        features.avx2 = features.avx && (b & bit_AVX2);
    }
}

CpuFeatures cpu_features(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return features;
}
