/* table.h - what the files that make up the JNI function table share.
 *
 * Each file keeps its functions to itself and puts them in the table when the VM starts. Every
 * function is named after its entry in the JNI specification, chapter 4.
 */
#pragma once

#include "jni/entry.h"

typedef struct JNINativeInterface_ JniTable;

/* Functions newer than the oldest jni.h that Ibrik builds with, which go by their index. */
enum { JNI_IS_VIRTUAL_THREAD = 234, JNI_GET_STRING_UTF_LENGTH_AS_LONG, JNI_TABLE_LENGTH };
#define JNI_FUNCTION_AT(table, index) (((void **)(table))[index])

void jni_install_arrays(JniTable *table);
void jni_install_bindings(JniTable *table);
void jni_install_buffers(JniTable *table);
void jni_install_calls(JniTable *table);
void jni_install_classes(JniTable *table);
void jni_install_exceptions(JniTable *table);
void jni_install_fields(JniTable *table);
void jni_install_references(JniTable *table);
void jni_install_strings(JniTable *table);

/* clang-format off */
#define JNI_PRIMITIVES(X) \
    /* name    C type    JavaType      Slot member */ \
    X(Boolean, jboolean, TYPE_BOOLEAN, i) \
    X(Byte,    jbyte,    TYPE_BYTE,    i) \
    X(Char,    jchar,    TYPE_CHAR,    i) \
    X(Short,   jshort,   TYPE_SHORT,   i) \
    X(Int,     jint,     TYPE_INT,     i) \
    X(Long,    jlong,    TYPE_LONG,    j) \
    X(Float,   jfloat,   TYPE_FLOAT,   f) \
    X(Double,  jdouble,  TYPE_DOUBLE,  d)
/* clang-format on */

/* A C value as Java has it. Only the type's own bits of `value` count. */
static inline Slot jni_to_slot(JavaType type, jvalue value)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return slot_of_int(value.z != 0);
    case TYPE_BYTE:
        return slot_of_int(value.b);
    case TYPE_CHAR:
        return slot_of_int(value.c);
    case TYPE_SHORT:
        return slot_of_int(value.s);
    case TYPE_INT:
    case TYPE_FLOAT:
        return slot_of_int(value.i);
    case TYPE_LONG:
    case TYPE_DOUBLE:
        return slot_of_long(value.j);
    case TYPE_REFERENCE:
        return slot_of_ref(jni_ref(value.l));
    default:
        return SLOT_ZERO;
    }
}

/* A result for native code: a reference becomes a jobject in `pointer`. */
static inline Slot jni_result(Thread *self, JavaType type, Slot value)
{
    return type == TYPE_REFERENCE ? (Slot){.pointer = jni_local(self, value.ref)} : value;
}

/* Whether [start, start + count) lies within `length`. */
static inline bool jni_region_fits(jsize start, jsize count, int32_t length)
{
    return start >= 0 && count >= 0 && start <= length - count;
}
