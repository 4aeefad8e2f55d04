#include "service/leftovers.h"

#include <unistd.h>

#include "base/lock.h"
#include "base/vector.h"

static Mutex lock;
static VECTOR(char *) paths;
static bool exiting;
static pid_t publisher;

/* A child that native code has forked must leave its parent's files alone. */
__attribute__((destructor)) static void remove_all(void)
{
    if (LOAD_RELAXED(&publisher) && publisher != getpid())
        return;
    MUTEX_GUARD(&lock);
    exiting = true;
    VECTOR_FOR_EACH(path, &paths)
        unlink(*path);
}

bool leftover_publish(const char *draft, const char *path)
{
    MUTEX_GUARD(&lock);
    if (exiting || rename(draft, path) != 0)
        return false;
    publisher = getpid();
    VECTOR_PUSH(&paths, xstrdup(path));
    return true;
}
