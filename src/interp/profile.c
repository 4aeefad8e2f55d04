/* profile.c - reads the counters out of a method's translations, and adds them up. */
#include "interp/profile.h"

#include "interp/sites.h"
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

bool profile_exists(const Method *method)
{
    return profile_invocations(method) > 0;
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

static const TypeSite *type_site_at(Code *code, uint32_t bci)
{
    const Word *call = instruction_at(code, bci, SITE_CALL);
    if (call) {
        uint32_t op = LOAD_ACQUIRE(&call->op);
        bool selects = op >= DO_call_selected_0 && op <= DO_call_selected_3;
        return selects ? meta_unpack(call[1].call.target) : NULL;
    }
    const Word *test = instruction_at(code, bci, SITE_TYPE_TEST);
    return test ? meta_unpack(LOAD_ACQUIRE(&test[1].link.payload)) : NULL;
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
