#include "model/intrinsics.h"

typedef struct {
    const char *owner, *name, *descriptor;
} IntrinsicRow;

#define AS_ROW(id, owner, name, descriptor) [INTRINSIC_##id] = {owner, name, descriptor},
static const IntrinsicRow rows[INTRINSIC_COUNT] = {INTRINSICS(AS_ROW)};
#undef AS_ROW

void intrinsics_mark(Class *cls)
{
    bool is_owner = false;
    for (uint32_t id = INTRINSIC_NONE + 1; id < INTRINSIC_COUNT; id++) {
        /* Neighbours mostly share their owner's literal, so few names are compared. */
        if (rows[id].owner != rows[id - 1].owner)
            is_owner = strcmp(rows[id].owner, cls->name) == 0;
        if (!is_owner)
            continue;
        Method *method = class_declared_method(cls, rows[id].name, rows[id].descriptor);
        if (method)
            method->intrinsic = (uint16_t)id;
    }
}

Intrinsic intrinsics_find_polymorphic(const char *name)
{
    for (Intrinsic id = INTRINSIC_invokeBasic; id <= INTRINSIC_linkToNative; id++)
        if (strcmp(rows[id].name, name) == 0)
            return id;
    return INTRINSIC_NONE;
}
