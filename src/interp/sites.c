/* sites.c - building and searching site tables. */
#include "interp/sites.h"

#include "interp/translator.h"
#include "model/loader.h"

static void *keep(const Method *method, const void *data, size_t size)
{
    return size ? loader_copy(method->owner->loader, data, size) : NULL;
}

/* A counting sort, which keeps the sites of one bci in the order of their words. */
static uint32_t *order_by_bci(const Translator *t)
{
    uint32_t *starts = ARENA_ARRAY(t->arena, uint32_t, t->method->info->code_length + 1);
    VECTOR_FOR_EACH(site, &t->sites)
        starts[site->bci + 1]++;
    for (uint32_t bci = 1; bci < t->method->info->code_length; bci++)
        starts[bci] += starts[bci - 1];
    uint32_t *order = ARENA_ARRAY(t->arena, uint32_t, t->sites.count);
    for (uint32_t i = 0; i < t->sites.count; i++)
        order[starts[t->sites.items[i].bci]++] = i;
    return order;
}

static NOINLINE const SiteTable *build(Code *code)
{
    const Method *method = code_method(code);
    SCRATCH_ARENA(arena);
    Translator t = {
        .arena = &arena, .method = method, .flags = code->flags & CODE_PLAIN, .with_sites = true};
    translate(&t);
    CHECK(t.words.count == code->word_count);

    SiteTable table = {.count = t.sites.count, .sites = t.sites.items, .by_bci = order_by_bci(&t)};
    uint32_t bit_words = local_refs_compute(&t, &table);
    table.sites = keep(method, table.sites, table.count * sizeof(Site));
    table.by_bci = keep(method, table.by_bci, table.count * sizeof(uint32_t));
    table.stack_refs = keep(method, t.stack_refs.items, t.stack_refs.count * sizeof(StackRef));
    table.local_bits = keep(method, table.local_bits, bit_words * sizeof(uint64_t));
    const SiteTable *kept = keep(method, &table, sizeof table);
    STORE_RELEASE(&code->sites, meta_pack(kept));
    return kept;
}

const SiteTable *sites_of(Code *code)
{
    Meta32 table = LOAD_ACQUIRE(&code->sites);
    return LIKELY(table) ? meta_unpack(table) : build(code);
}

/* In plain code, bytecodes that need no word share the next one's; the last of them owns it. */
const Site *site_of_pc(Code *code, uint32_t pc_offset)
{
    const SiteTable *table = sites_of(code);
    uint32_t word = pc_offset / sizeof(Word) - (pc_offset & PC_TAGS ? 0 : CALL_WORDS);
    uint32_t low = 0;
    for (uint32_t count = table->count; count > 1;) {
        uint32_t half = count / 2;
        low += table->sites[low + half].word <= word ? half : 0;
        count -= half;
    }
    CHECK(table->count > 0 && table->sites[low].word == word);
    return &table->sites[low];
}

static const Site *find(Code *code, uint32_t bci, SiteKind kind, bool same_kind)
{
    const SiteTable *table = sites_of(code);
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (table->sites[table->by_bci[middle]].bci < bci)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < table->count && table->sites[table->by_bci[low]].bci == bci; low++) {
        const Site *site = &table->sites[table->by_bci[low]];
        if ((site->kind == kind) == same_kind)
            return site;
    }
    return NULL;
}

const Site *site_at(Code *code, uint32_t bci, SiteKind kind)
{
    return find(code, bci, kind, true);
}

const Site *site_resuming(Code *plain, uint32_t bci)
{
    return find(plain, bci, SITE_CATCH, false);
}

const Slot *site_local_ref(Code *code, const Site *site, const Slot *fp, uint32_t local)
{
    const Slot *slot = fp + code->locals_span - local;
    if (code->flags & CODE_HAS_SHADOWS)
        return slot - code_method(code)->info->max_locals;
    const SiteTable *table = sites_of(code);
    bool is_ref = local < table->tracked_locals &&
                  (table->local_bits[site->locals + local / 64] >> local % 64 & 1);
    return is_ref ? slot : NULL;
}
