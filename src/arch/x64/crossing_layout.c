#include "arch/x64/crossing_layout.h"

#include <assert.h>

#include "interp/slow_paths.h"

#define SAME(number, value) static_assert((number) == (ptrdiff_t)(value), #number)

SAME(THREAD_C_STACK, offsetof(Thread, c_stack));
SAME(ADAPTER_METHOD_OFFSET, ADAPTER_METHOD * 8);
SAME(ADAPTER_ENTRY_OFFSET, ADAPTER_ENTRY * 8);
SAME(ADAPTER_SOURCE_OFFSET, ADAPTER_SOURCE * 8);
SAME(METHOD_CALL_KIND, offsetof(Method, call_kind));
SAME(METHOD_ACCESS, offsetof(Method, access));
SAME(ACCESS_NATIVE, ACC_NATIVE);
SAME(KIND_NATIVE, ENTER_NATIVE);
SAME(KIND_LEAF, ENTER_LEAF);
SAME(KIND_LEAF, KIND_NATIVE + 1);
SAME(CALL_RESULT_FROM_END + 8, offsetof(Word, call.result));
SAME(STUB_FROM_COMPILED, offsetof(Stubs, from_compiled));
SAME(STUB_UNWIND, offsetof(Stubs, unwind));
SAME(0, EXIT_CALL_COMPILED);
SAME(EXIT_RETURN, EXIT_RETURN_TO_COMPILED);
SAME(EXIT_THROW, EXIT_THROW_TO_COMPILED);
SAME(EXIT_KIND_MASK, EXIT_TO_C);
