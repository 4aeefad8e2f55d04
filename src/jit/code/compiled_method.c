/* compiled_method.c - installs, retires, invalidates and frees compiled code. */
#include "jit/code/compiled_method.h"

#include "base/lock.h"
#include "jit/code/cache.h"
#include "jit/code/listing.h"
#include "jit/code/site_format.h"
#include "jit/code/stubs.h"
#include "jit/machine.h"
#include "model/upcalls.h"
#include "runtime/stack_walk.h"

/* Guards the cache, the links and the list. Its holders reach no safepoint. */
static Mutex code_lock;
static CompiledMethod *doomed; /* all that is retired or invalid */

static CodeSlot kept_slot(const TableSlot *slot)
{
    switch (slot->kind) {
    case SLOT_CLASS:
        return (CodeSlot){SLOT_CLASS, false, meta_pack(slot->cls)};
    case SLOT_COUNTER:
        return (CodeSlot){SLOT_COUNTER, false, meta_pack(slot->counter)};
    case SLOT_METHOD:
        return (CodeSlot){SLOT_METHOD, false, meta_pack(slot->method)};
    case SLOT_OBJECT:
        if (ref_is_null(slot->fixed))
            return (CodeSlot){SLOT_OBJECT, true, slot->cell};
        return (CodeSlot){SLOT_OBJECT, false, slot->fixed.bits};
    default:
        return (CodeSlot){slot->kind, false, 0};
    }
}

static bool is_unloadable(const TableSlot *slot)
{
    return slot->kind == SLOT_CLASS && (slot->cls->flags & CLASS_UNLOADABLE);
}

static void *carve(uint8_t **room, const void *contents, size_t size)
{
    void *part = *room;
    if (contents)
        memcpy(part, contents, size);
    *room += size;
    return part;
}

static const void *keep_table(uint8_t **room, const MachineCode *made, const void *table,
                              size_t size)
{
    return made->has_lasting_tables ? table : carve(room, table, size);
}

/* The record and its tables are one block, in falling order of alignment. */
static CompiledMethod *record_new(const Compilation *compilation, const MachineCode *made)
{
    CompiledMethod header = {
        .method = compilation->loop_bci == NOT_A_LOOP ? compilation->method : NULL,
        .id = compilation->id,
        .size = (uint32_t)made->bytes.size,
        .frame_size = made->frame_size,
        .diversion = made->diversion,
        .site_count = made->sites.count,
        .place_count = made->places.count,
        .slot_count = compilation->slots.count,
    };
    VECTOR_FOR_EACH(place, &made->places)
        header.link_count += place->kind == PLACE_CALL;
    VECTOR_FOR_EACH(slot, &compilation->slots)
        header.unloadable_count += is_unloadable(slot);

    size_t links = header.link_count * sizeof(CallLink);
    size_t classes = header.unloadable_count * sizeof(Class *);
    size_t sites = header.site_count * sizeof(SiteIndex);
    size_t places = header.place_count * sizeof(Place);
    size_t slots = header.slot_count * sizeof(CodeSlot);
    size_t tables = made->has_lasting_tables ? 0 : sites + places + made->descriptions.count;
    uint8_t *room = xmalloc(sizeof header + links + classes + slots + tables);
    CompiledMethod *code = carve(&room, &header, sizeof header);
    code->links = carve(&room, NULL, links);
    Class **unloadable = code->unloadable = carve(&room, NULL, classes);
    code->sites = keep_table(&room, made, made->sites.items, sites);
    code->places = keep_table(&room, made, made->places.items, places);
    CodeSlot *kept = carve(&room, NULL, slots);
    code->slots = kept;
    code->descriptions =
        keep_table(&room, made, made->descriptions.items, made->descriptions.count);

    VECTOR_FOR_EACH(slot, &compilation->slots) {
        *kept++ = kept_slot(slot);
        if (is_unloadable(slot))
            *unloadable++ = slot->cls;
    }
    return code;
}

