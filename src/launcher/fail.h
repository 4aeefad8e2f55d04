/* fail.h - how the launcher gives up before there is a VM. */
#pragma once

/* Prints one line on standard error and exits with 1, as `java` does. */
__attribute__((noreturn, format(printf, 1, 2))) void launcher_fail(const char *format, ...);
