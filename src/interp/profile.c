/* profile.c - reads the counters out of a method's translations, and adds them up. */
#include "interp/profile.h"

#include "interp/sites.h"
#include "interp/translator.h"
#include "interp/type_sites.h"

/* The fused translation and then the plain one, as far as they exist. */
#define FOR_EACH_CODE(code, method)                                     \
    for (Code *code = meta_unpack(LOAD_ACQUIRE(&(method)->code)); code; \
         code = meta_unpack(LOAD_ACQUIRE(&code->plain)))

static const Word *instruction_at(Code *code, uint32_t bci, SiteKind kind)
{
    const Site *site = site_at(code, bci, kind);
    return site ? &code->words[site->word] : NULL;
}

uint64_t profile_invocations(const Method *method)
{
    const Code *code = meta_unpack(LOAD_ACQUIRE(&method->code));
    return code ? code->counted - (uint32_t)code->countdown : 0;
}

BranchProfile profile_branch(Method *method, uint32_t bci)
{
    BranchProfile sum = {0};
    FOR_EACH_CODE(code, method) {
        const Word *branch = instruction_at(code, bci, SITE_BRANCH);
        const Word *inverted = branch ? NULL : instruction_at(code, bci, SITE_INVERTED_BRANCH);
        const Word *loop = branch || inverted ? NULL : instruction_at(code, bci, SITE_LOOP);
        if (branch) {
            sum.taken += branch[1].branch.taken;
            sum.not_taken += branch[1].branch.not_taken;
        } else if (inverted) {
            sum.taken += inverted[1].branch.not_taken;
            sum.not_taken += inverted[1].branch.taken;
        } else if (loop) {
            sum.taken += loop[1].jump.count - (uint32_t)loop->c;
        }
    }
    return sum;
}

uint32_t profile_switch_case(Method *method, uint32_t bci, int32_t index)
{
    uint32_t sum = 0;
    FOR_EACH_CODE(code, method) {
        const Word *instruction = instruction_at(code, bci, SITE_SWITCH);
        if (instruction)
            sum += instruction[3 + index].jump.count;
    }
    return sum;
}

static TypeSite *type_site_of_call(const Word *call)
{
    uint32_t op = LOAD_ACQUIRE(&call->op);
    bool selects = op >= DO_call_selected_0 && op <= DO_call_selected_3;
    return selects ? meta_unpack(call[1].call.target) : NULL;
}

static TypeSite *type_site_of_test(const Word *test)
{
    return meta_unpack(LOAD_ACQUIRE(&test[1].link.payload));
}

static const TypeSite *type_site_at(Code *code, uint32_t bci)
{
    const Word *call = instruction_at(code, bci, SITE_CALL);
    if (call)
        return type_site_of_call(call);
    const Word *test = instruction_at(code, bci, SITE_TYPE_TEST);
    return test ? type_site_of_test(test) : NULL;
}

static void add_type(TypeProfile *sum, Class *cls, uint32_t count)
{
    for (uint32_t i = 0; i < PROFILED_TYPES; i++) {
        if (!sum->classes[i] || sum->classes[i] == cls) {
            sum->classes[i] = cls;
            sum->counts[i] += count;
            return;
        }
    }
    sum->others += count;
}

TypeProfile profile_types(Method *method, uint32_t bci)
{
    TypeProfile sum = {0};
    FOR_EACH_CODE(code, method) {
        const TypeSite *site = type_site_at(code, bci);
        if (!site)
            continue;
        for (const TypeEntry *entry = site->entries; entry < site->entries + PROFILED_TYPES;
             entry++) {
            Class *cls = meta_unpack(LOAD_ACQUIRE(&entry->cls));
            if (cls)
                add_type(&sum, cls, entry->count);
        }
        sum.others += site->others;
        uint32_t lead = LOAD_RELAXED(&site->lead);
        if (lead > sum.favourite_count) {
            sum.favourite = meta_unpack(site->favourite);
            sum.favourite_count = MIN(lead, sum.others);
        }
        sum.saw_null |= site->saw_null;
    }
    return sum;
}

bool profile_handler_entered(Method *method, uint32_t bci)
{
    FOR_EACH_CODE(code, method) {
        const Word *handler = instruction_at(code, bci, SITE_CATCH);
        if (handler && handler->b)
            return true;
    }
    return false;
}

static void forget_types(TypeSite *site)
{
    if (site)
        *site = (TypeSite){
            .method = site->method, .cls = site->cls, .by_interface = site->by_interface};
}

/* `fresh` is the same instruction in a translation that has never run. */
static void forget_site(Word *instruction, const Word *fresh, SiteKind kind)
{
    switch (kind) {
    case SITE_BRANCH:
    case SITE_INVERTED_BRANCH:
    case SITE_LOOP:
        memcpy(instruction, fresh, 2 * sizeof(Word));
        break;
    case SITE_SWITCH:
        memcpy(instruction, fresh, (3 + fresh[1].cases.count) * sizeof(Word));
        break;
    case SITE_CATCH:
        *instruction = *fresh;
        break;
    case SITE_CALL:
        forget_types(type_site_of_call(instruction));
        break;
    case SITE_TYPE_TEST:
        forget_types(type_site_of_test(instruction));
        break;
    case SITE_OTHER:
        break;
    }
}

void profile_forget(Method *method)
{
    FOR_EACH_CODE(code, method) {
        SCRATCH_ARENA(arena);
        Translator t = {.arena = &arena,
                        .method = method,
                        .flags = code->flags & CODE_PLAIN,
                        .with_sites = true};
        translate(&t);
        VECTOR_FOR_EACH(site, &t.sites)
            forget_site(&code->words[site->word], &t.words.items[site->word], site->kind);
        code->countdown = code_call_period(0);
        code->counted = (uint32_t)code->countdown;
    }
}
