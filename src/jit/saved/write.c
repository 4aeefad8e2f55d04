/* write.c - turns a finished compilation into a Version. */
#include "base/text.h"
#include "jit/saved/class_index.h"
#include "jit/saved/format.h"
#include "jit/saved/saved.h"
#include "model/vm.h"

typedef struct {
    Compilation *compilation;
    Text recipe;
    VECTOR(const Class *) classes; /* by number */
    PointerMap numbers;            /* from a Class to its number plus one */
    PointerMap keys;               /* from a key to the first Class that had it */
    bool *is_named;                /* by slot, of objects */
    bool has_twins;
} Writer;

static void spoil(Writer *w, const char *why)
{
    witness_spoil(w->compilation, why);
}

static void put(Writer *w, uint64_t number)
{
    char bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    text_append_n(&w->recipe, bytes, length);
}

static void put_text(Writer *w, const char *text)
{
    text_append_n(&w->recipe, text, strlen(text) + 1);
}

/* ---- Names ---- */

static bool is_library_class(const Class *cls)
{
    return cls->loader->host == vm->boot_loader;
}

static void number_class(Writer *w, const Class *cls)
{
    Arena *arena = &w->compilation->arena;
    VECTOR_PUSH_IN(arena, &w->classes, cls);
    pointer_map_enter(arena, &w->numbers, cls)->number = w->classes.count;
    PointerEntry *first = pointer_map_enter(arena, &w->keys, (const void *)saved_class_key(cls));
    w->has_twins |= first->pointer != NULL;
    first->pointer = (void *)cls;
    if (cls->identity)
        spoil(w, "uses a class that has been redefined");
    if (!saved_may_name(cls))
        spoil(w, "uses a class of the training's");
}

static void put_class(Writer *w, const Class *cls)
{
    uint32_t dimensions = 0;
    for (; cls->element; cls = cls->element)
        dimensions++;
    const PointerEntry *known = pointer_map_find(&w->numbers, cls);
    put(w, (known ? known->number - 1 : w->classes.count) * 2 + (dimensions > 0));
    if (dimensions > 0)
        put(w, dimensions);
    if (known)
        return;
    uint64_t key = saved_class_key(cls);
    text_append_n(&w->recipe, (const char *)&key, sizeof key);
    number_class(w, cls);
}

static void put_method(Writer *w, const Method *method)
{
    const Class *owner = method->owner;
    put_class(w, owner);
    if (method >= owner->methods && method < owner->methods + owner->method_count) {
        put(w, (uint64_t)(method - owner->methods));
    } else if (!method->info && method->intrinsic &&
               link_handle_intrinsic(method->name, method->descriptor) == method) {
        put(w, owner->method_count);
        put_text(w, method->name);
        put_text(w, method->descriptor);
    } else {
        spoil(w, "uses a method that the VM made");
    }
}

static Ref named_object(const Writer *w, uint32_t name)
{
    return handle_get(w->compilation->slots.items[name - 1].object);
}

static void put_object(Writer *w, uint32_t name)
{
    put(w, name);
    if (name == 0 || w->is_named[name - 1])
        return;
    w->is_named[name - 1] = true;
    Ref object = named_object(w, name);
    put_class(w, object_class(object));
    if (object_class(object) == vm->class_class)
        put_class(w, mirror_class(object));
}

/* ---- Questions ---- */

static void put_question(Writer *w, const Question *q);

/* A mirror is the only object that needs no path. */
static void introduce_object(Writer *w, uint32_t name)
{
    if (w->is_named[name - 1])
        return;
    Ref object = named_object(w, name);
    if (object_class(object) == vm->class_class)
        put_question(w, &(Question){ASK_MIRROR, .cls = mirror_class(object), .object = name});
    else
        spoil(w, "uses an object that no later run could find");
}

static void put_subject(Writer *w, const Question *q)
{
    if (q->kind == ASK_CALL_SITE)
        put_method(w, q->caller);
    else if (q->from)
        put_class(w, q->from);
    else if (q->holder)
        put(w, q->holder);
    if (q->kind <= ASK_CALL_SITE || q->kind == ASK_STATIC || q->kind == ASK_VALUE)
        put(w, q->index);
    if (q->kind == ASK_FIELD || q->kind == ASK_METHOD || q->kind == ASK_VALUE)
        put(w, q->opcode);
}

static bool is_answered_by_object(const Question *q)
{
    return (q->kind >= ASK_CONSTANT && q->kind <= ASK_CALL_SITE) || q->kind == ASK_MIRROR ||
           q->kind == ASK_STATIC || (q->kind == ASK_VALUE && q->type == TYPE_REFERENCE);
}

static void put_question(Writer *w, const Question *q)
{
    if (q->holder)
        introduce_object(w, q->holder);
    put(w, q->kind);
    put_subject(w, q);
    if (q->cls)
        put_class(w, q->cls);
    if (q->method)
        put_method(w, q->method);
    if (is_answered_by_object(q))
        put_object(w, q->object);
    else if (q->kind == ASK_VALUE || q->kind == ASK_LENGTH)
        put(w, (uint64_t)q->value);
}

/* Keys say that a class has a supertype with some key, but not which of its twins that is. The
 * boot loader's classes have none that could be a supertype. */
