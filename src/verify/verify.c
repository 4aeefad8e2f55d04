#include "verify/verifier.h"

static void set_error(Verifier *verifier, ErrorKind kind, const char *format, va_list arguments)
{
    const ClassImage *image = verifier->image;
    AUTO_FREE char *reason = text_vformat(format, arguments);
    uint32_t bci = verifier->bci;
    bool is_known = verifier->marks && code_is_instruction(verifier, bci);
    error_set(verifier->error, kind, "%s (in %s.%s%s @%u%s%s)", reason, image_name(image),
              image_method_name(image, verifier->method),
              image_method_descriptor(image, verifier->method), bci, is_known ? ": " : "",
              is_known ? opcode_name(verifier->code[bci]) : "");
}

void verifier_abort(Verifier *verifier, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(verifier, kind, format, arguments);
    va_end(arguments);
    longjmp(verifier->on_error, 1);
}

void verifier_fail(Verifier *verifier, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(verifier, ERROR_VERIFY, format, arguments);
    va_end(arguments);
    longjmp(verifier->on_error, 1);
}

VType *verifier_new_slots(Verifier *verifier, size_t count)
{
    verifier_charge(verifier, count);
    if ((verifier->stored_slots += count) > MOST_STORED_SLOTS_PER_METHOD)
        verifier_fail(verifier, "Method is too large to verify");
    return ARENA_ARRAY(&verifier->method_arena, VType, count);
}

static void verify_method(Verifier *verifier, const MethodInfo *method)
{
    verifier->method = method;
    verifier->code = image_code(verifier->image, method);
    verifier->bci = 0;
    verifier->marks = NULL;
    verifier->stored_slots = 0;
    code_scan(verifier);
    effect_enter_method(verifier);
    if (verifier->is_inferring)
        infer_method(verifier);
    else
        typecheck_method(verifier);
}

/* The order decides which of several faults is reported. HotSpot's depends on where names lie in
 * its memory, but as a rule it type-checks initializers first, and infers types backwards. */
static void verify_methods(Verifier *verifier, uint32_t first, uint32_t end)
{
    /* Marking after a first allocation keeps one chunk from method to method. */
    CHECK(ARENA_NEW(&verifier->method_arena, char));
    ArenaMark start = arena_mark(&verifier->method_arena);
    for (uint32_t step = 0, count = end - first; step < 2 * count; step++) {
        uint32_t turn = verifier->is_inferring ? 2 * count - 1 - step : step;
        const MethodInfo *method = image_method(verifier->image, first + turn % count);
        bool is_initializer = *image_method_name(verifier->image, method) == '<';
        if (method->code_length > 0 && is_initializer == (turn < count)) {
            verify_method(verifier, method);
            arena_rewind(&verifier->method_arena, start);
        }
    }
}

static NOINLINE bool try_verify(Verifier *verifier, bool is_inferring, uint32_t first, uint32_t end)
{
    if (setjmp(verifier->on_error))
        return false;
    verifier->is_inferring = is_inferring;
    verify_methods(verifier, first, end);
    return true;
}

static bool verify_range(Verifier *verifier, uint32_t first, uint32_t end)
{
    uint16_t version = verifier->image->major_version;
    verifier->failure_is_final = false;
    bool verified = try_verify(verifier, version < MAJOR_VERSION_OF(6), first, end);
    /* JVMS 4.10 allows this second chance to version 50 alone. */
    if (!verified && version == MAJOR_VERSION_OF(6) && !verifier->failure_is_final) {
        verifier->error->kind = ERROR_NONE;
        verified = try_verify(verifier, true, first, end);
    }
    arena_release(&verifier->method_arena);
    return verified;
}

static void start_class(Verifier *verifier)
{
    const ClassImage *image = verifier->image;
    verifier->pool_types = ARENA_ARRAY(&verifier->class_arena, PoolType, image->pool_count);
    const VerifyHost *host = verifier->host;
    verifier->current_class =
        vtype_of_name(verifier, host->describe(host->context, host->current).name);
    verifier->names.items[vtype_detail(verifier->current_class)].loaded = host->current;
    verifier->object = vtype_of_name(verifier, "java/lang/Object");
    verifier->throwable = vtype_of_name(verifier, "java/lang/Throwable");
}

bool verify_class(const ClassImage *image, const VerifyHost *host, Error *error)
{
    Verifier verifier = {.image = image, .host = host, .error = error};
    start_class(&verifier);
    bool verified = verify_range(&verifier, 0, image->method_count);
    arena_release(&verifier.class_arena);
    return verified;
}

/* ---- With a watcher ---- */

static const char *name_slot(Verifier *verifier, VType type)
{
    switch (vtype_kind(type)) {
    case VT_INT:
        return "int";
    case VT_SECOND_HALF:
        return "-";
    case VT_UNINITIALIZED:
    case VT_RETURN_ADDRESS: {
        AUTO_FREE char *name =
            text_format("%s(%u)", vtype_describe(verifier, type), vtype_detail(type));
        return arena_strdup(&verifier->class_arena, name);
    }
    default:
        return vtype_describe(verifier, type);
    }
}

static VerifySlots name_slots(Verifier *verifier, const VType *types, uint32_t count)
{
    VerifySlots slots = {ARENA_ARRAY(&verifier->class_arena, const char *, count), count};
    for (uint32_t i = 0; i < count; i++)
        slots.names[i] = name_slot(verifier, types[i]);
    return slots;
}

void verifier_show_frame(Verifier *verifier)
{
    const Frame *frame = &verifier->frame;
    verifier_charge(verifier, frame->local_count);
    uint32_t local_count = frame->local_count;
    while (local_count > 0 && frame->locals[local_count - 1] == VT_TOP)
        local_count--;
    ArenaMark mark = arena_mark(&verifier->class_arena);
    VerifySlots locals = name_slots(verifier, frame->locals, local_count);
    VerifySlots stack = name_slots(verifier, frame->stack, frame->stack_size);
    const VerifyWatcher *watcher = verifier->watcher;
    bool goes_on =
        watcher->reached(watcher->context, verifier->method, verifier->bci, locals, stack);
    arena_rewind(&verifier->class_arena, mark);
    if (!goes_on)
        verifier_fail(verifier, "The frames are too many to show");
}

void verify_watched(const ClassImage *image, const VerifyHost *host, const VerifyWatcher *watcher)
{
    Error error;
    Verifier verifier = {.image = image, .host = host, .watcher = watcher, .error = &error};
    start_class(&verifier);
    for (uint32_t i = 0; i < image->method_count; i++)
        if (!verify_range(&verifier, i, i + 1))
            watcher->failed(watcher->context, image_method(image, i), &error);
    arena_release(&verifier.class_arena);
}
