#include "jit/surveys.h"

#include "jit/history.h"
#include "jit/installed.h"
#include "model/loader.h"

enum {
    MAX_SURVEYS = 6,       /* each may show one more level of inlining */
    ENOUGH_SAMPLES = 1000, /* a probe that has not had many gains by then is settled */
    MAX_SAMPLES = 1 << 22, /* and so is any other by then */
    GAINFUL_PERCENT = 25,  /* of the samples, for a probe to go on */
    FREQUENT_PERCENT = 40, /* for a class to be surely worth a test */
};

static const Survey *newest_survey(const Method *method)
{
    return meta_unpack(LOAD_ACQUIRE(&history_peek(method)->surveys));
}

static uint32_t probe_size(uint32_t key)
{
    return key_is_of_receivers(key) ? sizeof(ReceiverProbe) : sizeof(BranchProbe);
}

bool survey_is_allowed(const Method *method)
{
    uint32_t count = 0;
    for (const Survey *survey = newest_survey(method); survey; survey = meta_unpack(survey->older))
        count++;
    return count < MAX_SURVEYS;
}

uint32_t survey_add_probe(Compilation *compilation, uint32_t key)
{
    VECTOR_PUSH_IN(&compilation->arena, &compilation->probe_keys, key);
    compilation->probes_size += probe_size(key);
    return sizeof(Survey) + compilation->probes_size - probe_size(key);
}

Survey *survey_new(const Compilation *compilation)
{
    Method *method = compilation->method;
    Survey *survey = loader_alloc(method->owner->loader, sizeof *survey + compilation->probes_size);
    survey->method = meta_pack(method);
    VECTOR_FOR_EACH(key, &compilation->probe_keys) {
        survey->probes[survey->size / sizeof *key] = *key;
        survey->size += probe_size(*key);
    }
    MUTEX_GUARD(&compiler_lock);
    History *history = history_of(method);
    survey->older = history->surveys;
    STORE_RELEASE(&history->surveys, meta_pack(survey));
    return survey;
}

/* ---- Reading ---- */

/* The third class is the favourite among the others. */
static TypeProfile types_seen(ReceiverProbe probe)
{
    TypeProfile types = {.favourite = meta_unpack(probe.classes[PROFILED_TYPES]),
                         .favourite_count = probe.counts[PROFILED_TYPES],
                         .others = probe.total};
    for (uint32_t i = 0; i < PROFILED_TYPES; i++) {
        types.classes[i] = meta_unpack(probe.classes[i]);
        types.counts[i] = probe.counts[i];
        types.others -= MIN(types.others, probe.counts[i]);
    }
    types.others = MAX(types.others, types.favourite_count);
    return types;
}

static bool read_probe(const uint32_t *probe, Finding *finding)
{
    *finding = (Finding){.key = *probe};
    if (key_is_of_receivers(*probe)) {
        finding->types = types_seen(*(const ReceiverProbe *)probe);
        return ((const ReceiverProbe *)probe)->total >= ENOUGH_SAMPLES;
    }
    finding->branch = ((const BranchProbe *)probe)->counts;
    return (uint64_t)finding->branch.taken + finding->branch.not_taken >= ENOUGH_SAMPLES;
}

void survey_list_findings(const Method *method, Arena *arena, Findings *findings)
{
    for (const Survey *survey = newest_survey(method); survey;
         survey = meta_unpack(survey->older)) {
        const uint32_t *end = survey->probes + survey->size / sizeof *end;
        Finding finding;
        for (const uint32_t *probe = survey->probes; probe < end;
             probe += probe_size(*probe) / sizeof *probe) {
            if (read_probe(probe, &finding))
                VECTOR_PUSH_IN(arena, findings, finding);
        }
    }
}

/* ---- Sampling ---- */

/* Returns PROBED_TYPES if the class has no entry, and can get none. */
static uint32_t entry_for(const Survey *survey, ReceiverProbe *probe, const Class *cls)
{
    uint32_t i = 0;
    while (i < PROBED_TYPES && probe->classes[i] && probe->classes[i] != meta_pack(cls))
        i++;
    if (i == PROBED_TYPES || probe->classes[i])
        return i;
    const Method *method = meta_unpack(survey->method);
    if (cls->flags & CLASS_UNLOADABLE && cls->loader != method->owner->loader)
        return PROBED_TYPES;
    probe->classes[i] = meta_pack(cls);
    return i;
}

LeafResult leaf_sample_receiver(UNUSED Thread *self, const Slot *arguments)
{
    Survey *survey = meta_unpack(arguments[0].i);
    ReceiverProbe *probe = (ReceiverProbe *)((char *)survey + arguments[-1].i);
    int32_t cls = arguments[-2].i;
    uint32_t total = ++probe->total, entry = entry_for(survey, probe, meta_unpack(cls));
    bool is_frequent =
        entry < PROBED_TYPES && ++probe->counts[entry] * 100 >= total * FREQUENT_PERCENT;
    if (is_frequent && cls != arguments[-3].i && cls != arguments[-4].i) {
        probe->gains++;
        survey->count++;
    }
    if (total >= MAX_SAMPLES ||
        (total >= ENOUGH_SAMPLES && probe->gains * 100 < total * GAINFUL_PERCENT))
        probe->is_settled = true;
    return (LeafResult){SLOT_ZERO, true};
}
