/* Verifying a class (JVMS 5.4.1), or finding that an earlier run's success still holds.
 *
 * The verifier's result depends only on the image and on what it learns about the classes that it
 * loads. A *verdict* lists those in order, each with a hash of all that can be learnt from it. A
 * later run loads the same names in the same order, and verifies after all at the first that
 * differs; so loaders are asked just what the verifier would have asked them.
 */
#include "link/access.h"
#include "link/state.h"
#include "link/tools.h"
#include "model/cache_upcalls.h"
#include "model/events.h"
#include "model/upcalls.h"

typedef struct {
    Thread *self;
    Class *cls;
    Arena arena;
    VECTOR(uint8_t) verdict; /* a traits hash for the class, then a name and one for each load */
} Verification;

/* A key covers the names, flags and members of all supertypes. Protected access also depends on
 * which of those share the loader of the class that is verified. */
static uint64_t traits_of(const Class *cls, const Class *verified)
{
    uint64_t traits = cls->key + (cls != verified ? 0 : cls->flags & CLASS_HIDDEN ? 2 : 1);
    for (; cls; cls = cls->super)
        traits = 3 * traits + (cls->loader->host == verified->loader->host);
    return traits;
}

static void add_to_verdict(Verification *verification, const void *data, size_t size)
{
    VECTOR_RESERVE_IN(&verification->arena, &verification->verdict,
                      verification->verdict.count + size);
    memcpy(verification->verdict.items + verification->verdict.count, data, size);
    verification->verdict.count += (uint32_t)size;
}

static void add_traits(Verification *verification, const Class *cls)
{
    uint64_t traits = traits_of(cls, verification->cls);
    add_to_verdict(verification, &traits, sizeof traits);
}

static VerifyClass host_load(void *context, const char *name)
{
    Verification *verification = context;
    const Class *cls = link_load(verification->self, verification->cls->loader, name);
    if (cls) {
        add_to_verdict(verification, name, strlen(name) + 1);
        add_traits(verification, cls);
    }
    return cls;
}

static VerifyClassInfo host_describe(UNUSED void *context, VerifyClass handle)
{
    const Class *cls = handle;
    return (VerifyClassInfo){cls->name, cls->super, class_is_interface(cls)};
}

static bool host_is_protected_elsewhere(void *context, VerifyClass handle, const char *name,
                                        const char *descriptor)
{
    const Verification *verification = context;
    bool is_method = descriptor[0] == '(';
    for (const Class *cls = handle; cls; cls = cls->super) {
        const Method *method = is_method ? class_declared_method(cls, name, descriptor) : NULL;
        const Field *field = is_method ? NULL : class_declared_field(cls, name, descriptor);
        if (method || field)
            return ((method ? method->access : field->access) & ACC_PROTECTED) &&
                   !access_same_package(cls, verification->cls);
    }
    return false;
}

static VerifyHost host_of(Verification *verification)
{
    return (VerifyHost){verification,
                        verification->cls,
                        host_load,
                        host_describe,
                        host_is_protected_elsewhere,
                        .ignores_empty_stack_maps = jdk_ignores_empty_stack_maps()};
}

void link_watch_verification(Thread *self, Class *cls, const ClassImage *image,
                             const VerifyWatcher *watcher)
{
    Verification verification = {.self = self, .cls = cls};
    VerifyHost host = host_of(&verification);
    verify_watched(image, &host, watcher);
    arena_release(&verification.arena);
}

static NOINLINE bool run_verifier(Thread *self, Class *cls, const ClassImage *image)
{
    Verification verification = {.self = self, .cls = cls};
    add_traits(&verification, cls);
    VerifyHost host = host_of(&verification);
    Error error;
    bool verified = verify_class(image, &host, &error);
    if (!verified)
        link_throw(self, &error);
    else if (image == cls->image)
        cache_note_verdict(image->digest,
                           (Bytes){verification.verdict.items, verification.verdict.count});
    arena_release(&verification.arena);
    return verified;
}

/* A class that fails to load leaves its exception pending, as it would in the verifier. */
static bool verdict_holds(Thread *self, Class *cls, Bytes verdict)
{
    const uint8_t *at = verdict.data, *end = at + verdict.size;
    for (const Class *subject = cls; subject;) {
        uint64_t traits = traits_of(subject, cls);
        if (memcmp(at, &traits, sizeof traits) != 0)
            break;
        const char *name = (const char *)(at += sizeof traits);
        if (at == end)
            return true;
        at += strlen(name) + 1;
        subject = link_load(self, cls->loader, name);
    }
    return false;
}

bool link_verify(Thread *self, Class *cls, const ClassImage *image)
{
    if (options.verify == VERIFY_NONE || (cls->flags & CLASS_UNCHECKED))
        return true;
    EVENT_SPAN(EVENT_VERIFY, cls, NULL);
    Bytes verdict = image == cls->image ? cache_find_verdict(image->digest) : (Bytes){0};
    if (verdict.size > 0 && verdict_holds(self, cls, verdict))
        return true;
    return !exception_pending(self) && run_verifier(self, cls, image);
}
