/* method_handles.h - MemberName, which is how java.lang.invoke names a method or a field.
 *
 * A resolved MemberName holds its Method, or its field's offset, in the injected field "vm.target",
 * which is zero until then. Its `clazz` is the member's class or a subtype, and so keeps it loaded.
 */
#pragma once

#include "model/vm.h"
#include "runtime/known.h"

#define INVOKE(simple_name) "java/lang/invoke/" #simple_name

/* The method that a resolved MemberName stands for. */
static inline Method *member_name_method(Ref member)
{
    return meta_unpack(OBJECT_FIELD(Meta32, member, vm->offsets.member_target));
}

/* Resolves a MemberName to `method`, called as its declaration implies. The name and the type are
 * filled in when Java asks for them. */
void member_name_set_method(Ref member, Method *method);

/* The flags of a MemberName, less its kind, as a StackWalker's frame holds them. */
uint32_t member_frame_flags(const Method *method);

/* Gives each of the two fields its text as a String, unless it has a value already. */
MAY_GC void member_fill_signature(Thread *self, Handle object, KnownField *name, KnownField *type,
                                  NameAndType declared);

/* `type` is a descriptor, a Class or a MethodType. The caller frees the result. */
char *member_type_descriptor(Ref type);

/* Looks a method up as the instruction behind `kind` would (JVMS 5.4.3.5). A NULL `from` is
 * trusted. */
MAY_GC Method *member_resolve_method(Thread *self, Class *from, Class *cls, NameAndType wanted,
                                     MethodHandleKind kind);

/* Whether `cls` declares a signature polymorphic method of that name (JVMS 2.9.3). */
bool member_is_polymorphic(const Class *cls, const char *name);
