/* boot.h - bringing the class library up, and taking it down. */
#pragma once

#include "model/vm.h"

/* Persistent; see model/vm.h. */
typedef struct JdkState {
    bool has_system; /* System.initPhase1 has returned, so Java can be asked for libraries */
    Loader *platform_loader;
    struct Library *libraries; /* see jdk/libraries.h */
    uint32_t libraries_loaded; /* ever */
    Table shared_targets;      /* see jdk/sites/spinner.h */
    uint32_t lambdas_spun;
} JdkState;

/* A cold boot, from just after link_bootstrap until the system class loader is set. It fails with
 * an exception pending, or with none if the library has printed the reason itself. */
MAY_GC MUST_USE bool jdk_boot(Thread *self);

/* Waits for the other non-daemon threads, and runs the shutdown hooks. */
MAY_GC void jdk_shut_down(Thread *self);

/* Ends the process without waiting for any thread. The caller is SAFE or not attached. */
_Noreturn void jdk_halt(int status);
