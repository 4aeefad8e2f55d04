#include "jit/helpers.h"

#include <math.h>

#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

enum { STRESS_ODDS = 97 };

static Class *class_argument(Slot argument)
{
    return meta_unpack((Meta32)argument.i);
}

const char *helper_exception_name(Helper helper)
{
    return helper == helper_new_null_pointer        ? LANG(NullPointerException)
           : helper == helper_new_index_error       ? LANG(ArrayIndexOutOfBoundsException)
           : helper == helper_new_division_by_zero  ? LANG(ArithmeticException)
           : helper == helper_new_negative_size     ? LANG(NegativeArraySizeException)
           : helper == helper_new_array_store_error ? LANG(ArrayStoreException)
                                                    : LANG(ClassCastException);
}

static Slot made_by(Thread *self, Helper helper)
{
    bool is_made = exception_pending_is(self, helper_exception_name(helper));
    return is_made ? slot_of_ref(exception_take(self)) : SLOT_ZERO;
}

Slot helper_new_null_pointer(Thread *self, UNUSED const Slot *arguments)
{
    exception_throw_null_pointer(self);
    return made_by(self, helper_new_null_pointer);
}

Slot helper_new_index_error(Thread *self, const Slot *arguments)
{
    exception_throw_index(self, arguments[0].i, arguments[-1].i);
    return made_by(self, helper_new_index_error);
}

Slot helper_new_division_by_zero(Thread *self, UNUSED const Slot *arguments)
{
    exception_throw_division_by_zero(self);
    return made_by(self, helper_new_division_by_zero);
}

Slot helper_new_negative_size(Thread *self, const Slot *arguments)
{
    exception_throw_negative_size(self, arguments[0].i);
    return made_by(self, helper_new_negative_size);
}

Slot helper_new_array_store_error(Thread *self, const Slot *arguments)
{
    exception_throw_array_store(self, object_class(arguments[0].ref));
    return made_by(self, helper_new_array_store_error);
}

Slot helper_new_class_cast(Thread *self, const Slot *arguments)
{
    exception_throw_class_cast(self, object_class(arguments[0].ref), class_argument(arguments[-1]));
    return made_by(self, helper_new_class_cast);
}

Slot helper_throw(Thread *self, const Slot *arguments)
{
    self->exception = arguments[0].ref;
    return SLOT_ZERO;
}

Slot helper_initialize(Thread *self, const Slot *arguments)
{
    link_initialize(self, class_argument(arguments[0]));
    return SLOT_ZERO;
}

Slot helper_new_multi_array(Thread *self, const Slot *arguments)
{
    int32_t lengths[MAX_ARRAY_DIMENSIONS];
    int32_t count = arguments[-1].i;
    for (int32_t i = 0; i < count; i++)
        lengths[i] = arguments[-2 - i].i;
    return slot_of_ref(
        array_new_multi(self, class_argument(arguments[0]), lengths, (uint32_t)count));
}

/* The C library's fmod finds the quotient bit by bit. One that a double holds exactly can only have
 * been rounded up by one, and then both steps from it are exact. */
static double truncated_remainder(double x, double y)
{
    double dividend = fabs(x), divisor = fabs(y), quotient = trunc(dividend / divisor);
    if (!(quotient < 0x1p52) || isinf(divisor))
        return fmod(x, y);
    double rest = fma(-quotient, divisor, dividend);
    return copysign(rest < 0 ? rest + divisor : rest, x);
}

LeafResult leaf_remainder(UNUSED Thread *self, const Slot *arguments)
{
    return (LeafResult){slot_of_double(truncated_remainder(arguments[0].d, arguments[-2].d)), true};
}

LeafResult leaf_stress_dice(UNUSED Thread *self, UNUSED const Slot *arguments)
{
    static __thread uint32_t throws;
    return (LeafResult){slot_of_int((int32_t)(hash_word(++throws) % STRESS_ODDS)), true};
}
