/* code_store.c - the section of each layer that holds compiled code and profiles.
 *
 *     Header | Entry[capacity], open-addressed | versions, in the order of their use | profiles
 *
 * A run that has added enough writes the section anew: what it added, what it used, and what it
 * did not come across, until that has been idle for too long.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/lock.h"
#include "base/os.h"
#include "base/vector.h"
#include "cache/application.h"
#include "cache/log.h"
#include "model/code_upcalls.h"
#include "model/vm.h"

enum {
    SIZE_LIMIT = 48 << 20,
    ADDITIONS_LIMIT = 16 << 20, /* they count as this run's memory */
    FORMATIVE_RUNS = 3,         /* these save whatever they have added */
    WORTHWHILE_SHARE = 40,      /* later ones, if it is at least one part in this many */
    MAX_IDLE_SAVES = 8,
    FINDS_PER_RELEASE = 128,
    ALIGNMENT = 8,
    SECTION_NAME_SIZE = 20,
};

/* Offsets are of a Blob, from the section's start; zero is none. */
typedef struct {
    uint64_t key; /* zero in an empty entry */
    uint32_t versions[SAVED_VERSIONS_PER_LAYER];
    uint32_t profile;
    uint32_t idle_saves;
} Entry;

typedef struct {
    uint32_t runs;
    uint32_t capacity; /* there is always an empty entry */
    Entry entries[];
} Header;

typedef struct {
    uint64_t size;
    uint8_t data[];
} Blob;

/* The layer that this run saves, and the JDK's if that is another. */
typedef enum { OWN, GENERAL, LAYER_COUNT } Layer;

typedef enum { NOTE_USED, NOTE_VERSION, NOTE_PROFILE } NoteKind;

typedef struct {
    uint64_t key;
    Bytes bytes;
    NoteKind kind;
} Note;

static Bytes sections[LAYER_COUNT];
static char section_name[SECTION_NAME_SIZE];

static Mutex notes_lock;
static VECTOR(Note) notes; /* of this run, in order */
static size_t added_size, added_code_size;
static uint32_t added_count, used_counts[LAYER_COUNT];

/* ---- Reading ---- */

static size_t index_size(uint32_t capacity)
{
    return sizeof(Header) + capacity * sizeof(Entry);
}

static const Header *header_of(Layer layer)
{
    return (const Header *)sections[layer].data;
}

/* The key's entry, or the empty one that it would get. */
static uint32_t position_in(const Header *header, uint64_t key)
{
    uint32_t at = (uint32_t)((key >> 32) * header->capacity >> 32);
    while (header->entries[at].key && header->entries[at].key != key)
        at = at + 1 == header->capacity ? 0 : at + 1;
    return at;
}

static const Entry *entry_of(Layer layer, uint64_t key)
{
    static const Entry empty;
    const Header *header = header_of(layer);
    return header ? &header->entries[position_in(header, key)] : &empty;
}

static Bytes blob_at(Layer layer, uint32_t offset)
{
    if (!offset)
        return (Bytes){0};
    const Blob *blob = (const Blob *)(sections[layer].data + offset);
    return (Bytes){blob->data, blob->size};
}

static uint32_t version_count(const Entry *entry)
{
    uint32_t count = 0;
    while (count < SAVED_VERSIONS_PER_LAYER && entry->versions[count])
        count++;
    return count;
}

/* Code is copied out of the section, so its pages need not stay resident. */
static void release_pages(Layer layer)
{
    static uint32_t finds[LAYER_COUNT];
    if (FETCH_ADD(&finds[layer], 1) % FINDS_PER_RELEASE != FINDS_PER_RELEASE - 1)
        return;
    size_t start = align_up(index_size(header_of(layer)->capacity), OS_PAGE_SIZE);
    if (start < sections[layer].size)
        madvise((void *)(sections[layer].data + start), sections[layer].size - start,
                MADV_DONTNEED);
}

static uint32_t find_versions(Layer layer, uint64_t key, Bytes *versions)
{
    const Entry *entry = entry_of(layer, key);
    uint32_t count = version_count(entry);
    if (count > 0)
        release_pages(layer);
    for (uint32_t i = 0; i < count; i++)
        versions[i] = blob_at(layer, entry->versions[i]);
    return count;
}

