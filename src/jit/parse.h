/* parse.h - from bytecode to the graph, inlining as it goes. */
#pragma once

#include "jit/compilation.h"

/* Builds the compilation's graph, analyzed and swept, or sets `failure`. The thread is RUNNING. */
MAY_GC void parse(Compilation *compilation);

/* False for a method that has no bytecode, or whose bytecode is not the whole of what it does. */
bool method_can_be_parsed(const Method *method);
