/* heap_dump.c - the heap as an HPROF 1.0.2 file.
 *
 * An object's id is its offset in the heap, and a class's is its mirror's. The id of a class's or a
 * field's name is the address of its metadata; other texts are numbered from above the metaspace.
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "classfile/attributes.h"
#include "gc/heap.h"
#include "gc/trace.h"
#include "jdk/roster.h"
#include "link/classes.h"
#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/objects.h"
#include "runtime/stack_walk.h"
#include "service/reports.h"

enum {
    RECORD_TEXT = 1,
    RECORD_CLASS = 2,
    RECORD_FRAME = 4,
    RECORD_TRACE = 5,
    RECORD_SEGMENT = 0x1c,
    RECORD_END = 0x2c
};
enum { ROOT_GLOBAL = 1, ROOT_FRAME = 3, ROOT_CLASS = 5, ROOT_THREAD = 8 };
enum { DUMP_CLASS = 0x20, DUMP_INSTANCE, DUMP_OBJECT_ARRAY, DUMP_PRIMITIVE_ARRAY };
enum { ID = 8, BASIC_OBJECT = 2, EMPTY_TRACE = 1, NATIVE_LINE = -3, UNKNOWN_FRAME = -1 };

/* A segment's length has 32 bits. An array that would not fit is cut short, as HotSpot cuts it. */
#define SEGMENT_SIZE MB
#define LARGEST_ARRAY (UINT32_MAX - 2 * SEGMENT_SIZE)

typedef struct {
    RefVisitor visitor;
    FILE *file;
    uint64_t position, segment_start;
    uint64_t next_id;
    uint32_t thread_serial;
} Dump;

static void put(Dump *dump, uint64_t value, size_t size)
{
    uint64_t bytes = htobe64(value);
    fwrite_unlocked((const char *)&bytes + sizeof bytes - size, 1, size, dump->file);
    dump->position += size;
}

static void put_bytes(Dump *dump, const void *data, size_t size)
{
    fwrite_unlocked(data, 1, size, dump->file);
    dump->position += size;
}

static void put_ref(Dump *dump, Ref object)
{
    put(dump, ref_heap_offset(object), ID);
}

static uint32_t dumped_size(JavaType type)
{
    return type == TYPE_REFERENCE ? ID : type_size(type);
}

static void put_value(Dump *dump, const void *address, JavaType type)
{
    Slot value = value_load(address, type);
    put(dump, type == TYPE_REFERENCE ? ref_heap_offset(value.ref) : value.bits, dumped_size(type));
}

static void begin_record(Dump *dump, uint8_t tag, size_t length)
{
    put(dump, tag, 1);
    put(dump, 0, 4);
    put(dump, length, 4);
}

static uint64_t write_text(Dump *dump, uint64_t id, const char *text)
{
    begin_record(dump, RECORD_TEXT, ID + strlen(text));
    put(dump, id, ID);
    put_bytes(dump, text, strlen(text));
    return id;
}

static void end_segment(Dump *dump)
{
    if (!dump->segment_start)
        return;
    uint32_t length = htobe32((uint32_t)(dump->position - dump->segment_start));
    fseeko(dump->file, (off_t)(dump->segment_start - sizeof length), SEEK_SET);
    fwrite_unlocked(&length, sizeof length, 1, dump->file);
    fseeko(dump->file, 0, SEEK_END);
    dump->segment_start = 0;
}

static void begin_item(Dump *dump, uint8_t tag, Ref object)
{
    if (dump->position - dump->segment_start > SEGMENT_SIZE)
        end_segment(dump);
    if (!dump->segment_start) {
        begin_record(dump, RECORD_SEGMENT, 0);
        dump->segment_start = dump->position;
    }
    put(dump, tag, 1);
    put_ref(dump, object);
}

/* ---- Classes ---- */

static bool is_dumped(const Field *field, bool statics)
{
    return !(field->flags & FIELD_INJECTED) && !!(field->access & ACC_STATIC) == statics;
}

static void write_class_names(Class *cls, void *context)
{
    Dump *dump = context;
    if (class_is_primitive(cls))
        return;
    write_text(dump, (uintptr_t)cls, cls->name);
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++)
        write_text(dump, (uintptr_t)field, field->name);
    begin_record(dump, RECORD_CLASS, 2 * (4 + ID));
    put(dump, meta_pack(cls), 4);
    put_ref(dump, cls->mirror);
    put(dump, EMPTY_TRACE, 4);
    put(dump, (uintptr_t)cls, ID);
}

