/* Encodes random instructions and has Zydis read them back. */
#include "arch/x64/assembler.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>

#include <cmocka.h>

enum { ROUNDS = 600 };

#define AS_NAME(name, mnemonic, form, prefix, map, code, digit, flags) mnemonic,
static const char *const names[] = {X64_ENCODINGS(AS_NAME)};
#undef AS_NAME

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static unsigned short seed[3] = {1, 2, 3};

static uint32_t below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

static int32_t any_number(void)
{
    static const int32_t edges[] = {0, 1, -1, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
    return below(2) ? edges[below(COUNT_OF(edges))] : (int32_t)jrand48(seed);
}

static Register any_register(bool xmm)
{
    return (Register)(below(16) + (xmm ? XMM0 : 0));
}

static Arg any_memory(void)
{
    Register base = below(8) ? any_register(false) : NO_REGISTER, index = any_register(false);
    if (index == RSP || below(2))
        return arg_memory(base, any_number());
    return arg_indexed(base, index, (uint8_t)below(4), any_number());
}

static Arg any_rm(bool xmm)
{
    return below(2) ? arg_register(any_register(xmm)) : any_memory();
}

static Decoded decode(const uint8_t *code, size_t size)
{
    ZydisDecoder decoder;
    Decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    assert_true(ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code, size, &decoded.instruction, decoded.operands)));
    return decoded;
}

static Register register_of(ZydisRegister reg)
{
    if (reg == ZYDIS_REGISTER_NONE)
        return NO_REGISTER;
    assert_false(reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH);
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    bool is_integer = ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64;
    return (Register)(ZydisRegisterGetId(whole) + (is_integer ? 0 : XMM0));
}

static void check_operand(const ZydisDecodedOperand *operand, Arg expected, Width width)
{
    if (expected.type == ARG_REGISTER) {
        assert_int_equal(operand->type, ZYDIS_OPERAND_TYPE_REGISTER);
        assert_int_equal(register_of(operand->reg.value), expected.base);
    } else if (expected.type == ARG_MEMORY) {
        assert_int_equal(operand->type, ZYDIS_OPERAND_TYPE_MEMORY);
        assert_int_equal(register_of(operand->mem.base), expected.base);
        assert_int_equal(register_of(operand->mem.index), expected.index);
        assert_int_equal(operand->mem.disp.value, expected.number);
        if (expected.index != NO_REGISTER)
            assert_int_equal(operand->mem.scale, 1 << expected.scale);
    } else {
        uint64_t mask = UINT64_MAX >> (64 - (8 << width));
        assert_int_equal(operand->type, ZYDIS_OPERAND_TYPE_IMMEDIATE);
        assert_int_equal(operand->imm.value.u & mask, (uint64_t)expected.number & mask);
    }
}

/* The code is exactly one instruction, whose name starts so. */
static Decoded check_instruction(Assembler *as, const char *name, Width width, const Arg *operands,
                                 uint32_t count)
{
    Bytes code = asm_finish(as);
    Decoded decoded = decode(code.data, code.size);
    assert_int_equal(decoded.instruction.length, code.size);
    const char *found = ZydisMnemonicGetString(decoded.instruction.mnemonic);
    assert_memory_equal(found + (found[0] == 'v'), name, strlen(name));
    assert_int_equal(decoded.instruction.operand_count_visible, count);
    for (uint32_t i = 0; i < count; i++)
        check_operand(&decoded.operands[i], operands[i], width);
    return decoded;
}

static Width width_for(Mnemonic mnemonic)
{
    if (mnemonic == X64_CALL || mnemonic == X64_JMP)
        return W32;
    if (mnemonic == X64_MOVSX32)
        return W64;
    return x64_encodings[mnemonic].flags & ENCODING_SIZED ? below(4) : W32 + below(2);
}

