/* StringConcatFactory. Like the library's method handles, the code has StringConcatHelper measure
 * the parts and then write them, last first, into an array of the exact size.
 *
 * Sites of one shape share a class: the same types, with texts in the same places. A site's
 * appendix is an instance that holds its texts, in final fields that the compiler folds.
 */
#include "gc/allocate.h"
#include "jdk/sites/site.h"
#include "jdk/sites/spinner.h"
#include "model/intrinsics.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

#define HELPER LANG(StringConcatHelper)
#define LONE_VALUE_HELPER HELPER "$Concat1"

enum { TAG_VALUE = 1, TAG_CONSTANT = 2, MAX_CONCAT_SLOTS = 200 };

/* The helper carries a length in the low half of a long, and a coder in the high half. */
enum { CODER_SHIFT = 32 };

KNOWN_METHOD(new_lone_value_helper, LONE_VALUE_HELPER, "<init>", "([" STRING_TYPE ")V");

#define SIGNATURES(D)                                                                \
    {                                                                                \
        "(" D ")" STRING_TYPE, "(J" D ")J", "(J[B" D ")J", "(J[B" D STRING_TYPE ")J" \
    }

static const struct {
    const char *value_of, *mix, *prepend, *prepend_with_text;
} signatures[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = SIGNATURES("Z"),
    [TYPE_CHAR] = SIGNATURES("C"),
    [TYPE_FLOAT] = SIGNATURES("F"),
    [TYPE_DOUBLE] = SIGNATURES("D"),
    [TYPE_INT] = SIGNATURES("I"),
    [TYPE_LONG] = SIGNATURES("J"),
    [TYPE_REFERENCE] = SIGNATURES(STRING_TYPE),
};

/* ---- Shapes ---- */

static JavaType value_type(const Recipe *recipe, uint32_t position)
{
    JavaType type = recipe->types[position];
    return type == TYPE_BYTE || type == TYPE_SHORT ? TYPE_INT : type;
}

static bool has_text(const Recipe *recipe, uint32_t position)
{
    return *recipe->texts[position] != '\0';
}

static uint32_t text_count(const Recipe *recipe)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i <= recipe->count; i++)
        count += has_text(recipe, i);
    return count;
}

typedef enum {
    FORM_ALONE,    /* one value or one text; the appendix is the text */
    FORM_PAIR,     /* two objects, or an object and a text, which is the appendix */
    FORM_ENCLOSED, /* an object between two texts, in a release whose helper shows in traces */
    FORM_GENERAL,
} Form;

static Form form_of(const Recipe *recipe)
{
    uint32_t parts = recipe->count + text_count(recipe);
    if (parts <= 1)
        return FORM_ALONE;
    for (uint32_t i = 0; i < recipe->count; i++)
        if (recipe->types[i] != TYPE_REFERENCE)
            return FORM_GENERAL;
    if (parts == 2)
        return FORM_PAIR;
    return recipe->count == 1 && vm->release > 21 ? FORM_ENCLOSED : FORM_GENERAL;
}

static bool has_appendix(const Recipe *recipe)
{
    return recipe->count == 0 || text_count(recipe) > 0;
}

static void append_shape(Text *key, const Recipe *recipe)
{
    for (uint32_t i = 0; i <= recipe->count; i++) {
        if (has_text(recipe, i))
            text_append_char(key, '"');
        if (i < recipe->count)
            text_append_char(key, type_descriptor_char(value_type(recipe, i)));
    }
}

/* ---- Code ---- */

typedef struct {
    JavaType type; /* as the helper takes it */
    uint32_t slot;
    uint16_t text; /* the field of the text before it, or zero */
} Part;

typedef struct {
    Spinner *spinner;
    const Recipe *recipe;
    Part *parts; /* the values, then the appendix, with the last text */
} Concat;

static void begin_concat(Concat *concat)
{
    const Recipe *recipe = concat->recipe;
    SCOPED_TEXT(descriptor);
    text_append_char(&descriptor, '(');
    for (uint32_t i = 0, slot = 0; i <= recipe->count; i++) {
        JavaType type = i < recipe->count ? value_type(recipe, i) : TYPE_REFERENCE;
        concat->parts[i] = (Part){type, slot, 0};
        slot += type_slots(type);
        if (type != TYPE_REFERENCE)
            text_append_char(&descriptor, type_descriptor_char(type));
        else if (i < recipe->count || has_appendix(recipe))
            text_append(&descriptor, OBJECT_TYPE);
    }
    text_append(&descriptor, ")" STRING_TYPE);
    spin_begin_target(concat->spinner, text_string(&descriptor));
}

static void spin_part(const Concat *concat, uint32_t position)
{
    const Part *part = &concat->parts[position];
    write_load(&concat->spinner->writer, part->type, part->slot);
}

static void spin_appendix_field(const Concat *concat, uint16_t field, const char *descriptor)
{
    spin_part(concat, concat->recipe->count);
    write_member_op(&concat->spinner->writer, OP_getfield, field, descriptor);
}

