/* format.h - the layouts of JVMS 4 as tables, which outline.c follows. */
#pragma once

#include "base/base.h"

typedef enum {
    FORM_END,
    FORM_U1,
    FORM_U2,
    FORM_CONSTANT, /* two bytes that index the pool */
    FORM_FLAGS,
    FORM_LIST,       /* a count in two bytes, and then the elements */
    FORM_SHORT_LIST, /* with the count in one byte */
    FORM_RECORD,
    FORM_REST_AS_TEXT,
    FORM_ATTRIBUTES,
    FORM_CODE,
    FORM_ELEMENT_VALUE,
    FORM_FRAME,
    FORM_VERIFICATION_TYPE,
    FORM_TYPE_TARGET,
} Form;

typedef struct {
    uint16_t bit;
    char name[14];
} FlagName;

typedef struct Item {
    Form form;
    const char *name;
    const struct Item *items; /* the parts of a record, up to FORM_END; or a list's one element */
    const FlagName *flags;    /* up to a zero bit */
} Item;

/* All that follows the constant pool. */
extern const Item format_class[];

/* These give parts up to FORM_END, or NULL for what JVMS 4 does not define. */
const Item *format_of_constant(uint8_t tag, const char **name);
const Item *format_of_attribute(const char *name);
const Item *format_of_element_value(uint8_t tag);
const Item *format_of_type_target(uint8_t target_type);
