/* The collector against a model: random changes are made to a graph in the heap and to a copy of
 * it in C, and the two are compared. An object's number in the model is its identity hash. The
 * tests share one heap, which starts as the snapshot that another process made. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/page_map.h"
#include "gc/allocate.h"
#include "gc/barrier.h"
#include "gc/cards.h"
#include "gc/heap.h"
#include "gc/sizing.h"
#include "gc/statistics.h"
#include "gc/workers.h"
#include "model/events.h"
#include "model/upcalls.h"
#include "model/vm.h"

enum { ROOTS = 128, EDGES = 4, OBJECTS = 1 << 20, LARGE_LENGTH = 300000, CELLS = 100 };
enum { REFERENT = 8, NEXT = 12, DISCOVERED = 16, TIMESTAMP = 24, STATICS = 24 };

typedef struct {
    Shape shape;
    uint32_t edges[EDGES]; /* a Reference has only its referent */
    uint32_t visited;
} Node;

typedef struct {
    Class *classes[SHAPE_PRIMITIVE_ARRAY + 1];
    Handle roots[ROOTS];
    uint32_t root_ids[ROOTS];
    uint32_t count, epoch;
    HeapRange ranges[HEAP_RANGES_MAX];
    size_t range_count, metaspace_size;
    Node nodes[OBJECTS];
} Model;

static Model *model;
static Thread thread;
static const char *out_of_memory;
static Class *watched;
static bool watched_died;
static uint64_t seed = 1;

/* ---- The layers above ---- */

void safepoint_begin(UNUSED Thread *self)
{
}

void safepoint_end(UNUSED Thread *self)
{
}

Thread *threads_first(void)
{
    return &thread;
}

void runtime_watch_heap(void)
{
}

void runtime_visit_roots(RefVisitor *visitor, UNUSED bool all)
{
    handle_area_visit(&thread, visitor);
}

void runtime_visit_weak(UNUSED RefVisitor *visitor, UNUSED bool all)
{
}

void exception_throw_out_of_memory(UNUSED Thread *self, const char *message)
{
    out_of_memory = message;
}

Class *link_loaded_boot_class(UNUSED const char *name)
{
    return NULL;
}

void link_visit_roots(UNUSED RefVisitor *visitor)
{
}

void link_find_dead_loaders(bool (*is_live)(Ref object))
{
    watched_died = watched && !is_live(watched->mirror);
}

void link_free_dead_loaders(void)
{
}

void jdk_references_pending(UNUSED Thread *self)
{
}

bool events_are_traced;

void trace_span_begin(UNUSED Span *span)
{
    UNREACHABLE();
}

void trace_span_end(UNUSED Span *span)
{
    UNREACHABLE();
}

/* ---- Classes and objects ---- */

