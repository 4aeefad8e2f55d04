/* replay.c - asks a Version's questions of this run, and binds its code.
 *
 * A take_ function reads a name and finds what it means. A match_ function reads one and compares
 * it with an answer. The first time that a class or object occurs, either of them binds it; no two
 * names are ever bound to the same.
 */
#include "gc/allocate.h"
#include "gc/heap.h"
#include "jit/code/site_format.h"
#include "jit/counters.h"
#include "jit/dependencies.h"
#include "jit/saved/class_index.h"
#include "jit/saved/format.h"
#include "jit/surveys.h"
#include "link/access.h"
#include "link/loading.h"
#include "link/state.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

typedef struct {
    Compilation *compilation;
    Thread *self;
    const Version *version;
    const uint8_t *at;
    VECTOR(Class *) classes; /* by number */
    VECTOR(Handle) objects;
} Replay;

static uint32_t take(Replay *r)
{
    return *r->at < 0x80 ? *r->at++ : (uint32_t)read_number(&r->at);
}

/* Keeps the first reason. */
static bool refuse(Replay *r, const char *why)
{
    if (!r->compilation->failure)
        r->compilation->failure = why;
    return false;
}

/* ---- Classes and methods ---- */

typedef struct {
    Class *bound; /* NULL at its first occurrence */
    uint64_t key;
    uint32_t dimensions;
} ClassName;

static ClassName take_class_name(Replay *r)
{
    uint32_t number = take(r);
    ClassName name = {.dimensions = number % 2 ? take(r) : 0};
    if (number / 2 < r->classes.count) {
        name.bound = r->classes.items[number / 2];
    } else {
        memcpy(&name.key, r->at, sizeof name.key);
        r->at += sizeof name.key;
    }
    return name;
}

static bool bind_class(Replay *r, Class *cls)
{
    for (uint32_t i = 0; r->version->has_twins && i < r->classes.count; i++)
        if (r->classes.items[i] == cls)
            return refuse(r, "two classes are now one");
    if (cls->flags & CLASS_UNLOADABLE)
        handle_new(r->self, cls->mirror);
    VECTOR_PUSH_IN(&r->compilation->arena, &r->classes, cls);
    return true;
}

MAY_GC static Class *take_class(Replay *r)
{
    ClassName name = take_class_name(r);
    Class *cls = name.bound ? name.bound : class_index_find(name.key, r->classes.items[0]);
    if (!cls)
        refuse(r, "a class is not loaded, or has changed");
    if (!cls || (!name.bound && !bind_class(r, cls)))
        return NULL;
    for (; cls && name.dimensions > 0; name.dimensions--)
        cls = link_array_class(r->self, cls);
    return cls;
}

static bool match_class(Replay *r, Class *cls)
{
    ClassName name = take_class_name(r);
    for (; cls && name.dimensions > 0; name.dimensions--)
        cls = cls->element;
    if (!cls || cls->element || (name.bound ? cls != name.bound : saved_class_key(cls) != name.key))
        return refuse(r, "a class has changed, or is another loader's");
    return name.bound || bind_class(r, cls);
}

static const char *take_text(Replay *r)
{
    const char *text = (const char *)r->at;
    r->at += strlen(text) + 1;
    return text;
}

static Method *take_method_of(Replay *r, const Class *owner)
{
    uint32_t position = take(r);
    if (position < owner->method_count)
        return &owner->methods[position];
    const char *name = take_text(r);
    return link_handle_intrinsic(name, take_text(r));
}

MAY_GC static Method *take_method(Replay *r)
{
    const Class *owner = take_class(r);
    return owner ? take_method_of(r, owner) : NULL;
}

static bool match_method(Replay *r, const Method *method)
{
    return (method && match_class(r, method->owner) &&
            take_method_of(r, method->owner) == method) ||
           refuse(r, "a call has another target");
}

/* ---- Objects ---- */

static TableSlot *slot_named(const Replay *r, uint32_t name)
{
    return &r->compilation->slots.items[name - 1];
}

static bool bind_object(Replay *r, TableSlot *slot, Ref object)
{
    VECTOR_FOR_EACH(other, &r->objects)
        if (ref_equals(*other->slot, object))
            return refuse(r, "two constants are now one");
    slot->object = handle_new(r->self, object);
    VECTOR_PUSH_IN(&r->compilation->arena, &r->objects, slot->object);
    return match_class(r, object_class(object)) &&
           (object_class(object) != vm->class_class || match_class(r, mirror_class(object)));
}

