/* objects.c - fields, arrays, allocation and type tests. */
#include "runtime/objects.h"
#include "base/text.h"
#include "jit/helpers.h"
#include "jit/parse/parser.h"
#include "link/loading.h"
#include "model/vm.h"

enum { MAX_LOOKED_UP_NAME = 256 };

/* ---- Declared types ---- */

/* The verifier lets any object pass for an interface (JVMS 4.10.1.2), so those promise nothing. */
static Class *find_declared_class(const Class *from, const char *descriptor)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    Class *cls = NULL;
    if (*element != 'L') {
        cls = vm->primitive_array_classes[type_of_descriptor(*element)];
        dimensions--;
    } else if (strcspn(element, ";") < MAX_LOOKED_UP_NAME) {
        char name[MAX_LOOKED_UP_NAME] = "";
        memcpy(name, element + 1, strcspn(element + 1, ";"));
        cls = link_find_loaded(from->loader->host, name);
    }
    if (cls && class_is_interface(cls))
        return NULL;
    for (; cls && dimensions > 0; dimensions--)
        cls = LOAD_ACQUIRE(&cls->array_class);
    return cls;
}

Facts facts_of_descriptor(Parser *p, const Class *from, const char *descriptor)
{
    JavaType type = type_of_descriptor(*descriptor);
    if (type != TYPE_REFERENCE)
        return facts_of_type(type);
    PointerEntry *entry = pointer_map_find(&p->type_classes, descriptor);
    if (!entry) {
        entry = pointer_map_enter(p->arena, &p->type_classes, descriptor);
        const Class *cls = entry->pointer = find_declared_class(from, descriptor);
        if (cls && class_bottom(cls)->image)
            witness(p->compilation,
                    (Question){ASK_VISIBLE, .from = from, .cls = class_bottom(cls)});
    }
    return facts_of_class(entry->pointer);
}

static Class *resolved_operand(const Parser *p)
{
    return witness_class(p->compilation, p->scope->method->owner,
                         (uint16_t)p->scope->instruction.index);
}

/* ---- Initialization ---- */

/* Whoever calls a static method has seen to its class. */
static bool is_initialized_for_scopes(const Parser *p, const Class *cls)
{
    for (const Scope *scope = p->scope; scope; scope = scope->caller)
        if (method_is_static(scope->method) && class_identity(scope->method->owner) == cls)
            return true;
    return false;
}

void emit_initialization_check(Parser *p, Class *cls)
{
    if (is_initialized_for_scopes(p, cls) || witness_initialized(p->compilation, cls))
        return;
    if (LOAD_RELAXED(&cls->state) != CLASS_INITIALIZING && may_speculate(p, REASON_UNRESOLVED)) {
        emit_deoptimize(p, REASON_UNRESOLVED);
        return;
    }
    Node *constant = compilation_class(p->compilation, cls);
    MemoryAccess state = {offsetof(Class, state), TYPE_BYTE, 0, ORDER_ACQUIRE};
    Node *loaded = emit_load(p, (Address){constant, NULL, state, ALIAS_ANY});
    Paths paths = {0};
    Block *slow = emit_branch(p, TEST_EQ, loaded, int_constant(p, CLASS_INITIALIZED), 0.99f);
    add_path(p, &paths, NULL);
    p->block = slow;
    emit_throwing(p, new_helper_call(p, helper_initialize, KIND_VOID, &constant, 1));
    add_path(p, &paths, NULL);
    join_paths(p, &paths, KIND_VOID);
}

/* ---- Fields ---- */

Alias alias_of_field(Parser *p, const Field *field)
{
    PointerEntry *entry = pointer_map_enter(p->arena, &p->aliases, field);
    if (!entry->number) {
        VECTOR_PUSH_IN(p->arena, &p->compilation->fields, field);
        entry->number = p->graph->alias_count++;
    }
    return (Alias)entry->number;
}

/* Closing a shared arena relies on each access testing its scope afresh (jdk/scoped_memory.c). */
static bool may_be_scope_state(const Parser *p, const Field *field)
{
    if (field->type != TYPE_INT || field->access & ACC_FINAL)
        return false;
    const Scope *scope = p->scope;
    while (scope && !(scope->method->flags & METHOD_SCOPED))
        scope = scope->caller;
    return scope != NULL;
}

static Address field_address(Parser *p, const Field *field, Node *object)
{
    MemoryOrder order = field->access & ACC_VOLATILE   ? ORDER_VOLATILE
                        : may_be_scope_state(p, field) ? ORDER_OPAQUE
                                                       : ORDER_PLAIN;
    return (Address){
        object, NULL, {(int32_t)field->offset, field->type, 0, order}, alias_of_field(p, field)};
}

