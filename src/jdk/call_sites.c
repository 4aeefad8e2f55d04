/* call_sites.c - linkage through java.lang.invoke: method types and handles (JVMS 5.4.3.5),
 * dynamic constants and call sites (JVMS 5.4.3.6), and signature polymorphic calls. */
#include "gc/allocate.h"
#include "jdk/method_handles.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jdk/sites/short_way.h"
#include "jdk/sites/types.h"
#include "link/initialize.h"
#include "link/resolve.h"
#include "model/intrinsics.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"
#include "runtime/strings.h"

#define NATIVES INVOKE(MethodHandleNatives)
#define MEMBER_NAME "Ljava/lang/invoke/MemberName;"

/* The method, a name, a type and the arguments. */
#define BOOTSTRAP OBJECT_TYPE OBJECT_TYPE OBJECT_TYPE OBJECT_TYPE

KNOWN_METHOD(find_method_type, NATIVES, "findMethodHandleType",
             "(" CLASS_TYPE "[" CLASS_TYPE ")Ljava/lang/invoke/MethodType;");
KNOWN_METHOD(link_handle_constant, NATIVES, "linkMethodHandleConstant",
             "(" CLASS_TYPE "I" CLASS_TYPE STRING_TYPE OBJECT_TYPE
             ")Ljava/lang/invoke/MethodHandle;");
KNOWN_METHOD(link_method, NATIVES, "linkMethod",
             "(" CLASS_TYPE "I" CLASS_TYPE STRING_TYPE OBJECT_TYPE "[" OBJECT_TYPE ")" MEMBER_NAME);
KNOWN_FIELD(call_site_target, INVOKE(CallSite), "target");

/* An upcall that runs a bootstrap method. Some releases pass it the pool index too. */
typedef struct {
    KnownMethod indexed, plain;
} Linker;

#define LINKER(name, rest)                                         \
    {                                                              \
        {NATIVES, name, "(" OBJECT_TYPE "I" BOOTSTRAP rest, NULL}, \
            {NATIVES, name, "(" OBJECT_TYPE BOOTSTRAP rest, NULL}, \
    }

static Linker call_site_linker = LINKER("linkCallSite", "[" OBJECT_TYPE ")" MEMBER_NAME);
static Linker constant_linker = LINKER("linkDynamicConstant", ")" OBJECT_TYPE);

/* ---- Types ---- */

MAY_GC static Ref resolve_method_type(Thread *self, Class *from, const char *descriptor)
{
    HANDLE_SCOPE(self);
    SCRATCH_ARENA(scratch);
    ResolvedType type;
    if (!types_resolve_method(self, from, descriptor, &scratch, &type))
        return REF_NULL;
    Handle parameters = handle_new(self, mirror_array_of(self, type.parameters, type.count));
    if (exception_pending(self))
        return REF_NULL;
    Method *find = known_method(self, &find_method_type);
    return call_java(self, find, mirror_handle(type.result), parameters).ref;
}

/* A name, and a MethodType or a Class, in the caller's handle scope. */
typedef struct {
    Handle name, type;
} Signature;

MAY_GC static bool resolve_signature(Thread *self, Class *from, const char *name,
                                     const char *descriptor, Signature *signature)
{
    if (*descriptor == '(') {
        signature->type = handle_new(self, resolve_method_type(self, from, descriptor));
    } else {
        Class *type = types_resolve_field(self, from, descriptor);
        signature->type = type ? mirror_handle(type) : HANDLE_NULL;
    }
    if (exception_pending(self))
        return false;
    signature->name = handle_new(self, string_intern_text(self, name));
    return !exception_pending(self);
}

/* ---- Method handles ---- */

/* Throws what the instruction would, where the library would throw something vaguer. */
MAY_GC static bool check_method_ref(Thread *self, Class *from, MethodHandleRef handle, Class *cls,
                                    NameAndType wanted)
{
    static const char *const tags[] = {"CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"};
    bool names_interface =
        image_tag(from->image, handle.member_index) == CONSTANT_INTERFACE_METHODREF;
    if (names_interface != class_is_interface(cls)) {
        SCOPED_TEXT(method);
        describe_method(&method, NULL, wanted.name, wanted.descriptor);
        exception_throw(self, LANG(IncompatibleClassChangeError),
                        "Inconsistent constant pool data in classfile for class %s. "
                        "Method '%s' at index %u is %s and should be %s",
                        cls->name, text_string(&method), handle.member_index, tags[names_interface],
                        tags[!names_interface]);
        return false;
    }
    return member_is_polymorphic(cls, wanted.name) ||
           member_resolve_method(self, from, cls, wanted, handle.kind);
}

