/* access.h - who may use what (JVMS 5.4.4). */
#pragma once

#include "base/text.h"
#include "model/class.h"
#include "model/handle.h"

bool access_same_package(const Class *a, const Class *b);

/* Public and exported to a module that reads it, or in the same run-time package. */
bool access_class_allowed(const Class *from, const Class *cls);

/* A class whose NestHost does not hold up is its own host. NULL only on a VirtualMachineError. */
MAY_GC Class *access_nest_host(Thread *self, Class *cls);

/* If the class has turned out not to be in the nest that it claims, appends why. */
void access_explain_nest(Text *text, const Class *cls);

/* Says why modules keep `from` from a public class, in memory that the caller frees. */
char *access_explain_modules(const Class *from, const Class *cls);

/* Whether `from` may use a member of `owner` that it names through the class `named`. It may load
 * nest hosts, and so be false with a VirtualMachineError pending. */
MAY_GC bool access_member_allowed(Thread *self, Class *from, const Class *named, Class *owner,
                                  uint16_t access);

bool access_has_security_manager(void);

/* Lets a security manager, if there is one, refuse `cls` to code of a protection domain that has
 * asked `loader` for it. False if it has thrown. */
MAY_GC bool access_check_package(Thread *self, const Loader *loader, Handle domain,
                                 const Class *cls);

/* Likewise, for the domain of `from`. A NULL `cls` is a search that has already thrown. */
MAY_GC bool access_check_package_from(Thread *self, const Loader *loader, const Class *from,
                                      const Class *cls);

/* Both checks of a class that `from` names (JVMS 5.4.3.1). `cls` may be NULL likewise. */
MAY_GC bool access_check_class(Thread *self, const Class *from, const Class *cls);
