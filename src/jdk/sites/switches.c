/* SwitchBootstraps. The target takes a value and the first label to try, and returns the position
 * of the first label that matches: their number if none does, and -1 for null. */
#include "jdk/method_handles.h"
#include "jdk/sites/site.h"
#include "jdk/sites/spinner.h"
#include "link/access.h"
#include "link/loading.h"
#include "model/intrinsics.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define CLASS_DESC "java/lang/constant/ClassDesc"
#define ENUM_DESC "java/lang/Enum$EnumDesc"

enum { VALUE_SLOT, RESTART_SLOT };

KNOWN_FIELD(enum_name, LANG(Enum), "name");

/* ---- Enum constants ---- */

/* Finds the field of a constant. The library goes by the constant's name, which is the field's
 * unless a tool has renamed that; so only an initialized class will do. */
static const Field *find_constant(const Class *cls, const char *name)
{
    if (!cls || !(cls->access & ACC_ENUM) || !class_is_initialized(cls))
        return NULL;
    const Field *field = class_declared_field(cls, name, NULL);
    uint16_t wanted = ACC_ENUM | ACC_STATIC | ACC_FINAL;
    if (!field || (field->access & wanted) != wanted || field->type != TYPE_REFERENCE)
        return NULL;
    Ref constant = *cell_slot(field_static_cell(field));
    if (ref_is_null(constant) || !class_is_subtype(object_class(constant), cls) ||
        cls->super != link_loaded_boot_class(LANG(Enum)))
        return NULL;
    Ref string = KNOWN(Ref, constant, enum_name);
    AUTO_FREE char *actual = string_to_text(string);
    return actual && strcmp(actual, name) == 0 ? field : NULL;
}

/* If the entry is a dynamic constant that invokes `owner.of` with `count` arguments, the last a
 * String, gives those arguments and returns that string. */
static const char *match_factory(const ClassImage *image, uint16_t index, const char *owner,
                                 const char *descriptor, uint32_t count, IndexList *arguments)
{
    if (image_tag(image, index) != CONSTANT_DYNAMIC)
        return NULL;
    BootstrapMethod bootstrap = image_bootstrap(image, image_dynamic(image, index).bootstrap_index);
    if (bootstrap.arguments.count != count + 1 ||
        !handle_names_static(
            image, bootstrap.method_handle_index, INVOKE(ConstantBootstraps), "invoke",
            "(Ljava/lang/invoke/MethodHandles$Lookup;" STRING_TYPE
            "Ljava/lang/Class;Ljava/lang/invoke/MethodHandle;[" OBJECT_TYPE ")" OBJECT_TYPE) ||
        !handle_names_static(image, index_list_at(bootstrap.arguments, 0), owner, "of", descriptor))
        return NULL;
    *arguments = (IndexList){bootstrap.arguments.data + 2, count};
    uint16_t last = index_list_at(*arguments, count - 1);
    return image_tag(image, last) == CONSTANT_STRING ? image_string(image, last) : NULL;
}

/* Reads EnumDesc.of(ClassDesc.of("p.E"), "NAME"). The library loads the class only once it meets
 * an enum, so one that is not yet loaded is left to it. */
static const Field *find_described_constant(const Class *from, uint16_t index)
{
    IndexList arguments;
    const char *name =
        match_factory(from->image, index, ENUM_DESC,
                      "(L" CLASS_DESC ";" STRING_TYPE ")L" ENUM_DESC ";", 2, &arguments);
    const char *binary_name =
        name ? match_factory(from->image, index_list_at(arguments, 0), CLASS_DESC,
                             "(" STRING_TYPE ")L" CLASS_DESC ";", 1, &arguments)
             : NULL;
    if (!binary_name || strchr(binary_name, '/'))
        return NULL;
    AUTO_FREE char *class_name = class_name_internalize(xstrdup(binary_name));
    const Class *cls = link_find_loaded(from->loader->host, class_name);
    return cls && access_class_allowed(from, cls) ? find_constant(cls, name) : NULL;
}

/* ---- Labels. Each test falls through if the value matches. ---- */

static void spin_instance_test(Spinner *spinner, const Class *cls, WriterLabel *next)
{
    write_load(&spinner->writer, TYPE_REFERENCE, VALUE_SLOT);
    spin_class_op(spinner, OP_instanceof, cls);
    write_branch(&spinner->writer, OP_ifeq, next);
}

static bool spin_constant_test(Spinner *spinner, const Field *constant, WriterLabel *next)
{
    if (!constant)
        return false;
    write_load(&spinner->writer, TYPE_REFERENCE, VALUE_SLOT);
    spin_field_op(spinner, OP_getstatic, constant);
    write_branch(&spinner->writer, OP_if_acmpne, next);
    return true;
}

MAY_GC static void spin_string_test(Spinner *spinner, const char *text, WriterLabel *next)
{
    write_pool_op(&spinner->writer, OP_ldc_w, writer_string(&spinner->writer, text));
    write_load(&spinner->writer, TYPE_REFERENCE, VALUE_SLOT);
    spin_call(spinner, LANG(String), "equals", "(" OBJECT_TYPE ")Z");
    write_branch(&spinner->writer, OP_ifeq, next);
}

