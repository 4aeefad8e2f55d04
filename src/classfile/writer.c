#include "classfile/writer.h"

#include "base/hash.h"

/* The last version in which any method of a class may write its final fields. */
enum { WRITTEN_VERSION = MAJOR_VERSION_OF(8) };

/* Where the items of a Code attribute lie, counted back from its first instruction. */
enum { BACK_TO_LENGTH = 12, BACK_TO_MAX_STACK = 8, BACK_TO_MAX_LOCALS = 6, BACK_TO_CODE_SIZE = 4 };

static void put8(Text *out, uint32_t value)
{
    text_append_char(out, (char)value);
}

static void put16(Text *out, uint32_t value)
{
    text_append_n(out, (char[]){(char)(value >> 8), (char)value}, 2);
}

static void put32(Text *out, uint32_t value)
{
    put16(out, value >> 16);
    put16(out, value);
}

static void patch16(Text *out, size_t at, size_t value)
{
    out->data[at] = (char)(value >> 8);
    out->data[at + 1] = (char)value;
}

static uint16_t peek16(const Text *out, size_t at)
{
    return load_be16((const uint8_t *)out->data + at);
}

void writer_free(ClassWriter *writer)
{
    text_free(&writer->pool.bytes);
    text_free(&writer->interfaces.bytes);
    text_free(&writer->fields.bytes);
    text_free(&writer->methods.bytes);
}

/* ---- The constant pool ---- */

static uint16_t begin_entry(ClassWriter *writer, ConstantTag tag)
{
    put8(&writer->pool.bytes, tag);
    return (uint16_t)++writer->pool.count;
}

static uint16_t add_utf8(ClassWriter *writer, const char *text)
{
    Text *pool = &writer->pool.bytes;
    size_t length = strlen(text);
    __auto_type recent = &writer->recent_texts[hash_bytes(text, length) % WRITER_RECENT_TEXTS];
    if (recent->index && peek16(pool, recent->offset) == length &&
        memcmp(pool->data + recent->offset + 2, text, length) == 0)
        return (uint16_t)recent->index;

    writer->too_large |= length > UINT16_MAX;
    recent->index = begin_entry(writer, CONSTANT_UTF8);
    recent->offset = (uint32_t)pool->length;
    put16(pool, (uint32_t)length);
    text_append_n(pool, text, length);
    return (uint16_t)recent->index;
}

static uint16_t add_named(ClassWriter *writer, ConstantTag tag, const char *text)
{
    uint16_t name = add_utf8(writer, text);
    uint16_t index = begin_entry(writer, tag);
    put16(&writer->pool.bytes, name);
    return index;
}

static uint16_t add_word(ClassWriter *writer, ConstantTag tag, uint32_t word)
{
    uint16_t index = begin_entry(writer, tag);
    put32(&writer->pool.bytes, word);
    return index;
}

/* The indices of a name and a descriptor, as both the pool and a declaration hold them. */
static uint32_t name_and_type_word(ClassWriter *writer, NameAndType member)
{
    uint32_t name = add_utf8(writer, member.name);
    return name << 16 | add_utf8(writer, member.descriptor);
}

uint16_t writer_class(ClassWriter *writer, const char *name)
{
    return add_named(writer, CONSTANT_CLASS, name);
}

uint16_t writer_string(ClassWriter *writer, const char *text)
{
    return add_named(writer, CONSTANT_STRING, text);
}

uint16_t writer_member(ClassWriter *writer, ConstantTag tag, uint16_t owner, NameAndType member)
{
    uint16_t type = add_word(writer, CONSTANT_NAME_AND_TYPE, name_and_type_word(writer, member));
    return add_word(writer, tag, (uint32_t)owner << 16 | type);
}

/* ---- Declarations ---- */

void writer_add_interface(ClassWriter *writer, uint16_t interface)
{
    writer->interfaces.count++;
    put16(&writer->interfaces.bytes, interface);
}

static void declare(ClassWriter *writer, WriterSection *section, uint16_t access,
                    NameAndType member, uint16_t attribute_count)
{
    section->count++;
    put16(&section->bytes, access);
    put32(&section->bytes, name_and_type_word(writer, member));
    put16(&section->bytes, attribute_count);
}

void writer_add_field(ClassWriter *writer, uint16_t access, NameAndType field)
{
    declare(writer, &writer->fields, access, field, 0);
}

void writer_begin_method(ClassWriter *writer, uint16_t access, NameAndType method)
{
    Text *out = &writer->methods.bytes;
    declare(writer, &writer->methods, access, method, 1);
    put16(out, add_utf8(writer, "Code"));
    text_append_n(out, (char[BACK_TO_LENGTH]){0}, BACK_TO_LENGTH);
    writer->code_start = (uint32_t)out->length;
    writer->depth = writer->max_stack = 0;
    writer->max_locals = descriptor_parameter_slots(method.descriptor) + !(access & ACC_STATIC);
    writer->too_large |= writer->max_locals > MAX_ARGUMENT_SLOTS;
}

void writer_end_method(ClassWriter *writer)
{
    Text *out = &writer->methods.bytes;
    size_t start = writer->code_start, code_size = out->length - start;
    writer->too_large |= code_size > INT16_MAX; /* so every branch reaches */
    put32(out, 0);                              /* no handlers and no attributes */
    patch16(out, start - BACK_TO_LENGTH + 2, out->length - (start - BACK_TO_MAX_STACK));
    patch16(out, start - BACK_TO_MAX_STACK, writer->max_stack);
    patch16(out, start - BACK_TO_MAX_LOCALS, writer->max_locals);
    patch16(out, start - BACK_TO_CODE_SIZE + 2, code_size);
}

