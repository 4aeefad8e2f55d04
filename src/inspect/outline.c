#include "inspect/outline.h"

#include "classfile/bytecode.h"
#include "inspect/format.h"

/* Annotations, and attributes, can nest without end. */
enum { MAX_DEPTH = 256 };

/* After a fault the reader takes nothing more, until the end of the attribute that it is in. */
typedef struct {
    Outline *outline;
    uint32_t at, end;
    uint32_t depth;
    bool has_failed;
    const char **texts; /* of the Utf8 entries, by index */
    uint32_t pool_count;
    int64_t frame_bci;
    Error fault;
    uint32_t fault_offset;
} Reader;

static void read_item(Reader *reader, Node *parent, const Item *item);

static PRINTF_LIKE(3, 4) void fail(Reader *reader, uint32_t offset, const char *format, ...)
{
    reader->has_failed = true;
    if (reader->fault.kind != ERROR_NONE)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&reader->fault, ERROR_CLASS_FORMAT, format, arguments);
    va_end(arguments);
    reader->fault_offset = offset;
}

/* After a fault, gives a node that is in no tree and holds zero. */
static Node *take(Reader *reader, Node *parent, const char *key, NodeKind kind, uint32_t size)
{
    if (!reader->has_failed && size > reader->end - reader->at)
        fail(reader, reader->at, "The attribute ends within its %s", key ? key : "last item");
    if (reader->has_failed)
        return node_add(reader->outline, NULL, key, kind);
    Node *node = node_add(reader->outline, parent, key, kind);
    node->offset = reader->at;
    node->size = size;
    for (uint32_t i = 0; i < size && size <= sizeof(uint32_t); i++)
        node->number = node->number << 8 | reader->outline->file.data[reader->at + i];
    reader->at += size;
    return node;
}

static uint32_t take_framing(Reader *reader, Node *parent, const char *key, uint32_t size)
{
    Node *node = take(reader, parent, key, NODE_NUMBER, size);
    node->is_framing = true;
    return (uint32_t)node->number;
}

static Node *take_text(Reader *reader, Node *parent, const char *key, uint32_t size)
{
    Node *node = take(reader, parent, key, NODE_TEXT, size);
    node->text = arena_strndup(&reader->outline->arena,
                               (const char *)reader->outline->file.data + node->offset, node->size);
    return node;
}

static Node *take_index(Reader *reader, Node *parent, const char *key)
{
    Node *node = take(reader, parent, key, NODE_CONSTANT, 2);
    node->text = node->number < reader->pool_count ? reader->texts[node->number] : NULL;
    return node;
}

static void take_flags(Reader *reader, Node *parent, const Item *item)
{
    Node *node = take(reader, parent, item->name, NODE_FLAGS, 2);
    SCOPED_TEXT(names);
    for (const FlagName *flag = item->flags; flag->bit; flag++)
        if (node->number & flag->bit)
            text_printf(&names, "%s%s", names.length > 0 ? " " : "", flag->name);
    node->text = arena_strdup(&reader->outline->arena, text_string(&names));
}

static Node *open_node(Reader *reader, Node *parent, const char *key, NodeKind kind)
{
    return node_add(reader->outline, reader->has_failed ? NULL : parent, key, kind);
}

/* `parts` is NULL if the byte just taken, which chooses them, is none that is defined. */
static void read_parts(Reader *reader, Node *parent, const Item *parts)
{
    if (!parts)
        fail(reader, reader->at - 1, "Unknown tag in an annotation");
    else if (++reader->depth > MAX_DEPTH)
        fail(reader, reader->at, "More than %d levels of nesting", MAX_DEPTH);
    for (const Item *part = parts; !reader->has_failed && part->form != FORM_END; part++)
        read_item(reader, parent, part);
    reader->depth -= parts != NULL;
}

static void read_elements(Reader *reader, Node *list, uint32_t count, const Item *element)
{
    for (uint32_t i = 0; i < count && !reader->has_failed; i++)
        read_item(reader, list, element);
}

static void read_list(Reader *reader, Node *parent, const char *key, uint32_t count_size,
                      const Item *element)
{
    Node *list = open_node(reader, parent, key, NODE_LIST);
    read_elements(reader, list, take_framing(reader, list, "count", count_size), element);
}

/* ---- The constant pool (JVMS 4.4) ---- */

