/* foreign.c - arch/foreign.h for the System V ABI.
 *
 * A downcall's stub moves each argument from where convention.h puts it straight to where C wants
 * it. The target's address comes first and takes two slots, so an argument only ever moves to an
 * earlier register, and moving them in order overwrites none that is still needed.
 */
#include "arch/x64/foreign_crossing.h"

#include <errno.h>

#include "arch/x64/native_call.h"
#include "arch/x64/routines.h"
#include "jit/code/cache.h"
#include "jit/code/stubs.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"

_Static_assert(offsetof(ForeignRegisters, vectors) == REGISTERS_VECTORS, "as the assembly has it");
_Static_assert(offsetof(ForeignRegisters, stack) == REGISTERS_STACK, "as the assembly has it");
_Static_assert(sizeof(ForeignRegisters) == REGISTERS_SIZE, "as the assembly has it");

enum { STACK_ALIGNMENT = 16, FS_PREFIX = 0x64, ROOM_FOR_UPCALL = 8 << 10 };

/* C preserves the last three, and Java's callers expect none to be preserved. */
#define SCRATCH R10
#define TARGET R11
#define JAVA_SP RBX
#define RESULTS R12 /* the address of their buffer, and then the Java result */
#define ERRNO_AT R13

#define THREAD_FIELD(field) arg_memory(R15, offsetof(Thread, field))

static const Register argument_registers[NATIVE_INTEGER_REGISTERS] = {RDI, RSI, RDX, RCX, R8, R9};

bool foreign_is_supported(void)
{
    return true;
}

/* ---- Downcalls ---- */

typedef struct {
    Assembler as;
    const ForeignDowncall *call;
    uint32_t slot_count;
    uint32_t overwritten; /* a bit for each integer register */
    bool keeps_errno;
} Stub;

static void move(Assembler *as, Arg to, Arg from)
{
    asm_binary(as, X64_MOV, W64, to, from);
}

static void move_vector(Assembler *as, Mnemonic direction, uint32_t number, Arg other)
{
    Register vector = (Register)(XMM0 + number);
    asm_vector(as, direction, W64, vector, vector, other);
}

static Arg java_argument(const Stub *stub, uint32_t slot)
{
    if (slot >= COUNT_OF(argument_registers))
        return arg_memory(JAVA_SP, (int32_t)(sizeof(Slot) * (stub->slot_count - slot)));
    CHECK(!(stub->overwritten & 1u << argument_registers[slot]));
    return arg_register(argument_registers[slot]);
}

static Arg address_of_pair(Stub *stub, uint32_t slot)
{
    Assembler *as = &stub->as;
    Arg address = arg_register(SCRATCH);
    Label outside_heap = asm_new_label(as);
    asm_binary(as, X64_MOV, W32, address, java_argument(stub, slot));
    asm_binary(as, X64_TEST, W32, address, address);
    asm_jump(as, CC_EQUAL, outside_heap);
    asm_modrm(as, X64_LEA, W64, SCRATCH, arg_indexed(R14, SCRATCH, REF_SHIFT, 0));
    asm_bind(as, outside_heap);
    asm_binary(as, X64_ADD, W64, address, java_argument(stub, slot + 1));
    return address;
}

static void pass(Stub *stub, ForeignPlace place, Arg value)
{
    Assembler *as = &stub->as;
    switch (place.kind) {
    case FOREIGN_INTEGER:
        move(as, arg_register((Register)place.index), value);
        stub->overwritten |= 1u << place.index;
        break;
    case FOREIGN_VECTOR:
        move_vector(as, X64_TO_XMM, place.index, value);
        break;
    case FOREIGN_STACK:
        move(as, arg_register(SCRATCH), value);
        move(as, arg_memory(RSP, place.index), arg_register(SCRATCH));
        break;
    case FOREIGN_TARGET:
        move(as, arg_register(TARGET), value);
        break;
    case FOREIGN_RESULTS:
        move(as, arg_register(RESULTS), value);
        break;
    case FOREIGN_ERRNO:
        move(as, arg_register(ERRNO_AT), value);
        stub->keeps_errno = true;
        break;
    }
}

static uint32_t stack_argument_size(const ForeignDowncall *call)
{
    size_t size = 0;
    const ForeignPlace *place = call->arguments;
    for (Parameter at = parameters_of(call->descriptor); parameter_next(&at);) {
        if (place->kind == FOREIGN_STACK)
            size = MAX(size, place->index + sizeof(uint64_t));
        place += at.type != TYPE_REFERENCE;
    }
    return (uint32_t)align_up(size, STACK_ALIGNMENT);
}

