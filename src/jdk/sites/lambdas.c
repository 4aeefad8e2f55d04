/* LambdaMetafactory. The class has the name, flags and members that the library would give it, and
 * one more method, which reflection does not show, to make instances that capture. */
#include "classfile/bytecode.h"
#include "gc/allocate.h"
#include "jdk/boot.h"
#include "jdk/sites/conversions.h"
#include "jdk/sites/site.h"
#include "link/access.h"
#include "link/initialize.h"
#include "link/resolve.h"
#include "model/intrinsics.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"

enum { FLAG_SERIALIZABLE = 1, FLAG_MARKERS = 2, FLAG_BRIDGES = 4 };

/* More markers or bridges than this are left to the library. */
enum { MAX_EXTRAS = 15 };

KNOWN_CLASS(serializable, "java/io/Serializable");
KNOWN_METHOD(new_internal_error, LANG(InternalError), "<init>", "(Ljava/lang/Throwable;)V");

typedef struct {
    const char *descriptor;
    JavaType type;
    uint16_t field;
} Capture;

typedef struct {
    Site *site;
    Class *interfaces[1 + MAX_EXTRAS];    /* the functional one, then the markers */
    ResolvedType methods[1 + MAX_EXTRAS]; /* its method, then the bridges */
    uint32_t interface_count, method_count;
    ResolvedType dynamic; /* what the methods' arguments are cast to */
    HandleArgument handle;
    Method *implementation;
    Opcode opcode; /* that invokes it */
    Capture *captures;
} Lambda;

/* ---- The implementation, seen as a method handle: a receiver is its first parameter ---- */

static bool is_constructor(const Lambda *lambda)
{
    return lambda->handle.kind == REF_NEW_INVOKE_SPECIAL;
}

static bool has_receiver(const Lambda *lambda)
{
    return lambda->handle.kind != REF_INVOKE_STATIC && !is_constructor(lambda);
}

static const Class *implementation_parameter(const Lambda *lambda, uint32_t position)
{
    if (has_receiver(lambda) && position-- == 0)
        return lambda->handle.named;
    return lambda->handle.type.parameters[position];
}

static const Class *implementation_result(const Lambda *lambda)
{
    return is_constructor(lambda) ? lambda->handle.named : lambda->handle.type.result;
}

/* Whether the library would call the method directly, rather than through a handle or not at all.
 */
static bool is_directly_callable(const Lambda *lambda, const Method *method)
{
    const Class *from = lambda->site->from;
    if (lambda->handle.kind == REF_INVOKE_SPECIAL)
        return lambda->handle.named == from && method->owner == from &&
               (method->access & ACC_PRIVATE);
    return !(method->flags & METHOD_POLYMORPHIC) && access_class_allowed(from, method->owner) &&
           (!(method->access & ACC_PROTECTED) || access_same_package(from, method->owner));
}

MAY_GC static bool take_implementation(Lambda *lambda)
{
    Site *site = lambda->site;
    HandleArgument *handle = &lambda->handle;
    if (!site_take_method_handle(site, handle) || handle->kind < REF_INVOKE_VIRTUAL ||
        class_is_array(handle->named))
        return false;
    lambda->opcode = opcode_of_handle(handle->kind);
    Method *method = resolve_method(site->self, site->from, handle->member_index, lambda->opcode);
    if (!method || !link_class(site->self, handle->named)) {
        if (exception_pending_is(site->self, LANG(LinkageError)))
            exception_take(site->self);
        return false;
    }
    if (handle->kind == REF_INVOKE_SPECIAL)
        lambda->opcode = class_is_interface(site->from) ? OP_invokeinterface : OP_invokevirtual;
    lambda->implementation = method;
    return is_directly_callable(lambda, method);
}

/* ---- The static arguments ---- */

MAY_GC static bool take_common_arguments(Lambda *lambda, Site *site)
{
    lambda->site = site;
    lambda->interfaces[0] = site->type.result;
    lambda->interface_count = lambda->method_count = 1;
    return site_take_method_type(site, &lambda->methods[0]) && take_implementation(lambda) &&
           site_take_method_type(site, &lambda->dynamic);
}

static bool take_count(Site *site, bool is_present, int32_t *count)
{
    *count = 0;
    return !is_present || (site_take_int(site, count) && *count >= 0 && *count <= MAX_EXTRAS);
}

MAY_GC static bool take_markers_and_bridges(Lambda *lambda)
{
    Site *site = lambda->site;
    int32_t flags, count;
    if (!site_take_int(site, &flags) || (flags & FLAG_SERIALIZABLE) ||
        !take_count(site, flags & FLAG_MARKERS, &count))
        return false;
    while (count--)
        if (!(lambda->interfaces[lambda->interface_count++] = site_take_class(site)))
            return false;
    if (!take_count(site, flags & FLAG_BRIDGES, &count))
        return false;
    while (count--)
        if (!site_take_method_type(site, &lambda->methods[lambda->method_count++]))
            return false;
    return true;
}

