/* strings.h - java.lang.String from and to C text, which is modified UTF-8 (JVMS 4.4.7). */
#pragma once

#include "model/handle.h"

MAY_GC Ref string_from_text(Thread *self, const char *text);
MAY_GC Ref string_from_utf16(Thread *self, const uint16_t *units, int32_t length);

/* JNI and Unsafe can make a String without running a constructor. It reads as empty. */
bool string_is_constructed(Ref string);

/* The caller frees the text. A null string gives NULL. */
char *string_to_text(Ref string);
int32_t string_length(Ref string);
void string_copy_utf16(Ref string, int32_t start, int32_t count, uint16_t *units);

/* The table of interned strings is weak. */
Ref string_intern(Ref string);
MAY_GC Ref string_intern_text(Thread *self, const char *text);

/* Visits the table's slots, as runtime_visit_weak does. */
void strings_visit_weak(RefVisitor *visitor, bool all);
