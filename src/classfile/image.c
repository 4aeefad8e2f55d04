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

bool image_lists_class(const ClassImage *image, IndexList list, const char *name)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (strcmp(image_class_name(image, index_list_at(list, i)), name) == 0)
            return true;
    return false;
}

/* Puts back the bytes that became NULs: each tag, and the first byte after the pool. */
Bytes image_file(Arena *arena, const ClassImage *image)
{
    enum { FLAGS_TO_INTERFACES = 6 };
    uint8_t *file = arena_copy(arena, image_at(image, image->file), image->file_size);
    for (uint32_t index = 1; index < image->pool_count; index++)
        if (image_tag(image, index) != CONSTANT_INVALID)
            file[image->pool[index] - image->file - 1] = (uint8_t)image_tag(image, index);
    file[image->interfaces - image->file - FLAGS_TO_INTERFACES] = (uint8_t)(image->access >> 8);
    return (Bytes){file, image->file_size};
}
