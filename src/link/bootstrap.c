/* The first classes of a cold boot, and the parts of `vm` that describe them. */
#include "link/dispatch.h"
#include "link/state.h"
#include "model/upcalls.h"

static void create_boot_loader(void)
{
    LinkState *link = vm->link = meta_alloc(sizeof *link);
    arena_init_meta(&link->arena);
    Loader *boot = vm->boot_loader = loader_new(NULL);
    boot->kind = LOADER_BOOT;
    boot->permanent = boot->parallel_capable = true;
    boot->description = loader_copy_text(boot, "'bootstrap'");
    link->base_module = loader_alloc(boot, sizeof(Module));
    *link->base_module = (Module){
        .name = loader_copy_text(boot, "java.base"),
        .location = loader_copy_text(boot, "jrt:/java.base"),
        .loader = boot,
    };
}

/* Until Throwable is loaded, a class that cannot be loaded ends the process with a message. */
static uint32_t offset_of(Thread *self, const char *owner, const char *name)
{
    const Field *field = class_declared_field(link_boot_class(self, owner), name, NULL);
    if (!field) {
        Error error;
        error_set(&error, ERROR_IO, "unsupported class library: %s has no field %s", owner, name);
        link_throw(self, &error);
        UNREACHABLE();
    }
    return field->offset;
}

static bool create_first_mirrors(Thread *self)
{
    Class *class_class = link_boot_class(self, "java/lang/Class");
    vm->offsets.mirror_class = offset_of(self, class_class->name, "vm.class");
    vm->offsets.mirror_cells = offset_of(self, class_class->name, "vm.cells");
    vm->offsets.mirror_statics = class_class->instance_size;
    vm->link->mirror_loader = offset_of(self, class_class->name, "classLoader");
    vm->link->mirror_module = offset_of(self, class_class->name, "module");
    vm->class_class = class_class;
    LOADER_FOR_EACH_CLASS(cls, vm->boot_loader)
        if (!mirror_create(self, cls))
            return false;
    return true;
}

static void create_array_prototype(Thread *self)
{
    Class *prototype = loader_alloc(vm->boot_loader, sizeof *prototype);
    *prototype = (Class){
        .super = vm->object_class,
        .loader = vm->boot_loader,
        .interfaces = loader_alloc(vm->boot_loader, 2 * sizeof(Class *)),
        .interface_count = 2,
        .depth = 1,
    };
    prototype->interfaces[0] = link_boot_class(self, "java/lang/Cloneable");
    prototype->interfaces[1] = link_boot_class(self, "java/io/Serializable");
    dispatch_build_supertypes(prototype);
    vm->link->array_prototype = prototype;
}

static bool create_primitive(Thread *self, JavaType type)
{
    Class *cls = loader_alloc(vm->boot_loader, sizeof *cls);
    *cls = (Class){
        .state = CLASS_INITIALIZED,
        .display_index = NOT_IN_DISPLAY,
        .access = ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT,
        .flags = CLASS_PRIMITIVE,
        .itable = vm->object_class->itable,
        .name = loader_copy_text(vm->boot_loader, type_name(type)),
        .loader = vm->boot_loader,
        .package = vm->object_class->package,
        .element_type = type,
    };
    if (!mirror_create(self, cls))
        return false;
    loader_add_class(cls);
    vm->primitive_classes[type] = cls;
    return type == TYPE_VOID || (vm->primitive_array_classes[type] = link_array_class(self, cls));
}

static void find_offsets(Thread *self)
{
    CoreOffsets *offsets = &vm->offsets;
    offsets->string_value = offset_of(self, "java/lang/String", "value");
    offsets->string_coder = offset_of(self, "java/lang/String", "coder");
    offsets->reference_referent = offset_of(self, "java/lang/ref/Reference", "referent");
    offsets->reference_next = offset_of(self, "java/lang/ref/Reference", "next");
    offsets->reference_discovered = offset_of(self, "java/lang/ref/Reference", "discovered");
    offsets->soft_timestamp = offset_of(self, "java/lang/ref/SoftReference", "timestamp");
    offsets->handle_form = offset_of(self, "java/lang/invoke/MethodHandle", "form");
    offsets->form_entry = offset_of(self, "java/lang/invoke/LambdaForm", "vmentry");
    offsets->member_target = offset_of(self, "java/lang/invoke/MemberName", "vm.target");
}

bool link_bootstrap(Thread *self)
{
    HANDLE_SCOPE(self);
    create_boot_loader();
    vm->object_class = link_boot_class(self, "java/lang/Object");
    if (!create_first_mirrors(self))
        return false;
    create_array_prototype(self);
    for (int type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        if (type != TYPE_REFERENCE && !create_primitive(self, type))
            return false;
    vm->object_array_class = link_array_class(self, vm->object_class);
    vm->string_class = link_boot_class(self, "java/lang/String");
    find_offsets(self);
    vm->throwable_class = link_boot_class(self, "java/lang/Throwable");
    return !exception_pending(self);
}
