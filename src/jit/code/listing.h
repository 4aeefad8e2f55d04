/* listing.h - tells profilers and people about new code. */
#pragma once

#include "jit/code/compiled_method.h"

/* With -XX:+PerfMap, adds a line to /tmp/perf-PID.map. If -XX:DumpGraph names the method, writes
 * its bytes to ibrik-ID.bin, and prints its sites and how to disassemble it. The caller locks. */
void listing_report(const Compilation *compilation, const CompiledMethod *code);
