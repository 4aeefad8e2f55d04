/* site_writer.h - describes allocated instructions as jit/code/site_format.h says. */
#pragma once

#include "jit/code/site_format.h"
#include "jit/lir/lir.h"

typedef struct {
    const LirInstruction *instruction;
    uint32_t offset;
    uint32_t handler; /* of a call; zero if it has none */
    SiteKind kind;
    uint8_t flags;
    DeoptReason reason; /* unless a call */
} SiteRequest;

/* Fills in the code's sites and descriptions. The requests are by rising offset. */
void sites_write(Lir *lir, const SiteRequest *requests, uint32_t count, MachineCode *code);
