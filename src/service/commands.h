/* commands.h - what jcmd, jstack, jmap and agents' loaders can ask of a running VM. */
#pragma once

#include "base/text.h"
#include "model/thread.h"

enum { REQUEST_ARGUMENTS = 3 };

/* An operation of the attach protocol. An argument that was not given is empty. */
typedef struct {
    const char *operation;
    const char *arguments[REQUEST_ARGUMENTS];
} Request;

/* Puts the answer in `out`, or else the reason for returning false. */
MAY_GC bool command_run(Thread *self, const Request *request, Text *out);
