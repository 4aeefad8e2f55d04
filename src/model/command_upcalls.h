/* command_upcalls.h - the diagnostic commands of src/service/, as the management bean sees them. */
#pragma once

#include "base/text.h"
#include "model/thread.h"

typedef struct {
    const char *class_name, *name, *action; /* all NULL if none is needed */
} CommandPermission;

typedef struct {
    const char *name;
    const char *description;
    CommandPermission permission;
    const char *option, *option_description; /* the one switch that it accepts, or NULL */
} CommandInfo;

/* Enumerates the commands that the bean offers, from zero; NULL after the last. */
const CommandInfo *service_command(uint32_t index);

/* Runs a line as jcmd would. Puts the answer in `out`, or else the reason for returning false. */
MAY_GC bool service_run_command(Thread *self, const char *line, Text *out);