/* Elsewhere in the library, the VM itself writes some finals, such as a CallSite's target. */
static bool is_collection_class(const Class *cls)
{
    return starts_with(cls->name, "java/util/");
}

/* What a constructor stores in such a field of a new object is what every later load gives. That
 * lets a lambda's captured values, and a stream's stages, be known while inlining. */
static bool keeps_first_value(Parser *p, const Field *field, Node *object)
{
    return node_root(object)->op == IR_NEW && field->access & ACC_FINAL &&
           (is_collection_class(field->owner) || field_is_trusted(p, field));
}

/* What every load of the field gives from the end of that block on, or NULL. */
static Node *known_field(Parser *p, Block *block, const Field *field, Node *object)
{
    Node *value = constant_field(p, field, object);
    if (value || !(field->access & ACC_FINAL))
        return value;
    Block *current = p->block;
    p->block = block;
    value = remembered_load(p, field_address(p, field, object));
    p->block = current;
    return value;
}

/* A loop's phis may yet get more inputs. */
static bool joins_new_object(const Node *phi)
{
    if (phi->op != IR_PHI)
        return false;
    const Node *after = phi;
    while (after && after->op == IR_PHI)
        after = after->next;
    bool has_new = false;
    for (uint32_t i = 0; i < phi->input_count; i++)
        has_new |= node_root(phi->inputs[i])->op == IR_NEW;
    return has_new && !(after && after->op == IR_POLL);
}

/* Joins the field's values where the objects were joined, if all are known. So a new Optional that
 * meets the empty one is never read, and need not be made once their paths have been parted. */
static Node *joined_field(Parser *p, const Field *field, Node *object)
{
    Node *phi = node_root(object);
    if (!(field->access & ACC_FINAL) || !joins_new_object(phi))
        return NULL;
    Node *joined = node_new(p->graph, IR_PHI, kind_of_type(field->type), phi->input_count);
    for (uint32_t i = 0; i < phi->input_count; i++) {
        joined->inputs[i] =
            known_field(p, phi->block->predecessors.items[i], field, phi->inputs[i]);
        if (!joined->inputs[i])
            return NULL;
    }
    joined->facts = facts_infer(p->graph, joined);
    block_prepend(phi->block, joined);
    remember_load(p, field_address(p, field, object), joined);
    return joined;
}

Node *emit_field_load(Parser *p, const Field *field, Node *object)
{
    Node *value = known_field(p, p->block, field, object) ?: joined_field(p, field, object);
    if (value)
        return value;
    value = emit_load(p, field_address(p, field, object));
    value->facts = facts_of_descriptor(p, field->owner, field->descriptor);
    return value;
}

static void emit_field_store(Parser *p, const Field *field, Node *object, Node *value)
{
    Address address = field_address(p, field, object);
    if (field->type == TYPE_BOOLEAN)
        value = emit_narrowed(p, TYPE_BOOLEAN, value);
    emit_store(p, address, value);
    if (keeps_first_value(p, field, object))
        remember_load(p, address, emit_narrowed(p, field->type, value));
}

