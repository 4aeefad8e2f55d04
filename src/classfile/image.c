#include "classfile/image.h"

JavaType image_constant_type(const ClassImage *image, uint32_t index)
{
    switch (image_tag(image, index)) {
    case CONSTANT_INTEGER:
        return TYPE_INT;
    case CONSTANT_FLOAT:
        return TYPE_FLOAT;
    case CONSTANT_LONG:
        return TYPE_LONG;
    case CONSTANT_DOUBLE:
        return TYPE_DOUBLE;
    case CONSTANT_CLASS:
    case CONSTANT_STRING:
    case CONSTANT_METHOD_HANDLE:
    case CONSTANT_METHOD_TYPE:
        return TYPE_REFERENCE;
    case CONSTANT_DYNAMIC:
        return type_of_descriptor(*image_dynamic(image, index).descriptor);
    default:
        return TYPE_NONE;
    }
}
