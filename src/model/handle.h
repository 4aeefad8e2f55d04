/* handle.h - how C code holds an object across a collection.
 *
 * A Handle points at a slot that the collector updates: in the thread's handle area, in a Java
 * frame, or in a table of global or weak handles. A jobject is the same pointer, except that JNI
 * passes NULL for null; handle_get accepts that.
 */
#pragma once

#include "model/thread.h"

typedef struct {
    Ref *slot;
} Handle;

#define HANDLE_NULL ((Handle){NULL})

typedef struct {
    Thread *thread;
    Ref *top;
    HandleBlock *block;
} HandleMark;

void handle_area_grow(Thread *self);
void handle_area_shrink(const HandleMark *mark);
void handle_area_visit(Thread *thread, RefVisitor *visitor);

/* The first slot of the block that handle_top is in, or NULL if the thread has none. */
Ref *handle_block_start(const Thread *thread);

static inline Ref handle_get(Handle handle)
{
    return handle.slot ? *handle.slot : REF_NULL;
}

static inline Handle handle_new(Thread *self, Ref ref)
{
    if (UNLIKELY(self->handle_top == self->handle_end))
        handle_area_grow(self);
    *self->handle_top = ref;
    return (Handle){self->handle_top++};
}

static inline HandleMark handle_mark(Thread *self)
{
    return (HandleMark){self, self->handle_top, self->handle_block};
}

static inline void handle_rewind(const HandleMark *mark)
{
    if (UNLIKELY(mark->thread->handle_block != mark->block))
        handle_area_shrink(mark);
    mark->thread->handle_top = mark->top;
}

/* Frees, on every path out of the block, the handles made after it. */
#define HANDLE_SCOPE(self) \
    __attribute__((cleanup(handle_rewind), unused)) HandleMark handle_scope = handle_mark(self)

/* Global and weak handles lie in the metaspace, so a snapshot keeps them. A weak one is cleared
 * when its object is gone for good, as a phantom reference is. Any RUNNING thread may call these.
 */
typedef enum { HANDLES_GLOBAL, HANDLES_WEAK } HandleTable;

Handle handle_table_add(HandleTable table, Ref ref);
void handle_table_remove(HandleTable table, Handle handle);
bool handle_table_contains(HandleTable table, Handle handle);
void handle_table_visit(HandleTable table, RefVisitor *visitor);
