/* method_handles.c - the natives that resolve and describe a MemberName. */
#include "jdk/method_handles.h"

#include "classfile/bytecode.h"
#include "gc/allocate.h"
#include "jdk/natives.h"
#include "link/initialize.h"
#include "link/resolve.h"
#include "model/reflection_upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/objects.h"
#include "runtime/strings.h"

#define NATIVES INVOKE(MethodHandleNatives)

/* MemberName.flags, above the modifiers. */
enum {
    MEMBER_IS_METHOD = 1 << 16,
    MEMBER_IS_CONSTRUCTOR = 1 << 17,
    MEMBER_IS_FIELD = 1 << 18,
    MEMBER_CALLER_SENSITIVE = 1 << 20,
    MEMBER_TRUSTED_FINAL = 1 << 21,
    MEMBER_HIDDEN = 1 << 22, /* only in a stack frame */
    MEMBER_KIND_SHIFT = 24,
    MEMBER_KIND_MASK = 0xf,
};

enum { SEARCH_SUPERCLASSES = 1 << 20, SEARCH_INTERFACES = 1 << 21 };
enum { LOOKUP_UNCONDITIONAL = 0x20 };

KNOWN_FIELD(member_class, INVOKE(MemberName), "clazz");
KNOWN_FIELD(member_name, INVOKE(MemberName), "name");
KNOWN_FIELD(member_type, INVOKE(MemberName), "type");
KNOWN_FIELD(member_flags, INVOKE(MemberName), "flags");
KNOWN_FIELD(type_result, INVOKE(MethodType), "rtype");
KNOWN_FIELD(type_parameters, INVOKE(MethodType), "ptypes");

static uint32_t *target_of(Ref member)
{
    return &OBJECT_FIELD(uint32_t, member, vm->offsets.member_target);
}

static uint32_t flags_of(Ref member)
{
    return KNOWN(uint32_t, member, member_flags);
}

static MethodHandleKind kind_of(Ref member)
{
    return flags_of(member) >> MEMBER_KIND_SHIFT & MEMBER_KIND_MASK;
}

static Class *class_of(Ref member)
{
    return mirror_class(KNOWN(Ref, member, member_class));
}

/* ---- Filling in a MemberName ---- */

static void set_target(Ref member, const Class *cls, uint32_t flags, MethodHandleKind kind,
                       uint32_t target)
{
    known_set_ref(member, &member_class, cls->mirror);
    KNOWN(uint32_t, member, member_flags) = flags | kind << MEMBER_KIND_SHIFT;
    *target_of(member) = target;
}

static void set_field(Ref member, const Field *field, bool is_setter)
{
    uint32_t flags = field->access | MEMBER_IS_FIELD;
    if (field->flags & FIELD_TRUSTED_FINAL)
        flags |= MEMBER_TRUSTED_FINAL;
    MethodHandleKind kind = field->access & ACC_STATIC ? REF_GET_STATIC : REF_GET_FIELD;
    if (is_setter)
        kind += REF_PUT_FIELD - REF_GET_FIELD;
    set_target(member, field->owner, flags, kind, field->offset);
}

/* How a call of `method` that names class `named` really dispatches. */
static MethodHandleKind dispatch_kind(const Class *named, const Method *method)
{
    if (method_is_static(method))
        return REF_INVOKE_STATIC;
    if (method->dispatch_index == NO_DISPATCH || (method->access & ACC_PRIVATE) ||
        ((method->access | method->owner->access) & ACC_FINAL))
        return REF_INVOKE_SPECIAL;
    bool by_interface = class_is_interface(named) && class_is_interface(method->owner);
    return by_interface ? REF_INVOKE_INTERFACE : REF_INVOKE_VIRTUAL;
}

static uint32_t method_flags(const Method *method)
{
    uint32_t flags = method->access;
    flags |= method_is_constructor(method) ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD;
    if (method->flags & METHOD_CALLER_SENSITIVE)
        flags |= MEMBER_CALLER_SENSITIVE;
    return flags;
}

uint32_t member_frame_flags(const Method *method)
{
    return method_flags(method) | (method->flags & METHOD_HIDDEN ? MEMBER_HIDDEN : 0);
}

