/* file.h - cache files that are known to be intact, at almost no cost to their readers.
 *
 * A file ends in a digest of its name and contents. Checking that reads it all, so whoever has
 * checked leaves a *seal* beside it: the file's inode, size and times, and the machine's boot id.
 * No write to the file, copy of it or loss of power keeps all of those. So a reader that finds them
 * unchanged trusts the file unread, and any other checks the digest again.
 */
#pragma once

#include "base/error.h"

/* Appends to a file that is being written. Returns false with errno set. */
MUST_USE bool cache_file_append(int file, const void *data, size_t size);

/* Ends the file with its digest. `name` is what it will be published as. */
MUST_USE bool cache_file_finish(int file, const char *name);

/* Publishes the parts, joined, as a file of that name, having made room for it. */
MUST_USE bool cache_file_save(int directory, const char *name, const Bytes *parts, size_t count,
                              Error *error);

/* Opens an intact file for reading, and gives its size without the digest. Returns -1 if there is
 * none, having set `error` if one was rejected. */
int cache_file_open(int directory, const char *name, size_t *size, Error *error);
