#include "runtime/strings.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "gc/allocate.h"
#include "gc/barrier.h"
#include "gc/heap.h"
#include "model/vm.h"

/* String.coder, which is also the log2 of a unit's size. */
enum { CODER_LATIN1, CODER_UTF16 };

/* A string is Latin-1 whenever it can be, so equal strings have equal Contents. */
typedef struct {
    const void *units;
    size_t size;
    uint8_t coder;
} Contents;

static Ref value_of(Ref string)
{
    return OBJECT_FIELD(Ref, string, vm->offsets.string_value);
}

bool string_is_constructed(Ref string)
{
    return !ref_is_null(value_of(string));
}

static Contents contents_of(Ref string)
{
    if (UNLIKELY(!string_is_constructed(string)))
        return (Contents){"", 0, CODER_LATIN1};
    Ref value = value_of(string);
    return (Contents){ARRAY_DATA(char, value), (size_t)array_length(value),
                      OBJECT_FIELD(uint8_t, string, vm->offsets.string_coder)};
}

/* Returns a string of zeroes, for the caller to fill in. */
MAY_GC static Ref new_string(Thread *self, size_t length, uint8_t coder)
{
    const Class *bytes = vm->primitive_array_classes[TYPE_BYTE];
    Ref array = gc_new_array(self, bytes, (int32_t)MIN(length << coder, INT32_MAX));
    if (ref_is_null(array))
        return REF_NULL;
    HANDLE_SCOPE(self);
    Handle value = handle_new(self, array);
    Ref string = gc_new_instance(self, vm->string_class);
    if (ref_is_null(string))
        return REF_NULL;
    field_store_ref(string, vm->offsets.string_value, handle_get(value));
    OBJECT_FIELD(uint8_t, string, vm->offsets.string_coder) = coder;
    return string;
}

MAY_GC Ref string_from_text(Thread *self, const char *text)
{
    bool is_latin1;
    size_t size = strlen(text), length = utf8_decoded_length(text, size, &is_latin1);
    Ref string = new_string(self, length, is_latin1 ? CODER_LATIN1 : CODER_UTF16);
    if (ref_is_null(string))
        return REF_NULL;
    if (is_latin1)
        utf8_to_latin1(text, size, ARRAY_DATA(uint8_t, value_of(string)));
    else
        utf8_to_utf16(text, size, ARRAY_DATA(uint16_t, value_of(string)));
    return string;
}

MAY_GC Ref string_from_utf16(Thread *self, const uint16_t *units, int32_t length)
{
    uint16_t all_bits = 0;
    for (int32_t i = 0; i < length; i++)
        all_bits |= units[i];
    bool is_latin1 = all_bits <= UINT8_MAX;
    Ref string = new_string(self, (size_t)length, is_latin1 ? CODER_LATIN1 : CODER_UTF16);
    if (ref_is_null(string))
        return REF_NULL;
    uint8_t *bytes = ARRAY_DATA(uint8_t, value_of(string));
    if (!is_latin1) {
        memcpy(bytes, units, (size_t)length * sizeof *units);
        return string;
    }
    for (int32_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)units[i];
    return string;
}

char *string_to_text(Ref string)
{
    if (ref_is_null(string))
        return NULL;
    Contents contents = contents_of(string);
    size_t length = contents.size >> contents.coder;
    char *text;
    if (contents.coder == CODER_LATIN1) {
        text = xmalloc(utf8_size_of_latin1(contents.units, length) + 1);
        utf8_from_latin1(contents.units, length, text);
    } else {
        text = xmalloc(utf8_size_of_utf16(contents.units, length) + 1);
        utf8_from_utf16(contents.units, length, text);
    }
    return text;
}

int32_t string_length(Ref string)
{
    Contents contents = contents_of(string);
    return (int32_t)(contents.size >> contents.coder);
}

void string_copy_utf16(Ref string, int32_t start, int32_t count, uint16_t *units)
{
    Contents contents = contents_of(string);
    const uint8_t *bytes = (const uint8_t *)contents.units + ((size_t)start << contents.coder);
    if (contents.coder == CODER_UTF16 && count) {
        memcpy(units, bytes, (size_t)count * sizeof *units);
        return;
    }
    for (int32_t i = 0; i < count; i++)
        units[i] = bytes[i];
}

/* ---- Interning ----
 *
 * Each process adds to a table of its own. Those that it finds in a snapshot hold only immortal
 * strings, so it searches them but never writes or visits them. */

