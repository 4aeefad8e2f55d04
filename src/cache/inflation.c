/* inflation.c - class files that need not be inflated again, whichever loader reads them.
 *
 * ZipFile gives its Inflater the whole of an entry at once, unless that is large. So a hash of the
 * first input is an origin of the class file. If a saved class has that origin, its file is handed
 * out in place of zlib's output. Inflaters that a program makes itself are left alone.
 */
#include <zlib.h>

#include "base/hash.h"
#include "jni/entry.h"
#include "model/cache_upcalls.h"
#include "model/vm.h"
#include "runtime/stack_walk.h"

#define INFLATER "java/util/zip/Inflater"
#define CLASS_FILE_MAGIC 0xcafebabe

/* ZipFile gives a larger entry in pieces. */
#define LARGEST_ENTRY (64 * KB)

/* How Inflater's natives pack the bytes read, the bytes written and the end of the stream. */
enum { COUNT_BITS = 31, COUNT_MASK = INT32_MAX, FINISHED_BIT = 62 };

typedef enum { ENTRY_UNREAD, ENTRY_REPLAYING, ENTRY_RECORDING, ENTRY_IGNORED } EntryState;

/* Hangs from the `opaque` of a ZipFile's z_stream, which zlib's own allocator ignores. */
typedef struct {
    EntryState state;
    uint64_t origin;
    uint32_t input_size;
    uint32_t position; /* in `file` */
    Bytes file;        /* when replaying */
    Arena arena;
    VECTOR(uint8_t) output; /* when recording */
} Entry;

typedef struct {
    jbyteArray array;
    jint offset, length;
} Slice;

static struct {
    jlong (*init)(JNIEnv *, jclass, jboolean);
    void (*reset)(JNIEnv *, jclass, jlong);
    void (*end)(JNIEnv *, jclass, jlong);
    jlong (*inflate)(JNIEnv *, jobject, jlong, jbyteArray, jint, jint, jbyteArray, jint, jint);
} library;

static z_stream *stream_at(jlong address)
{
    return (z_stream *)(uintptr_t)address;
}

/* The thread is not SAFE. */
static uint8_t *slice_data(Slice slice)
{
    return ARRAY_DATA(uint8_t, jni_ref(slice.array)) + slice.offset;
}

/* As a loader other than the JDK's would have it parsed. */
static uint64_t digest_of(Bytes file)
{
    return classfile_digest(file, &(ParseOptions){.trusted = options.verify == VERIFY_NONE});
}

static void forget(Entry *entry)
{
    arena_release(&entry->arena);
    *entry = (Entry){0};
}

/* ---- Inflating ---- */

static void begin_entry(JNIEnv *env, Entry *entry, Slice input)
{
    {
        JNI_ENTER(env);
        entry->origin = hash_bytes64(slice_data(input), (size_t)input.length);
    }
    entry->input_size = (uint32_t)input.length;
    const ClassImage *image = cache_find_origin(entry->origin);
    if (image)
        entry->file = image_file(&entry->arena, image);
    /* An image lacks any flags of the class that mean nothing. */
    bool is_exact = image && digest_of(entry->file) == image->digest;
    entry->state = is_exact ? ENTRY_REPLAYING : ENTRY_RECORDING;
}

/* The input counts as read only with the last of the output, so the stream asks for no more. */
static jlong replay(JNIEnv *env, Entry *entry, Slice input, Slice output)
{
    JNI_ENTER(env);
    size_t count = MIN((size_t)output.length, entry->file.size - entry->position);
    memcpy(slice_data(output), entry->file.data + entry->position, count);
    entry->position += (uint32_t)count;
    jlong result = (jlong)count << COUNT_BITS;
    return entry->position < entry->file.size ? result
                                              : result | input.length | (jlong)1 << FINISHED_BIT;
}

static bool may_be_class_file(const Entry *entry)
{
    return entry->output.count < sizeof(uint32_t) ||
           (entry->output.count <= LARGEST_ENTRY &&
            load_be32(entry->output.items) == CLASS_FILE_MAGIC);
}

static void record(JNIEnv *env, const z_stream *stream, Slice output, jlong result)
{
    Entry *entry = stream->opaque;
    uint32_t count = (uint32_t)(result >> COUNT_BITS) & COUNT_MASK;
    entry->state = ENTRY_IGNORED;
    if (count > LARGEST_ENTRY || stream->total_out != entry->output.count + count)
        return;
    if (count > 0) {
        VECTOR_RESERVE_IN(&entry->arena, &entry->output, entry->output.count + count);
        JNI_ENTER(env);
        memcpy(entry->output.items + entry->output.count, slice_data(output), count);
        entry->output.count += count;
    }
    if (!may_be_class_file(entry))
        return;
    if (!(result >> FINISHED_BIT & 1))
        entry->state = ENTRY_RECORDING;
    else if (stream->total_in == entry->input_size && entry->output.count >= sizeof(uint32_t))
        cache_note_origin(entry->origin,
                          digest_of((Bytes){entry->output.items, entry->output.count}));
}

static jlong inflate_bytes(JNIEnv *env, jobject inflater, jlong address, jbyteArray input_array,
                           jint input_offset, jint input_length, jbyteArray output_array,
                           jint output_offset, jint output_length)
{
    const Slice input = {input_array, input_offset, input_length};
    const Slice output = {output_array, output_offset, output_length};
    Entry *entry = stream_at(address)->opaque;
    if (entry && entry->state == ENTRY_UNREAD && input.length > 0)
        begin_entry(env, entry, input);
    if (entry && entry->state == ENTRY_REPLAYING)
        return replay(env, entry, input, output);
    jlong result = library.inflate(env, inflater, address, input.array, input.offset, input.length,
                                   output.array, output.offset, output.length);
    if (entry && entry->state == ENTRY_RECORDING)
        record(env, stream_at(address), output, result);
    return result;
}

/* ---- An Inflater's life ---- */

static bool is_made_by_zip_file(JNIEnv *env)
{
    JNI_ENTER(env);
    for (StackWalk walk = stack_walk(self); stack_walk_next(&walk);) {
        const char *caller = walk.at.method->owner->name;
        if (strcmp(caller, INFLATER) != 0)
            return strcmp(caller, "java/util/zip/ZipFile$CleanableResource") == 0;
    }
    return false;
}

static jlong init_stream(JNIEnv *env, jclass cls, jboolean is_raw)
{
    jlong address = library.init(env, cls, is_raw);
    if (address && is_made_by_zip_file(env))
        stream_at(address)->opaque = xcalloc(1, sizeof(Entry));
    return address;
}

static void reset_stream(JNIEnv *env, jclass cls, jlong address)
{
    if (stream_at(address)->opaque)
        forget(stream_at(address)->opaque);
    library.reset(env, cls, address);
}

static void end_stream(JNIEnv *env, jclass cls, jlong address)
{
    AUTO_FREE Entry *entry = EXCHANGE(&stream_at(address)->opaque, NULL);
    if (entry)
        forget(entry);
    library.end(env, cls, address);
}

void *cache_wrap_native(const Method *method, void *function)
{
    static const struct {
        const char *name;
        void *wrapper, *original;
    } rows[] = {
        {"init", init_stream, &library.init},
        {"reset", reset_stream, &library.reset},
        {"end", end_stream, &library.end},
        {"inflateBytesBytes", inflate_bytes, &library.inflate},
    };
    if (options.share == SHARE_OFF || strcmp(method->owner->name, INFLATER) != 0)
        return function;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i].name, method->name) == 0) {
            STORE_RELEASE((void **)rows[i].original, function);
            return rows[i].wrapper;
        }
    }
    return function;
}
