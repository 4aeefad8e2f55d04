/* options.h - turning the launcher's option strings into `options`.
 *
 * A later option overrides an earlier. Their text is copied, and lives as long as the process.
 */
#pragma once

#include <jni.h>

#include "base/error.h"
#include "model/vm.h"

/* Fills `options`, defaults included. Which tuning flags exist depends on the JDK. On failure the
 * message is worded as java's. Runs before there is a second thread. */
MUST_USE bool options_parse(const JavaVMInitArgs *arguments, const char *java_home, Error *error);