/* Leaves what `reader` returns and `number` on the stack, if the value is of the reader's class. */
static void spin_reading(Spinner *spinner, const Method *reader, int32_t number, WriterLabel *other)
{
    spin_instance_test(spinner, reader->owner, other);
    write_load(&spinner->writer, TYPE_REFERENCE, VALUE_SLOT);
    spin_invoke(spinner, OP_invokevirtual, reader->owner, reader);
    write_int(&spinner->writer, number);
}

MAY_GC static bool spin_number_test(Spinner *spinner, int32_t number, WriterLabel *next)
{
    const Method *int_value = spinner_find(spinner, LANG(Number), "intValue", "()I");
    const Method *char_value = spinner_find(spinner, LANG(Character), "charValue", "()C");
    if (!int_value || !char_value)
        return false;
    WriterLabel no_number = {0}, match = {0};
    spin_reading(spinner, int_value, number, &no_number);
    write_branch(&spinner->writer, OP_if_icmpeq, &match);
    write_label(&spinner->writer, &no_number);
    spin_reading(spinner, char_value, number, next);
    write_branch(&spinner->writer, OP_if_icmpne, next);
    write_label(&spinner->writer, &match);
    return true;
}

MAY_GC static bool spin_type_label(Spinner *spinner, Site *site, WriterLabel *next)
{
    int32_t number;
    if (site_take_int(site, &number))
        return spin_number_test(spinner, number, next);
    uint16_t described = vm->release >= 21 ? site_take(site, CONSTANT_DYNAMIC) : 0;
    if (described)
        return spin_constant_test(spinner, find_described_constant(site->from, described), next);
    const char *text = site_take_string(site);
    if (text) {
        spin_string_test(spinner, text, next);
        return true;
    }
    const Class *cls = site_take_class(site);
    if (!cls || (class_bottom(cls)->flags & CLASS_HIDDEN))
        return false;
    spin_instance_test(spinner, cls, next);
    return true;
}

MAY_GC static bool spin_enum_label(Spinner *spinner, Site *site, WriterLabel *next)
{
    const Class *selector = site->type.parameters[VALUE_SLOT];
    const char *name = site_take_string(site);
    if (name)
        return spin_constant_test(spinner, find_constant(selector, name), next);
    return site_take_class(site) == selector;
}

/* ---- The switch ---- */

static void spin_result(Spinner *spinner, int32_t position)
{
    write_int(&spinner->writer, position);
    write_return(&spinner->writer, TYPE_INT);
}

MAY_GC static void spin_prologue(Spinner *spinner, int32_t count)
{
    ClassWriter *writer = &spinner->writer;
    WriterLabel in_range = {0}, present = {0};
    if (vm->release >= 21) {
        write_load(writer, TYPE_INT, RESTART_SLOT);
        write_branch(writer, OP_ifeq, &in_range);
        write_load(writer, TYPE_INT, RESTART_SLOT);
        write_int(writer, count + 1);
        spin_call(spinner, "java/util/Objects", "checkIndex", "(II)I");
        write_op(writer, OP_pop);
        write_label(writer, &in_range);
    }
    write_load(writer, TYPE_REFERENCE, VALUE_SLOT);
    write_branch(writer, OP_ifnonnull, &present);
    spin_result(spinner, -1);
    write_label(writer, &present);
}

typedef bool (*LabelSpinner)(Spinner *spinner, Site *site, WriterLabel *next);

static bool has_switch_type(const Site *site)
{
    const ResolvedType *type = &site->type;
    const Class *int_class = vm->primitive_classes[TYPE_INT];
    return type->count == 2 && !class_is_primitive(type->parameters[VALUE_SLOT]) &&
           type->parameters[RESTART_SLOT] == int_class && type->result == int_class &&
           !(site->from->flags & CLASS_HIDDEN);
}

/* A switch seldom restarts, so the first label to try is looked at only after a match. */
MAY_GC static bool link_switch(Site *site, LabelSpinner spin_label)
{
    SCOPED_SPINNER(spinner, site->self, site->from->name, "$$TypeSwitch");
    int32_t count = (int32_t)site->arguments.count;
    spin_begin_target(spinner, site->type.descriptor);
    spin_prologue(spinner, count);
    for (int32_t position = 0; position < count; position++) {
        WriterLabel next = {0};
        if (exception_pending(site->self) || !spin_label(spinner, site, &next))
            return false;
        write_load(&spinner->writer, TYPE_INT, RESTART_SLOT);
        write_int(&spinner->writer, position);
        write_branch(&spinner->writer, OP_if_icmpgt, &next);
        spin_result(spinner, position);
        write_label(&spinner->writer, &next);
    }
    write_int(&spinner->writer, count);
    spin_end_method(spinner, TYPE_INT);
    const Class *cls = spinner_define(spinner, site->from);
    site->linkage->target = cls ? spun_target(cls) : NULL;
    return cls != NULL;
}

bool site_link_type_switch(Site *site)
{
    return has_switch_type(site) &&
           (vm->release > 21 || site->type.parameters[VALUE_SLOT] == vm->object_class) &&
           link_switch(site, spin_type_label);
}

bool site_link_enum_switch(Site *site)
{
    if (!has_switch_type(site))
        return false;
    const Class *selector = site->type.parameters[VALUE_SLOT];
    return (selector->access & ACC_ENUM) && selector->super == link_loaded_boot_class(LANG(Enum)) &&
           link_switch(site, spin_enum_label);
}