uint32_t cache_code_find(uint64_t key, Bytes versions[SAVED_VERSIONS_MAX])
{
    uint32_t count = find_versions(OWN, key, versions);
    return count + find_versions(GENERAL, key, versions + count);
}

SavedProfile cache_code_profile(uint64_t key)
{
    Bytes own = blob_at(OWN, entry_of(OWN, key)->profile);
    if (own.size > 0)
        return (SavedProfile){own, false};
    return (SavedProfile){blob_at(GENERAL, entry_of(GENERAL, key)->profile), true};
}

/* ---- This run's notes ---- */

void cache_code_used(uint64_t key, uint32_t position)
{
    const Entry *entry = entry_of(OWN, key);
    Layer layer = position < version_count(entry) ? OWN : GENERAL;
    MUTEX_GUARD(&notes_lock);
    used_counts[layer]++;
    if (layer == OWN)
        VECTOR_PUSH(&notes, (Note){key, blob_at(layer, entry->versions[position]), NOTE_USED});
}

static void add(Note note)
{
    MUTEX_GUARD(&notes_lock);
    if (added_size + note.bytes.size > ADDITIONS_LIMIT) {
        free((void *)note.bytes.data);
        return;
    }
    added_size += note.bytes.size;
    if (note.kind == NOTE_VERSION) {
        added_code_size += note.bytes.size;
        added_count++;
    }
    VECTOR_PUSH(&notes, note);
}

void cache_code_add_version(uint64_t key, Bytes version)
{
    add((Note){key, version, NOTE_VERSION});
}

void cache_code_add_profile(uint64_t key, Bytes profile)
{
    add((Note){key, profile, NOTE_PROFILE});
}

void cache_code_log(const Method *method, const char *format, ...)
{
    if (!options.log_cache)
        return;
    SCOPED_TEXT(text);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    cache_log("code of %s.%s: %s", method->owner->name, method->name, text_string(&text));
}

/* ---- Writing ---- */

typedef struct {
    Arena *arena;
    Header *header;
    VECTOR(Bytes) parts;
    size_t size;
} Draft;

static Entry *draft_entry(Draft *draft, uint64_t key)
{
    Entry *entry = &draft->header->entries[position_in(draft->header, key)];
    entry->key = key;
    return entry;
}

/* Returns zero if there is no room. */
static uint32_t draft_blob(Draft *draft, Bytes bytes)
{
    size_t offset = align_up(draft->size, ALIGNMENT), padding = offset - draft->size;
    if (bytes.size == 0 || offset + bytes.size > SIZE_LIMIT)
        return 0;
    uint64_t *words = ARENA_ARRAY(draft->arena, uint64_t, 2);
    words[1] = bytes.size;
    Bytes front = {(const uint8_t *)&words[1] - padding, padding + sizeof(Blob)};
    VECTOR_PUSH_IN(draft->arena, &draft->parts, front);
    VECTOR_PUSH_IN(draft->arena, &draft->parts, bytes);
    draft->size += front.size + bytes.size;
    return (uint32_t)offset;
}

/* A version that came later in a run has replaced the others, so it is tried first. */
static void draft_newest_version(Draft *draft, uint64_t key, Bytes version)
{
    uint32_t offset = draft_blob(draft, version);
    if (!offset)
        return;
    uint32_t *versions = draft_entry(draft, key)->versions;
    memmove(versions + 1, versions, (SAVED_VERSIONS_PER_LAYER - 1) * sizeof *versions);
    versions[0] = offset;
}

/* Classes that are alike, in several loaders, use the same versions. */
static void draft_noted_versions(Draft *draft, const Header *old)
{
    uint8_t *drafted = ARENA_ARRAY(draft->arena, uint8_t, old ? old->capacity : 0);
    VECTOR_FOR_EACH(note, &notes) {
        if (note->kind == NOTE_USED) {
            uint32_t at = position_in(old, note->key), position = 0;
            while (blob_at(OWN, old->entries[at].versions[position]).data != note->bytes.data)
                position++;
            if (drafted[at] >> position & 1)
                continue;
            drafted[at] |= 1 << position;
        }
        if (note->kind != NOTE_PROFILE)
            draft_newest_version(draft, note->key, note->bytes);
    }
}

