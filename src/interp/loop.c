/* loop.c - runs threaded code.
 *
 * One function, so that the frame, the instruction and the thread stay in registers, and each
 * handler ends in a jump of its own. Slots are always written whole, so that a later move is
 * forwarded from the store. Whatever is rare goes to slow_paths.h.
 */
#include <math.h>

#include "gc/allocate.h"
#include "gc/barrier.h"
#include "interp/slow_paths.h"
#include "interp/switching.h"
#include "link/resolve.h"
#include "model/events.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/leaves.h"
#include "runtime/monitors.h"
#include "runtime/objects.h"

/* JVMS 6.5 d2i and d2l. */
static inline int32_t saturate_to_int(double x)
{
    if (LIKELY(fabs(x) < 0x1p31))
        return (int32_t)x;
    return isnan(x) ? 0 : x > 0 ? INT32_MAX : INT32_MIN;
}

static inline int64_t saturate_to_long(double x)
{
    if (LIKELY(fabs(x) < 0x1p63))
        return (int64_t)x;
    return isnan(x) ? 0 : x > 0 ? INT64_MAX : INT64_MIN;
}

static inline Word *lookup_case(Word *instruction, int32_t key)
{
    Word *by_default = instruction + 2;
    uint32_t count = instruction[1].cases.count;
    const Word *keys = by_default + 1 + count;
    uint32_t low = 0;
    for (uint32_t left = count; left > 1;) {
        uint32_t half = left / 2;
        low += keys[low + half].constant.i <= key ? half : 0;
        left -= half;
    }
    return count && keys[low].constant.i == key ? by_default + 1 + low : by_default;
}

static NOINLINE bool test_type_slowly(TypeSite *site, const Slot *fp, const Class *cls)
{
    bool is_subtype = class_is_subtype(cls, meta_unpack(site->cls));
    type_site_fill(site, code_method(frame_code(fp)), cls, is_subtype);
    return is_subtype;
}

static ALWAYS_INLINE bool test_type(TypeSite *site, const Slot *fp, Meta32 cls)
{
    if (LIKELY(cls == LOAD_ACQUIRE(&site->entries[0].cls))) {
        site->entries[0].count++;
        return site->entries[0].answer;
    }
    if (cls == LOAD_ACQUIRE(&site->entries[1].cls)) {
        site->entries[1].count++;
        return site->entries[1].answer;
    }
    if (UNLIKELY(!type_site_is_full(site)))
        return test_type_slowly(site, fp, meta_unpack(cls));
    site->others++;
    return class_is_subtype(meta_unpack(cls), meta_unpack(site->cls));
}

static NOINLINE Ref new_multi_array(Thread *self, const Slot *fp, const Word *ip)
{
    int32_t lengths[MAX_ARRAY_DIMENSIONS];
    for (int32_t i = 0; i < ip->b; i++)
        lengths[i] = fp[ip->a - i].i;
    return array_new_multi(self, meta_unpack(ip[1].link.payload), lengths, (uint32_t)ip->b);
}

/* clang-format off */

#define A fp[ip->a]
#define B fp[ip->b]
#define C fp[ip->c]
#define AS_SLOT_i(value) slot_of_int((int32_t)(value))
#define AS_SLOT_j(value) slot_of_long((int64_t)(value))
#define AS_SLOT_f slot_of_float
#define AS_SLOT_d slot_of_double

#define DISPATCH() goto *handlers[LOAD_ACQUIRE(&ip->op)]
#define NEXT(words) do { ip += (words); DISPATCH(); } while (0)
#define THROW(call) do { anchor_at(self, fp, ip); call; goto thrown; } while (0)
#define THROW_IN_CALL(call) do { anchor_in_call(self, fp, ip); call; goto thrown; } while (0)
#define OR_THROWN(succeeded) do { if (UNLIKELY(!(succeeded))) goto thrown; } while (0)

/* The address of the object in slot B, which must not be null. */
#define OBJECT() ({ \
    uint64_t bits = B.ref.bits; \
    if (UNLIKELY(!bits)) goto null_pointer; \
    heap + (bits << REF_SHIFT); })
