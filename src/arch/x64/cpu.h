/* cpu.h - which extensions of x86-64 the processor and the kernel support. SSE2 is a given. */
#pragma once

#include "base/base.h"

typedef struct {
    bool sse41, popcnt, lzcnt;
    bool bmi; /* both BMI1 and BMI2 */
    bool avx, avx2, fma;
} CpuFeatures;

/* As the C library found them, so GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX,-BMI2 and the like turn
 * them off. Any thread. */
CpuFeatures cpu_features(void);