const Field *field_boxed_by(const Method *method)
{
    static const char boxes[][20] = {"java/lang/Integer", "java/lang/Long", "java/lang/Character",
                                     "java/lang/Short",   "java/lang/Byte", "java/lang/Boolean"};
    if (method->descriptor[1] == 'L' || strcmp(method->name, "valueOf") != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (strcmp(method->owner->name, boxes[i]) == 0)
            return class_declared_field(method->owner, "value", NULL);
    return NULL;
}

/* A box may come from a cache, so no constructor shows its value. Once unboxing has folded, the box
 * itself is often not needed. */
Node *emit_known_box(Parser *p, const Field *field, Node *box, Node *value)
{
    if (box->op == IR_PHI || box->op == IR_LOAD)
        box->facts = (Facts){.cls = class_identity(field->owner), .exact = true, .non_null = true};
    if (box->op == IR_PHI)
        box->flags |= NODE_BOXES;
    if (emit_narrowed(p, field->type, value) == value)
        remember_load(p, field_address(p, field, box), value);
    return box;
}

void parse_field_access(Parser *p)
{
    const Scope *scope = p->scope;
    Opcode opcode = scope->instruction.opcode;
    const Field *field =
        witness_field(p->compilation, scope->method, (uint16_t)scope->instruction.index, opcode);
    if (!field) {
        emit_deoptimize(p, REASON_UNRESOLVED);
        return;
    }
    Node *value = opcode == OP_putfield || opcode == OP_putstatic ? pop(p) : NULL;
    Node *object;
    if (field->access & ACC_STATIC) {
        emit_initialization_check(p, field->owner);
        object = compilation_object(p->compilation, field->owner->mirror);
    } else {
        object = emit_null_check(p, pop(p));
    }
    if (value)
        emit_field_store(p, field, object, value);
    else
        push(p, emit_field_load(p, field, object));
}

/* ---- Arrays ---- */

Alias alias_of_array(JavaType element)
{
    return (Alias)(ALIAS_ARRAYS + (element == TYPE_BOOLEAN ? TYPE_BYTE : element));
}

Address element_address(JavaType type, Node *array, Node *index)
{
    return (Address){array,
                     index,
                     {ARRAY_DATA_OFFSET, type, (uint8_t)type_size_log2(type), ORDER_PLAIN},
                     alias_of_array(type)};
}

static Address checked_element(Parser *p)
{
    Node *index = pop(p);
    Node *array = emit_null_check(p, pop(p));
    index = emit_check(p, TEST_BELOW, index, emit_unary(p, IR_LENGTH, KIND_I32, array),
                       REASON_BOUNDS_CHECK, helper_new_index_error);
    return element_address(opcode_value_type(p->scope->instruction.opcode), array, index);
}

static Class *known_array_class(const Node *array)
{
    Class *cls = array->facts.cls;
    return cls && class_is_array(cls) ? cls : NULL;
}

void parse_array_load(Parser *p)
{
    Address address = checked_element(p);
    Node *value = constant_element(p, address.access.type, address.base, address.index);
    if (!value) {
        value = emit_load(p, address);
        const Class *cls = known_array_class(address.base);
        if (cls && value->kind == KIND_REF)
            value->facts = facts_of_class(cls->element);
    }
    push(p, value);
}

/* Most arrays are of just their declared class, and then the check often folds away. */
static void check_array_store(Parser *p, Node *array, Node *value)
{
    if (value->facts.is_null)
        return;
    Class *cls = known_array_class(array);
    if (cls && !array->facts.exact && cls->shape == SHAPE_REFERENCE_ARRAY &&
        may_speculate(p, REASON_TYPE_PROFILE))
        array = emit_guard(p, TEST_EXACT, array, compilation_class(p->compilation, cls),
                           REASON_TYPE_PROFILE);
    Node *element =
        cls && array->facts.exact
            ? compilation_class(p->compilation, array->facts.cls->element)
            : emit_fixed_load(p, KIND_META, TYPE_INT, emit_unary(p, IR_CLASS_OF, KIND_META, array),
                              offsetof(Class, element));
    emit_check(p, TEST_CASTABLE, value, element, REASON_CAST_CHECK, helper_new_array_store_error);
}

/* bastore serves boolean arrays too, and keeps only the lowest bit for them (JVMS 6.5). */
static Node *narrow_for_bastore(Parser *p, Node *array, Node *value)
{
    Node *as_boolean = emit_narrowed(p, TYPE_BOOLEAN, value);
    Node *booleans = compilation_class(p->compilation, vm->primitive_array_classes[TYPE_BOOLEAN]);
    if (as_boolean != value && !known_array_class(array) && may_speculate(p, REASON_TYPE_PROFILE)) {
        emit_guard(p, TEST_NOT_EXACT, array, booleans, REASON_TYPE_PROFILE);
        return value;
    }
    return emit_select(p, TEST_EXACT, array, booleans, as_boolean, value);
}

void parse_array_store(Parser *p)
{
    Node *value = pop(p);
    Address address = checked_element(p);
    if (!is_alive(p))
        return;
    if (address.access.type == TYPE_REFERENCE)
        check_array_store(p, address.base, value);
    else if (address.access.type == TYPE_BYTE)
        value = narrow_for_bastore(p, address.base, value);
    emit_store(p, address, value);
}

/* ---- Allocation ---- */

static Node *append_allocation(Parser *p, Node *node)
{
    node->state = state_before(p);
    node->flags |= NODE_DEOPTIMIZES_ON_THROW;
    node->facts = facts_infer(p->graph, node);
    return append(p, node);
}

Node *emit_new(Parser *p, Class *cls)
{
    Node *constant = compilation_class(p->compilation, cls);
    return append_allocation(p, node_new_unary(p->graph, IR_NEW, KIND_REF, constant));
}

Node *emit_new_array(Parser *p, Class *cls, Node *length)
{
    Node *constant = compilation_class(p->compilation, cls);
    return append_allocation(p,
                             node_new_binary(p->graph, IR_NEW_ARRAY, KIND_REF, constant, length));
}

static Node *emit_multi_array(Parser *p, Class *cls, uint32_t dimensions)
{
    Node **arguments = ARENA_ARRAY(p->arena, Node *, 2 + dimensions);
    arguments[0] = compilation_class(p->compilation, cls);
    arguments[1] = int_constant(p, (int32_t)dimensions);
    for (uint32_t i = dimensions; i-- > 0;)
        arguments[2 + i] = pop(p);
    Node *call = new_helper_call(p, helper_new_multi_array, KIND_REF, arguments, 2 + dimensions);
    call->facts = (Facts){.cls = cls, .exact = true, .non_null = true};
    return emit_throwing(p, call);
}

/* NULL if it has yet to be resolved or made, or cannot have an instance. */
static Class *allocated_class(const Parser *p)
{
    const Instruction *instruction = &p->scope->instruction;
    if (instruction->opcode == OP_newarray)
        return vm->primitive_array_classes[instruction->constant];
    Class *cls = resolved_operand(p);
    if (cls && instruction->opcode == OP_anewarray)
        return LOAD_ACQUIRE(&cls->array_class);
    bool is_abstract = cls && instruction->opcode == OP_new && !class_is_instantiable(cls);
    return is_abstract ? NULL : cls;
}

void parse_allocation(Parser *p)
{
    const Instruction *instruction = &p->scope->instruction;
    Class *cls = allocated_class(p);
    if (!cls) {
        emit_deoptimize(p, REASON_UNRESOLVED);
    } else if (instruction->opcode == OP_new) {
        emit_initialization_check(p, cls);
        push(p, emit_new(p, cls));
    } else if (instruction->opcode == OP_multianewarray) {
        push(p, emit_multi_array(p, cls, (uint32_t)instruction->constant));
    } else {
        Node *length = emit_check(p, TEST_NOT_LT, pop(p), int_constant(p, 0), REASON_SIZE_CHECK,
                                  helper_new_negative_size);
        push(p, emit_new_array(p, cls, length));
    }
}

/* ---- Type tests ---- */

void emit_instance_test(Parser *p, Node *object, Node *cls, Paths *results)
{
    Block *is_null = emit_branch(p, TEST_NE, object, null_constant(p), 0.9f);
    add_path(p, results, emit_test(p, TEST_INSTANCE, refined(p, object), cls));
    p->block = is_null;
    add_path(p, results, int_constant(p, 0));
}

/* Guards for what the profile has seen, where that makes the test cheaper. */
static Node *speculate_on_operand(Parser *p, Node *object, Class *cls)
{
    const Scope *scope = p->scope;
    if (!scope->profiled || object->facts.is_null ||
        (object->facts.cls && (object->facts.exact || class_is_subtype(object->facts.cls, cls))))
        return object;
    TypeProfile profile = observed_types(scope->method, scope->instruction.bci);
    if (profile.saw_null ||
        (float)(profile.counts[0] + profile.counts[1] + profile.others) <
            compilation_evidence(p->compilation) ||
        !may_speculate(p, REASON_TYPE_PROFILE))
        return object;
    object = emit_guard(p, TEST_NE, object, null_constant(p), REASON_TYPE_PROFILE);
    Class *seen = profile.classes[0];
    if (cls->display_index != NOT_IN_DISPLAY || !seen || profile.classes[1] || profile.others)
        return object;
    compilation_hold(p->compilation, seen);
    return emit_guard(p, TEST_EXACT, object, compilation_class(p->compilation, seen),
                      REASON_TYPE_PROFILE);
}

void parse_type_test(Parser *p)
{
    bool is_cast = p->scope->instruction.opcode == OP_checkcast;
    Node *object = pop(p);
    Class *cls = resolved_operand(p);
    if (!cls) {
        /* Only an object that is not null makes the instruction resolve its class. */
        emit_guard(p, TEST_EQ, object, null_constant(p), REASON_UNRESOLVED);
        push(p, is_cast ? null_constant(p) : int_constant(p, 0));
        return;
    }
    Node *constant = compilation_class(p->compilation, cls);
    object = speculate_on_operand(p, object, cls);
    if (is_cast) {
        push(p, emit_check(p, TEST_CASTABLE, object, constant, REASON_CAST_CHECK,
                           helper_new_class_cast));
    } else {
        Paths results = {0};
        emit_instance_test(p, object, constant, &results);
        push_result(p, &results, KIND_I32);
    }
}
