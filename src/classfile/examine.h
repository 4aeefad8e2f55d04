/* examine.h - the parser, for tools: it says where a fault is, and keeps what it had read.
 * Unlike classfile_parse, it accepts module descriptors, previews and versions yet to come. */
#pragma once

#include "classfile/image.h"

typedef struct {
    const ClassImage *image; /* NULL after a fault */

    /* An image of which only the constants are sure, and `this_class` unless it is zero. NULL if
     * not even they are. */
    const ClassImage *pool;

    Error error;
    uint32_t fault_offset; /* of a byte of the item at fault, or the size of a file cut short */
} Examination;

Examination classfile_examine(Arena *arena, Bytes file);
