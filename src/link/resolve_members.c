/* Resolution of fields and methods (JVMS 5.4.3.2 to 5.4.3.4), and the checks that each instruction
 * adds (JVMS 6.5). A failure here follows from classes that never change, so it needs no record. */
#include "link/access.h"
#include "link/constraints.h"
#include "link/dispatch.h"
#include "link/entries.h"
#include "link/state.h"
#include "model/events.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"

#define INCOMPATIBLE LANG(IncompatibleClassChangeError)

static const char *visibility_of(uint16_t access)
{
    return access & ACC_PRIVATE ? "private " : access & ACC_PROTECTED ? "protected " : "";
}

static bool constrain(Thread *self, const Class *from, const Class *owner, const char *name,
                      const char *descriptor)
{
    AUTO_FREE char *type = constraints_impose(from->loader, owner->loader, descriptor);
    if (!type)
        return true;
    AUTO_FREE char *from_place = loader_describe_class(from, true);
    AUTO_FREE char *owner_place = loader_describe_class(owner, true);
    const char *from_loader = from->loader->host->description;
    const char *owner_loader = owner->loader->host->description;
    if (descriptor[0] == '(') {
        SCOPED_TEXT(method);
        describe_method(&method, owner->name, name, descriptor);
        exception_throw(self, LANG(LinkageError),
                        "loader constraint violation: when resolving method '%s' the class loader "
                        "%s of the current class, %s, and the class loader %s for the method's "
                        "defining class, %s, have different Class objects for the type %s used in "
                        "the signature (%s; %s)",
                        text_string(&method), from_loader, from->name, owner_loader, owner->name,
                        type, from_place, owner_place);
        return false;
    }
    CLASS_NAME(from_name, from);
    CLASS_NAME(owner_name, owner);
    AUTO_FREE char *type_name = class_name_external(type);
    exception_throw(
        self, LANG(LinkageError),
        "loader constraint violation: when resolving field \"%s\" of type %s, the class "
        "loader %s of the current class, %s, and the class loader %s for the field's "
        "defining %s, %s, have different Class objects for type %s (%s; %s)",
        name, type_name, from_loader, from_name, owner_loader, class_kind_name(owner), owner_name,
        type_name, from_place, owner_place);
    return false;
}

static COLD void throw_inaccessible(Thread *self, const Class *from, const Class *owner,
                                    uint16_t access, char *member)
{
    CLASS_NAME(from_name, from);
    AUTO_FREE char *places = loader_describe_pair(from, owner);
    SCOPED_TEXT(nests);
    if (access & ACC_PRIVATE) {
        access_explain_nest(&nests, from);
        access_explain_nest(&nests, owner);
    }
    if (!exception_pending(self))
        exception_throw(self, LANG(IllegalAccessError), "class %s tried to access %s%s%s (%s)%s",
                        from_name, access & ACC_ABSTRACT ? "abstract " : "", visibility_of(access),
                        member, places, text_string(&nests));
    free(member);
}

/* Fields */

static bool has_interface_field(const Class *cls, const char *name, const char *descriptor)
{
    ITABLE_FOR_EACH(row, cls)
        if (class_declared_field(meta_unpack(row->interface), name, descriptor))
            return true;
    return false;
}

static Field *look_up_field(const Class *cls, const char *name, const char *descriptor)
{
    while (cls) {
        Field *field = class_declared_field(cls, name, descriptor);
        if (field)
            return field->flags & FIELD_INJECTED ? NULL : field;
        /* Only the supertype that is known to lead to the field is entered, so none is twice. */
        const Class *next = cls->super;
        for (uint32_t i = 0; i < cls->interface_count && next == cls->super; i++)
            if (has_interface_field(cls->interfaces[i], name, descriptor))
                next = cls->interfaces[i];
        cls = next;
    }
    return NULL;
}

