/* verify.h - the bytecode verifier (JVMS 4.9, 4.10).
 *
 * Classes from version 50 on are type-checked against their stack maps. Older ones, and those of
 * version 50 that fail that check, have their types inferred. The verifier knows other classes only
 * by name, and asks its host about one only when names cannot settle a question.
 *
 * Threads  Any thread; there is no shared state, and a callback may verify other classes.
 */
#pragma once

#include "classfile/image.h"

/* The host's own representation of a loaded class. */
typedef const void *VerifyClass;

typedef struct VerifyClassInfo {
    const char *name;  /* Must stay valid until verify_class returns. */
    VerifyClass super; /* NULL for java/lang/Object; java/lang/Object for an interface. */
    bool is_interface;
} VerifyClassInfo;

typedef struct VerifyHost {
    void *context;

    /* The class being verified, which a class entry with the image's own name always means. A
     * hidden class is described with another name, so no descriptor can mean it. */
    VerifyClass current;

    /* Loads a class, never an array, through the current class's loader, without linking it.
     * Returns NULL if that fails; the host keeps the exception. */
    VerifyClass (*load)(void *context, const char *name);

    VerifyClassInfo (*describe)(void *context, VerifyClass class);

    /* Looks up a field, or a method if the descriptor starts with '(', in `class` and then its
     * superclasses. Says whether it exists, is protected, and is declared in another run-time
     * package than the current class (JVMS 4.10.1.8). */
    bool (*is_protected_elsewhere)(void *context, VerifyClass class, const char *name,
                                   const char *descriptor);

    /* As in release 25, a StackMapTable that counts no frames may have any bytes after that. */
    bool ignores_empty_stack_maps;
} VerifyHost;

/* Verifies every method of an image that was not parsed as `trusted`, or that is well-formed
 * anyway. On failure `error` is ERROR_VERIFY, ERROR_CLASS_FORMAT (a malformed stack map, handler
 * or local variable table), or ERROR_PENDING when `load` failed. */
MUST_USE bool verify_class(const ClassImage *image, const VerifyHost *host, Error *error);
