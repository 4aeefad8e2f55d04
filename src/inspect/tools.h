/* tools.h - `ibrik inspect` and `ibrik check`. Each runs in a VM that runs no program.
 * docs/inspecting.md is their manual. */
#pragma once

#include "base/vector.h"
#include "model/thread.h"

/* Exit codes. */
typedef enum { TOOL_FINE, TOOL_FOUND_FAULT, TOOL_CANNOT_RUN } ToolStatus;

typedef VECTOR(const char *) Words;

typedef struct Request {
    ToolStatus (*run)(Thread *self, const struct Request *request);
    Words vm_options;
    Words targets;          /* what to inspect */
    Words optional;         /* packages that may be absent */
    const char *class_path; /* a list; NULL if none is to be searched */
    const char *jar;
    bool json, bytes, types, layout, jdk, all;
} Request;

/* Reads a command line that starts with the tool's name. If that asks for help, or is wrong, prints
 * so and exits. */
Request request_parse(int argc, char **argv);

MAY_GC ToolStatus inspect_run(Thread *self, const Request *request);
MAY_GC ToolStatus check_run(Thread *self, const Request *request);
