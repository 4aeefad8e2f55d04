/* calls.c - entering methods: from C, for the first time, natively, and when they turn hot. */
#include "classfile/bytecode.h"
#include "interp/crossing.h"
#include "interp/sites.h"
#include "interp/slow_paths.h"
#include "link/resolve.h"
#include "model/events.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/leaves.h"
#include "runtime/monitors.h"
#include "runtime/reserved_stack.h"
#include "runtime/safepoint.h"
#include "runtime/thread_control.h"

/* A frame of up to this many slots is made before the stack is checked. */
enum { SMALL_FRAME = 1024 };

#define CALL_STUB(enter, leave)                                                   \
    {                                                                             \
        {{enter, ADAPTER_ARGUMENTS, 0, 0}}, {.call = {.result = ADAPTER_METHOD}}, \
        {                                                                         \
            {                                                                     \
                leave, 0, 0, 0                                                    \
            }                                                                     \
        }                                                                         \
    }

const Stubs interp_stubs = {
    .from_compiled = CALL_STUB(DO_enter_from_compiled, DO_leave_to_compiled),
    .unwind = {{DO_unwind, 0, 0, 0}},
    .from_c = CALL_STUB(DO_enter_from_c, DO_leave_to_c),
    .continuation = CALL_STUB(DO_enter_from_c, DO_leave_continuation),
};

Slot interp_call(Thread *self, Method *method, const Slot *arguments)
{
    Anchor outer = self->anchor;
    Slot *fp = (outer.fp ? outer.sp : self->java_stack_base) - LINK_SLOTS;
    if (UNLIKELY((uintptr_t)fp < self->java_stack_limit) && !reserved_stack_check(self, fp))
        return SLOT_ZERO;
    if (UNLIKELY((uintptr_t)__builtin_frame_address(0) < self->c_stack_limit)) {
        exception_throw_stack_overflow(self);
        return SLOT_ZERO;
    }
    frame_link(fp, (Frame){outer.fp, outer.pc});
    fp[ADAPTER_METHOD].pointer = method;
    for (int32_t i = 0; i < method->argument_slots; i++)
        fp[ADAPTER_ARGUMENTS - i] = arguments[i];

    self->java_calls++;
    Slot result = arch_run_java(self, fp, (uintptr_t)interp_stubs.from_c);
    self->java_calls--;
    self->anchor = outer;
    return exception_pending(self) || method->result_type == TYPE_VOID ? SLOT_ZERO : result;
}

static EnterKind getter_kind(const Code *code)
{
    switch (code->flags & CODE_GETTER ? LOAD_ACQUIRE(&code->words[0].op) : DO_unresolved_get) {
    case DO_get_8:
        return ENTER_GETTER_8;
    case DO_get_32:
        return ENTER_GETTER_32;
    case DO_get_64:
        return ENTER_GETTER_64;
    default:
        return ENTER_INTERPRETED;
    }
}

static EnterKind kind_of(const Method *method)
{
    if (method->replacement)
        return ENTER_REPLACED;
    switch (method->intrinsic) {
    case INTRINSIC_invokeBasic:
        return ENTER_INVOKE_BASIC;
    case INTRINSIC_linkToStatic ... INTRINSIC_linkToNative:
        return ENTER_LINK_TO;
    case INTRINSIC_objectInit:
        return ENTER_OBJECT_INIT;
    case INTRINSIC_enterSpecial:
    case INTRINSIC_doYield:
    case INTRINSIC_wait0:
        return ENTER_SWITCH;
    default:
        break;
    }
    if ((method->flags & METHOD_FAILS) || (method->access & ACC_ABSTRACT))
        return ENTER_FAILING;
    if (leaves[method->intrinsic])
        return ENTER_LEAF;
    if (method->access & ACC_NATIVE)
        return ENTER_NATIVE;

    const Code *code = meta_unpack(method->code);
    if (!code)
        return method->entry ? ENTER_COMPILED : ENTER_UNPREPARED;
    if (code->words[0].op == DO_return_void)
        return ENTER_EMPTY;
    EnterKind kind = getter_kind(code);
    return kind == ENTER_INTERPRETED && method->entry ? ENTER_COMPILED : kind;
}

void call_choose_kind(Method *method)
{
    static Mutex lock;
    MUTEX_GUARD(&lock);
    EnterKind kind = trace_options.step ? ENTER_WATCHED : kind_of(method);
    const Code *code = meta_unpack(method->code);
    bool is_direct =
        kind == ENTER_INTERPRETED && code->locals_span + code->stack_span <= SMALL_FRAME;
    STORE_RELEASE(&method->call_kind, kind);
    STORE_RELEASE(&method->direct_code, is_direct ? method->code : 0);
}

