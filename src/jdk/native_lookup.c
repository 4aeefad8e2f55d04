#include "jdk/native_lookup.h"

#include <dlfcn.h>

#include "jdk/natives.h"
#include "model/vm.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

#define LOADER "Ljava/lang/ClassLoader;"

void *native_lookup_in_loader(Thread *self, Method *method, const char *symbol)
{
    KNOWN_METHOD(unchecked, LANG(ClassLoader), "findNative", "(" LOADER STRING_TYPE ")J");
    /* This one also checks that the method's module has been granted native access. */
    KNOWN_METHOD(checked, LANG(ClassLoader), "findNative",
                 "(" LOADER "Ljava/lang/Class;" STRING_TYPE STRING_TYPE ")J");

    HANDLE_SCOPE(self);
    Handle loader = handle_new(self, class_loader_object(method->owner));
    Handle entry = handle_new(self, string_from_text(self, symbol));
    Method *find = exception_pending(self) ? NULL : known_method_probe(self, &checked);
    if (exception_pending(self))
        return NULL;
    if (!find)
        return call_java(self, known_method(self, &unchecked), loader, entry).pointer;

    Handle name = handle_new(self, string_from_text(self, method->name));
    if (exception_pending(self))
        return NULL;
    return call_java(self, find, loader, mirror_handle(method->owner), entry, name).pointer;
}

/* For libjimage, should a program load it. */
JVM_EXPORT void *JVM_LoadZipLibrary(void)
{
    AUTO_FREE char *path = text_format("%s/lib/libzip.so", options.java_home);
    return dlopen(path, RTLD_LAZY);
}
