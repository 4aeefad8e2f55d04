/* option_table.h - every option that Ibrik acts on: its spelling, its effect and its description.
 * The parser, `ibrik --help`, and through that the manual and the completions, all come from it. */
#pragma once

#include "base/arena.h"
#include "vm/sizing.h"
#include "vm/tuning_flags.h"

/* What the rows set besides `options`: only the parser needs it. */
typedef struct {
    Arena *texts; /* lives as long as the process */
    MemoryShares shares;
    bool ignore_unrecognized;
    bool echo; /* -XX:+PrintVMOptions */
    uint32_t add_modules, add_exports, add_opens, add_reads, patches, native_access;
} Parsing;

extern Parsing parsing;

typedef enum { OPTION_APPLIED, OPTION_FAILED, OPTION_UNLISTED } OptionOutcome;

/* `text` must live as long as the process. */
OptionOutcome option_table_apply(const char *text, Error *error);

/* Offers the names of the table's -XX flags. */
void option_table_consider_flags(Nearest *nearest);
