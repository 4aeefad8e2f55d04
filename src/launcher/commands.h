/* commands.h - the first words that `ibrik` takes for its own, rather than for a class's name. */
#pragma once

#include "launcher/jdk_home.h"

typedef struct {
    JdkHome jdk;
    char vm_directory[PATH_MAX];
    int argc;
    char **argv;
    bool is_tool; /* the VM runs the command itself, in place of a program */
} Launch;

/* A command either ends the process, or leaves in `launch` the arguments to start the VM with. */
void command_run_if_named(Launch *launch);