static uint32_t pick(uint32_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

static Class *new_class(Shape shape, uint32_t size, RefRun first, RefRun second)
{
    Class *cls = meta_alloc(sizeof *cls);
    RefRun *runs = meta_alloc(2 * sizeof *runs);
    runs[0] = first;
    runs[1] = second;
    *cls = (Class){.instance_size = size,
                   .shape = shape,
                   .element_log2 = shape == SHAPE_REFERENCE_ARRAY ? 2 : 0,
                   .ref_runs = runs,
                   .ref_run_count = (first.count > 0) + (second.count > 0),
                   .name = "Test",
                   .loader = vm->boot_loader,
                   .mirror_size = STATICS + EDGES * sizeof(Ref) + 8 * pick(40),
                   .static_ref_count = EDGES};
    return cls;
}

static Class *new_plain_class(void)
{
    return new_class(SHAPE_PLAIN, 32, (RefRun){8, 3}, (RefRun){28, 1});
}

static void define_classes(void)
{
    const RefRun none = {0};
    vm->boot_loader = meta_alloc(sizeof(Loader));
    vm->boot_loader->host = vm->boot_loader;
    vm->offsets = (CoreOffsets){.mirror_class = 8,
                                .mirror_cells = 12,
                                .mirror_statics = STATICS,
                                .reference_referent = REFERENT,
                                .reference_next = NEXT,
                                .reference_discovered = DISCOVERED,
                                .soft_timestamp = TIMESTAMP};
    Class **classes = model->classes;
    vm->object_class = new_class(SHAPE_PLAIN, 8, none, none);
    classes[SHAPE_PLAIN] = new_plain_class();
    classes[SHAPE_MIRROR] = new_class(SHAPE_MIRROR, STATICS, (RefRun){12, 1}, none);
    for (Shape shape = SHAPE_SOFT_REFERENCE; shape <= SHAPE_PHANTOM_REFERENCE; shape++)
        classes[shape] = new_class(shape, 32, (RefRun){REFERENT, 3}, none);
    classes[SHAPE_REFERENCE_ARRAY] = new_class(SHAPE_REFERENCE_ARRAY, 0, none, none);
    classes[SHAPE_PRIMITIVE_ARRAY] = new_class(SHAPE_PRIMITIVE_ARRAY, 0, none, none);
    vm->class_class = classes[SHAPE_MIRROR];
    vm->object_array_class = classes[SHAPE_REFERENCE_ARRAY];
    for (int i = 0; i < ROOTS; i++)
        model->roots[i] = handle_table_add(HANDLES_GLOBAL, REF_NULL);
}

static Handle new_instance(Shape shape)
{
    return handle_new(&thread, gc_new_instance(&thread, model->classes[shape]));
}

static Ref new_bytes(int32_t length)
{
    return gc_new_array(&thread, model->classes[SHAPE_PRIMITIVE_ARRAY], length);
}

static Handle new_reference(Shape shape, Handle referent)
{
    Handle reference = new_instance(shape);
    field_store_ref(*reference.slot, REFERENT, *referent.slot);
    return reference;
}

static Ref referent_of(Handle reference)
{
    return OBJECT_FIELD(Ref, *reference.slot, REFERENT);
}

static void collect_young(void)
{
    uint64_t count = heap_collection_totals(COLLECTION_YOUNG).count;
    while (heap_collection_totals(COLLECTION_YOUNG).count == count)
        new_bytes(2000);
}

static void collect_fully(void)
{
    heap_collect(&thread);
}

static uint32_t take_pending_count(void)
{
    uint32_t count = 0;
    for (Ref at = heap_take_pending_references(); !ref_is_null(at); count++)
        at = (Ref){EXCHANGE(&OBJECT_FIELD(Ref, at, DISCOVERED).bits, 0)};
    return count;
}

/* ---- The model ---- */

static uint32_t id_of(Ref object)
{
    return ref_is_null(object) ? 0 : object_header(object)->status >> STATUS_HASH_SHIFT;
}

static bool has_strong_edges(Shape shape)
{
    return shape == SHAPE_PLAIN || shape == SHAPE_MIRROR || shape == SHAPE_REFERENCE_ARRAY;
}

static Ref *edge_slot(Ref object, uint32_t edge)
{
    static const uint32_t plain_offsets[EDGES] = {8, 12, 16, 28};
    if (object_class(object)->shape == SHAPE_REFERENCE_ARRAY)
        return &ARRAY_DATA(Ref, object)[(array_length(object) - 1) * edge / (EDGES - 1)];
    if (object_class(object)->shape == SHAPE_MIRROR)
        return &OBJECT_FIELD(Ref, object, STATICS + edge * sizeof(Ref));
    return &OBJECT_FIELD(Ref, object, plain_offsets[edge]);
}

static Ref new_random_object(void)
{
    uint32_t kind = pick(100);
    int32_t length = EDGES + (int32_t)(pick(200) ? pick(pick(20) ? 40 : 4000) : LARGE_LENGTH);
    if (kind < 2)
        return gc_new_mirror(&thread, new_plain_class());
    if (kind < 40)
        return kind < 20 ? new_bytes(length)
                         : gc_new_array(&thread, vm->object_array_class, length);
    return gc_new_instance(&thread, model->classes[kind < 48 ? SHAPE_WEAK_REFERENCE : SHAPE_PLAIN]);
}

static void set_root(uint32_t root, Ref object)
{
    *model->roots[root].slot = object;
    model->root_ids[root] = id_of(object);
}

static void set_edge(Ref object, uint32_t edge, uint32_t root)
{
    barrier_store(edge_slot(object, edge), *model->roots[root].slot);
    model->nodes[id_of(object)].edges[edge] = model->root_ids[root];
}

static void allocate_into(uint32_t root)
{
    Ref object = new_random_object();
    assert_false(ref_is_null(object));
    uint32_t id = ++model->count;
    Shape shape = model->nodes[id].shape = object_class(object)->shape;
    object_header(object)->status |= id << STATUS_HASH_SHIFT;
    if (shape == SHAPE_PRIMITIVE_ARRAY) {
        uint8_t *bytes = ARRAY_DATA(uint8_t, object);
        assert_int_equal(bytes[0] | bytes[array_length(object) - 1], 0);
        memset(bytes, (uint8_t)id, (size_t)array_length(object));
    } else {
        set_edge(object, 0, pick(ROOTS));
    }
    set_root(root, object);
}

static void mutate(void)
{
    uint32_t root = pick(ROOTS), action = pick(10);
    Ref object = *model->roots[root].slot;
    if (action < 4 || ref_is_null(object) || !has_strong_edges(object_class(object)->shape))
        allocate_into(root);
    else if (action < 8)
        set_edge(object, pick(EDGES), pick(ROOTS));
    else
        set_root(pick(ROOTS), *edge_slot(object, pick(EDGES)));
}

typedef VECTOR(Ref) Refs;

static void expect_object(Refs *found, Ref object, uint32_t id)
{
    assert_int_equal(id_of(object), id);
    if (id && model->nodes[id].visited != model->epoch) {
        model->nodes[id].visited = model->epoch;
        VECTOR_PUSH(found, object);
    }
}

/* A referent must be kept while it is strongly reachable, and otherwise go in a full collection. */
static void expect_referent(Ref reference, bool after_full)
{
    Ref referent = *edge_slot(reference, 0);
    uint32_t id = model->nodes[id_of(reference)].edges[0];
    if (model->nodes[id].visited == model->epoch || !ref_is_null(referent))
        assert_int_equal(id_of(referent), id);
    if (after_full && !ref_is_null(referent) && !heap_is_immortal(referent))
        assert_int_equal(model->nodes[id].visited, model->epoch);
}

static void compare_with_model(bool after_full)
{
    Refs found = {0};
    model->epoch++;
    for (int i = 0; i < ROOTS; i++)
        expect_object(&found, *model->roots[i].slot, model->root_ids[i]);
    for (uint32_t i = 0; i < found.count; i++) {
        Ref object = found.items[i];
        const Node *node = &model->nodes[id_of(object)];
        assert_ptr_equal(object_class(object), model->classes[node->shape]);
        if (node->shape == SHAPE_PRIMITIVE_ARRAY)
            assert_int_equal(ARRAY_DATA(uint8_t, object)[array_length(object) - 1],
                             (uint8_t)id_of(object));
        for (uint32_t edge = 0; has_strong_edges(node->shape) && edge < EDGES; edge++)
            expect_object(&found, *edge_slot(object, edge), node->edges[edge]);
    }
    VECTOR_FOR_EACH(object, &found) {
        if (object_class(*object)->shape == SHAPE_WEAK_REFERENCE)
            expect_referent(*object, after_full);
    }
    VECTOR_FREE(&found);
}

/* Immortal objects keep their targets even when unreachable, which `exact` assumes none does. */
static void run_rounds(int rounds, bool exact)
{
    for (int round = 1; round <= rounds; round++) {
        for (uint32_t step = pick(4000); step; step--)
            mutate();
        take_pending_count();
        compare_with_model(false);
        bool is_full = pick(6) == 0;
        (is_full ? collect_fully : collect_young)();
        compare_with_model(is_full && exact);
    }
}

/* ---- The snapshot ---- */

static void make_snapshot(FILE *file)
{
    options.heap_maximum = 200 * MB;
    CHECK(heap_initialize());
    define_classes();
    run_rounds(60, true);
    set_root(0, gc_new_array(&thread, vm->object_array_class, LARGE_LENGTH));
    object_header(*model->roots[0].slot)->status = ++model->count << STATUS_HASH_SHIFT;
    model->nodes[model->root_ids[0] = model->count].shape = SHAPE_REFERENCE_ARRAY;

    model->range_count = heap_freeze(&thread, model->ranges);
    model->metaspace_size = metaspace_used();
    CHECK(fwrite(metaspace_base(), model->metaspace_size, 1, file));
    for (size_t i = 0; i < model->range_count; i++)
        CHECK(fwrite(heap_base + model->ranges[i].offset, model->ranges[i].size, 1, file));
    CHECK(fflush(file) == 0);
}

static int restore_snapshot(UNUSED void **state)
{
    model = mmap(NULL, sizeof *model, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    metaspace_reserve();
    vm = metaspace_root();
    options.verify_heap = true;
    options.cpu_count = 4;
    FILE *file = tmpfile();
    pid_t maker = fork();
    if (maker == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        make_snapshot(file);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(maker, &status, 0), maker);
    assert_int_equal(status, 0);

    rewind(file);
    assert_true(fread(metaspace_base(), model->metaspace_size, 1, file));
    options.heap_maximum = 112 * MB;
    assert_true(heap_initialize());
    for (size_t i = 0; i < model->range_count; i++)
        assert_true(fread(heap_base + model->ranges[i].offset, model->ranges[i].size, 1, file));
    return fclose(file);
}

static void protect_snapshot(int protection)
{
    for (size_t i = 0; i < model->range_count; i += 2) /* The others are the covers. */
        mprotect(heap_base + model->ranges[i].offset, model->ranges[i].size, protection);
}

/* ---- Tests ---- */

static void collections_do_not_write_to_the_snapshot(UNUSED void **state)
{
    assert_true(heap_is_immortal(*model->roots[0].slot));
    take_pending_count();
    protect_snapshot(PROT_READ);
    collect_young();
    collect_fully();
    compare_with_model(false);
    protect_snapshot(PROT_READ | PROT_WRITE);
}

static void an_immortal_object_keeps_mortal_ones(UNUSED void **state)
{
    for (uint32_t edge = 0; edge < EDGES; edge++) {
        allocate_into(1);
        set_edge(*model->roots[0].slot, edge, 1);
        collect_young();
        collect_fully();
        compare_with_model(false);
    }
}

static void random_graphs_survive(UNUSED void **state)
{
    run_rounds(100, false);
}

static void random_graphs_survive_stress(UNUSED void **state)
{
    options.stress_gc = true;
    run_rounds(4, false);
    options.stress_gc = false;
}

static void expect_references_in_order(void (*collect)(void))
{
    HANDLE_SCOPE(&thread);
    for (int i = 0; i < ROOTS; i++)
        set_root(i, REF_NULL);
    collect_fully();
    take_pending_count();
    Handle object = new_instance(SHAPE_PLAIN);
    Handle weak = new_reference(SHAPE_WEAK_REFERENCE, object);
    Handle final = new_reference(SHAPE_FINAL_REFERENCE, object);
    Handle phantom = new_reference(SHAPE_PHANTOM_REFERENCE, object);
    Handle native = handle_table_add(HANDLES_WEAK, *object.slot);

    *object.slot = REF_NULL;
    collect();
    assert_true(ref_is_null(referent_of(weak)));
    assert_ptr_equal(object_class(referent_of(final)), model->classes[SHAPE_PLAIN]);
    assert_true(ref_equals(referent_of(phantom), referent_of(final)));
    assert_true(ref_equals(*native.slot, referent_of(final)));
    assert_int_equal(take_pending_count(), 2);

    field_store_ref(*final.slot, REFERENT, REF_NULL);
    collect_fully();
    assert_true(ref_is_null(referent_of(phantom)) && ref_is_null(*native.slot));
    assert_int_equal(take_pending_count(), 1);
    handle_table_remove(HANDLES_WEAK, native);
}

static void references_clear_in_the_specified_order(UNUSED void **state)
{
    expect_references_in_order(collect_young);
    expect_references_in_order(collect_fully);
}

static void fill_heap(int32_t length)
{
    HANDLE_SCOPE(&thread);
    Handle cached = new_instance(SHAPE_PLAIN);
    Handle soft = new_reference(SHAPE_SOFT_REFERENCE, cached);
    *cached.slot = REF_NULL;
    collect_fully();
    assert_false(ref_is_null(referent_of(soft)));

    size_t held = 0;
    for (out_of_memory = NULL; !out_of_memory; held += (size_t)length)
        handle_new(&thread, new_bytes(length));
    assert_string_equal(out_of_memory, "Java heap space");
    assert_true(ref_is_null(referent_of(soft)));
    assert_in_range(held, options.heap_maximum / 2, options.heap_maximum);
}

static void running_out_of_memory_is_survived(UNUSED void **state)
{
    fill_heap(1000);
    fill_heap(LARGE_LENGTH);
    assert_false(ref_is_null(new_bytes((int32_t)options.heap_maximum / 2)));
    assert_true(ref_is_null(new_bytes(INT32_MAX)));
    assert_string_equal(out_of_memory, "Requested array size exceeds VM limit");
}

static void a_frugal_thread_outlives_a_greedy_one(UNUSED void **state)
{
    HANDLE_SCOPE(&thread);
    for (int32_t length = 100000; length > 0; length /= 100) {
        for (out_of_memory = NULL; !out_of_memory;)
            handle_new(&thread, new_bytes(length));
    }
    Thread frugal = {0};
    assert_false(ref_is_null(gc_new_instance(&frugal, model->classes[SHAPE_PLAIN])));
    assert_false(ref_is_null(gc_new_mirror(&frugal, new_plain_class())));
}

static void many_threads_that_allocate_little_share_eden(UNUSED void **state)
{
    enum { THREADS = 2000 };
    collect_young();
    uint64_t count = heap_collection_totals(COLLECTION_YOUNG).count;
    for (int i = 0; i < THREADS; i++)
        assert_false(ref_is_null(gc_new_instance(&(Thread){0}, model->classes[SHAPE_PLAIN])));
    assert_int_equal(heap_collection_totals(COLLECTION_YOUNG).count, count);
}

static uint32_t stripes_to_read(Handle large)
{
    CardSurvey survey = cards_survey();
    uint32_t count = 0;
    VECTOR_FOR_EACH(stripe, &survey.stripes)
        count += stripe->large == ref_address(*large.slot);
    VECTOR_FREE(&survey.stripes);
    return count;
}

/* The array's first and last cards share their pages with others, and may always be read. */
static void only_written_parts_of_a_big_heap_are_read(UNUSED void **state)
{
    enum { SLOTS = 17 << 20, SLOTS_PER_STRIPE = 1 << 19, WRITES = 5, ENDS = 2 };
    bool touched;
    if (!page_map_find_touched(card_of(heap_base), 1, &touched))
        skip();
    HANDLE_SCOPE(&thread);
    Handle array = handle_new(&thread, gc_new_array(&thread, vm->object_array_class, SLOTS));
    assert_false(ref_is_null(*array.slot));
    collect_fully();
    assert_in_range(stripes_to_read(array), 0, ENDS);

    for (int32_t i = 1; i <= WRITES; i++) {
        Ref target = new_bytes(i);
        array_store_ref(*array.slot, 4 * i * SLOTS_PER_STRIPE, target);
    }
    assert_in_range(stripes_to_read(array), WRITES, WRITES + ENDS);
    options.verify_heap = false;
    for (int round = 0; round < 40; round++)
        collect_young();
    options.verify_heap = true;
    assert_in_range(stripes_to_read(array), 0, ENDS);
    for (int32_t i = 1; i <= WRITES; i++)
        assert_int_equal(array_length(ARRAY_DATA(Ref, *array.slot)[4 * i * SLOTS_PER_STRIPE]), i);
}

/* Every target has many holders, far apart, so that workers race for it. */
static void workers_agree_on_each_copy(UNUSED void **state)
{
    enum { SLOTS = 200000, TARGETS = 5000, ROUNDS = 12 };
    HANDLE_SCOPE(&thread);
    Handle array = handle_new(&thread, gc_new_array(&thread, vm->object_array_class, SLOTS));
    for (int round = 0; round < ROUNDS; round++) {
        for (int32_t i = 0; i < TARGETS; i++) {
            Ref target = new_bytes(i % 500 ? i % 500 : 5000);
            for (int32_t slot = i; slot < SLOTS; slot += TARGETS)
                array_store_ref(*array.slot, slot, target);
        }
        (round % 4 == 3 ? collect_fully : collect_young)();
        const Ref *slots = ARRAY_DATA(Ref, *array.slot);
        for (int32_t i = 0; i < SLOTS; i++) {
            assert_int_equal(slots[i].bits, slots[i % TARGETS].bits);
            assert_int_equal(array_length(slots[i]), i % 500 ? i % 500 : 5000);
        }
    }
}

/* Several stripes, each with more slots than a round takes. Some targets are promoted at once. */
static void cards_taken_in_rounds_lose_nothing(UNUSED void **state)
{
    enum { HOLDERS = 200000, TARGETS = 1000 };
    HANDLE_SCOPE(&thread);
    Handle holders = handle_new(&thread, gc_new_array(&thread, vm->object_array_class, HOLDERS));
    Handle targets = handle_new(&thread, gc_new_array(&thread, vm->object_array_class, TARGETS));
    for (int32_t i = 0; i < HOLDERS; i++) {
        Ref holder = gc_new_instance(&thread, model->classes[SHAPE_PLAIN]);
        array_store_ref(*holders.slot, i, holder);
    }
    collect_fully();
    for (int32_t i = 0; i < TARGETS; i++) {
        Ref target = new_bytes(2 * i);
        array_store_ref(*targets.slot, i, target);
    }
    const Ref *each = ARRAY_DATA(Ref, *holders.slot);
    for (uint32_t i = 0; i < HOLDERS * EDGES; i++)
        barrier_store(edge_slot(each[i / EDGES], i % EDGES),
                      ARRAY_DATA(Ref, *targets.slot)[i % TARGETS]);
    collect_young();
    collect_young();
    for (uint32_t i = 0; i < HOLDERS * EDGES; i++)
        assert_int_equal(array_length(*edge_slot(each[i / EDGES], i % EDGES)), 2 * (i % TARGETS));
}

typedef struct {
    WorkPool pool;
    uint64_t leaves;
} Tree;

typedef struct {
    Tree *tree;
    WorkStack stack;
} Climber;

static void climb(void *context)
{
    Climber *climber = context;
    while (climber->stack.top != climber->stack.bottom) {
        WorkItem depth = *--climber->stack.top;
        FETCH_ADD(&climber->tree->leaves, depth == 0);
        work_stack_reserve(&climber->stack, 2);
        for (int child = 0; depth && child < 2; child++)
            *climber->stack.top++ = depth - 1;
        work_pool_share(&climber->tree->pool, &climber->stack);
    }
}

static void count_leaves(void *tree)
{
    Climber climber = {.tree = tree};
    work_pool_serve(&climber.tree->pool, &climber.stack, climb, &climber);
    work_stack_free(&climber.stack);
}

static void shared_work_is_done_exactly_once(UNUSED void **state)
{
    for (uint32_t depth = 0; depth < 20; depth++) {
        Tree tree = {0};
        work_stack_reserve(&tree.pool.items, 1);
        *tree.pool.items.top++ = depth;
        workers_run(1 + depth % 4, count_leaves, &tree);
        assert_int_equal(tree.leaves, 1 << depth);
    }
}

/* Plays a program whose every young collection takes 1 ms, and returns eden's last size. */
static size_t eden_after(int collections, ScavengeResult each, int64_t interval_ns)
{
    for (int i = 0; i < collections; i++)
        sizing_after_young((Cost){1000000, interval_ns, 1000000}, MB, each);
    return heap.eden_capacity;
}

static void eden_grows_only_while_that_saves_time(UNUSED void **state)
{
    enum { BUSY_NS = 20000000, LEISURELY_NS = 2000000000 };
    const ScavengeResult dying = {.copied = MB}, lasting = {.copied = 8 * MB, .copied_again = MB};
    collect_fully();
    size_t least = eden_after(400, dying, LEISURELY_NS);
    assert_in_range(least, MB, 5 * MB);
    assert_int_equal(eden_after(400, lasting, BUSY_NS), least);
    assert_in_range(eden_after(400, dying, BUSY_NS), 2 * least, options.heap_maximum / 4);
    assert_int_equal(eden_after(400, dying, LEISURELY_NS), least);

    options.heap_young_limit = least;
    assert_int_equal(eden_after(400, dying, BUSY_NS), least);
    options.heap_young_limit = 0;
}

static void an_instance_keeps_its_class_and_cells(UNUSED void **state)
{
    HANDLE_SCOPE(&thread);
    watched = new_plain_class();
    watched->flags = CLASS_UNLOADABLE;
    watched->mirror = gc_new_mirror(&thread, watched);
    Handle instance = handle_new(&thread, watched->mirror);
    *instance.slot = gc_new_instance(&thread, watched);
    Cell cells[CELLS];
    for (int i = 0; i < CELLS; i++) {
        HANDLE_SCOPE(&thread);
        cells[i] = cell_new(&thread, watched, handle_new(&thread, new_bytes(i)));
    }
    collect_young();
    collect_fully();
    assert_false(watched_died);
    for (int i = 0; i < CELLS; i++)
        assert_int_equal(array_length(*cell_slot(cells[i])), i);

    *instance.slot = REF_NULL;
    collect_fully();
    assert_true(watched_died);
    watched = NULL;
}

static void a_long_chain_needs_no_deep_recursion(UNUSED void **state)
{
    enum { LINKS = 1000000 };
    HANDLE_SCOPE(&thread);
    Handle head = handle_new(&thread, REF_NULL);
    for (int i = 0; i < LINKS; i++) {
        Ref link = gc_new_instance(&thread, model->classes[SHAPE_PLAIN]);
        barrier_store(edge_slot(link, 0), *head.slot);
        *head.slot = link;
    }
    collect_fully();
    int count = 0;
    for (Ref link = *head.slot; !ref_is_null(link); link = *edge_slot(link, 0))
        count++;
    assert_int_equal(count, LINKS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collections_do_not_write_to_the_snapshot),
        cmocka_unit_test(an_immortal_object_keeps_mortal_ones),
        cmocka_unit_test(random_graphs_survive),
        cmocka_unit_test(random_graphs_survive_stress),
        cmocka_unit_test(references_clear_in_the_specified_order),
        cmocka_unit_test(running_out_of_memory_is_survived),
        cmocka_unit_test(a_frugal_thread_outlives_a_greedy_one),
        cmocka_unit_test(many_threads_that_allocate_little_share_eden),
        cmocka_unit_test(only_written_parts_of_a_big_heap_are_read),
        cmocka_unit_test(workers_agree_on_each_copy),
        cmocka_unit_test(cards_taken_in_rounds_lose_nothing),
        cmocka_unit_test(shared_work_is_done_exactly_once),
        cmocka_unit_test(eden_grows_only_while_that_saves_time),
        cmocka_unit_test(an_instance_keeps_its_class_and_cells),
        cmocka_unit_test(a_long_chain_needs_no_deep_recursion),
    };
    return cmocka_run_group_tests(tests, restore_snapshot, NULL);
}
