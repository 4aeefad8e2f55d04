/* commands.h - what `ibrik cache` does, through -Xcache. The VM is not started. */
#pragma once

/* Takes the option's value, prints the answer, and returns the status to exit with. */
int cache_run_command(const char *command);
