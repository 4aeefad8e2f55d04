#include "runtime/exceptions.h"

#include <unistd.h>

#include "gc/allocate.h"
#include "runtime/backtrace.h"
#include "runtime/call.h"
#include "runtime/stack_walk.h"
#include "runtime/state.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

/* Making an exception loads classes and runs Java, either of which may throw in turn. */
enum { MAX_THROW_DEPTH = 16, MAX_PRINTED_CAUSES = 16 };

enum { OUT_OF_MEMORY_STATUS = 3 }; /* HotSpot's, under -XX:+ExitOnOutOfMemoryError */

KNOWN_FIELD(throwable_message, LANG(Throwable), "detailMessage");
KNOWN_FIELD(throwable_cause, LANG(Throwable), "cause");
KNOWN_FIELD(thread_name, LANG(Thread), "name");
KNOWN_METHOD(print_stack_trace, LANG(Throwable), "printStackTrace", "()V");

static void set_pending(Thread *self, Ref exception)
{
    if (!ref_is_null(exception))
        self->exception = exception;
}

/* ---- Errors made without running Java ---- */

/* Throwable's methods accept the fields that its constructor has not set. */
MAY_GC static Ref error_new(Thread *self, const Class *cls, const char *message)
{
    HANDLE_SCOPE(self);
    Handle error = handle_new(self, gc_new_instance(self, cls));
    if (exception_pending(self))
        return REF_NULL;
    if (message) {
        Ref text = string_from_text(self, message);
        if (ref_is_null(text))
            return REF_NULL;
        known_set_ref(handle_get(error), &throwable_message, text);
    }
    backtrace_fill(self, error);
    return handle_get(error);
}

MAY_GC static Class *initialized_boot_class(Thread *self, const char *name)
{
    Class *cls = link_boot_class(self, name);
    return cls && class_ensure_initialized(self, cls) ? cls : NULL;
}

bool exceptions_prepare(Thread *self)
{
    RuntimeState *state = vm->runtime;
    Class *out_of_memory = initialized_boot_class(self, LANG(OutOfMemoryError));
    Ref spare = out_of_memory ? error_new(self, out_of_memory, "Java heap space") : REF_NULL;
    if (ref_is_null(spare))
        return false;
    state->spare_out_of_memory = handle_table_add(HANDLES_GLOBAL, spare);
    state->out_of_memory_class = out_of_memory;
    state->stack_overflow_class = initialized_boot_class(self, LANG(StackOverflowError));
    return state->stack_overflow_class != NULL;
}

/* The heap or stack that the options allow is too small to boot in. */
static _Noreturn void fail_boot(const char *error, const char *message)
{
    fprintf(stderr, "Error occurred during initialization of VM\n%s: %s\n", error, message);
    _exit(EXIT_FAILURE);
}

void exception_throw_out_of_memory(Thread *self, const char *message)
{
    const RuntimeState *state = vm->runtime;
    if (!state->out_of_memory_class)
        fail_boot("java.lang.OutOfMemoryError", message);
    service_out_of_memory(self, message);
    if (options.exit_on_out_of_memory) {
        dprintf(STDOUT_FILENO, "Terminating due to java.lang.OutOfMemoryError: %s\n", message);
        _exit(OUT_OF_MEMORY_STATUS);
    }
    if (self->out_of_memory) {
        self->exception = handle_get(state->spare_out_of_memory);
        return;
    }

    /* There is often room for a small object, and then the error has a stack trace. */
    exception_take(self);
    self->out_of_memory = true;
    set_pending(self, error_new(self, state->out_of_memory_class, message));
    self->out_of_memory = false;
}

void exception_throw_stack_overflow(Thread *self)
{
    const Class *cls = vm->runtime->stack_overflow_class;
    if (!cls)
        fail_boot("java.lang.StackOverflowError", "the stack is too small");
    exception_take(self);
    set_pending(self, error_new(self, cls, NULL));
}

/* ---- Exceptions made by their constructors ---- */

MAY_GC static Ref construct(Thread *self, Class *cls, const char *descriptor, Handle argument)
{
    Method *constructor = class_declared_method(cls, "<init>", descriptor);
    if (!constructor)
        exception_throw(self, LANG(NoSuchMethodError), "%s.<init>%s", cls->name, descriptor);
    return call_new(self, constructor, argument);
}

MAY_GC static Ref exception_new(Thread *self, Class *cls, const char *message, Handle cause)
{
    static const char from_cause[] = "(Ljava/lang/Throwable;)V";
    bool has_cause = !ref_is_null(handle_get(cause));
    if (has_cause && !message && class_declared_method(cls, "<init>", from_cause))
        return construct(self, cls, from_cause, cause);

    HANDLE_SCOPE(self);
    Handle text = message ? handle_new(self, string_from_text(self, message)) : HANDLE_NULL;
    if (exception_pending(self))
        return REF_NULL;
    Ref exception = construct(self, cls, message ? "(Ljava/lang/String;)V" : "()V", text);
    if (has_cause && !ref_is_null(exception))
        known_set_ref(exception, &throwable_cause, handle_get(cause));
    return exception;
}

