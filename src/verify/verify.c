#include "verify/verifier.h"

static void set_error(Verifier *verifier, ErrorKind kind, const char *format, va_list arguments)
{
    const ClassImage *image = verifier->image;
    AUTO_FREE char *reason = text_vformat(format, arguments);
    error_set(verifier->error, kind, "%s (in %s.%s%s at offset %u)", reason, image_name(image),
              image_method_name(image, verifier->method),
              image_method_descriptor(image, verifier->method), verifier->bci);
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
    verifier->stored_slots = 0;
    code_scan(verifier);
    effect_enter_method(verifier);
    if (verifier->is_inferring)
        infer_method(verifier);
    else
        typecheck_method(verifier);
}

static void verify_methods(Verifier *verifier)
{
    /* Marking after a first allocation keeps one chunk from method to method. */
    CHECK(ARENA_NEW(&verifier->method_arena, char));
    ArenaMark start = arena_mark(&verifier->method_arena);
    for (uint32_t i = 0; i < verifier->image->method_count; i++) {
        const MethodInfo *method = image_method(verifier->image, i);
        if (method->code_length > 0) {
            verify_method(verifier, method);
            arena_rewind(&verifier->method_arena, start);
        }
    }
}

static NOINLINE bool try_verify(Verifier *verifier, bool is_inferring)
{
    if (setjmp(verifier->on_error))
        return false;
    verifier->is_inferring = is_inferring;
    verify_methods(verifier);
    return true;
}

bool verify_class(const ClassImage *image, const VerifyHost *host, Error *error)
{
    Verifier verifier = {.image = image, .host = host, .error = error};
    verifier.pool_types = ARENA_ARRAY(&verifier.class_arena, PoolType, image->pool_count);
    verifier.current_class = vtype_of_name(&verifier, image_name(image));
    verifier.names.items[vtype_detail(verifier.current_class)].loaded = host->current;
    verifier.object = vtype_of_name(&verifier, "java/lang/Object");
    verifier.throwable = vtype_of_name(&verifier, "java/lang/Throwable");

    bool verified = try_verify(&verifier, image->major_version < MAJOR_VERSION_OF(6));
    /* JVMS 4.10 allows this second chance to version 50 alone. */
    if (!verified && image->major_version == MAJOR_VERSION_OF(6) && !verifier.failure_is_final) {
        error->kind = ERROR_NONE;
        verified = try_verify(&verifier, true);
    }
    arena_release(&verifier.method_arena);
    arena_release(&verifier.class_arena);
    return verified;
}
