/* unwind.c - abrupt completion of interpreted frames (JVMS 2.6.5, 2.10). */
#include "interp/sites.h"
#include "interp/slow_paths.h"
#include "link/resolve.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"

/* If the catch type cannot be resolved, that error takes the exception's place. */
static bool catches(Thread *self, Class *from, uint16_t catch_type)
{
    const Class *cls = resolved_class(from, catch_type);
    if (!cls) {
        HANDLE_SCOPE(self);
        Handle exception = handle_new(self, exception_take(self));
        cls = resolve_class(self, from, catch_type);
        if (!cls)
            return false;
        self->exception = handle_get(exception);
    }
    return class_is_subtype(object_class(self->exception), cls);
}

/* Returns the bci of the handler that catches the pending exception at `bci`, or -1. */
MAY_GC static int32_t find_handler(Thread *self, Method *method, uint32_t bci)
{
    const ClassImage *image = method->owner->image;
    for (uint32_t i = 0; i < image_handler_count(image, method->info); i++) {
        ExceptionHandler handler = image_handler(image, method->info, i);
        if (bci >= handler.start_bci && bci < handler.end_bci &&
            (!handler.catch_type || catches(self, method->owner, handler.catch_type)))
            return handler.handler_bci;
    }
    return -1;
}

/* Enforces structured locking (JVMS 2.11.10). */
bool frame_release_locks(Thread *self, Slot *fp)
{
    uint32_t flags = frame_code(fp)->flags;
    bool balanced = true;
    if ((flags & CODE_COUNTS_LOCKS) && fp[FRAME_LOCK_COUNT].j != LOCKS_BALANCED) {
        while (self->lock_top - self->lock_base > fp[FRAME_LOCK_COUNT].j &&
               monitor_exit(self, self->lock_top[-1]))
            balanced = false;
    }
    if (flags & CODE_SYNCHRONIZED)
        balanced &= monitor_exit(self, fp[FRAME_LOCKED].ref);
    if (LIKELY(balanced))
        return true;
    exception_take(self);
    exception_throw_bare(self, LANG(IllegalMonitorStateException));
    return false;
}

Frame unwind(Thread *self, Frame frame)
{
    for (; !pc_is_in_stubs(frame.pc); frame = frame_caller(frame)) {
        Code *code = frame_code(frame.fp);
        Method *method = code_method(code);
        self->anchor = (Anchor){frame.fp, frame.pc, frame.fp - code->stack_span};
        if (image_handler_count(method->owner->image, method->info) > 0) {
            /* A cycle through a handler passes no loop instruction. */
            if (UNLIKELY(LOAD_RELAXED(&self->stack_limit) == STACK_LIMIT_POLL))
                safepoint_poll(self);
            uint32_t bci = site_of_pc(code, code_pc_offset(code, frame.pc))->bci;
            int32_t handler = find_handler(self, method, bci);
            if (handler >= 0) {
                const Site *site = site_at(code, (uint32_t)handler, SITE_CATCH);
                return (Frame){frame.fp, (uintptr_t)&code->words[site->word]};
            }
        }
        if (code->flags & (CODE_SYNCHRONIZED | CODE_COUNTS_LOCKS))
            frame_release_locks(self, frame.fp);
    }
    return frame;
}
