/* A program with signal handlers of its own, installed before or after it starts the VM, on a
 * thread that blocks faults. */
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static const int raised[] = {SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPIPE, SIGXFSZ};
static volatile char *page;
static volatile sig_atomic_t handled;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGSEGV && info->si_addr == page)
        mprotect((void *)page, PAGE, PROT_READ);
    handled++;
}

static void install_handlers(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    for (size_t i = 0; i < sizeof raised / sizeof *raised; i++)
        sigaction(raised[i], &action, NULL);
}

/* signal_host LIBRARY before|after */
int main(int argc, char **argv)
{
    int is_late = argc > 2 && strcmp(argv[2], "after") == 0;
    if (!is_late)
        install_handlers();
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigprocmask(SIG_BLOCK, &faults, NULL);
    __typeof__(JNI_CreateJavaVM) *create = dlsym(dlopen(argv[1], RTLD_NOW), "JNI_CreateJavaVM");
    JavaVMOption options[] = {{"-Djava.class.path=.", NULL}, {"-XX:+CompileEarly", NULL}};
    JavaVM *java;
    JNIEnv *env;
    create(&java, (void **)&env, &(JavaVMInitArgs){JNI_VERSION_10, 2, options, JNI_FALSE});
    if (is_late)
        install_handlers();

    jclass guest = (*env)->FindClass(env, "Guest");
    jmethodID method = (*env)->GetStaticMethodID(env, guest, "readNull", "()V");
    (*env)->CallStaticVoidMethod(env, guest, method);
    printf("Java threw: %d, handled: %d\n", (*env)->ExceptionCheck(env), handled);

    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char byte = *page;
    for (size_t i = 0; i < sizeof raised / sizeof *raised; i++)
        raise(raised[i]);
    printf("read: %d, handled: %d\n", byte, handled);
    return 0;
}