static void set_method(Ref member, const Class *named, Method *method, MethodHandleKind kind)
{
    /* The library spins invokevirtual on `clazz`, which therefore cannot be an interface. */
    bool inherited = kind == REF_INVOKE_VIRTUAL && class_is_interface(method->owner);
    set_target(member, inherited ? named : method->owner, method_flags(method), kind,
               meta_pack(method));
}

void member_name_set_method(Ref member, Method *method)
{
    set_method(member, method->owner, method, dispatch_kind(method->owner, method));
}

VM_NATIVE(init_member, NATIVES, "init", NULL)
{
    Ref member = ARG(0).ref, reflected = ARG(1).ref;
    if (strcmp(object_class(reflected)->name, "java/lang/reflect/Field") == 0) {
        set_field(member, reflection_to_field(reflected), false);
        return SLOT_ZERO;
    }
    /* The library expects a signature polymorphic method to be left unresolved. */
    Method *method = reflection_to_method(reflected);
    if (!(method->flags & METHOD_POLYMORPHIC))
        member_name_set_method(member, method);
    return SLOT_ZERO;
}

/* ---- Resolution ---- */

char *member_type_descriptor(Ref type)
{
    if (object_class(type) == vm->string_class)
        return string_to_text(type);

    Text text = {0};
    if (object_class(type) == vm->class_class) {
        class_append_descriptor(&text, mirror_class(type));
        return text_take(&text);
    }
    Ref parameters = KNOWN(Ref, type, type_parameters);
    text_append_char(&text, '(');
    for (int32_t i = 0; i < array_length(parameters); i++)
        class_append_descriptor(&text, mirror_class(ARRAY_DATA(Ref, parameters)[i]));
    text_append_char(&text, ')');
    class_append_descriptor(&text, mirror_class(KNOWN(Ref, type, type_result)));
    return text_take(&text);
}

bool member_is_polymorphic(const Class *cls, const char *name)
{
    const Method *declared = class_declared_method(cls, name, NULL);
    return declared && (declared->flags & METHOD_POLYMORPHIC);
}

Method *member_resolve_method(Thread *self, Class *from, Class *cls, NameAndType wanted,
                              MethodHandleKind kind)
{
    return resolve_method_in(self, from, cls, wanted.name, wanted.descriptor,
                             opcode_of_handle(kind));
}

typedef struct {
    Handle member;
    Class *from;
    Class *cls;
    NameAndType wanted;
    MethodHandleKind kind;
    bool speculative;
} Query;

/* The two that follow may return false without having thrown. */
MAY_GC static bool resolve_as_field(Thread *self, const Query *query)
{
    const char *name = query->wanted.name, *descriptor = query->wanted.descriptor;
    const Field *field = resolve_field_in(self, query->from, query->cls, name, descriptor);
    if (!field && exception_pending_is(self, LANG(IllegalAccessError))) {
        /* Lookup checks the access to a field itself, and words the refusal. */
        exception_take(self);
        field = resolve_field_in(self, NULL, query->cls, name, descriptor);
    }
    if (field)
        set_field(handle_get(query->member), field, query->kind >= REF_PUT_FIELD);
    return field != NULL;
}

static bool class_chain_declares(const Class *cls, NameAndType wanted)
{
    while (cls && !class_declared_method(cls, wanted.name, wanted.descriptor))
        cls = cls->super;
    return cls != NULL;
}

MAY_GC static bool resolve_as_method(Thread *self, const Query *query)
{
    Method *method;
    if (member_is_polymorphic(query->cls, query->wanted.name)) {
        method = link_handle_intrinsic(query->wanted.name, query->wanted.descriptor);
    } else {
        /* Each new lambda form is first sought among the ready-made ones: spare the exception. */
        if (query->speculative && query->kind == REF_INVOKE_STATIC &&
            !class_chain_declares(query->cls, query->wanted))
            return false;
        method = member_resolve_method(self, query->from, query->cls, query->wanted, query->kind);
    }
    if (!method)
        return false;

    MethodHandleKind kind =
        query->kind == REF_INVOKE_SPECIAL ? REF_INVOKE_SPECIAL : dispatch_kind(query->cls, method);
    set_method(handle_get(query->member), query->cls, method, kind);
    return true;
}