/* Throws `cls`, or the boot class of that name if it is NULL. */
MAY_GC static void throw_instance(Thread *self, Class *cls, const char *class_name,
                                  const char *message, Handle cause)
{
    exception_take(self);
    if (self->throw_depth == MAX_THROW_DEPTH) {
        if (!vm->runtime->stack_overflow_class)
            fail_boot(class_name, message ? message : "it cannot be made");
        exception_throw_stack_overflow(self);
        return;
    }
    self->throw_depth++;
    if (cls || (cls = link_boot_class(self, class_name)))
        set_pending(self, thread_can_run_java(self) ? exception_new(self, cls, message, cause)
                                                    : error_new(self, cls, message));
    self->throw_depth--;
}

void exception_throw_new(Thread *self, Class *cls, const char *message)
{
    throw_instance(self, cls, cls->name, message, HANDLE_NULL);
}

void exception_throw(Thread *self, const char *class_name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    throw_instance(self, NULL, class_name, message, HANDLE_NULL);
}

void exception_throw_bare(Thread *self, const char *class_name)
{
    throw_instance(self, NULL, class_name, NULL, HANDLE_NULL);
}

void exception_throw_about(Thread *self, const char *class_name, const Class *subject)
{
    AUTO_FREE char *name = class_external_name(subject);
    throw_instance(self, NULL, class_name, name, HANDLE_NULL);
}

void exception_wrap(Thread *self, const char *class_name, const char *message)
{
    HANDLE_SCOPE(self);
    throw_instance(self, NULL, class_name, message, handle_new(self, self->exception));
}

bool exception_pending_is(const Thread *self, const char *class_name)
{
    return exception_pending(self) && class_extends_boot(object_class(self->exception), class_name);
}

char *exception_message(Ref throwable)
{
    return string_to_text(KNOWN(Ref, throwable, throwable_message));
}

/* A Throwable is its own cause until it is given one. */
Ref exception_cause(Ref throwable)
{
    Ref cause = KNOWN(Ref, throwable, throwable_cause);
    return ref_equals(cause, throwable) ? REF_NULL : cause;
}

/* ---- What instructions throw ---- */

void exception_throw_null_pointer(Thread *self)
{
    exception_throw_bare(self, LANG(NullPointerException));
}

void exception_throw_index(Thread *self, int32_t index, int32_t length)
{
    exception_throw(self, LANG(ArrayIndexOutOfBoundsException),
                    "Index %d out of bounds for length %d", index, length);
}

void exception_throw_division_by_zero(Thread *self)
{
    exception_throw(self, LANG(ArithmeticException), "/ by zero");
}

void exception_throw_negative_size(Thread *self, int32_t length)
{
    exception_throw(self, LANG(NegativeArraySizeException), "%d", length);
}

void exception_throw_array_store(Thread *self, const Class *value)
{
    exception_throw_about(self, LANG(ArrayStoreException), value);
}

void exception_throw_class_cast(Thread *self, const Class *from, const Class *to)
{
    AUTO_FREE char *from_name = class_external_name(from);
    AUTO_FREE char *to_name = class_external_name(to);
    AUTO_FREE char *places = loader_describe_pair(from, to);
    exception_throw(self, LANG(ClassCastException), "class %s cannot be cast to class %s (%s)",
                    from_name, to_name, places);
}

void exception_throw_not_implemented(Thread *self, const Class *receiver, const Class *interface)
{
    AUTO_FREE char *name = class_external_name(receiver);
    AUTO_FREE char *interface_name = class_external_name(interface);
    exception_throw(self, LANG(IncompatibleClassChangeError),
                    "Class %s does not implement the requested interface %s", name, interface_name);
}

/* ---- Printing ---- */

static void print_string(const char *before, Ref string, const char *after)
{
    if (ref_is_null(string))
        return;
    AUTO_FREE char *text = string_to_text(string);
    dprintf(STDERR_FILENO, "%s%s%s", before, text, after);
}

static void print_without_java(Ref exception)
{
    for (int count = 0; count < MAX_PRINTED_CAUSES && !ref_is_null(exception); count++) {
        AUTO_FREE char *name = class_external_name(object_class(exception));
        dprintf(STDERR_FILENO, "%s%s", count ? "Caused by: " : "", name);
        print_string(": ", KNOWN(Ref, exception, throwable_message), "");
        dprintf(STDERR_FILENO, "\n");

        Ref backtrace = backtrace_of(exception);
        for (int32_t i = 0; i < backtrace_depth(backtrace); i++)
            activation_print(STDERR_FILENO, backtrace_at(backtrace, i));

        exception = exception_cause(exception);
    }
}

void exception_describe(Thread *self)
{
    if (!exception_pending(self))
        return;
    HANDLE_SCOPE(self);
    Handle exception = handle_new(self, exception_take(self));
    if (vm->booted && !ref_is_null(self->object)) {
        print_string("Exception in thread \"", KNOWN(Ref, self->object, thread_name), "\" ");
        call_virtual(self, known_method(self, &print_stack_trace), exception);
        if (ref_is_null(exception_take(self)))
            return;
    }
    print_without_java(handle_get(exception));
}
