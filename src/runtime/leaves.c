/* The table of leaves, and those of Object, Class and System. */
#include "base/os.h"
#include "gc/allocate.h"
#include "model/vm.h"
#include "runtime/leaves_list.h"
#include "runtime/objects.h"

#define AS_ROW(id) [INTRINSIC_##id] = leaf_##id,
const Leaf leaves[INTRINSIC_COUNT] = {ALL_LEAVES(AS_ROW)};
#undef AS_ROW

LEAF(getClass)
{
    return give_ref(object_class(ARG(0).ref)->mirror);
}

LEAF(hashCode)
{
    return give_int(object_identity_hash(self, ARG(0).ref));
}

LEAF(identityHashCode)
{
    return give_int(ref_is_null(ARG(0).ref) ? 0 : object_identity_hash(self, ARG(0).ref));
}

LEAF(clone)
{
    Ref original = ARG(0).ref;
    const Class *cls = object_class(original);
    if (!class_is_cloneable(cls) || (cls->flags & CLASS_HAS_FINALIZER))
        return DECLINED;
    size_t size = cls->instance_size ?: array_size(cls, (uint32_t)array_length(original));
    Ref copy = gc_try_new(self, cls, size);
    if (!ref_is_null(copy))
        object_copy_body(copy, original, size);
    return give_unless_null(copy);
}

LEAF(allocateInstance)
{
    if (ref_is_null(ARG(1).ref))
        return DECLINED;
    const Class *cls = mirror_class(ARG(1).ref);
    if (!class_is_instantiable(cls) || !class_is_initialized(cls))
        return DECLINED;
    return give_unless_null(gc_try_new(self, cls, cls->instance_size));
}

LEAF(refersTo)
{
    Ref referent = OBJECT_FIELD(Ref, ARG(0).ref, vm->offsets.reference_referent);
    return give_int(ref_equals(referent, ARG(1).ref));
}

LEAF(nanoTime)
{
    return give_long(clock_monotonic_ns());
}

LEAF(currentTimeMillis)
{
    return give_long(clock_realtime_ns() / NS_PER_MS);
}

LEAF(isInstance)
{
    Ref object = ARG(1).ref;
    return give_int(!ref_is_null(object) &&
                    class_is_subtype(object_class(object), mirror_class(ARG(0).ref)));
}

LEAF(isAssignableFrom)
{
    if (ref_is_null(ARG(1).ref))
        return DECLINED;
    return give_int(class_is_subtype(mirror_class(ARG(1).ref), mirror_class(ARG(0).ref)));
}

LEAF(isArray)
{
    return give_int(class_is_array(mirror_class(ARG(0).ref)));
}

LEAF(isPrimitive)
{
    return give_int(class_is_primitive(mirror_class(ARG(0).ref)));
}

LEAF(isInterface)
{
    return give_int(class_is_interface(mirror_class(ARG(0).ref)));
}

LEAF(isHidden)
{
    return give_int((mirror_class(ARG(0).ref)->flags & CLASS_HIDDEN) != 0);
}

LEAF(getSuperclass)
{
    const Class *cls = mirror_class(ARG(0).ref);
    return give_ref(cls->super && !class_is_interface(cls) ? cls->super->mirror : REF_NULL);
}

LEAF(getClassAccessFlags)
{
    return ref_is_null(ARG(0).ref) ? DECLINED : give_int(mirror_class(ARG(0).ref)->access);
}