static bool has_expired(const Entry *entry)
{
    return !entry->key || entry->idle_saves >= MAX_IDLE_SAVES;
}

static void draft_idle_versions(Draft *draft, const Header *old)
{
    for (const Entry *entry = old->entries; entry < old->entries + old->capacity; entry++) {
        if (has_expired(entry) || draft_entry(draft, entry->key)->versions[0])
            continue;
        for (uint32_t i = version_count(entry); i-- > 0;)
            draft_newest_version(draft, entry->key, blob_at(OWN, entry->versions[i]));
        draft_entry(draft, entry->key)->idle_saves = entry->idle_saves + 1;
    }
}

static void draft_profiles(Draft *draft, const Header *old)
{
    for (uint32_t i = notes.count; i-- > 0;) {
        const Note *note = &notes.items[i];
        Entry *entry = note->kind == NOTE_PROFILE ? draft_entry(draft, note->key) : NULL;
        if (entry && !entry->profile) {
            entry->profile = draft_blob(draft, note->bytes);
            entry->idle_saves = 0;
        }
    }
    for (uint32_t i = 0; old && i < old->capacity; i++) {
        const Entry *before = &old->entries[i];
        Entry *entry = &draft->header->entries[position_in(draft->header, before->key)];
        if (before->key && entry->key && !entry->profile)
            entry->profile = draft_blob(draft, blob_at(OWN, before->profile));
    }
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return ORDER_OF(x, y);
}

static uint32_t count_methods(Arena *arena, const Header *old)
{
    uint32_t count = 0, fresh_count = 0;
    for (uint32_t i = 0; old && i < old->capacity; i++)
        count += old->entries[i].key != 0;
    uint64_t *fresh = ARENA_ARRAY(arena, uint64_t, notes.count);
    VECTOR_FOR_EACH(note, &notes)
        if (!entry_of(OWN, note->key)->key)
            fresh[fresh_count++] = note->key;
    qsort(fresh, fresh_count, sizeof *fresh, compare_keys);
    for (uint32_t i = 0; i < fresh_count; i++)
        count += i == 0 || fresh[i] != fresh[i - 1];
    return count;
}

static void write_section(const Header *old)
{
    SCRATCH_ARENA(arena);
    uint32_t capacity = count_methods(&arena, old) * 3 / 2 + 1;
    Draft draft = {&arena, .size = index_size(capacity)};
    draft.header = arena_alloc(&arena, draft.size);
    *draft.header = (Header){old ? old->runs + 1 : 1, capacity};
    VECTOR_PUSH_IN(&arena, &draft.parts, (Bytes){(const uint8_t *)draft.header, draft.size});
    draft_noted_versions(&draft, old);
    if (old)
        draft_idle_versions(&draft, old);
    draft_profiles(&draft, old);
    cache_section_save(section_name, draft.parts.items, draft.parts.count);
}

static void save(UNUSED Thread *self)
{
    MUTEX_GUARD(&notes_lock);
    cache_log("code: reused %u compilations of the application's and %u of the JDK's; added %u",
              used_counts[OWN], used_counts[GENERAL], added_count);
    const Header *old = header_of(OWN);
    bool is_eager = options.prepare != PREPARE_NOTHING || !old || old->runs < FORMATIVE_RUNS;
    if (added_count > 0 && (is_eager || added_code_size * WORTHWHILE_SHARE >= sections[OWN].size))
        write_section(old);
}

uint32_t cache_code_open(uint64_t conditions)
{
    snprintf(section_name, sizeof section_name, "code-%" PRIx64, conditions);
    sections[OWN] = cache_section_map(cache_saved_layer(), section_name);
    if (cache_saved_layer() != CACHE_JDK)
        sections[GENERAL] = cache_section_map(CACHE_JDK, section_name);
    cache_at_exit(save);
    return header_of(OWN) ? header_of(OWN)->runs : 0;
}
