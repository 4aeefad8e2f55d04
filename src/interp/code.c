/* code.c - making and keeping a method's translations. */
#include "interp/code.h"

#include "interp/translator.h"
#include "model/upcalls.h"
#include "model/vm.h"

/* Countdowns lie in the snapshot, which serves every mode, so none is long. */
enum { LONGEST_PERIOD = 4096 };

/* Beyond the operands: an appendix, the result of a void call, or a value in a swap. */
enum { SPARE_SLOTS = 1 };

int32_t code_call_period(uint64_t calls)
{
    uint32_t period = jit_call_period(calls);
    return (int32_t)MIN(period, LONGEST_PERIOD);
}

int16_t code_loop_period(uint32_t turns)
{
    uint32_t period = jit_loop_period(turns);
    return (int16_t)MIN(period, LONGEST_PERIOD);
}

void *code_alloc(const Method *method, size_t size)
{
    static Mutex lock;
    static Arena permanent;
    if (method->owner->flags & CLASS_UNLOADABLE)
        return loader_alloc(method->owner->loader, size);
    MUTEX_GUARD(&lock);
    if (!permanent.in_metaspace)
        arena_init_meta(&permanent);
    return arena_alloc(&permanent, size);
}

static bool is_getter(const Translator *t)
{
    const Word *words = t->words.items;
    if (t->words.count != 2 || words[0].op != DO_unresolved_get || method_is_static(t->method) ||
        words[0].b != local_slot(t, 0, TYPE_REFERENCE) || words[1].a != words[0].a)
        return false;
    const char *field_type = image_member_ref(t->image, (uint16_t)words[0].c).descriptor;
    return words[1].op == DO_return || (words[1].op == DO_return_boolean && *field_type == 'Z');
}

/* Threads may race to translate; the first to finish wins. */
static Code *code_get(Method *method, Meta32 *home, uint32_t flags)
{
    Meta32 existing = LOAD_ACQUIRE(home);
    if (existing)
        return meta_unpack(existing);

    SCRATCH_ARENA(arena);
    Translator t = {.arena = &arena, .method = method, .flags = flags};
    translate(&t);
    if (t.too_deep)
        return NULL;

    Code *code = code_alloc(method, sizeof *code + t.words.count * sizeof(Word));
    code->locals_span = LINK_SLOTS + t.local_count - 1;
    code->stack_span = (uint32_t)-stack_slot(&t, t.max_depth + SPARE_SLOTS);
    code->countdown = code_call_period(0);
    code->counted = (uint32_t)code->countdown;
    code->method = meta_pack(method);
    code->flags = (t.flags | (is_getter(&t) ? CODE_GETTER : 0)) & 0xff;
    code->word_count = t.words.count & 0xffffff;
    memcpy(code->words, t.words.items, t.words.count * sizeof(Word));
    return CAS(home, 0, meta_pack(code)) ? code : meta_unpack(LOAD_ACQUIRE(home));
}

Code *code_fused(Method *method)
{
    return code_get(method, &method->code, 0);
}

Code *code_plain(Method *method)
{
    Code *fused = code_fused(method);
    return fused ? code_get(method, &fused->plain, CODE_PLAIN) : NULL;
}
