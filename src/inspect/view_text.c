/* An outline for people to read. */
#include <inttypes.h>

#include "classfile/disassemble.h"
#include "inspect/outline.h"
#include "inspect/terminal.h"

enum { INDENT = 2, MOST_COLUMNS = 8, WIDEST_COLUMN = 72 };

static void print_part(const Outline *outline, const Node *node, const char *label, int indent);

/* Steps over counts, lengths and empty lists. */
static const Node *shown_from(const Node *node)
{
    while (node && (node->is_framing || (node->kind == NODE_LIST && !shown_from(node->first))))
        node = node->next;
    return node;
}

static const Node *next_shown(const Node *node)
{
    return shown_from(node->next);
}

static bool has_key(const Node *node, const char *key)
{
    return node->key && strcmp(node->key, key) == 0;
}

static void append_value(Text *out, const Outline *outline, const Node *parent, const char *key)
{
    const Node *child = node_child(parent, key);
    if (child)
        node_value(out, outline, child);
}

static bool holds_only_scalars(const Node *node)
{
    for (const Node *child = shown_from(node->first); child; child = next_shown(child))
        if (!node_is_scalar(child))
            return false;
    return true;
}

/* A scalar, or a list of them in brackets. */
static void append_inline(Text *out, const Outline *outline, const Node *node)
{
    if (node_is_scalar(node)) {
        node_describe(out, outline, node);
        return;
    }
    const char *separator = "";
    text_append_char(out, '[');
    for (const Node *element = shown_from(node->first); element; element = next_shown(element)) {
        text_append(out, separator);
        node_value(out, outline, element);
        separator = ", ";
    }
    text_append_char(out, ']');
}

/* ---- Tables: lists of flat records ---- */

typedef struct {
    uint32_t count;
    const char *keys[MOST_COLUMNS];
    size_t widths[MOST_COLUMNS];
} Columns;

static bool fits_cell(const Node *node)
{
    return node_is_scalar(node) || ((has_key(node, "locals") || has_key(node, "stack") ||
                                     has_key(node, "to") || has_key(node, "overrides")) &&
                                    holds_only_scalars(node));
}

static void escape_cell(Text *out, const Outline *outline, const Node *cell)
{
    SCOPED_TEXT(raw);
    if (cell && shown_from(cell) == cell)
        append_inline(&raw, outline, cell);
    terminal_escape(out, text_string(&raw));
}

static bool measure_cell(Columns *columns, const Outline *outline, const Node *cell)
{
    uint32_t column = 0;
    while (column < columns->count && !has_key(cell, columns->keys[column]))
        column++;
    if (column == MOST_COLUMNS || !fits_cell(cell))
        return false;
    columns->keys[column] = cell->key;
    columns->count = MAX(columns->count, column + 1);
    SCOPED_TEXT(text);
    escape_cell(&text, outline, cell);
    size_t width = MAX(terminal_width(text_string(&text)), strlen(cell->key));
    columns->widths[column] = MAX(columns->widths[column], MIN(width, WIDEST_COLUMN));
    return true;
}

static bool measure_table(Columns *columns, const Outline *outline, const Node *list)
{
    for (const Node *row = shown_from(list->first); row; row = next_shown(row)) {
        if (row->kind != NODE_RECORD)
            return false;
        for (const Node *cell = shown_from(row->first); cell; cell = next_shown(cell))
            if (!measure_cell(columns, outline, cell))
                return false;
    }
    return columns->count > 0;
}

/* A NULL row stands for the headings. */
static void print_row(const Columns *columns, const Outline *outline, const Node *row, int indent)
{
    SCOPED_TEXT(line);
    size_t padding = (size_t)indent;
    for (uint32_t i = 0; i < columns->count; i++) {
        SCOPED_TEXT(cell);
        if (row)
            escape_cell(&cell, outline, node_child(row, columns->keys[i]));
        else
            text_append(&cell, columns->keys[i]);
        if (cell.length > 0) {
            text_printf(&line, "%*s%s", (int)padding, "", cell.data);
            padding = 0;
        }
        size_t width = terminal_width(text_string(&cell));
        padding += INDENT + columns->widths[i] - MIN(width, columns->widths[i]);
    }
    puts(text_string(&line));
}

