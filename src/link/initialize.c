/* Initialization (JVMS 5.5).
 *
 *     LINKED --claimed by one thread--> INITIALIZING --> INITIALIZED or ERRONEOUS
 *
 * One lock stands for every class's own. It is held only to change a state or to wait for a change.
 */
#include "link/initialize.h"

#include "gc/allocate.h"
#include "link/state.h"
#include "model/events.h"
#include "runtime/backtrace.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

KNOWN_FIELD(thread_name, "java/lang/Thread", "name");
KNOWN_METHOD(new_initializer_error, "java/lang/ExceptionInInitializerError", "<init>",
             "(Ljava/lang/String;)V");

static Mutex lock;
static Condition finished;
static uint32_t waiting;

static void await_initializer(Thread *self, const Class *cls)
{
    self->awaited_class = cls;
    thread_enter_safe(self);
    mutex_lock(&lock);
    waiting++;
    while (cls->state == CLASS_INITIALIZING)
        condition_wait(&finished, &lock);
    waiting--;
    mutex_unlock(&lock);
    thread_leave_safe(self);
    self->awaited_class = NULL;
}

static bool claim(Thread *self, Class *cls)
{
    MUTEX_GUARD(&lock);
    if (cls->state != CLASS_LINKED)
        return false;
    STORE_RELAXED(&cls->initializer, self);
    STORE_RELEASE(&cls->state, CLASS_INITIALIZING);
    return true;
}

static void finish(Class *cls, ClassState state)
{
    MUTEX_GUARD(&lock);
    STORE_RELEASE(&cls->state, state);
    STORE_RELAXED(&cls->initializer, NULL);
    if (waiting)
        condition_broadcast(&finished);
}

/* Step 6. As in HotSpot, a static field need not be final to take its ConstantValue. */
static bool assign_constants(Thread *self, Class *cls)
{
    const ClassImage *image = cls->image;
    for (uint32_t i = 0; i < image->field_count; i++) {
        uint16_t index = image_field(image, i)->constant_value;
        if (!index)
            continue;
        const Field *field = &cls->fields[i];
        Slot value;
        if (field->type == TYPE_REFERENCE)
            value = slot_of_ref(string_intern_text(self, image_string(image, index)));
        else if (type_slots(field->type) == 2)
            value = slot_of_long(image_long(image, index));
        else
            value = slot_of_int(image_int(image, index));
        if (exception_pending(self))
            return false;
        value_store(ref_address(cls->mirror) + field->offset, field->type, value);
    }
    return true;
}

static bool needs_default_interface(const Class *cls)
{
    ITABLE_FOR_EACH(row, cls) {
        const Class *interface = meta_unpack(row->interface);
        if ((interface->flags & CLASS_HAS_DEFAULTS) && !class_is_initialized(interface))
            return true;
    }
    return false;
}

typedef VECTOR(const Class *) Visited;

static bool visit_once(Visited *visited, const Class *interface)
{
    VECTOR_FOR_EACH(seen, visited)
        if (*seen == interface)
            return false;
    VECTOR_PUSH(visited, interface);
    return true;
}

/* Step 7: the superinterfaces that have default methods, each after its own. */
static bool initialize_interfaces(Thread *self, const Class *cls, Visited *visited)
{
    for (uint32_t i = 0; i < cls->interface_count; i++) {
        Class *interface = cls->interfaces[i];
        if (!needs_default_interface(interface) || !visit_once(visited, interface))
            continue;
        if (!link_check_stack(self) || !initialize_interfaces(self, interface, visited))
            return false;
        if ((interface->flags & CLASS_HAS_DEFAULTS) && !class_ensure_initialized(self, interface))
            return false;
    }
    return true;
}

static bool initialize_supertypes(Thread *self, const Class *cls)
{
    if (class_is_interface(cls) || !cls->super)
        return true;
    Visited visited = {0};
    bool done =
        class_ensure_initialized(self, cls->super) && initialize_interfaces(self, cls, &visited);
    VECTOR_FREE(&visited);
    return done;
}

static char *describe_failure(const Thread *self, Ref thrown)
{
    CLASS_NAME(name, object_class(thrown));
    Ref thread = ref_is_null(self->current) ? REF_NULL : KNOWN(Ref, self->current, thread_name);
    AUTO_FREE char *message = exception_message(thrown);
    AUTO_FREE char *where = string_to_text(thread);
    return text_format("Exception %s%s%s [in thread \"%s\"]", name, message ? ": " : "",
                       message ? message : "", where ? where : "main");
}

