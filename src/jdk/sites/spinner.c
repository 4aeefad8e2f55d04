#include "jdk/sites/spinner.h"

#include "jdk/boot.h"
#include "link/access.h"
#include "link/classes.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "link/resolve.h"

#define UNLISTED_NAME "<target>"

Spinner *spinner_begin(Spinner *spinner, Thread *self, const char *name, const char *suffix)
{
    SCOPED_TEXT(whole);
    text_append(&whole, name);
    text_append(&whole, suffix);
    spinner->self = self;
    spinner->this_class = writer_class(&spinner->writer, text_string(&whole));
    return spinner;
}

void spinner_free(Spinner *spinner)
{
    writer_free(&spinner->writer);
    VECTOR_FREE(&spinner->presets);
}

static Preset *recent_preset(Spinner *spinner, const void *target)
{
    return &spinner->recent[(meta_pack(target) * 0x9E3779B1U >> 16) % SPINNER_RECENT_ENTRIES];
}

static uint16_t add_preset(Spinner *spinner, const void *target, uint16_t index)
{
    VECTOR_PUSH(&spinner->presets, *recent_preset(spinner, target) = (Preset){target, index});
    return index;
}

uint16_t spinner_class(Spinner *spinner, const Class *cls)
{
    const Preset *recent = recent_preset(spinner, cls);
    if (recent->target == cls)
        return recent->index;
    return add_preset(spinner, cls, writer_class(&spinner->writer, cls->name));
}

static void spin_member_op(Spinner *spinner, Opcode opcode, const Class *named, const void *target,
                           NameAndType member)
{
    Preset entry = *recent_preset(spinner, target);
    if (entry.target != target) {
        ConstantTag tag = !opcode_has(opcode, OP_INVOKES) ? CONSTANT_FIELDREF
                          : class_is_interface(named)     ? CONSTANT_INTERFACE_METHODREF
                                                          : CONSTANT_METHODREF;
        entry.index = writer_member(&spinner->writer, tag, spinner_class(spinner, named), member);
        add_preset(spinner, target, entry.index);
    }
    write_member_op(&spinner->writer, opcode, entry.index, member.descriptor);
}

uint16_t spinner_add_field(Spinner *spinner, NameAndType field)
{
    writer_add_field(&spinner->writer, ACC_PRIVATE | ACC_FINAL, field);
    return writer_member(&spinner->writer, CONSTANT_FIELDREF, spinner->this_class, field);
}

void spin_begin_target(Spinner *spinner, const char *descriptor)
{
    writer_begin_method(&spinner->writer, ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC,
                        (NameAndType){SPUN_TARGET_NAME, descriptor});
}

void spin_end_method(Spinner *spinner, JavaType result)
{
    write_return(&spinner->writer, result);
    writer_end_method(&spinner->writer);
}

void spin_class_op(Spinner *spinner, Opcode opcode, const Class *cls)
{
    write_pool_op(&spinner->writer, opcode, spinner_class(spinner, cls));
}

void spin_field_op(Spinner *spinner, Opcode opcode, const Field *field)
{
    spin_member_op(spinner, opcode, field->owner, field,
                   (NameAndType){field->name, field->descriptor});
}

void spin_invoke(Spinner *spinner, Opcode opcode, const Class *named, const Method *method)
{
    const char *name = strcmp(method->name, UNLISTED_NAME) == 0 ? SPUN_TARGET_NAME : method->name;
    spin_member_op(spinner, opcode, named, method, (NameAndType){name, method->descriptor});
}

Method *spinner_find(Spinner *spinner, const char *owner, const char *name, const char *descriptor)
{
    Class *cls = exception_pending(spinner->self) ? NULL : link_boot_class(spinner->self, owner);
    return cls && link_class(spinner->self, cls) ? class_declared_method(cls, name, descriptor)
                                                 : NULL;
}

void spin_call(Spinner *spinner, const char *owner, const char *name, const char *descriptor)
{
    const Method *method = spinner_find(spinner, owner, name, descriptor);
    if (method)
        spin_invoke(spinner, method_is_static(method) ? OP_invokestatic : OP_invokevirtual,
                    method->owner, method);
    else
        spinner->incomplete = true;
}

/* Does what no class file can ask for, while nothing else knows of the class. */
static void prepare(const Spinner *spinner, Class *cls)
{
    cls->flags |= CLASS_UNCHECKED;
    VECTOR_FOR_EACH(preset, &spinner->presets)
        resolve_preset(cls, preset->index, preset->target);
    if (method_is_static(spun_target(cls)))
        spun_target(cls)->name = loader_copy_text(cls->loader, UNLISTED_NAME);
}

Class *spinner_define(Spinner *spinner, Class *host)
{
    Thread *self = spinner->self;
    HANDLE_SCOPE(self);
    SCOPED_TEXT(file);
    uint16_t super = spinner_class(spinner, vm->object_class);
    if (spinner->incomplete || exception_pending(self) ||
        !writer_finish(&spinner->writer, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC, spinner->this_class,
                       super, &file))
        return NULL;
    ClassDefinition definition = {
        .loader = host ? host->loader->host : vm->boot_loader,
        .bytes = {(const uint8_t *)file.data, file.length},
        .source = host ? host->name : "__JVM_LookupDefineClass__",
        .hidden = true,
        .strong = true,
    };
    if (host) {
        if (!(definition.nest_host = access_nest_host(self, host)))
            return NULL;
        definition.protection_domain = handle_new(self, class_protection_domain(host));
    }
    Class *cls = link_define(self, &definition);
    if (!cls)
        return NULL;
    prepare(spinner, cls);
    return link_initialize(self, cls) ? cls : NULL;
}

static Mutex shared_targets_lock;

Method *shared_target_find(const char *key)
{
    MUTEX_GUARD(&shared_targets_lock);
    return table_get(&vm->jdk->shared_targets, key);
}

Method *shared_target_offer(const char *key, Method *target)
{
    const char *kept_key = loader_copy_text(vm->boot_loader, key);
    MUTEX_GUARD(&shared_targets_lock);
    Method *first = table_get(&vm->jdk->shared_targets, key);
    if (!first)
        table_put(&vm->jdk->shared_targets, kept_key, target);
    return first ? first : target;
}