/* ---- Any part ---- */

static void print_parts(const Outline *outline, const Node *start, int indent)
{
    for (const Node *part = shown_from(start); part; part = next_shown(part))
        print_part(outline, part, part->key, indent);
}

static void print_instruction(const Outline *outline, const Node *node, int indent)
{
    SCOPED_TEXT(line);
    FOR_EACH_NODE(types, node) {
        text_printf(&line, "%s %s ", types == node->first ? "//" : " ", types->key);
        append_inline(&line, outline, types);
    }
    if (line.length > 0)
        terminal_line(stdout, "%*s       %s", indent, "", line.data);
    SCOPED_TEXT(text);
    node_value(&text, outline, node);
    terminal_line(stdout, "%*s%5" PRId64 ": %s", indent, "", node->number, text_string(&text));
}

/* An attribute with one part goes without that part's name. */
static void print_attribute(const Outline *outline, const Node *attribute, int indent)
{
    if (!attribute->first)
        return;
    SCOPED_TEXT(name);
    (attribute->first->text ? node_value : node_describe)(&name, outline, attribute->first);
    const Node *first = shown_from(attribute->first->next);
    if (first && !shown_from(first->next)) {
        print_part(outline, first, text_string(&name), indent);
    } else {
        terminal_line(stdout, "%*s%s", indent, "", text_string(&name));
        print_parts(outline, first, indent + INDENT);
    }
}

static void print_elements(const Outline *outline, const Node *list, int indent)
{
    Columns columns = {0};
    bool is_table = measure_table(&columns, outline, list);
    if (is_table)
        print_row(&columns, outline, NULL, indent);
    uint32_t position = 0;
    for (const Node *element = shown_from(list->first); element; element = next_shown(element)) {
        char label[sizeof "[4294967295]"];
        snprintf(label, sizeof label, "[%u]", position++);
        if (is_table)
            print_row(&columns, outline, element, indent);
        else
            print_part(outline, element, element->kind == NODE_RECORD ? label : NULL, indent);
    }
}

static void print_part(const Outline *outline, const Node *node, const char *label, int indent)
{
    if (node->kind == NODE_INSTRUCTION) {
        print_instruction(outline, node, indent);
    } else if (node_is_scalar(node)) {
        SCOPED_TEXT(text);
        node_describe(&text, outline, node);
        terminal_line(stdout, "%*s%s%s%s", indent, "", label ?: "", label ? ": " : "",
                      text_string(&text));
    } else if (has_key(node, "attributes")) {
        for (const Node *attribute = shown_from(node->first); attribute;
             attribute = next_shown(attribute))
            print_attribute(outline, attribute, indent);
    } else if (has_key(node, "instructions")) {
        print_parts(outline, node->first, indent);
    } else {
        terminal_line(stdout, "%*s%s", indent, "", label);
        if (node->kind == NODE_LIST)
            print_elements(outline, node, indent + INDENT);
        else
            print_parts(outline, node->first, indent + INDENT);
    }
}

/* ---- The class ---- */

static void print_constant(const Outline *outline, const Node *entry)
{
    if (!entry->first)
        return;
    SCOPED_TEXT(tag);
    SCOPED_TEXT(parts);
    SCOPED_TEXT(meaning);
    node_value(&tag, outline, entry->first);
    for (const Node *part = shown_from(entry->first->next); part; part = next_shown(part)) {
        if (part->kind == NODE_TEXT)
            text_append(&meaning, part->text);
        else
            text_printf(&parts, "%s%" PRId64 " ", part->kind == NODE_CONSTANT ? "#" : "",
                        part->number);
    }
    if (meaning.length == 0)
        node_value(&meaning, outline, &(Node){.kind = NODE_CONSTANT, .number = entry->number});
    char index[sizeof "#65535"];
    snprintf(index, sizeof index, "#%u", (uint16_t)entry->number);
    terminal_line(stdout, "  %6s  %-18s  %-14s%s", index, text_string(&tag), text_string(&parts),
                  text_string(&meaning));
}

