/* options.h - turning the launcher's option strings into `options`.
 *
 * Options come from JAVA_TOOL_OPTIONS, the caller and _JAVA_OPTIONS, in that order, and a later one
 * overrides an earlier. Their text is copied, and lives as long as the process.
 */
#pragma once

#include "base/error.h"
#include "model/vm.h"

#include <jni.h>

/* Fills `options`, defaults included, except for java_home. On failure the message is worded as
 * java's. Runs before there is a second thread. */
MUST_USE bool options_parse(const JavaVMInitArgs *arguments, Error *error);
