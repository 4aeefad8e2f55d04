/* classes.c - saved classes: finding what earlier runs parsed and verified, and adding to it.
 *
 * A run only keeps a journal of what it found and of what it had to work out. If enough of that is
 * new at exit, the journal becomes a pack of all the classes that the run used, the JDK's too, so
 * that the next run reads one dense file from start to end.
 */
#include "link/classes.h"
#include "cache/application.h"
#include "cache/class_pack.h"
#include "cache/log.h"
#include "cache/snapshot.h"
#include "link/jimage.h"
#include "model/cache_upcalls.h"
#include "model/vm.h"

/* Bytes of images found, between releases of their pages. */
#define SHORTEST_INTERVAL (200 * KB)
#define LONGEST_INTERVAL MB

enum {
    /* By then the launcher has found the main class, and is done with the images that it read. */
    QUESTIONS_BEFORE_RELEASE = 2,
    /* Opening a pack costs more than parsing the few classes of the smallest programs. */
    QUESTIONS_BEFORE_OPENING = 6,
    /* The JDK's is large, so that what a small program needs of it is scattered. */
    MISSES_BEFORE_JDK = 48,
    /* A pack is rewritten when this many notes, and this share of the journal, are new. */
    FEWEST_NEW = 24,
    NEW_SHARE = 12,
    /* A record that goes unused is carried over this many times. */
    OLDEST_AGE = 6,
    /* Bounds the memory of a program that defines classes without end. */
    JOURNAL_LIMIT = 1 << 18,
};

typedef enum { NOTE_FOUND, NOTE_PARSED, NOTE_ORIGIN, NOTE_VERDICT, NOTE_KINDS } NoteKind;

typedef struct {
    uint64_t digest;
    union {
        const PackRecord *record;
        uint64_t origin;
        const uint8_t *verdict;
    };
    uint32_t verdict_size;
    NoteKind kind;
} Note;

static struct {
    Mutex lock;
    uint32_t questions;
    uint32_t misses; /* in the application's pack */
    bool is_open[CACHE_LAYER_COUNT];
    const ClassPack *packs[CACHE_LAYER_COUNT];
    Arena verdicts;
    VECTOR(Note) journal;
    uint32_t counts[NOTE_KINDS];
    uint32_t borrowed;  /* records found in a layer other than the one that this run saves */
    size_t found_bytes; /* of images */
    size_t released_at; /* what that was when pages were last released */
} store;

static void save(Thread *self);

/* ---- During the run, under the lock ---- */

static const ClassPack *pack_of(CacheLayer layer)
{
    if (!store.is_open[layer]) {
        store.packs[layer] = (const ClassPack *)cache_section_map(layer, PACK_SECTION).data;
        store.is_open[layer] = true;
    }
    return store.packs[layer];
}

static bool is_in_use(void)
{
    return store.questions > QUESTIONS_BEFORE_OPENING || options.prepare != PREPARE_NOTHING;
}

static bool takes_notes(void)
{
    return options.share != SHARE_OFF && is_in_use() && store.journal.count < JOURNAL_LIMIT;
}

static void add_note(Note note)
{
    if (!takes_notes())
        return;
    if (store.journal.count == 0)
        cache_at_exit(save);
    VECTOR_PUSH(&store.journal, note);
    store.counts[note.kind]++;
}

static const PackRecord *find(uint64_t key)
{
    if (!is_in_use())
        return NULL;
    const PackRecord *record = pack_find(pack_of(CACHE_APPLICATION), key);
    if (record || (options.prepare == PREPARE_NOTHING && ++store.misses < MISSES_BEFORE_JDK))
        return record;
    return pack_find(pack_of(CACHE_JDK), key);
}

/* Most of an image is read only while its class loads, yet would count towards the process's memory
 * for good. The pages that are still needed come back from the page cache. */
static void release_pages_now_and_then(const PackRecord *record)
{
    store.found_bytes += record->image.size;
    size_t interval = MIN(MAX(store.released_at / 2, SHORTEST_INTERVAL), LONGEST_INTERVAL);
    if (store.found_bytes - store.released_at < interval)
        return;
    store.released_at = store.found_bytes;
    snapshot_release_pages();
    jimage_release_pages();
    for (CacheLayer layer = 0; layer < CACHE_LAYER_COUNT; layer++)
        pack_release_pages(store.packs[layer]);
}

static const ClassImage *use(const PackRecord *record)
{
    if (!record)
        return NULL;
    add_note((Note){.kind = NOTE_FOUND, .digest = record->image.digest, .record = record});
    release_pages_now_and_then(record);
    store.borrowed += !pack_find(pack_of(cache_saved_layer()), record->image.digest);
    return &record->image;
}

