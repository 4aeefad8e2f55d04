/* class.h - a loaded class, its fields and its methods.
 *
 * Invariants
 *   1. All of these live in the defining Loader's arena and die with it.
 *   2. Once a class is published, its supertypes, layout, dispatch tables and mirror are complete
 *      and never change. Only `state`, `array_class`, the subtype links and resolved entries do.
 *   3. A mirror never moves. It holds the static fields after java.lang.Class's own, references
 *      first, and whoever keeps it reachable keeps the class loaded.
 *
 * GC  Nothing here reaches a safepoint.
 */
#pragma once

#include "classfile/descriptor.h"
#include "classfile/image.h"
#include "model/object.h"

typedef struct Package Package;

/* JVMS 5.5. States only rise. */
typedef enum {
    CLASS_LOADED,
    CLASS_LINKED,
    CLASS_INITIALIZING,
    CLASS_ERRONEOUS,
    CLASS_INITIALIZED,
} ClassState;

/* What the collector must know to size and scan an instance. */
typedef enum {
    SHAPE_PLAIN,
    SHAPE_MIRROR,
    SHAPE_SOFT_REFERENCE,
    SHAPE_WEAK_REFERENCE,
    SHAPE_FINAL_REFERENCE,
    SHAPE_PHANTOM_REFERENCE,
    SHAPE_REFERENCE_ARRAY,
    SHAPE_PRIMITIVE_ARRAY,
} Shape;

enum {
    CLASS_HIDDEN = 1 << 0,
    CLASS_PRIMITIVE = 1 << 1,     /* int.class and the like */
    CLASS_HAS_FINALIZER = 1 << 2, /* selects a finalize() that is not empty */
    CLASS_CLONEABLE = 1 << 3,
    CLASS_UNLOADABLE = 1 << 4, /* its Loader may die */
    CLASS_UNLOADING = 1 << 5,  /* found dead by the collection in progress */
    CLASS_RECORD = 1 << 6,
    CLASS_UNCHECKED = 1 << 7,     /* a reflection accessor: not verified, no access checks */
    CLASS_HAS_DEFAULTS = 1 << 8,  /* an interface that declares a concrete instance method */
    CLASS_LOST_SUBCLASS = 1 << 9, /* its list of subclasses is about to be pruned */
};

enum {
    DISPLAY_SIZE = 8,
    NOT_IN_DISPLAY = 0xff,
    NO_DISPATCH = -1,
    MAX_HIERARCHY_DEPTH = 1024,
};

enum {
    FIELD_INJECTED = 1 << 0, /* added by the VM, and invisible to Java */
    FIELD_STABLE = 1 << 1,
    FIELD_TRUSTED_FINAL =
        1 << 2, /* reflection may not write it: static, or of a record or hidden class */
};

struct Field {
    Class *owner;
    const char *name;
    const char *descriptor;
    uint32_t offset; /* in the instance, or in the owner's mirror if static */
    uint16_t access;
    uint8_t type; /* JavaType */
    uint8_t flags;
};

enum {
    METHOD_CALLER_SENSITIVE = 1 << 0,
    METHOD_HIDDEN = 1 << 1,      /* left out of stack traces: @Hidden, or in a hidden class */
    METHOD_LAMBDA_FORM = 1 << 2, /* @LambdaForm.Compiled */
    METHOD_FORCE_INLINE = 1 << 3,
    METHOD_DONT_INLINE = 1 << 4,
    METHOD_POLYMORPHIC = 1 << 5, /* declared signature polymorphic (JVMS 2.9.3) */
    METHOD_FAILS = 1 << 6,       /* stands in a dispatch table where selection (JVMS 5.4.6) fails */
    METHOD_SCOPED = 1 << 7,
    METHOD_RESERVED_STACK = 1 << 8,
};

struct Method {
    uint32_t entry; /* offset in the code cache; zero enters the interpreter */
    Meta32
        direct_code;   /* the interpreter's: threaded code that a call may enter with no more ado */
    Meta32 code;       /* the interpreter's: threaded code, once translated */
    uint8_t call_kind; /* the interpreter's: how a call enters; zero until the first call */
    uint8_t result_type;     /* JavaType */
    uint16_t argument_slots; /* the receiver included */
    int32_t dispatch_index;  /* in the vtable, in the owner's methods if that is an interface, or
                                NO_DISPATCH */
    uint16_t access;
    uint16_t flags;
    Class *owner;
    const char *name;
    const char *descriptor;
    const MethodInfo *info; /* in the owner's image; NULL if made by the VM */
    uint16_t intrinsic;     /* Intrinsic */
    uint16_t name_hash;     /* speeds up look-ups */
    uint32_t binding; /* a native's index among this process's bindings, or a table of call sites */
    Meta32 history;   /* the compiler's */
    Meta32 replacement; /* what a call runs instead, once the class has been redefined */
};