static void put_section(Text *file, const WriterSection *section, uint32_t count)
{
    put16(file, count);
    text_append_n(file, text_string(&section->bytes), section->bytes.length);
}

bool writer_finish(const ClassWriter *writer, uint16_t access, uint16_t this_class,
                   uint16_t super_class, Text *file)
{
    if (writer->too_large || writer->pool.count >= UINT16_MAX ||
        MAX(writer->interfaces.count, MAX(writer->fields.count, writer->methods.count)) >
            UINT16_MAX)
        return false;
    put32(file, 0xCAFEBABE);
    put32(file, WRITTEN_VERSION);
    put_section(file, &writer->pool, writer->pool.count + 1);
    put16(file, access);
    put16(file, this_class);
    put16(file, super_class);
    put_section(file, &writer->interfaces, writer->interfaces.count);
    put_section(file, &writer->fields, writer->fields.count);
    put_section(file, &writer->methods, writer->methods.count);
    put16(file, 0);
    return true;
}

/* ---- Instructions ---- */

static void begin_instruction(ClassWriter *writer, Opcode opcode, uint32_t popped, uint32_t pushed)
{
    put8(&writer->methods.bytes, opcode);
    writer->depth += pushed - popped;
    writer->max_stack = MAX(writer->max_stack, writer->depth);
}

void write_op(ClassWriter *writer, Opcode opcode)
{
    uint32_t slots[2] = {opcode == OP_pop, opcode == OP_dup || opcode == OP_ldc_w};
    uint32_t *side = slots;
    for (const char *letter = opcode_info[opcode].effect; *letter; letter++) {
        if (*letter == '>')
            side++;
        else
            *side += type_slots(effect_type(*letter));
    }
    begin_instruction(writer, opcode, slots[0], slots[1]);
}

void write_pool_op(ClassWriter *writer, Opcode opcode, uint16_t index)
{
    write_op(writer, opcode);
    put16(&writer->methods.bytes, index);
}

void write_member_op(ClassWriter *writer, Opcode opcode, uint16_t index, const char *descriptor)
{
    uint32_t popped = opcode_info[opcode].effect[0] == 'A', pushed = 0;
    if (opcode_has(opcode, OP_INVOKES)) {
        popped += descriptor_parameter_slots(descriptor);
        pushed = type_slots(descriptor_result_type(descriptor));
    } else if (opcode == OP_getfield || opcode == OP_getstatic) {
        pushed = type_slots(type_of_descriptor(*descriptor));
    } else {
        popped += type_slots(type_of_descriptor(*descriptor));
    }
    begin_instruction(writer, opcode, popped, pushed);
    put16(&writer->methods.bytes, index);
    if (opcode == OP_invokeinterface)
        put16(&writer->methods.bytes, popped << 8);
}

void write_int(ClassWriter *writer, int32_t value)
{
    if (value != (int16_t)value) {
        write_pool_op(writer, OP_ldc_w, add_word(writer, CONSTANT_INTEGER, (uint32_t)value));
        return;
    }
    write_op(writer, OP_sipush);
    put16(&writer->methods.bytes, (uint32_t)value);
}

/* Loads, stores and returns each come in a run of five opcodes, which starts with int's. */
static Opcode typed_opcode(Opcode for_int, JavaType type)
{
    static const uint8_t steps[TYPE_COUNT] = {
        [TYPE_LONG] = 1, [TYPE_FLOAT] = 2, [TYPE_DOUBLE] = 3, [TYPE_REFERENCE] = 4};
    return for_int + steps[type];
}

static void write_local_op(ClassWriter *writer, Opcode for_int, JavaType type, uint32_t slot)
{
    write_op(writer, typed_opcode(for_int, type));
    put8(&writer->methods.bytes, slot);
    writer->max_locals = MAX(writer->max_locals, slot + type_slots(type));
    writer->too_large |= slot > UINT8_MAX;
}

void write_load(ClassWriter *writer, JavaType type, uint32_t slot)
{
    write_local_op(writer, OP_iload, type, slot);
}

void write_store(ClassWriter *writer, JavaType type, uint32_t slot)
{
    write_local_op(writer, OP_istore, type, slot);
}

void write_return(ClassWriter *writer, JavaType type)
{
    write_op(writer, type == TYPE_VOID ? OP_return : typed_opcode(OP_ireturn, type));
}

/* Until the label is placed, a branch's operand leads back to the one that waited before it. */
void write_branch(ClassWriter *writer, Opcode opcode, WriterLabel *label)
{
    uint32_t at = (uint32_t)writer->methods.bytes.length;
    write_op(writer, opcode);
    put16(&writer->methods.bytes, label->last_branch ? at - label->last_branch : 0);
    writer->too_large |= at - writer->code_start > INT16_MAX;
    label->last_branch = at;
}

void write_label(ClassWriter *writer, const WriterLabel *label)
{
    Text *out = &writer->methods.bytes;
    for (uint32_t at = label->last_branch; at && !writer->too_large;) {
        uint16_t back = peek16(out, at + 1);
        patch16(out, at + 1, out->length - at);
        at = back ? at - back : 0;
    }
}
