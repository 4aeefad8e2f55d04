/* `inspect --layout`: where a class's fields lie, and what its dispatch tables hold. */
#include "base/vector.h"
#include "classfile/disassemble.h"
#include "inspect/linked.h"

typedef VECTOR(const Field *) Fields;

static void add_class_name(Outline *outline, Node *parent, const char *key, const Class *cls)
{
    AUTO_FREE char *name = class_external_name(cls);
    node_add_text(outline, parent, key, name);
}

static void add_member(Outline *outline, Node *parent, const char *key, NameAndType member)
{
    SCOPED_TEXT(text);
    describe_member(&text, NULL, member);
    node_add_text(outline, parent, key, text_string(&text));
}

/* ---- Fields ---- */

static int compare_offsets(const void *a, const void *b)
{
    uint32_t first = (*(const Field *const *)a)->offset,
             second = (*(const Field *const *)b)->offset;
    return ORDER_OF(first, second);
}

static Fields fields_by_offset(Arena *arena, const Class *cls, bool are_static)
{
    Fields fields = {0};
    for (const Class *owner = cls; owner; owner = are_static ? NULL : owner->super)
        for (uint32_t i = 0; i < owner->field_count; i++)
            if (!!(owner->fields[i].access & ACC_STATIC) == are_static)
                VECTOR_PUSH_IN(arena, &fields, &owner->fields[i]);
    VECTOR_SORT(&fields, compare_offsets);
    return fields;
}

static Node *add_span(Outline *outline, Node *list, uint32_t offset, uint32_t size)
{
    Node *row = node_add(outline, list, NULL, NODE_RECORD);
    node_add_number(outline, row, "offset", offset);
    node_add_number(outline, row, "size", size);
    return row;
}

static void add_field(Outline *outline, Node *list, const Field *field)
{
    Node *row = add_span(outline, list, field->offset, type_size(field->type));
    add_member(outline, row, "field", (NameAndType){field->name, field->descriptor});
    if (field->flags & FIELD_INJECTED)
        node_add_text(outline, row, "declared_by", "(the VM)");
    else
        add_class_name(outline, row, "declared_by", field->owner);
}

static void add_padding(Outline *outline, Node *list, uint32_t start, uint32_t end)
{
    if (start < end)
        node_add_text(outline, add_span(outline, list, start, end - start), "field", "(padding)");
}

static void add_instance_fields(Outline *outline, Node *layout, const Class *cls)
{
    node_add_number(outline, layout, "instance_size", cls->instance_size);
    Node *list = node_add(outline, layout, "fields", NODE_LIST);
    node_add_text(outline, add_span(outline, list, 0, OBJECT_HEADER_SIZE), "field", "(header)");
    uint32_t end = OBJECT_HEADER_SIZE;
    Fields fields = fields_by_offset(&outline->arena, cls, false);
    VECTOR_FOR_EACH(field, &fields) {
        add_padding(outline, list, end, (*field)->offset);
        add_field(outline, list, *field);
        end = (*field)->offset + type_size((*field)->type);
    }
    add_padding(outline, list, end, cls->instance_size);
}

static void add_static_fields(Outline *outline, Node *layout, const Class *cls)
{
    Node *list = node_add(outline, layout, "static_fields", NODE_LIST);
    Fields fields = fields_by_offset(&outline->arena, cls, true);
    VECTOR_FOR_EACH(field, &fields)
        add_field(outline, list, *field);
}

/* ---- Dispatch ---- */

static Node *add_slot(Outline *outline, Node *list, uint32_t slot, const Method *selected)
{
    Node *row = node_add(outline, list, NULL, NODE_RECORD);
    node_add_number(outline, row, "slot", slot);
    add_member(outline, row, "method", (NameAndType){selected->name, selected->descriptor});
    AUTO_FREE char *owner = class_external_name(selected->owner);
    AUTO_FREE char *text =
        text_format("%s%s", owner, selected->access & ACC_ABSTRACT ? " (abstract)" : "");
    node_add_text(outline, row, "selects",
                  selected->flags & METHOD_FAILS ? "(conflicting defaults)" : text);
    return row;
}

static void add_vtable(Outline *outline, Node *layout, const Class *cls)
{
    Node *list = node_add(outline, layout, "vtable", NODE_LIST);
    for (uint32_t slot = 0; slot < cls->vtable_length; slot++) {
        Node *row = add_slot(outline, list, slot, meta_unpack(cls->vtable[slot]));
        Node *overridden = node_add(outline, row, "overrides", NODE_LIST);
        for (const Class *at = cls; at->super && slot < at->super->vtable_length; at = at->super) {
            const Method *inherited = meta_unpack(at->super->vtable[slot]);
            if (at->super->vtable[slot] != at->vtable[slot])
                add_class_name(outline, overridden, NULL, inherited->owner);
        }
    }
}

static int compare_class_names(const void *a, const void *b)
{
    return strcmp((*(const Class *const *)a)->name, (*(const Class *const *)b)->name);
}

/* An interface's own row has no methods, so its slots are shown as it declares them. */
static void add_itable(Outline *outline, Node *list, const Class *cls, const Class *interface)
{
    Node *itable = node_add(outline, list, NULL, NODE_RECORD);
    add_class_name(outline, itable, "interface", interface);
    Node *methods = node_add(outline, itable, "methods", NODE_LIST);
    for (uint32_t slot = 0; slot < interface->method_count; slot++) {
        Method *declared = &interface->methods[slot];
        const Method *selected = class_is_interface(cls) ? NULL : class_select_any(cls, declared);
        if (declared->dispatch_index != NO_DISPATCH)
            add_slot(outline, methods, slot, selected ? selected : declared);
    }
}

static void add_itables(Outline *outline, Node *layout, const Class *cls)
{
    VECTOR(const Class *) interfaces = {0};
    ITABLE_FOR_EACH(row, cls)
        VECTOR_PUSH_IN(&outline->arena, &interfaces, meta_unpack(row->interface));
    VECTOR_SORT(&interfaces, compare_class_names);
    Node *list = node_add(outline, layout, "itables", NODE_LIST);
    VECTOR_FOR_EACH(interface, &interfaces)
        add_itable(outline, list, cls, *interface);
}

void outline_add_layout(Outline *outline, const Class *cls)
{
    Node *layout = node_add(outline, outline->root, "layout", NODE_RECORD);
    if (!class_is_interface(cls))
        add_instance_fields(outline, layout, cls);
    add_static_fields(outline, layout, cls);
    if (!class_is_interface(cls))
        add_vtable(outline, layout, cls);
    add_itables(outline, layout, cls);
}