MAY_GC static bool resolve_query(Thread *self, const Query *query, bool is_field)
{
    if (class_is_primitive(query->cls))
        return false;
    if (LOAD_ACQUIRE(&query->cls->state) < CLASS_LINKED && !link_class(self, query->cls))
        return false;
    return is_field ? resolve_as_field(self, query) : resolve_as_method(self, query);
}

VM_NATIVE(resolve_member, NATIVES, "resolve", NULL)
{
    Ref member = ARG(0).ref, caller = ARG(1).ref;
    if (*target_of(member))
        return slot_of_ref(member);

    Ref name_string = KNOWN(Ref, member, member_name), type = KNOWN(Ref, member, member_type);
    if (ref_is_null(KNOWN(Ref, member, member_class)) || ref_is_null(name_string) ||
        ref_is_null(type)) {
        exception_throw(self, LANG(IllegalArgumentException), "nothing to resolve");
        return SLOT_ZERO;
    }

    /* The public lookup belongs to no loader, so it must leave no loader constraint behind. */
    bool has_caller = !ref_is_null(caller) && ARG(2).i != LOOKUP_UNCONDITIONAL;
    bool is_field = flags_of(member) & MEMBER_IS_FIELD;
    AUTO_FREE char *name = string_to_text(name_string);
    AUTO_FREE char *descriptor = member_type_descriptor(type);
    Query query = {
        .member = ARG_HANDLE(0),
        .from = has_caller ? mirror_class(caller) : NULL,
        .cls = class_of(member),
        .wanted = {name, descriptor},
        .kind = kind_of(member),
        .speculative = ARG(3).i,
    };
    if (resolve_query(self, &query, is_field))
        return slot_of_ref(ARG(0).ref);

    if (query.speculative)
        exception_take(self);
    else if (!exception_pending(self))
        exception_throw(self, is_field ? LANG(NoSuchFieldError) : LANG(NoSuchMethodError),
                        "%s resolution failed", is_field ? "field" : "method");
    return SLOT_ZERO;
}

/* ---- Questions about a resolved MemberName ---- */

static NameAndType declaration_of(Ref member)
{
    if (!(flags_of(member) & MEMBER_IS_FIELD)) {
        const Method *method = member_name_method(member);
        return (NameAndType){method->name, method->descriptor};
    }
    const Field *field = class_of(member)->fields;
    while (field->offset != *target_of(member) || ((field->access ^ flags_of(member)) & ACC_STATIC))
        field++;
    return (NameAndType){field->name, field->descriptor};
}

MAY_GC static bool fill_if_null(Thread *self, Handle member, KnownField *field, const char *text)
{
    if (!ref_is_null(KNOWN(Ref, handle_get(member), *field)))
        return true;
    Ref string = string_intern_text(self, text);
    known_set_ref(handle_get(member), field, string);
    return !ref_is_null(string);
}

void member_fill_signature(Thread *self, Handle object, KnownField *name, KnownField *type,
                           NameAndType declared)
{
    if (fill_if_null(self, object, name, declared.name))
        fill_if_null(self, object, type, declared.descriptor);
}

VM_NATIVE(expand_member, NATIVES, "expand", NULL)
{
    if (!*target_of(ARG(0).ref)) {
        exception_throw(self, LANG(InternalError), "nothing to expand");
        return SLOT_ZERO;
    }
    member_fill_signature(self, ARG_HANDLE(0), &member_name, &member_type,
                          declaration_of(ARG(0).ref));
    return SLOT_ZERO;
}

MAY_GC static bool require_field(Thread *self, Ref member, uint32_t staticness)
{
    if (*target_of(member) &&
        (flags_of(member) & (MEMBER_IS_FIELD | ACC_STATIC)) == (MEMBER_IS_FIELD | staticness))
        return true;
    exception_throw(self, LANG(InternalError), "%s field required",
                    staticness ? "static" : "non-static");
    return false;
}

VM_NATIVE(object_field_offset, NATIVES, "objectFieldOffset", NULL)
{
    return slot_of_long(require_field(self, ARG(0).ref, 0) ? *target_of(ARG(0).ref) : 0);
}

VM_NATIVE(static_field_offset, NATIVES, "staticFieldOffset", NULL)
{
    return slot_of_long(require_field(self, ARG(0).ref, ACC_STATIC) ? *target_of(ARG(0).ref) : 0);
}