/* ---- What LambdaMetafactory demands ---- */

MAY_GC static bool implementation_fits(const Lambda *lambda)
{
    Thread *self = lambda->site->self;
    const ResolvedType *captured = &lambda->site->type, *dynamic = &lambda->dynamic;
    uint32_t arity = lambda->handle.type.count + has_receiver(lambda);
    if (arity != captured->count + dynamic->count)
        return false;
    for (uint32_t i = 0; i < arity; i++) {
        bool is_captured = i < captured->count;
        const Class *given =
            is_captured ? captured->parameters[i] : dynamic->parameters[i - captured->count];
        const Class *wanted = implementation_parameter(lambda, i);
        if (!(i == 0 && has_receiver(lambda) ? class_is_subtype(given, wanted)
              : is_captured                  ? given == wanted
                                             : conversion_fits_parameter(self, given, wanted)))
            return false;
    }
    return conversion_fits_result(self, implementation_result(lambda), dynamic->result);
}

static bool method_fits(const Lambda *lambda, uint32_t position)
{
    const ResolvedType *method = &lambda->methods[position], *dynamic = &lambda->dynamic;
    if (method->count != dynamic->count || !class_is_subtype(dynamic->result, method->result))
        return false;
    for (uint32_t i = 0; i < method->count; i++)
        if (!class_is_subtype(dynamic->parameters[i], method->parameters[i]))
            return false;
    for (uint32_t i = 0; i < position; i++)
        if (strcmp(lambda->methods[i].descriptor, method->descriptor) == 0)
            return false;
    return true;
}

static bool interface_fits(const Lambda *lambda, uint32_t position, const Class *unwanted)
{
    const Class *interface = lambda->interfaces[position];
    for (uint32_t i = 0; i < position; i++)
        if (lambda->interfaces[i] == interface)
            return false;
    return class_is_interface(interface) && !class_is_array(interface) &&
           !class_is_subtype(interface, unwanted);
}

MAY_GC static bool is_well_formed(const Lambda *lambda)
{
    const Site *site = lambda->site;
    const Class *unwanted = known_class(site->self, &serializable);
    if (!unwanted || site->arguments.count || strpbrk(site->name, ".;[/<>") || !*site->name ||
        strcmp(site->name, SPUN_TARGET_NAME) == 0)
        return false;
    for (uint32_t i = 0; i < lambda->interface_count; i++)
        if (!interface_fits(lambda, i, unwanted))
            return false;
    for (uint32_t i = 0; i < lambda->method_count; i++)
        if (!method_fits(lambda, i))
            return false;
    return implementation_fits(lambda);
}

/* A security manager has a say in linking, and some properties change what the library does. */
static bool library_is_customized(void)
{
    static const char *const prefixes[] = {"jdk.internal.lambda.", "jdk.invoke.LambdaMetafactory."};
    VECTOR_FOR_EACH(property, &options.properties)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (starts_with(property->key, prefixes[i]))
                return true;
    return access_has_security_manager();
}

/* ---- The class ---- */

static void spin_fields(Spinner *spinner, Lambda *lambda)
{
    const Site *site = lambda->site;
    lambda->captures = ARENA_ARRAY(site->scratch, Capture, site->type.count);
    uint32_t count = 0;
    for (Parameter at = parameters_of(site->type.descriptor); parameter_next(&at); count++) {
        char name[sizeof "arg$4294967295"];
        snprintf(name, sizeof name, "arg$%u", count + 1);
        const char *descriptor =
            arena_strndup(site->scratch, at.start, (size_t)(at.end - at.start));
        uint16_t field = spinner_add_field(spinner, (NameAndType){name, descriptor});
        lambda->captures[count] = (Capture){descriptor, at.type, field};
    }
}

/* Stores the parameters, which start at `slot`, in the instance on the stack, and leaves it there.
 */
static void spin_capturing(Spinner *spinner, const Lambda *lambda, uint32_t slot)
{
    for (uint32_t i = 0; i < lambda->site->type.count; i++) {
        const Capture *capture = &lambda->captures[i];
        write_op(&spinner->writer, OP_dup);
        write_load(&spinner->writer, capture->type, slot);
        write_member_op(&spinner->writer, OP_putfield, capture->field, capture->descriptor);
        slot += type_slots(capture->type);
    }
}

/* Only reflection ever calls it. */
MAY_GC static void spin_constructor(Spinner *spinner, const Lambda *lambda)
{
    const char *factory = lambda->site->type.descriptor;
    SCOPED_TEXT(descriptor);
    text_append_n(&descriptor, factory, (size_t)(descriptor_result(factory) - factory));
    text_append_char(&descriptor, 'V');
    writer_begin_method(&spinner->writer, ACC_PRIVATE,
                        (NameAndType){"<init>", text_string(&descriptor)});
    write_load(&spinner->writer, TYPE_REFERENCE, 0);
    spin_capturing(spinner, lambda, 1);
    spin_end_method(spinner, TYPE_VOID);
}

