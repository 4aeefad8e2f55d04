#include "inspect/references.h"

#include "base/vector.h"
#include "classfile/bytecode.h"
#include "link/loading.h"
#include "link/resolve.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

Thrown thrown_describe(Arena *arena, Ref throwable)
{
    AUTO_FREE char *message = exception_message(throwable);
    return (Thrown){object_class(throwable), arena_strdup(arena, message ? message : "")};
}

typedef struct {
    Thread *self;
    Class *cls;
    Method *method;
    bool *is_settled;           /* by pool index: it has failed, or needs no second look */
    VECTOR(uint16_t) constants; /* to be resolved; a chain of them may be long */
    ReferenceFailed *failed;
    void *context;
} Walk;

static void fail(Walk *walk, uint16_t index, const Class *named, NameAndType member)
{
    walk->is_settled[index] = true;
    walk->failed(walk->self, &(BadReference){walk->method, named, member}, walk->context);
}

static Class *use_class(Walk *walk, uint16_t index)
{
    if (walk->is_settled[index])
        return NULL;
    Class *named = resolve_class(walk->self, walk->cls, index);
    if (!named)
        fail(walk, index, NULL, (NameAndType){0});
    return named;
}

static void use_member(Walk *walk, uint16_t index, Opcode opcode)
{
    const ClassImage *image = walk->cls->image;
    bool is_field = image_tag(image, index) == CONSTANT_FIELDREF;
    if (walk->is_settled[index] || is_field == opcode_has(opcode, OP_INVOKES))
        return;
    const Class *named = use_class(walk, image_entry_item(image, index, 0));
    if (named && (is_field ? !resolve_field(walk->self, walk->method, index, opcode)
                           : !resolve_method(walk->self, walk->cls, index, opcode)))
        fail(walk, index, named, image_name_and_type(image, image_entry_item(image, index, 1)));
}

static void use_type(Walk *walk, uint16_t index, const char *descriptor)
{
    if (!link_load_type(walk->self, walk->cls->loader, descriptor))
        fail(walk, index, NULL, (NameAndType){0});
}

static void use_descriptor(Walk *walk, uint16_t index, const char *descriptor)
{
    if (*descriptor == '(') {
        for (Parameter at = parameters_of(descriptor); parameter_next(&at);)
            use_type(walk, index, at.start);
        descriptor = descriptor_result(descriptor);
    }
    use_type(walk, index, descriptor);
}

/* JVMS 5.4.3.5 */
static void use_handle(Walk *walk, uint16_t index)
{
    const ClassImage *image = walk->cls->image;
    MethodHandleRef handle = image_method_handle(image, index);
    use_member(walk, handle.member_index, opcode_of_handle(handle.kind));
    use_descriptor(walk, index, image_member_ref(image, handle.member_index).descriptor);
}

static void push_constant(Walk *walk, uint16_t index)
{
    if (image_tag(walk->cls->image, index) == CONSTANT_CLASS) {
        use_class(walk, index);
    } else if (!walk->is_settled[index]) {
        walk->is_settled[index] = true;
        VECTOR_PUSH(&walk->constants, index);
    }
}

/* JVMS 5.4.3.6 */
static void use_dynamic(Walk *walk, uint16_t index)
{
    DynamicRef dynamic = image_dynamic(walk->cls->image, index);
    BootstrapMethod bootstrap = image_bootstrap(walk->cls->image, dynamic.bootstrap_index);
    use_descriptor(walk, index, dynamic.descriptor);
    push_constant(walk, bootstrap.method_handle_index);
    for (uint32_t i = 0; i < bootstrap.arguments.count; i++)
        push_constant(walk, index_list_at(bootstrap.arguments, i));
}

static void use_constant(Walk *walk, uint16_t first)
{
    push_constant(walk, first);
    while (walk->constants.count > 0) {
        uint16_t index = VECTOR_POP(&walk->constants);
        ConstantTag tag = image_tag(walk->cls->image, index);
        if (tag == CONSTANT_METHOD_HANDLE)
            use_handle(walk, index);
        else if (tag == CONSTANT_METHOD_TYPE)
            use_descriptor(walk, index, image_method_type(walk->cls->image, index));
        else if (tag == CONSTANT_DYNAMIC || tag == CONSTANT_INVOKE_DYNAMIC)
            use_dynamic(walk, index);
    }
}

static void use_new(Walk *walk, uint16_t index)
{
    const Class *named = use_class(walk, index);
    if (named && named->image && !object_check_new(walk->self, named))
        fail(walk, index, named, (NameAndType){0});
}

static void use_instruction(Walk *walk, const uint8_t *code, uint32_t bci)
{
    Opcode opcode = code[bci];
    OperandForm form = opcode_info[opcode].operands;
    if (form < OPERANDS_POOL8 || form > OPERANDS_POOL16_PADDED)
        return;
    uint16_t index = (uint16_t)bytecode_decode(code, bci).index;
    bool takes_member = opcode >= OP_getstatic && opcode <= OP_invokeinterface;
    switch (image_tag(walk->cls->image, index)) {
    case CONSTANT_FIELDREF ... CONSTANT_INTERFACE_METHODREF:
        if (takes_member)
            use_member(walk, index, opcode);
        break;
    case CONSTANT_CLASS:
        if (opcode == OP_new)
            use_new(walk, index);
        else
            use_class(walk, index);
        break;
    case CONSTANT_METHOD_HANDLE ... CONSTANT_INVOKE_DYNAMIC:
        use_constant(walk, index);
        break;
    default:
        break;
    }
}

static void use_method(Walk *walk)
{
    const ClassImage *image = walk->cls->image;
    const MethodInfo *info = walk->method->info;
    const uint8_t *code = image_code(image, info);
    for (uint32_t bci = 0, length; bci < info->code_length; bci += length) {
        length = bytecode_checked_length(code, info->code_length, bci);
        if (length == 0)
            break;
        use_instruction(walk, code, bci);
    }
    for (uint32_t i = 0; i < image_handler_count(image, info); i++) {
        uint16_t caught = image_handler(image, info, i).catch_type;
        if (caught)
            use_class(walk, caught);
    }
}

static Walk walk_begin(Thread *self, Class *cls, ReferenceFailed *failed, void *context)
{
    return (Walk){.self = self,
                  .cls = cls,
                  .is_settled = xcalloc(cls->image->pool_count, sizeof(bool)),
                  .failed = failed,
                  .context = context};
}

static void walk_end(Walk *walk)
{
    free(walk->is_settled);
    VECTOR_FREE(&walk->constants);
}

void references_resolve_all(Thread *self, Class *cls, ReferenceFailed *failed, void *context)
{
    Walk walk = walk_begin(self, cls, failed, context);
    for (uint32_t i = 0; i < cls->image->method_count; i++) {
        walk.method = &cls->methods[i];
        use_method(&walk);
    }
    walk_end(&walk);
}

void references_resolve_at(Thread *self, Method *method, uint32_t bci, ReferenceFailed *failed,
                           void *context)
{
    Walk walk = walk_begin(self, method->owner, failed, context);
    walk.method = method;
    use_instruction(&walk, method_bytecode(method), bci);
    walk_end(&walk);
}
