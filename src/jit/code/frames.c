#include "jit/code/frames.h"

#include "jit/code/cache.h"
#include "model/upcalls.h"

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