VM_NATIVE(static_field_base, NATIVES, "staticFieldBase", NULL)
{
    if (!require_field(self, ARG(0).ref, ACC_STATIC))
        return SLOT_ZERO;
    return slot_of_ref(class_of(ARG(0).ref)->mirror);
}

/* Returns {index, target}, which only the library's assertions read. */
VM_NATIVE(member_vm_info, NATIVES, "getMemberVMInfo", NULL)
{
    Ref member = ARG(0).ref;
    bool is_field = flags_of(member) & MEMBER_IS_FIELD;
    int64_t index = NO_DISPATCH;
    if (is_field)
        index = *target_of(member);
    else if (kind_of(member) == REF_INVOKE_VIRTUAL || kind_of(member) == REF_INVOKE_INTERFACE)
        index = MAX(member_name_method(member)->dispatch_index, 0);

    Handle target = is_field ? mirror_handle(class_of(member)) : ARG_HANDLE(0);
    Handle box = handle_new(self, value_box(self, TYPE_LONG, slot_of_long(index)));
    if (exception_pending(self))
        return SLOT_ZERO;
    Ref pair = gc_new_array(self, vm->object_array_class, 2);
    if (!ref_is_null(pair)) {
        array_store_ref(pair, 0, handle_get(box));
        array_store_ref(pair, 1, handle_get(target));
    }
    return slot_of_ref(pair);
}

/* The library compares its constants with those that the VM lists, and the list may be empty. */
VM_NATIVE(named_constant, NATIVES, "getNamedCon", NULL)
{
    return slot_of_int(0);
}

/* ---- Listing members ---- */

typedef struct {
    NameAndType wanted; /* either part may be NULL, to match any */
    uint32_t flags;
    int32_t next; /* where the next match goes; negative while matches are being skipped */
    Ref results;
} Search;

/* Counts a match, and returns the MemberName to fill in for it, if there is one. */
static Ref search_offer(Search *search, uint32_t sort, const char *name, const char *descriptor)
{
    NameAndType wanted = search->wanted;
    if (!(search->flags & sort) || (wanted.name && strcmp(wanted.name, name) != 0) ||
        (wanted.descriptor && strcmp(wanted.descriptor, descriptor) != 0))
        return REF_NULL;
    int32_t at = search->next++;
    bool has_room = at >= 0 && at < array_length(search->results);
    return has_room ? ARRAY_DATA(Ref, search->results)[at] : REF_NULL;
}

static void search_class(Search *search, const Class *cls)
{
    for (uint32_t i = 0; i < cls->field_count; i++) {
        const Field *field = &cls->fields[i];
        uint32_t sort = field->flags & FIELD_INJECTED ? 0 : MEMBER_IS_FIELD;
        Ref member = search_offer(search, sort, field->name, field->descriptor);
        if (!ref_is_null(member))
            set_field(member, field, false);
    }
    for (uint32_t i = 0; i < cls->method_count; i++) {
        Method *method = &cls->methods[i];
        uint32_t sort = method->name[0] != '<'          ? MEMBER_IS_METHOD
                        : method_is_constructor(method) ? MEMBER_IS_CONSTRUCTOR
                                                        : 0;
        Ref member = search_offer(search, sort, method->name, method->descriptor);
        if (!ref_is_null(member))
            member_name_set_method(member, method);
    }
}

/* Returns the number of matches after those skipped, which may be more than there is room for. */
VM_NATIVE(list_members, NATIVES, "getMembers", NULL)
{
    const Class *cls = mirror_class(ARG(0).ref);
    AUTO_FREE char *name = string_to_text(ARG(1).ref);
    AUTO_FREE char *descriptor = string_to_text(ARG(2).ref);
    Search search = {{name, descriptor}, (uint32_t)ARG(3).i, -ARG(5).i, ARG(6).ref};

    search_class(&search, cls);
    if (search.flags & SEARCH_SUPERCLASSES) {
        for (const Class *super = cls->super; super; super = super->super)
            search_class(&search, super);
    }
    if (search.flags & SEARCH_INTERFACES) {
        ITABLE_FOR_EACH(row, cls) {
            if (row->interface != meta_pack(cls))
                search_class(&search, meta_unpack(row->interface));
        }
    }
    return slot_of_int(MAX(search.next, 0));
}
