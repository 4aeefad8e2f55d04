/* quicken.c - resolves an instruction the first time it runs, and rewrites it. */
#include "classfile/bytecode.h"
#include "interp/slow_paths.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "link/resolve.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

static Instruction bytecode_of(const Method *method, uint32_t bci)
{
    return bytecode_decode(method_bytecode(method), bci);
}

/* Only the initializing thread runs a class's initializer, so there its own members need no check.
 */
static bool needs_no_check(const Method *from, const Class *cls)
{
    return class_is_initialized(cls) ||
           (cls == class_identity(from->owner) && strcmp(from->name, "<clinit>") == 0);
}

static Operation put_operation(const Field *field)
{
    return operation_put(field->type) + (field->access & ACC_VOLATILE ? TO_VOLATILE_STORE : 0);
}

/* An offset too large for an operand is left unresolved, and served here. */
static Word *access_far_field(Thread *self, Slot *fp, Word *ip, const Field *field)
{
    Ref object = fp[ip->b].ref;
    if (ref_is_null(object)) {
        exception_throw_null_pointer(self);
        return NULL;
    }
    char *address = ref_address(object) + field->offset;
    FULL_FENCE();
    if (ip->op == DO_unresolved_get)
        fp[ip->a] = value_load(address, field->type);
    else
        value_store(address, field->type, fp[ip->a]);
    FULL_FENCE();
    return ip + 1;
}

Word *quicken_field(Thread *self, Slot *fp, Word *ip)
{
    Word word = {.bits = LOAD_ACQUIRE(&ip->bits)};
    bool gets = word.op == DO_unresolved_get;
    if (!gets && word.op != DO_unresolved_put)
        return ip;

    anchor_at(self, fp, ip);
    Code *code = frame_code(fp);
    const Field *field =
        resolve_field(self, code_method(code), (uint16_t)word.c, gets ? OP_getfield : OP_putfield);
    if (!field)
        return NULL;
    if (field->offset > UINT16_MAX)
        return access_far_field(self, fp, ip, field);

    word.op = gets ? operation_get(field->type) : put_operation(field);
    word.c = (int16_t)field->offset;
    STORE_RELEASE(&ip->bits, word.bits);
    if (code->flags & CODE_GETTER)
        call_choose_kind(code_method(code));
    return ip;
}

static Operation install(Word *ip, Operation op, uint32_t payload)
{
    STORE_RELEASE(&ip[1].link.payload, payload);
    STORE_RELEASE(&ip->op, op);
    return op;
}

static Operation install_once_initialized(Thread *self, const Method *from, Class *cls, Word *ip,
                                          Operation op, uint32_t payload)
{
    if (!class_ensure_initialized(self, cls))
        return DO_unwind;
    if (needs_no_check(from, cls))
        return install(ip, op, payload);
    ip[1].link.payload = payload;
    return op;
}

static Operation quicken_static(Thread *self, const Method *from, Word *ip, const Instruction *at)
{
    const Field *field = resolve_field(self, from, (uint16_t)at->index, at->opcode);
    if (!field)
        return DO_unwind;
    Operation op = at->opcode == OP_getstatic ? operation_get(field->type) + TO_STATIC_LOAD
                                              : put_operation(field) + TO_STATIC_STORE;
    return install_once_initialized(self, from, field->owner, ip, op, field_static_cell(field));
}

static Operation quicken_constant(Thread *self, Class *from, Word *ip, uint16_t index)
{
    Slot value;
    if (image_tag(from->image, index) == CONSTANT_CLASS) {
        const Class *cls = resolve_class(self, from, index);
        if (!cls)
            return DO_unwind;
        value = slot_of_ref(cls->mirror);
    } else {
        Cell cell = resolve_constant(self, from, index);
        if (!cell)
            return DO_unwind;
        if (image_constant_type(from->image, index) == TYPE_REFERENCE)
            return install(ip, DO_get_static_32, cell);
        value_unbox(*cell_slot(cell), &value);
    }
    ip[1].constant = value;
    STORE_RELEASE(&ip->op, DO_constant_wide);
    return DO_constant_wide;
}

static Operation quicken_new(Thread *self, const Method *from, Word *ip, Class *cls)
{
    if (!object_check_new(self, cls))
        return DO_unwind;
    ip[1].link.size = cls->instance_size;
    return install_once_initialized(self, from, cls, ip, DO_new, meta_pack(cls));
}

/* Null passes a type test without the class being resolved (JVMS 6.5 checkcast). The site is made
 * at once all the same, to tell the compiler. */