/* Consecutive reference fields. A Reference's referent and discovered fields are included. */
typedef struct {
    uint32_t offset;
    uint32_t count;
} RefRun;

/* One row of a class's open-addressed table of all its interfaces, which has an empty row. */
typedef struct {
    Meta32 interface;
    Meta32 methods; /* Meta32[]: the Method selected, by dispatch_index; null in place of one that
                       is not public */
} ItableRow;

struct Class {
    uint32_t instance_size; /* in bytes, aligned; zero for arrays */
    uint8_t shape;          /* Shape */
    uint8_t state;          /* ClassState; arrays and primitives are born initialized */
    uint8_t element_log2;   /* of an array's element size */
    uint8_t display_index;  /* where its subtypes' displays name it, or NOT_IN_DISPLAY */
    Ref mirror;
    uint16_t access; /* as in the class file; for an array, public as its element is */
    uint16_t flags;
    const RefRun *ref_runs; /* inherited fields included */
    uint32_t ref_run_count;
    uint32_t
        hash; /* an interface's first row is hash & itable_mask, then each next row, wrapping */
    uint32_t itable_mask;
    Meta32 itable;
    Meta32 display[DISPLAY_SIZE]; /* superclasses from Object down; arrays follow their elements */
    Class *element;               /* an array's component */
    Class *array_class;           /* NULL until asked for */
    Class *super;            /* Object for interfaces and arrays; NULL for Object and primitives */
    const char *name;        /* "java/lang/String", "[I", "int"; a hidden one ends "+0x..." */
    const ClassImage *image; /* NULL for arrays and primitives */
    Loader *loader;          /* the defining loader; a hidden class may have one of its own */
    Package *package;
    Class **interfaces; /* the direct ones */
    Field *fields;      /* in the image's order, then the injected ones */
    Method *methods;    /* in the image's order */
    uint32_t *resolved; /* by constant-pool index; see link/resolve.h */
    Thread *initializer;
    uint64_t key; /* see class_key */
    uint32_t field_count;
    uint16_t interface_count;
    uint16_t method_count;
    uint32_t mirror_size;
    uint16_t static_ref_count;
    uint8_t element_type; /* JavaType of an array's elements, or of a primitive class */
    Meta32 nest_host;     /* zero until validated */
    Meta32 next_in_loader;
    Meta32 first_subclass; /* an interface has none */
    Meta32 next_sibling;
    Meta32 implementor; /* of an interface: zero, its only concrete class, or itself if several */
    Meta32 method_index, field_index; /* hash tables of positions, if there are many members */
    uint32_t gaps[3];          /* the offsets of 1, 2 and 4 spare bytes in an instance, or zero */
    Cell initialization_error; /* the cause to give once it is erroneous, or zero */
    uint32_t depth;            /* the length of its longest chain of supertypes */
    Meta32 identity; /* of a version (link/redefine.h): the class that it is a version of */
    Meta32 version;  /* a class's latest version, or a version's predecessor */
    Meta32 source;   /* Bytes: the class file before agents that can retransform changed it */
    uint32_t vtable_length;
    Meta32 vtable[];
};

static inline bool class_is_interface(const Class *cls)
{
    return cls->access & ACC_INTERFACE;
}

static inline bool class_is_array(const Class *cls)
{
    return cls->shape >= SHAPE_REFERENCE_ARRAY;
}

static inline bool class_is_primitive(const Class *cls)
{
    return cls->flags & CLASS_PRIMITIVE;
}

/* The type of a variable that is declared with this class. */
static inline JavaType class_java_type(const Class *cls)
{
    return class_is_primitive(cls) ? cls->element_type : TYPE_REFERENCE;
}

static inline bool class_is_initialized(const Class *cls)
{
    return LOAD_ACQUIRE(&cls->state) == CLASS_INITIALIZED;
}

/* The owner of running code may be a version. This is the class that objects and types know. */
static inline Class *class_identity(const Class *cls)
{
    return cls->identity ? meta_unpack(cls->identity) : (Class *)cls;
}

/* Where a class's present attributes are. Its members lie at the same positions in each version. */
static inline Class *class_latest(const Class *cls)
{
    Meta32 version = LOAD_ACQUIRE(&class_identity(cls)->version);
    return version ? meta_unpack(version) : (Class *)cls;
}

static inline Method *method_identity(const Method *method)
{
    const Class *owner = method->owner;
    return owner->identity ? &class_identity(owner)->methods[method - owner->methods]
                           : (Method *)method;
}

/* What a call of the method runs now. */
static inline Method *method_current(const Method *method)
{
    Method *identity = method_identity(method);
    Meta32 replacement = LOAD_ACQUIRE(&identity->replacement);
    return replacement ? meta_unpack(replacement) : identity;
}

