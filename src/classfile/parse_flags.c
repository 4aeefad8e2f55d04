/* The legal combinations of access flags (JVMS 4.1, 4.5, 4.6). The rules grew stricter with time,
 * and an old class is held only to those of its version. */
#include "classfile/parser.h"

enum { VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED };

static bool has_all(uint16_t flags, uint16_t wanted)
{
    return (flags & wanted) == wanted;
}

static bool has_several(uint16_t flags, uint16_t among)
{
    flags &= among;
    return flags & (flags - 1);
}

/* `flags` in a class of Java 5 or later, and otherwise none. */
static uint16_t since_java_5(const Parser *parser, uint16_t flags)
{
    return parser_is_since(parser, 5) ? flags : 0;
}

static bool in_interface(const Parser *parser)
{
    return parser->image->access & ACC_INTERFACE;
}

static bool class_flags_are_legal(const Parser *parser, uint16_t flags)
{
    if (has_all(flags, ACC_ABSTRACT | ACC_FINAL))
        return false;
    if (flags & ACC_INTERFACE)
        return flags & ACC_ABSTRACT && !(flags & since_java_5(parser, ACC_SUPER | ACC_ENUM));
    return !(flags & since_java_5(parser, ACC_ANNOTATION));
}

uint16_t parse_class_flags(Parser *parser, uint16_t flags, uint16_t meaningful)
{
    if (flags & ACC_MODULE && parser_is_since(parser, 9))
        parser_abort(parser, ERROR_NO_CLASS_DEF,
                     "%s is not a class because access_flag ACC_MODULE is set", parser->class_name);
    flags &= meaningful;
    if (flags & ACC_INTERFACE && !parser_is_since(parser, 6))
        flags |= ACC_ABSTRACT;
    if (!parser->options->trusted && !class_flags_are_legal(parser, flags))
        parser_fail(parser, "Illegal class modifiers 0x%X", flags);
    return flags;
}

static bool field_flags_are_legal(const Parser *parser, uint16_t flags)
{
    if (has_several(flags, VISIBILITY) || has_all(flags, ACC_FINAL | ACC_VOLATILE))
        return false;
    return !in_interface(parser) || (has_all(flags, ACC_PUBLIC | ACC_STATIC | ACC_FINAL) &&
                                     !(flags & (ACC_TRANSIENT | since_java_5(parser, ACC_ENUM))));
}

/* A member's flags are judged once its name and descriptor, which follow them, have been read. */
static _Noreturn COLD void fail_member(Parser *parser, const char *kind, const char *name,
                                       uint16_t flags)
{
    parser->fault = parser->at - 3 * sizeof(uint16_t);
    parser_fail(parser, "%s %s has illegal modifiers 0x%X", kind, name, flags);
}

uint16_t parse_field_flags(Parser *parser, uint16_t flags, const char *name)
{
    flags &= ACC_FIELD_FLAGS;
    if (!parser->options->trusted && !field_flags_are_legal(parser, flags))
        fail_member(parser, "Field", name, flags);
    return flags;
}

static bool method_flags_are_legal(const Parser *parser, uint16_t flags, bool is_constructor)
{
    uint16_t strict = parser_is_since(parser, 17) ? 0 : ACC_STRICT;
    uint16_t forbidden = 0;
    if (flags & ACC_ABSTRACT)
        forbidden = ACC_FINAL | ACC_NATIVE | ACC_PRIVATE | ACC_STATIC |
                    since_java_5(parser, ACC_SYNCHRONIZED | strict);
    if (is_constructor)
        forbidden |= ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_NATIVE | ACC_ABSTRACT |
                     since_java_5(parser, ACC_BRIDGE);

    if (in_interface(parser)) {
        if (!parser_is_since(parser, 8) && !has_all(flags, ACC_PUBLIC | ACC_ABSTRACT))
            return false;
        if (!parser_is_since(parser, 5))
            return !(flags & (ACC_STATIC | ACC_FINAL | ACC_NATIVE));
        if (!(flags & (ACC_PUBLIC | ACC_PRIVATE)))
            return false;
        forbidden |= ACC_NATIVE | ACC_FINAL | ACC_SYNCHRONIZED;
    }
    return !(flags & forbidden) && !has_several(flags, VISIBILITY);
}

uint16_t parse_method_flags(Parser *parser, uint16_t flags, const char *name)
{
    if (*name == '<' && strcmp(name, "<clinit>") == 0) {
        if (!parser_is_since(parser, 7))
            return ACC_STATIC;
        if (!(flags & ACC_STATIC))
            parser_fail(parser, "Method <clinit> is not static");
        return flags & (ACC_STATIC | (parser_is_since(parser, 17) ? 0 : ACC_STRICT));
    }
    bool is_constructor = *name == '<';
    if (is_constructor && in_interface(parser))
        parser_fail(parser, "Interface cannot have a method named <init>");
    flags &= ACC_METHOD_FLAGS;
    if (!parser->options->trusted && !method_flags_are_legal(parser, flags, is_constructor))
        fail_member(parser, "Method", name, flags);
    return flags;
}
