/* code_upcalls.h - where the compiler keeps code and profiles for later runs (cache/code_store.c).
 *
 * The store files bytes under a method's key, and does not look inside them. What it gives is
 * 8-aligned, and stays valid for the whole run. What it is given is written when the program exits.
 *
 * Threads  Any thread, once cache_code_open has returned. Nothing here reaches a safepoint.
 */
#pragma once

#include "model/class.h"

enum { SAVED_VERSIONS_PER_LAYER = 6, SAVED_VERSIONS_MAX = 2 * SAVED_VERSIONS_PER_LAYER };

/* Maps what was saved under the same `conditions`, such as the processor's features. Returns how
 * many runs of this application have added to it. It is called once. */
uint32_t cache_code_open(uint64_t conditions);

/* Gives a method's versions, the application's before the JDK's and the newer before the older.
 * Returns how many there are. */
uint32_t cache_code_find(uint64_t key, Bytes versions[SAVED_VERSIONS_MAX]);

/* Says that the version at that position is of use, so that it is kept. */
void cache_code_used(uint64_t key, uint32_t position);

typedef struct {
    Bytes bytes;     /* empty if there is none */
    bool is_general; /* it is of the JDK's training, not of this application */
} SavedProfile;

SavedProfile cache_code_profile(uint64_t key);

/* These take over memory from malloc. A profile replaces the method's earlier one. */
void cache_code_add_version(uint64_t key, Bytes version);
void cache_code_add_profile(uint64_t key, Bytes profile);

/* A line of -Xlog:cache about a method's code. */
PRINTF_LIKE(2, 3) void cache_code_log(const Method *method, const char *format, ...);
