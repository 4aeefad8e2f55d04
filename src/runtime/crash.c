#include "runtime/crash.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/raw_access.h"
#include "runtime/stack_walk.h"
#include "runtime/threads.h"

enum { REPORTED_FRAMES = 64 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

typedef struct {
    int signal;
    const siginfo_t *info;
    Frame frame; /* where it happened, if known */
} Fault;

/* The report reads what may be broken, so a second fault abandons one section and no more. */
static pid_t reporter;
static sigjmp_buf section_failed;

static Frame faulting_frame(UNUSED const ucontext_t *context)
{
#if defined(__x86_64__)
    const greg_t *registers = context->uc_mcontext.gregs;
    return (Frame){(Slot *)registers[REG_RBP], (uintptr_t)registers[REG_RIP]};
#else
    return (Frame){0};
#endif
}

static void report_cause(const Fault *fault)
{
    dprintf(STDERR_FILENO, "\nIbrik " IBRIK_VERSION " has crashed: %s", strsignal(fault->signal));
    if (fault->info->si_code > 0)
        dprintf(STDERR_FILENO, " at address %p", fault->info->si_addr);

    uintptr_t pc = fault->frame.pc;
    Dl_info library;
    if (pc_is_in_code_cache(pc))
        dprintf(STDERR_FILENO, ", in compiled code at offset %#zx",
                (size_t)(pc - (uintptr_t)(heap_base + CODE_CACHE_FROM_HEAP)));
    else if (dladdr((void *)pc, &library))
        dprintf(STDERR_FILENO, ", in %s+%#zx", library.dli_fname,
                (size_t)(pc - (uintptr_t)library.dli_fbase));
    dprintf(STDERR_FILENO, "\n");

    if (fault->signal == SIGBUS && fault->info->si_code == BUS_ADRERR)
        dprintf(STDERR_FILENO,
                "A mapped file was truncated, or could not be read, while in use.\n");
}

static void print_activations(StackWalk walk)
{
    for (int count = 0; count < REPORTED_FRAMES && stack_walk_next(&walk); count++)
        activation_print(STDERR_FILENO, walk.at);
}

static void report_compiled_frames(const Fault *fault)
{
    if (!pc_is_in_code_cache(fault->frame.pc))
        return;
    dprintf(STDERR_FILENO, "Callers of the compiled code:\n");
    print_activations((StackWalk){.frame = frame_caller(fault->frame)});
}

static void report_java_stack(const Fault *fault)
{
    const Thread *self = thread_current();
    if (!self || pc_is_in_code_cache(fault->frame.pc))
        return;
    dprintf(STDERR_FILENO, "Java stack, when it last called the VM or native code:\n");
    print_activations(stack_walk(self));
}

static void report_c_stack(UNUSED const Fault *fault)
{
    void *addresses[REPORTED_FRAMES];
    dprintf(STDERR_FILENO, "C stack:\n");
    backtrace_symbols_fd(addresses, backtrace(addresses, REPORTED_FRAMES), STDERR_FILENO);
}

static void report_section(void (*section)(const Fault *), const Fault *fault)
{
    if (sigsetjmp(section_failed, true) == 0)
        section(fault);
    else
        dprintf(STDERR_FILENO, "\t(the rest cannot be read)\n");
}

static _Noreturn void crash(const Fault *fault)
{
    if (!CAS(&reporter, 0, gettid())) {
        if (LOAD_RELAXED(&reporter) == gettid())
            siglongjmp(section_failed, 1);
        for (;;)
            pause();
    }
    /* The report takes the C library's locks, which the fault may have left held. */
    signal(SIGALRM, SIG_DFL);
    alarm(10);

    report_section(report_cause, fault);
    report_section(report_compiled_frames, fault);
    report_section(report_java_stack, fault);
    report_section(report_c_stack, fault);
    signal(SIGABRT, SIG_DFL);
    abort();
}

/* ---- Sharing signals with the application ---- */

/* The JDK's libjsig, if it is preloaded, keeps the handlers that the application installs after
 * the VM's from replacing them, and hands them over on request. */
#define FROM_LIBJSIG __attribute__((weak, visibility("default")))
FROM_LIBJSIG void JVM_begin_signal_setting(void);
FROM_LIBJSIG void JVM_end_signal_setting(void);
FROM_LIBJSIG struct sigaction *JVM_get_signal_action(int signal);

static struct sigaction earlier_actions[NSIG];

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Runs the application's handler as the kernel would have, if it has one. */
static bool pass_on(int signal, siginfo_t *info, void *context)
{
    struct sigaction *kept = JVM_get_signal_action ? JVM_get_signal_action(signal) : NULL;
    kept = kept ? kept : &earlier_actions[signal];
    struct sigaction action = *kept;
    if (!is_handler(&action))
        return false;
    if (action.sa_flags & SA_RESETHAND)
        kept->sa_handler = SIG_DFL;
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, signal);
    /* The return from the VM's handler restores the mask. */
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
    return true;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    Thread *self = thread_current();
    int saved_errno = errno;
    if (signal == SIGBUS && info->si_code > 0)
        raw_access_abandon();
    if ((signal == SIGSEGV || signal == SIGBUS) && self && !LOAD_RELAXED(&reporter) &&
        jit_handle_fault(self, info->si_addr, context)) {
        errno = saved_errno;
        return;
    }
    if (!LOAD_RELAXED(&reporter) && pass_on(signal, info, context))
        return;
    crash(&(Fault){signal, info, faulting_frame(context)});
}

/* Unlike SIG_IGN, a handler that does nothing is not inherited by child processes. */
static void on_ignored(int signal, siginfo_t *info, void *context)
{
    pass_on(signal, info, context);
}

void crash_unblock_faults(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaddset(&set, faults[i]);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void crash_lend_stack(void *stack)
{
    stack_t earlier;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = CRASH_STACK_SIZE}, &earlier);
    if (!(earlier.ss_flags & SS_DISABLE))
        sigaltstack(&earlier, NULL);
}

void crash_reclaim_stack(const void *stack)
{
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

void crash_install_handlers(void)
{
    static const int ignored[] = {SIGPIPE, SIGXFSZ};
    struct sigaction report = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    struct sigaction ignore = {.sa_sigaction = on_ignored,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    if (JVM_begin_signal_setting)
        JVM_begin_signal_setting();
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &report, &earlier_actions[faults[i]]);
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        sigaction(ignored[i], &ignore, &earlier_actions[ignored[i]]);
    if (JVM_end_signal_setting)
        JVM_end_signal_setting();

    /* The VM has no use for this one but to report it, so the application's handler stays. */
    struct sigaction earlier;
    sigaction(SIGABRT, &report, &earlier);
    if (is_handler(&earlier))
        sigaction(SIGABRT, &earlier, NULL);
}