/* Emits one, and gives its operands as the manual lists them. */
static uint32_t emit_integer(Assembler *as, Mnemonic mnemonic, Width width, Arg *operands)
{
    Arg reg = arg_register(any_register(false));
    Arg rm = mnemonic == X64_LEA ? any_memory() : any_rm(false);
    bool rm_first = mnemonic == X64_XCHG || mnemonic == X64_XADD || mnemonic == X64_CMPXCHG;
    operands[0] = rm;
    switch (x64_encodings[mnemonic].form) {
    case FORM_UNARY:
        asm_unary(as, mnemonic, width, rm);
        return 1;
    case FORM_SHIFT:
        operands[1] = below(2) ? arg_register(RCX) : arg_immediate((int32_t)below(64));
        asm_shift(as, mnemonic, width, rm, operands[1]);
        return 2;
    case FORM_MODRM:
        operands[rm_first] = reg;
        operands[!rm_first] = rm;
        asm_modrm(as, mnemonic, width, reg.base, rm);
        return 2;
    default:
        operands[1] = below(2) ? reg : arg_immediate(any_number());
        if (mnemonic != X64_TEST && below(3) == 0) {
            operands[0] = reg;
            operands[1] = rm;
        }
        asm_binary(as, mnemonic, width, operands[0], operands[1]);
        return 2;
    }
}

static void integer_instructions_read_back(UNUSED void **state)
{
    for (uint32_t round = 0; round < ROUNDS * X64_MNEMONIC_COUNT; round++) {
        Mnemonic mnemonic = round % X64_MNEMONIC_COUNT;
        if (x64_encodings[mnemonic].form >= FORM_VECTOR)
            continue;
        SCRATCH_ARENA(arena);
        Assembler as;
        asm_initialize(&as, &arena, (CpuFeatures){0});
        Width width = width_for(mnemonic);
        Arg operands[2];
        uint32_t count = emit_integer(&as, mnemonic, width, operands);
        Decoded decoded = check_instruction(&as, names[mnemonic], width, operands, count);
        if (mnemonic != X64_CALL && mnemonic != X64_JMP)
            assert_int_equal(decoded.instruction.operand_width, 8 << width);
    }
}

static void check_vector(Mnemonic mnemonic, bool avx)
{
    uint8_t flags = x64_encodings[mnemonic].flags;
    bool is_bmi = mnemonic >= X64_SHLX && mnemonic <= X64_ANDN;
    bool to_integer = mnemonic == X64_CVTTSS2SI || mnemonic == X64_CVTTSD2SI;
    bool rm_is_integer =
        is_bmi || ((flags & ENCODING_WIDENS) && !to_integer && mnemonic != X64_FMA231);
    bool has_middle = (avx || (flags & ENCODING_VEX)) && !(flags & ENCODING_TWO_OPERANDS);
    Width width = W32 + below(2);
    Arg reg = arg_register(any_register(!is_bmi && !to_integer));
    Arg middle = has_middle ? arg_register(any_register(!is_bmi)) : reg;
    Arg rm =
        mnemonic == X64_FLOAD || mnemonic == X64_FSTORE ? any_memory() : any_rm(!rm_is_integer);

    SCRATCH_ARENA(arena);
    Assembler as;
    asm_initialize(&as, &arena, (CpuFeatures){.avx = avx});
    asm_vector(&as, mnemonic, width, reg.base, middle.base, rm);

    Arg operands[4] = {reg, rm};
    uint32_t count = 2 + has_middle;
    if (mnemonic == X64_FSTORE || mnemonic == X64_FROM_XMM)
        memcpy(operands, (Arg[]){rm, reg}, 2 * sizeof(Arg));
    else if (is_bmi && mnemonic != X64_ANDN)
        operands[2] = middle;
    else if (has_middle)
        memcpy(operands + 1, (Arg[]){middle, rm}, 2 * sizeof(Arg));
    if (x64_encodings[mnemonic].map == 3) {
        asm_data(&as, 9, W8);
        operands[count++] = arg_immediate(9);
    }
    bool is_sized = (flags & (ENCODING_SCALAR | ENCODING_PACKED)) || mnemonic == X64_FMA231;
    AUTO_FREE char *name = text_format("%s%s", names[mnemonic],
                                       !is_sized      ? ""
                                       : width == W64 ? "d"
                                                      : "s");
    Decoded decoded = check_instruction(&as, name, W8, operands, count);
    if (flags & ENCODING_WIDENS)
        assert_int_equal(decoded.instruction.operand_width, 8 << width);
}

