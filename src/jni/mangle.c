#include "jni/mangle.h"

#include "base/utf8.h"
#include "classfile/descriptor.h"

static bool is_alphanumeric(uint16_t unit)
{
    return (unit >= '0' && unit <= '9') || (unit >= 'A' && unit <= 'Z') ||
           (unit >= 'a' && unit <= 'z');
}

static void mangle(Text *out, const char *text, const char *end)
{
    while (text < end) {
        uint16_t unit = utf8_next(&text, end);
        if (is_alphanumeric(unit))
            text_append_char(out, (char)unit);
        else if (unit == '/')
            text_append(out, "_");
        else if (unit == '_')
            text_append(out, "_1");
        else if (unit == ';')
            text_append(out, "_2");
        else if (unit == '[')
            text_append(out, "_3");
        else
            text_printf(out, "_0%04x", unit);
    }
}

void mangle_short_name(Text *out, const char *class_name, const char *method_name)
{
    text_append(out, "Java_");
    mangle(out, class_name, strchr(class_name, '\0'));
    text_append(out, "_");
    mangle(out, method_name, strchr(method_name, '\0'));
}

void mangle_overload_suffix(Text *out, const char *method_descriptor)
{
    text_append(out, "__");
    mangle(out, method_descriptor + 1, descriptor_result(method_descriptor) - 1);
}