static void read_constant(Reader *reader, Node *pool, uint32_t *index)
{
    Node *entry = open_node(reader, pool, NULL, NODE_RECORD);
    entry->number = *index;
    Node *tag = take(reader, entry, "tag", NODE_NUMBER, 1);
    const Item *parts = format_of_constant((uint8_t)tag->number, &tag->text);
    if (!tag->text) {
        fail(reader, tag->offset, "Unknown constant tag");
    } else if (parts) {
        read_parts(reader, entry, parts);
    } else if (tag->number == CONSTANT_UTF8) {
        uint32_t length = take_framing(reader, entry, "length", 2);
        reader->texts[*index] = take_text(reader, entry, "value", length)->text;
    } else {
        Node *bits = take(reader, entry, "bits", NODE_DATA, constant_size((uint8_t)tag->number));
        bits->is_framing = true;
        *index += bits->size == sizeof(int64_t);
    }
}

static void read_pool(Reader *reader, Node *root)
{
    Node *pool = open_node(reader, root, "constants", NODE_LIST);
    reader->pool_count = take_framing(reader, pool, "count", 2);
    reader->texts = ARENA_ARRAY(&reader->outline->arena, const char *, reader->pool_count);
    for (uint32_t index = 1; index < reader->pool_count && !reader->has_failed; index++)
        read_constant(reader, pool, &index);
}

/* ---- Attributes (JVMS 4.7) ---- */

static void read_attribute(Reader *reader, Node *list)
{
    Node *attribute = open_node(reader, list, NULL, NODE_RECORD);
    const char *name = take_index(reader, attribute, "attribute")->text;
    uint32_t length = take_framing(reader, attribute, "length", 4);
    if (reader->has_failed)
        return;
    uint32_t outer_end = reader->end, room = outer_end - reader->at;
    if (length > room) {
        attribute->last->text =
            arena_format(&reader->outline->arena, "%u, but only %u bytes are left", length, room);
        fail(reader, reader->at - 1, "The attribute is longer than what holds it");
        reader->has_failed = false;
    }
    reader->end = reader->at + MIN(length, room);
    reader->frame_bci = -1;
    const Item *parts = name ? format_of_attribute(name) : NULL;
    if (parts)
        read_parts(reader, attribute, parts);
    if (parts && reader->at < reader->end)
        fail(reader, reader->at, "Extra bytes in the attribute %s", name);
    reader->has_failed = false;
    if (reader->at < reader->end)
        take(reader, attribute, "data", NODE_DATA, reader->end - reader->at);
    reader->end = outer_end;
    reader->has_failed = length > room;
}

static void read_attributes(Reader *reader, Node *parent, const char *key)
{
    Node *list = open_node(reader, parent, key, NODE_LIST);
    for (uint32_t count = take_framing(reader, list, "count", 2); count > 0 && !reader->has_failed;
         count--)
        read_attribute(reader, list);
}

/* What follows an illegal instruction cannot be decoded, but what follows the code can. */
static void read_code(Reader *reader, Node *parent, const char *key)
{
    Node *list = open_node(reader, parent, key, NODE_LIST);
    uint32_t stated = take_framing(reader, list, "length", 4);
    uint32_t size = MIN(stated, reader->end - reader->at);
    const uint8_t *code = reader->outline->file.data + reader->at;
    for (uint32_t bci = 0, length; bci < size; bci += length) {
        length = bytecode_checked_length(code, size, bci);
        if (length == 0) {
            fail(reader, reader->at, "Bad instruction at offset %u", bci);
            reader->has_failed = false;
            take(reader, list, NULL, NODE_DATA, size - bci);
            break;
        }
        take(reader, list, NULL, NODE_INSTRUCTION, length)->number = bci;
    }
}

/* JVMS 4.7.4 */
static void read_verification_type(Reader *reader, Node *list)
{
    enum { OBJECT = 7, UNINITIALIZED = 8 };
    static const char names[][18] = {
        "top",    "int",          "float", "double", "long", "null", "uninitializedThis",
        "object", "uninitialized"};
    Node *tag = take(reader, list, NULL, NODE_NUMBER, 1);
    if (tag->number > UNINITIALIZED) {
        fail(reader, tag->offset, "Unknown verification type");
        return;
    }
    tag->text = names[tag->number];
    tag->is_framing = tag->number >= OBJECT;
    if (tag->is_framing)
        tag->key = "tag";
    if (tag->number == OBJECT) {
        take_index(reader, list, NULL);
    } else if (tag->number == UNINITIALIZED) {
        Node *made_at = take(reader, list, NULL, NODE_NUMBER, 2);
        made_at->text =
            arena_format(&reader->outline->arena, "uninitialized(%u)", (uint32_t)made_at->number);
    }
}