/* Dispatch tables hold a redefined method's identity, so that shares its replacement's entry. */
void interp_set_entry(Method *method, uint32_t entry)
{
    if (method_current(method) != method)
        return;
    STORE_RELEASE(&method->entry, entry);
    STORE_RELEASE(&method_identity(method)->entry, entry);
    call_choose_kind(method);
}

void interp_replace(Method *method, const Method *replacement)
{
    method->replacement = meta_pack(replacement);
    method->entry = 0;
    call_choose_kind(method);
}

bool call_prepare(Thread *self, Slot *fp, const Word *ip, Method *method)
{
    bool has_bytecode = !(method->access & (ACC_NATIVE | ACC_ABSTRACT)) && method->info &&
                        !(method->flags & METHOD_FAILS);
    if (has_bytecode && !code_fused(method)) {
        anchor_in_call(self, fp, ip);
        AUTO_FREE char *name = method_external_name(method);
        exception_throw(self, LANG(InternalError),
                        "'%s' has an operand stack deeper than Ibrik's limit of %d slots", name,
                        MAX_STACK_DEPTH);
        return false;
    }
    call_choose_kind(method);
    return true;
}

bool call_watched(Thread *self, Slot *fp, const Word *ip, Method *method, EnterKind *kind,
                  Code **stepped)
{
    if (!method->code && !call_prepare(self, fp, ip, method))
        return false;
    *kind = kind_of(method);
    bool is_wanted = *kind != ENTER_REPLACED &&
                     trace_call(self, (Frame){fp, (uintptr_t)(ip + CALL_WORDS)}, method);
    *stepped = is_wanted && method->code && *kind != ENTER_OBJECT_INIT ? code_plain(method) : NULL;
    return true;
}

static Method *select_checked(Thread *self, Slot *fp, const Word *ip, const Class *receiver,
                              const TypeSite *site)
{
    Method *resolved = meta_unpack(site->method);
    const Class *interface = meta_unpack(site->cls);
    bool implements = !interface || class_itable_row(receiver, interface);
    Method *selected = implements ? class_select_any(receiver, resolved) : NULL;
    /* JVMS 6.5 invokeinterface. */
    if (LIKELY(selected && (!site->by_interface || selected->access & (ACC_PUBLIC | ACC_PRIVATE))))
        return selected;
    anchor_in_call(self, fp, ip);
    if (selected)
        link_throw_not_public(self, receiver, selected);
    else
        exception_throw_not_implemented(self, receiver, implements ? resolved->owner : interface);
    return NULL;
}

Method *call_select(Thread *self, Slot *fp, const Word *ip, TypeSite *site, const Class *cls)
{
    Method *selected = select_checked(self, fp, ip, cls, site);
    if (selected)
        type_site_fill(site, code_method(frame_code(fp)), cls, meta_pack(selected));
    return selected;
}

Method *call_select_linked(Thread *self, Slot *fp, const Word *ip, const Method *link_to)
{
    const Slot *arguments = fp + ip->a;
    Ref member = arguments[1 - link_to->argument_slots].ref;
    if (link_to->intrinsic == INTRINSIC_linkToNative)
        return meta_unpack(OBJECT_FIELD(Meta32, member, vm->offsets.entry_point_target));
    Method *target = meta_unpack(OBJECT_FIELD(Meta32, member, vm->offsets.member_target));
    if (link_to->intrinsic == INTRINSIC_linkToStatic)
        return target;
    if (ref_is_null(arguments[0].ref)) {
        anchor_in_call(self, fp, ip);
        exception_throw_null_pointer(self);
        return NULL;
    }
    if (link_to->intrinsic == INTRINSIC_linkToSpecial)
        return target;
    TypeSite site = {.method = meta_pack(target),
                     .by_interface = link_to->intrinsic == INTRINSIC_linkToInterface};
    return select_checked(self, fp, ip, object_class(arguments[0].ref), &site);
}

static NOINLINE Slot call_synchronized_native(Thread *self, Method *method, Slot *arguments)
{
    const Ref *locked = method_is_static(method) ? &method->owner->mirror : &arguments[0].ref;
    monitor_enter(self, *locked);
    Slot result = jni_call_native(self, method, arguments);
    if (!monitor_exit(self, *locked))
        exception_throw_bare(self, LANG(IllegalMonitorStateException));
    return result;
}

