/* cache_fuzzer.h - the two kinds of section that cache_fuzzer.c has its runs read and write.
 *
 * Each keeps a model of what it has given the store, and CHECKs every answer against that. Their
 * files include the stores' own, because a process is one run to a store, whose state is static.
 */
#pragma once

#include "fuzzer.h"

#include "cache/application.h"

typedef struct {
    void (*begin_run)(void);
    void (*act)(Bytes *script);
    void (*end_run)(void); /* after cache_exit */

    /* A file has been harmed, or another layer is saved, so anything may be missing. */
    void (*expect_nothing)(void);
} Section;

extern const Section class_section, code_section;

/* A key for the number. Many agree in the bits that choose a row, and some choose the last. */
uint64_t key_of(uint32_t number);

/* Fills with bytes that follow from the seed, or says whether they still do. */
void pattern_fill(uint8_t *data, size_t size, uint64_t seed);
bool pattern_matches(Bytes bytes, uint64_t seed);

/* Stands in for cache_section_map: the mapping is guarded, and ends with the run. */
Bytes map_for_this_run(CacheLayer layer, const char *name);