MAY_GC static Ref resolve_method_handle(Thread *self, Class *from, uint16_t index)
{
    HANDLE_SCOPE(self);
    MethodHandleRef handle = image_method_handle(from->image, index);
    MemberRef member = image_member_ref(from->image, handle.member_index);
    Class *cls = resolve_class(self, from, member.class_index);
    NameAndType wanted = {member.name, member.descriptor};
    if (!cls)
        return REF_NULL;

    /* The member is resolved before the classes in its type (JVMS 5.4.3.5). */
    bool exists = handle.kind >= REF_INVOKE_VIRTUAL
                      ? check_method_ref(self, from, handle, cls, wanted)
                      : resolve_field_in(self, NULL, cls, wanted.name, wanted.descriptor) != NULL;
    Signature signature;
    if (!exists || !resolve_signature(self, from, member.name, member.descriptor, &signature))
        return REF_NULL;

    Method *link = known_method(self, &link_handle_constant);
    return call_java(self, link, mirror_handle(from), (int)handle.kind, mirror_handle(cls),
                     signature.name, signature.type)
        .ref;
}

/* ---- Bootstrap methods ---- */

/* Returns a loadable constant as an object. A dynamic one may be null without having thrown. */
MAY_GC static Ref constant_object(Thread *self, Class *from, uint16_t index)
{
    const ClassImage *image = from->image;
    switch (image_tag(image, index)) {
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT:
        return value_box(self, image_constant_type(image, index),
                         slot_of_int(image_int(image, index)));
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE:
        return value_box(self, image_constant_type(image, index),
                         slot_of_long(image_long(image, index)));
    case CONSTANT_CLASS: {
        const Class *cls = resolve_class(self, from, index);
        return cls ? cls->mirror : REF_NULL;
    }
    default: {
        Cell cell = resolve_constant(self, from, index);
        return cell ? *cell_slot(cell) : REF_NULL;
    }
    }
}

/* The library takes null for no arguments, and otherwise an Object[] or a lone argument itself. */
MAY_GC static Ref static_arguments(Thread *self, Class *from, IndexList indices)
{
    if (indices.count == 0)
        return REF_NULL;
    HANDLE_SCOPE(self);
    Handle array =
        handle_new(self, gc_new_array(self, vm->object_array_class, (int32_t)indices.count));
    if (exception_pending(self))
        return REF_NULL;
    for (uint32_t i = 0; i < indices.count; i++) {
        Ref argument = constant_object(self, from, index_list_at(indices, i));
        if (exception_pending(self))
            return REF_NULL;
        if (indices.count == 1 && !ref_is_null(argument) && !class_is_array(object_class(argument)))
            return argument;
        array_store_ref(handle_get(array), (int32_t)i, argument);
    }
    return handle_get(array);
}

/* `appendix_box` goes last, where the linker of constants, which has no such parameter, ignores it.
 */
MAY_GC static Ref call_linker(Thread *self, Linker *linker, Class *from, uint16_t index,
                              Handle appendix_box)
{
    HANDLE_SCOPE(self);
    DynamicRef site = image_dynamic(from->image, index);
    BootstrapMethod bootstrap = image_bootstrap(from->image, site.bootstrap_index);
    Handle method = handle_new(self, constant_object(self, from, bootstrap.method_handle_index));
    Signature signature;
    if (exception_pending(self) ||
        !resolve_signature(self, from, site.name, site.descriptor, &signature))
        return REF_NULL;
    Handle arguments = handle_new(self, static_arguments(self, from, bootstrap.arguments));
    if (exception_pending(self))
        return REF_NULL;

    Method *indexed = known_method_probe(self, &linker->indexed);
    if (indexed || exception_pending(self))
        return call_java(self, indexed, mirror_handle(from), (int)index, method, signature.name,
                         signature.type, arguments, appendix_box)
            .ref;
    Method *plain = known_method(self, &linker->plain);
    return call_java(self, plain, mirror_handle(from), method, signature.name, signature.type,
                     arguments, appendix_box)
        .ref;
}