static void spin_factory(Spinner *spinner, const Lambda *lambda)
{
    spin_begin_target(spinner, lambda->site->type.descriptor);
    write_pool_op(&spinner->writer, OP_new, spinner->this_class);
    spin_capturing(spinner, lambda, 0);
    spin_end_method(spinner, TYPE_REFERENCE);
}

MAY_GC static void spin_forwarder(Spinner *spinner, const Lambda *lambda, const ResolvedType *type)
{
    ClassWriter *writer = &spinner->writer;
    bool is_marked_bridge = type != lambda->methods && vm->release > 21;
    writer_begin_method(writer, ACC_PUBLIC | (is_marked_bridge ? ACC_BRIDGE : 0),
                        (NameAndType){lambda->site->name, type->descriptor});
    if (is_constructor(lambda)) {
        spin_class_op(spinner, OP_new, lambda->handle.named);
        write_op(writer, OP_dup);
    }
    uint32_t captured = lambda->site->type.count;
    for (const Capture *at = lambda->captures; at < lambda->captures + captured; at++) {
        write_load(writer, TYPE_REFERENCE, 0);
        write_member_op(writer, OP_getfield, at->field, at->descriptor);
    }
    for (uint32_t i = 0, slot = 1; i < type->count; i++) {
        JavaType passed = class_java_type(type->parameters[i]);
        write_load(writer, passed, slot);
        slot += type_slots(passed);
        spin_conversion(spinner, type->parameters[i], lambda->dynamic.parameters[i]);
        spin_conversion(spinner, lambda->dynamic.parameters[i],
                        implementation_parameter(lambda, captured + i));
    }
    spin_invoke(spinner, lambda->opcode, lambda->handle.named, lambda->implementation);
    spin_conversion(spinner, implementation_result(lambda), type->result);
    spin_end_method(spinner, class_java_type(type->result));
}

/* The library wraps what a sealed interface, or an interface's initializer, throws. */
MAY_GC static COLD void wrap_failure(Thread *self)
{
    if (!exception_pending(self) || exception_pending_is(self, LANG(VirtualMachineError)))
        return;
    HANDLE_SCOPE(self);
    Handle cause = handle_new(self, exception_take(self));
    Ref error = call_new(self, known_method(self, &new_internal_error), cause);
    if (!exception_pending(self))
        self->exception = error;
}

MAY_GC static Class *spin_lambda(Lambda *lambda)
{
    const Site *site = lambda->site;
    char suffix[sizeof "$$Lambda$4294967295"] = "$$Lambda";
    if (vm->release < 21)
        snprintf(suffix, sizeof suffix, "$$Lambda$%u", FETCH_ADD(&vm->jdk->lambdas_spun, 1) + 1);
    SCOPED_SPINNER(spinner, site->self, site->from->name, suffix);
    for (uint32_t i = 0; i < lambda->interface_count; i++)
        writer_add_interface(&spinner->writer, spinner_class(spinner, lambda->interfaces[i]));
    spin_fields(spinner, lambda);
    spin_constructor(spinner, lambda);
    for (uint32_t i = 0; i < lambda->method_count; i++)
        spin_forwarder(spinner, lambda, &lambda->methods[i]);
    if (site->type.count)
        spin_factory(spinner, lambda);
    Class *cls = spinner_define(spinner, site->from);
    if (!cls)
        wrap_failure(site->self);
    return cls;
}

/* The target of every site that captures nothing: it returns its appendix. */
MAY_GC static Method *identity_target(Thread *self)
{
    static const char key[] = "identity";
    Method *target = shared_target_find(key);
    if (target)
        return target;
    SCOPED_SPINNER(spinner, self, LANG(Object), "$$Identity");
    spin_begin_target(spinner, "(" OBJECT_TYPE ")" OBJECT_TYPE);
    write_load(&spinner->writer, TYPE_REFERENCE, 0);
    spin_end_method(spinner, TYPE_REFERENCE);
    const Class *cls = spinner_define(spinner, NULL);
    return cls ? shared_target_offer(key, spun_target(cls)) : NULL;
}

MAY_GC static bool link_lambda(Lambda *lambda)
{
    Site *site = lambda->site;
    if ((site->from->flags & CLASS_HIDDEN) || library_is_customized() || !is_well_formed(lambda))
        return false;
    const Class *cls = spin_lambda(lambda);
    if (!cls)
        return false;
    site->linkage->target = site->type.count ? spun_target(cls) : identity_target(site->self);
    if (!site->type.count && site->linkage->target)
        site->linkage->appendix = handle_new(site->self, gc_new_instance(site->self, cls));
    return !exception_pending(site->self);
}

bool site_link_metafactory(Site *site)
{
    Lambda lambda;
    return take_common_arguments(&lambda, site) && link_lambda(&lambda);
}

bool site_link_alt_metafactory(Site *site)
{
    Lambda lambda;
    return take_common_arguments(&lambda, site) && take_markers_and_bridges(&lambda) &&
           link_lambda(&lambda);
}