const ClassImage *cache_find_image(uint64_t digest)
{
    MUTEX_GUARD(&store.lock);
    store.questions += !is_in_use();
    if (store.questions == QUESTIONS_BEFORE_RELEASE)
        snapshot_release_pages();
    return use(find(digest));
}

const ClassImage *cache_find_origin(uint64_t origin)
{
    MUTEX_GUARD(&store.lock);
    return use(find(origin));
}

Bytes cache_find_verdict(uint64_t digest)
{
    MUTEX_GUARD(&store.lock);
    const PackRecord *record = find(digest);
    return record ? pack_record_verdict(record) : (Bytes){0};
}

void cache_note_image(const ClassImage *image)
{
    MUTEX_GUARD(&store.lock);
    add_note((Note){.kind = NOTE_PARSED, .digest = image->digest});
}

void cache_note_origin(uint64_t origin, uint64_t digest)
{
    MUTEX_GUARD(&store.lock);
    if (!find(origin))
        add_note((Note){.kind = NOTE_ORIGIN, .digest = digest, .origin = origin});
}

void cache_note_verdict(uint64_t digest, Bytes verdict)
{
    MUTEX_GUARD(&store.lock);
    if (takes_notes())
        add_note((Note){.kind = NOTE_VERDICT,
                        .digest = digest,
                        .verdict = arena_copy(&store.verdicts, verdict.data, verdict.size),
                        .verdict_size = (uint32_t)verdict.size});
}

/* ---- At exit ---- */

/* Puts a record behind what the draft has already. */
static void merge_record(PackDraft *draft, const PackRecord *record)
{
    PackDraft newer = *draft;
    memcpy(draft->origins, record->origins, sizeof draft->origins);
    for (size_t i = PACK_ORIGINS; i-- > 0;) {
        if (newer.origins[i])
            pack_draft_add_origin(draft, newer.origins[i]);
    }
    draft->image = &record->image;
    if (draft->verdict.size == 0)
        draft->verdict = pack_record_verdict(record);
}

static void replay_journal(PackBuilder *builder)
{
    VECTOR_FOR_EACH(note, &store.journal) {
        PackDraft *draft = pack_builder_draft(builder, note->digest);
        if (note->kind == NOTE_FOUND && !draft->image)
            merge_record(draft, note->record);
        else if (note->kind == NOTE_ORIGIN)
            pack_draft_add_origin(draft, note->origin);
        else if (note->kind == NOTE_VERDICT)
            draft->verdict = (Bytes){note->verdict, note->verdict_size};
    }
}

static void supply_image(Class *cls, void *builder)
{
    PackDraft *draft = cls->image ? pack_builder_find(builder, cls->image->digest) : NULL;
    if (draft && !draft->image)
        draft->image = cls->image;
}

/* Other runs of the application may take other paths. */
static void carry_over_unused(PackBuilder *builder, const ClassPack *old)
{
    for (const PackRecord *record = NULL; (record = pack_next(old, record));) {
        if (record->age < OLDEST_AGE && !pack_builder_find(builder, record->image.digest)) {
            PackDraft *draft = pack_builder_draft(builder, record->image.digest);
            merge_record(draft, record);
            draft->age = record->age + 1;
        }
    }
}

static bool is_worth_saving(uint32_t fresh)
{
    fresh += store.borrowed;
    if (options.prepare != PREPARE_NOTHING)
        return fresh > 0;
    return fresh >= FEWEST_NEW && fresh >= store.journal.count / NEW_SHARE;
}

/* Notes on class files that were only read, or whose classes are gone, add nothing to a pack. */
static uint32_t count_fresh_notes(const PackBuilder *builder)
{
    uint32_t fresh = 0;
    VECTOR_FOR_EACH(note, &store.journal)
        fresh += note->kind != NOTE_FOUND && pack_builder_find(builder, note->digest)->image;
    return fresh;
}

/* No class is unloaded meanwhile, since the thread reaches no safepoint. */
static void save(UNUSED Thread *self)
{
    MUTEX_GUARD(&store.lock);
    cache_log("classes: %u reused, %u parsed, %u verified", store.counts[NOTE_FOUND],
              store.counts[NOTE_PARSED], store.counts[NOTE_VERDICT]);
    if (!is_worth_saving(store.journal.count - store.counts[NOTE_FOUND]))
        return;
    const ClassPack *old = pack_of(cache_saved_layer());
    PackBuilder builder;
    pack_builder_init(&builder, store.journal.count + pack_count(old));
    replay_journal(&builder);
    link_for_each_class(supply_image, &builder);
    if (is_worth_saving(count_fresh_notes(&builder))) {
        carry_over_unused(&builder, old);
        pack_builder_save(&builder);
    }
    pack_builder_free(&builder);
}
