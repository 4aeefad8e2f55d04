/* prepare.h - `ibrik prepare`, which fills the cache ahead of time. */
#pragma once

/* Takes main's arguments, and returns its exit status. */
int prepare_command(int argc, char **argv);
