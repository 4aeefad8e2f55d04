/* classes.h - questions about loaded classes, for reflection and management. */
#pragma once

#include "classfile/attributes.h"
#include "model/loader.h"

/* Finds the entry of the class's InnerClasses attribute that describes the class itself. */
bool class_own_inner_entry(const Class *cls, InnerClass *entry);

/* As Class.getModifiers gives them, with the InnerClasses attribute applied. */
uint16_t class_modifiers(const Class *cls);

/* The ProtectionDomain that it was defined with, or null. */
Ref class_protection_domain(const Class *cls);
void class_set_protection_domain(const Class *cls, Ref domain);

/* Since the VM started. Array and primitive classes do not count. */
uint64_t link_loaded_count(void);
uint64_t link_unloaded_count(void);

/* Makes those counts as if the classes unloaded so far had never been loaded. */
void link_forget_unloaded(void);

/* Visits every class, arrays and primitives included. The visitor runs under the lock that guards
 * definitions, so it must not load a class or reach a safepoint. */
void link_for_each_class(void (*visit)(Class *cls, void *context), void *context);
