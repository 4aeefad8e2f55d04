/* optimize.c - the order of the passes. */
#include "jit/compilation.h"

void optimize(Compilation *compilation)
{
    compilation_checkpoint(compilation, "optimize");
}
