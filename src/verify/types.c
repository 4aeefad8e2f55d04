/* Verification types and their relations (JVMS 4.10.1.2). */
#include "base/hash.h"
#include "verify/verifier.h"

enum { FIRST_NAME_CAPACITY = 32 };

/* The result is valid until the next name is interned. */
static TypeName *name_of(const Verifier *verifier, VType type)
{
    ASSERT(vtype_kind(type) == VT_NAMED);
    return &verifier->names.items[vtype_detail(type)];
}

static bool name_is(const TypeName *name, const char *text, size_t length)
{
    return name->length == length && memcmp(name->text, text, length) == 0;
}

static uint32_t *find_name(Verifier *verifier, const TypeName *wanted)
{
    for (uint32_t at = wanted->hash;; at++) {
        uint32_t *slot = &verifier->name_table[at & (2 * verifier->names.capacity - 1)];
        if (*slot == 0)
            return slot;
        const TypeName *name = &verifier->names.items[*slot - 1];
        if (name->hash == wanted->hash && name_is(name, wanted->text, wanted->length))
            return slot;
    }
}

static void grow_names(Verifier *verifier)
{
    Arena *arena = &verifier->class_arena;
    VECTOR_RESERVE_IN(arena, &verifier->names, MAX(2 * verifier->names.count, FIRST_NAME_CAPACITY));
    verifier->name_table = ARENA_ARRAY(arena, uint32_t, 2 * verifier->names.capacity);
    for (uint32_t i = 0; i < verifier->names.count; i++)
        *find_name(verifier, &verifier->names.items[i]) = i + 1;
}

static VType intern(Verifier *verifier, const char *text, size_t length)
{
    if (verifier->names.count == verifier->names.capacity)
        grow_names(verifier);
    TypeName name = {.text = text, .length = (uint32_t)length, .hash = hash_bytes(text, length)};
    uint32_t *slot = find_name(verifier, &name);
    if (*slot == 0) {
        verifier->names.items[verifier->names.count++] = name;
        *slot = verifier->names.count;
    }
    return vtype_make(VT_NAMED, *slot - 1);
}

VType vtype_of_name(Verifier *verifier, const char *name)
{
    return intern(verifier, name, strlen(name));
}

VType vtype_of_primitive(JavaType type)
{
    static const uint8_t types[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = VT_INT, [TYPE_CHAR] = VT_INT,     [TYPE_BYTE] = VT_INT,
        [TYPE_SHORT] = VT_INT,   [TYPE_INT] = VT_INT,      [TYPE_FLOAT] = VT_FLOAT,
        [TYPE_LONG] = VT_LONG,   [TYPE_DOUBLE] = VT_DOUBLE};
    return types[type];
}

static VType type_in_descriptor(Verifier *verifier, const char *start, size_t length)
{
    if (*start == '[')
        return intern(verifier, start, length);
    if (*start == 'L' && length > 2)
        return intern(verifier, start + 1, length - 2);
    return vtype_of_primitive(type_of_descriptor(*start));
}

VType vtype_of_class_entry(Verifier *verifier, uint32_t index)
{
    VType *known = &verifier->pool_types[index].type;
    if (!*known) {
        const char *name = image_class_name(verifier->image, index);
        bool is_own = strcmp(name, image_name(verifier->image)) == 0;
        *known = is_own ? verifier->current_class : vtype_of_name(verifier, name);
    }
    return *known;
}

VType vtype_of_field_descriptor(Verifier *verifier, uint32_t utf8_index)
{
    VType *known = &verifier->pool_types[utf8_index].type;
    if (!*known)
        *known = type_in_descriptor(verifier, image_utf8(verifier->image, utf8_index),
                                    image_utf8_length(verifier->image, utf8_index));
    return *known;
}

const Signature *vtype_signature(Verifier *verifier, uint32_t utf8_index)
{
    const Signature **known = &verifier->pool_types[utf8_index].signature;
    if (*known)
        return *known;
    VType parameters[MAX_ARGUMENT_SLOTS];
    uint32_t count = 0, slots = 0;
    Parameter at = parameters_of(image_utf8(verifier->image, utf8_index));
    while (parameter_next(&at)) {
        VType type = type_in_descriptor(verifier, at.start, (size_t)(at.end - at.start));
        if ((slots += vtype_slots(type)) > MAX_ARGUMENT_SLOTS)
            verifier_fail(verifier, "Too many arguments in a method's signature");
        parameters[count++] = type;
    }
    const char *result = descriptor_result(at.end);
    Signature *signature =
        arena_alloc(&verifier->class_arena, sizeof *signature + count * sizeof(VType));
    *signature = (Signature){type_in_descriptor(verifier, result, strlen(result)), count, slots};
    memcpy(signature->parameters, parameters, count * sizeof(VType));
    return *known = signature;
}

static bool is_array(const Verifier *verifier, VType type)
{
    return vtype_kind(type) == VT_NAMED && *name_of(verifier, type)->text == '[';
}

VType vtype_array_of(Verifier *verifier, VType element)
{
    TypeName name = *name_of(verifier, element);
    bool is_class = !is_array(verifier, element);
    size_t length = name.length + (is_class ? sizeof "[L;" : sizeof "[") - 1;
    verifier_charge(verifier, length);

    ArenaMark mark = arena_mark(&verifier->class_arena);
    char *text = arena_alloc(&verifier->class_arena, length + 1);
    memcpy(text, "[L", 2);
    text[length - 1] = ';';
    memcpy(text + 1 + is_class, name.text, name.length);
    uint32_t known = *find_name(
        verifier,
        &(TypeName){.text = text, .length = (uint32_t)length, .hash = hash_bytes(text, length)});
    if (!known)
        return intern(verifier, text, length);
    arena_rewind(&verifier->class_arena, mark);
    return vtype_make(VT_NAMED, known - 1);
}

