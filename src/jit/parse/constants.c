/* constants.c - the constant pool, and loads that always give the same. */
#include "jit/history.h"
#include "jit/parse/parser.h"
#include "model/vm.h"
#include "runtime/objects.h"

/* After this many invalidations, a method reads its call sites' targets at run time. */
enum { MAX_CALL_SITE_CHANGES = 12 };

/* A load that runs this often for each entry is worth more as a constant than the code as saved. */
#define LOOP_FREQUENCY 8.0f

static TableSlot *object_slot(Parser *p, Node *node)
{
    node = node_root(node);
    return node->op == IR_OBJECT ? &p->compilation->slots.items[node->slot] : NULL;
}

Ref constant_object(Parser *p, Node *node)
{
    const TableSlot *slot = object_slot(p, node);
    return slot ? handle_get(slot->object) : REF_NULL;
}

Node *constant_of_value(Parser *p, JavaType type, Slot value)
{
    if (type == TYPE_REFERENCE)
        return compilation_object(p->compilation, value.ref);
    return graph_constant(p->graph, kind_of_type(type), value.j);
}

Node *constant_in_cell(Parser *p, Cell cell)
{
    Node *node = compilation_object(p->compilation, *cell_slot(cell));
    if (object_slot(p, node))
        object_slot(p, node)->cell = cell;
    return node;
}

static Node *pool_object(Parser *p, const Class *from, uint16_t index, Cell cell)
{
    Node *constant = constant_in_cell(p, cell);
    witness(p->compilation, (Question){ASK_CONSTANT, .from = from, .index = index,
                                       .object = witness_name(constant)});
    if (image_tag(from->image, index) == CONSTANT_STRING)
        object_slot(p, constant)->is_literal = true;
    return constant;
}

static Node *resolved_pool_constant(Parser *p, Class *from, uint16_t index)
{
    switch (image_tag(from->image, index)) {
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT:
        return constant_of_value(p, image_constant_type(from->image, index),
                                 slot_of_int(image_int(from->image, index)));
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE:
        return constant_of_value(p, image_constant_type(from->image, index),
                                 slot_of_long(image_long(from->image, index)));
    case CONSTANT_CLASS: {
        const Class *cls = witness_class(p->compilation, from, index);
        return cls ? compilation_object(p->compilation, cls->mirror) : NULL;
    }
    default:
        break;
    }
    Cell cell = resolved_constant(from, index);
    JavaType type = image_constant_type(from->image, index);
    if (!cell || type == TYPE_REFERENCE)
        return cell ? pool_object(p, from, index, cell) : NULL;
    witness_spoil(p->compilation, "uses a number that a bootstrap method computed");
    Slot value;
    value_unbox(*cell_slot(cell), &value);
    return constant_of_value(p, type, value);
}

void parse_constant(Parser *p)
{
    Node *constant =
        resolved_pool_constant(p, p->scope->method->owner, (uint16_t)p->scope->instruction.index);
    if (constant)
        push(p, constant);
    else
        emit_deoptimize(p, REASON_UNRESOLVED);
}

/* ---- Fields and elements ---- */

static bool is_boot_class(const Class *cls)
{
    return cls->loader->host == vm->boot_loader;
}

