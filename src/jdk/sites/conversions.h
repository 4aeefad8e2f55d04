/* conversions.h - how a lambda adapts a value on its way to or from its implementation. */
#pragma once

#include "jdk/sites/spinner.h"

/* Whether LambdaMetafactory's rules let a parameter or a result of one type pass for another. A
 * result may need a cast or be dropped. */
MAY_GC bool conversion_fits_parameter(Thread *self, const Class *from, const Class *to);
MAY_GC bool conversion_fits_result(Thread *self, const Class *from, const Class *to);

/* Converts the value on top of the stack, between types that fit. */
MAY_GC void spin_conversion(Spinner *spinner, const Class *from, const Class *to);