/* `cell` is zero, or holds the object for as long as the code can live. */
static bool match_object(Replay *r, Ref object, Cell cell)
{
    uint32_t name = take(r);
    if (name == 0 || ref_is_null(object))
        return (name == 0 && ref_is_null(object)) || refuse(r, "a constant is not set as it was");
    TableSlot *slot = slot_named(r, name);
    if (cell)
        slot->cell = cell;
    if (!slot->object.slot)
        return bind_object(r, slot, object);
    return ref_equals(handle_get(slot->object), object) ||
           refuse(r, "a constant is another object");
}

static bool match_cell(Replay *r, Cell cell)
{
    return match_object(r, cell ? *cell_slot(cell) : REF_NULL, cell);
}

static bool match_number(Replay *r, int64_t number)
{
    return (int64_t)read_number(&r->at) == number || refuse(r, "a constant has another value");
}

/* ---- The constant pool. The specification lets an entry be resolved early (JVMS 5.4). ---- */

static bool is_java_name(const char *name)
{
    return strncmp(name, "java/", strlen("java/")) == 0;
}

/* What loading the name would give, if that is certain without asking the loader. */
MAY_GC static Class *known_class(Thread *self, Loader *loader, const char *name)
{
    Class *cls = link_find_loaded(loader, name);
    if (cls || !is_java_name(name) ||
        (loader->kind != LOADER_APPLICATION && loader->kind != LOADER_PLATFORM))
        return cls;
    cls = link_loaded_boot_class(name);
    return cls ? link_record(self, loader, cls) : NULL;
}

/* The class at the bottom of an entry, in the same way. */
MAY_GC static Class *known_bottom(Thread *self, Class *from, const char *name)
{
    size_t dimensions = strspn(name, "[");
    if (dimensions == 0)
        return from->flags & CLASS_HIDDEN && strcmp(name, image_name(from->image)) == 0
                   ? from
                   : known_class(self, from->loader->host, name);
    if (name[dimensions] != 'L')
        return vm->primitive_classes[type_of_descriptor(name[dimensions])];
    AUTO_FREE char *element = xstrdup(name + dimensions + 1);
    element[strlen(element) - 1] = '\0';
    return known_class(self, from->loader->host, element);
}

/* A failure would stick, so none is risked. A security manager would see the entry resolved. */
MAY_GC static bool ask_class(Replay *r, Class *from, uint16_t index)
{
    Class *cls = resolved_class(from, index);
    bool is_watched = from->loader->host != vm->boot_loader && access_has_security_manager();
    if (!cls && !is_watched && !resolve_has_failed(from, index)) {
        const Class *bottom = known_bottom(r->self, from, image_class_name(from->image, index));
        if (bottom && access_class_allowed(from, bottom))
            cls = resolve_class(r->self, from, index);
    }
    return cls ? match_class(r, cls) : refuse(r, "a class is not loaded yet");
}

/* The classes that these need have been asked for, and their failures do not stick. */
MAY_GC static bool ask_field(Replay *r, Class *from, uint16_t index)
{
    const Field *field = resolve_field(r->self, from->methods, index, (Opcode)take(r));
    return field ? match_class(r, field->owner) : refuse(r, "a field cannot be linked");
}

MAY_GC static bool ask_method(Replay *r, Class *from, uint16_t index)
{
    return match_method(r, resolve_method(r->self, from, index, (Opcode)take(r)));
}

MAY_GC static bool ask_constant(Replay *r, Class *from, uint16_t index)
{
    Cell cell = image_tag(from->image, index) == CONSTANT_STRING
                    ? resolve_constant(r->self, from, index)
                    : resolved_constant(from, index);
    return cell ? match_cell(r, cell) : refuse(r, "a constant is not resolved yet");
}

static bool match_call(Replay *r, const LinkedCall *call)
{
    return call ? match_method(r, call->target) && match_cell(r, call->appendix)
                : refuse(r, "a call site is not linked yet");
}

MAY_GC static bool ask_pool(Replay *r, QuestionKind kind)
{
    Class *from = take_class(r);
    if (!from)
        return false;
    uint16_t index = (uint16_t)take(r);
    switch (kind) {
    case ASK_CLASS:
        return ask_class(r, from, index);
    case ASK_FIELD:
        return ask_field(r, from, index);
    case ASK_METHOD:
        return ask_method(r, from, index);
    case ASK_CONSTANT:
        return ask_constant(r, from, index);
    default:
        return match_call(r, resolved_handle_call(from, index));
    }
}