/* JVMS 5.4.3.6 */
MAY_GC static void wrap_unless_error(Thread *self)
{
    if (exception_pending(self) && !exception_pending_is(self, LANG(Error)))
        exception_wrap(self, LANG(BootstrapMethodError), NULL);
}

MAY_GC static Ref run_bootstrap(Thread *self, Linker *linker, Class *from, uint16_t index,
                                Handle appendix_box)
{
    /* Constants that are each other's arguments recur without ever entering Java. */
    if ((uintptr_t)__builtin_frame_address(0) < self->c_stack_limit) {
        exception_throw_stack_overflow(self);
        return REF_NULL;
    }
    Ref result = call_linker(self, linker, from, index, appendix_box);
    wrap_unless_error(self);
    return result;
}

Ref jdk_resolve_constant(Thread *self, Class *from, uint16_t index)
{
    switch (image_tag(from->image, index)) {
    case CONSTANT_METHOD_TYPE:
        return resolve_method_type(self, from, image_method_type(from->image, index));
    case CONSTANT_METHOD_HANDLE:
        return resolve_method_handle(self, from, index);
    default:
        return run_bootstrap(self, &constant_linker, from, index, HANDLE_NULL);
    }
}

/* ---- Calls ---- */

/* Until the linkage is finished, its handle holds the Object[1] that receives the appendix. */
MAY_GC static bool linkage_begin(Thread *self, JdkLinkage *linkage)
{
    linkage->appendix = handle_new(self, gc_new_array(self, vm->object_array_class, 1));
    return !exception_pending(self);
}

MAY_GC static bool linkage_finish(Thread *self, Class *from, Ref invoker, JdkLinkage *linkage)
{
    if (exception_pending(self))
        return false;
    *linkage->appendix.slot = ARRAY_DATA(Ref, handle_get(linkage->appendix))[0];
    linkage->target = member_name_method(invoker);

    /* The library holds a lambda form's hidden class only softly, and the site needs it for good.
     */
    HANDLE_SCOPE(self);
    Class *owner = linkage->target->owner;
    Handle mirror = handle_new(self, owner->mirror);
    if ((owner->flags & CLASS_UNLOADABLE) && !cell_new(self, from, mirror))
        return false;
    return class_ensure_initialized(self, owner);
}

bool jdk_link_call_site(Thread *self, Class *from, uint16_t index, JdkLinkage *linkage)
{
    if (short_way_link(self, from, index, linkage))
        return true;
    wrap_unless_error(self);
    if (exception_pending(self) || !linkage_begin(self, linkage))
        return false;
    Ref invoker = run_bootstrap(self, &call_site_linker, from, index, linkage->appendix);
    return linkage_finish(self, from, invoker, linkage);
}

bool jdk_link_handle_call(Thread *self, Class *from, uint16_t index, Method *declared,
                          JdkLinkage *linkage)
{
    if (!linkage_begin(self, linkage))
        return false;
    HANDLE_SCOPE(self);
    MemberRef member = image_member_ref(from->image, index);
    Signature signature;
    if (!resolve_signature(self, from, member.name, member.descriptor, &signature))
        return false;
    Method *link = known_method(self, &link_method);
    Slot invoker = call_java(self, link, mirror_handle(from), (int)REF_INVOKE_VIRTUAL,
                             mirror_handle(declared->owner), signature.name, signature.type,
                             linkage->appendix);
    return linkage_finish(self, from, invoker.ref, linkage);
}

VM_NATIVE(set_call_site_target, NATIVES, "setCallSiteTargetVolatile", NULL)
{
    known_set_ref(ARG(0).ref, &call_site_target, ARG(1).ref);
    FULL_FENCE();
    jit_call_site_changed(self, ARG_HANDLE(0));
    return SLOT_ZERO;
}

VM_NATIVE_ALIAS(set_call_site_target, NATIVES, "setCallSiteTargetNormal", NULL);

/* The VM keeps nothing in a site's context, so there is nothing to free. */
VM_NATIVE(clear_call_site_context, NATIVES, "clearCallSiteContext", NULL)
{
    return SLOT_ZERO;
}

/* The library asks only for arguments that the VM held back, and static_arguments holds none. */
VM_NATIVE(copy_out_bootstrap_arguments, NATIVES, "copyOutBootstrapArguments", NULL)
{
    exception_throw(self, LANG(InternalError), "bootstrap arguments are never resolved lazily");
    return SLOT_ZERO;
}
