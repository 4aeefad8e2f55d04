#include "base/vector.h"
#include "gc/heap.h"
#include "gc/trace.h"
#include "link/classes.h"
#include "model/upcalls.h"
#include "service/reports.h"

typedef struct {
    const Class *cls;
    uint64_t instances, bytes;
} Row;

typedef VECTOR(Row) Rows;

static void add_row(Class *cls, void *rows)
{
    VECTOR_PUSH((Rows *)rows, (Row){.cls = cls});
}

static int by_class(const void *a, const void *b)
{
    const Class *left = ((const Row *)a)->cls, *right = ((const Row *)b)->cls;
    return ORDER_OF(left, right);
}

static int by_falling_bytes(const void *a, const void *b)
{
    uint64_t left = ((const Row *)a)->bytes, right = ((const Row *)b)->bytes;
    return ORDER_OF(right, left);
}

static void count_object(Ref object, void *context)
{
    const Rows *rows = context;
    Row *row = bsearch(&(Row){.cls = object_class(object)}, rows->items, rows->count, sizeof *row,
                       by_class);
    row->instances++;
    row->bytes += heap_object_size(object);
}

static void append_row(Text *out, uint32_t rank, const Row *row)
{
    AUTO_FREE char *name = class_external_name(row->cls);
    const Module *module = row->cls->package->module;
    text_printf(out, "%4u: %13llu %14llu  %s", rank, (unsigned long long)row->instances,
                (unsigned long long)row->bytes, name);
    if (module->name)
        text_printf(out, " (%s%s%s)", module->name, module->version ? "@" : "",
                    module->version ? module->version : "");
    text_append_char(out, '\n');
}

void report_histogram(Thread *self, Text *out)
{
    heap_collect(self);
    safepoint_begin(self);
    Rows rows = {0};
    link_for_each_class(add_row, &rows);
    VECTOR_SORT(&rows, by_class);
    heap_trace(count_object, &rows);
    VECTOR_SORT(&rows, by_falling_bytes);

    text_append(out, " num     #instances         #bytes  class name (module)\n"
                     "-------------------------------------------------------\n");
    Row total = {0};
    for (uint32_t i = 0; i < rows.count && rows.items[i].instances > 0; i++) {
        append_row(out, i + 1, &rows.items[i]);
        total.instances += rows.items[i].instances;
        total.bytes += rows.items[i].bytes;
    }
    text_printf(out, "Total %13llu %14llu\n", (unsigned long long)total.instances,
                (unsigned long long)total.bytes);
    safepoint_end(self);
    VECTOR_FREE(&rows);
}
