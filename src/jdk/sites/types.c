#include "jdk/sites/types.h"

#include "link/access.h"
#include "link/loading.h"
#include "runtime/exceptions.h"

MAY_GC static bool check_access(Thread *self, const Class *from, const Class *type)
{
    const Class *cls = class_bottom(type);
    if (class_is_primitive(cls) || access_class_allowed(from, cls))
        return true;
    AUTO_FREE char *name = class_external_name(cls);
    AUTO_FREE char *from_name = class_external_name(from);
    AUTO_FREE char *places = loader_describe_pair(cls, from);
    exception_throw(self, LANG(IllegalAccessError), "failed to access class %s from class %s (%s)",
                    name, from_name, places);
    return false;
}

Class *types_resolve_field(Thread *self, Class *from, const char *descriptor)
{
    Class *type = link_load_type(self, from->loader->host, descriptor);
    bool is_allowed =
        access_check_package_from(self, from->loader, from, type) && check_access(self, from, type);
    return is_allowed ? type : NULL;
}

bool types_resolve_method(Thread *self, Class *from, const char *descriptor, Arena *arena,
                          ResolvedType *type)
{
    *type = (ResolvedType){
        .descriptor = descriptor,
        .parameters = ARENA_ARRAY(arena, Class *, descriptor_parameter_count(descriptor)),
    };
    for (Parameter at = parameters_of(descriptor); parameter_next(&at);)
        if (!(type->parameters[type->count++] = types_resolve_field(self, from, at.start)))
            return false;
    type->result = types_resolve_field(self, from, descriptor_result(descriptor));
    return type->result != NULL;
}
