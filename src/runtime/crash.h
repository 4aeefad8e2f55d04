/* crash.h - faults. One that compiled code does not claim ends the process with a report of the
 * Java and C stacks on standard error, and so does abort(). */
#pragma once

void crash_install_handlers(void);
