#include "classfile/handler_index.h"

static HandlerRange enclose(HandlerRange a, HandlerRange b)
{
    /* The leaves past the table's end are empty. */
    if (b.end_bci == 0)
        return a;
    return (HandlerRange){MIN(a.start_bci, b.start_bci), MAX(a.end_bci, b.end_bci)};
}

HandlerIndex handler_index_new(Arena *arena, const ClassImage *image, const MethodInfo *method)
{
    HandlerIndex index = {.first_leaf = 1, .count = image_handler_count(image, method)};
    if (index.count == 0)
        return index;
    while (index.first_leaf < index.count)
        index.first_leaf *= 2;
    index.nodes = ARENA_ARRAY(arena, HandlerRange, 2 * index.first_leaf);
    for (uint32_t i = 0; i < index.count; i++) {
        ExceptionHandler handler = image_handler(image, method, i);
        index.nodes[index.first_leaf + i] = (HandlerRange){handler.start_bci, handler.end_bci};
    }
    for (size_t node = index.first_leaf - 1; node > 0; node--)
        index.nodes[node] = enclose(index.nodes[2 * node], index.nodes[2 * node + 1]);
    return index;
}

bool handler_index_seek(const HandlerIndex *index, uint32_t bci, uint32_t *position)
{
    if (*position >= index->count)
        return false;
    for (uint32_t node = index->first_leaf + *position;;) {
        HandlerRange range = index->nodes[node];
        if (bci < range.start_bci || bci >= range.end_bci) {
            /* On to the largest subtree that starts just after this one. */
            node = (node + 1) >> __builtin_ctz(node + 1);
            if (node == 1)
                return false;
        } else if (node < index->first_leaf) {
            node *= 2;
        } else {
            *position = node - index->first_leaf;
            return true;
        }
    }
}
