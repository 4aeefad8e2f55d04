#include "model/class.h"

#include "base/hash.h"
#include "model/vm.h"

/* Up to these counts, a scan beats a hash table. */
enum { FEW_METHODS = 8, FEW_FIELDS = 24 };

/* Beyond this count, so many may share a name that the descriptor is hashed too. */
enum { MANY_MEMBERS = 1000 };

uint64_t class_key(const Class *cls)
{
    if (cls->image)
        return cls->identity || LOAD_RELAXED(&cls->version) ? 0 : cls->key;
    const Class *bottom = class_bottom(cls);
    return hash_combine(bottom->key, bottom->flags & CLASS_HIDDEN ? strspn(cls->name, "[")
                                                                  : hash_text(cls->name)) |
           1;
}

bool class_is_secondary_subtype(const Class *cls, const Class *super)
{
    if (class_is_interface(super))
        return class_itable_row(cls, super) != NULL;
    if (class_is_array(super))
        return class_is_array(cls) && class_is_subtype(cls->element, super->element);
    while (cls && cls->depth > super->depth)
        cls = cls->super;
    return cls == super;
}

uint16_t member_name_hash(const char *name)
{
    return (uint16_t)hash_text(name);
}

/* An index is open-addressed, holds positions counted from one, and always has an empty place. */
static uint32_t index_mask(uint32_t count)
{
    return UINT32_MAX >> __builtin_clz(count + count / 2);
}

static uint32_t index_hash(uint32_t count, uint16_t name_hash, const char *name,
                           const char *descriptor)
{
    return count > MANY_MEMBERS ? (uint32_t)hash_combine(hash_text(name), hash_text(descriptor))
                                : name_hash;
}

static const uint16_t *index_for(Meta32 index, uint32_t count, const char *descriptor)
{
    return descriptor || count <= MANY_MEMBERS ? meta_unpack(index) : NULL;
}

static uint16_t *index_new(Class *cls, uint32_t count)
{
    return loader_alloc(cls->loader, (index_mask(count) + 1) * sizeof(uint16_t));
}

static void index_add(uint16_t *index, uint32_t count, uint32_t position, uint16_t name_hash,
                      const char *name, const char *descriptor)
{
    uint32_t mask = index_mask(count), hash = index_hash(count, name_hash, name, descriptor);
    while (index[hash & mask])
        hash++;
    index[hash & mask] = (uint16_t)(position + 1);
}

void class_index_members(Class *cls)
{
    if (cls->method_count > FEW_METHODS) {
        uint16_t *index = index_new(cls, cls->method_count);
        for (uint32_t i = 0; i < cls->method_count; i++) {
            const Method *method = &cls->methods[i];
            index_add(index, cls->method_count, i, method->name_hash, method->name,
                      method->descriptor);
        }
        cls->method_index = meta_pack(index);
    }
    if (cls->field_count > FEW_FIELDS) {
        uint16_t *index = index_new(cls, cls->field_count);
        for (uint32_t i = 0; i < cls->field_count; i++) {
            const Field *field = &cls->fields[i];
            index_add(index, cls->field_count, i, member_name_hash(field->name), field->name,
                      field->descriptor);
        }
        cls->field_index = meta_pack(index);
    }
}

static bool method_matches(const Method *method, uint16_t hash, const char *name,
                           const char *descriptor)
{
    return method->name_hash == hash && strcmp(method->name, name) == 0 &&
           (!descriptor || strcmp(method->descriptor, descriptor) == 0);
}

Method *class_declared_method_hashed(const Class *cls, uint16_t name_hash, const char *name,
                                     const char *descriptor)
{
    const uint16_t *index = index_for(cls->method_index, cls->method_count, descriptor);
    if (!index) {
        for (uint32_t i = 0; i < cls->method_count; i++)
            if (method_matches(&cls->methods[i], name_hash, name, descriptor))
                return &cls->methods[i];
        return NULL;
    }
    uint32_t mask = index_mask(cls->method_count);
    uint32_t at = index_hash(cls->method_count, name_hash, name, descriptor);
    for (; index[at & mask]; at++) {
        Method *method = &cls->methods[index[at & mask] - 1];
        if (method_matches(method, name_hash, name, descriptor))
            return method;
    }
    return NULL;
}

Method *class_declared_method(const Class *cls, const char *name, const char *descriptor)
{
    return class_declared_method_hashed(cls, member_name_hash(name), name, descriptor);
}

Method *class_select_any(const Class *receiver, Method *resolved)
{
    Method *selected = class_select(receiver, resolved);
    if (selected || !class_itable_row(receiver, resolved->owner))
        return selected;
    for (const Class *cls = receiver;; cls = cls->super) {
        selected = class_declared_method_hashed(cls, resolved->name_hash, resolved->name,
                                                resolved->descriptor);
        if (selected && !(selected->access & (ACC_STATIC | ACC_PRIVATE)))
            return selected;
    }
}

static bool field_matches(const Field *field, const char *name, const char *descriptor)
{
    return field->name[0] == name[0] && strcmp(field->name, name) == 0 &&
           (!descriptor || strcmp(field->descriptor, descriptor) == 0);
}

Field *class_declared_field(const Class *cls, const char *name, const char *descriptor)
{
    const uint16_t *index = index_for(cls->field_index, cls->field_count, descriptor);
    if (!index) {
        for (uint32_t i = 0; i < cls->field_count; i++)
            if (field_matches(&cls->fields[i], name, descriptor))
                return &cls->fields[i];
        return NULL;
    }
    uint32_t mask = index_mask(cls->field_count);
    uint32_t at = index_hash(cls->field_count, member_name_hash(name), name, descriptor);
    for (; index[at & mask]; at++) {
        Field *field = &cls->fields[index[at & mask] - 1];
        if (field_matches(field, name, descriptor))
            return field;
    }
    return NULL;
}

bool class_is_boot(const Class *cls, const char *name)
{
    return cls->loader == vm->boot_loader && strcmp(cls->name, name) == 0;
}

bool class_extends_boot(const Class *cls, const char *name)
{
    while (cls && !class_is_boot(cls, name))
        cls = cls->super;
    return cls != NULL;
}

void class_append_descriptor(Text *out, const Class *cls)
{
    if (class_is_primitive(cls)) {
        text_append_char(out, type_descriptor_char(cls->element_type));
    } else if (class_is_array(cls)) {
        text_append(out, cls->name);
    } else {
        text_append_char(out, 'L');
        text_append(out, cls->name);
        text_append_char(out, ';');
    }
}

char *class_external_name(const Class *cls)
{
    char *name = class_name_external(cls->name);
    if (class_bottom(cls)->flags & CLASS_HIDDEN)
        *strrchr(name, '+') = '/';
    return name;
}

char *method_external_name(const Method *method)
{
    AUTO_FREE char *owner = class_external_name(method->owner);
    Text text = {0};
    describe_type(&text, descriptor_result(method->descriptor));
    text_printf(&text, " %s.%s(", owner, method->name);
    describe_parameters(&text, method->descriptor);
    text_append_char(&text, ')');
    return text_take(&text);
}