/* Steps through `root` and the classes below it, in preorder. */
static inline const Class *class_next_below(const Class *root, const Class *cls)
{
    const Class *next = meta_unpack(LOAD_ACQUIRE(&cls->first_subclass));
    for (; !next && cls != root; cls = cls->super)
        next = meta_unpack(LOAD_ACQUIRE(&cls->next_sibling));
    return next;
}

static inline bool method_is_static(const Method *method)
{
    return method->access & ACC_STATIC;
}

static inline bool method_is_constructor(const Method *method)
{
    return strcmp(method->name, "<init>") == 0;
}

static inline const uint8_t *method_bytecode(const Method *method)
{
    return image_code(method->owner->image, method->info);
}

/* Returns the row of `interface` in the table of `cls`, or NULL. An interface lists itself. */
static inline const ItableRow *class_itable_row(const Class *cls, const Class *interface)
{
    const ItableRow *rows = meta_unpack(cls->itable);
    for (uint32_t i = interface->hash;; i++) {
        const ItableRow *row = &rows[i & cls->itable_mask];
        if (LIKELY(row->interface == meta_pack(interface)))
            return row;
        if (!row->interface)
            return NULL;
    }
}

/* For a `super` that is in no display: an interface, a deep class, or an array of either. */
bool class_is_secondary_subtype(const Class *cls, const Class *super);

/* A primitive class is a subtype of itself alone. */
static inline bool class_is_subtype(const Class *cls, const Class *super)
{
    if (LIKELY(super->display_index != NOT_IN_DISPLAY))
        return cls->display[super->display_index] == meta_pack(super);
    return cls == super || class_is_secondary_subtype(cls, super);
}

/* Selects the method to run (JVMS 5.4.6). Returns NULL if `resolved` belongs to an interface that
 * `receiver` does not implement, or implements by a method that is not public. */
static inline Method *class_select(const Class *receiver, Method *resolved)
{
    if (resolved->dispatch_index == NO_DISPATCH)
        return resolved;
    if (!class_is_interface(resolved->owner))
        return meta_unpack(receiver->vtable[resolved->dispatch_index]);
    const ItableRow *row = class_itable_row(receiver, resolved->owner);
    if (!row)
        return NULL;
    return meta_unpack(((const Meta32 *)meta_unpack(row->methods))[resolved->dispatch_index]);
}

/* Also finds the method that is not public, which invokevirtual may run and invokeinterface not. */
Method *class_select_any(const Class *receiver, Method *resolved);

/* What messages call it. */
static inline const char *class_kind_name(const Class *cls)
{
    if (class_is_interface(cls))
        return "interface";
    return cls->access & ACC_ABSTRACT ? "abstract class" : "class";
}

static inline Cell field_static_cell(const Field *field)
{
    return (Cell)ref_heap_offset(field->owner->mirror) + field->offset;
}

static inline size_t array_size(const Class *cls, uint32_t length)
{
    return align_up(ARRAY_DATA_OFFSET + ((size_t)length << cls->element_log2), OBJECT_ALIGNMENT);
}

/* Declares `row`, each used row of the class's table of interfaces in turn. */
#define ITABLE_FOR_EACH(row, cls)                                                             \
    for (ItableRow *row = meta_unpack((cls)->itable), *row##_last = row + (cls)->itable_mask; \
         row <= row##_last; row++)                                                            \
        if (row->interface)

/* The type at the bottom of an array class; any other class itself. */
static inline const Class *class_bottom(const Class *cls)
{
    while (cls->element)
        cls = cls->element;
    return cls;
}

/* Equal, in any run on this JDK, for classes with equal class files whose supertypes have equal
 * keys: so for classes with the same layout, dispatch tables and code. It says nothing of the
 * loader, nor of what the class's other names resolve to. An array's follows from its element's.
 * Zero for a class that has been redefined, and for its versions. */
uint64_t class_key(const Class *cls);

uint16_t member_name_hash(const char *name);

/* Readies the look-ups below, once the class has its fields, methods and loader. */
void class_index_members(Class *cls);

/* Members that `cls` itself declares. A NULL descriptor matches any. */
Method *class_declared_method(const Class *cls, const char *name, const char *descriptor);
Field *class_declared_field(const Class *cls, const char *name, const char *descriptor);

Method *class_declared_method_hashed(const Class *cls, uint16_t name_hash, const char *name,
                                     const char *descriptor);

/* Whether it is the boot loader's class of that name; or that or a subclass of it. */
bool class_is_boot(const Class *cls, const char *name);
bool class_extends_boot(const Class *cls, const char *name);

void class_append_descriptor(Text *out, const Class *cls);

/* Returns the name as Class.getName() gives it, in memory that the caller frees. */
char *class_external_name(const Class *cls);

/* Returns HotSpot's form for messages, "int java.lang.String.indexOf(int)"; the caller frees it. */
char *method_external_name(const Method *method);
