/* messages.c - errors that HotSpot raises or words differently from one release to the next.
 * Nothing in the class library tells which way goes with it, so these go by the number. */
#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/exceptions.h"

enum { FIRST_TO_DESCRIBE_MISSING_FIELDS = 21, FIRST_TO_IGNORE_EMPTY_STACK_MAPS = 25 };

bool jdk_ignores_empty_stack_maps(void)
{
    return vm->release >= FIRST_TO_IGNORE_EMPTY_STACK_MAPS;
}

void jdk_throw_no_such_field(Thread *self, const Class *cls, NameAndType wanted)
{
    if (vm->release < FIRST_TO_DESCRIBE_MISSING_FIELDS) {
        exception_throw(self, LANG(NoSuchFieldError), "%s", wanted.name);
        return;
    }
    AUTO_FREE char *owner = class_external_name(cls);
    SCOPED_TEXT(type);
    describe_type(&type, wanted.descriptor);
    exception_throw(self, LANG(NoSuchFieldError), "Class %s does not have member field '%s %s'",
                    owner, text_string(&type), wanted.name);
}