/* Objects and floating-point numbers become strings first, from left to right. */
MAY_GC static void spin_stringifying(const Concat *concat, uint32_t position)
{
    Part *part = &concat->parts[position];
    if (part->type != TYPE_REFERENCE && part->type != TYPE_FLOAT && part->type != TYPE_DOUBLE)
        return;
    spin_part(concat, position);
    if (part->type == TYPE_REFERENCE)
        spin_call(concat->spinner, HELPER, "stringOf", "(" OBJECT_TYPE ")" STRING_TYPE);
    else
        spin_call(concat->spinner, LANG(String), "valueOf", signatures[part->type].value_of);
    part->type = TYPE_REFERENCE;
    write_store(&concat->spinner->writer, part->type, part->slot);
}

/* Takes the position reached from the stack, and leaves the new one there. */
MAY_GC static void spin_prepending(const Concat *concat, uint32_t position, uint32_t array_slot)
{
    Spinner *spinner = concat->spinner;
    const Part *part = &concat->parts[position];
    const char *signature = signatures[part->type].prepend_with_text;
    write_load(&spinner->writer, TYPE_REFERENCE, array_slot);
    spin_part(concat, position);
    if (part->text)
        spin_appendix_field(concat, part->text, STRING_TYPE);
    else if (spinner_find(spinner, HELPER, "prepend", signatures[part->type].prepend))
        signature = signatures[part->type].prepend;
    else
        write_pool_op(&spinner->writer, OP_ldc_w, writer_string(&spinner->writer, ""));
    spin_call(spinner, HELPER, "prepend", signature);
}

/* The first field is the texts' length and coder, and the others are the texts. */
static uint16_t spin_fields(const Concat *concat)
{
    uint16_t measure = spinner_add_field(concat->spinner, (NameAndType){"measure", "J"});
    for (uint32_t i = 0; i <= concat->recipe->count; i++) {
        if (!has_text(concat->recipe, i))
            continue;
        char name[sizeof "text4294967295"];
        snprintf(name, sizeof name, "text%u", i);
        concat->parts[i].text =
            spinner_add_field(concat->spinner, (NameAndType){name, STRING_TYPE});
    }
    return measure;
}

MAY_GC static void spin_general(const Concat *concat)
{
    Spinner *spinner = concat->spinner;
    ClassWriter *writer = &spinner->writer;
    uint32_t count = concat->recipe->count;
    const Part *last = &concat->parts[count];
    uint32_t array_slot = last->slot + 1, measure_slot = last->slot + 2;

    for (uint32_t i = 0; i < count; i++)
        spin_stringifying(concat, i);
    if (has_appendix(concat->recipe))
        spin_appendix_field(concat, spin_fields(concat), "J");
    else
        write_op(writer, OP_lconst_0);
    for (uint32_t i = 0; i < count; i++) {
        spin_part(concat, i);
        spin_call(spinner, HELPER, "mix", signatures[concat->parts[i].type].mix);
    }
    write_store(writer, TYPE_LONG, measure_slot);

    if (last->text)
        spin_appendix_field(concat, last->text, STRING_TYPE);
    write_load(writer, TYPE_LONG, measure_slot);
    if (last->text)
        spin_call(spinner, HELPER, "newArrayWithSuffix", "(" STRING_TYPE "J)[B");
    else
        spin_call(spinner, HELPER, "newArray", "(J)[B");
    write_op(writer, OP_dup);
    write_store(writer, TYPE_REFERENCE, array_slot);

    write_load(writer, TYPE_LONG, measure_slot);
    for (uint32_t i = count; i-- > 0;)
        spin_prepending(concat, i, array_slot);
    spin_call(spinner, HELPER, "newString", "([BJ)" STRING_TYPE);
}

MAY_GC static void spin_body(const Concat *concat)
{
    Spinner *spinner = concat->spinner;
    JavaType first = concat->parts[0].type;
    bool text_leads = has_text(concat->recipe, 0);
    switch (form_of(concat->recipe)) {
    case FORM_ALONE:
        spin_part(concat, 0);
        if (first == TYPE_REFERENCE)
            spin_call(spinner, HELPER, "newStringOf", "(" OBJECT_TYPE ")" STRING_TYPE);
        else
            spin_call(spinner, LANG(String), "valueOf", signatures[first].value_of);
        break;
    case FORM_PAIR:
        spin_part(concat, text_leads);
        spin_part(concat, !text_leads);
        spin_call(spinner, HELPER, "simpleConcat", "(" OBJECT_TYPE OBJECT_TYPE ")" STRING_TYPE);
        break;
    case FORM_ENCLOSED:
        spin_part(concat, 1);
        spin_part(concat, 0);
        spin_call(spinner, LONE_VALUE_HELPER, "concat", "(" OBJECT_TYPE ")" STRING_TYPE);
        break;
    case FORM_GENERAL:
        spin_general(concat);
        break;
    }
}

