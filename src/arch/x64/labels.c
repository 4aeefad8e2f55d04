/* labels.c - the part of the assembler that decides how long jumps and padding are. */
#include "arch/x64/assembler.h"

enum {
    SHORT_JUMP_SIZE = 2,
    CALL_SIZE = 5,
    CALL_CODE = 0xe8,
    FETCH_BLOCK = 16,    /* a store within one is seen whole by instruction fetch */
    PATIENT_PASSES = 12, /* after so many, all jumps are made long */
    UNBOUND = UINT32_MAX,
};

typedef enum __attribute__((packed)) {
    STRETCH_JUMP,
    STRETCH_ALIGNMENT,
    STRETCH_BEFORE_CALL,
} StretchKind;

/* Something whose size depends on where things end up. */
struct Stretch {
    uint32_t offset;  /* among the bytes */
    uint32_t operand; /* a jump's label, or an alignment */
    uint32_t shift;   /* the size of this stretch and all before it */
    StretchKind kind;
    ConditionCode condition;
    uint8_t size;
};

struct Difference {
    Label at, to, from;
};

void asm_initialize(Assembler *as, Arena *arena, CpuFeatures cpu)
{
    *as = (Assembler){.arena = arena, .cpu = cpu};
    asm_new_label(as); /* takes the number zero */
}

Label asm_new_label(Assembler *as)
{
    VECTOR_PUSH_IN(as->arena, &as->labels, (LabelPosition){UNBOUND, 0});
    return as->labels.count - 1;
}

void asm_bind(Assembler *as, Label label)
{
    ASSERT(as->labels.items[label].offset == UNBOUND);
    as->labels.items[label] = (LabelPosition){as->bytes.count, as->stretches.count};
}

Label asm_here(Assembler *as)
{
    Label label = asm_new_label(as);
    asm_bind(as, label);
    return label;
}

uint32_t asm_offset(const Assembler *as, Label label)
{
    LabelPosition position = as->labels.items[label];
    ASSERT(position.offset != UNBOUND);
    uint32_t before = position.stretch_count;
    return position.offset + (before ? as->stretches.items[before - 1].shift : 0);
}

static void add_stretch(Assembler *as, StretchKind kind, ConditionCode condition, uint32_t operand)
{
    VECTOR_PUSH_IN(as->arena, &as->stretches,
                   (Stretch){as->bytes.count, operand, 0, kind, condition, SHORT_JUMP_SIZE});
}

void asm_jump(Assembler *as, ConditionCode condition, Label target)
{
    add_stretch(as, STRETCH_JUMP, condition, target);
}

void asm_align(Assembler *as, uint32_t alignment)
{
    add_stretch(as, STRETCH_ALIGNMENT, CC_ALWAYS, alignment);
}

void asm_difference(Assembler *as, Label to, Label from)
{
    VECTOR_PUSH_IN(as->arena, &as->differences, (Difference){asm_here(as), to, from});
    asm_data(as, 0, W32);
}

void asm_call(Assembler *as, Label target)
{
    asm_data(as, CALL_CODE, W8);
    asm_difference(as, target, 0);
}

void asm_patchable_call(Assembler *as, uint32_t tag)
{
    add_stretch(as, STRETCH_BEFORE_CALL, CC_ALWAYS, 0);
    asm_data(as, CALL_CODE, W8);
    VECTOR_PUSH_IN(as->arena, &as->tagged, (Tagged){asm_here(as), tag});
    asm_data(as, 0, W32);
}

static uint32_t place_stretches(Assembler *as)
{
    uint32_t shift = 0;
    VECTOR_FOR_EACH(stretch, &as->stretches) {
        uint32_t address = stretch->offset + shift;
        if (stretch->kind == STRETCH_ALIGNMENT) {
            stretch->size = (uint8_t)(-address & (stretch->operand - 1));
        } else if (stretch->kind == STRETCH_BEFORE_CALL) {
            uint32_t room = -(address + 1) & (FETCH_BLOCK - 1);
            stretch->size = (uint8_t)(room < sizeof(int32_t) ? room : 0);
        }
        stretch->shift = shift += stretch->size;
    }
    return shift;
}

static int32_t jump_distance(const Assembler *as, const Stretch *jump)
{
    return (int32_t)(asm_offset(as, jump->operand) - (jump->offset + jump->shift));
}

static bool lengthen_jumps(Assembler *as, bool all)
{
    bool changed = false;
    VECTOR_FOR_EACH(stretch, &as->stretches) {
        if (stretch->kind != STRETCH_JUMP || stretch->size != SHORT_JUMP_SIZE)
            continue;
        if (all || !fits_int8(jump_distance(as, stretch))) {
            stretch->size = CALL_SIZE + (stretch->condition != CC_ALWAYS);
            changed = true;
        }
    }
    return changed;
}

static void write_jump(uint8_t *out, const Stretch *jump, int32_t distance)
{
    bool always = jump->condition == CC_ALWAYS;
    if (jump->size == SHORT_JUMP_SIZE) {
        out[0] = always ? 0xeb : 0x70 + jump->condition;
        out[1] = (uint8_t)distance;
        return;
    }
    if (!always)
        *out++ = 0x0f;
    *out++ = always ? 0xe9 : 0x80 + jump->condition;
    memcpy(out, &distance, sizeof distance);
}

static void write_padding(uint8_t *out, uint32_t size)
{
    static const uint8_t no_ops[][9] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
    };
    while (size) {
        uint32_t length = MIN(size, (uint32_t)COUNT_OF(no_ops));
        memcpy(out, no_ops[length - 1], length);
        out += length;
        size -= length;
    }
}

Bytes asm_finish(Assembler *as)
{
    uint32_t added, pass = 0;
    do
        added = place_stretches(as);
    while (lengthen_jumps(as, ++pass > PATIENT_PASSES));

    uint32_t size = as->bytes.count + added, copied = 0;
    uint8_t *code = arena_alloc(as->arena, size), *out = code;
    VECTOR_FOR_EACH(stretch, &as->stretches) {
        out = mempcpy(out, as->bytes.items + copied, stretch->offset - copied);
        copied = stretch->offset;
        if (stretch->kind == STRETCH_JUMP)
            write_jump(out, stretch, jump_distance(as, stretch));
        else
            write_padding(out, stretch->size);
        out += stretch->size;
    }
    memcpy(out, as->bytes.items + copied, as->bytes.count - copied);

    VECTOR_FOR_EACH(difference, &as->differences) {
        uint32_t at = asm_offset(as, difference->at);
        uint32_t from = difference->from ? asm_offset(as, difference->from) : at + 4;
        uint32_t value = asm_offset(as, difference->to) - from;
        memcpy(code + at, &value, sizeof value);
    }
    return (Bytes){code, size};
}
