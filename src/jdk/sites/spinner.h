/* spinner.h - makes a hidden class whose code uses classes and members that the VM has in hand.
 *
 * The class is born with those entries of its pool resolved, and is not verified. So it asks no
 * loader for anything, passes no access check, and has nothing unresolved to stop the compiler.
 * The caller answers for its being safe, and keeps all that it names loaded.
 *
 * A library method that this release lacks makes spinner_define fail without throwing.
 */
#pragma once

#include "base/vector.h"
#include "classfile/writer.h"
#include "model/upcalls.h"

/* In the class file, where no other method may have it. */
#define SPUN_TARGET_NAME "vm$target"

enum { SPINNER_RECENT_ENTRIES = 32 };

typedef struct {
    const void *target; /* a Class, Field or Method */
    uint16_t index;
} Preset;

typedef struct {
    ClassWriter writer;
    Thread *self;
    uint16_t this_class;
    VECTOR(Preset) presets;
    Preset recent[SPINNER_RECENT_ENTRIES]; /* by hash, to be used again */
    bool incomplete;
} Spinner;

/* Declares `variable`, a pointer to a Spinner that is freed at the end of the block. */
#define SCOPED_SPINNER(variable, self, name, suffix)                         \
    __attribute__((cleanup(spinner_free))) Spinner variable##_storage = {0}; \
    Spinner *variable = spinner_begin(&variable##_storage, self, name, suffix)

Spinner *spinner_begin(Spinner *spinner, Thread *self, const char *name, const char *suffix);
void spinner_free(Spinner *spinner);

uint16_t spinner_class(Spinner *spinner, const Class *cls);

/* Declares a private final field, and returns its entry. */
uint16_t spinner_add_field(Spinner *spinner, NameAndType field);

/* Starts the static method that call sites are linked to. It must be the class's last. It gets
 * a name in angle brackets, so reflection leaves it out. */
void spin_begin_target(Spinner *spinner, const char *descriptor);

/* Returns a value from the method being written, and ends it. */
void spin_end_method(Spinner *spinner, JavaType result);

void spin_class_op(Spinner *spinner, Opcode opcode, const Class *cls);
void spin_field_op(Spinner *spinner, Opcode opcode, const Field *field);

/* Invokes `method` as a member of `named`. */
void spin_invoke(Spinner *spinner, Opcode opcode, const Class *named, const Method *method);

/* Return or call a static or virtual method that a boot class declares. */
MAY_GC Method *spinner_find(Spinner *spinner, const char *owner, const char *name,
                            const char *descriptor);
MAY_GC void spin_call(Spinner *spinner, const char *owner, const char *name,
                      const char *descriptor);

/* Defines and initializes the class, as a nestmate of `host` that lives as long as its loader; or,
 * if that is NULL, in the boot loader. Returns NULL if it has thrown or the class cannot be. */
MAY_GC Class *spinner_define(Spinner *spinner, Class *host);

static inline Method *spun_target(const Class *cls)
{
    return &cls->methods[cls->method_count - 1];
}

/* The targets that many sites share, by a key of the caller's choosing. Of two that are offered
 * for one key the first stays, and is returned. */
Method *shared_target_find(const char *key);
Method *shared_target_offer(const char *key, Method *target);
