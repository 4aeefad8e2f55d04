/* resolve.h - symbolic references, resolved lazily, with access checks and loader constraints
 * (JVMS 5.4.3). A result sticks, and so does a LinkageError where the specification says so.
 *
 * A resolve_ function returns NULL or zero when it has thrown, and initializes no class that it
 * names. Its resolved_ twin only looks: it gives NULL or zero unless the same call of the resolve_
 * function would succeed with no work, and it cannot collect, so the compiler may call it.
 */
#pragma once

#include "base/text.h"
#include "classfile/opcodes.h"
#include "model/class.h"
#include "model/thread.h"

MAY_GC Class *resolve_class(Thread *self, Class *from, uint16_t index);
Class *resolved_class(const Class *from, uint16_t index);

/* Makes the linking checks of `opcode` too: static or not, and who may write a final field. */
MAY_GC Field *resolve_field(Thread *self, const Method *from, uint16_t index, Opcode opcode);
Field *resolved_field(const Method *from, uint16_t index, Opcode opcode);

/* Likewise. For invokespecial, returns the method to run. If the result is METHOD_POLYMORPHIC, the
 * call is linked by resolve_handle_call. */
MAY_GC Method *resolve_method(Thread *self, Class *from, uint16_t index, Opcode opcode);
Method *resolved_method(const Class *from, uint16_t index, Opcode opcode);

/* A String, MethodType, MethodHandle or Dynamic entry. The cell holds a primitive boxed. */
MAY_GC Cell resolve_constant(Thread *self, Class *from, uint16_t index);
Cell resolved_constant(const Class *from, uint16_t index);

/* For one who resolves the parts of a constant without making it: whether an error has stuck in
 * the entry, and making the pending one stick if it would. */
bool resolve_has_failed(const Class *from, uint16_t index);
MAY_GC void resolve_keep_failure(Thread *self, Class *from, uint16_t index);

/* Appends the error that has stuck in a Class entry. */
void resolve_describe_failure(Text *text, const Class *from, uint16_t index);

/* Resolves an entry of a class that the VM has written to a Class, Field or Method, unchecked. A
 * member's class must be preset too. */
void resolve_preset(Class *from, uint16_t index, const void *target);

/* The call runs exactly `target`, whose class is initialized, with the site's arguments and then
 * the appendix if there is one. For invokeBasic and linkTo*, `target` is the intrinsic. */
typedef struct {
    Method *target;
    Cell appendix;
} LinkedCall;

MAY_GC const LinkedCall *resolve_call_site(Thread *self, Method *from, uint32_t bci,
                                           uint16_t index);
const LinkedCall *resolved_call_site(const Method *from, uint32_t bci);

MAY_GC const LinkedCall *resolve_handle_call(Thread *self, Class *from, uint16_t index);
const LinkedCall *resolved_handle_call(const Class *from, uint16_t index);

/* The same look-ups and checks by name, for method handles and JNI. A NULL `from` is trusted.
 * resolve_method_in checks as `opcode` would, except that invokevirtual accepts an interface. */
MAY_GC Field *resolve_field_in(Thread *self, Class *from, Class *cls, const char *name,
                               const char *descriptor);
MAY_GC Method *resolve_method_in(Thread *self, Class *from, Class *cls, const char *name,
                                 const char *descriptor, Opcode opcode);

/* Returns invokeBasic or a linkTo* method for the erased form of `descriptor`; NULL, without
 * throwing, for any other name. */
Method *link_handle_intrinsic(const char *name, const char *descriptor);

/* Throws what a call gives when selection (JVMS 5.4.6) ends in an abstract or METHOD_FAILS one. */
MAY_GC void link_throw_selection_error(Thread *self, const Class *receiver, const Method *selected);

/* For an interface call that has selected a method that is not public, abstract or not. */
MAY_GC void link_throw_not_public(Thread *self, const Class *receiver, const Method *selected);

/* For an invokespecial in `interface` whose receiver does not implement it. */
MAY_GC COLD void link_throw_foreign_receiver(Thread *self, const Class *receiver,
                                             const Class *interface);
