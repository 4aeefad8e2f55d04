/* snapshot_locales.c - a rehearsal of finding a locale's number symbols.
 *
 * The first number that a program formats takes some 80 classes and builds several tables. Nearly
 * all of that is the same in every run, and stays in the snapshot. Two things are not. A program
 * may choose its locale providers, by setting a property before it first needs them. And finding a
 * provider opens the library's reader of the module image, which holds addresses of this process.
 * The classes concerned are initialized only provisionally.
 */
#include "gc/trace.h"
#include "jdk/snapshot_library.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"

/* Each after those that it uses. */
static const struct {
    const char *name;
    bool runs_initializer;
} image_reader[] = {
    {"java/nio/file/FileSystems$DefaultFileSystemHolder", true},
    {"jdk/internal/jimage/NativeImageBuffer", false}, /* would keep a handle of this process */
    {"jdk/internal/jimage/ImageReader$SharedImageReader", true},
    {"jdk/internal/jimage/ImageReaderFactory", true},
    {"jdk/internal/module/SystemModuleFinders$SystemImage", true},
};

/* The other locales are in a module of their own, which a runtime need not have. */
MAY_GC static bool find_english_symbols(Thread *self)
{
    KNOWN_FIELD(united_states, "java/util/Locale", "US");
    KNOWN_METHOD(find, "java/text/DecimalFormatSymbols", "getInstance",
                 "(Ljava/util/Locale;)Ljava/text/DecimalFormatSymbols;");
    Method *method = known_method(self, &find);
    Ref locales = link_loaded_boot_class(united_states.owner)->mirror;
    if (method)
        call_java(self, method, (Handle){&KNOWN(Ref, locales, united_states)});
    return !exception_pending(self);
}

bool jdk_snapshot_rehearse_locales(Thread *self)
{
    Class *classes[COUNT_OF(image_reader)];
    for (size_t i = 0; i < COUNT_OF(image_reader); i++) {
        classes[i] = link_boot_class(self, image_reader[i].name);
        if (!classes[i] ||
            !link_initialize_provisionally(self, classes[i], image_reader[i].runs_initializer))
            return false;
    }
    Class *providers = link_boot_class(self, "sun/util/locale/provider/LocaleProviderAdapter");
    if (!providers || !link_initialize_provisionally(self, providers, true) ||
        !find_english_symbols(self))
        return false;
    link_suspend_initialization(providers, "java.locale.providers");
    for (size_t i = 0; i < COUNT_OF(image_reader); i++)
        link_undo_initialization(classes[i]);
    return true;
}

static void find_uninitialized(Ref object, void *found)
{
    if (object_class(object)->state == CLASS_LINKED)
        *(const Class **)found = object_class(object);
}

bool jdk_snapshot_forgot_rehearsal(Thread *self)
{
    const Class *found = NULL;
    safepoint_begin(self);
    heap_trace(find_uninitialized, (void *)&found);
    safepoint_end(self);
    if (found)
        fprintf(stderr, "the library has kept an instance of %s\n", found->name);
    return !found;
}
