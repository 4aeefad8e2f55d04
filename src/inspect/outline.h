/* outline.h - a class file as a tree of named ranges of bytes, which every view of `inspect` shows.
 *
 * The VM's parser judges the file and gives the constants their meaning. The outline only names the
 * ranges, by the layouts of JVMS 4, and so goes on past a fault for as long as lengths allow.
 * Nodes without a range may be added, for what the verifier and the linker say.
 */
#pragma once

#include "classfile/examine.h"

typedef enum __attribute__((packed)) {
    NODE_NUMBER,
    NODE_CONSTANT, /* `number` is an index in the pool */
    NODE_FLAGS,    /* `text` has the names of the bits of `number`, with spaces between */
    NODE_TEXT,
    NODE_DATA,        /* bytes of no known meaning */
    NODE_INSTRUCTION, /* `number` is its bci; what is said of it may follow as children */
    NODE_RECORD,
    NODE_LIST,
} NodeKind;

typedef struct Node {
    const char *key;  /* NULL in a list */
    const char *text; /* of a number: what it stands for, or NULL */
    int64_t number;   /* of an element of the pool: its index */
    uint32_t offset, size;
    NodeKind kind;
    bool is_framing; /* a count or a length, which only the view of the bytes shows */
    struct Node *first, *last, *next;
} Node;

typedef struct {
    Arena arena;
    Bytes file;
    Examination examination;
    Node *root;
    Error fault;                       /* the first; ERROR_NONE if the file is well-formed */
    uint32_t fault_offset, fault_size; /* the size is zero if the file ends too soon */
} Outline;

/* The file must outlive the outline, whose arena the caller releases. */
void outline_read(Outline *outline, Bytes file);

#define FOR_EACH_NODE(child, parent) \
    for (Node *child = (parent) ? (parent)->first : NULL; child; child = child->next)

Node *node_add(Outline *outline, Node *parent, const char *key, NodeKind kind);
void node_add_number(Outline *outline, Node *parent, const char *key, int64_t number);
void node_add_text(Outline *outline, Node *parent, const char *key, const char *text);

/* NULL if there is no such child, or no parent. */
Node *node_child(const Node *parent, const char *key);

static inline bool node_is_scalar(const Node *node)
{
    return node->kind < NODE_INSTRUCTION;
}

/* Appends what a scalar or an instruction means. node_describe adds the number behind that. */
void node_value(Text *out, const Outline *outline, const Node *node);
void node_describe(Text *out, const Outline *outline, const Node *node);

/* An instruction's name, as javap has it. */
void node_mnemonic(Text *out, const Outline *outline, const Node *instruction);

/* The views, on standard output. */
void outline_print(const Outline *outline);
void outline_print_layout(const Outline *outline);
void outline_print_bytes(const Outline *outline);
void outline_write_json(const Outline *outline, bool with_ranges);