Field *resolve_field_in(Thread *self, Class *from, Class *cls, const char *name,
                        const char *descriptor)
{
    Field *field = look_up_field(cls, name, descriptor);
    if (!field) {
        jdk_throw_no_such_field(self, cls, (NameAndType){name, descriptor});
        return NULL;
    }
    if (!from)
        return field;
    if (!access_member_allowed(self, from, cls, field->owner, field->access)) {
        CLASS_NAME(owner, field->owner);
        throw_inaccessible(self, from, field->owner, field->access,
                           text_format("field %s.%s", owner, name));
        return NULL;
    }
    return constrain(self, from, field->owner, name, descriptor) ? field : NULL;
}

typedef enum { FIELD_FITS, FIELD_WRONG_KIND, FIELD_OTHER_CLASS, FIELD_OTHER_METHOD } FieldFit;

static const char *initializer_of(const Field *field)
{
    return field->access & ACC_STATIC ? "<clinit>" : "<init>";
}

static FieldFit field_fit(const Method *from, const Field *field, Opcode opcode)
{
    if ((opcode == OP_getstatic || opcode == OP_putstatic) != !!(field->access & ACC_STATIC))
        return FIELD_WRONG_KIND;
    if (!(field->access & ACC_FINAL) || opcode == OP_getstatic || opcode == OP_getfield)
        return FIELD_FITS;
    if (class_identity(from->owner) != field->owner)
        return FIELD_OTHER_CLASS;
    bool is_strict = from->owner->image->major_version >= MAJOR_VERSION_OF(9);
    return is_strict && strcmp(from->name, initializer_of(field)) != 0 ? FIELD_OTHER_METHOD
                                                                       : FIELD_FITS;
}

static COLD void throw_unfit_field(Thread *self, const Method *from, const Class *named,
                                   const Field *field, FieldFit fit)
{
    CLASS_NAME(name, named);
    CLASS_NAME(from_name, from->owner);
    bool is_static = field->access & ACC_STATIC;
    const char *kind = is_static ? "static" : "non-static";
    if (fit == FIELD_WRONG_KIND)
        exception_throw(self, INCOMPATIBLE, "Expected %s field %s.%s",
                        is_static ? "non-static" : "static", name, field->name);
    else if (fit == FIELD_OTHER_CLASS)
        exception_throw(self, LANG(IllegalAccessError),
                        "Update to %s final field %s.%s attempted from a different class (%s) "
                        "than the field's declaring class",
                        kind, name, field->name, from_name);
    else
        exception_throw(self, LANG(IllegalAccessError),
                        "Update to %s final field %s.%s attempted from a different method (%s) "
                        "than the initializer method %s ",
                        kind, name, field->name, from->name, initializer_of(field));
}

Field *resolved_field(const Method *from, uint16_t index, Opcode opcode)
{
    Field *field = meta_unpack(LOAD_ACQUIRE(&from->owner->resolved[index]));
    return field && field_fit(from, field, opcode) == FIELD_FITS ? field : NULL;
}

Field *resolve_field(Thread *self, const Method *from, uint16_t index, Opcode opcode)
{
    Field *field = resolved_field(from, index, opcode);
    if (field)
        return field;
    EVENT_SPAN(EVENT_RESOLVE, from->owner, NULL);
    MemberRef ref = image_member_ref(from->owner->image, index);
    Class *named = resolve_class(self, from->owner, ref.class_index);
    field = named ? resolve_field_in(self, from->owner, named, ref.name, ref.descriptor) : NULL;
    if (!field)
        return NULL;
    entry_publish(from->owner, index, meta_pack(field));
    FieldFit fit = field_fit(from, field, opcode);
    if (fit == FIELD_FITS)
        return field;
    throw_unfit_field(self, from, named, field, fit);
    return NULL;
}

/* Methods */

static Method *look_up_method(const Class *cls, const char *name, const char *descriptor)
{
    uint16_t hash = member_name_hash(name);
    for (const Class *owner = cls; owner; owner = owner->super) {
        Method *method = class_declared_method_hashed(owner, hash, name, descriptor);
        /* An interface has only the public instance methods of Object. */
        if (method && (owner == cls || !class_is_interface(cls) ||
                       (method->access & (ACC_PUBLIC | ACC_STATIC)) == ACC_PUBLIC))
            return method;
        if (owner->loader != vm->boot_loader)
            continue;
        method = class_declared_method_hashed(owner, hash, name, NULL);
        if (method && (method->flags & METHOD_POLYMORPHIC))
            return method;
    }
    Method *rival;
    return dispatch_superinterface_method(cls, name, descriptor, &rival);
}

