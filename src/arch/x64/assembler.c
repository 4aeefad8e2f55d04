#include "arch/x64/assembler.h"

#define AS_ROW(name, mnemonic, form, prefix, map, code, digit, flags) \
    {FORM_##form, prefix, map, code, digit, flags},
const Encoding x64_encodings[X64_MNEMONIC_COUNT] = {X64_ENCODINGS(AS_ROW)};
#undef AS_ROW

enum {
    LONGEST_INSTRUCTION = 16,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    RM_SIB = 4,      /* in ModRM; in SIB's index field, no index */
    RM_NO_BASE = 5,  /* with a mod of zero: from rip in ModRM, absolute in SIB */
    TO_REGISTER = 2, /* the direction bit of a binary instruction's code */
};

static void begin(Assembler *as)
{
    VECTOR_RESERVE_IN(as->arena, &as->bytes, as->bytes.count + LONGEST_INSTRUCTION);
}

static void put(Assembler *as, uint32_t byte)
{
    as->bytes.items[as->bytes.count++] = (uint8_t)byte;
}

void asm_data(Assembler *as, uint64_t value, Width width)
{
    begin(as);
    memcpy(as->bytes.items + as->bytes.count, &value, sizeof value);
    as->bytes.count += 1u << width;
}

static void put_number(Assembler *as, int64_t number, uint32_t tag, Width width)
{
    if (tag)
        VECTOR_PUSH_IN(as->arena, &as->tagged, (Tagged){asm_here(as), tag});
    asm_data(as, (uint64_t)number, width);
}

static bool is_extended(Register reg)
{
    return reg != NO_REGISTER && (reg & 8);
}

static uint32_t extension_bits(uint32_t reg, Arg rm)
{
    return (reg & 8 ? REX_R : 0) | (is_extended(rm.index) ? REX_X : 0) |
           (is_extended(rm.base) ? REX_B : 0);
}

static void put_fields(Assembler *as, uint32_t high, uint32_t middle, uint32_t low)
{
    put(as, high << 6 | (middle & 7) << 3 | (low & 7));
}

static void put_memory(Assembler *as, uint32_t reg, Arg rm)
{
    ASSERT(rm.index != RSP);
    uint32_t index = rm.index == NO_REGISTER ? RM_SIB : rm.index;
    if (rm.base == NO_REGISTER) {
        put_fields(as, 0, reg, RM_SIB);
        put_fields(as, rm.scale, index, RM_NO_BASE);
        put_number(as, rm.number, rm.tag, W32);
        return;
    }
    uint32_t mod = rm.tag || !fits_int8(rm.number) ? 2 : rm.number || (rm.base & 7) == RM_NO_BASE;
    if (rm.index != NO_REGISTER || (rm.base & 7) == RM_SIB) {
        put_fields(as, mod, reg, RM_SIB);
        put_fields(as, rm.scale, index, rm.base);
    } else {
        put_fields(as, mod, reg, rm.base);
    }
    if (mod)
        put_number(as, rm.number, rm.tag, mod == 1 ? W8 : W32);
}

static void put_operands(Assembler *as, uint32_t reg, Arg rm)
{
    if (rm.type == ARG_REGISTER) {
        put_fields(as, 3, reg, rm.base);
    } else if (rm.type == ARG_LABEL) {
        put_fields(as, 0, reg, RM_NO_BASE);
        asm_difference(as, (Label)rm.number, 0);
    } else {
        ASSERT(rm.type == ARG_MEMORY);
        put_memory(as, reg, rm);
    }
}

/* Without a REX prefix, these numbers mean ah, ch, dh and bh. */
static bool byte_needs_rex(uint32_t reg)
{
    return reg >= RSP && reg <= RDI;
}

/* `reg` is a register or a digit. A digit that looks like a byte register costs a needless REX. */
static void encode(Assembler *as, Encoding encoding, Width width, uint32_t reg, Arg rm)
{
    ASSERT(width != W8 || (encoding.flags & ENCODING_SIZED));
    begin(as);
    if (width == W16)
        put(as, 0x66);
    if (encoding.prefix)
        put(as, encoding.prefix);
    uint32_t rex = extension_bits(reg, rm) | (width == W64 ? REX_W : 0);
    bool rm_is_byte = width == W8 || (encoding.flags & ENCODING_READS_BYTE);
    if (rex || (width == W8 && byte_needs_rex(reg)) ||
        (rm_is_byte && rm.type == ARG_REGISTER && byte_needs_rex(rm.base)))
        put(as, REX | rex);
    if (encoding.map)
        put(as, 0x0f);
    if (encoding.map > 1)
        put(as, encoding.map == 2 ? 0x38 : 0x3a);
    put(as, encoding.code - (width == W8));
    put_operands(as, reg, rm);
}

static void binary_immediate(Assembler *as, Mnemonic mnemonic, Width width, Arg target, Arg source)
{
    ASSERT(target.type != ARG_LABEL);
    Encoding encoding = x64_encodings[mnemonic];
    Width size = MIN(width, W32);
    if (mnemonic == X64_MOV && width == W32 && target.type == ARG_REGISTER) {
        begin(as);
        if (is_extended(target.base))
            put(as, REX | REX_B);
        put(as, 0xb8 + (target.base & 7));
        put_number(as, source.number, source.tag, W32);
        return;
    }
    if (mnemonic == X64_MOV) {
        encoding.code = 0xc7;
    } else if (mnemonic == X64_TEST) {
        encoding.code = 0xf7;
    } else if (width != W8 && !source.tag && fits_int8(source.number)) {
        encoding.code = 0x83;
        size = W8;
    } else {
        encoding.code = 0x81;
    }
    encode(as, encoding, width, encoding.digit, target);
    put_number(as, source.number, source.tag, size);
}

void asm_binary(Assembler *as, Mnemonic mnemonic, Width width, Arg target, Arg source)
{
    Encoding encoding = x64_encodings[mnemonic];
    ASSERT(encoding.form == FORM_BINARY);
    if (source.type == ARG_IMMEDIATE) {
        binary_immediate(as, mnemonic, width, target, source);
    } else if (source.type == ARG_REGISTER) {
        encode(as, encoding, width, source.base, target);
    } else {
        ASSERT(target.type == ARG_REGISTER);
        if (mnemonic != X64_TEST)
            encoding.code |= TO_REGISTER;
        encode(as, encoding, width, target.base, source);
    }
}

void asm_modrm(Assembler *as, Mnemonic mnemonic, Width width, Register reg, Arg rm)
{
    ASSERT(x64_encodings[mnemonic].form == FORM_MODRM);
    encode(as, x64_encodings[mnemonic], width, reg, rm);
}

void asm_unary(Assembler *as, Mnemonic mnemonic, Width width, Arg rm)
{
    ASSERT(x64_encodings[mnemonic].form == FORM_UNARY);
    encode(as, x64_encodings[mnemonic], width, x64_encodings[mnemonic].digit, rm);
}

void asm_shift(Assembler *as, Mnemonic mnemonic, Width width, Arg rm, Arg count)
{
    Encoding encoding = x64_encodings[mnemonic];
    ASSERT(encoding.form == FORM_SHIFT && (count.type == ARG_IMMEDIATE || arg_is(count, RCX)));
    if (count.type == ARG_IMMEDIATE)
        encoding.code = 0xc1;
    encode(as, encoding, width, encoding.digit, rm);
    if (count.type == ARG_IMMEDIATE)
        asm_data(as, (uint64_t)count.number, W8);
}

static void encode_vex(Assembler *as, Encoding encoding, Width width, bool w, Register reg,
                       Register middle, Arg rm)
{
    uint32_t prefix = encoding.prefix == 0x66   ? 1
                      : encoding.prefix == 0xf3 ? 2
                      : encoding.prefix == 0xf2 ? 3
                                                : 0;
    uint32_t tail = (~middle & 15u) << 3 | (width == W256) << 2 | prefix;
    uint32_t extensions = extension_bits(reg, rm);
    begin(as);
    if (encoding.map == 1 && !w && !(extensions & (REX_X | REX_B))) {
        put(as, 0xc5);
        put(as, (extensions ? 0 : 0x80) | tail);
    } else {
        put(as, 0xc4);
        put(as, (~extensions & 7) << 5 | encoding.map);
        put(as, (w ? 0x80 : 0) | tail);
    }
    put(as, encoding.code);
    put_operands(as, reg, rm);
}

void asm_vector(Assembler *as, Mnemonic mnemonic, Width width, Register reg, Register middle,
                Arg rm)
{
    Encoding encoding = x64_encodings[mnemonic];
    ASSERT(encoding.form == FORM_VECTOR || (encoding.form == FORM_LANES && as->cpu.avx2));
    if (encoding.flags & ENCODING_SCALAR)
        encoding.prefix = width == W64 ? 0xf2 : 0xf3;
    if (encoding.flags & ENCODING_PACKED)
        encoding.prefix = width == W64 ? 0x66 : 0;
    bool w = (encoding.flags & ENCODING_W) || ((encoding.flags & ENCODING_WIDENS) && width == W64);
    bool has_middle = !(encoding.flags & ENCODING_TWO_OPERANDS);
    if (as->cpu.avx || (encoding.flags & ENCODING_VEX)) {
        encode_vex(as, encoding, width, w, reg, has_middle ? middle : XMM0, rm);
    } else {
        ASSERT(width != W256 && (!has_middle || middle == reg));
        encode(as, encoding, w ? W64 : W32, reg, rm);
    }
}

void asm_multiply_immediate(Assembler *as, Width width, Register target, Arg source, int32_t factor)
{
    ASSERT(source.type != ARG_LABEL);
    encode(as, (Encoding){.code = fits_int8(factor) ? 0x6b : 0x69}, width, target, source);
    asm_data(as, (uint64_t)factor, fits_int8(factor) ? W8 : W32);
}

void asm_load_immediate(Assembler *as, Register target, int64_t value, uint32_t tag)
{
    if (!tag && (value == (uint32_t)value || fits_int32(value))) {
        asm_binary(as, X64_MOV, value < 0 ? W64 : W32, arg_register(target),
                   arg_immediate((int32_t)value));
        return;
    }
    begin(as);
    put(as, REX | REX_W | (is_extended(target) ? REX_B : 0));
    put(as, 0xb8 + (target & 7));
    put_number(as, value, tag, W64);
}

void asm_move_if(Assembler *as, ConditionCode condition, Width width, Register target, Arg source)
{
    encode(as, (Encoding){.map = 1, .code = 0x40 + condition}, width, target, source);
}

void asm_set_if(Assembler *as, ConditionCode condition, Register target)
{
    Encoding encoding = {.map = 1, .code = 0x90 + condition, .flags = ENCODING_READS_BYTE};
    encode(as, encoding, W32, 0, arg_register(target));
}

void asm_swap_bytes(Assembler *as, Width width, Register reg)
{
    begin(as);
    if (width == W64 || is_extended(reg))
        put(as, REX | (width == W64 ? REX_W : 0) | (is_extended(reg) ? REX_B : 0));
    put(as, 0x0f);
    put(as, 0xc8 + (reg & 7));
}

void asm_plain(Assembler *as, PlainCode code)
{
    for (uint32_t bytes = code; bytes; bytes >>= 8)
        asm_data(as, bytes, W8);
}
