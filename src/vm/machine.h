/* machine.h - how much of the machine this process may use, given its control group's limits. */
#pragma once

#include "base/base.h"

uint64_t machine_memory(bool obey_container);
uint32_t machine_cpu_count(bool obey_container);
