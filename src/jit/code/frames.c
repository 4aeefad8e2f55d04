#include "jit/code/frames.h"

#include "base/lock.h"
#include "gc/allocate.h"
#include "jit/code/cache.h"
#include "model/vm.h"
#include "runtime/frozen_stack.h"

const SiteIndex *site_find(const CompiledMethod *code, uintptr_t pc)
{
    uint32_t offset = (uint32_t)(pc - (uintptr_t)code_cache_base()) - code->entry;
    const SiteIndex *site = code->sites;
    for (uint32_t count = code->site_count; count > 1; count -= count / 2) {
        if (site[count / 2].offset <= offset)
            site += count / 2;
    }
    return code->site_count && site->offset == offset ? site : NULL;
}

static Site site_at(const CompiledMethod *code, uintptr_t pc)
{
    const SiteIndex *index = code ? site_find(code, pc) : NULL;
    if (UNLIKELY(!index))
        fatal("a compiled frame is at %p, where there is no site", (void *)pc);
    return site_read(code, index);
}

bool jit_frame_activation(Frame frame, uint32_t depth, Activation *activation)
{
    const CompiledMethod *code = code_cache_find(frame.pc);
    uint32_t offset = site_at(code, frame.pc).scope;
    for (; offset && depth > 0; depth--) {
        const uint8_t *caller = code->descriptions + offset;
        offset = (uint32_t)read_number(&caller);
    }
    if (!offset)
        return false;
    Scope scope = scope_read(code, offset);
    *activation = (Activation){scope.method, scope.bci};
    return true;
}

void jit_visit_frame(Frame frame, RefVisitor *visitor)
{
    const CompiledMethod *code = code_cache_find(frame.pc);
    const uint8_t *at = site_at(code, frame.pc).roots;
    for (uint64_t count = read_number(&at); count > 0; count--) {
        uint64_t root = read_number(&at);
        Slot *slot = frame_storage(code, frame.fp, root / 2);
        if (root % 2) {
            Ref object = ref_at(slot->pointer);
            visitor->visit(visitor, &object);
            slot->pointer = ref_address(object);
        } else {
            visitor->visit(visitor, &slot->ref);
        }
    }
    for (uint32_t i = 0; i < code->unloadable_count; i++) {
        Ref mirror = code->unloadable[i]->mirror;
        visitor->visit(visitor, &mirror);
    }
}

/* A keeper is an array of the mirrors that a frame keeps loaded. While one is alive the code is not
 * freed; and invalid code is diverted, so a thawed frame deoptimizes like any other. */
MAY_GC static NOINLINE Ref new_keeper(Thread *self, CompiledMethod *code)
{
    Ref keeper = gc_new_array(self, vm->object_array_class, (int32_t)code->unloadable_count);
    if (ref_is_null(keeper))
        return REF_NULL;
    for (uint32_t i = 0; i < code->unloadable_count; i++)
        ARRAY_DATA(Ref, keeper)[i] = code->unloadable[i]->mirror;

    static Mutex lock;
    MUTEX_GUARD(&lock);
    if (!code->keeper.slot)
        STORE_RELEASE(&code->keeper.slot, handle_table_add(HANDLES_WEAK, keeper).slot);
    else if (ref_is_null(*code->keeper.slot))
        STORE_RELEASE(&code->keeper.slot->bits, keeper.bits);
    return *code->keeper.slot;
}

bool jit_freeze_frame(Thread *self, Frame frame, Freezer *freezer)
{
    CompiledMethod *code = code_cache_find(frame.pc);
    const uint8_t *at = site_at(code, frame.pc).roots;
    for (uint64_t count = read_number(&at); count > 0; count--) {
        uint64_t root = read_number(&at);
        freezer_mark(freezer, frame_storage(code, frame.fp, root / 2),
                     root % 2 ? FROZEN_ADDRESS : FROZEN_REFERENCE);
    }
    Ref keeper = handle_get((Handle){LOAD_ACQUIRE(&code->keeper.slot)});
    if (UNLIKELY(ref_is_null(keeper)) && ref_is_null(keeper = new_keeper(self, code)))
        return false;
    freezer_keep(freezer, keeper);
    return true;
}

uintptr_t frame_find_handler(uintptr_t pc)
{
    const CompiledMethod *code = code_cache_find(pc);
    Site site = site_at(code, pc);
    if (site.handler && !code->diverted)
        return (uintptr_t)code_cache_base() + code->entry + site.handler;
    if (site.handler || (site.flags & SITE_DEOPTIMIZES_ON_THROW))
        return UNWIND_DEOPTIMIZE;
    return UNWIND_LEAVE_FRAME;
}