MAY_GC static COLD Slot obey_after_native(Thread *self, const Method *method, Slot result)
{
    HANDLE_SCOPE(self);
    bool is_reference = method->result_type == TYPE_REFERENCE && !exception_pending(self);
    Handle held = handle_new(self, is_reference ? result.ref : REF_NULL);
    thread_obey_orders(self);
    return is_reference ? slot_of_ref(handle_get(held)) : result;
}

MAY_GC static inline Slot run_native(Thread *self, Slot *fp, const Word *ip, Method *method)
{
    Slot *arguments = fp + ip->a;
    anchor_native_frame(self, fp, ip, method);
    Slot result = UNLIKELY(method->access & ACC_SYNCHRONIZED)
                      ? call_synchronized_native(self, method, arguments)
                      : jni_call_native(self, method, arguments);
    return UNLIKELY(thread_has_orders(self)) ? obey_after_native(self, method, result) : result;
}

static NOINLINE Slot run_leaf_or_native(Thread *self, Slot *adapter, Method *method)
{
    LeafResult result = leaves[method->intrinsic](self, &adapter[ADAPTER_ARGUMENTS]);
    return result.done ? result.value
                       : run_native(self, adapter, interp_stubs.from_compiled, method);
}

Slot call_native_from_compiled(Thread *self, Slot *adapter)
{
    Method *method = adapter[ADAPTER_METHOD].pointer;
    gather_stack_arguments(adapter, method);
    if (method->call_kind == ENTER_LEAF)
        return run_leaf_or_native(self, adapter, method);
    return run_native(self, adapter, interp_stubs.from_compiled, method);
}

bool call_native(Thread *self, Slot *fp, const Word *ip, Method *method)
{
    Slot result = run_native(self, fp, ip, method);
    if (UNLIKELY(exception_pending(self))) {
        anchor_in_call(self, fp, ip);
        return false;
    }
    fp[ip[1].call.result] = result;
    return true;
}

/* An object becomes finalizable when Object's constructor has run (JLS 12.6.1). */
bool call_finalizable_init(Thread *self, Slot *fp, const Word *ip)
{
    HANDLE_SCOPE(self);
    anchor_in_call(self, fp, ip);
    jdk_register_finalizer(self, handle_new(self, fp[ip->a].ref));
    return !exception_pending(self);
}

bool call_check_entry(Thread *self, Slot *fp)
{
    Code *code = frame_code(fp);
    Slot *caller = fp[LINK_FP].pointer;
    const Word *call = (const Word *)fp[LINK_PC].pointer - CALL_WORDS;
    if ((uintptr_t)fp < self->java_stack_limit) {
        anchor_in_call(self, caller, call);
        if (!reserved_stack_check(self, fp))
            return false;
    }
    self->anchor = (Anchor){fp, (uintptr_t)code->words + PC_ENTRY, fp - code->stack_span};
    if (LOAD_RELAXED(&self->stack_limit) == STACK_LIMIT_POLL && !thread_poll(self)) {
        anchor_in_call(self, caller, call);
        return false;
    }
    if (code->countdown <= 0) {
        int32_t period = code_call_period(code->counted);
        code->countdown = period;
        code->counted += (uint32_t)period;
        if (!options.interpret_only)
            jit_method_is_hot(self, code_method(code));
    }
    return true;
}

/* The compiled code is called in the frame's place. It finds a locked object after the locals. */
static Exit replace_frame(Slot *fp, uint32_t entry)
{
    const Code *code = frame_code(fp);
    Frame caller = frame_caller((Frame){fp, 0});
    fp[LINK_PC] = fp[FRAME_LOCKED];
    fp[LINK_FP].pointer = fp + code->locals_span;
    return exit_to_compiled(fp, caller, code_method(code), entry, &fp[LINK_FP], 1);
}

Exit loop_check(Thread *self, Slot *fp, Word *ip)
{
    anchor_at(self, fp, ip);
    if ((LOAD_RELAXED(&self->stack_limit) == STACK_LIMIT_POLL && !thread_poll(self)) || ip->c > 0)
        return (Exit){0};
    uint32_t turns = ip[1].jump.count;
    int16_t period = code_loop_period(turns);
    ip->c = period;
    ip[1].jump.count += (uint32_t)period;
    if (options.interpret_only || (ip->op == DO_loop && ip->a))
        return (Exit){0};

    Code *code = frame_code(fp);
    Method *method = code_method(code);
    uint32_t bci = site_of_pc(code, code_pc_offset(code, self->anchor.pc))->bci;
    Instruction at = bytecode_decode(method_bytecode(method), bci);
    uint32_t entry = jit_loop_is_hot(self, method, (uint32_t)at.target, turns);
    return entry ? replace_frame(fp, entry) : (Exit){0};
}
