#include "base/table.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 8 };

struct TableEntry {
    const char *key; /* NULL in an empty entry. */
    uint32_t hash;
    Meta32 value;
};

/* Returns the key's entry, or the empty one where it belongs. */
static TableEntry *probe(const Table *table, const char *key, size_t length, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        TableEntry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && strnlen(entry->key, length + 1) == length &&
            memcmp(entry->key, key, length) == 0)
            return entry;
    }
}

void *table_get_n(const Table *table, const char *key, size_t length)
{
    if (table->count == 0)
        return NULL;
    return meta_unpack(probe(table, key, length, hash_bytes(key, length))->value);
}

void *table_get(const Table *table, const char *key)
{
    return table_get_n(table, key, strlen(key));
}

static void grow(Table *table)
{
    Table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->entries = meta_alloc(table->capacity * sizeof(TableEntry));
    uint32_t mask = table->capacity - 1;
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (!old.entries[i].key)
            continue;
        uint32_t at = old.entries[i].hash & mask;
        while (table->entries[at].key)
            at = (at + 1) & mask;
        table->entries[at] = old.entries[i];
    }
    table_release(&old);
}

void *table_put(Table *table, const char *key, const void *value)
{
    ASSERT(value);
    if (table->count >= table->capacity / 4 * 3)
        grow(table);
    size_t length = strlen(key);
    uint32_t hash = hash_bytes(key, length);
    TableEntry *entry = probe(table, key, length, hash);
    void *previous = meta_unpack(entry->value);
    table->count += !previous;
    *entry = (TableEntry){key, hash, meta_pack(value)};
    return previous;
}

void table_release(Table *table)
{
    meta_free(table->entries, table->capacity * sizeof(TableEntry));
    *table = (Table){0};
}

bool table_next(const Table *table, TableCursor *cursor)
{
    while (cursor->visited < table->capacity) {
        const TableEntry *entry = &table->entries[cursor->visited++];
        if (entry->key) {
            cursor->key = entry->key;
            cursor->value = meta_unpack(entry->value);
            return true;
        }
    }
    return false;
}
