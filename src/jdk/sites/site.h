/* site.h - what the linkers of the short way share.
 *
 * A linker, like every function here, gives NULL or false both when it has thrown and when it
 * declines. It takes the static arguments in their order, since resolving one may load classes.
 */
#pragma once

#include "jdk/sites/types.h"
#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/known.h"

typedef struct {
    Thread *self;
    Class *from;
    const char *name;
    ResolvedType type;
    IndexList arguments; /* those not yet taken */
    Arena *scratch;
    JdkLinkage *linkage; /* the result */
} Site;

/* Takes the next static argument if it has that tag, and returns its index; otherwise zero. */
uint16_t site_take(Site *site, ConstantTag tag);

const char *site_take_string(Site *site);
bool site_take_int(Site *site, int32_t *value);
MAY_GC Class *site_take_class(Site *site);
MAY_GC bool site_take_method_type(Site *site, ResolvedType *type);

/* A MethodHandle entry whose classes are resolved. Its member is yet to be looked up. */
typedef struct {
    MethodHandleKind kind;
    uint16_t member_index;
    Class *named;
    NameAndType member;
    ResolvedType type; /* of a method alone */
} HandleArgument;

MAY_GC bool site_take_method_handle(Site *site, HandleArgument *handle);

/* Whether the MethodHandle entry is that static method of a class. */
bool handle_names_static(const ClassImage *image, uint16_t index, const char *owner,
                         const char *name, const char *descriptor);

MAY_GC bool site_link_metafactory(Site *site);
MAY_GC bool site_link_alt_metafactory(Site *site);
MAY_GC bool site_link_concat(Site *site);
MAY_GC bool site_link_concat_with_constants(Site *site);
MAY_GC bool site_link_record_method(Site *site);
MAY_GC bool site_link_type_switch(Site *site);
MAY_GC bool site_link_enum_switch(Site *site);

/* What to join: texts[0], a value of types[0], texts[1], and so on to texts[count]. */
typedef struct {
    JavaType *types;
    const char **texts;
    uint32_t count;
} Recipe;

/* Links to a method that takes the values, and returns the String. */
MAY_GC bool concat_link(Thread *self, const Recipe *recipe, JdkLinkage *linkage);
