/* opcodes.h - the one table of the JVM's instructions (JVMS 6.5). */
#pragma once

#include "classfile/descriptor.h"

/* What follows the opcode. */
typedef enum __attribute__((packed)) OperandForm {
    OPERANDS_INVALID, /* Not an instruction. */
    OPERANDS_NONE,
    OPERANDS_CONSTANT,      /* Nothing: the opcode implies a number. */
    OPERANDS_LOCAL_IMPLIED, /* Nothing: the opcode implies a local. */
    OPERANDS_BYTE,
    OPERANDS_SHORT,
    OPERANDS_LOCAL,
    OPERANDS_INCREMENT,
    OPERANDS_ARRAY_TYPE,
    OPERANDS_POOL8,
    OPERANDS_POOL16,
    OPERANDS_POOL16_COUNT,  /* Then a number of dimensions. */
    OPERANDS_POOL16_PADDED, /* Then two bytes that only the verifier reads. */
    OPERANDS_BRANCH16,
    OPERANDS_BRANCH32,
    OPERANDS_TABLE_SWITCH,
    OPERANDS_LOOKUP_SWITCH,
    OPERANDS_WIDE,
} OperandForm;

enum {
    OP_THROWS = 1 << 0,    /* Leaving aside the monitor check of a return. */
    OP_MAY_GC = 1 << 1,    /* Even when it completes normally; resolution counts. */
    OP_BRANCHES = 1 << 2,  /* Has one target. */
    OP_SWITCHES = 1 << 3,  /* Has a default target and cases. */
    OP_ENDS_FLOW = 1 << 4, /* Never falls through to the next instruction. */
    OP_RETURNS = 1 << 5,
    OP_INVOKES = 1 << 6,
    OP_LOADS_LOCAL = 1 << 7,
    OP_STORES_LOCAL = 1 << 8,
    OP_LOADS_ELEMENT = 1 << 9,
    OP_STORES_ELEMENT = 1 << 10,
    OP_SHUFFLES = 1 << 11, /* See opcode_shuffle. */
};

/* Name, code, operands, effect and flags. Effects read "popped>pushed", top of stack last: I int,
 * J long, F float, D double, A reference, R return address, * decided by the operands or stack. */