static void link_calls(CompiledMethod *code)
{
    CallLink *link = code->links;
    for (const Place *place = code->places; place < code->places + code->place_count; place++) {
        if (place->kind != PLACE_CALL)
            continue;
        const Method *target = meta_unpack(code->slots[place->slot].bits);
        call_link_add(link++, target, code->entry + place->offset, LOAD_ACQUIRE(&target->entry));
    }
}

static void unlink_calls(CompiledMethod *code)
{
    for (uint32_t i = 0; i < code->link_count; i++)
        call_link_remove(&code->links[i]);
}

CompiledMethod *backend_install(Compilation *compilation, MachineCode *made)
{
    CompiledMethod *code = record_new(compilation, made);
    MUTEX_GUARD(&code_lock);
    code->entry = code_cache_add(code, made->bytes);
    if (!code->entry) {
        free(code);
        return NULL;
    }
    link_calls(code);
    if (code->method)
        call_links_redirect(code->method, ANY_ENTRY, code->entry);
    listing_report(compilation, code);
    return code;
}

uint32_t code_stub_add(Bytes code)
{
    MUTEX_GUARD(&code_lock);
    return code_cache_add(NULL, code);
}

uint32_t backend_entry(const CompiledMethod *code)
{
    return code->entry;
}

uint32_t backend_code_size(const CompiledMethod *code)
{
    return code->size;
}

static void doom(CompiledMethod *code)
{
    if (code->retired || code->invalid)
        return;
    code->next_doomed = doomed;
    doomed = code;
}

void backend_retire(CompiledMethod *code)
{
    MUTEX_GUARD(&code_lock);
    doom(code);
    code->retired = true;
    if (code->method) {
        uint32_t entry = LOAD_ACQUIRE(&code->method->entry);
        call_links_redirect(code->method, code->entry, entry == code->entry ? 0 : entry);
    }
}

void backend_invalidate(CompiledMethod *code)
{
    MUTEX_GUARD(&code_lock);
    doom(code);
    STORE_RELAXED(&code->invalid, true);
}

/* Patching the code after each call, rather than the stacks, leaves every frame's pc as it was. */
static void divert_returns(CompiledMethod *code)
{
    if (code->method)
        call_links_redirect(code->method, code->entry, 0);
    unlink_calls(code);
    for (const SiteIndex *site = code->sites; site < code->sites + code->site_count; site++) {
        if (site_read(code, site).kind == SITE_CALL)
            machine_divert_return(code_cache_writable(), code->entry + site->offset,
                                  code->entry + code->diversion);
    }
    code->diverted = true;
}

static void find_frames(void)
{
    for (CompiledMethod *code = doomed; code; code = code->next_doomed)
        code->has_frame = !ref_is_null(handle_get(code->keeper));
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        for (StackWalk walk = stack_walk(thread); stack_walk_next(&walk);) {
            CompiledMethod *code = code_cache_find(walk.frame.pc);
            if (code)
                code->has_frame = true;
        }
    }
}

/* Returns the records whose code it has freed. */
static CompiledMethod *sweep_doomed(void)
{
    MUTEX_GUARD(&code_lock);
    if (doomed)
        find_frames();
    CompiledMethod *freed = NULL;
    for (CompiledMethod **at = &doomed, *code; (code = *at);) {
        if (code->retired && !code->has_frame) {
            unlink_calls(code);
            code_cache_remove(code->entry, code->size);
            *at = code->next_doomed;
            code->next_doomed = freed;
            freed = code;
            continue;
        }
        if (code->invalid && !code->diverted)
            divert_returns(code);
        at = &code->next_doomed;
    }
    return freed;
}

void backend_sweep(void)
{
    for (CompiledMethod *code = sweep_doomed(), *next; code; code = next) {
        next = code->next_doomed;
        jit_code_freed(code->id);
        handle_table_remove(HANDLES_WEAK, code->keeper);
        free(code);
    }
}
