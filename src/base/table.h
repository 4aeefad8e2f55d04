/* table.h - an open-addressed map from NUL-terminated names to metadata pointers.
 *
 * A zero-initialized Table is empty. Its storage is in the metaspace. Keys are borrowed and must
 * outlive their entries (and be in the metaspace, if the table goes into a snapshot). A value is a
 * pointer into the metaspace, never NULL.
 *
 * Threads  The caller locks, for look-ups too.
 */
#pragma once

#include "base/metaspace.h"

typedef struct TableEntry TableEntry;

typedef struct Table {
    TableEntry *entries;
    uint32_t count;
    uint32_t capacity; /* Zero or a power of two. */
} Table;

/* Return NULL for an absent key. The second takes a key that need not end in a NUL. */
void *table_get(const Table *table, const char *key);
void *table_get_n(const Table *table, const char *key, size_t length);

/* Returns the value that the key had, or NULL. */
void *table_put(Table *table, const char *key, const void *value);

/* Frees the storage and leaves the table empty. */
void table_release(Table *table);

/*     for (TableCursor at = {0}; table_next(table, &at);) use(at.key, at.value);
 * The table must not change meanwhile. */
typedef struct TableCursor {
    const char *key;
    void *value;
    uint32_t visited;
} TableCursor;

bool table_next(const Table *table, TableCursor *cursor);