JavaType vtype_element_kind(const Verifier *verifier, VType type)
{
    return is_array(verifier, type) ? type_of_descriptor(name_of(verifier, type)->text[1])
                                    : TYPE_NONE;
}

VType vtype_element(Verifier *verifier, VType array)
{
    TypeName name = *name_of(verifier, array);
    if (!name.element) {
        name.element = type_in_descriptor(verifier, name.text + 1, name.length - 1);
        name_of(verifier, array)->element = name.element;
    }
    return name.element;
}

static bool holds_references(const Verifier *verifier, VType type)
{
    return vtype_element_kind(verifier, type) == TYPE_REFERENCE;
}

static VerifyClassInfo describe(Verifier *verifier, VerifyClass class)
{
    verifier_charge(verifier, 1);
    return verifier->host->describe(verifier->host->context, class);
}

static VerifyClass load(Verifier *verifier, VType type)
{
    TypeName *name = name_of(verifier, type);
    if (!name->loaded) {
        const char *text = arena_strndup(&verifier->class_arena, name->text, name->length);
        name->loaded = verifier->host->load(verifier->host->context, text);
        verifier->failure_is_final = !name->loaded;
        if (!name->loaded)
            verifier_abort(verifier, ERROR_PENDING, "Cannot load %s", text);
    }
    return name->loaded;
}

static bool is_interface(Verifier *verifier, VType type)
{
    return describe(verifier, load(verifier, type)).is_interface;
}

VerifyClass vtype_as_superclass(Verifier *verifier, VType type)
{
    const TypeName *name = name_of(verifier, type);
    for (VerifyClass super = describe(verifier, verifier->host->current).super; super;) {
        VerifyClassInfo info = describe(verifier, super);
        if (strncmp(info.name, name->text, name->length) == 0 && info.name[name->length] == '\0')
            return super;
        super = info.super;
    }
    return NULL;
}

static bool is_subclass(Verifier *verifier, VerifyClass class, VerifyClass ancestor)
{
    while (class && class != ancestor)
        class = describe(verifier, class).super;
    return class != NULL;
}

static bool is_array_interface(Verifier *verifier, VType type)
{
    return type == vtype_of_name(verifier, "java/lang/Cloneable") ||
           type == vtype_of_name(verifier, "java/io/Serializable");
}

/* Any class passes for an interface: that is checked when a method is invoked. */
static bool is_named_subtype(Verifier *verifier, VType from, VType to)
{
    if (is_array(verifier, to))
        return holds_references(verifier, from) && holds_references(verifier, to) &&
               vtype_is_assignable(verifier, vtype_element(verifier, from),
                                   vtype_element(verifier, to));
    if (is_interface(verifier, to))
        return !is_array(verifier, from) || is_array_interface(verifier, to);
    return !is_array(verifier, from) &&
           is_subclass(verifier, load(verifier, from), load(verifier, to));
}

bool vtype_is_subtype(Verifier *verifier, VType from, VType to)
{
    if (vtype_kind(to) != VT_NAMED || !vtype_is_object(from))
        return false;
    if (from == VT_NULL || to == verifier->object || from == name_of(verifier, to)->known_subtype)
        return true;
    if (!is_named_subtype(verifier, from, to))
        return false;
    name_of(verifier, to)->known_subtype = from;
    return true;
}

static VType merge_classes(Verifier *verifier, VType a, VType b)
{
    if (is_interface(verifier, a) || is_interface(verifier, b))
        return verifier->object;
    VerifyClass common = load(verifier, a), other = load(verifier, b);
    while (!is_subclass(verifier, other, common))
        common = describe(verifier, common).super;
    if (common == verifier->host->current)
        return verifier->current_class;
    VType merged = vtype_of_name(verifier, describe(verifier, common).name);
    if (!name_of(verifier, merged)->loaded)
        name_of(verifier, merged)->loaded = common;
    return merged;
}

VType vtype_merge(Verifier *verifier, VType a, VType b)
{
    if (a == b)
        return a;
    if (!vtype_is_object(a) || !vtype_is_object(b))
        return VT_TOP;
    if (a == VT_NULL || b == VT_NULL)
        return a == VT_NULL ? b : a;
    if (holds_references(verifier, a) && holds_references(verifier, b)) {
        VType element =
            vtype_merge(verifier, vtype_element(verifier, a), vtype_element(verifier, b));
        return element == VT_TOP ? VT_TOP : vtype_array_of(verifier, element);
    }
    if (a == verifier->object || b == verifier->object || is_array(verifier, a) ||
        is_array(verifier, b))
        return verifier->object;
    return merge_classes(verifier, a, b);
}

const char *vtype_describe(Verifier *verifier, VType type)
{
    static const char *const kinds[] = {[VT_TOP] = "top",
                                        [VT_INT] = "integer",
                                        [VT_FLOAT] = "float",
                                        [VT_DOUBLE] = "double",
                                        [VT_LONG] = "long",
                                        [VT_SECOND_HALF] = "half of a long or double",
                                        [VT_RETURN_ADDRESS] = "returnAddress",
                                        [VT_UNINITIALIZED_THIS] = "uninitializedThis",
                                        [VT_UNINITIALIZED] = "uninitialized",
                                        [VT_NULL] = "null"};
    if (vtype_kind(type) != VT_NAMED)
        return kinds[vtype_kind(type)];
    const TypeName *name = name_of(verifier, type);
    return arena_strndup(&verifier->class_arena, name->text, name->length);
}
