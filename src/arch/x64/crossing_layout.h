/* crossing_layout.h - the offsets and codes that crossing.S uses. crossing_layout.c checks them. */
#pragma once

#define THREAD_C_STACK 56
#define ADAPTER_METHOD_OFFSET (-8)
#define ADAPTER_ENTRY_OFFSET (-16)
#define ADAPTER_SOURCE_OFFSET (-24)
#define METHOD_CALL_KIND 12
#define METHOD_ACCESS 20
#define ACCESS_NATIVE 0x100
#define KIND_NATIVE 3
#define KIND_LEAF 4
#define CALL_RESULT_FROM_END (-2)
#define STUB_FROM_COMPILED 0
#define STUB_UNWIND 24
#define EXIT_RETURN 1
#define EXIT_THROW 2
#define EXIT_KIND_MASK 3
#define EXIT_LEAVES_ABRUPTLY_OR_TO_C 2

/* For the monitors' stubs. */
#define THREAD_LOCK_TOP 64
#define THREAD_LOCK_END 72
#define OBJECT_STATUS 4
#define LOCK_INFLATED 2
#define INDEX_CAPACITY_LOG2 8
#define INDEX_ROWS 16
#define INDEX_HASH_FACTOR 0x9e3779b9
#define MONITOR_STATE 0
#define MONITOR_OBJECT 8
#define MONITOR_NOTIFIED 32
#define MONITOR_FREE 0
#define MONITOR_HELD 1
