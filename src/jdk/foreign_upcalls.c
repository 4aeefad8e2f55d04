#include "jdk/foreign_upcalls.h"

#include <pthread.h>

#include "jdk/natives.h"
#include "jni/java_vm.h"
#include "runtime/exceptions.h"
#include "runtime/threads.h"

static pthread_key_t attached_key;

static void detach(void *argument)
{
    JavaVM *java_vm = argument;
    (*java_vm)->DetachCurrentThread(java_vm);
}

static void create_attached_key(void)
{
    CHECK(pthread_key_create(&attached_key, detach) == 0);
}

static COLD Thread *attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_attached_key);
    JavaVM *java_vm = jni_java_vm();
    void *env;
    if ((*java_vm)->AttachCurrentThreadAsDaemon(java_vm, &env, NULL) != JNI_OK)
        fatal("could not attach a thread for an upcall");
    pthread_setspecific(attached_key, java_vm);
    return jni_thread(env);
}

MAY_GC static void call_target(Thread *self, const Upcall *upcall, ForeignRegisters *registers)
{
    HANDLE_SCOPE(self);
    Handle of_jni_caller = handle_new(self, exception_take(self));
    upcall->call(self, upcall, registers);
    if (UNLIKELY(exception_pending(self))) {
        exception_describe(self);
        fatal("an upcall has thrown an exception, which C code cannot catch");
    }
    self->exception = handle_get(of_jni_caller);
}

static void run(const ForeignUpcall *entry, ForeignRegisters *registers)
{
    Thread *self = LIKELY(thread_is_attached()) ? thread_current() : attach();
    if (UNLIKELY(self->state == THREAD_RUNNING))
        fatal("an upcall was made from a function that was linked as critical");
    thread_leave_safe(self);
    call_target(self, (const Upcall *)entry, registers);
    thread_enter_safe(self);
}

static void upcall_free(Upcall *upcall)
{
    handle_table_remove(HANDLES_GLOBAL, upcall->target);
    free(upcall);
}

Slot upcall_publish(Thread *self, Upcall *upcall, Ref target)
{
    upcall->entry.run = run;
    upcall->target = handle_table_add(HANDLES_GLOBAL, target);
    void *function = foreign_upcall_new(&upcall->entry);
    if (!function) {
        upcall_free(upcall);
        exception_throw_out_of_memory(self, "Failed to allocate upcall stub");
    }
    return (Slot){.pointer = function};
}

VM_NATIVE(free_upcall_stub, FOREIGN_ABI(UpcallStubs), "freeUpcallStub0", "(J)Z")
{
    upcall_free((Upcall *)foreign_upcall_free(ARG(0).pointer));
    return slot_of_int(true);
}
