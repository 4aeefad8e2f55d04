/* signals.c - signals that Java handles, and SIGQUIT.
 *
 * A handler only counts the signal and wakes a listener, which is a bare OS thread until the first
 * signal comes. Only then does it join the VM as "Signal Dispatcher".
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/os.h"
#include "jdk/natives.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/state.h"

/* What jdk.internal.misc.Signal passes and expects in place of a handler's address. */
#define HANDLER_REFUSED ((void *)-1)
#define HANDLER_JAVA ((void *)2)

#define LISTENER_STACK_SIZE MB

/* A run that ends sooner never pays for being listed by jps. */
enum { ANNOUNCE_AFTER_MS = 100 };
enum { BOOT_POLL_MICROSECONDS = 1000 };

KNOWN_METHOD(signal_dispatch, "jdk/internal/misc/Signal", "dispatch", "(I)V");

static uint32_t pending[NSIG];
static uint32_t arrivals;

static void on_signal(int signal)
{
    int saved_errno = errno;
    FETCH_ADD(&pending[signal], 1);
    FETCH_ADD(&arrivals, 1);
    futex_wake(&arrivals, 1);
    errno = saved_errno;
}

/* Returns the earlier handler, or SIG_ERR. */
static sighandler_t install(int signal, sighandler_t handler)
{
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = SA_RESTART}, earlier;
    return sigaction(signal, &wanted, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

/* ---- The listener ---- */

MAY_GC static void dispatch_pending(Thread *self)
{
    for (int signal = 1; signal < NSIG; signal++) {
        for (uint32_t count = EXCHANGE(&pending[signal], 0); count > 0; count--) {
            if (signal == SIGQUIT)
                service_quit_signalled(self);
            else
                call_java(self, known_method(self, &signal_dispatch), signal);
            exception_describe(self);
        }
    }
}

static uint32_t await_arrival(uint32_t seen)
{
    uint32_t now;
    while ((now = LOAD_ACQUIRE(&arrivals)) == seen)
        futex_wait(&arrivals, seen, NO_DEADLINE);
    return now;
}

/* Returns NULL if there is no memory for it; the next signal then tries again. */
static Thread *join_vm(void)
{
    while (!LOAD_ACQUIRE(&vm->booted))
        usleep(BOOT_POLL_MICROSECONDS);
    Thread *self = thread_attach();
    if (!self || jdk_thread_attach(self, "Signal Dispatcher", jdk_system_thread_group(), true))
        return self;
    thread_detach(self);
    return NULL;
}

static const int own_signals[] = {SIGQUIT, SIGHUP, SIGINT, SIGTERM};
static bool are_shut_out;

static void mask_own_signals(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(own_signals); i++)
        sigaddset(&set, own_signals[i]);
    pthread_sigmask(how, &set, NULL);
}

void signals_shut_out(void)
{
    are_shut_out = true;
    mask_own_signals(SIG_BLOCK);
    for (size_t i = 0; i < COUNT_OF(own_signals); i++)
        signal(own_signals[i], SIG_DFL);
}

static _Noreturn void *listen_for_signals(UNUSED void *argument)
{
    /* A process inherits its parent's mask, and HotSpot's threads block SIGQUIT. */
    if (!options.reduce_signals && !are_shut_out)
        mask_own_signals(SIG_UNBLOCK);
    futex_wait(&arrivals, 0, deadline_after(ANNOUNCE_AFTER_MS, NS_PER_MS));
    service_announce();

    Thread *self = NULL;
    for (uint32_t seen = 0;;) {
        seen = await_arrival(seen);
        if (self)
            thread_leave_safe(self);
        else if (!(self = join_vm()))
            continue;
        dispatch_pending(self);
        thread_enter_safe(self);
    }
}

static bool ensure_listener(void)
{
    static Mutex lock;
    static bool started;
    MUTEX_GUARD(&lock);
    if (started)
        return true;

    if (!options.reduce_signals)
        install(SIGQUIT, on_signal);
    started = os_start_thread(listen_for_signals, NULL, LISTENER_STACK_SIZE);
    return started;
}

/* ---- Registering ---- */

static bool is_reserved(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGQUIT;
}

static bool is_shutdown_signal(int signal)
{
    return signal == SIGHUP || signal == SIGINT || signal == SIGTERM;
}

static bool is_ignored(int signal)
{
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 && current.sa_handler == SIG_IGN;
}

/* A shutdown signal that the process was started ignoring, as under nohup, stays ignored. */
static void *set_handler(int signal, void *handler)
{
    if (is_shutdown_signal(signal) && options.reduce_signals)
        return HANDLER_REFUSED;
    if (is_shutdown_signal(signal) && is_ignored(signal))
        return SIG_IGN;
    if (handler == HANDLER_JAVA && !ensure_listener())
        return HANDLER_REFUSED;
    sighandler_t wanted = handler == HANDLER_JAVA ? on_signal : (sighandler_t)handler;
    sighandler_t earlier = install(signal, wanted);
    if (earlier == SIG_ERR)
        return HANDLER_REFUSED;
    return earlier == on_signal ? HANDLER_JAVA : (void *)earlier;
}

static uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

JVM_EXPORT void *JVM_RegisterSignal(jint signal, void *handler)
{
    if (signal <= 0 || signal >= NSIG || is_reserved(signal))
        return HANDLER_REFUSED;
    /* Signal.handle is synchronized. */
    if (handler == HANDLER_JAVA)
        vm->runtime->java_signals |= signal_bit(signal);
    else
        vm->runtime->java_signals &= ~signal_bit(signal);
    return set_handler(signal, handler);
}

void signals_restore(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        if (vm->runtime->java_signals & signal_bit(signal))
            set_handler(signal, HANDLER_JAVA);
    }
}

JVM_EXPORT jboolean JVM_RaiseSignal(jint signal)
{
    if ((is_shutdown_signal(signal) || signal == SIGQUIT) &&
        (options.reduce_signals || is_ignored(signal)))
        return JNI_FALSE;
    return raise(signal) == 0;
}

#define NAMED(name)      \
    {                    \
#name, SIG##name \
    }

/* The name comes with or without "SIG". Returns -1 for an unknown one. */
JVM_EXPORT jint JVM_FindSignal(const char *name)
{
    static const struct {
        char name[7];
        uint8_t number;
    } signals[] = {
        NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),    NAMED(TRAP),   NAMED(ABRT),
        NAMED(IOT),  NAMED(BUS),  NAMED(FPE),  NAMED(KILL),   NAMED(USR1),   NAMED(SEGV),
        NAMED(USR2), NAMED(PIPE), NAMED(ALRM), NAMED(TERM),   NAMED(STKFLT), NAMED(CHLD),
        NAMED(CLD),  NAMED(CONT), NAMED(STOP), NAMED(TSTP),   NAMED(TTIN),   NAMED(TTOU),
        NAMED(URG),  NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF),   NAMED(WINCH),
        NAMED(IO),   NAMED(POLL), NAMED(PWR),  NAMED(SYS),
    };
    if (starts_with(name, "SIG"))
        name += strlen("SIG");
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (strcmp(name, signals[i].name) == 0)
            return signals[i].number;
    }
    return -1;
}