static uint32_t instance_bytes(const Class *cls)
{
    uint32_t size = 0;
    for (; cls; cls = cls->super)
        for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++)
            size += is_dumped(field, false) ? dumped_size(field->type) : 0;
    return size;
}

static uint32_t count_fields(const Class *cls, bool statics)
{
    uint32_t count = 0;
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++)
        count += is_dumped(field, statics);
    return count;
}

static void put_fields(Dump *dump, const Class *cls, bool statics)
{
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
        if (!is_dumped(field, statics))
            continue;
        put(dump, (uintptr_t)field, ID);
        put(dump, field->type == TYPE_REFERENCE ? BASIC_OBJECT : field->type, 1);
        if (statics)
            put_value(dump, ref_address(cls->mirror) + field->offset, field->type);
    }
}

/* The format has no place for the mirror's own fields, so what the class's resolved constants keep
 * alive hangs from a static field that is made up, as in HotSpot's dumps. */
#define CONSTANTS_NAME_ID 1

static void write_class(Class *cls, void *context)
{
    Dump *dump = context;
    if (class_is_primitive(cls))
        return;
    if (!(cls->flags & CLASS_UNLOADABLE))
        begin_item(dump, ROOT_CLASS, cls->mirror);
    begin_item(dump, DUMP_CLASS, cls->mirror);
    put(dump, EMPTY_TRACE, 4);
    put_ref(dump, cls->super ? cls->super->mirror : REF_NULL);
    put_ref(dump, class_loader_object(cls));
    for (int unused = 0; unused < 4; unused++) /* signers, protection domain, two reserved */
        put_ref(dump, REF_NULL);
    put(dump, instance_bytes(cls), 4);
    put(dump, 0, 2); /* constant-pool entries */

    Ref constants = OBJECT_FIELD(Ref, cls->mirror, vm->offsets.mirror_cells);
    uint32_t statics = count_fields(cls, true);
    bool has_constants = !ref_is_null(constants) && statics < UINT16_MAX;
    put(dump, statics + has_constants, 2);
    put_fields(dump, cls, true);
    if (has_constants) {
        put(dump, CONSTANTS_NAME_ID, ID);
        put(dump, BASIC_OBJECT, 1);
        put_ref(dump, constants);
    }
    put(dump, count_fields(cls, false), 2);
    put_fields(dump, cls, false);
}

/* ---- Objects ---- */

static void write_array(Dump *dump, Ref array, const Class *cls)
{
    JavaType type = cls->element_type;
    size_t length = MIN((size_t)array_length(array), LARGEST_ARRAY / dumped_size(type));
    begin_item(dump, type == TYPE_REFERENCE ? DUMP_OBJECT_ARRAY : DUMP_PRIMITIVE_ARRAY, array);
    put(dump, EMPTY_TRACE, 4);
    put(dump, length, 4);
    if (type == TYPE_REFERENCE)
        put_ref(dump, cls->mirror);
    else
        put(dump, type, 1);

    const char *elements = ARRAY_DATA(char, array);
    if (type_size(type) == 1)
        put_bytes(dump, elements, length);
    else
        for (size_t i = 0; i < length; i++)
            put_value(dump, elements + (i << cls->element_log2), type);
}

static void write_object(Ref object, void *context)
{
    Dump *dump = context;
    const Class *cls = object_class(object);
    if (class_is_array(cls)) {
        write_array(dump, object, cls);
        return;
    }
    if (cls == vm->class_class && !class_is_primitive(mirror_class(object)))
        return;
    begin_item(dump, DUMP_INSTANCE, object);
    put(dump, EMPTY_TRACE, 4);
    put_ref(dump, cls->mirror);
    put(dump, instance_bytes(cls), 4);
    for (; cls; cls = cls->super)
        for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++)
            if (is_dumped(field, false))
                put_value(dump, ref_address(object) + field->offset, field->type);
}

/* ---- Threads and roots. A thread's serial number is also its trace's. ---- */

