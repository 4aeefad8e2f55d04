/* prepare.h - `ibrik prepare`, which fills the cache ahead of time. */
#pragma once

#include "launcher/commands.h"

/* Without arguments, prepares the JDK and exits. With them, leaves those that run the application
 * and save all that it uses. */
void prepare_command(Launch *launch);
