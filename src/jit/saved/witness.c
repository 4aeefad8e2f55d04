#include "jit/saved/witness.h"

#include "base/hash.h"
#include "base/text.h"
#include "classfile/attributes.h"
#include "gc/heap.h"
#include "model/vm.h"

/* The library's offsets, shifts and sizes lie below this; its seeds and addresses do not. */
enum { SMALL_NUMBER = 1024 };

void witness(Compilation *compilation, Question question)
{
    if (!compilation->is_saveable)
        return;
    const void *digest = (const void *)(hash_bytes64(&question, sizeof question) | 1);
    PointerEntry *asked = pointer_map_enter(&compilation->arena, &compilation->asked, digest);
    if (!asked->number++)
        VECTOR_PUSH_IN(&compilation->arena, &compilation->questions, question);
}

void witness_parsed(Compilation *compilation, Method *method)
{
    if (!pointer_map_enter(&compilation->arena, &compilation->asked, method)->number++)
        VECTOR_PUSH_IN(&compilation->arena, &compilation->parsed, method);
}

void witness_spoil(Compilation *compilation, const char *why)
{
    if (compilation->is_saveable)
        compilation->spoiler = why;
    compilation->is_saveable = false;
}

Class *witness_class(Compilation *compilation, const Class *from, uint16_t index)
{
    Class *cls = resolved_class(from, index);
    if (cls)
        witness(compilation, (Question){ASK_CLASS, .from = from, .index = index, .cls = cls});
    return cls;
}

static void witness_nest_host(Compilation *compilation, const Class *cls)
{
    uint16_t index = image_nest_host(cls->image);
    if (index && !(cls->flags & CLASS_HIDDEN) && !witness_class(compilation, cls, index))
        witness_spoil(compilation, "uses a nest that was not resolved");
}

/* Asks for all the classes that resolving the member would otherwise load (JVMS 5.4.4). */
static void witness_member(Compilation *compilation, const Class *from, uint16_t index,
                           const Class *owner, uint16_t access)
{
    witness_class(compilation, from, image_entry_item(from->image, index, 0));
    if (access & ACC_PRIVATE && owner != from && !(from->flags & CLASS_UNCHECKED)) {
        witness_nest_host(compilation, from);
        witness_nest_host(compilation, owner);
    }
}

Field *witness_field(Compilation *compilation, const Method *from, uint16_t index, Opcode opcode)
{
    Field *field = resolved_field(from, index, opcode);
    if (!field || !compilation->is_saveable)
        return field;
    witness_member(compilation, from->owner, index, field->owner, field->access);
    witness(compilation,
            (Question){ASK_FIELD, .opcode = field->access & ACC_STATIC ? OP_getstatic : OP_getfield,
                       .from = from->owner, .index = index, .cls = field->owner});
    return field;
}

Method *witness_method(Compilation *compilation, const Class *from, uint16_t index, Opcode opcode)
{
    Method *method = resolved_method(from, index, opcode);
    if (!method || !compilation->is_saveable)
        return method;
    witness_member(compilation, from, index, method->owner, method->access);
    witness(compilation, (Question){ASK_METHOD, .opcode = opcode, .from = from, .index = index,
                                    .method = method});
    return method;
}

bool witness_initialized(Compilation *compilation, const Class *cls)
{
    if (!class_is_initialized(cls))
        return false;
    witness(compilation, (Question){ASK_INITIALIZED, .cls = cls});
    return true;
}

/* ---- What the cache may hold ---- */

static bool is_in(const Class *cls, const char *prefix)
{
    return starts_with(cls->name, prefix);
}

/* These fields describe classes and members. A bound handle's, though, are its arguments. */
static bool is_structural(const Field *field)
{
    const Class *owner = field->owner;
    if (is_in(owner, "java/lang/invoke/"))
        return !is_in(owner, "java/lang/invoke/BoundMethodHandle$");
    return owner == vm->class_class || is_in(owner, "sun/invoke/") ||
           is_in(owner, "jdk/internal/reflect/") || is_in(owner, "java/util/concurrent/atomic/") ||
           (is_in(owner, "java/lang/Enum") && strcmp(field->name, "ordinal") == 0);
}

bool witness_may_keep(const TableSlot *holder, const Field *field, JavaType type, Slot value)
{
    Ref object = handle_get(holder->object);
    bool is_static = field && field->access & ACC_STATIC;
    if (!is_static && (holder->is_literal || heap_is_immortal(object)))
        return true;
    if (type == TYPE_REFERENCE || type == TYPE_BOOLEAN)
        return object_class(object) != vm->string_class;
    if (!field || field->owner->loader->host != vm->boot_loader)
        return false;
    if (!is_static)
        return is_structural(field);
    return (type == TYPE_LONG ? (uint64_t)value.j : (uint32_t)value.i) <= SMALL_NUMBER;
}