static void pass_arguments(Stub *stub)
{
    const ForeignPlace *place = stub->call->arguments;
    uint32_t slot = 0;
    for (Parameter at = parameters_of(stub->call->descriptor); parameter_next(&at);) {
        bool is_pair = at.type == TYPE_REFERENCE;
        pass(stub, *place++, is_pair ? address_of_pair(stub, slot) : java_argument(stub, slot));
        if (is_pair)
            CHECK(stub->call->critical && parameter_next(&at));
        slot += is_pair + type_slots(at.type);
    }
}

/* An upcall cannot throw StackOverflowError, so the downcall does if there is no room for one. */
static void check_room(Assembler *as, Register sp, Arg limit, Label overflow)
{
    asm_modrm(as, X64_LEA, W64, SCRATCH, arg_memory(sp, -ROOM_FOR_UPCALL));
    asm_binary(as, X64_CMP, W64, arg_register(SCRATCH), limit);
    asm_jump(as, CC_BELOW, overflow);
}

static void throw_overflow(Assembler *as)
{
    move(as, arg_register(RSP), arg_register(JAVA_SP));
    asm_load_immediate(as, RAX, (intptr_t)exception_throw_stack_overflow, 0);
    asm_unary(as, X64_JMP, W32, arg_routine(ROUTINE_CALL_HELPER));
}

/* The coordinator of a safepoint is not told: it looks again soon, and most calls return sooner. */
static void enter_safe(Assembler *as)
{
    move(as, THREAD_FIELD(anchor.fp), arg_register(RBP));
    move(as, arg_register(SCRATCH), arg_memory(JAVA_SP, 0));
    move(as, THREAD_FIELD(anchor.pc), arg_register(SCRATCH));
    asm_modrm(as, X64_LEA, W64, SCRATCH, arg_memory(JAVA_SP, -(int32_t)sizeof(Slot)));
    move(as, THREAD_FIELD(anchor.sp), arg_register(SCRATCH));
    asm_binary(as, X64_MOV, W32, THREAD_FIELD(state), arg_immediate(THREAD_SAFE));
}

/* errno is at the same distance from every thread's pointer. */
static void keep_errno(Assembler *as)
{
    ptrdiff_t distance = (char *)&errno - (char *)__builtin_thread_pointer();
    asm_data(as, FS_PREFIX, W8);
    asm_binary(as, X64_MOV, W32, arg_register(SCRATCH), arg_memory(NO_REGISTER, (int32_t)distance));
    asm_binary(as, X64_MOV, W32, arg_memory(ERRNO_AT, 0), arg_register(SCRATCH));
}

static void take_results(Assembler *as, const ForeignResults *results)
{
    int32_t offset = 0;
    for (uint32_t i = 0; i < results->count; i++) {
        ForeignPlace place = results->places[i];
        Arg to = results->count > 1 ? arg_memory(RESULTS, offset) : arg_register(RAX);
        if (place.kind == FOREIGN_VECTOR)
            move_vector(as, X64_FROM_XMM, place.index, to);
        else if (!arg_is(to, (Register)place.index))
            move(as, to, arg_register((Register)place.index));
        offset += (int32_t)foreign_register_size(place);
    }
}

static void return_to_java(Assembler *as)
{
    move(as, arg_register(RSP), arg_register(JAVA_SP));
    asm_plain(as, X64_RET);
}

/* As thread_leave_safe. */
static void leave_safe_and_return(Assembler *as)
{
    Label stop = asm_new_label(as);
    if (safepoint_fences_others) {
        asm_binary(as, X64_MOV, W32, THREAD_FIELD(state), arg_immediate(THREAD_RUNNING));
    } else {
        asm_load_immediate(as, SCRATCH, THREAD_RUNNING, 0);
        asm_modrm(as, X64_XCHG, W32, SCRATCH, THREAD_FIELD(state));
    }
    asm_binary(as, X64_CMP, W64, THREAD_FIELD(stack_limit),
               arg_immediate((int32_t)STACK_LIMIT_POLL));
    asm_jump(as, CC_EQUAL, stop);
    return_to_java(as);

    asm_bind(as, stop);
    move(as, arg_register(RESULTS), arg_register(RAX));
    move(as, arg_register(RDI), arg_register(R15));
    asm_load_immediate(as, RAX, (intptr_t)safepoint_poll, 0);
    asm_unary(as, X64_CALL, W32, arg_register(RAX));
    move(as, arg_register(RAX), arg_register(RESULTS));
    return_to_java(as);
}

