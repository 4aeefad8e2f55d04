/* strings.c - strings from native code. Their characters are always handed out as a copy. */
#include "runtime/strings.h"

#include "base/utf8.h"
#include "jni/table.h"
#include "runtime/exceptions.h"

static jstring NewString(JNIEnv *env, const jchar *units, jsize length)
{
    JNI_ENTER(env);
    if (length < 0) {
        exception_throw_negative_size(self, length);
        return NULL;
    }
    return jni_local(self, string_from_utf16(self, units, length));
}

static jstring NewStringUTF(JNIEnv *env, const char *text)
{
    JNI_ENTER(env);
    return text ? jni_local(self, string_from_text(self, text)) : NULL;
}

static jsize GetStringLength(JNIEnv *env, jstring string)
{
    JNI_ENTER(env);
    return string_length(jni_ref(string));
}

static jlong GetStringUTFLengthAsLong(JNIEnv *env, jstring string)
{
    JNI_ENTER(env);
    AUTO_FREE char *text = string_to_text(jni_ref(string));
    return (jlong)strlen(text);
}

static jsize GetStringUTFLength(JNIEnv *env, jstring string)
{
    jlong length = GetStringUTFLengthAsLong(env, string);
    return (jsize)MIN(length, INT32_MAX);
}

/* The copy ends with a zero unit, which some callers expect although nothing promises it. */
static jchar *copy_units(Ref string, jsize start, jsize count)
{
    jchar *units = xmalloc(((size_t)count + 1) * sizeof *units);
    string_copy_utf16(string, start, count, units);
    units[count] = 0;
    return units;
}

static const jchar *GetStringChars(JNIEnv *env, jstring string, jboolean *is_copy)
{
    JNI_ENTER(env);
    if (is_copy)
        *is_copy = JNI_TRUE;
    Ref object = jni_ref(string);
    return string_is_constructed(object) ? copy_units(object, 0, string_length(object)) : NULL;
}

static void ReleaseStringChars(UNUSED JNIEnv *env, UNUSED jstring string, const jchar *units)
{
    free((void *)units);
}

static const char *GetStringUTFChars(JNIEnv *env, jstring string, jboolean *is_copy)
{
    JNI_ENTER(env);
    if (is_copy)
        *is_copy = JNI_TRUE;
    return string_is_constructed(jni_ref(string)) ? string_to_text(jni_ref(string)) : NULL;
}

static void ReleaseStringUTFChars(UNUSED JNIEnv *env, UNUSED jstring string, const char *text)
{
    free((void *)text);
}

MAY_GC static bool check_region(Thread *self, jstring string, jsize start, jsize count)
{
    if (jni_region_fits(start, count, string_length(jni_ref(string))))
        return true;
    exception_throw_bare(self, LANG(StringIndexOutOfBoundsException));
    return false;
}

static void GetStringRegion(JNIEnv *env, jstring string, jsize start, jsize count, jchar *buffer)
{
    JNI_ENTER(env);
    if (check_region(self, string, start, count) && count > 0)
        string_copy_utf16(jni_ref(string), start, count, buffer);
}

static void GetStringUTFRegion(JNIEnv *env, jstring string, jsize start, jsize count, char *buffer)
{
    JNI_ENTER(env);
    if (!check_region(self, string, start, count) || !buffer)
        return;
    AUTO_FREE jchar *units = copy_units(jni_ref(string), start, count);
    utf8_from_utf16(units, (size_t)count, buffer);
}

void jni_install_strings(JniTable *table)
{
    table->NewString = NewString;
    table->NewStringUTF = NewStringUTF;
    table->GetStringLength = GetStringLength;
    table->GetStringUTFLength = GetStringUTFLength;
    JNI_FUNCTION_AT(table, JNI_GET_STRING_UTF_LENGTH_AS_LONG) = GetStringUTFLengthAsLong;
    table->GetStringChars = GetStringChars;
    table->ReleaseStringChars = ReleaseStringChars;
    table->GetStringCritical = GetStringChars;
    table->ReleaseStringCritical = ReleaseStringChars;
    table->GetStringUTFChars = GetStringUTFChars;
    table->ReleaseStringUTFChars = ReleaseStringUTFChars;
    table->GetStringRegion = GetStringRegion;
    table->GetStringUTFRegion = GetStringUTFRegion;
}
