/* optional.h - which absent packages a jar can do without. Packages are written with dots. */
#pragma once

#include "inspect/jar.h"

/* Whether `package` is `root`, or lies below it. */
bool package_is_under(const char *package, const char *root);

/* Whether the jar's manifest imports the package with OSGi's "resolution:=optional". */
bool jar_marks_optional(const Jar *jar, const char *package);