static void relate(Writer *w, const Class *cls, const Class *super)
{
    if (super == cls || is_library_class(super) ||
        !pointer_map_find(&w->keys, (const void *)saved_class_key(super)))
        return;
    if (pointer_map_find(&w->numbers, super))
        put_question(w, &(Question){ASK_SUBTYPE, .from = cls, .cls = super});
    else
        spoil(w, "uses a class and the twin of its supertype");
}

static void put_relations(Writer *w)
{
    VECTOR_FOR_EACH(cls, &w->classes) {
        if (is_library_class(*cls))
            continue;
        for (const Class *super = (*cls)->super; super; super = super->super)
            relate(w, *cls, super);
        ITABLE_FOR_EACH(row, *cls)
            relate(w, *cls, meta_unpack(row->interface));
    }
}

/* ---- The table ---- */

static ObjectForm form_of(Writer *w, const TableSlot *slot)
{
    if (ref_is_null(slot->fixed))
        return slot->cell ? OBJECT_IN_CELL : OBJECT_UNUSED;
    if (!ref_can_be_embedded(slot->fixed))
        spoil(w, "embeds an object that lies too far up");
    return OBJECT_EMBEDDED;
}

static void put_probes(Writer *w)
{
    const Compilation *compilation = w->compilation;
    uint32_t count = compilation->counter ? compilation->probe_keys.count : 0;
    put(w, count);
    for (uint32_t i = 0; i < count; i++)
        put(w, compilation->probe_keys.items[i]);
}

/* A function is needed only at its places. */
static void put_slot(Writer *w, const TableSlot *slot)
{
    put(w, slot->kind);
    if (slot->kind == SLOT_CLASS)
        put_class(w, slot->cls);
    else if (slot->kind == SLOT_METHOD)
        put_method(w, slot->method);
    else if (slot->kind == SLOT_OBJECT)
        put(w, form_of(w, slot));
    else if (slot->kind == SLOT_COUNTER)
        put_probes(w);
    if (slot->kind == SLOT_METHOD && !class_key(slot->method->owner))
        spoil(w, "uses a class that has been redefined");
}

static void put_dependency(Writer *w, const Dependency *dependency)
{
    put(w, dependency->kind);
    if (dependency->kind == DEPENDS_ON_ONE_TARGET) {
        put_class(w, dependency->cls);
        put_method(w, dependency->method);
        put_method(w, dependency->target);
    } else {
        put(w, dependency->site);
        put(w, dependency->site_offset);
        put(w, dependency->site_target);
    }
}

static void put_questions(Writer *w)
{
    const Compilation *compilation = w->compilation;
    VECTOR_FOR_EACH(question, &compilation->questions)
        put_question(w, question);
    for (uint32_t i = 0; i < compilation->slots.count; i++)
        if (compilation->slots.items[i].kind == SLOT_OBJECT)
            introduce_object(w, i + 1);
    put(w, ASK_NO_MORE);
}

/* The relations come last, as more questions, when all the classes are known. */
static void put_recipe(Writer *w)
{
    const Compilation *compilation = w->compilation;
    number_class(w, compilation->method->owner);
    put_questions(w);
    VECTOR_FOR_EACH(slot, &compilation->slots)
        put_slot(w, slot);
    VECTOR_FOR_EACH(dependency, &compilation->dependencies)
        put_dependency(w, dependency);
    put_relations(w);
    do
        put(w, ASK_NO_MORE);
    while (w->recipe.length % sizeof(uint32_t));
}

static uint8_t *append(uint8_t *at, const void *data, size_t size)
{
    return size > 0 ? mempcpy(at, data, size) : at;
}

static Bytes assemble(const Writer *w, const MachineCode *code)
{
    const Compilation *compilation = w->compilation;
    Version version = {
        .loop_bci = compilation->loop_bci,
        .recipe_size = (uint32_t)w->recipe.length,
        .place_count = code->places.count,
        .site_count = code->sites.count,
        .code_size = (uint32_t)code->bytes.size,
        .description_size = code->descriptions.count,
        .slot_count = compilation->slots.count,
        .dependency_count = compilation->dependencies.count,
        .frame_size = code->frame_size,
        .diversion = code->diversion,
        .bytecode_size = compilation->bytecode_size,
        .work_per_count = compilation->work_per_count,
        .effort = (uint8_t)compilation->effort,
        .has_twins = w->has_twins,
    };
    size_t places = version.place_count * sizeof(Place);
    size_t sites = version.site_count * sizeof(SiteIndex);
    size_t size = sizeof version + version.recipe_size + places + sites + version.code_size +
                  version.description_size;
    uint8_t *start = xmalloc(size);
    uint8_t *at = append(start, &version, sizeof version);
    at = append(at, w->recipe.data, version.recipe_size);
    at = append(at, code->places.items, places);
    uint8_t *bytes = append(at, code->sites.items, sites);
    at = append(bytes, code->bytes.data, version.code_size);
    append(at, code->descriptions.items, version.description_size);
    VECTOR_FOR_EACH(place, &code->places)
        place_add(bytes, *place, -place_base(compilation, *place));
    return (Bytes){start, size};
}

Bytes version_write(Compilation *compilation, const MachineCode *code)
{
    Writer w = {compilation,
                .is_named = ARENA_ARRAY(&compilation->arena, bool, compilation->slots.count)};
    put_recipe(&w);
    Bytes version = compilation->is_saveable ? assemble(&w, code) : (Bytes){0};
    text_free(&w.recipe);
    return version;
}
