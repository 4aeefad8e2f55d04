/* leftovers.h - files that announce this process to tools, and that go when it exits. */
#pragma once

#include "base/base.h"

/* Renames `draft` to `path`. Fails once the process has begun to exit. */
MUST_USE bool leftover_publish(const char *draft, const char *path);
