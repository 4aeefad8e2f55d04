/* call_plan.c - the arguments are first laid out as an array of words. On x86-64 that is an image
 * of the registers and the stack; elsewhere it is in order, for libffi. */
#include "jni/call_plan.h"

#include "jni/entry.h"

#if IBRIK_JIT
#include "arch/x64/native_call.h"
#else
#include <ffi.h>
#endif

enum {
    WORD_ENV,
    WORD_TARGET,
    FIXED_WORDS,
    REGISTER_WORDS = 6,
    MAX_WORDS = MAX_ARGUMENT_SLOTS + 16
};

typedef struct {
    uint16_t word;
    uint8_t slot;
    JavaType type;
} Move;

/* The memory lasts as long as the method, and is in no snapshot. */
static void *allocate_for(const Method *method, size_t size)
{
    const Class *owner = method->owner;
    return owner->flags & CLASS_UNLOADABLE ? loader_alloc(owner->loader, size) : xcalloc(1, size);
}

#if IBRIK_JIT

typedef struct {
    uint16_t integers, floats, stacked;
} Layout;

static void layout_begin(UNUSED Layout *layout, UNUSED const Method *method)
{
}

static uint16_t layout_add(Layout *layout, JavaType type)
{
    bool is_float = type == TYPE_FLOAT || type == TYPE_DOUBLE;
    if (!is_float && layout->integers < NATIVE_INTEGER_REGISTERS)
        return layout->integers++;
    if (is_float && layout->floats < NATIVE_FLOAT_REGISTERS)
        return NATIVE_INTEGER_REGISTERS + layout->floats++;
    return NATIVE_INTEGER_REGISTERS + NATIVE_FLOAT_REGISTERS + layout->stacked++;
}

static void layout_finish(UNUSED Layout *layout, UNUSED JavaType result)
{
}

static jvalue layout_call(const Layout *layout, void *function, uint64_t *words, JavaType result)
{
    typedef NativeResult (*OfIntegers)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
    NativeResult registers =
        layout->floats || layout->stacked
            ? x64_native_call(function, words, layout->stacked)
            : ((OfIntegers)function)(words[0], words[1], words[2], words[3], words[4], words[5]);
    if (result == TYPE_FLOAT || result == TYPE_DOUBLE)
        return (jvalue){.d = registers.xmm0};
    return (jvalue){.j = (jlong)registers.rax};
}

#else

typedef struct {
    ffi_cif interface;
    ffi_type **types;
    uint16_t count;
} Layout;

static void layout_begin(Layout *layout, const Method *method)
{
    layout->types = allocate_for(method, (FIXED_WORDS + method->argument_slots) * sizeof(void *));
}

static ffi_type *ffi_type_of(JavaType type)
{
    static ffi_type *const types[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = &ffi_type_uint8,     [TYPE_BYTE] = &ffi_type_sint8,
        [TYPE_CHAR] = &ffi_type_uint16,       [TYPE_SHORT] = &ffi_type_sint16,
        [TYPE_INT] = &ffi_type_sint32,        [TYPE_LONG] = &ffi_type_sint64,
        [TYPE_FLOAT] = &ffi_type_float,       [TYPE_DOUBLE] = &ffi_type_double,
        [TYPE_REFERENCE] = &ffi_type_pointer, [TYPE_VOID] = &ffi_type_void,
    };
    return types[type];
}

static uint16_t layout_add(Layout *layout, JavaType type)
{
    layout->types[layout->count] = ffi_type_of(type);
    return layout->count++;
}

static void layout_finish(Layout *layout, JavaType result)
{
    CHECK(ffi_prep_cif(&layout->interface, FFI_DEFAULT_ABI, layout->count, ffi_type_of(result),
                       layout->types) == FFI_OK);
}

static jvalue layout_call(const Layout *layout, void *function, uint64_t *words,
                          UNUSED JavaType result)
{
    void *addresses[MAX_WORDS];
    for (uint32_t i = 0; i < layout->count; i++)
        addresses[i] = &words[i];
    jvalue value = {.j = 0};
    ffi_call((ffi_cif *)&layout->interface, FFI_FN(function), &value, addresses);
    return value;
}

#endif

struct CallPlan {
    Layout layout;
    JavaType result;
    uint8_t move_count;
    Move moves[];
};

CallPlan *call_plan_new(const Method *method)
{
    CallPlan *plan = allocate_for(method, sizeof *plan + method->argument_slots * sizeof(Move));
    layout_begin(&plan->layout, method);
    for (int word = 0; word < FIXED_WORDS; word++)
        layout_add(&plan->layout, TYPE_REFERENCE);

    uint32_t slot = !method_is_static(method);
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        uint16_t word = layout_add(&plan->layout, at.type);
        plan->moves[plan->move_count++] = (Move){word, (uint8_t)slot, at.type};
        slot += type_slots(at.type);
    }
    plan->result = method->result_type;
    layout_finish(&plan->layout, plan->result);
    return plan;
}

jvalue call_plan_run(const CallPlan *plan, Thread *self, void *function, jobject target,
                     Slot *arguments)
{
    uint64_t words[MAX_WORDS];
    memset(words, 0, REGISTER_WORDS * sizeof *words);
    words[WORD_ENV] = (uintptr_t)jni_env(self);
    words[WORD_TARGET] = (uintptr_t)target;
    for (const Move *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        Slot *slot = arguments - move->slot;
        words[move->word] =
            move->type == TYPE_REFERENCE ? (uintptr_t)jni_object((Handle){&slot->ref}) : slot->bits;
    }

    thread_enter_safe(self);
    jvalue result = layout_call(&plan->layout, function, words, plan->result);
    thread_leave_safe(self);
    return result;
}