enum { INTERN_INITIAL_CAPACITY = 256 };

/* Unused if the hash is zero. One whose string has died stays until the table is rebuilt. */
typedef struct {
    uint32_t hash;
    Ref string;
} InternEntry;

typedef struct InternTable {
    struct InternTable *older;
    InternEntry *entries;
    uint32_t capacity; /* a power of two, at least 4/3 of `used` */
    uint32_t used;
} InternTable;

static Mutex intern_lock;
static InternTable *own_table;
static VECTOR(InternEntry *) young_entries;

static uint32_t hash_contents(Contents contents)
{
    return hash_bytes(contents.units, contents.size) ?: 1;
}

static bool has_contents(Ref string, Contents wanted)
{
    Contents contents = contents_of(string);
    return contents.size == wanted.size && contents.coder == wanted.coder &&
           memcmp(contents.units, wanted.units, wanted.size) == 0;
}

static Ref find_interned(Contents contents, uint32_t hash)
{
    for (const InternTable *table = vm->interned; table; table = table->older) {
        const InternEntry *entry;
        for (uint32_t i = hash; (entry = &table->entries[i & (table->capacity - 1)])->hash; i++) {
            if (entry->hash == hash && !ref_is_null(entry->string) &&
                has_contents(entry->string, contents))
                return entry->string;
        }
    }
    return REF_NULL;
}

static void insert(InternEntry added)
{
    uint32_t mask = own_table->capacity - 1, i = added.hash & mask;
    while (own_table->entries[i].hash)
        i = (i + 1) & mask;
    own_table->entries[i] = added;
    own_table->used++;
    if (heap_is_young(added.string))
        VECTOR_PUSH(&young_entries, &own_table->entries[i]);
}

static void rebuild_own_table(void)
{
    InternTable old = *own_table;
    size_t live = 0, capacity = INTERN_INITIAL_CAPACITY;
    for (uint32_t i = 0; i < old.capacity; i++)
        live += !ref_is_null(old.entries[i].string);
    while (capacity < 2 * live)
        capacity *= 2;

    InternEntry *entries = meta_alloc(capacity * sizeof *entries);
    *own_table = (InternTable){old.older, entries, (uint32_t)capacity, 0};
    VECTOR_CLEAR(&young_entries);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (!ref_is_null(old.entries[i].string))
            insert(old.entries[i]);
    }
    meta_free(old.entries, old.capacity * sizeof *entries);
}

Ref string_intern(Ref string)
{
    Contents contents = contents_of(string);
    uint32_t hash = hash_contents(contents);
    MUTEX_GUARD(&intern_lock);
    Ref found = find_interned(contents, hash);
    if (!ref_is_null(found))
        return found;
    if (!own_table) {
        own_table = meta_alloc(sizeof *own_table);
        own_table->older = vm->interned;
        vm->interned = own_table;
    }
    if (own_table->used >= own_table->capacity / 4 * 3)
        rebuild_own_table();
    insert((InternEntry){hash, string});
    return string;
}

/* Text that is all ASCII is its own contents, so it can be found without making a string. */
static Ref find_interned_ascii(const char *text)
{
    size_t size = 0;
    for (; text[size]; size++) {
        if (text[size] & 0x80)
            return REF_NULL;
    }
    Contents contents = {text, size, CODER_LATIN1};
    uint32_t hash = hash_contents(contents);
    MUTEX_GUARD(&intern_lock);
    return find_interned(contents, hash);
}

MAY_GC Ref string_intern_text(Thread *self, const char *text)
{
    Ref string = find_interned_ascii(text);
    if (!ref_is_null(string))
        return string;
    string = string_from_text(self, text);
    return ref_is_null(string) ? REF_NULL : string_intern(string);
}

static void visit_young_entries(RefVisitor *visitor)
{
    uint32_t kept = 0;
    VECTOR_FOR_EACH(entry, &young_entries) {
        visitor->visit(visitor, &(*entry)->string);
        if (heap_is_young((*entry)->string))
            young_entries.items[kept++] = *entry;
    }
    young_entries.count = kept;
}

void strings_visit_weak(RefVisitor *visitor, bool all)
{
    if (!all) {
        visit_young_entries(visitor);
        return;
    }
    VECTOR_CLEAR(&young_entries); /* A full collection leaves nothing young. */
    for (uint32_t i = 0; own_table && i < own_table->capacity; i++) {
        if (!ref_is_null(own_table->entries[i].string))
            visitor->visit(visitor, &own_table->entries[i].string);
    }
}