MAY_GC static Method *shape_target(Thread *self, const Recipe *recipe)
{
    SCOPED_TEXT(key);
    append_shape(&key, recipe);
    Method *target = shared_target_find(text_string(&key));
    if (target)
        return target;
    SCOPED_SPINNER(spinner, self, LANG(String), "$$StringConcat");
    AUTO_FREE Part *parts = xcalloc(recipe->count + 1, sizeof *parts);
    Concat concat = {spinner, recipe, parts};
    begin_concat(&concat);
    spin_body(&concat);
    spin_end_method(spinner, TYPE_REFERENCE);
    const Class *cls = spinner_define(spinner, NULL);
    return cls ? shared_target_offer(text_string(&key), spun_target(cls)) : NULL;
}

/* ---- Appendices ---- */

/* The length of the last text is left out of the measure: newArrayWithSuffix adds it. */
MAY_GC static Ref new_general_appendix(Thread *self, const Recipe *recipe, const Class *shape)
{
    HANDLE_SCOPE(self);
    Handle appendix = handle_new(self, gc_new_instance(self, shape));
    const Field *field = shape->fields;
    int64_t length = 0, coder = 0;
    for (uint32_t i = 0; i <= recipe->count && !exception_pending(self); i++) {
        Ref text = has_text(recipe, i) ? string_from_text(self, recipe->texts[i]) : REF_NULL;
        if (ref_is_null(text))
            continue;
        field_store_ref(handle_get(appendix), (++field)->offset, text);
        length += i < recipe->count ? string_length(text) : 0;
        coder |= OBJECT_FIELD(int8_t, text, vm->offsets.string_coder);
    }
    if (exception_pending(self))
        return REF_NULL;
    OBJECT_FIELD(int64_t, handle_get(appendix), shape->fields->offset) =
        coder << CODER_SHIFT | length;
    return handle_get(appendix);
}

MAY_GC static Ref new_enclosing_appendix(Thread *self, const Recipe *recipe)
{
    HANDLE_SCOPE(self);
    const Class *array_class = link_boot_class(self, "[" STRING_TYPE);
    if (!array_class)
        return REF_NULL;
    Handle texts = handle_new(self, gc_new_array(self, array_class, 2));
    for (int32_t i = 0; i < 2 && !exception_pending(self); i++) {
        Ref text = string_from_text(self, recipe->texts[i]);
        array_store_ref(handle_get(texts), i, text);
    }
    if (exception_pending(self))
        return REF_NULL;
    return call_new(self, known_method(self, &new_lone_value_helper), texts);
}

MAY_GC static Ref new_appendix(Thread *self, const Recipe *recipe, const Class *shape)
{
    switch (form_of(recipe)) {
    case FORM_GENERAL:
        return new_general_appendix(self, recipe, shape);
    case FORM_ENCLOSED:
        return new_enclosing_appendix(self, recipe);
    default:
        return string_from_text(self, recipe->texts[has_text(recipe, 0) ? 0 : recipe->count]);
    }
}

bool concat_link(Thread *self, const Recipe *recipe, JdkLinkage *linkage)
{
    uint32_t slots = 0;
    for (uint32_t i = 0; i < recipe->count; i++)
        slots += type_slots(recipe->types[i]);
    linkage->target = slots <= MAX_CONCAT_SLOTS ? shape_target(self, recipe) : NULL;
    if (linkage->target && has_appendix(recipe))
        linkage->appendix = handle_new(self, new_appendix(self, recipe, linkage->target->owner));
    return linkage->target && !exception_pending(self);
}

/* ---- Sites ---- */

/* Cuts the library's recipe at the values, and puts the constants in their places. */
static bool parse_recipe(Site *site, const char *pattern, Recipe *recipe)
{
    static const char tags[] = {TAG_VALUE, TAG_CONSTANT, '\0'};
    SCOPED_TEXT(text);
    size_t total = 0;
    for (uint32_t done = 0; done <= recipe->count; pattern++) {
        size_t plain = strcspn(pattern, tags);
        text_append_n(&text, pattern, plain);
        pattern += plain;
        if (*pattern == TAG_CONSTANT) {
            const char *constant = site_take_string(site);
            if (!constant || (total += strlen(constant)) > INT32_MAX / 2)
                return false;
            text_append(&text, constant);
            continue;
        }
        recipe->texts[done++] = arena_strndup(site->scratch, text.data, text.length);
        text.length = 0;
        if (!*pattern)
            return done > recipe->count;
    }
    return false;
}

MAY_GC static bool link_pattern(Site *site, const char *pattern)
{
    const ResolvedType *type = &site->type;
    Recipe recipe = {ARENA_ARRAY(site->scratch, JavaType, type->count),
                     ARENA_ARRAY(site->scratch, const char *, type->count + 1), type->count};
    for (uint32_t i = 0; i < type->count; i++)
        recipe.types[i] = class_java_type(type->parameters[i]);
    return type->result == vm->string_class && parse_recipe(site, pattern, &recipe) &&
           site->arguments.count == 0 && concat_link(site->self, &recipe, site->linkage);
}

bool site_link_concat(Site *site)
{
    char *pattern = ARENA_ARRAY(site->scratch, char, site->type.count + 1);
    memset(pattern, TAG_VALUE, site->type.count);
    pattern[site->type.count] = '\0';
    return link_pattern(site, pattern);
}

bool site_link_concat_with_constants(Site *site)
{
    const char *pattern = site_take_string(site);
    return pattern && link_pattern(site, pattern);
}