/* ---- The other questions ---- */

/* Only the built-in loaders define names in java/, and each of them once. */
static bool is_visible(const Class *from, const Class *cls)
{
    return cls->loader == from->loader->host || is_java_name(cls->name) ||
           link_find_loaded(from->loader, cls->name) == cls;
}

MAY_GC static bool ask_of_classes(Replay *r, QuestionKind kind)
{
    const Class *first = take_class(r);
    if (first && kind == ASK_INITIALIZED)
        return class_is_initialized(first) || refuse(r, "a class is not initialized yet");
    if (first && kind == ASK_MIRROR)
        return match_object(r, first->mirror, 0);
    const Class *second = first ? take_class(r) : NULL;
    if (!second)
        return false;
    if (kind == ASK_VISIBLE)
        return is_visible(first, second) || refuse(r, "a name is not loaded yet, or is another's");
    return class_is_subtype(first, second) || refuse(r, "a supertype is another loader's");
}

/* The holder's class has been matched, so only an array may be too short. */
static bool ask_value(Replay *r, Ref holder)
{
    uint32_t offset = take(r);
    JavaType type = (JavaType)take(r);
    const Class *cls = object_class(holder);
    if (class_is_array(cls) &&
        (offset - ARRAY_DATA_OFFSET) >> cls->element_log2 >= (uint32_t)array_length(holder))
        return refuse(r, "a constant has another length");
    Slot value = value_load(ref_address(holder) + offset, type);
    return type == TYPE_REFERENCE ? match_object(r, value.ref, 0)
                                  : match_number(r, witness_bits(type, value));
}

static bool match_target(Replay *r, Ref member)
{
    Meta32 target =
        ref_is_null(member) ? 0 : OBJECT_FIELD(Meta32, member, vm->offsets.member_target);
    bool is_method = metaspace_contains(meta_unpack(target)); /* rather than a field's offset */
    return match_method(r, is_method ? meta_unpack(target) : NULL);
}

static bool ask_of_object(Replay *r, QuestionKind kind)
{
    Ref holder = handle_get(slot_named(r, take(r))->object);
    switch (kind) {
    case ASK_STATIC:
        return match_cell(r, (Cell)ref_heap_offset(holder) + take(r));
    case ASK_VALUE:
        return ask_value(r, holder);
    case ASK_LENGTH:
        return match_number(r, array_length(holder));
    case ASK_TARGET:
        return match_target(r, holder);
    default: {
        Ref form = OBJECT_FIELD(Ref, holder, vm->offsets.handle_form);
        return match_target(r, OBJECT_FIELD(Ref, form, vm->offsets.form_entry));
    }
    }
}

MAY_GC static bool ask(Replay *r, QuestionKind kind)
{
    if (kind < ASK_CALL_SITE)
        return ask_pool(r, kind);
    if (kind > ASK_CALL_SITE)
        return kind <= ASK_MIRROR ? ask_of_classes(r, kind) : ask_of_object(r, kind);
    const Method *caller = take_method(r);
    return caller && match_call(r, resolved_call_site(caller, take(r)));
}

MAY_GC static bool ask_all(Replay *r)
{
    for (QuestionKind kind; (kind = (QuestionKind)take(r)) != ASK_NO_MORE;)
        if (!ask(r, kind))
            return false;
    return true;
}

/* ---- The table ---- */

MAY_GC static bool take_object_slot(Replay *r, TableSlot *slot)
{
    ObjectForm form = (ObjectForm)take(r);
    Ref object = handle_get(slot->object);
    if (form == OBJECT_EMBEDDED) {
        if (!heap_is_fixed(object) || !ref_can_be_embedded(object))
            return refuse(r, "a constant may now move");
        slot->fixed = object;
    }
    bool stays_alive = form == OBJECT_EMBEDDED &&
                       (object_class(object) == vm->class_class || heap_is_immortal(object));
    slot->needs_cell = form != OBJECT_UNUSED && !stays_alive;
    return true;
}

