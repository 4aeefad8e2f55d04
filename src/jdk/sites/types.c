#include "jdk/sites/types.h"

#include "link/access.h"
#include "link/loading.h"

Class *types_resolve_field(Thread *self, Class *from, const char *descriptor)
{
    Class *type = link_load_type(self, from->loader->host, descriptor);
    return access_check_class(self, from, type) ? type : NULL;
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
