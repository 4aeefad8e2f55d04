/* bindings.h - which C function each native method runs. jni_call_native is in model/upcalls.h.
 *
 * Method.binding is a number that a snapshot keeps, while what it stands for is this process's
 * alone. So after a restore every native is simply bound again at its first call.
 */
#pragma once

/* Makes vm->jni unless a snapshot holds it. */
void bindings_initialize(void);