static COLD char *describe_named_method(const Class *named, const char *name,
                                        const char *descriptor)
{
    return method_external_name(
        &(Method){.owner = (Class *)named, .name = name, .descriptor = descriptor});
}

static COLD void throw_no_such_method(Thread *self, const Class *named, const char *name,
                                      const char *descriptor)
{
    AUTO_FREE char *method = describe_named_method(named, name, descriptor);
    if (name[0] == '<') {
        CLASS_NAME(owner, named);
        SCOPED_TEXT(text);
        describe_method(&text, NULL, name, descriptor);
        if (look_up_method(named, name, descriptor)) {
            exception_throw(self, LANG(NoSuchMethodError), "%s: method '%s' not found", owner,
                            text_string(&text));
            return;
        }
    }
    exception_throw(self, LANG(NoSuchMethodError), "'%s'", method);
}

static Method *find_method(Thread *self, Class *from, Class *named, const char *name,
                           const char *descriptor)
{
    Method *method = look_up_method(named, name, descriptor);
    if (!method || (name[0] == '<' && method->owner != named)) {
        throw_no_such_method(self, named, name, descriptor);
        return NULL;
    }
    if (!from)
        return method;
    bool is_array_clone = class_is_array(named) && strcmp(name, "clone") == 0;
    if (!is_array_clone &&
        !access_member_allowed(self, from, named, method->owner, method->access)) {
        METHOD_NAME(text, method);
        throw_inaccessible(self, from, method->owner, method->access,
                           text_format("method '%s'", text));
        return NULL;
    }
    return constrain(self, from, method->owner, name, method->descriptor) ? method : NULL;
}

/* What invokespecial runs: a call of a superclass's method starts at the direct superclass. Like
 * a conflict among default methods, finding an abstract one gives NULL. */
static Method *select_special(const Class *from, const Class *named, Method *method)
{
    if (from && method->name[0] != '<' && !class_is_interface(named) &&
        class_identity(from) != named && from->super != named && !(from->flags & CLASS_UNCHECKED) &&
        class_is_subtype(from, named)) {
        named = from->super;
        Method *found = look_up_method(named, method->name, method->descriptor);
        while (found != method && method_is_static(found) && found->owner != method->owner)
            found = look_up_method(found->owner->super, method->name, method->descriptor);
        method = found;
    }
    Method *rival = NULL;
    if (class_is_interface(method->owner) && method->owner != named)
        dispatch_superinterface_method(named, method->name, method->descriptor, &rival);
    return rival || (method->access & (ACC_ABSTRACT | ACC_STATIC)) ? NULL : method;
}

/* Returns the method for the instruction to use, or NULL if the instruction does not fit. */
static Method *fit_method(const Class *from, const Class *named, Method *method, Opcode opcode)
{
    if (method_is_static(method) != (opcode == OP_invokestatic))
        return NULL;
    return opcode == OP_invokespecial ? select_special(from, named, method) : method;
}

static COLD bool throw_if_conflicting(Thread *self, const Class *cls, const Method *method)
{
    Method *rival;
    const Method *one =
        dispatch_superinterface_method(cls, method->name, method->descriptor, &rival);
    if (rival)
        exception_throw(self, INCOMPATIBLE, "Conflicting default methods: %s.%s %s.%s",
                        one->owner->name, one->name, rival->owner->name, rival->name);
    return rival != NULL;
}

static COLD void throw_unfit_method(Thread *self, const Class *named, const Method *method,
                                    Opcode opcode)
{
    METHOD_NAME(name, method);
    if (opcode == OP_invokestatic)
        exception_throw(self, INCOMPATIBLE, "Expected static method '%s'", name);
    else if (method_is_static(method))
        exception_throw(self, INCOMPATIBLE, "%s method '%s'",
                        opcode == OP_invokevirtual ? "Expecting non-static"
                                                   : "Expected instance not static",
                        name);
    else if (!class_is_interface(method->owner) || !throw_if_conflicting(self, named, method))
        exception_throw(self, LANG(AbstractMethodError), "'%s'", name);
}