MAY_GC static bool take_slot(Replay *r, TableSlot *slot)
{
    switch (slot->kind = (SlotKind)take(r)) {
    case SLOT_CLASS:
        return (slot->cls = take_class(r));
    case SLOT_METHOD:
        slot->method = take_method(r);
        return slot->method &&
               (class_key(slot->method->owner) || refuse(r, "a class has been redefined"));
    case SLOT_OBJECT:
        return take_object_slot(r, slot);
    case SLOT_COUNTER:
        for (uint32_t count = take(r); count > 0; count--)
            survey_add_probe(r->compilation, take(r));
        return true;
    default:
        return true;
    }
}

MAY_GC static bool take_dependency(Replay *r)
{
    Dependency dependency = {.kind = (DependencyKind)take(r)};
    if (dependency.kind == DEPENDS_ON_CALL_SITE) {
        dependency.site = take(r);
        dependency.site_offset = take(r);
        dependency.site_target = take(r);
    } else if (!(dependency.cls = take_class(r)) || !(dependency.method = take_method(r)) ||
               !(dependency.target = take_method(r))) {
        return false;
    }
    VECTOR_PUSH_IN(&r->compilation->arena, &r->compilation->dependencies, dependency);
    return true;
}

MAY_GC static bool follow_recipe(Replay *r)
{
    if (!ask_all(r))
        return false;
    VECTOR_FOR_EACH(slot, &r->compilation->slots)
        if (!take_slot(r, slot))
            return false;
    for (uint32_t i = 0; i < r->version->dependency_count; i++)
        if (!take_dependency(r))
            return false;
    return ask_all(r);
}

/* What is made here is never given back, so it waits until all else has agreed. */
MAY_GC static bool furnish_slots(Replay *r)
{
    Compilation *compilation = r->compilation;
    counters_provide(compilation);
    VECTOR_FOR_EACH(slot, &compilation->slots) {
        if (slot->kind == SLOT_OBJECT && slot->needs_cell && !slot->cell &&
            !(slot->cell = cell_new(r->self, compilation->method->owner, slot->object)))
            return false;
    }
    return true;
}

static bool is_within_reach(const uint8_t *code, Place place, uint64_t base)
{
    int32_t addend;
    memcpy(&addend, code + place.offset, sizeof addend);
    return place.kind != PLACE_HEAP_OFFSET || (int64_t)base + addend <= INT32_MAX;
}

#define VECTOR_OVER(vector, at, length)                          \
    ((vector)->items = (void *)(at), (vector)->count = (length), \
     (at) += (length) * sizeof *(vector)->items)

static MachineCode *bind_code(Replay *r)
{
    const Version *version = r->version;
    Arena *arena = &r->compilation->arena;
    MachineCode *code = ARENA_NEW(arena, MachineCode);
    code->frame_size = version->frame_size;
    code->diversion = version->diversion;
    code->has_lasting_tables = true;
    const uint8_t *at = version->recipe + version->recipe_size;
    VECTOR_OVER(&code->places, at, version->place_count);
    VECTOR_OVER(&code->sites, at, version->site_count);
    uint8_t *bytes = arena_copy(arena, at, version->code_size);
    code->bytes = (Bytes){bytes, version->code_size};
    at += version->code_size;
    VECTOR_OVER(&code->descriptions, at, version->description_size);

    VECTOR_FOR_EACH(place, &code->places) {
        uint64_t base = place_base(r->compilation, *place);
        if (!is_within_reach(bytes, *place, base)) {
            refuse(r, "a constant now lies too far up");
            return NULL;
        }
        place_add(bytes, *place, base);
    }
    return code;
}

MachineCode *version_replay(Compilation *compilation, const Version *version)
{
    enum { USUAL_COUNT = 32 };
    Arena *arena = &compilation->arena;
    compilation->effort = (Effort)version->effort;
    compilation->work_per_count = version->work_per_count;
    compilation->bytecode_size = version->bytecode_size;
    compilation->slots.items = ARENA_ARRAY(arena, TableSlot, version->slot_count);
    compilation->slots.count = compilation->slots.capacity = version->slot_count;

    Replay r = {compilation, compilation->thread, version, .at = version->recipe};
    VECTOR_RESERVE_IN(arena, &r.classes, USUAL_COUNT);
    bool agrees =
        bind_class(&r, compilation->method->owner) && follow_recipe(&r) &&
        (dependencies_hold(compilation) || refuse(&r, "a method is overridden otherwise")) &&
        furnish_slots(&r);
    if (agrees)
        return bind_code(&r);
    exception_take(r.self);
    refuse(&r, "there is no room in the heap");
    return NULL;
}
