/* Recognizes the bootstrap methods, and resolves a site's type and static arguments. */
#include "jdk/sites/short_way.h"

#include "jdk/method_handles.h"
#include "jdk/sites/site.h"
#include "link/resolve.h"
#include "model/intrinsics.h"

#define METHOD_TYPE "Ljava/lang/invoke/MethodType;"
#define METHOD_HANDLE "Ljava/lang/invoke/MethodHandle;"
#define LOOKUP_AND_NAME "(Ljava/lang/invoke/MethodHandles$Lookup;" STRING_TYPE
#define BOOTSTRAP(rest) LOOKUP_AND_NAME METHOD_TYPE rest ")Ljava/lang/invoke/CallSite;"
#define RUNTIME(simple_name) "java/lang/runtime/" #simple_name

typedef struct {
    const char *owner, *name, *descriptor;
    bool (*link)(Site *site);
} Bootstrap;

static const Bootstrap bootstraps[] = {
    {INVOKE(LambdaMetafactory), "metafactory", BOOTSTRAP(METHOD_TYPE METHOD_HANDLE METHOD_TYPE),
     site_link_metafactory},
    {INVOKE(LambdaMetafactory), "altMetafactory", BOOTSTRAP("[" OBJECT_TYPE),
     site_link_alt_metafactory},
    {INVOKE(StringConcatFactory), "makeConcatWithConstants", BOOTSTRAP(STRING_TYPE "[" OBJECT_TYPE),
     site_link_concat_with_constants},
    {INVOKE(StringConcatFactory), "makeConcat", BOOTSTRAP(""), site_link_concat},
    {RUNTIME(ObjectMethods), "bootstrap",
     LOOKUP_AND_NAME "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;" STRING_TYPE
                     "[" METHOD_HANDLE ")" OBJECT_TYPE,
     site_link_record_method},
    {RUNTIME(SwitchBootstraps), "typeSwitch", BOOTSTRAP("[" OBJECT_TYPE), site_link_type_switch},
    {RUNTIME(SwitchBootstraps), "enumSwitch", BOOTSTRAP("[" OBJECT_TYPE), site_link_enum_switch},
};

bool handle_names_static(const ClassImage *image, uint16_t index, const char *owner,
                         const char *name, const char *descriptor)
{
    if (image_tag(image, index) != CONSTANT_METHOD_HANDLE)
        return false;
    MethodHandleRef handle = image_method_handle(image, index);
    MemberRef member = image_member_ref(image, handle.member_index);
    return handle.kind == REF_INVOKE_STATIC && strcmp(member.name, name) == 0 &&
           strcmp(member.class_name, owner) == 0 && strcmp(member.descriptor, descriptor) == 0;
}

uint16_t site_take(Site *site, ConstantTag tag)
{
    uint16_t index = site->arguments.count ? index_list_at(site->arguments, 0) : 0;
    if (image_tag(site->from->image, index) != tag || resolve_has_failed(site->from, index))
        return 0;
    site->arguments = (IndexList){site->arguments.data + 2, site->arguments.count - 1};
    return index;
}

const char *site_take_string(Site *site)
{
    uint16_t index = site_take(site, CONSTANT_STRING);
    return index ? image_string(site->from->image, index) : NULL;
}

bool site_take_int(Site *site, int32_t *value)
{
    uint16_t index = site_take(site, CONSTANT_INTEGER);
    *value = index ? image_int(site->from->image, index) : 0;
    return index != 0;
}

Class *site_take_class(Site *site)
{
    uint16_t index = site_take(site, CONSTANT_CLASS);
    return index ? resolve_class(site->self, site->from, index) : NULL;
}

/* Resolves the types of the constant at `index`, in which a failure sticks. */
MAY_GC static bool resolve_types(Site *site, uint16_t index, const char *descriptor,
                                 ResolvedType *type)
{
    if (*descriptor == '('
            ? types_resolve_method(site->self, site->from, descriptor, site->scratch, type)
            : types_resolve_field(site->self, site->from, descriptor) != NULL)
        return true;
    resolve_keep_failure(site->self, site->from, index);
    return false;
}

bool site_take_method_type(Site *site, ResolvedType *type)
{
    uint16_t index = site_take(site, CONSTANT_METHOD_TYPE);
    return index && resolve_types(site, index, image_method_type(site->from->image, index), type);
}

MAY_GC static bool resolve_handle(Site *site, uint16_t index, HandleArgument *handle)
{
    MethodHandleRef ref = image_method_handle(site->from->image, index);
    MemberRef member = image_member_ref(site->from->image, ref.member_index);
    *handle = (HandleArgument){
        .kind = ref.kind,
        .member_index = ref.member_index,
        .named = resolve_class(site->self, site->from, member.class_index),
        .member = {member.name, member.descriptor},
    };
    return handle->named && resolve_types(site, index, member.descriptor, &handle->type);
}

bool site_take_method_handle(Site *site, HandleArgument *handle)
{
    uint16_t index = site_take(site, CONSTANT_METHOD_HANDLE);
    return index && resolve_handle(site, index, handle);
}

static const Bootstrap *recognize(const ClassImage *image, uint16_t index)
{
    if (image_tag(image, image_method_handle(image, index).member_index) != CONSTANT_METHODREF)
        return NULL;
    for (const Bootstrap *row = bootstraps; row < bootstraps + COUNT_OF(bootstraps); row++)
        if (handle_names_static(image, index, row->owner, row->name, row->descriptor))
            return row;
    return NULL;
}

/* Only a loader of the program's own can see, or refuse, a request for the library's classes. */
MAY_GC static bool resolve_bootstrap(Site *site, uint16_t index)
{
    HandleArgument handle;
    return site->from->loader->host->kind != LOADER_USER || resolved_constant(site->from, index) ||
           (!resolve_has_failed(site->from, index) && resolve_handle(site, index, &handle));
}

bool short_way_link(Thread *self, Class *from, uint16_t index, JdkLinkage *linkage)
{
    DynamicRef ref = image_dynamic(from->image, index);
    BootstrapMethod method = image_bootstrap(from->image, ref.bootstrap_index);
    const Bootstrap *bootstrap = recognize(from->image, method.method_handle_index);
    if (!bootstrap || options.general_call_sites)
        return false;
    SCRATCH_ARENA(scratch);
    Site site = {self, from, ref.name, {0}, method.arguments, &scratch, linkage};
    return resolve_bootstrap(&site, method.method_handle_index) &&
           types_resolve_method(self, from, ref.descriptor, &scratch, &site.type) &&
           bootstrap->link(&site);
}