static Operation quicken_type_test(Thread *self, Slot *fp, Word *ip, const Instruction *at)
{
    const Method *from = code_method(frame_code(fp));
    Operation op = at->opcode == OP_checkcast ? DO_check_cast : DO_instance_of;
    if (!LOAD_ACQUIRE(&ip[1].link.payload))
        (void)CAS(&ip[1].link.payload, 0, meta_pack(type_site_new(from, NULL, NULL)));
    TypeSite *site = meta_unpack(ip[1].link.payload);
    if (ref_is_null(fp[ip->b].ref))
        return op;

    const Class *cls = resolve_class(self, from->owner, (uint16_t)at->index);
    if (!cls)
        return DO_unwind;
    site->cls = meta_pack(cls);
    return install(ip, op, meta_pack(site));
}

static Operation quicken_allocation(Thread *self, const Method *from, Word *ip,
                                    const Instruction *at)
{
    if (at->opcode == OP_newarray)
        return install(ip, DO_new_array, meta_pack(vm->primitive_array_classes[at->constant]));
    Class *cls = resolve_class(self, from->owner, (uint16_t)at->index);
    if (cls && at->opcode == OP_anewarray)
        cls = link_array_class(self, cls);
    if (!cls)
        return DO_unwind;
    if (at->opcode == OP_new)
        return quicken_new(self, from, ip, cls);
    return install(ip, at->opcode == OP_anewarray ? DO_new_array : DO_new_multi_array,
                   meta_pack(cls));
}

Operation quicken(Thread *self, Slot *fp, Word *ip)
{
    anchor_at(self, fp, ip);
    const Method *from = code_method(frame_code(fp));
    Instruction at = bytecode_of(from, (uint16_t)ip->c);
    switch (at.opcode) {
    case OP_getstatic:
    case OP_putstatic:
        return quicken_static(self, from, ip, &at);
    case OP_ldc ... OP_ldc2_w:
        return quicken_constant(self, from->owner, ip, (uint16_t)at.index);
    case OP_checkcast:
    case OP_instanceof:
        return quicken_type_test(self, fp, ip, &at);
    default:
        return quicken_allocation(self, from, ip, &at);
    }
}

/* The thread that replaces the bci by a target goes on to replace the operation. */
static bool install_call(Word *ip, uint32_t unresolved, Operation family, const void *target)
{
    if (target && CAS(&ip[1].call.target, unresolved, meta_pack(target)))
        STORE_RELEASE(&ip->op, family + ip->op - DO_call_unresolved_0);
    return target;
}

/* The interface that a receiver must implement, if selecting the method does not show that. */
static const Class *interface_to_check(const Method *from, const Instruction *at,
                                       const Method *method)
{
    if (at->opcode != OP_invokeinterface)
        return NULL;
    uint16_t class_index = image_member_ref(from->owner->image, at->index).class_index;
    const Class *named = resolved_class(from->owner, class_index);
    return named == method->owner && method->dispatch_index != NO_DISPATCH ? NULL : named;
}

bool quicken_call(Thread *self, Slot *fp, Word *ip, Method **method)
{
    *method = NULL;
    uint32_t unresolved = LOAD_ACQUIRE(&ip[1].call.target);
    if (!(unresolved & 1))
        return true;

    anchor_at(self, fp, ip);
    Method *from = code_method(frame_code(fp));
    Instruction at = bytecode_of(from, unresolved / 2);
    uint16_t index = (uint16_t)at.index;
    if (at.opcode == OP_invokedynamic)
        return install_call(ip, unresolved, DO_call_linked_0,
                            resolve_call_site(self, from, at.bci, index));

    Method *resolved = resolve_method(self, from->owner, index, at.opcode);
    if (!resolved)
        return false;
    bool is_static = at.opcode == OP_invokestatic;
    if (resolved->flags & METHOD_POLYMORPHIC)
        return install_call(ip, unresolved, is_static ? DO_call_linked_0 : DO_call_handle_0,
                            resolve_handle_call(self, from->owner, index));
    if (is_static) {
        if (!class_ensure_initialized(self, resolved->owner))
            return false;
        *method = resolved;
        return !needs_no_check(from, resolved->owner) ||
               install_call(ip, unresolved, DO_call_static_0, resolved);
    }

    /* The verifier lets any object pass for an interface, even as the receiver of its own code. */
    if (at.opcode == OP_invokespecial && class_is_interface(from->owner) &&
        resolved->name[0] != '<')
        return install_call(ip, unresolved, DO_call_special_0, resolved);

    const Class *interface = interface_to_check(from, &at, resolved);
    bool is_final = (resolved->access | resolved->owner->access) & ACC_FINAL;
    if (at.opcode == OP_invokespecial ||
        (!interface && (is_final || resolved->dispatch_index == NO_DISPATCH)))
        return install_call(ip, unresolved, DO_call_direct_0, resolved);
    TypeSite *site = type_site_new(from, resolved, interface);
    site->by_interface = at.opcode == OP_invokeinterface;
    return install_call(ip, unresolved, DO_call_selected_0, site);
}
