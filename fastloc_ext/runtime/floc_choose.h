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

/* The best so far, in order. A pick is a cost above a label, in bits that sort as the pair does. */
typedef struct {
    uint64_t *picks;
    uint32_t best;
    float bound; /* no higher cost can be picked */
} floc_picker;

#define FLOC_NO_PICK UINT64_MAX

/* Bytes for `costs` in whole tiles, and for the picks behind them. */
static inline uint64_t floc_choice_work(const floc_choice *choice, uint32_t costs)
{
    return 4 * (uint64_t)floc_round_up(costs, FLOC_TILE) + 8 * (uint64_t)choice->best;
}

static inline uint64_t floc_pick(float cost, uint32_t label)
{
    uint32_t bits;
    cost += 0.0f; /* so that -0 ties with 0 */
    floc_copy(&bits, &cost, sizeof bits);
    return (uint64_t)(bits ^ ((0 - (bits >> 31)) | 0x80000000u)) << 32 | label;
}

/* NaN for FLOC_NO_PICK. */
static inline float floc_cost_of(uint64_t pick)
{
    uint32_t bits = (uint32_t)(pick >> 32);
    float cost;
    bits ^= ((bits >> 31) - 1) | 0x80000000u;
    floc_copy(&cost, &bits, sizeof cost);
    return cost;
}

static inline floc_picker floc_start_picking(const floc_choice *choice, void *memory)
{
    floc_picker picker = {(uint64_t *)memory, choice->best, FLOC_INFINITY};
    for (uint32_t i = 0; i < picker.best; i++)
        picker.picks[i] = FLOC_NO_PICK;
    return picker;
}

/* Sorts a pick in without a branch, since none here could be predicted. */
static inline void floc_insert(const floc_picker *picker, uint64_t pick)
{
    uint64_t *picks = picker->picks;
    for (uint64_t *end = picks + picker->best; picks < end; picks++) {
        const uint64_t held = *picks;
        *picks = pick < held ? pick : held;
        pick ^= held ^ *picks;
    }
}

/* A bit for each of one or two tiles of costs that is at most the bound. */
static inline uint32_t floc_within(const float *costs, size_t count, float bound)
{
    uint32_t bits = 0;
    for (size_t at = 0; at < FLOC_TILE; at += FLOC_WIDTH)
        bits |= floc_at_most(floc_load(costs + at), floc_splat(bound)) << at;
    for (size_t at = FLOC_TILE; count > FLOC_TILE && at < 2 * FLOC_TILE; at += FLOC_WIDTH)
        bits |= floc_at_most(floc_load(costs + at), floc_splat(bound)) << at;
    return bits;
}

/* Offers the costs of answers `first` onwards, in whole tiles. NaN is never picked. */
static inline void floc_offer(const floc_model *model, const floc_choice *choice,
                              floc_picker *picker, const float *costs, size_t first, size_t count)
{
    const uint32_t *labels = choice->labels.count ? FLOC_AT(uint32_t, model, choice->labels) : NULL;
    for (size_t at = 0; at < count; at += 2 * FLOC_TILE) {
        uint32_t bits = floc_within(costs + at, count - at, picker->bound);
        if (!bits)
            continue;
        for (; bits; bits &= bits - 1) {
            const size_t offset = at + floc_lowest_bit(bits), index = first + offset;
            if (index >= choice->count)
                continue;
            floc_insert(picker, floc_pick(costs[offset], labels ? labels[index] : (uint32_t)index));
        }
        const float worst = floc_cost_of(picker->picks[picker->best - 1]);
        picker->bound = worst < picker->bound ? worst : picker->bound;
    }
}

/* A cost that `best` others are known to match or beat, from the least in each lane of a tile.
 * Starting from it, few costs need sorting in. */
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

static inline void floc_propose_picks(const floc_model *model, const floc_choice *choice,
                                      floc_job *job, const uint64_t *picks)
{
    const floc_place *places = FLOC_AT(floc_place, model, choice->places);
    const uint32_t first = job->n_candidates;
    const float least = floc_cost_of(picks[0]);
    float total_cost = 0.0f, total_weight = 0.0f;
    uint32_t picked = 0;
    for (; picked < choice->best && picks[picked] != FLOC_NO_PICK; picked++) {
        const uint32_t label = (uint32_t)picks[picked];
        const float cost = floc_cost_of(picks[picked]), weight = floc_weigh(choice, cost, least);
        total_cost += cost;
        total_weight += weight;
        if (choice->places.count)
            floc_propose(model, job, places + label, weight, label);
    }
    if (!picked)
        return;
    for (uint32_t i = first; i < job->n_candidates; i++)
        job->candidates[i].weight = job->candidates[i].weight / total_weight * choice->weight;
    job->label = (uint32_t)picks[0];
    job->evidence[FLOC_BEST_COST] = least;
    job->evidence[FLOC_MEAN_COST] = total_cost / (float)picked;
}

/* `costs` has one for every answer, at the start of the work memory. */
static inline void floc_choose(const floc_model *model, const floc_choice *choice, floc_job *job,
                               float *costs)
{
    const size_t padded = floc_round_up(choice->count, FLOC_TILE);
    floc_picker picker = floc_start_picking(choice, costs + padded);
    for (size_t at = choice->count; at < padded; at++)
        costs[at] = FLOC_NAN;
    picker.bound = floc_cost_bound(costs, padded, choice->best);
    floc_offer(model, choice, &picker, costs, 0, padded);
    floc_propose_picks(model, choice, job, picker.picks);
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
