/* option_sources.h - gathering a run's options from all the places that they come from. */
#pragma once

#include <jni.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) Words;

/* Fills `words`, weakest first: the file of -XX:Flags, JAVA_TOOL_OPTIONS, the caller's options and
 * _JAVA_OPTIONS. An -XX:VMOptionsFile gives way to what is in it. The texts are put in `arena`. */
MUST_USE bool option_sources_gather(Words *words, Arena *arena, const JavaVMInitArgs *arguments,
                                    Error *error);
