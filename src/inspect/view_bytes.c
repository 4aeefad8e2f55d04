/* An outline as a hex dump: a range to a line, named, under headings for what holds it. */
#include <inttypes.h>

#include "inspect/outline.h"
#include "inspect/terminal.h"

enum {
    BYTES_PER_LINE = 8,
    OFFSET_WIDTH = 10,
    LABEL_COLUMN = OFFSET_WIDTH + 3 * BYTES_PER_LINE + 1
};
enum { INDENT = 2, LONGEST_VALUE = 400 };

static void point_at_fault(const Outline *outline, uint32_t column)
{
    SCOPED_TEXT(carets);
    for (uint32_t i = 0; i < 3 * MAX(outline->fault_size, 1) - 1; i++)
        text_append_char(&carets, '^');
    terminal_line(stdout, "%*s%s %s", (int)(OFFSET_WIDTH + 3 * column), "", carets.data,
                  outline->fault.message);
}

static void describe_range(Text *out, const Outline *outline, const Node *node)
{
    if (node->kind == NODE_INSTRUCTION)
        text_printf(out, "%" PRId64 ": ", node->number);
    else if (node->key)
        text_printf(out, "%s%s", node->key, node->kind == NODE_DATA ? "" : ": ");
    if (node->kind != NODE_DATA)
        node_describe(out, outline, node);
    else if (!node->key)
        text_append(out, "not instructions");
}

static void print_range(const Outline *outline, const Node *node, int indent)
{
    SCOPED_TEXT(label);
    describe_range(&label, outline, node);
    for (uint32_t done = 0; done < node->size; done += BYTES_PER_LINE) {
        uint32_t start = node->offset + done, count = MIN(node->size - done, BYTES_PER_LINE);
        SCOPED_TEXT(hex);
        text_printf(&hex, "%08x ", start);
        for (uint32_t i = 0; i < count; i++)
            text_printf(&hex, " %02x", outline->file.data[start + i]);
        if (done == 0)
            terminal_line(stdout, "%-*s%.*s%s", LABEL_COLUMN + indent, hex.data, LONGEST_VALUE,
                          text_string(&label), label.length > LONGEST_VALUE ? "..." : "");
        else
            puts(hex.data);
        if (outline->fault.kind != ERROR_NONE && outline->fault_offset - start < count)
            point_at_fault(outline, outline->fault_offset - start);
    }
}

static bool has_bytes(const Node *node)
{
    FOR_EACH_NODE(child, node)
        if (has_bytes(child))
            return true;
    return node->size > 0;
}

static void print_children(const Outline *outline, const Node *parent, int indent)
{
    uint32_t position = 0;
    FOR_EACH_NODE(node, parent) {
        if (node->size > 0) {
            print_range(outline, node, indent);
        } else if (has_bytes(node)) {
            printf("%*s", LABEL_COLUMN + indent, "");
            if (node->key)
                puts(node->key);
            else if (node->number > 0)
                printf("#%" PRId64 "\n", node->number);
            else
                printf("[%u]\n", position++);
            print_children(outline, node, indent + INDENT);
        }
    }
}

void outline_print_bytes(const Outline *outline)
{
    terminal_line(stdout, "%s, %zu byte%s", node_child(outline->root, "source")->text,
                  outline->file.size, plural(outline->file.size, "s"));
    print_children(outline, outline->root, 0);
    if (outline->fault.kind != ERROR_NONE && outline->fault_size == 0) {
        printf("%08zx\n", outline->file.size);
        point_at_fault(outline, 0);
    }
}