static void read_frame(Reader *reader, Node *frame)
{
    enum {
        ONE_ITEM = 64,
        RESERVED = 128,
        ONE_ITEM_EXTENDED = 247,
        SAME_EXTENDED = 251,
        FULL = 255
    };
    static const Item type_item = {.form = FORM_VERIFICATION_TYPE};
    Node *bci = node_add(reader->outline, frame, "offset", NODE_NUMBER);
    Node *kind = take(reader, frame, "kind", NODE_NUMBER, 1);
    uint32_t type = (uint32_t)kind->number;
    if (type >= RESERVED && type < ONE_ITEM_EXTENDED)
        fail(reader, kind->offset, "Reserved frame type");
    reader->frame_bci +=
        1 + (type < RESERVED ? type % ONE_ITEM : take_framing(reader, frame, "offset_delta", 2));
    bci->number = reader->frame_bci;
    if (type < ONE_ITEM || type == SAME_EXTENDED) {
        kind->text = "same";
    } else if (type <= ONE_ITEM_EXTENDED) {
        kind->text = "same_locals";
        read_elements(reader, open_node(reader, frame, "stack", NODE_LIST), 1, &type_item);
    } else if (type < SAME_EXTENDED) {
        kind->text = "chop";
        node_add_number(reader->outline, frame, "chopped", SAME_EXTENDED - type);
    } else if (type < FULL) {
        kind->text = "append";
        read_elements(reader, open_node(reader, frame, "locals", NODE_LIST), type - SAME_EXTENDED,
                      &type_item);
    } else {
        kind->text = "full";
        read_list(reader, frame, "locals", 2, &type_item);
        read_list(reader, frame, "stack", 2, &type_item);
    }
}

static void read_item(Reader *reader, Node *parent, const Item *item)
{
    switch (item->form) {
    case FORM_END:
        UNREACHABLE();
    case FORM_U1:
    case FORM_U2:
        take(reader, parent, item->name, NODE_NUMBER, item->form == FORM_U1 ? 1 : 2);
        break;
    case FORM_CONSTANT:
        take_index(reader, parent, item->name);
        break;
    case FORM_FLAGS:
        take_flags(reader, parent, item);
        break;
    case FORM_LIST:
    case FORM_SHORT_LIST:
        read_list(reader, parent, item->name, item->form == FORM_LIST ? 2 : 1, item->items);
        break;
    case FORM_RECORD:
        read_parts(reader, open_node(reader, parent, item->name, NODE_RECORD), item->items);
        break;
    case FORM_REST_AS_TEXT:
        take_text(reader, parent, item->name, reader->end - reader->at);
        break;
    case FORM_ATTRIBUTES:
        read_attributes(reader, parent, item->name);
        break;
    case FORM_CODE:
        read_code(reader, parent, item->name);
        break;
    case FORM_ELEMENT_VALUE: {
        Node *tag = take_text(reader, parent, "tag", 1);
        read_parts(reader, parent, format_of_element_value((uint8_t)tag->number));
        break;
    }
    case FORM_FRAME:
        read_frame(reader, parent);
        break;
    case FORM_VERIFICATION_TYPE:
        read_verification_type(reader, parent);
        break;
    case FORM_TYPE_TARGET: {
        Node *type = take(reader, parent, "target_type", NODE_NUMBER, 1);
        read_parts(reader, parent, format_of_type_target((uint8_t)type->number));
        break;
    }
    }
}

/* ---- The file ---- */

static const Node *range_at(const Node *node, uint32_t offset)
{
    if (offset - node->offset < node->size)
        return node;
    FOR_EACH_NODE(child, node) {
        const Node *found = range_at(child, offset);
        if (found)
            return found;
    }
    return NULL;
}

/* A number is at fault as a whole. */
static void locate_fault(Outline *outline, const Error *fault, uint32_t offset)
{
    const Node *range = range_at(outline->root, offset);
    bool is_number = range && range->kind <= NODE_FLAGS;
    outline->fault = *fault;
    outline->fault_offset = is_number ? range->offset : offset;
    outline->fault_size = is_number ? range->size : offset < outline->file.size;
}

void outline_read(Outline *outline, Bytes file)
{
    *outline = (Outline){.file = file};
    outline->examination = classfile_examine(&outline->arena, file);
    Node *root = outline->root = node_add(outline, NULL, NULL, NODE_RECORD);
    Reader reader = {.outline = outline, .end = (uint32_t)file.size};
    take(&reader, root, "magic", NODE_DATA, 4)->is_framing = true;
    take(&reader, root, "minor_version", NODE_NUMBER, 2);
    take(&reader, root, "major_version", NODE_NUMBER, 2);
    read_pool(&reader, root);
    read_parts(&reader, root, format_class);
    reader.has_failed = false;
    if (reader.at < reader.end)
        take(&reader, root, "unread", NODE_DATA, reader.end - reader.at)->is_framing = true;

    if (outline->examination.error.kind != ERROR_NONE)
        locate_fault(outline, &outline->examination.error, outline->examination.fault_offset);
    else if (reader.fault.kind != ERROR_NONE)
        locate_fault(outline, &reader.fault, reader.fault_offset);
}