/* The library relies on these being folded, and never changes their finals by reflection. */
static bool has_trusted_finals(const Class *cls)
{
    static const char packages[][32] = {"java/lang/invoke/", "sun/invoke/", "jdk/internal/foreign/",
                                        "jdk/internal/reflect/", "java/util/concurrent/atomic/"};
    static const char classes[][24] = {
        "java/lang/Integer",   "java/lang/Long",   "java/lang/Boolean",
        "java/lang/Character", "java/lang/Double", "java/lang/String",
        "java/lang/Enum",      "java/lang/Class",  "java/util/Optional"};
    if (!is_boot_class(cls))
        return false;
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (starts_with(cls->name, packages[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strcmp(cls->name, classes[i]) == 0)
            return true;
    return false;
}

static bool is_field_named(const Field *field, const char *owner, const char *name)
{
    return strcmp(field->name, name) == 0 && strcmp(field->owner->name, owner) == 0;
}

static bool is_call_site_target(const Field *field)
{
    return is_field_named(field, "java/lang/invoke/CallSite", "target");
}

/* JLS 17.5.4: System.in, out and err are final only in name. */
static bool is_write_protected(const Field *field)
{
    const char *system = "java/lang/System";
    return is_field_named(field, system, "in") || is_field_named(field, system, "out") ||
           is_field_named(field, system, "err");
}

/* Before Java 9, any method of a class could write its final fields (JVMS 6.5, putstatic). */
static bool is_stored_outside_initializer(const Field *field)
{
    const Class *cls = field->owner;
    if (cls->image->major_version >= MAJOR_VERSION_OF(9))
        return false;
    for (const Method *method = cls->methods; method < cls->methods + cls->method_count; method++) {
        const uint8_t *code = image_code(cls->image, method->info);
        uint32_t length = strcmp(method->name, "<clinit>") == 0 ? 0 : method->info->code_length;
        if (!memchr(code, OP_putstatic, length))
            continue;
        for (uint32_t bci = 0; bci < length;) {
            Instruction instruction = bytecode_decode(code, bci);
            if (instruction.opcode == OP_putstatic &&
                strcmp(image_member_ref(cls->image, instruction.index).name, field->name) == 0)
                return true;
            bci += instruction.length;
        }
    }
    return false;
}

static bool is_trusted(const Field *field)
{
    if (field->access & ACC_STATIC)
        return !is_write_protected(field) && !is_stored_outside_initializer(field);
    return field->flags & FIELD_TRUSTED_FINAL ||
           (has_trusted_finals(field->owner) && !is_call_site_target(field));
}

bool field_is_trusted(Parser *p, const Field *field)
{
    enum { UNJUDGED, TRUSTED, DISTRUSTED };
    if (!(field->access & ACC_FINAL))
        return false;
    PointerEntry *entry = pointer_map_enter(p->arena, &p->trust, field);
    if (entry->number == UNJUDGED)
        entry->number = is_trusted(field) ? TRUSTED : DISTRUSTED;
    return entry->number == TRUSTED;
}

/* A load from a constant object. */
typedef struct {
    Node *holder;
    const Field *field; /* NULL for an element */
    uint32_t offset;
    JavaType type;
} Load;

static Slot loaded_value(Parser *p, Load load)
{
    return value_load(ref_address(constant_object(p, load.holder)) + load.offset, load.type);
}

/* Saved code holds none of the program's data. */
static bool may_fold(Parser *p, Load load, Slot value)
{
    if (!p->compilation->is_saveable ||
        witness_may_keep(object_slot(p, load.holder), load.field, load.type, value))
        return true;
    if (p->compilation->effort == EFFORT_QUICK ||
        p->scope->count * p->scope->scale < LOOP_FREQUENCY) {
        p->held_back |= p->scope->count * p->scope->scale >= LOOP_FREQUENCY;
        return false;
    }
    witness_spoil(p->compilation, "has the program's data in a loop");
    return true;
}

/* Returns NULL if the value must be loaded after all. */
static Node *fold_load(Parser *p, Load load, Slot value)
{
    bool is_static = load.field && load.field->access & ACC_STATIC;
    if (!may_fold(p, load, value) ||
        (is_static && !witness_initialized(p->compilation, load.field->owner)))
        return NULL;
    Question question = {ASK_VALUE, .type = load.type, .holder = witness_name(load.holder),
                         .index = load.offset};
    Node *constant = constant_of_value(p, load.type, value);
    TableSlot *slot = object_slot(p, constant);
    if (slot && is_static && !(load.field->flags & FIELD_STABLE)) {
        question.kind = ASK_STATIC;
        slot->cell = field_static_cell(load.field);
    }
    if (slot)
        slot->is_literal |= object_slot(p, load.holder)->is_literal;
    if (load.type == TYPE_REFERENCE)
        question.object = witness_name(constant);
    else
        question.value = witness_bits(load.type, value);
    witness(p->compilation, question);
    return constant;
}

static Node *constant_call_site_target(Parser *p, Load load)
{
    Compilation *compilation = p->compilation;
    Slot target = loaded_value(p, load);
    if (ref_is_null(target.ref) ||
        history_peek(compilation->method)->call_site_changes >= MAX_CALL_SITE_CHANGES)
        return NULL;
    Node *constant = fold_load(p, load, target);
    VECTOR_PUSH_IN(p->arena, &compilation->dependencies,
                   (Dependency){.kind = DEPENDS_ON_CALL_SITE,
                                .site = node_root(load.holder)->slot,
                                .site_offset = load.offset,
                                .site_target = constant->slot});
    return constant;
}

/* A stable value is constant once it is no longer the default. */
static Node *stable_constant(Parser *p, Load load, uint32_t depth)
{
    Slot value = loaded_value(p, load);
    Node *constant = witness_bits(load.type, value) ? fold_load(p, load, value) : NULL;
    TableSlot *slot = constant ? object_slot(p, constant) : NULL;
    if (slot)
        slot->stable_depth = (uint8_t)MAX(slot->stable_depth, depth);
    return constant;
}

Node *constant_field(Parser *p, const Field *field, Node *object)
{
    Ref holder = constant_object(p, object);
    bool is_static = field->access & ACC_STATIC;
    if (ref_is_null(holder) || (is_static ? !class_is_initialized(field->owner)
                                          : !class_is_subtype(object_class(holder), field->owner)))
        return NULL;
    Load load = {object, field, field->offset, field->type};
    if (is_call_site_target(field))
        return constant_call_site_target(p, load);
    if (field->flags & FIELD_STABLE)
        return stable_constant(p, load, (uint32_t)strspn(field->descriptor, "["));
    return field_is_trusted(p, field) ? fold_load(p, load, loaded_value(p, load)) : NULL;
}

Node *constant_element(Parser *p, JavaType type, Node *array, Node *index)
{
    const TableSlot *slot = object_slot(p, array);
    if (!slot || slot->stable_depth == 0 || !node_is_known(index))
        return NULL;
    int64_t position = index->facts.min, offset = ARRAY_DATA_OFFSET + position * type_size(type);
    if (position < 0 || position >= array_length(handle_get(slot->object)) || offset > INT32_MAX)
        return NULL;
    return stable_constant(p, (Load){array, NULL, (uint32_t)offset, type}, slot->stable_depth - 1u);
}

Node *constant_length(Parser *p, Node *array)
{
    Ref object = constant_object(p, array);
    if (ref_is_null(object))
        return NULL;
    witness(p->compilation,
            (Question){ASK_LENGTH, .holder = witness_name(array), .value = array_length(object)});
    return int_constant(p, array_length(object));
}
