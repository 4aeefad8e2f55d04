/* objects.h - operations on objects that instructions, reflection and JNI share. */
#pragma once

#include "model/class.h"
#include "model/handle.h"

/* Never zero; stable for the object's life. */
int32_t object_identity_hash(Thread *self, Ref object);

/* Object.clone, with its checks. */
MAY_GC Ref object_clone(Thread *self, Handle object);

/* Fills a new object of the same class and `size` with the original's fields or elements. */
void object_copy_body(Ref copy, Ref original, size_t size);

static inline bool class_is_cloneable(const Class *cls)
{
    return class_is_array(cls) || (cls->flags & CLASS_CLONEABLE);
}

/* Whether Java code may make an instance, which only the VM may of java.lang.Class. */
static inline bool class_is_instantiable(const Class *cls)
{
    return !(cls->access & (ACC_ABSTRACT | ACC_INTERFACE)) && !class_is_primitive(cls) &&
           !class_is_array(cls) && cls->shape != SHAPE_MIRROR;
}

/* What the `new` instruction asks of its class. False if it has thrown. */
MAY_GC bool object_check_new(Thread *self, const Class *cls);

/* Initializes the class and makes an instance, or throws InstantiationException. */
MAY_GC Ref object_allocate(Thread *self, Class *cls);

/* These throw NegativeArraySizeException too. */
MAY_GC Ref array_new(Thread *self, const Class *cls, int32_t length);
MAY_GC Ref array_new_multi(Thread *self, const Class *cls, const int32_t *lengths, uint32_t count);

/* Reads or writes a field or element of the given type, widening or narrowing it. A reference goes
 * through the barrier, so its address is in the heap. */
Slot value_load(const void *address, JavaType type);
void value_store(void *address, JavaType type, Slot value);

/* Wraps a primitive in a new Integer or the like. value_unbox returns the box's primitive type, or
 * TYPE_REFERENCE if the object is null or no box. */
MAY_GC Ref value_box(Thread *self, JavaType type, Slot value);
JavaType value_unbox(Ref box, Slot *value);

/* The name of Integer, or the like; and the type that a class is the box of, or TYPE_NONE. */
const char *box_class_name(JavaType primitive);
JavaType box_primitive_type(const Class *cls);