static void check_lanes(Mnemonic mnemonic)
{
    Width width = mnemonic == X64_PERMQ ? W256 : W128 + below(2);
    Arg reg = arg_register(any_register(true)), middle = arg_register(any_register(true));
    Arg rm = any_rm(true);
    SCRATCH_ARENA(arena);
    Assembler as;
    asm_initialize(&as, &arena, (CpuFeatures){.avx = true, .avx2 = true});
    asm_vector(&as, mnemonic, width, reg.base, middle.base, rm);

    Arg operands[4] = {reg, middle, rm};
    uint32_t count = 3;
    if (x64_encodings[mnemonic].flags & ENCODING_TWO_OPERANDS) {
        operands[mnemonic == X64_VSTORE] = reg;
        operands[mnemonic != X64_VSTORE] = rm;
        count = 2;
    }
    if (mnemonic == X64_PERMQ || mnemonic == X64_PSHUFD || mnemonic == X64_CMPPS ||
        mnemonic == X64_CMPPD) {
        asm_data(&as, 9, W8);
        operands[count++] = arg_immediate(9);
    }
    Decoded decoded = check_instruction(&as, names[mnemonic], W8, operands, count);
    assert_int_equal(decoded.instruction.avx.vector_length, 8 << width);
}

static void vector_instructions_read_back(UNUSED void **state)
{
    for (uint32_t round = 0; round < ROUNDS * X64_MNEMONIC_COUNT; round++) {
        if (x64_encodings[round % X64_MNEMONIC_COUNT].form == FORM_VECTOR)
            check_vector(round % X64_MNEMONIC_COUNT, below(2));
        if (x64_encodings[round % X64_MNEMONIC_COUNT].form == FORM_LANES)
            check_lanes(round % X64_MNEMONIC_COUNT);
    }
}

static void immediates_are_loaded_whole(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        SCRATCH_ARENA(arena);
        Assembler as;
        asm_initialize(&as, &arena, (CpuFeatures){0});
        int64_t value = (int64_t)((uint64_t)any_number() << (below(2) ? below(33) : 0));
        Register target = any_register(false);
        asm_load_immediate(&as, target, value, 0);
        Bytes code = asm_finish(&as);
        Decoded decoded = decode(code.data, code.size);
        uint64_t loaded = decoded.operands[1].imm.value.u;
        assert_int_equal(register_of(decoded.operands[0].reg.value), target);
        assert_int_equal(decoded.instruction.operand_width == 32 ? (uint32_t)loaded : loaded,
                         value);
    }
}

static void jumps_arrive_and_are_short_when_they_can_be(UNUSED void **state)
{
    enum { COUNT = 200 };
    for (int round = 0; round < ROUNDS / 10; round++) {
        SCRATCH_ARENA(arena);
        Assembler as;
        asm_initialize(&as, &arena, (CpuFeatures){0});
        Label labels[COUNT];
        uint32_t targets[COUNT];
        bool pads = round % 2;
        for (int i = 0; i < COUNT; i++)
            labels[i] = asm_new_label(&as);
        for (uint32_t i = 0; i < COUNT; i++) {
            if (pads && i % 16 == 0)
                asm_align(&as, 32);
            asm_bind(&as, labels[i]);
            targets[i] = (i + COUNT - 25 + below(50)) % COUNT;
            asm_jump(&as, below(CC_ALWAYS + 1), labels[targets[i]]);
            if (below(2))
                asm_patchable_call(&as, 1);
            for (uint32_t filler = below(5); filler > 0; filler--)
                asm_plain(&as, X64_CDQ);
        }
        Bytes code = asm_finish(&as);

        for (uint32_t i = 0; i < COUNT; i++) {
            uint32_t at = asm_offset(&as, labels[i]);
            Decoded jump = decode(code.data + at, code.size - at);
            int64_t distance = jump.operands[0].imm.value.s;
            assert_int_equal(at + jump.instruction.length + distance,
                             asm_offset(&as, labels[targets[i]]));
            assert_true(pads || jump.instruction.length == 2 || llabs(distance) > 100);
            assert_true(!pads || i % 16 || at % 32 == 0);
        }
        VECTOR_FOR_EACH(call, &as.tagged)
            assert_true(asm_offset(&as, call->at) % 16 <= 12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_instructions_read_back),
        cmocka_unit_test(vector_instructions_read_back),
        cmocka_unit_test(immediates_are_loaded_whole),
        cmocka_unit_test(jumps_arrive_and_are_short_when_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