static uint64_t write_frame(Dump *dump, Activation at)
{
    const Class *owner = at.method->owner;
    const char *file = image_source_file(owner->image);
    uint64_t name = write_text(dump, dump->next_id++, at.method->name);
    uint64_t descriptor = write_text(dump, dump->next_id++, at.method->descriptor);
    uint64_t source = write_text(dump, dump->next_id++, file ? file : "Unknown Source");
    begin_record(dump, RECORD_FRAME, 4 * ID + 2 * 4);
    put(dump, dump->next_id, ID);
    put(dump, name, ID);
    put(dump, descriptor, ID);
    put(dump, source, ID);
    put(dump, meta_pack(class_identity(owner)), 4);
    put(dump, (uint64_t)(at.method->access & ACC_NATIVE ? NATIVE_LINE : activation_line(at)), 4);
    return dump->next_id++;
}

/* `thread` is NULL for the empty trace. */
static void write_trace(Dump *dump, const Thread *thread, uint32_t serial)
{
    VECTOR(uint64_t) frames = {0};
    if (thread)
        for (StackWalk walk = stack_walk(thread); stack_walk_next(&walk);)
            VECTOR_PUSH(&frames, write_frame(dump, walk.at));
    begin_record(dump, RECORD_TRACE, 3 * 4 + frames.count * ID);
    put(dump, serial, 4);
    put(dump, thread ? serial : 0, 4);
    put(dump, frames.count, 4);
    VECTOR_FOR_EACH(frame, &frames)
        put(dump, *frame, ID);
    VECTOR_FREE(&frames);
}

static void write_root(RefVisitor *visitor, Ref *slot)
{
    Dump *dump = (Dump *)visitor;
    if (ref_is_null(*slot))
        return;
    begin_item(dump, dump->thread_serial ? ROOT_FRAME : ROOT_GLOBAL, *slot);
    put(dump, dump->thread_serial, 4);
    put(dump, dump->thread_serial ? (uint64_t)UNKNOWN_FRAME : 0, 4);
}

static void write_roots(Dump *dump, const Roster *roster)
{
    handle_table_visit(HANDLES_GLOBAL, &dump->visitor);
    dump->thread_serial = EMPTY_TRACE;
    VECTOR_FOR_EACH(entry, roster) {
        begin_item(dump, ROOT_THREAD, entry->thread->object);
        put(dump, ++dump->thread_serial, 4);
        put(dump, dump->thread_serial, 4);
        stack_visit(entry->thread, &dump->visitor);
        handle_area_visit(entry->thread, &dump->visitor);
    }
}

MAY_GC static void write_dump(Thread *self, Dump *dump)
{
    static const char format[] = "JAVA PROFILE 1.0.2";
    put_bytes(dump, format, sizeof format);
    put(dump, ID, 4);
    put(dump, (uint64_t)time(NULL) * 1000, 8);

    heap_collect(self);
    Roster roster = roster_open(self);
    write_text(dump, CONSTANTS_NAME_ID, "<resolved_references>");
    link_for_each_class(write_class_names, dump);
    write_trace(dump, NULL, EMPTY_TRACE);
    for (uint32_t i = 0; i < roster.count; i++)
        write_trace(dump, roster.items[i].thread, EMPTY_TRACE + 1 + i);
    link_for_each_class(write_class, dump);
    heap_trace(write_object, dump);
    write_roots(dump, &roster);
    roster_close(self, &roster);
    end_segment(dump);
    begin_record(dump, RECORD_END, 0);
}

/* The file holds the program's data, so only its owner may read it. */
bool report_heap(Thread *self, Text *out, const char *path, bool overwrite, Error *error)
{
    int64_t start_ns = clock_monotonic_ns();
    text_printf(out, "Dumping heap to %s ...\n", path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (overwrite ? O_TRUNC : O_EXCL), 0600);
    Dump dump = {{write_root}, fd < 0 ? NULL : fdopen(fd, "w"), .next_id = 4 * GB};
    if (!dump.file)
        return error_set(error, ERROR_IO, "Unable to create %s: %s", path, strerror(errno));

    write_dump(self, &dump);
    bool failed = ferror(dump.file);
    if (fclose(dump.file) != 0 || failed)
        return error_set(error, ERROR_IO, "Dump file is incomplete: %s", strerror(errno));
    text_printf(out, "Heap dump file created [%llu bytes in %.3f secs]\n",
                (unsigned long long)dump.position, (double)(clock_monotonic_ns() - start_ns) / 1e9);
    return true;
}

void service_dump_heap(Thread *self, const char *path, Error *error)
{
    SCOPED_TEXT(ignored);
    if (report_heap(self, &ignored, path, false, error))
        error->kind = ERROR_NONE;
}
