#include "inspect/origins.h"

#include "base/utf8.h"
#include "inspect/loaders.h"
#include "jdk/properties.h"
#include "link/classes.h"
#include "link/loading.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

#define URL_LOADER "java/net/URLClassLoader"

KNOWN_FIELD(domain_source, "java/security/ProtectionDomain", "codesource");
KNOWN_FIELD(source_location, "java/security/CodeSource", "location");
KNOWN_FIELD(url_protocol, "java/net/URL", "protocol");
KNOWN_FIELD(url_file, "java/net/URL", "file");
KNOWN_FIELD(loader_parent, "java/lang/ClassLoader", "parent");
KNOWN_METHOD(loader_urls, URL_LOADER, "getURLs", "()[Ljava/net/URL;");

static void append_string(Text *out, Ref string)
{
    AUTO_FREE char *text = string_to_text(string);
    utf8_recode(out, text ? text : "", UTF8_PLAIN);
}

static void append_url(Text *out, Ref url)
{
    append_string(out, KNOWN(Ref, url, url_protocol));
    text_append_char(out, ':');
    append_string(out, KNOWN(Ref, url, url_file));
}

static Ref location_of(const Class *cls)
{
    Ref domain = class_protection_domain(cls);
    Ref source = ref_is_null(domain) ? REF_NULL : KNOWN(Ref, domain, domain_source);
    return ref_is_null(source) ? REF_NULL : KNOWN(Ref, source, source_location);
}

void origin_describe(Text *out, const Class *cls)
{
    AUTO_FREE char *name = class_external_name(cls);
    const Module *module = cls->package->module;
    const char *loader = cls->loader->host->description;
    SCOPED_TEXT(url);
    if (!ref_is_null(location_of(cls)))
        append_url(&url, location_of(cls));
    const char *file = url.data ? path_of_url(url.data) ?: url.data : cls->package->source;
    if (module_is_jdks(module))
        text_printf(out, "%s is from the JDK's module %s, by loader %s.", name, module->name,
                    loader);
    else if (file)
        text_printf(out, "%s is from %s, by loader %s.", name, file, loader);
    else
        text_printf(out, "%s was defined by loader %s, which names no file.", name, loader);
}

static void add_urls(Thread *self, ClassPath *path, Handle loader)
{
    Ref urls = call_java(self, known_method(self, &loader_urls), loader).ref;
    exception_take(self);
    for (int32_t i = 0; !ref_is_null(urls) && i < array_length(urls); i++) {
        Ref url = ARRAY_DATA(Ref, urls)[i];
        SCOPED_TEXT(text);
        if (!ref_is_null(url))
            append_url(&text, url);
        const char *file = text.data ? path_of_url(text.data) : NULL;
        if (file)
            class_path_add(path, file);
    }
}

void origin_add_search_path(Thread *self, ClassPath *path, const Loader *loader)
{
    HANDLE_SCOPE(self);
    VECTOR(Handle) chain = {0};
    for (Ref object = handle_get(loader->host->object); !ref_is_null(object);
         object = KNOWN(Ref, object, loader_parent))
        VECTOR_PUSH(&chain, handle_new(self, object));
    const Class *url_loader = link_find_loaded(vm->boot_loader, URL_LOADER);
    const char *class_path = properties_option("java.class.path");
    while (chain.count > 0) {
        Handle object = VECTOR_POP(&chain);
        if (url_loader && class_is_subtype(object_class(handle_get(object)), url_loader))
            add_urls(self, path, object);
        else if (class_path && loader_of(handle_get(object))->kind == LOADER_APPLICATION)
            class_path_add_list(path, class_path);
    }
    VECTOR_FREE(&chain);
}
