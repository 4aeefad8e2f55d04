#include "jdk/stack_frames.h"

#include "jdk/method_handles.h"
#include "jdk/natives.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/stack_walk.h"

#define FRAME LANG(StackFrameInfo)
#define RESOLVED INVOKE(ResolvedMethodName)

KNOWN_CLASS(frame_class, FRAME);
KNOWN_FIELD(frame_bci, FRAME, "bci");
KNOWN_FIELD(frame_member, FRAME, "memberName");
KNOWN_FIELD(frame_name, FRAME, "name");
KNOWN_FIELD(frame_type, FRAME, "type");
KNOWN_FIELD(frame_subject, LANG(ClassFrameInfo), "classOrMemberName");
KNOWN_FIELD(frame_flags, LANG(ClassFrameInfo), "flags");
KNOWN_CLASS(resolved_class, RESOLVED);
KNOWN_FIELD(resolved_holder, RESOLVED, "vmholder");
KNOWN_FIELD(resolved_method, RESOLVED, "vm.method");

/* The bits of ClassFrameInfo.flags that are the VM's. */
enum { METHOD_BITS = 0xffffff };

MAY_GC static Ref new_resolved_name(Thread *self, Method *method)
{
    Ref name = known_new(self, &resolved_class);
    if (!ref_is_null(name)) {
        known_set_ref(name, &resolved_holder, method->owner->mirror);
        KNOWN(Meta32, name, resolved_method) = meta_pack(method);
    }
    return name;
}

bool stack_frame_store(Thread *self, Handle buffer, int32_t index, Activation at)
{
    if (object_class(handle_get(buffer))->element == vm->class_class) {
        array_store_ref(handle_get(buffer), index, at.method->owner->mirror);
        return true;
    }
    const Class *full = known_class(self, &frame_class);
    if (!full)
        return false;

    HANDLE_SCOPE(self);
    Handle frame = handle_new(self, ARRAY_DATA(Ref, handle_get(buffer))[index]);
    bool wants_method = class_is_subtype(object_class(handle_get(frame)), full);
    if (wants_method) {
        int32_t bci = activation_bci(at);
        KNOWN(int32_t, handle_get(frame), frame_bci) = MAX(bci, 0);
    }
    if (known_field_exists(&frame_member)) {
        member_name_set_method(KNOWN(Ref, handle_get(frame), frame_member), at.method);
        return true;
    }
    Ref subject = wants_method ? new_resolved_name(self, at.method) : at.method->owner->mirror;
    known_set_ref(handle_get(frame), &frame_subject, subject);
    uint32_t *flags = &KNOWN(uint32_t, handle_get(frame), frame_flags);
    *flags = (*flags & ~METHOD_BITS) | member_frame_flags(at.method);
    return !ref_is_null(subject);
}

Method *stack_frame_method(Ref frame)
{
    if (known_field_exists(&frame_member))
        return member_name_method(KNOWN(Ref, frame, frame_member));
    return meta_unpack(KNOWN(Meta32, KNOWN(Ref, frame, frame_subject), resolved_method));
}

uint32_t stack_frame_bci(Ref frame)
{
    return KNOWN(uint32_t, frame, frame_bci);
}

VM_NATIVE(expand_frame, FRAME, "expandStackFrameInfo", NULL)
{
    const Method *method = stack_frame_method(ARG(0).ref);
    member_fill_signature(self, ARG_HANDLE(0), &frame_name, &frame_type,
                          (NameAndType){method->name, method->descriptor});
    return SLOT_ZERO;
}

JVM_SUPERSEDED(JVM_ExpandStackFrameInfo)
