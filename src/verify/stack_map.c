/* The StackMapTable attribute (JVMS 4.7.4). Frames share their locals where they can. */
#include "classfile/attributes.h"
#include "verify/verifier.h"

/* The first frame_type of each form. */
enum {
    FRAME_ONE_STACK_ITEM = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_STACK_ITEM_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251, /* Just below it are the chops, and just above the appends. */
    FRAME_FULL = 255,
};

enum { ITEM_OBJECT = 7, ITEM_UNINITIALIZED = 8 };

typedef struct Reader {
    Verifier *verifier;
    Bytes rest;
    Frame frame; /* The one being read. */
} Reader;

static _Noreturn void fail(Reader *reader, const char *reason)
{
    verifier_abort(reader->verifier, ERROR_CLASS_FORMAT, "StackMapTable format error: %s", reason);
}

/* For an attribute that cannot even be parsed, as opposed to one that does not fit the code. */
static _Noreturn void fail_finally(Reader *reader, const char *reason)
{
    reader->verifier->failure_is_final = true;
    fail(reader, reason);
}

static uint8_t read_u1(Reader *reader)
{
    if (reader->rest.size == 0)
        fail_finally(reader, "access beyond the end of attribute");
    reader->rest.size--;
    return *reader->rest.data++;
}

static uint32_t read_u2(Reader *reader)
{
    uint32_t high = read_u1(reader);
    return high << 8 | read_u1(reader);
}

static VType read_type(Reader *reader)
{
    static const uint8_t simple[] = {
        VT_TOP, VT_INT, VT_FLOAT, VT_DOUBLE, VT_LONG, VT_NULL, VT_UNINITIALIZED_THIS};
    Verifier *verifier = reader->verifier;
    uint8_t tag = read_u1(reader);
    if (tag < COUNT_OF(simple)) {
        reader->frame.this_is_uninitialized |= simple[tag] == VT_UNINITIALIZED_THIS;
        return simple[tag];
    }
    if (tag != ITEM_OBJECT && tag != ITEM_UNINITIALIZED)
        fail_finally(reader, "bad verification type");
    uint32_t operand = read_u2(reader);
    if (tag == ITEM_OBJECT) {
        if (image_tag(verifier->image, operand) != CONSTANT_CLASS)
            fail_finally(reader, "bad class index");
        return vtype_of_class_entry(verifier, operand);
    }
    if (!code_is_instruction(verifier, operand) || verifier->code[operand] != OP_new)
        fail(reader, "bad offset for Uninitialized");
    return vtype_make(VT_UNINITIALIZED, operand);
}

/* Replaces `*slots` by a copy with `count` more types, and adds to `*size`. */
static void append_types(Reader *reader, VType **slots, uint32_t *size, uint32_t count,
                         uint32_t limit)
{
    VType *longer = verifier_new_slots(reader->verifier, *size + 2 * count);
    for (uint32_t i = 0; i < *size; i++)
        longer[i] = (*slots)[i];
    *slots = longer;
    for (; count > 0; count--)
        *size += vtype_put(longer + *size, read_type(reader));
    if (*size > limit)
        fail(reader, "bad type array size");
}

static void append_locals(Reader *reader, uint32_t count)
{
    append_types(reader, &reader->frame.locals, &reader->frame.local_count, count,
                 reader->verifier->method->max_locals);
}

static void read_stack(Reader *reader, uint32_t count)
{
    append_types(reader, &reader->frame.stack, &reader->frame.stack_size, count,
                 reader->verifier->method->max_stack);
}

static void chop_locals(Reader *reader, uint32_t count)
{
    Frame *frame = &reader->frame;
    for (; count > 0; count--) {
        if (frame->local_count == 0)
            fail(reader, "bad chop");
        frame->local_count -= frame->locals[frame->local_count - 1] == VT_SECOND_HALF ? 2 : 1;
    }
    if (frame->this_is_uninitialized) {
        verifier_charge(reader->verifier, frame->local_count);
        frame->this_is_uninitialized = false;
        for (uint32_t i = 0; i < frame->local_count; i++)
            frame->this_is_uninitialized |= frame->locals[i] == VT_UNINITIALIZED_THIS;
    }
}

/* Turns the previous frame into the next, and returns its offset_delta. */
static uint32_t read_frame(Reader *reader)
{
    uint32_t type = read_u1(reader);
    reader->frame.stack_size = 0;
    if (type < FRAME_RESERVED) {
        if (type >= FRAME_ONE_STACK_ITEM)
            read_stack(reader, 1);
        return type % FRAME_ONE_STACK_ITEM;
    }
    uint32_t delta = read_u2(reader);
    if (type < FRAME_ONE_STACK_ITEM_EXTENDED) {
        fail_finally(reader, "reserved frame type");
    } else if (type == FRAME_ONE_STACK_ITEM_EXTENDED) {
        read_stack(reader, 1);
    } else if (type == FRAME_FULL) {
        reader->frame = (Frame){0};
        append_locals(reader, read_u2(reader));
        read_stack(reader, read_u2(reader));
    } else if (type < FRAME_SAME_EXTENDED) {
        chop_locals(reader, FRAME_SAME_EXTENDED - type);
    } else if (type > FRAME_SAME_EXTENDED) {
        append_locals(reader, type - FRAME_SAME_EXTENDED);
    }
    return delta;
}

StackMap stack_map_read(Verifier *verifier)
{
    Attributes attributes = code_attributes(verifier->image, verifier->method);
    Reader reader = {verifier, attribute_find(attributes, ATTRIBUTE_STACK_MAP_TABLE),
                     verifier->frame};
    if (reader.rest.size == 0)
        return (StackMap){0};
    append_locals(&reader, 0); /* A copy, as the current frame's will change. */

    StackMap map = {.count = read_u2(&reader)};
    if (map.count == 0 && verifier->host->ignores_empty_stack_maps)
        return map;
    map.frames =
        ARENA_ARRAY(&verifier->method_arena, MappedFrame, MIN(map.count, reader.rest.size));
    for (uint32_t i = 0; i < map.count; i++) {
        verifier->bci += read_frame(&reader) + (i > 0);
        if (!code_is_instruction(verifier, verifier->bci))
            verifier_fail(verifier, "StackMapTable error: bad offset");
        map.frames[i] = (MappedFrame){verifier->bci, reader.frame};
    }
    if (reader.rest.size > 0)
        fail_finally(&reader, "wrong attribute size");
    return map;
}