#define CLASS_OF(object) (((ObjectHeader *)(object))->cls)
#define LENGTH_OF(array) (*(uint32_t *)((array) + ARRAY_LENGTH_OFFSET))
#define FIELD(type) ((type *)(OBJECT() + (uint16_t)ip->c))
#define STATIC(type) ((type *)(heap + ip[1].link.payload))
#define ELEMENT_OF(type, array) ({ \
    uint32_t index = (uint32_t)C.i; \
    if (UNLIKELY(index >= LENGTH_OF(array))) goto bad_index; \
    (type *)((array) + ARRAY_DATA_OFFSET) + index; })
#define ELEMENT(type) ({ char *elements = OBJECT(); ELEMENT_OF(type, elements); })
#define STORE_VOLATILE(address, value) __atomic_store_n(address, value, __ATOMIC_SEQ_CST)

#define BINARY_BODY(result, left, right, expression, source, divides) { \
    __auto_type x = B.left; \
    __auto_type y = (source).right; \
    if ((divides) && UNLIKELY(y == 0)) goto division_by_zero; \
    A = AS_SLOT_##result(expression); }
#define BINARY_FORMS(name, result, left, right, expression, divides) \
    do_##name: BINARY_BODY(result, left, right, expression, C, divides) NEXT(1); \
    do_##name##_k: BINARY_BODY(result, left, right, expression, ip[1].constant, divides) NEXT(2);
#define BINARY(...) BINARY_FORMS(__VA_ARGS__, false)
#define DIVISION(...) BINARY_FORMS(__VA_ARGS__, true)
#define UNARY(name, result, input, expression) \
    do_##name: { __auto_type x = B.input; A = AS_SLOT_##result(expression); NEXT(1); }

#define BRANCH_ON(condition) \
    if (condition) { ip[1].branch.taken++; NEXT(ip->c); } \
    ip[1].branch.not_taken++; \
    NEXT(2);
#define BRANCH(name, type, condition) \
    do_##name: { __auto_type x = A.type; __auto_type y = B.type; BRANCH_ON(condition) }
#define BRANCH_K(name, type, condition) \
    do_##name##_k: { __auto_type x = A.type; int32_t y = ip->b; BRANCH_ON(condition) }

/* Every field is read as a volatile one is, which costs nothing on x86. */
#define LOADS(width, type, result) \
    do_get_##width: A = AS_SLOT_##result(LOAD_ACQUIRE(FIELD(type))); NEXT(1); \
    do_get_static_##width: A = AS_SLOT_##result(LOAD_ACQUIRE(STATIC(type))); NEXT(2); \
    do_load_##width: A = AS_SLOT_##result(*ELEMENT(type)); NEXT(1);
#define STORES(width, type, mask) \
    do_put_##width: *FIELD(type) = (type)(A.bits & (type)(mask)); NEXT(1); \
    do_put_volatile_##width: STORE_VOLATILE(FIELD(type), (type)(A.bits & (type)(mask))); NEXT(1); \
    do_put_static_##width: *STATIC(type) = (type)(A.bits & (type)(mask)); NEXT(2); \
    do_put_static_volatile_##width: STORE_VOLATILE(STATIC(type), (type)(A.bits & (type)(mask))); NEXT(2); \
    do_store_##width: *ELEMENT(type) = (type)(A.bits & (type)(mask)); NEXT(1);

#define CALL(kind) \
    do_call_##kind##_3: fp[ip->a - 2] = fp[ip[1].call.third]; \
    do_call_##kind##_2: fp[ip->a - 1] = C; \
    do_call_##kind##_1: A = B; \
    do_call_##kind##_0

#define PUSH_FRAME(code) do { \
    Slot *callee = fp + ip->a - (code)->locals_span; \
    callee[LINK_FP].pointer = fp; \
    callee[LINK_PC].pointer = ip + CALL_WORDS; \
    callee[FRAME_CODE].pointer = (code); \
    fp = callee; \
    ip = (code)->words; \
    if (UNLIKELY(--(code)->countdown <= 0 || (uintptr_t)fp < LOAD_RELAXED(&self->stack_limit))) \
        goto check_entry; \
    DISPATCH(); } while (0)
#define PUSH_CHECKED_FRAME(chosen) do { \
    Code *code = (chosen); \
    if (UNLIKELY((uintptr_t)(fp + ip->a - code->locals_span - code->stack_span) < self->java_stack_limit)) \
        THROW_IN_CALL(exception_throw_stack_overflow(self)); \
    PUSH_FRAME(code); } while (0)
