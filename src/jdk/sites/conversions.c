#include "jdk/sites/conversions.h"

#include "jdk/reflection.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

#define BOX(Name, primitive, D)                               \
    {                                                         \
        "(" D ")L" LANG(Name) ";", #primitive "Value", "()" D \
    }

static const struct {
    const char *box_descriptor, *unbox_name, *unbox_descriptor;
} boxes[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = BOX(Boolean, boolean, "Z"), [TYPE_CHAR] = BOX(Character, char, "C"),
    [TYPE_FLOAT] = BOX(Float, float, "F"),       [TYPE_DOUBLE] = BOX(Double, double, "D"),
    [TYPE_BYTE] = BOX(Byte, byte, "B"),          [TYPE_SHORT] = BOX(Short, short, "S"),
    [TYPE_INT] = BOX(Integer, int, "I"),         [TYPE_LONG] = BOX(Long, long, "J"),
};

/* The type that the class is the box of, void included, or TYPE_NONE. */
static JavaType boxed_type(const Class *cls)
{
    return class_is_boot(cls, LANG(Void)) ? TYPE_VOID : box_primitive_type(cls);
}

static bool widens(JavaType from, JavaType to)
{
    return reflection_widen(&(Slot){0}, from, to);
}

bool conversion_fits_parameter(Thread *self, const Class *from, const Class *to)
{
    if (class_is_primitive(to))
        return widens(class_is_primitive(from) ? from->element_type : boxed_type(from),
                      to->element_type);
    if (class_is_primitive(from))
        from = link_boot_class(self, box_class_name(from->element_type));
    return from && class_is_subtype(from, to);
}

bool conversion_fits_result(Thread *self, const Class *from, const Class *to)
{
    if (class_java_type(to) == TYPE_VOID || class_java_type(from) == TYPE_VOID)
        return class_java_type(to) == TYPE_VOID;
    bool is_left_to_cast =
        !class_is_primitive(from) && !(class_is_primitive(to) && boxed_type(from));
    return is_left_to_cast || conversion_fits_parameter(self, from, to);
}

static void spin_widening(Spinner *spinner, JavaType from, JavaType to)
{
    static const uint8_t opcodes[TYPE_COUNT][TYPE_COUNT] = {
        [TYPE_INT] = {[TYPE_LONG] = OP_i2l, [TYPE_FLOAT] = OP_i2f, [TYPE_DOUBLE] = OP_i2d},
        [TYPE_LONG] = {[TYPE_FLOAT] = OP_l2f, [TYPE_DOUBLE] = OP_l2d},
        [TYPE_FLOAT] = {[TYPE_DOUBLE] = OP_f2d},
    };
    Opcode opcode = opcodes[type_on_stack(from)][to];
    if (opcode != OP_nop)
        write_op(&spinner->writer, opcode);
}

/* The verifier lets anything pass for an interface, so only a class's supertypes are certain. */
static void spin_cast(Spinner *spinner, const Class *from, const Class *to)
{
    bool is_certain = from == to || to == vm->object_class ||
                      (!class_is_interface(class_bottom(from)) && class_is_subtype(from, to));
    if (!is_certain)
        spin_class_op(spinner, OP_checkcast, to);
}

MAY_GC static void spin_unboxing(Spinner *spinner, const Class *from, JavaType to)
{
    JavaType boxed = boxed_type(from);
    JavaType read = boxed == TYPE_CHAR ? TYPE_CHAR : to;
    const char *owner = boxed                                   ? from->name
                        : to == TYPE_CHAR || to == TYPE_BOOLEAN ? box_class_name(to)
                                                                : LANG(Number);
    const Method *unbox =
        spinner_find(spinner, owner, boxes[read].unbox_name, boxes[read].unbox_descriptor);
    if (!unbox) {
        spinner->incomplete = true;
        return;
    }
    spin_cast(spinner, from, unbox->owner);
    spin_invoke(spinner, OP_invokevirtual, unbox->owner, unbox);
    spin_widening(spinner, read, to);
}

void spin_conversion(Spinner *spinner, const Class *from, const Class *to)
{
    JavaType source = class_java_type(from), target = class_java_type(to);
    if (target == TYPE_VOID)
        return;
    if (source == TYPE_REFERENCE && target == TYPE_REFERENCE)
        spin_cast(spinner, from, to);
    else if (source == TYPE_REFERENCE)
        spin_unboxing(spinner, from, target);
    else if (target == TYPE_REFERENCE)
        spin_call(spinner, box_class_name(source), "valueOf", boxes[source].box_descriptor);
    else
        spin_widening(spinner, source, target);
}
