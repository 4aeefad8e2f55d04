/* fuzzer.h - what the libFuzzer targets share. A target states what must hold with CHECK. */
#pragma once

#include "base/base.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the next byte of the input, or gives zero at its end. */
static inline uint8_t take_byte(Bytes *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

/* Has ASan check every byte. Both accept NULL. */
void read_bytes(Bytes bytes);
void read_string(const char *text);

/* Makes or replaces a file. The current directory is the fuzzer's own. */
void write_file(const char *path, Bytes contents);

/* ASan knows nothing of mappings, so these forbid the rest of one's last page, and allow it again
 * before it is unmapped. */
void guard_mapping(Bytes mapping);
void unguard_mapping(Bytes mapping);
