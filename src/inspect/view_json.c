/* An outline as JSON, on one line. */
#include "base/json.h"
#include "classfile/disassemble.h"
#include "inspect/outline.h"

static void write_node(Json *json, const Outline *outline, const Node *node);

static void write_value(Json *json, const char *key, const Outline *outline, const Node *node)
{
    SCOPED_TEXT(text);
    node_value(&text, outline, node);
    bool is_unknown = node->kind == NODE_CONSTANT && !text.data;
    json_text(json, key, is_unknown ? NULL : text_string(&text));
}

static void write_children(Json *json, const Outline *outline, const Node *parent)
{
    FOR_EACH_NODE(child, parent)
        if (!child->is_framing)
            write_node(json, outline, child);
}

static void write_flags(Json *json, const Node *node)
{
    AUTO_FREE char *names = xstrdup(node->text);
    json_open(json, node->key, '[');
    for (char *rest = names, *name; *names && (name = strsep(&rest, " "));)
        json_text(json, NULL, name);
    json_close(json, ']');
}

static void write_instruction(Json *json, const Outline *outline, const Node *node)
{
    SCOPED_TEXT(mnemonic);
    node_mnemonic(&mnemonic, outline, node);
    Instruction instruction =
        bytecode_decode(outline->file.data + node->offset - node->number, (uint32_t)node->number);
    json_open(json, NULL, '{');
    json_integer(json, "offset", node->number);
    json_text(json, "opcode", mnemonic.data);
    if (instruction_names_constant(&instruction))
        json_integer(json, "constant", instruction.index);
    write_value(json, "text", outline, node);
    write_children(json, outline, node);
    json_close(json, '}');
}

static void write_record(Json *json, const Outline *outline, const Node *node)
{
    bool is_constant = node->number > 0;
    json_open(json, node->key, '{');
    if (is_constant)
        json_integer(json, "index", node->number);
    write_children(json, outline, node);
    if (is_constant && !node_child(node, "value"))
        write_value(json, "value", outline, &(Node){.kind = NODE_CONSTANT, .number = node->number});
    json_close(json, '}');
}

static void write_node(Json *json, const Outline *outline, const Node *node)
{
    if (node->kind == NODE_NUMBER && !node->text) {
        json_integer(json, node->key, node->number);
    } else if (node->kind == NODE_FLAGS) {
        write_flags(json, node);
    } else if (node_is_scalar(node)) {
        write_value(json, node->key, outline, node);
    } else if (node->kind == NODE_INSTRUCTION) {
        write_instruction(json, outline, node);
    } else if (node->kind == NODE_RECORD) {
        write_record(json, outline, node);
    } else {
        json_open(json, node->key, '[');
        write_children(json, outline, node);
        json_close(json, ']');
    }
}

/* Each range is named by its path in the rest of the document. */
static void write_ranges(Json *json, const Outline *outline, const Node *parent, const char *path)
{
    uint32_t position = 0;
    FOR_EACH_NODE(node, parent) {
        AUTO_FREE char *own = node->key ? text_format("%s%s%s", path, *path ? "." : "", node->key)
                                        : text_format("%s[%u]", path, position++);
        if (node->size == 0) {
            write_ranges(json, outline, node, own);
            continue;
        }
        json_open(json, NULL, '{');
        json_integer(json, "offset", node->offset);
        json_integer(json, "size", node->size);
        json_text(json, "label", own);
        write_value(json, "hex", outline,
                    &(Node){.kind = NODE_DATA, .offset = node->offset, .size = node->size});
        json_close(json, '}');
    }
}

void outline_write_json(const Outline *outline, bool with_ranges)
{
    Json json = {.file = stdout};
    json_open(&json, NULL, '{');
    write_children(&json, outline, outline->root);
    if (with_ranges) {
        json_open(&json, "ranges", '[');
        write_ranges(&json, outline, outline->root, "");
        json_close(&json, ']');
    }
    if (outline->fault.kind != ERROR_NONE) {
        json_open(&json, "fault", '{');
        json_integer(&json, "offset", outline->fault_offset);
        json_integer(&json, "size", outline->fault_size);
        json_text(&json, "message", outline->fault.message);
        json_close(&json, '}');
    }
    json_close(&json, '}');
    putchar('\n');
}
