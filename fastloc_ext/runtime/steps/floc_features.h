/* The features step: applies rules that turn a window's levels into an engine's input. */
#ifndef FLOC_FEATURES_H
#define FLOC_FEATURES_H

#include "../core/floc_job.h"
#include "../core/floc_pairs.h"

#define FLOC_CENTROID_AXES 4

enum {
    FLOC_LEVELS,         /* the transformed level of each AP heard */
    FLOC_CENTROID,       /* mean of the heard APs' points, weighted by transformed level^8 */
    FLOC_SECTOR,         /* the heading's sector, 0 to 7 */
    FLOC_SECTOR_ONE_HOT, /* the same, one-hot encoded */
    FLOC_CLASS,          /* the latest predicted class */
    FLOC_CLASS_ONE_HOT,  /* the same, one-hot encoded */
    FLOC_RULE_KINDS
};

/* A level is transformed to
 *     (max(level - offset_compensation × strength - origin, minimum) × scale) ^ power
 * where the window's strength is halfway between its mean level and its strongest. */
typedef struct {
    uint32_t kind, first; /* the index of its first feature */
    float origin, minimum, scale, power, offset_compensation;
    float normalisation_exponent; /* the results are divided by their sum to this power */
    floc_span points;             /* float, for a centroid: four coordinates for each AP */
} floc_feature_rule;

typedef struct {
    floc_span rules;
} floc_features;

static inline void floc_emit(floc_job *job, uint32_t index, float value)
{
    floc_feature feature = {index, value};
    job->features[job->n_features++] = feature;
}

static inline float floc_strength(const floc_job *job)
{
    float sum = 0.0f, strongest = FLOC_WEAKEST_DBM;
    for (uint32_t i = 0; i < job->n_heard; i++) {
        sum += job->heard[i].value;
        strongest = job->heard[i].value > strongest ? job->heard[i].value : strongest;
    }
    return (sum / (float)job->n_heard + strongest) / 2;
}

static inline floc_vec floc_transform_lanes(const floc_feature_rule *rule, floc_vec levels)
{
    const floc_vec value = floc_max(levels - rule->origin, floc_splat(rule->minimum)) * rule->scale;
    if (rule->power == 1.0f)
        return value;
    if (rule->power == 3.0f)
        return value * value * value;
    return floc_exp2_lanes(rule->power * floc_log2_lanes(value));
}

/* Writes the transformed levels after the existing features, without counting them as features
 * yet. */
static inline void floc_transform_levels(floc_job *job, floc_feature_rule rule)
{
    const floc_feature *heard = job->heard;
    const uint32_t count = job->n_heard;
    floc_feature *features = job->features + job->n_features;
    if (rule.offset_compensation != 0.0f)
        rule.origin += rule.offset_compensation * floc_strength(job);
    for (uint32_t first = 0; first < count; first += FLOC_WIDTH) {
#if FLOC_WIDTH == 16
        const __mmask16 used = floc_used_lanes(count - first);
        floc_pairs pairs = floc_load_pairs(heard + first, used);
        pairs.indices += rule.first;
        pairs.values = floc_transform_lanes(&rule, pairs.values);
        floc_store_pairs(features + first, pairs, used);
#else
        /* Spare lanes repeat the last level, so that no branch depends on the count. */
        uint32_t at[FLOC_WIDTH];
        float values[FLOC_WIDTH];
        for (uint32_t lane = 0; lane < FLOC_WIDTH; lane++) {
            at[lane] = first + lane < count ? first + lane : count - 1;
            values[lane] = heard[at[lane]].value;
        }
        floc_store(values, floc_transform_lanes(&rule, floc_load(values)));
        for (uint32_t lane = 0; lane < FLOC_WIDTH; lane++) {
            features[at[lane]].index = rule.first + heard[at[lane]].index;
            features[at[lane]].value = values[lane];
        }
#endif
    }
}

/* Normalises the transformed levels and adds them to the features. */
static inline void floc_emit_levels(floc_job *job, float normalisation_exponent)
{
    floc_feature *features = job->features + job->n_features;
    const uint32_t count = job->n_heard;
    float sum = 0.0f;
    job->n_features += count;
    if (normalisation_exponent == 0.0f)
        return;
    for (uint32_t i = 0; i < count; i++)
        sum += features[i].value;
    const float factor = floc_exp2(-normalisation_exponent * floc_log2(sum));
    for (uint32_t i = 0; i < count; i++)
        features[i].value *= factor;
}

/* Uses the transformed levels as weights, and overwrites them with the centroid. */
static inline void floc_emit_centroid(floc_job *job, const float *points, uint32_t first)
{
    float sums[FLOC_CENTROID_AXES] = {0.0f}, total = 0.0f;
    for (uint32_t i = 0; i < job->n_heard; i++) {
        const float *point = points + (size_t)job->heard[i].index * FLOC_CENTROID_AXES;
        float weight = job->features[job->n_features + i].value;
        weight *= weight, weight *= weight, weight *= weight;
        total += weight;
        for (uint32_t axis = 0; axis < FLOC_CENTROID_AXES; axis++)
            sums[axis] += weight * point[axis];
    }
    for (uint32_t axis = 0; axis < FLOC_CENTROID_AXES; axis++)
        floc_emit(job, first + axis, sums[axis] / total);
}

static inline void floc_run_features(const floc_model *model, const floc_features *step,
                                     floc_job *job)
{
    job->n_features = 0;
    for (uint32_t i = 0; i < step->rules.count; i++) {
        const floc_feature_rule *rule = FLOC_AT(floc_feature_rule, model, step->rules) + i;
        int has_heading = job->sector < FLOC_SECTORS;
        if (rule->kind <= FLOC_CENTROID)
            floc_transform_levels(job, *rule);
        if (rule->kind == FLOC_LEVELS)
            floc_emit_levels(job, rule->normalisation_exponent);
        else if (rule->kind == FLOC_CENTROID)
            floc_emit_centroid(job, FLOC_AT(float, model, rule->points), rule->first);
        else if (rule->kind == FLOC_SECTOR && has_heading)
            floc_emit(job, rule->first, (float)job->sector);
        else if (rule->kind == FLOC_SECTOR_ONE_HOT && has_heading)
            floc_emit(job, rule->first + job->sector, 1.0f);
        else if (rule->kind == FLOC_CLASS)
            floc_emit(job, rule->first, (float)job->class_id);
        else if (rule->kind == FLOC_CLASS_ONE_HOT)
            floc_emit(job, rule->first + job->class_id, 1.0f);
    }
}

static inline int floc_check_features(floc_checker *checker, const floc_features *step)
{
    const uint64_t aps = checker->aps;
    uint32_t per_ap = 0, others = 0;
    FLOC_REQUIRE(floc_check_span(checker, step->rules, sizeof(floc_feature_rule)));
    FLOC_REQUIRE(step->rules.count <= 16);
    for (uint32_t i = 0; i < step->rules.count; i++) {
        const floc_feature_rule *rule = FLOC_AT(floc_feature_rule, checker->model, step->rules) + i;
        const uint32_t axes = rule->kind == FLOC_CENTROID ? FLOC_CENTROID_AXES : 0;
        FLOC_REQUIRE(rule->kind < FLOC_RULE_KINDS && rule->points.count == aps * axes);
        FLOC_REQUIRE(floc_check_span(checker, rule->points, 4));
        per_ap += rule->kind <= FLOC_CENTROID;
        others += axes + (rule->kind > FLOC_CENTROID);
    }
    return floc_need(&checker->needs.features_per_ap, per_ap)
        && floc_need(&checker->needs.features, others);
}

#endif
