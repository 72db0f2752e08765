/* From a cost for every answer to the best few, as weighted candidates. Maps, tables and nets all
 * end this way. Ties go to the lowest label. */
#ifndef FLOC_CHOOSE_H
#define FLOC_CHOOSE_H

#include "floc_job.h"

enum {
    FLOC_UNIFORM,
    FLOC_INVERSE,      /* 1 / cost */
    FLOC_INVERSE_ROOT, /* for costs that are squared distances */
    FLOC_SOFTMAX,      /* exp(-sharpness × cost) */
    FLOC_RELATIVE_SOFTMAX /* the same, with costs in units of the least */
};

typedef struct {
    floc_span places; /* for each label; none if the answer only feeds a later step */
    floc_span labels; /* uint32, for each cost; none if they are in order */
    uint32_t count, best, weighting;
    float sharpness;
    float weight; /* of all the candidates together */
} floc_choice;

typedef struct {
    float cost;
    uint32_t label;
} floc_pick;

/* Bytes for the costs, in whole tiles, and for the picks behind them. */
static inline uint64_t floc_choice_work(const floc_choice *choice)
{
    return 4 * (uint64_t)floc_round_up(choice->count, FLOC_TILE) + 8 * (uint64_t)choice->best;
}

/* A cost that `best` others are known to match or beat, from the least in each lane of a tile.
 * With it, few costs reach the insertion below, whose branches are unpredictable. */
static inline float floc_cost_bound(const float *costs, size_t count, uint32_t best)
{
    float least[FLOC_TILE], bound = FLOC_INFINITY;
    if (FLOC_WIDTH == 1 || best > FLOC_TILE)
        return bound;
    floc_vec lanes[FLOC_TILE / FLOC_WIDTH];
    for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
        lanes[i] = floc_splat(bound);
    for (size_t at = 0; at < count; at += FLOC_TILE)
        for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
            lanes[i] = floc_min(floc_load(costs + at + i * FLOC_WIDTH), lanes[i]);
    floc_copy(least, lanes, sizeof least);
    for (size_t lane = 0; lane < FLOC_TILE; lane++) {
        uint32_t as_good = 0;
        for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
            as_good |= floc_at_most(lanes[i], floc_splat(least[lane])) << i * FLOC_WIDTH;
        float offer = floc_count_bits(as_good) >= best ? least[lane] : FLOC_INFINITY;
        bound = offer < bound ? offer : bound;
    }
    return bound;
}

static inline int floc_is_better(floc_pick a, floc_pick b)
{
    return (a.cost < b.cost) | ((a.cost == b.cost) & (a.label < b.label));
}

/* Fills `picks` with the best, in order, and returns how many there are. */
static inline uint32_t floc_pick_best(const floc_model *model, const floc_choice *choice,
                                      const float *costs, floc_pick *picks)
{
    const uint32_t *labels = choice->labels.count ? FLOC_AT(uint32_t, model, choice->labels) : NULL;
    const uint32_t count = choice->count, best = choice->best;
    floc_vec bound = floc_splat(floc_cost_bound(costs, count, best));
    uint32_t picked = 0;
    for (uint32_t first = 0; first < count; first += FLOC_WIDTH) {
        for (uint32_t bits = floc_at_most(floc_load(costs + first), bound); bits; bits &= bits - 1) {
            uint32_t index = first + floc_lowest_bit(bits);
            floc_pick pick = {costs[index], labels ? labels[index] : index};
            if (picked == best && !floc_is_better(pick, picks[best - 1]))
                continue;
            uint32_t at = picked < best ? picked++ : best - 1;
            for (; at && floc_is_better(pick, picks[at - 1]); at--)
                picks[at] = picks[at - 1];
            picks[at] = pick;
            if (picked == best)
                bound = floc_min(floc_splat(picks[best - 1].cost), bound);
        }
    }
    return picked;
}

static inline float floc_weigh(const floc_choice *choice, float cost, float least)
{
    if (choice->weighting == FLOC_UNIFORM)
        return 1.0f;
    if (choice->weighting == FLOC_SOFTMAX)
        return floc_exp2((least - cost) * choice->sharpness * FLOC_LOG2_E);
    if (choice->weighting == FLOC_RELATIVE_SOFTMAX)
        return floc_exp2((least - cost) * (choice->sharpness * FLOC_LOG2_E / (least + 0.001f)));
    cost = cost > 1e-12f ? cost : 1e-12f;
    return 1.0f / (choice->weighting == FLOC_INVERSE ? cost : floc_sqrt(cost));
}

static inline void floc_choose(const floc_model *model, const floc_choice *choice, floc_job *job,
                               float *costs)
{
    const size_t padded = floc_round_up(choice->count, FLOC_TILE);
    floc_pick *picks = (floc_pick *)(void *)(costs + padded);
    for (size_t at = choice->count; at < padded; at++)
        costs[at] = FLOC_NAN; /* never picked */
    const uint32_t picked = floc_pick_best(model, choice, costs, picks);
    if (!picked)
        return;

    const float least = picks[0].cost;
    float total_cost = 0.0f, total_weight = 0.0f, *weights = costs;
    for (uint32_t i = 0; i < picked; i++) {
        total_cost += picks[i].cost;
        total_weight += weights[i] = floc_weigh(choice, picks[i].cost, least);
    }
    job->label = picks[0].label;
    job->evidence[FLOC_BEST_COST] = least;
    job->evidence[FLOC_MEAN_COST] = total_cost / (float)picked;
    const floc_place *places = FLOC_AT(floc_place, model, choice->places);
    for (uint32_t i = 0; choice->places.count && i < picked; i++)
        floc_propose(model, job, places + picks[i].label,
                     weights[i] / total_weight * choice->weight, picks[i].label);
}

static inline int floc_check_choice(floc_checker *checker, const floc_choice *choice)
{
    FLOC_REQUIRE(choice->best >= 1 && choice->best <= choice->count && choice->best <= 4096);
    FLOC_REQUIRE(choice->count <= FLOC_MAX_NEED && choice->weighting <= FLOC_RELATIVE_SOFTMAX);
    FLOC_REQUIRE(choice->places.count == 0 || choice->places.count == choice->count);
    FLOC_REQUIRE(choice->labels.count == 0 || choice->labels.count == choice->count);
    return floc_check_places(checker, choice->places)
        && floc_check_indices(checker, choice->labels, choice->count)
        && floc_need_candidates(checker, choice->places.count ? choice->best : 0);
}

#endif