static Method *fit_or_throw(Thread *self, const Class *from, const Class *named, Method *method,
                            Opcode opcode)
{
    Method *fitting = method ? fit_method(from, named, method, opcode) : NULL;
    if (method && !fitting)
        throw_unfit_method(self, named, method, opcode);
    return fitting;
}

static COLD Method *fail_wrong_kind(Thread *self, const Class *named)
{
    CLASS_NAME(name, named);
    if (class_is_interface(named))
        exception_throw(self, INCOMPATIBLE, "Found interface %s, but class was expected", name);
    else
        exception_throw(self, INCOMPATIBLE, "Found class %s, but interface was expected", name);
    return NULL;
}

Method *resolve_method_in(Thread *self, Class *from, Class *cls, const char *name,
                          const char *descriptor, Opcode opcode)
{
    if (opcode == OP_invokeinterface && !class_is_interface(cls))
        return fail_wrong_kind(self, cls);
    return fit_or_throw(self, from, cls, find_method(self, from, cls, name, descriptor), opcode);
}

Method *resolved_method(const Class *from, uint16_t index, Opcode opcode)
{
    uint32_t entry = LOAD_ACQUIRE(&from->resolved[index]);
    if (!entry)
        return NULL;
    Method *method = entry & ENTRY_HANDLE_CALL ? ((HandleCall *)entry_pointer(entry))->declared
                                               : meta_unpack(entry);
    const Class *named = resolved_class(from, image_entry_item(from->image, index, 0));
    return fit_method(from, named, method, opcode);
}

Method *resolve_method(Thread *self, Class *from, uint16_t index, Opcode opcode)
{
    Method *method = resolved_method(from, index, opcode);
    if (method)
        return method;
    EVENT_SPAN(EVENT_RESOLVE, from, NULL);
    MemberRef ref = image_member_ref(from->image, index);
    Class *named = resolve_class(self, from, ref.class_index);
    if (!named)
        return NULL;
    bool wants_interface = image_tag(from->image, index) == CONSTANT_INTERFACE_METHODREF;
    if (wants_interface != class_is_interface(named)) {
        if (opcode == OP_invokevirtual || opcode == OP_invokeinterface)
            return fail_wrong_kind(self, named);
        AUTO_FREE char *text = describe_named_method(named, ref.name, ref.descriptor);
        exception_throw(self, INCOMPATIBLE, "Method '%s' must be %sMethodref constant", text,
                        wants_interface ? "" : "Interface");
        return NULL;
    }
    method = find_method(self, from, named, ref.name, ref.descriptor);
    if (method)
        entry_publish(from, index, meta_pack(method));
    return fit_or_throw(self, from, named, method, opcode);
}

void link_throw_selection_error(Thread *self, const Class *receiver, const Method *selected)
{
    if ((selected->flags & METHOD_FAILS) && throw_if_conflicting(self, receiver, selected))
        return;
    CLASS_NAME(name, receiver);
    CLASS_NAME(owner, selected->owner);
    SCOPED_TEXT(method);
    describe_method(&method, NULL, selected->name, selected->descriptor);
    exception_throw(self, LANG(AbstractMethodError),
                    "Receiver class %s does not define or inherit an implementation of the "
                    "resolved method 'abstract %s' of %s %s.",
                    name, text_string(&method), class_kind_name(selected->owner), owner);
}

void link_throw_not_public(Thread *self, const Class *receiver, const Method *selected)
{
    AUTO_FREE char *text = describe_named_method(receiver, selected->name, selected->descriptor);
    exception_throw(self, LANG(IllegalAccessError), "'%s'", text);
}

void link_throw_foreign_receiver(Thread *self, const Class *receiver, const Class *interface)
{
    CLASS_NAME(name, receiver);
    CLASS_NAME(interface_name, interface);
    exception_throw(self, LANG(IllegalAccessError),
                    "Receiver class %s must be the current class or a subtype of interface %s",
                    name, interface_name);
}