/* clang-format off */
#define OPCODES(X)                                                                           \
    X(nop,             0x00, NONE,          ">",    0)                                       \
    X(aconst_null,     0x01, NONE,          ">A",   0)                                       \
    X(iconst_m1,       0x02, CONSTANT,      ">I",   0)                                       \
    X(iconst_0,        0x03, CONSTANT,      ">I",   0)                                       \
    X(iconst_1,        0x04, CONSTANT,      ">I",   0)                                       \
    X(iconst_2,        0x05, CONSTANT,      ">I",   0)                                       \
    X(iconst_3,        0x06, CONSTANT,      ">I",   0)                                       \
    X(iconst_4,        0x07, CONSTANT,      ">I",   0)                                       \
    X(iconst_5,        0x08, CONSTANT,      ">I",   0)                                       \
    X(lconst_0,        0x09, CONSTANT,      ">J",   0)                                       \
    X(lconst_1,        0x0a, CONSTANT,      ">J",   0)                                       \
    X(fconst_0,        0x0b, CONSTANT,      ">F",   0)                                       \
    X(fconst_1,        0x0c, CONSTANT,      ">F",   0)                                       \
    X(fconst_2,        0x0d, CONSTANT,      ">F",   0)                                       \
    X(dconst_0,        0x0e, CONSTANT,      ">D",   0)                                       \
    X(dconst_1,        0x0f, CONSTANT,      ">D",   0)                                       \
    X(bipush,          0x10, BYTE,          ">I",   0)                                       \
    X(sipush,          0x11, SHORT,         ">I",   0)                                       \
    X(ldc,             0x12, POOL8,         ">*",   OP_THROWS | OP_MAY_GC)                   \
    X(ldc_w,           0x13, POOL16,        ">*",   OP_THROWS | OP_MAY_GC)                   \
    X(ldc2_w,          0x14, POOL16,        ">*",   OP_THROWS | OP_MAY_GC)                   \
    X(iload,           0x15, LOCAL,         ">I",   OP_LOADS_LOCAL)                          \
    X(lload,           0x16, LOCAL,         ">J",   OP_LOADS_LOCAL)                          \
    X(fload,           0x17, LOCAL,         ">F",   OP_LOADS_LOCAL)                          \
    X(dload,           0x18, LOCAL,         ">D",   OP_LOADS_LOCAL)                          \
    X(aload,           0x19, LOCAL,         ">A",   OP_LOADS_LOCAL)                          \
    X(iload_0,         0x1a, LOCAL_IMPLIED, ">I",   OP_LOADS_LOCAL)                          \
    X(iload_1,         0x1b, LOCAL_IMPLIED, ">I",   OP_LOADS_LOCAL)                          \
    X(iload_2,         0x1c, LOCAL_IMPLIED, ">I",   OP_LOADS_LOCAL)                          \
    X(iload_3,         0x1d, LOCAL_IMPLIED, ">I",   OP_LOADS_LOCAL)                          \
    X(lload_0,         0x1e, LOCAL_IMPLIED, ">J",   OP_LOADS_LOCAL)                          \
    X(lload_1,         0x1f, LOCAL_IMPLIED, ">J",   OP_LOADS_LOCAL)                          \
    X(lload_2,         0x20, LOCAL_IMPLIED, ">J",   OP_LOADS_LOCAL)                          \
    X(lload_3,         0x21, LOCAL_IMPLIED, ">J",   OP_LOADS_LOCAL)                          \
    X(fload_0,         0x22, LOCAL_IMPLIED, ">F",   OP_LOADS_LOCAL)                          \
    X(fload_1,         0x23, LOCAL_IMPLIED, ">F",   OP_LOADS_LOCAL)                          \
    X(fload_2,         0x24, LOCAL_IMPLIED, ">F",   OP_LOADS_LOCAL)                          \
    X(fload_3,         0x25, LOCAL_IMPLIED, ">F",   OP_LOADS_LOCAL)                          \
    X(dload_0,         0x26, LOCAL_IMPLIED, ">D",   OP_LOADS_LOCAL)                          \
    X(dload_1,         0x27, LOCAL_IMPLIED, ">D",   OP_LOADS_LOCAL)                          \
    X(dload_2,         0x28, LOCAL_IMPLIED, ">D",   OP_LOADS_LOCAL)                          \
    X(dload_3,         0x29, LOCAL_IMPLIED, ">D",   OP_LOADS_LOCAL)                          \
    X(aload_0,         0x2a, LOCAL_IMPLIED, ">A",   OP_LOADS_LOCAL)                          \
    X(aload_1,         0x2b, LOCAL_IMPLIED, ">A",   OP_LOADS_LOCAL)                          \
    X(aload_2,         0x2c, LOCAL_IMPLIED, ">A",   OP_LOADS_LOCAL)                          \
    X(aload_3,         0x2d, LOCAL_IMPLIED, ">A",   OP_LOADS_LOCAL)                          \
    X(iaload,          0x2e, NONE,          "AI>I", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(laload,          0x2f, NONE,          "AI>J", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(faload,          0x30, NONE,          "AI>F", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(daload,          0x31, NONE,          "AI>D", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(aaload,          0x32, NONE,          "AI>A", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(baload,          0x33, NONE,          "AI>I", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(caload,          0x34, NONE,          "AI>I", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(saload,          0x35, NONE,          "AI>I", OP_THROWS | OP_LOADS_ELEMENT)            \
    X(istore,          0x36, LOCAL,         "I>",   OP_STORES_LOCAL)                         \
    X(lstore,          0x37, LOCAL,         "J>",   OP_STORES_LOCAL)                         \
    X(fstore,          0x38, LOCAL,         "F>",   OP_STORES_LOCAL)                         \
    X(dstore,          0x39, LOCAL,         "D>",   OP_STORES_LOCAL)                         \
    X(astore,          0x3a, LOCAL,         "A>",   OP_STORES_LOCAL)                         \
    X(istore_0,        0x3b, LOCAL_IMPLIED, "I>",   OP_STORES_LOCAL)                         \
    X(istore_1,        0x3c, LOCAL_IMPLIED, "I>",   OP_STORES_LOCAL)                         \
    X(istore_2,        0x3d, LOCAL_IMPLIED, "I>",   OP_STORES_LOCAL)                         \
    X(istore_3,        0x3e, LOCAL_IMPLIED, "I>",   OP_STORES_LOCAL)                         \
    X(lstore_0,        0x3f, LOCAL_IMPLIED, "J>",   OP_STORES_LOCAL)                         \
    X(lstore_1,        0x40, LOCAL_IMPLIED, "J>",   OP_STORES_LOCAL)                         \
    X(lstore_2,        0x41, LOCAL_IMPLIED, "J>",   OP_STORES_LOCAL)                         \
    X(lstore_3,        0x42, LOCAL_IMPLIED, "J>",   OP_STORES_LOCAL)                         \
    X(fstore_0,        0x43, LOCAL_IMPLIED, "F>",   OP_STORES_LOCAL)                         \
    X(fstore_1,        0x44, LOCAL_IMPLIED, "F>",   OP_STORES_LOCAL)                         \
    X(fstore_2,        0x45, LOCAL_IMPLIED, "F>",   OP_STORES_LOCAL)                         \
    X(fstore_3,        0x46, LOCAL_IMPLIED, "F>",   OP_STORES_LOCAL)                         \
    X(dstore_0,        0x47, LOCAL_IMPLIED, "D>",   OP_STORES_LOCAL)                         \
    X(dstore_1,        0x48, LOCAL_IMPLIED, "D>",   OP_STORES_LOCAL)                         \
    X(dstore_2,        0x49, LOCAL_IMPLIED, "D>",   OP_STORES_LOCAL)                         \
    X(dstore_3,        0x4a, LOCAL_IMPLIED, "D>",   OP_STORES_LOCAL)                         \
    X(astore_0,        0x4b, LOCAL_IMPLIED, "A>",   OP_STORES_LOCAL)                         \
    X(astore_1,        0x4c, LOCAL_IMPLIED, "A>",   OP_STORES_LOCAL)                         \
    X(astore_2,        0x4d, LOCAL_IMPLIED, "A>",   OP_STORES_LOCAL)                         \
    X(astore_3,        0x4e, LOCAL_IMPLIED, "A>",   OP_STORES_LOCAL)                         \
    X(iastore,         0x4f, NONE,          "AII>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(lastore,         0x50, NONE,          "AIJ>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(fastore,         0x51, NONE,          "AIF>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(dastore,         0x52, NONE,          "AID>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(aastore,         0x53, NONE,          "AIA>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(bastore,         0x54, NONE,          "AII>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(castore,         0x55, NONE,          "AII>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(sastore,         0x56, NONE,          "AII>", OP_THROWS | OP_STORES_ELEMENT)           \
    X(pop,             0x57, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(pop2,            0x58, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup,             0x59, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup_x1,          0x5a, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup_x2,          0x5b, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup2,            0x5c, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup2_x1,         0x5d, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(dup2_x2,         0x5e, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(swap,            0x5f, NONE,          "*>*",  OP_SHUFFLES)                             \
    X(iadd,            0x60, NONE,          "II>I", 0)                                       \
    X(ladd,            0x61, NONE,          "JJ>J", 0)                                       \
    X(fadd,            0x62, NONE,          "FF>F", 0)                                       \
    X(dadd,            0x63, NONE,          "DD>D", 0)                                       \
    X(isub,            0x64, NONE,          "II>I", 0)                                       \
    X(lsub,            0x65, NONE,          "JJ>J", 0)                                       \
    X(fsub,            0x66, NONE,          "FF>F", 0)                                       \
    X(dsub,            0x67, NONE,          "DD>D", 0)                                       \
    X(imul,            0x68, NONE,          "II>I", 0)                                       \
    X(lmul,            0x69, NONE,          "JJ>J", 0)                                       \
    X(fmul,            0x6a, NONE,          "FF>F", 0)                                       \
    X(dmul,            0x6b, NONE,          "DD>D", 0)                                       \
    X(idiv,            0x6c, NONE,          "II>I", OP_THROWS)                               \
    X(ldiv,            0x6d, NONE,          "JJ>J", OP_THROWS)                               \
    X(fdiv,            0x6e, NONE,          "FF>F", 0)                                       \
    X(ddiv,            0x6f, NONE,          "DD>D", 0)                                       \
    X(irem,            0x70, NONE,          "II>I", OP_THROWS)                               \
    X(lrem,            0x71, NONE,          "JJ>J", OP_THROWS)                               \
    X(frem,            0x72, NONE,          "FF>F", 0)                                       \
    X(drem,            0x73, NONE,          "DD>D", 0)                                       \
    X(ineg,            0x74, NONE,          "I>I",  0)                                       \
    X(lneg,            0x75, NONE,          "J>J",  0)                                       \
    X(fneg,            0x76, NONE,          "F>F",  0)                                       \
    X(dneg,            0x77, NONE,          "D>D",  0)                                       \
    X(ishl,            0x78, NONE,          "II>I", 0)                                       \
    X(lshl,            0x79, NONE,          "JI>J", 0)                                       \
    X(ishr,            0x7a, NONE,          "II>I", 0)                                       \
    X(lshr,            0x7b, NONE,          "JI>J", 0)                                       \
    X(iushr,           0x7c, NONE,          "II>I", 0)                                       \
    X(lushr,           0x7d, NONE,          "JI>J", 0)                                       \
    X(iand,            0x7e, NONE,          "II>I", 0)                                       \
    X(land,            0x7f, NONE,          "JJ>J", 0)                                       \
    X(ior,             0x80, NONE,          "II>I", 0)                                       \
    X(lor,             0x81, NONE,          "JJ>J", 0)                                       \
    X(ixor,            0x82, NONE,          "II>I", 0)                                       \
    X(lxor,            0x83, NONE,          "JJ>J", 0)                                       \
    X(iinc,            0x84, INCREMENT,     ">",    0)                                       \
    X(i2l,             0x85, NONE,          "I>J",  0)                                       \
    X(i2f,             0x86, NONE,          "I>F",  0)                                       \
    X(i2d,             0x87, NONE,          "I>D",  0)                                       \
    X(l2i,             0x88, NONE,          "J>I",  0)                                       \
    X(l2f,             0x89, NONE,          "J>F",  0)                                       \
    X(l2d,             0x8a, NONE,          "J>D",  0)                                       \
    X(f2i,             0x8b, NONE,          "F>I",  0)                                       \
    X(f2l,             0x8c, NONE,          "F>J",  0)                                       \
    X(f2d,             0x8d, NONE,          "F>D",  0)                                       \
    X(d2i,             0x8e, NONE,          "D>I",  0)                                       \
    X(d2l,             0x8f, NONE,          "D>J",  0)                                       \
    X(d2f,             0x90, NONE,          "D>F",  0)                                       \
    X(i2b,             0x91, NONE,          "I>I",  0)                                       \
    X(i2c,             0x92, NONE,          "I>I",  0)                                       \
    X(i2s,             0x93, NONE,          "I>I",  0)                                       \
    X(lcmp,            0x94, NONE,          "JJ>I", 0)                                       \
    X(fcmpl,           0x95, NONE,          "FF>I", 0)                                       \
    X(fcmpg,           0x96, NONE,          "FF>I", 0)                                       \
    X(dcmpl,           0x97, NONE,          "DD>I", 0)                                       \
    X(dcmpg,           0x98, NONE,          "DD>I", 0)                                       \
    X(ifeq,            0x99, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(ifne,            0x9a, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(iflt,            0x9b, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(ifge,            0x9c, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(ifgt,            0x9d, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(ifle,            0x9e, BRANCH16,      "I>",   OP_BRANCHES)                             \
    X(if_icmpeq,       0x9f, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_icmpne,       0xa0, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_icmplt,       0xa1, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_icmpge,       0xa2, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_icmpgt,       0xa3, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_icmple,       0xa4, BRANCH16,      "II>",  OP_BRANCHES)                             \
    X(if_acmpeq,       0xa5, BRANCH16,      "AA>",  OP_BRANCHES)                             \
    X(if_acmpne,       0xa6, BRANCH16,      "AA>",  OP_BRANCHES)                             \
    X(goto,            0xa7, BRANCH16,      ">",    OP_BRANCHES | OP_ENDS_FLOW)              \
    X(jsr,             0xa8, BRANCH16,      ">R",   OP_BRANCHES | OP_ENDS_FLOW)              \
    X(ret,             0xa9, LOCAL,         ">",    OP_ENDS_FLOW)                            \
    X(tableswitch,     0xaa, TABLE_SWITCH,  "I>",   OP_SWITCHES | OP_ENDS_FLOW)              \
    X(lookupswitch,    0xab, LOOKUP_SWITCH, "I>",   OP_SWITCHES | OP_ENDS_FLOW)              \
    X(ireturn,         0xac, NONE,          "I>",   OP_RETURNS | OP_ENDS_FLOW)               \
    X(lreturn,         0xad, NONE,          "J>",   OP_RETURNS | OP_ENDS_FLOW)               \
    X(freturn,         0xae, NONE,          "F>",   OP_RETURNS | OP_ENDS_FLOW)               \
    X(dreturn,         0xaf, NONE,          "D>",   OP_RETURNS | OP_ENDS_FLOW)               \
    X(areturn,         0xb0, NONE,          "A>",   OP_RETURNS | OP_ENDS_FLOW)               \
    X(return,          0xb1, NONE,          ">",    OP_RETURNS | OP_ENDS_FLOW)               \
    X(getstatic,       0xb2, POOL16,        ">*",   OP_THROWS | OP_MAY_GC)                   \
    X(putstatic,       0xb3, POOL16,        "*>",   OP_THROWS | OP_MAY_GC)                   \
    X(getfield,        0xb4, POOL16,        "A>*",  OP_THROWS | OP_MAY_GC)                   \
    X(putfield,        0xb5, POOL16,        "A*>",  OP_THROWS | OP_MAY_GC)                   \
    X(invokevirtual,   0xb6, POOL16,        "A*>*", OP_THROWS | OP_MAY_GC | OP_INVOKES)      \
    X(invokespecial,   0xb7, POOL16,        "A*>*", OP_THROWS | OP_MAY_GC | OP_INVOKES)      \
    X(invokestatic,    0xb8, POOL16,        "*>*",  OP_THROWS | OP_MAY_GC | OP_INVOKES)      \
    X(invokeinterface, 0xb9, POOL16_PADDED, "A*>*", OP_THROWS | OP_MAY_GC | OP_INVOKES)      \
    X(invokedynamic,   0xba, POOL16_PADDED, "*>*",  OP_THROWS | OP_MAY_GC | OP_INVOKES)      \
    X(new,             0xbb, POOL16,        ">A",   OP_THROWS | OP_MAY_GC)                   \
    X(newarray,        0xbc, ARRAY_TYPE,    "I>A",  OP_THROWS | OP_MAY_GC)                   \
    X(anewarray,       0xbd, POOL16,        "I>A",  OP_THROWS | OP_MAY_GC)                   \
    X(arraylength,     0xbe, NONE,          "A>I",  OP_THROWS)                               \
    X(athrow,          0xbf, NONE,          "A>",   OP_THROWS | OP_ENDS_FLOW)                \
    X(checkcast,       0xc0, POOL16,        "A>A",  OP_THROWS | OP_MAY_GC)                   \
    X(instanceof,      0xc1, POOL16,        "A>I",  OP_THROWS | OP_MAY_GC)                   \
    X(monitorenter,    0xc2, NONE,          "A>",   OP_THROWS | OP_MAY_GC)                   \
    X(monitorexit,     0xc3, NONE,          "A>",   OP_THROWS)                               \
    X(wide,            0xc4, WIDE,          ">",    0)                                       \
    X(multianewarray,  0xc5, POOL16_COUNT,  "*>A",  OP_THROWS | OP_MAY_GC)                   \
    X(ifnull,          0xc6, BRANCH16,      "A>",   OP_BRANCHES)                             \
    X(ifnonnull,       0xc7, BRANCH16,      "A>",   OP_BRANCHES)                             \
    X(goto_w,          0xc8, BRANCH32,      ">",    OP_BRANCHES | OP_ENDS_FLOW)              \
    X(jsr_w,           0xc9, BRANCH32,      ">R",   OP_BRANCHES | OP_ENDS_FLOW)
/* clang-format on */

#define AS_ENUM(name, code, operands, effect, flags) OP_##name = (code),
typedef enum Opcode { OPCODES(AS_ENUM) OPCODE_COUNT } Opcode;
#undef AS_ENUM

typedef struct OpcodeInfo {
    char effect[5];
    OperandForm operands;
    uint16_t flags;
} OpcodeInfo;

/* Indexed by any byte. */
extern const OpcodeInfo opcode_info[256];

const char *opcode_name(Opcode opcode);

static inline bool opcode_has(Opcode opcode, uint32_t any_of_flags)
{
    return opcode_info[opcode].flags & any_of_flags;
}

/* The type that a letter of an effect stands for; TYPE_NONE for R and *. */
static inline JavaType effect_type(char letter)
{
    return letter == 'A' ? TYPE_REFERENCE : type_of_descriptor(letter);
}

/* The type moved by a local load or store, an array load or store, or a return. For baload and
 * bastore, which also serve boolean arrays, it is TYPE_BYTE. */
JavaType opcode_value_type(Opcode opcode);
