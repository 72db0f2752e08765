/* The features step: rules that turn what a window heard into an engine's input. */
#ifndef FLOC_FEATURES_H
#define FLOC_FEATURES_H

#include "floc_job.h"

enum {
    FLOC_LEVELS,       /* for each AP heard, the curve of its level */
    FLOC_RELATIVE,     /* the same, of its level less the strongest */
    FLOC_SECTOR,       /* the heading's sector, 0 to 7 */
    FLOC_SECTOR_FLAG,  /* 1 at the heading's sector */
    FLOC_LABEL,        /* the last answer's number */
    FLOC_LABEL_FLAG,   /* 1 at the last answer's number */
    FLOC_RULE_KINDS
};

/* The curve is (max(level - origin, least) × scale) to the power. */
typedef struct {
    uint32_t kind, first; /* the index of its first feature */
    float origin, least, scale, power;
} floc_rule;

typedef struct {
    floc_span rules;
} floc_features;

static inline void floc_emit(floc_job *job, uint32_t index, float value)
{
    floc_feature feature = {index, value};
    job->features[job->n_features++] = feature;
}

static inline void floc_emit_levels(floc_job *job, floc_rule rule, float origin)
{
    const floc_feature *heard = job->heard;
    const uint32_t count = job->n_heard;
    floc_feature *features = job->features + job->n_features;
    for (uint32_t i = 0; i < count; i++) {
        float above = heard[i].value - origin;
        features[i].index = rule.first + heard[i].index;
        features[i].value = (above > rule.least ? above : rule.least) * rule.scale;
    }
    if (rule.power != 1.0f)
        for (uint32_t i = 0; i < count; i++)
            features[i].value = floc_exp2(rule.power * floc_log2(features[i].value));
    job->n_features += count;
}

static inline void floc_run_features(const floc_model *model, const floc_features *step,
                                     floc_job *job)
{
    job->n_features = 0;
    for (uint32_t i = 0; i < step->rules.count; i++) {
        const floc_rule *rule = FLOC_AT(floc_rule, model, step->rules) + i;
        int has_heading = job->sector < FLOC_SECTORS;
        if (rule->kind == FLOC_LEVELS)
            floc_emit_levels(job, *rule, rule->origin);
        else if (rule->kind == FLOC_RELATIVE)
            floc_emit_levels(job, *rule, rule->origin + floc_strongest(job).value);
        else if (rule->kind == FLOC_SECTOR && has_heading)
            floc_emit(job, rule->first, (float)job->sector);
        else if (rule->kind == FLOC_SECTOR_FLAG && has_heading)
            floc_emit(job, rule->first + job->sector, 1.0f);
        else if (rule->kind == FLOC_LABEL)
            floc_emit(job, rule->first, (float)job->label);
        else if (rule->kind == FLOC_LABEL_FLAG)
            floc_emit(job, rule->first + job->label, 1.0f);
    }
}

static inline int floc_check_features(floc_checker *checker, const floc_features *step)
{
    uint32_t per_ap = 0;
    FLOC_REQUIRE(floc_check_span(checker, step->rules, sizeof(floc_rule)));
    FLOC_REQUIRE(step->rules.count <= 16);
    for (uint32_t i = 0; i < step->rules.count; i++) {
        uint32_t kind = FLOC_AT(floc_rule, checker->model, step->rules)[i].kind;
        FLOC_REQUIRE(kind < FLOC_RULE_KINDS);
        per_ap += kind <= FLOC_RELATIVE;
    }
    return floc_need(&checker->needs.features_per_ap, per_ap)
        && floc_need(&checker->needs.features, step->rules.count - per_ap);
}

#endif