/* Keeps a summary of the pending exception for later uses of the class, if there is room to. */
static COLD void remember_failure(Thread *self, Class *cls)
{
    HANDLE_SCOPE(self);
    Handle thrown = handle_new(self, exception_take(self));
    AUTO_FREE char *text = describe_failure(self, handle_get(thrown));
    Handle message = handle_new(self, string_from_text(self, text));
    Method *create = exception_pending(self) ? NULL : known_method(self, &new_initializer_error);
    Ref error = create ? call_new(self, create, message) : REF_NULL;
    if (!ref_is_null(error)) {
        backtrace_share(error, handle_get(thrown));
        cls->initialization_error = cell_new(self, cls, handle_new(self, error));
    }
    self->exception = handle_get(thrown);
}

static COLD bool fail_erroneous(Thread *self, const Class *cls)
{
    CLASS_NAME(name, cls);
    AUTO_FREE char *message = text_format("Could not initialize class %s", name);
    if (cls->initialization_error) {
        self->exception = *cell_slot(cls->initialization_error);
        exception_wrap(self, LANG(NoClassDefFoundError), message);
    } else {
        exception_throw(self, LANG(NoClassDefFoundError), "%s", message);
    }
    return false;
}

static void clear_statics(const Class *cls)
{
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
        if (field->access & ACC_STATIC)
            value_store(ref_address(cls->mirror) + field->offset, field->type, SLOT_ZERO);
    }
}

/* Asks as the library's privileged code does, with no security check. */
MAY_GC static bool is_property_unset(Thread *self, const char *name)
{
    KNOWN_FIELD(properties, LANG(System), "props");
    KNOWN_METHOD(get, "java/util/Properties", "getProperty",
                 "(Ljava/lang/String;)Ljava/lang/String;");
    HANDLE_SCOPE(self);
    Handle key = handle_new(self, string_intern_text(self, name));
    Method *method = exception_pending(self) ? NULL : known_method(self, &get);
    Handle table = {&KNOWN(Ref, link_loaded_boot_class(properties.owner)->mirror, properties)};
    return method && ref_is_null(call_virtual(self, method, table, key).ref);
}

/* Steps 6 to 9. */
static bool assign_statics(Thread *self, Class *cls)
{
    if (UNLIKELY(cls == vm->link->suspended)) {
        if (is_property_unset(self, vm->link->suspended_property) || exception_pending(self))
            return !exception_pending(self);
        clear_statics(cls);
    }
    if (!assign_constants(self, cls) || !initialize_supertypes(self, cls))
        return false;
    Method *initializer = class_declared_method(cls, "<clinit>", "()V");
    if (initializer && method_is_static(initializer))
        interp_call(self, initializer, &SLOT_ZERO);
    return !exception_pending(self);
}

static bool run_initializer(Thread *self, Class *cls)
{
    EVENT_SPAN(EVENT_INITIALIZE, cls, NULL);
    if (assign_statics(self, cls)) {
        finish(cls, CLASS_INITIALIZED);
        return true;
    }
    remember_failure(self, cls);
    finish(cls, CLASS_ERRONEOUS);
    if (!exception_pending_is(self, LANG(Error)))
        exception_wrap(self, LANG(ExceptionInInitializerError), NULL);
    return false;
}

bool link_initialize(Thread *self, Class *cls)
{
    if (class_is_initialized(cls) || LOAD_RELAXED(&cls->initializer) == self)
        return true;
    if (!link_check_stack(self) || !link_class(self, cls))
        return false;
    if (claim(self, cls))
        return run_initializer(self, cls);
    if (LOAD_ACQUIRE(&cls->state) == CLASS_INITIALIZING)
        await_initializer(self, cls);
    return class_is_initialized(cls) || fail_erroneous(self, cls);
}

bool link_initialize_provisionally(Thread *self, Class *cls, bool runs_initializer)
{
    if (!link_class(self, cls))
        return false;
    CHECK(claim(self, cls));
    return !runs_initializer || assign_statics(self, cls);
}

void link_undo_initialization(Class *cls)
{
    clear_statics(cls);
    finish(cls, CLASS_LINKED);
}

void link_suspend_initialization(Class *cls, const char *property)
{
    vm->link->suspended = cls;
    vm->link->suspended_property = loader_copy_text(vm->boot_loader, property);
    finish(cls, CLASS_LINKED);
}
