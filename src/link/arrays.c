/* Array classes (JVMS 5.3.3). */
#include "link/state.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

KNOWN_FIELD(mirror_component, "java/lang/Class", "componentType");

static const char *array_name(const Class *element)
{
    SCOPED_TEXT(name);
    text_append_char(&name, '[');
    class_append_descriptor(&name, element);
    return loader_copy_text(element->loader, text_string(&name));
}

/* The display is Object, and then an array of each class in the element's own display. */
static void build_display(Class *array)
{
    const Class *element = array->element;
    array->display[0] = meta_pack(vm->object_class);
    for (uint32_t i = 0; i + 1 < DISPLAY_SIZE && element->display[i]; i++)
        array->display[i + 1] = meta_pack(((Class *)meta_unpack(element->display[i]))->array_class);
    uint32_t index = class_is_primitive(element) ? 1 : element->display_index + 1U;
    array->display_index = index < DISPLAY_SIZE ? (uint8_t)index : NOT_IN_DISPLAY;
    if (index < DISPLAY_SIZE)
        array->display[index] = meta_pack(array);
}

static Class *build(Class *element)
{
    const Class *prototype = vm->link->array_prototype, *object = vm->object_class;
    JavaType type = class_java_type(element);
    size_t vtable_size = object->vtable_length * sizeof(Meta32);
    Class *array = loader_alloc(element->loader, sizeof *array + vtable_size);
    *array = *prototype;
    memcpy(array->vtable, object->vtable, vtable_size);
    array->vtable_length = object->vtable_length;
    array->shape = type == TYPE_REFERENCE ? SHAPE_REFERENCE_ARRAY : SHAPE_PRIMITIVE_ARRAY;
    array->state = CLASS_INITIALIZED;
    array->element = element;
    array->element_type = type;
    array->element_log2 = (uint8_t)type_size_log2(type);
    array->access = (element->access & ACC_PUBLIC) | ACC_FINAL | ACC_ABSTRACT;
    array->flags = CLASS_CLONEABLE | (element->flags & CLASS_UNLOADABLE);
    array->name = array_name(element);
    array->loader = element->loader;
    array->package = element->package;
    memset(array->display, 0, sizeof array->display);
    build_display(array);
    return array;
}

static NOINLINE Class *create(Thread *self, Class *element)
{
    if (strspn(element->name, "[") >= MAX_ARRAY_DIMENSIONS || element->element_type == TYPE_VOID) {
        exception_throw_bare(self, LANG(IllegalArgumentException));
        return NULL;
    }
    for (uint32_t i = 0; i + 1 < DISPLAY_SIZE && element->display[i]; i++) {
        Class *super = meta_unpack(element->display[i]);
        if (super != element && !link_array_class(self, super))
            return NULL;
    }
    HANDLE_SCOPE(self);
    Class *array = build(element);
    if (!mirror_create(self, array))
        return NULL;
    known_set_ref(array->mirror, &mirror_component, element->mirror);

    MUTEX_GUARD(&vm->link->lock);
    if (!element->array_class) {
        loader_add_class(array);
        STORE_RELEASE(&element->array_class, array);
    }
    return element->array_class;
}

Class *link_array_class(Thread *self, Class *element)
{
    Class *array = LOAD_ACQUIRE(&element->array_class);
    return LIKELY(array) ? array : create(self, element);
}