#define ENTER() do { \
    Code *direct = meta_unpack(LOAD_ACQUIRE(&method->direct_code)); \
    if (!direct) goto *entries[LOAD_ACQUIRE(&method->call_kind)]; \
    PUSH_FRAME(direct); } while (0)
#define FINISH_CALL(value) do { fp[ip[1].call.result] = (value); NEXT(CALL_WORDS); } while (0)
#define GETTER(width, type, result) \
    enter_getter_##width: { \
        uint16_t offset = (uint16_t)((Code *)meta_unpack(method->code))->words[0].c; \
        FINISH_CALL(AS_SLOT_##result(LOAD_ACQUIRE((type *)(heap + ref_heap_offset(A.ref) + offset)))); }
#define POP_FRAME() do { ip = fp[LINK_PC].pointer; fp = fp[LINK_FP].pointer; } while (0)
#define RETURN(value) do { \
    Slot returned = (value); \
    POP_FRAME(); \
    fp[ip[-1].call.result] = returned; \
    DISPATCH(); } while (0)

/* NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity) */
Exit interp_run(Thread *self, Slot *fp, Word *ip)
{
#define OPERATION(name, words) &&do_##name,
    static const void *const handlers[OPERATION_COUNT] = {OPERATIONS};
#undef OPERATION
    static const void *const entries[ENTER_KINDS] = {
        [ENTER_UNPREPARED] = &&enter_unprepared, [ENTER_INTERPRETED] = &&enter_interpreted,
        [ENTER_COMPILED] = &&enter_compiled, [ENTER_NATIVE] = &&enter_native,
        [ENTER_LEAF] = &&enter_leaf, [ENTER_FAILING] = &&enter_failing,
        [ENTER_OBJECT_INIT] = &&enter_object_init, [ENTER_EMPTY] = &&enter_empty,
        [ENTER_GETTER_8] = &&enter_getter_8, [ENTER_GETTER_32] = &&enter_getter_32,
        [ENTER_GETTER_64] = &&enter_getter_64, [ENTER_INVOKE_BASIC] = &&enter_invoke_basic,
        [ENTER_LINK_TO] = &&enter_link_to, [ENTER_SWITCH] = &&enter_switch, [ENTER_REPLACED] = &&enter_replaced,
        [ENTER_WATCHED] = &&enter_watched,
    };
    char *const heap = heap_base;
    Method *method = NULL;
    DISPATCH();

    /* Values */

do_move: A = B; NEXT(1);
do_move_two: A = B; fp[ip->a - 1] = C; NEXT(1);
do_move_far: fp[(int32_t)ip[1].link.payload] = fp[(int32_t)ip[1].link.size]; NEXT(2);
do_constant: A.bits = ip->immediate; NEXT(1);
do_constant_wide: A = ip[1].constant; NEXT(2);
do_add_small: A = slot_of_int(B.i + ip->c); NEXT(1);
    BINARY_OPERATIONS(BINARY)
    DIVISIONS(DIVISION)
    UNARY_OPERATIONS(UNARY)

    /* Control */

    INTEGER_BRANCHES(BRANCH, i)
    INTEGER_BRANCHES(BRANCH_K, i)
    INTEGER_BRANCHES(BRANCH, j)
    INTEGER_BRANCHES(BRANCH_K, j)
    FLOAT_BRANCHES(BRANCH, f)
    FLOAT_BRANCHES(BRANCH, d)

do_goto: NEXT((int32_t)ip->immediate);
do_increment_loop:
    A = slot_of_int(A.i + ip->b);
do_loop:
    if (UNLIKELY(--ip->c <= 0 || LOAD_RELAXED(&self->stack_limit) == STACK_LIMIT_POLL)) {
        Exit exit = loop_check(self, fp, ip);
        if (exit.frame_and_kind)
            return exit;
        OR_THROWN(!exception_pending(self));
    }
    NEXT(ip[1].jump.distance);
do_table_switch: {
    uint32_t position = (uint32_t)A.i - (uint32_t)ip[1].cases.lowest;
    Word *chosen = ip + 2 + (position < ip[1].cases.count ? (size_t)position + 1 : 0);
    chosen->jump.count++;
    NEXT(chosen->jump.distance);
}
do_lookup_switch: {
    Word *chosen = lookup_case(ip, A.i);
    chosen->jump.count++;
    NEXT(chosen->jump.distance);
}
do_step: trace_step(self, (Frame){fp, (uintptr_t)ip + PC_AT}); NEXT(1);
do_jsr: A.bits = (uint64_t)ip->immediate << 32; NEXT(1);
do_ret: ip = frame_code(fp)->words + (fp[ip->immediate].bits >> 32); DISPATCH();
do_clear_shadows: memset(fp + LINK_SLOTS, 0, ip->immediate * sizeof(Slot)); NEXT(1);

    /* Fields and elements */

    LOAD_WIDTHS(LOADS)
    STORE_WIDTHS(STORES)

do_put_ref: barrier_store(FIELD(Ref), A.ref); NEXT(1);
do_put_volatile_ref: barrier_store(FIELD(Ref), A.ref); FULL_FENCE(); NEXT(1);
do_put_static_ref: barrier_store(STATIC(Ref), A.ref); NEXT(2);
do_put_static_volatile_ref: barrier_store(STATIC(Ref), A.ref); FULL_FENCE(); NEXT(2);
do_array_length: A.bits = LENGTH_OF(OBJECT()); NEXT(1);
do_store_byte: {
    const Class *cls = meta_unpack(CLASS_OF(OBJECT()));
    if (cls->element_type == TYPE_BOOLEAN)
        goto do_store_boolean;
    goto do_store_8;
}
do_store_ref: {
    char *array = OBJECT();
    Ref *element = ELEMENT_OF(Ref, array);
    if (!ref_is_null(A.ref)) {
        const Class *cls = meta_unpack(CLASS_OF(heap + ref_heap_offset(A.ref)));
        const Class *wanted = ((const Class *)meta_unpack(CLASS_OF(array)))->element;
        if (UNLIKELY(!class_is_subtype(cls, wanted)))
            THROW(exception_throw_array_store(self, cls));
    }
    barrier_store(element, A.ref);
    NEXT(1);
}

    /* Objects */

do_new: {
    Ref object = gc_try_new(self, meta_unpack(ip[1].link.payload), ip[1].link.size);
    if (UNLIKELY(ref_is_null(object))) {
        anchor_at(self, fp, ip);
        object = gc_new_instance(self, meta_unpack(ip[1].link.payload));
        OR_THROWN(!ref_is_null(object));
    }
    A = slot_of_ref(object);
    NEXT(2);
}
do_new_array: {
    const Class *cls = meta_unpack(ip[1].link.payload);
    Ref array = B.i < 0 ? REF_NULL : gc_try_new_array(self, cls, (uint32_t)B.i);
    if (UNLIKELY(ref_is_null(array))) {
        anchor_at(self, fp, ip);
        array = array_new(self, cls, B.i);
        OR_THROWN(!ref_is_null(array));
    }
    A = slot_of_ref(array);
    NEXT(2);
}
do_new_multi_array: {
    anchor_at(self, fp, ip);
    Ref array = new_multi_array(self, fp, ip);
    OR_THROWN(!ref_is_null(array));
    A = slot_of_ref(array);
    NEXT(2);
}
do_check_cast: {
    TypeSite *site = meta_unpack(ip[1].link.payload);
    if (ref_is_null(B.ref))
        site->saw_null = true;
    else if (UNLIKELY(!test_type(site, fp, CLASS_OF(heap + ref_heap_offset(B.ref)))))
        THROW(exception_throw_class_cast(self, object_class(B.ref), meta_unpack(site->cls)));
    NEXT(2);
}
do_instance_of: {
    TypeSite *site = meta_unpack(ip[1].link.payload);
    if (ref_is_null(B.ref)) {
        site->saw_null = true;
        A = SLOT_ZERO;
    } else {
        A = slot_of_int(test_type(site, fp, CLASS_OF(heap + ref_heap_offset(B.ref))));
    }
    NEXT(2);
}

    /* Monitors */

do_monitor_enter:
    (void)OBJECT();
    anchor_at(self, fp, ip);
    if (UNLIKELY(!switch_enter_monitor(self, B.ref, 0)))
        goto switched;
    NEXT(1);
do_monitor_exit:
    (void)OBJECT();
    if (UNLIKELY(!monitor_exit(self, B.ref)))
        THROW(exception_throw_bare(self, LANG(IllegalMonitorStateException)));
    NEXT(1);
do_lock_method: {
    const Code *code = frame_code(fp);
    const Method *own = code_method(code);
    fp[FRAME_LOCKED] = method_is_static(own) ? slot_of_ref(own->owner->mirror) : fp[code->locals_span];
    anchor_at(self, fp, ip);
    if (UNLIKELY(!switch_enter_monitor(self, fp[FRAME_LOCKED].ref, 0)))
        goto switched;
    NEXT(1);
}
do_note_locks: fp[FRAME_LOCK_COUNT].j = self->lock_top - self->lock_base; NEXT(1);
do_unlock_method:
    anchor_at(self, fp, ip);
    if (UNLIKELY(!frame_release_locks(self, fp)))
        goto do_unwind;
    NEXT(1);

    /* Resolution */

do_unresolved_get:
do_unresolved_put:
    ip = quicken_field(self, fp, ip);
    OR_THROWN(ip);
    DISPATCH();
do_unresolved: {
    Operation op = quicken(self, fp, ip);
    OR_THROWN(op != DO_unwind);
    goto *handlers[op];
}
CALL(unresolved): {
    Method *now;
    OR_THROWN(quicken_call(self, fp, ip, &now));
    if (!now)
        DISPATCH();
    method = now;
    goto enter;
}

    /* Calls */

CALL(static):
    method = meta_unpack(ip[1].call.target);
    ENTER();
CALL(direct):
    (void)OBJECT();
    method = meta_unpack(ip[1].call.target);
    ENTER();
CALL(special): {
    const Class *receiver = meta_unpack(CLASS_OF(OBJECT()));
    const Class *interface = class_identity(code_method(frame_code(fp))->owner);
    if (UNLIKELY(!class_itable_row(receiver, interface)))
        THROW_IN_CALL(link_throw_foreign_receiver(self, receiver, interface));
    method = meta_unpack(ip[1].call.target);
    ENTER();
}
CALL(selected): {
    Meta32 cls = CLASS_OF(OBJECT());
    TypeSite *site = meta_unpack(ip[1].call.target);
    if (LIKELY(cls == LOAD_ACQUIRE(&site->entries[0].cls))) {
        site->entries[0].count++;
        method = meta_unpack(site->entries[0].answer);
        ENTER();
    }
    if (cls == LOAD_ACQUIRE(&site->entries[1].cls)) {
        site->entries[1].count++;
        method = meta_unpack(site->entries[1].answer);
        ENTER();
    }
    if (LIKELY(type_site_is_full(site)) &&
        (!site->cls || class_itable_row(meta_unpack(cls), meta_unpack(site->cls)))) {
        type_site_count_other(site, meta_unpack(cls));
        method = class_select(meta_unpack(cls), meta_unpack(site->method));
        if (LIKELY(method))
            ENTER();
    }
    method = call_select(self, fp, ip, site, meta_unpack(cls));
    OR_THROWN(method);
    goto enter;
}
CALL(handle):
    (void)OBJECT();
    goto do_call_linked_0;
CALL(linked): {
    const LinkedCall *call = meta_unpack(ip[1].call.target);
    method = call->target;
    if (call->appendix)
        fp[ip->a + 1 - method->argument_slots] = slot_of_ref(*(Ref *)(heap + call->appendix));
    ENTER();
}

do_return: RETURN(A);
do_return_boolean: RETURN(slot_of_int(A.i & 1));
do_return_constant: RETURN(slot_of_int((int32_t)ip->immediate));
do_return_void: POP_FRAME(); DISPATCH();

    /* The ways into a method. `ip` is still the call. */

enter_unprepared:
    OR_THROWN(call_prepare(self, fp, ip, method));
enter:
    ENTER();
enter_interpreted:
    if (UNLIKELY(!LOAD_ACQUIRE(&method->code)))
        OR_THROWN(call_prepare(self, fp, ip, method));
    PUSH_CHECKED_FRAME((Code *)meta_unpack(method->code));
enter_watched: {
    EnterKind kind;
    Code *stepped;
    OR_THROWN(call_watched(self, fp, ip, method, &kind, &stepped));
    if (!stepped)
        goto *entries[kind];
    PUSH_CHECKED_FRAME(stepped);
}
check_entry:
    OR_THROWN(call_check_entry(self, fp));
    DISPATCH();
enter_leaf: {
    LeafResult result = leaves[method->intrinsic](self, &A);
    if (LIKELY(result.done))
        FINISH_CALL(result.value);
    if (method->access & ACC_NATIVE)
        goto enter_native;
}
enter_compiled: {
    /* Another thread may have dropped the code and not yet changed call_kind. Entry zero leads back
     * here, a frame deeper and past no stack check. */
    uint32_t entry = LOAD_ACQUIRE(&method->entry);
    if (UNLIKELY(!entry))
        goto enter_interpreted;
    return exit_to_compiled(&A + 1 - method->argument_slots, (Frame){fp, (uintptr_t)(ip + CALL_WORDS)},
                            method, entry, &A, method->argument_slots);
}
enter_native:
    OR_THROWN(call_native(self, fp, ip, method));
    NEXT(CALL_WORDS);
enter_failing: {
    const Class *receiver = object_class(A.ref);
    THROW_IN_CALL(link_throw_selection_error(self, receiver, method));
}
enter_object_init: {
    const Class *cls = meta_unpack(CLASS_OF(heap + ref_heap_offset(A.ref)));
    if (UNLIKELY(cls->flags & CLASS_HAS_FINALIZER))
        OR_THROWN(call_finalizable_init(self, fp, ip));
    NEXT(CALL_WORDS);
}
enter_empty:
    NEXT(CALL_WORDS);
    GETTER(8, int8_t, i)
    GETTER(32, int32_t, i)
    GETTER(64, int64_t, j)
enter_invoke_basic: {
    if (UNLIKELY(ref_is_null(A.ref)))
        THROW_IN_CALL(exception_throw_null_pointer(self));
    Ref form = OBJECT_FIELD(Ref, A.ref, vm->offsets.handle_form);
    Ref member = OBJECT_FIELD(Ref, form, vm->offsets.form_entry);
    method = meta_unpack(OBJECT_FIELD(Meta32, member, vm->offsets.member_target));
    ENTER();
}
enter_link_to:
    method = call_select_linked(self, fp, ip, method);
    OR_THROWN(method);
    ENTER();
enter_replaced:
    method = meta_unpack(method->replacement);
    ENTER();

    /* Adapters */

do_enter_from_c:
    method = fp[ADAPTER_METHOD].pointer;
    goto enter;
do_enter_from_compiled:
    method = fp[ADAPTER_METHOD].pointer;
    if (UNLIKELY(method->replacement))
        method = meta_unpack(method->replacement);
    gather_stack_arguments(fp, method);
    /* Code that sends its own call here wants it interpreted, and even a trivial method must be
     * counted, since compiled callers would rather it were compiled. */
    if (method->entry || (method->call_kind >= ENTER_EMPTY && method->call_kind <= ENTER_GETTER_64))
        goto enter_interpreted;
    ENTER();
do_leave_to_c:
    return (Exit){(uintptr_t)fp + EXIT_TO_C, fp[ADAPTER_METHOD]};
do_leave_to_compiled:
    return (Exit){(uintptr_t)fp + EXIT_RETURN_TO_COMPILED, fp[ADAPTER_METHOD]};

    /* Continuations */

enter_switch:
    switch_call(self, fp, ip, method);
    goto switched;
do_leave_continuation:
    switch_return(self, fp);
switched:
    fp = self->anchor.fp;
    ip = (Word *)self->anchor.pc;
    DISPATCH();

    /* Exceptions */

do_catch:
    ip->b = true;
    A = slot_of_ref(exception_take(self));
    NEXT(1);
do_throw:
    (void)OBJECT();
    THROW(self->exception = B.ref);
null_pointer:
    THROW(exception_throw_null_pointer(self));
bad_index:
    THROW(exception_throw_index(self, C.i, array_length(B.ref)));
division_by_zero:
    THROW(exception_throw_division_by_zero(self));
do_unwind:
    self->anchor.fp = fp[LINK_FP].pointer;
    self->anchor.pc = fp[LINK_PC].bits;
thrown: {
    Frame frame = unwind(self, thread_newest_frame(self));
    fp = frame.fp;
    ip = (Word *)frame.pc;
    if (ip->op == DO_leave_to_compiled)
        return (Exit){(uintptr_t)fp + EXIT_THROW_TO_COMPILED, SLOT_ZERO};
    DISPATCH();
}
}

/* clang-format on */
