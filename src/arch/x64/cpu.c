#include "arch/x64/cpu.h"

#include <sys/platform/x86.h>

CpuFeatures cpu_features(void)
{
    bool avx = CPU_FEATURE_ACTIVE(AVX);
    return (CpuFeatures){
        .sse41 = CPU_FEATURE_ACTIVE(SSE4_1),
        .popcnt = CPU_FEATURE_ACTIVE(POPCNT),
        .lzcnt = CPU_FEATURE_ACTIVE(LZCNT),
        .bmi = CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2),
        .avx = avx,
        .avx2 = avx && CPU_FEATURE_ACTIVE(AVX2),
        .fma = avx && CPU_FEATURE_ACTIVE(FMA),
    };
}
