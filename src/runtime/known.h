/* known.h - classes, fields and methods of the class library that the VM names.
 *
 * Each is declared as a static beside its use and found on first use, so start-up pays only for
 * what it touches. To cope with several releases, declare each variant and probe for it.
 */
#pragma once

#include "gc/barrier.h"
#include "model/class.h"

#define STRING_TYPE "Ljava/lang/String;"
#define CLASS_TYPE "Ljava/lang/Class;"

typedef struct {
    const char *name;
    Class *cls;
} KnownClass;

typedef struct {
    const char *owner;
    const char *name;
    uint32_t offset; /* zero until it is sought */
} KnownField;

/* The offset of a field that its owner turned out to lack. */
enum { KNOWN_ABSENT = 1 };

typedef struct {
    const char *owner;
    const char *name;
    const char *descriptor;
    Method *method;
} KnownMethod;

#define KNOWN_CLASS(variable, name) static KnownClass variable = {name, NULL}
#define KNOWN_FIELD(variable, owner, name) static KnownField variable = {owner, name, 0}
#define KNOWN_METHOD(variable, owner, name, descriptor) \
    static KnownMethod variable = {owner, name, descriptor, NULL}

/* Loads the class, or loads and initializes it. NULL with an exception pending on failure. */
MAY_GC Class *known_class(Thread *self, KnownClass *known);
MAY_GC Class *known_initialized(Thread *self, KnownClass *known);

/* Initializes the class, and makes an instance without running a constructor. */
MAY_GC Ref known_new(Thread *self, KnownClass *known);

/* Initializes the owner and returns the method, which it declares. If this release has no such
 * method, returns NULL: the first with NoSuchMethodError pending, the second with nothing. */
MAY_GC Method *known_method(Thread *self, KnownMethod *known);
MAY_GC Method *known_method_probe(Thread *self, KnownMethod *known);

/* The owner declares the field and is loaded already, as it is if the caller holds an instance. A
 * missing field is fatal, except to the probe. A static field's object is its owner's mirror. */
bool known_field_exists(KnownField *known);
uint32_t known_field_find(KnownField *known);

static inline uint32_t known_offset(KnownField *known)
{
    uint32_t offset = LOAD_RELAXED(&known->offset);
    return LIKELY(offset > KNOWN_ABSENT) ? offset : known_field_find(known);
}

/* An lvalue; store references with known_set_ref. */
#define KNOWN(type, object, field) OBJECT_FIELD(type, object, known_offset(&(field)))

static inline void known_set_ref(Ref object, KnownField *field, Ref value)
{
    field_store_ref(object, known_offset(field), value);
}