uint32_t foreign_downcall_new(const ForeignDowncall *call)
{
    SCRATCH_ARENA(arena);
    Stub stub = {.call = call, .slot_count = descriptor_parameter_slots(call->descriptor)};
    Assembler *as = &stub.as;
    asm_initialize(as, &arena, (CpuFeatures){0});

    move(as, arg_register(JAVA_SP), arg_register(RSP));
    move(as, arg_register(RSP), THREAD_FIELD(c_stack));
    Label overflow = asm_new_label(as);
    if (!call->critical) {
        check_room(as, JAVA_SP, THREAD_FIELD(java_stack_limit), overflow);
        check_room(as, RSP, THREAD_FIELD(c_stack_limit), overflow);
    }
    uint32_t stack_size = stack_argument_size(call);
    if (stack_size)
        asm_binary(as, X64_SUB, W64, arg_register(RSP), arg_immediate((int32_t)stack_size));
    pass_arguments(&stub);
    if (!call->critical)
        enter_safe(as);
    asm_unary(as, X64_CALL, W32, arg_register(TARGET));
    if (stub.keeps_errno)
        keep_errno(as);
    take_results(as, &call->results);
    if (call->critical)
        return_to_java(as);
    else
        leave_safe_and_return(as);
    asm_bind(as, overflow);
    throw_overflow(as);
    return code_stub_add(asm_finish(as));
}

void foreign_call(void *function, ForeignRegisters *registers, size_t stack_size)
{
    enum { REGISTER_WORDS = NATIVE_INTEGER_REGISTERS + NATIVE_FLOAT_REGISTERS };
    size_t stack_count = stack_size / sizeof(uint64_t);
    uint64_t words[REGISTER_WORDS + stack_count];
    for (size_t i = 0; i < NATIVE_INTEGER_REGISTERS; i++)
        words[i] = registers->integers[argument_registers[i]];
    memcpy(words + NATIVE_INTEGER_REGISTERS, registers->vectors, sizeof registers->vectors);
    if (stack_size)
        memcpy(words + REGISTER_WORDS, registers->stack, stack_size);
    x64_call_for_registers(function, words, stack_count, registers);
}

/* ---- Upcalls ---- */

/* A thunk that has been freed waits for the next upcall, so the code cache is not broken up. */
typedef struct Thunk {
    ForeignUpcall *upcall; /* which the code reads */
    struct Thunk *next_spare;
    uint8_t *code;
} Thunk;

/* The code is followed, this far from its start, by its Thunk's address. */
enum { THUNK_CODE_SIZE = 32 };

static Mutex spare_lock;
static Thunk *spare_thunks;

static Thunk *thunk_new(void)
{
    Thunk *thunk = xmalloc(sizeof *thunk);
    SCRATCH_ARENA(arena);
    Assembler as;
    asm_initialize(&as, &arena, (CpuFeatures){0});
    Label own = asm_new_label(&as);
    move(&as, arg_register(R10), arg_label(own));
    move(&as, arg_register(R10), arg_memory(R10, offsetof(Thunk, upcall)));
    asm_load_immediate(&as, R11, (intptr_t)x64_upcall, 0);
    asm_unary(&as, X64_JMP, W32, arg_register(R11));
    asm_align(&as, THUNK_CODE_SIZE);
    asm_bind(&as, own);
    asm_data(&as, (uintptr_t)thunk, W64);

    uint32_t offset = code_stub_add(asm_finish(&as));
    CHECK(asm_offset(&as, own) == THUNK_CODE_SIZE);
    if (!offset) {
        free(thunk);
        return NULL;
    }
    thunk->code = code_cache_base() + offset;
    return thunk;
}

void *foreign_upcall_new(ForeignUpcall *upcall)
{
    MUTEX_GUARD(&spare_lock);
    Thunk *thunk = spare_thunks;
    if (thunk)
        spare_thunks = thunk->next_spare;
    else if (!(thunk = thunk_new()))
        return NULL;
    thunk->upcall = upcall;
    return thunk->code;
}

static void run_freed(UNUSED const ForeignUpcall *upcall, UNUSED ForeignRegisters *registers)
{
    fatal("an upcall stub was called after its arena had been closed");
}

ForeignUpcall *foreign_upcall_free(void *function)
{
    static ForeignUpcall freed = {run_freed};
    Thunk *thunk = *(Thunk **)((uint8_t *)function + THUNK_CODE_SIZE);
    ForeignUpcall *upcall = thunk->upcall;
    MUTEX_GUARD(&spare_lock);
    *thunk = (Thunk){&freed, spare_thunks, thunk->code};
    spare_thunks = thunk;
    return upcall;
}
