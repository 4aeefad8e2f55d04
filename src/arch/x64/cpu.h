/* cpu.h - which extensions of x86-64 the processor and the kernel support. SSE2 is a given. */
#pragma once

#include "base/base.h"

typedef struct {
    bool sse41, popcnt, lzcnt;
    bool bmi; /* both BMI1 and BMI2 */
    bool avx, avx2, fma;
} CpuFeatures;

/* Any thread. The first call asks the processor, which is slow under a hypervisor. */
CpuFeatures cpu_features(void);