static void print_member(const Outline *outline, const Node *member)
{
    SCOPED_TEXT(heading);
    SCOPED_TEXT(name);
    SCOPED_TEXT(descriptor);
    append_value(&heading, outline, member, "flags");
    append_value(&name, outline, member, "name");
    append_value(&descriptor, outline, member, "descriptor");
    NameAndType declared = {text_string(&name), text_string(&descriptor)};
    text_append(&heading, heading.length > 0 ? " " : "");
    if (field_descriptor_is_valid(declared.descriptor, NAMES_UNQUALIFIED) ||
        method_descriptor_is_valid(declared.descriptor, NAMES_UNQUALIFIED))
        describe_member(&heading, NULL, declared);
    else
        text_append(&heading, declared.name);
    putchar('\n');
    terminal_line(stdout, "%s", text_string(&heading));
    print_parts(outline, member->first, INDENT);
}

static void print_heading(const Outline *outline)
{
    SCOPED_TEXT(name);
    append_value(&name, outline, outline->root, "name");
    AUTO_FREE char *external = class_name_external(text_string(&name));
    const Node *flags = node_child(outline->root, "flags");
    int64_t access = flags ? flags->number : 0;
    const char *kind = access & ACC_MODULE ? "" : access & ACC_INTERFACE ? "interface " : "class ";
    terminal_line(stdout, "%s%s", kind, name.length > 0 ? external : "of no known name");
    print_part(outline, node_child(outline->root, "source"), "source", INDENT);
}

static void print_version(const Outline *outline)
{
    const Node *major = node_child(outline->root, "major_version");
    if (!major)
        return;
    int64_t minor = node_child(outline->root, "minor_version")->number;
    int64_t release = major->number - MAJOR_VERSION_OF(0);
    printf("  version: %" PRId64 ".%" PRId64, major->number, minor);
    if (release > 0)
        printf(" (Java %s%" PRId64 "%s)", release < 5 ? "1." : "", release,
               minor == UINT16_MAX ? ", with preview features" : "");
    putchar('\n');
}

void outline_print(const Outline *outline)
{
    static const char head[][12] = {"flags", "name", "super_class", "interfaces", "attributes"};
    const Node *root = outline->root;
    print_heading(outline);
    print_version(outline);
    for (size_t i = 0; i < COUNT_OF(head); i++) {
        const Node *part = node_child(root, head[i]);
        if (part && shown_from(part) == part)
            print_part(outline, part, part->key, INDENT);
    }
    const Node *pool = node_child(root, "constants");
    if (pool)
        puts("\nConstant pool");
    for (const Node *entry = shown_from(pool ? pool->first : NULL); entry;
         entry = next_shown(entry))
        print_constant(outline, entry);
    const Node *lists[] = {node_child(root, "fields"), node_child(root, "methods")};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Node *member = shown_from(lists[i] ? lists[i]->first : NULL); member;
             member = next_shown(member))
            print_member(outline, member);
}

void outline_print_layout(const Outline *outline)
{
    const Node *layout = node_child(outline->root, "layout");
    if (!layout)
        return;
    print_heading(outline);
    for (const Node *part = shown_from(layout->first); part; part = next_shown(part)) {
        if (!node_is_scalar(part))
            putchar('\n');
        if (!has_key(part, "itables")) {
            print_part(outline, part, part->key, node_is_scalar(part) ? INDENT : 0);
            continue;
        }
        puts("itables");
        FOR_EACH_NODE(itable, part)
            print_part(outline, node_child(itable, "methods"), itable->first->text, INDENT);
    }
}
