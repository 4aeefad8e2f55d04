#include "arch/x64/crossing_layout.h"

#include <assert.h>

#include "interp/slow_paths.h"
#include "runtime/monitor_table.h"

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

SAME(THREAD_LOCK_TOP, offsetof(Thread, lock_top));
SAME(THREAD_LOCK_END, offsetof(Thread, lock_end));
SAME(OBJECT_STATUS, offsetof(ObjectHeader, status));
SAME(LOCK_INFLATED, STATUS_INFLATED);
SAME(INDEX_CAPACITY_LOG2, offsetof(MonitorIndex, capacity_log2));
SAME(INDEX_ROWS, offsetof(MonitorIndex, rows));
SAME(INDEX_HASH_FACTOR, MONITOR_HASH_FACTOR);
SAME(MONITOR_STATE, offsetof(Monitor, mutex.state));
SAME(MONITOR_OBJECT, offsetof(Monitor, object));
SAME(MONITOR_NOTIFIED, offsetof(Monitor, notified));
SAME(MONITOR_FREE, MUTEX_FREE);
SAME(MONITOR_HELD, MUTEX_HELD);
