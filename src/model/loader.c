#include "model/loader.h"

void *loader_alloc(Loader *loader, size_t size)
{
    MUTEX_GUARD(&loader->lock);
    return arena_alloc(&loader->arena, size);
}

void *loader_copy(Loader *loader, const void *data, size_t size)
{
    void *copy = loader_alloc(loader, size);
    return size ? memcpy(copy, data, size) : copy;
}

const char *loader_copy_text(Loader *loader, const char *text)
{
    MUTEX_GUARD(&loader->lock);
    return text ? arena_strdup(&loader->arena, text) : NULL;
}

/* The JDK's own modules go without their version. */
static bool shows_version(const Module *module)
{
    const char *location = module->location ? module->location : "";
    bool built_in = module->loader->kind == LOADER_BOOT || module->loader->kind == LOADER_PLATFORM;
    return module->version && !starts_with(location, "jrt:/java.") &&
           !(built_in && starts_with(location, "jrt:/jdk."));
}

static char *describe_place(const Class *cls, bool with_parent)
{
    const Module *module = cls->package->module;
    const Loader *loader = cls->loader->host;
    Text text = {0};
    if (module->name)
        text_printf(&text, "module %s", module->name);
    else
        text_append(&text, "unnamed module");
    if (shows_version(module))
        text_printf(&text, "@%s", module->version);
    text_printf(&text, " of loader %s", loader->description);
    if (with_parent && !loader->permanent)
        text_printf(&text, ", parent loader %s", loader->parent_description);
    return text_take(&text);
}

char *loader_describe_class(const Class *cls, bool with_parent)
{
    AUTO_FREE char *name = class_external_name(cls);
    AUTO_FREE char *place = describe_place(cls, with_parent);
    return text_format("%s is in %s", name, place);
}

char *loader_describe_pair(const Class *a, const Class *b)
{
    AUTO_FREE char *second = loader_describe_class(b, false);
    if (a->package->module != b->package->module) {
        AUTO_FREE char *first = loader_describe_class(a, false);
        return text_format("%s; %s", first, second);
    }
    AUTO_FREE char *a_name = class_external_name(a);
    AUTO_FREE char *b_name = class_external_name(b);
    AUTO_FREE char *place = describe_place(a, false);
    return text_format("%s and %s are in %s", a_name, b_name, place);
}
