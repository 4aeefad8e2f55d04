/* encodings.h - the one table of the x86-64 instructions that the compiler uses. */
#pragma once

#include "base/base.h"

enum {
    ENCODING_SIZED = 1 << 0,        /* the byte form's code is one less */
    ENCODING_READS_BYTE = 1 << 1,   /* its r/m operand is a byte, whatever the width */
    ENCODING_SCALAR = 1 << 2,       /* the width picks the prefix: F3 for float, F2 for double */
    ENCODING_PACKED = 1 << 3,       /* likewise: none for float, 66 for double */
    ENCODING_WIDENS = 1 << 4,       /* a vector instruction whose width is its W bit */
    ENCODING_TWO_OPERANDS = 1 << 5, /* a vector instruction with no middle operand */
    ENCODING_VEX = 1 << 6,          /* has no legacy form */
    ENCODING_COMMUTES = 1 << 7,
    ENCODING_W = 1 << 8, /* its W bit is always set */
};

/* The form names the assembler's function that takes the row. The map is 0 for one-byte codes, 1
 * for 0F, 2 for 0F38 and 3 for 0F3A. The digit extends the code in ModRM's reg field. */
/* clang-format off */
#define X64_ENCODINGS(X) \
    /* name      mnemonic     form    prefix map code digit flags */ \
    X(ADD,       "add",       BINARY, 0,    0, 0x01, 0, ENCODING_SIZED | ENCODING_COMMUTES) \
    X(OR,        "or",        BINARY, 0,    0, 0x09, 1, ENCODING_SIZED | ENCODING_COMMUTES) \
    X(AND,       "and",       BINARY, 0,    0, 0x21, 4, ENCODING_SIZED | ENCODING_COMMUTES) \
    X(SUB,       "sub",       BINARY, 0,    0, 0x29, 5, ENCODING_SIZED) \
    X(XOR,       "xor",       BINARY, 0,    0, 0x31, 6, ENCODING_SIZED | ENCODING_COMMUTES) \
    X(CMP,       "cmp",       BINARY, 0,    0, 0x39, 7, ENCODING_SIZED) \
    X(TEST,      "test",      BINARY, 0,    0, 0x85, 0, ENCODING_SIZED) \
    X(MOV,       "mov",       BINARY, 0,    0, 0x89, 0, ENCODING_SIZED) \
    X(LEA,       "lea",       MODRM,  0,    0, 0x8d, 0, 0) \
    X(IMUL,      "imul",      MODRM,  0,    1, 0xaf, 0, ENCODING_COMMUTES) \
    X(MOVZX8,    "movzx",     MODRM,  0,    1, 0xb6, 0, ENCODING_READS_BYTE) \
    X(MOVZX16,   "movzx",     MODRM,  0,    1, 0xb7, 0, 0) \
    X(MOVSX8,    "movsx",     MODRM,  0,    1, 0xbe, 0, ENCODING_READS_BYTE) \
    X(MOVSX16,   "movsx",     MODRM,  0,    1, 0xbf, 0, 0) \
    X(MOVSX32,   "movsxd",    MODRM,  0,    0, 0x63, 0, 0) \
    X(POPCNT,    "popcnt",    MODRM,  0xf3, 1, 0xb8, 0, 0) \
    X(TZCNT,     "tzcnt",     MODRM,  0xf3, 1, 0xbc, 0, 0) \
    X(LZCNT,     "lzcnt",     MODRM,  0xf3, 1, 0xbd, 0, 0) \
    X(XCHG,      "xchg",      MODRM,  0,    0, 0x87, 0, ENCODING_SIZED) \
    X(XADD,      "xadd",      MODRM,  0,    1, 0xc1, 0, ENCODING_SIZED) \
    X(CMPXCHG,   "cmpxchg",   MODRM,  0,    1, 0xb1, 0, ENCODING_SIZED) \
    X(NOT,       "not",       UNARY,  0,    0, 0xf7, 2, ENCODING_SIZED) \
    X(NEG,       "neg",       UNARY,  0,    0, 0xf7, 3, ENCODING_SIZED) \
    X(IMUL_WIDE, "imul",      UNARY,  0,    0, 0xf7, 5, ENCODING_SIZED) \
    X(DIV,       "div",       UNARY,  0,    0, 0xf7, 6, ENCODING_SIZED) \
    X(IDIV,      "idiv",      UNARY,  0,    0, 0xf7, 7, ENCODING_SIZED) \
    X(CALL,      "call",      UNARY,  0,    0, 0xff, 2, 0) \
    X(JMP,       "jmp",       UNARY,  0,    0, 0xff, 4, 0) \
    X(ROL,       "rol",       SHIFT,  0,    0, 0xd3, 0, ENCODING_SIZED) \
    X(SHL,       "shl",       SHIFT,  0,    0, 0xd3, 4, ENCODING_SIZED) \
    X(SHR,       "shr",       SHIFT,  0,    0, 0xd3, 5, ENCODING_SIZED) \
    X(SAR,       "sar",       SHIFT,  0,    0, 0xd3, 7, ENCODING_SIZED) \
    X(SHLX,      "shlx",      VECTOR, 0x66, 2, 0xf7, 0, ENCODING_VEX | ENCODING_WIDENS) \
    X(SHRX,      "shrx",      VECTOR, 0xf2, 2, 0xf7, 0, ENCODING_VEX | ENCODING_WIDENS) \
    X(SARX,      "sarx",      VECTOR, 0xf3, 2, 0xf7, 0, ENCODING_VEX | ENCODING_WIDENS) \
    X(ANDN,      "andn",      VECTOR, 0,    2, 0xf2, 0, ENCODING_VEX | ENCODING_WIDENS) \
    X(FLOAD,     "movs",      VECTOR, 0,    1, 0x10, 0, ENCODING_SCALAR | ENCODING_TWO_OPERANDS) \
    X(FSTORE,    "movs",      VECTOR, 0,    1, 0x11, 0, ENCODING_SCALAR | ENCODING_TWO_OPERANDS) \
    X(FMOVE,     "movaps",    VECTOR, 0,    1, 0x28, 0, ENCODING_TWO_OPERANDS) \
    X(FADD,      "adds",      VECTOR, 0,    1, 0x58, 0, ENCODING_SCALAR | ENCODING_COMMUTES) \
    X(FMUL,      "muls",      VECTOR, 0,    1, 0x59, 0, ENCODING_SCALAR | ENCODING_COMMUTES) \
    X(FSUB,      "subs",      VECTOR, 0,    1, 0x5c, 0, ENCODING_SCALAR) \
    X(FDIV,      "divs",      VECTOR, 0,    1, 0x5e, 0, ENCODING_SCALAR) \
    X(FMIN,      "mins",      VECTOR, 0,    1, 0x5d, 0, ENCODING_SCALAR) \
    X(FMAX,      "maxs",      VECTOR, 0,    1, 0x5f, 0, ENCODING_SCALAR) \
    X(FSQRT,     "sqrts",     VECTOR, 0,    1, 0x51, 0, ENCODING_SCALAR) \
    X(FRESIZE,   "cvts",      VECTOR, 0,    1, 0x5a, 0, ENCODING_SCALAR) /* width: the source's */ \
    X(FCOMPARE,  "ucomis",    VECTOR, 0,    1, 0x2e, 0, ENCODING_PACKED | ENCODING_TWO_OPERANDS) \
    X(FAND,      "andps",     VECTOR, 0,    1, 0x54, 0, ENCODING_COMMUTES) \
    X(FOR,       "orps",      VECTOR, 0,    1, 0x56, 0, ENCODING_COMMUTES) \
    X(FXOR,      "xorps",     VECTOR, 0,    1, 0x57, 0, ENCODING_COMMUTES) \
    X(ROUNDSS,   "roundss",   VECTOR, 0x66, 3, 0x0a, 0, 0) \
    X(ROUNDSD,   "roundsd",   VECTOR, 0x66, 3, 0x0b, 0, 0) \
    X(FMA231,    "fmadd231s", VECTOR, 0x66, 2, 0xb9, 0, ENCODING_VEX | ENCODING_WIDENS) \
    X(CVTSI2SS,  "cvtsi2ss",  VECTOR, 0xf3, 1, 0x2a, 0, ENCODING_WIDENS) \
    X(CVTSI2SD,  "cvtsi2sd",  VECTOR, 0xf2, 1, 0x2a, 0, ENCODING_WIDENS) \
    X(CVTTSS2SI, "cvttss2si", VECTOR, 0xf3, 1, 0x2c, 0, ENCODING_WIDENS | ENCODING_TWO_OPERANDS) \
    X(CVTTSD2SI, "cvttsd2si", VECTOR, 0xf2, 1, 0x2c, 0, ENCODING_WIDENS | ENCODING_TWO_OPERANDS) \
    X(TO_XMM,    "mov",       VECTOR, 0x66, 1, 0x6e, 0, ENCODING_WIDENS | ENCODING_TWO_OPERANDS) \
    X(FROM_XMM,  "mov",       VECTOR, 0x66, 1, 0x7e, 0, ENCODING_WIDENS | ENCODING_TWO_OPERANDS) \
    X(VLOAD,     "movups",    LANES,  0,    1, 0x10, 0, ENCODING_TWO_OPERANDS) \
    X(VSTORE,    "movups",    LANES,  0,    1, 0x11, 0, ENCODING_TWO_OPERANDS) \
    X(PADDB,     "paddb",     LANES,  0x66, 1, 0xfc, 0, ENCODING_COMMUTES) \
    X(PADDW,     "paddw",     LANES,  0x66, 1, 0xfd, 0, ENCODING_COMMUTES) \
    X(PADDD,     "paddd",     LANES,  0x66, 1, 0xfe, 0, ENCODING_COMMUTES) \
    X(PADDQ,     "paddq",     LANES,  0x66, 1, 0xd4, 0, ENCODING_COMMUTES) \
    X(PMULLW,    "pmullw",    LANES,  0x66, 1, 0xd5, 0, ENCODING_COMMUTES) \
    X(PAND,      "pand",      LANES,  0x66, 1, 0xdb, 0, ENCODING_COMMUTES) \
    X(POR,       "por",       LANES,  0x66, 1, 0xeb, 0, ENCODING_COMMUTES) \
    X(PXOR,      "pxor",      LANES,  0x66, 1, 0xef, 0, ENCODING_COMMUTES) \
    X(PSUBB,     "psubb",     LANES,  0x66, 1, 0xf8, 0, 0) \
    X(PSUBW,     "psubw",     LANES,  0x66, 1, 0xf9, 0, 0) \
    X(PSUBD,     "psubd",     LANES,  0x66, 1, 0xfa, 0, 0) \
    X(PSUBQ,     "psubq",     LANES,  0x66, 1, 0xfb, 0, 0) \
    X(PACKUSWB,  "packuswb",  LANES,  0x66, 1, 0x67, 0, 0) \
    X(PMULLD,    "pmulld",    LANES,  0x66, 2, 0x40, 0, ENCODING_COMMUTES) \
    X(PMINSD,    "pminsd",    LANES,  0x66, 2, 0x39, 0, ENCODING_COMMUTES) \
    X(PMAXSD,    "pmaxsd",    LANES,  0x66, 2, 0x3d, 0, ENCODING_COMMUTES) \
    X(PACKUSDW,  "packusdw",  LANES,  0x66, 2, 0x2b, 0, 0) \
    X(PSLLVD,    "psllvd",    LANES,  0x66, 2, 0x47, 0, 0) \
    X(PSRLVD,    "psrlvd",    LANES,  0x66, 2, 0x45, 0, 0) \
    X(PSRAVD,    "psravd",    LANES,  0x66, 2, 0x46, 0, 0) \
    X(PSLLVQ,    "psllvq",    LANES,  0x66, 2, 0x47, 0, ENCODING_W) \
    X(PSRLVQ,    "psrlvq",    LANES,  0x66, 2, 0x45, 0, ENCODING_W) \
    X(ADDPS,     "addps",     LANES,  0,    1, 0x58, 0, ENCODING_COMMUTES) \
    X(ADDPD,     "addpd",     LANES,  0x66, 1, 0x58, 0, ENCODING_COMMUTES) \
    X(MULPS,     "mulps",     LANES,  0,    1, 0x59, 0, ENCODING_COMMUTES) \
    X(MULPD,     "mulpd",     LANES,  0x66, 1, 0x59, 0, ENCODING_COMMUTES) \
    X(SUBPS,     "subps",     LANES,  0,    1, 0x5c, 0, 0) \
    X(SUBPD,     "subpd",     LANES,  0x66, 1, 0x5c, 0, 0) \
    X(DIVPS,     "divps",     LANES,  0,    1, 0x5e, 0, 0) \
    X(DIVPD,     "divpd",     LANES,  0x66, 1, 0x5e, 0, 0) \
    X(PCMPEQD,   "pcmpeqd",   LANES,  0x66, 1, 0x76, 0, ENCODING_COMMUTES) \
    X(PCMPGTD,   "pcmpgtd",   LANES,  0x66, 1, 0x66, 0, 0) \
    X(PCMPEQQ,   "pcmpeqq",   LANES,  0x66, 2, 0x29, 0, ENCODING_COMMUTES) \
    X(PCMPGTQ,   "pcmpgtq",   LANES,  0x66, 2, 0x37, 0, 0) \
    X(CMPPS,     "cmpps",     LANES,  0,    1, 0xc2, 0, 0) \
    X(CMPPD,     "cmppd",     LANES,  0x66, 1, 0xc2, 0, 0) \
    X(MINPS,     "minps",     LANES,  0,    1, 0x5d, 0, 0) \
    X(MINPD,     "minpd",     LANES,  0x66, 1, 0x5d, 0, 0) \
    X(MAXPS,     "maxps",     LANES,  0,    1, 0x5f, 0, 0) \
    X(MAXPD,     "maxpd",     LANES,  0x66, 1, 0x5f, 0, 0) \
    X(CVTTPS2DQ, "cvttps2dq", LANES,  0xf3, 1, 0x5b, 0, ENCODING_TWO_OPERANDS) \
    X(CVTTPD2DQ, "cvttpd2dq", LANES,  0x66, 1, 0xe6, 0, ENCODING_TWO_OPERANDS) \
    X(SQRTPS,    "sqrtps",    LANES,  0,    1, 0x51, 0, ENCODING_TWO_OPERANDS) \
    X(SQRTPD,    "sqrtpd",    LANES,  0x66, 1, 0x51, 0, ENCODING_TWO_OPERANDS) \
    X(CVTDQ2PS,  "cvtdq2ps",  LANES,  0,    1, 0x5b, 0, ENCODING_TWO_OPERANDS) \
    X(CVTDQ2PD,  "cvtdq2pd",  LANES,  0xf3, 1, 0xe6, 0, ENCODING_TWO_OPERANDS) \
    X(CVTPS2PD,  "cvtps2pd",  LANES,  0,    1, 0x5a, 0, ENCODING_TWO_OPERANDS) \
    X(CVTPD2PS,  "cvtpd2ps",  LANES,  0x66, 1, 0x5a, 0, ENCODING_TWO_OPERANDS) \
    X(PMOVSXBD,  "pmovsxbd",  LANES,  0x66, 2, 0x21, 0, ENCODING_TWO_OPERANDS) \
    X(PMOVSXWD,  "pmovsxwd",  LANES,  0x66, 2, 0x23, 0, ENCODING_TWO_OPERANDS) \
    X(PMOVSXDQ,  "pmovsxdq",  LANES,  0x66, 2, 0x25, 0, ENCODING_TWO_OPERANDS) \
    X(PMOVZXBD,  "pmovzxbd",  LANES,  0x66, 2, 0x31, 0, ENCODING_TWO_OPERANDS) \
    X(PMOVZXWD,  "pmovzxwd",  LANES,  0x66, 2, 0x33, 0, ENCODING_TWO_OPERANDS) \
    X(SPREADB,   "pbroadcastb", LANES,  0x66, 2, 0x78, 0, ENCODING_TWO_OPERANDS) \
    X(SPREADW,   "pbroadcastw", LANES,  0x66, 2, 0x79, 0, ENCODING_TWO_OPERANDS) \
    X(SPREADD,   "pbroadcastd", LANES,  0x66, 2, 0x58, 0, ENCODING_TWO_OPERANDS) \
    X(SPREADQ,   "pbroadcastq", LANES,  0x66, 2, 0x59, 0, ENCODING_TWO_OPERANDS) \
    X(PSHUFD,    "pshufd",    LANES,  0x66, 1, 0x70, 0, ENCODING_TWO_OPERANDS) \
    X(PERMQ,     "permq",     LANES,  0x66, 3, 0x00, 0, ENCODING_TWO_OPERANDS | ENCODING_W)
/* clang-format on */

#define AS_ENUM(name, mnemonic, form, prefix, map, code, digit, flags) X64_##name,
typedef enum __attribute__((packed)) { X64_ENCODINGS(AS_ENUM) X64_MNEMONIC_COUNT } Mnemonic;
#undef AS_ENUM

typedef enum __attribute__((packed)) {
    FORM_BINARY,
    FORM_MODRM,
    FORM_UNARY,
    FORM_SHIFT,
    FORM_VECTOR,
    FORM_LANES, /* asm_vector takes these too, at W128 or W256, if there is AVX2 */
} EncodingForm;

typedef struct {
    EncodingForm form;
    uint8_t prefix, map, code, digit;
    uint16_t flags;
} Encoding;

extern const Encoding x64_encodings[X64_MNEMONIC_COUNT] __attribute__((visibility("hidden")));
