/* texts.c - comparing strings a word at a time, which settles most comparisons without a call.
 *
 * An array is padded with zeroes to a whole word, so any word that holds one of its bytes may be
 * read. Words are little-endian.
 */
#include "jit/parse/parser.h"

enum { WORD = sizeof(int64_t) };

typedef struct {
    Node *bytes, *length;
} Chars;

static Chars chars_of(Parser *p, Node *array)
{
    Node *bytes = emit_null_check(p, array);
    return (Chars){bytes, emit_unary(p, IR_LENGTH, KIND_I32, bytes)};
}

/* The test of the length is not among the load's inputs. */
static Node *emit_unit(Parser *p, Chars text, JavaType unit, Node *index)
{
    Address address = element_address(TYPE_BYTE, emit_pinned(p, text.bytes), index);
    address.access.type = unit;
    return emit_load(p, address);
}

static Node *emit_different_bits(Parser *p, Chars a, Chars b, Node *index)
{
    Node *first = emit_unit(p, a, TYPE_LONG, index);
    return emit_binary(p, IR_XOR, first, emit_unit(p, b, TYPE_LONG, index));
}

void expand_short_equality(Parser *p, Call *call)
{
    Chars a = chars_of(p, call->arguments[0]), b = chars_of(p, call->arguments[1]);
    Block *alike = emit_branch(p, TEST_NE, a.length, b.length, 0.4f);
    add_path(p, &call->results, int_constant(p, 0));
    p->block = alike;
    Node *last = emit_binary(p, IR_ADD, a.length, int_constant(p, -1));
    Block *other = emit_branch(p, TEST_BELOW, last, int_constant(p, 2 * WORD), 0.8f);
    Node *head = emit_different_bits(p, a, b, int_constant(p, 0));
    Node *tail = emit_different_bits(p, a, b, emit_binary(p, IR_AND, last, int_constant(p, WORD)));
    add_path(p, &call->results,
             emit_test(p, TEST_EQ, emit_binary(p, IR_OR, head, tail),
                       graph_constant(p->graph, KIND_I64, 0)));
    p->block = other;
}

static Node *emit_byte_of_word(Parser *p, Node *word, Node *shift)
{
    Node *moved = emit_unary(p, IR_CONVERT, KIND_I32, emit_binary(p, IR_USHR, word, shift));
    return emit_binary(p, IR_AND, moved, int_constant(p, UINT8_MAX));
}

void expand_early_difference(Parser *p, Call *call)
{
    if (!backend_supports(IR_TRAILING_ZEROS))
        return;
    Node *zero = int_constant(p, 0);
    Paths unsettled = {0};
    Chars a = chars_of(p, call->arguments[0]), b = chars_of(p, call->arguments[1]);
    Node *shorter = emit_select(p, TEST_LT, a.length, b.length, a.length, b.length);
    Block *empty = emit_branch(p, TEST_GT, shorter, zero, 0.99f);
    Node *x = emit_unit(p, a, TYPE_LONG, zero), *y = emit_unit(p, b, TYPE_LONG, zero);
    Node *different = emit_binary(p, IR_XOR, x, y);
    Block *alike = emit_branch(p, TEST_NE, different, graph_constant(p->graph, KIND_I64, 0), 0.7f);

    Node *shift = emit_binary(p, IR_AND, emit_unary(p, IR_TRAILING_ZEROS, KIND_I32, different),
                              int_constant(p, -8));
    Node *ours = emit_byte_of_word(p, x, shift);
    Node *by_bytes = emit_binary(p, IR_SUB, ours, emit_byte_of_word(p, y, shift));
    Node *by_lengths = emit_binary(p, IR_SUB, a.length, b.length);
    Node *index = emit_binary(p, IR_USHR, shift, int_constant(p, 3));
    add_path(p, &call->results, emit_select(p, TEST_LT, index, shorter, by_bytes, by_lengths));

    p->block = empty;
    add_path(p, &unsettled, NULL);
    p->block = alike;
    add_path(p, &unsettled, NULL);
    join_paths(p, &unsettled, KIND_VOID);
}
