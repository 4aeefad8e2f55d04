/* Making nodes, and saying what they mean. */
#include <inttypes.h>

#include "classfile/disassemble.h"
#include "inspect/outline.h"

Node *node_add(Outline *outline, Node *parent, const char *key, NodeKind kind)
{
    Node *node = ARENA_NEW(&outline->arena, Node);
    node->key = key;
    node->kind = kind;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = node;
        parent->last = node;
    }
    return node;
}

void node_add_number(Outline *outline, Node *parent, const char *key, int64_t number)
{
    node_add(outline, parent, key, NODE_NUMBER)->number = number;
}

void node_add_text(Outline *outline, Node *parent, const char *key, const char *text)
{
    node_add(outline, parent, key, NODE_TEXT)->text = arena_strdup(&outline->arena, text);
}

Node *node_child(const Node *parent, const char *key)
{
    FOR_EACH_NODE(child, parent)
        if (child->key && strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

void node_mnemonic(Text *out, const Outline *outline, const Node *instruction)
{
    const uint8_t *at = outline->file.data + instruction->offset;
    bool is_wide = at[0] == OP_wide;
    text_printf(out, "%s%s", opcode_name(at[is_wide]), is_wide ? "_w" : "");
}

void node_value(Text *out, const Outline *outline, const Node *node)
{
    const ClassImage *pool = outline->examination.pool;
    const uint8_t *bytes = outline->file.data + node->offset;
    if (node->kind == NODE_INSTRUCTION && pool) {
        disassemble_instruction(out, pool, bytes - node->number, (uint32_t)node->number);
    } else if (node->kind == NODE_INSTRUCTION) {
        node_mnemonic(out, outline, node);
    } else if (node->text) {
        text_append(out, node->text);
    } else if (node->kind == NODE_NUMBER) {
        text_printf(out, "%" PRId64, node->number);
    } else if (node->kind == NODE_CONSTANT && node->number != 0 && pool) {
        disassemble_constant(out, pool, (uint32_t)node->number);
    } else if (node->kind == NODE_DATA) {
        for (uint32_t i = 0; i < node->size; i++)
            text_printf(out, "%02x", bytes[i]);
    }
}

void node_describe(Text *out, const Outline *outline, const Node *node)
{
    SCOPED_TEXT(value);
    node_value(&value, outline, node);
    const char *space = value.length > 0 ? " " : "";
    if (node->kind == NODE_CONSTANT && node->number == 0)
        text_append(out, "none");
    else if (node->kind == NODE_CONSTANT)
        text_printf(out, "#%" PRId64 "%s", node->number, space);
    else if (node->kind == NODE_FLAGS)
        text_printf(out, "0x%04" PRIx64 "%s", node->number, space);
    text_append(out, text_string(&value));
}
