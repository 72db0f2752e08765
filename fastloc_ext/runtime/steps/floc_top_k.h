/* Top-k selection: proposes the k classes of lowest cost as weighted candidates. Every map, table
 * and classifier net ends with this. A tie goes to the lowest class. */
#ifndef FLOC_TOP_K_H
#define FLOC_TOP_K_H

#include "../core/floc_job.h"

enum {
    FLOC_UNIFORM,
    FLOC_INVERSE,         /* 1 / cost */
    FLOC_INVERSE_ROOT,    /* for costs that are squared distances */
    FLOC_SOFTMAX,         /* exp(-sharpness × cost) */
    FLOC_RELATIVE_SOFTMAX /* the same, with costs divided by the lowest */
};

typedef struct {
    floc_span places;    /* for each class; empty if only a later step uses the prediction */
    floc_span class_ids; /* uint32, for each cost; empty if the costs are in class order */
    uint32_t count, k, weighting;
    float sharpness;
    float weight; /* of all the candidates together */
} floc_top_k;

/* The k best so far, sorted. A key has the cost in its high half and the class in its low half,
 * encoded so that keys compare as integers. */
typedef struct {
    uint64_t *keys;
    uint32_t k;
    float bound; /* a higher cost cannot enter the top k */
} floc_ranking;

#define FLOC_EMPTY_KEY UINT64_MAX

/* Bytes for `costs` costs in whole tiles, followed by the k keys. */
static inline uint64_t floc_top_k_work(const floc_top_k *top_k, uint32_t costs)
{
    return 4 * (uint64_t)floc_round_up(costs, FLOC_TILE) + 8 * (uint64_t)top_k->k;
}

static inline uint64_t floc_sort_key(float cost, uint32_t class_id)
{
    const uint32_t bits = floc_float_bits(cost + 0.0f); /* so that -0 ties with 0 */
    return (uint64_t)(bits ^ ((0 - (bits >> 31)) | 0x80000000u)) << 32 | class_id;
}

/* NaN for FLOC_EMPTY_KEY. */
static inline float floc_cost_of(uint64_t key)
{
    uint32_t bits = (uint32_t)(key >> 32);
    float cost;
    bits ^= ((bits >> 31) - 1) | 0x80000000u;
    floc_copy(&cost, &bits, sizeof cost);
    return cost;
}

static inline floc_ranking floc_start_ranking(const floc_top_k *top_k, void *memory)
{
    floc_ranking ranking = {(uint64_t *)memory, top_k->k, FLOC_INFINITY};
    for (uint32_t i = 0; i < ranking.k; i++)
        ranking.keys[i] = FLOC_EMPTY_KEY;
    return ranking;
}

/* Inserts a key in order. It avoids branches, which would be unpredictable here. */
static inline void floc_insert(const floc_ranking *ranking, uint64_t key)
{
    uint64_t *keys = ranking->keys;
    for (uint64_t *end = keys + ranking->k; keys < end; keys++) {
        const uint64_t held = *keys;
        *keys = key < held ? key : held;
        key ^= held ^ *keys;
    }
}

/* A bit mask of the costs that are at most `bound`, over one or two tiles. */
static inline uint32_t floc_within(const float *costs, size_t count, float bound)
{
    uint32_t bits = 0;
    for (size_t at = 0; at < FLOC_TILE; at += FLOC_WIDTH)
        bits |= floc_mask_le(floc_load(costs + at), floc_splat(bound)) << at;
    for (size_t at = FLOC_TILE; count > FLOC_TILE && at < 2 * FLOC_TILE; at += FLOC_WIDTH)
        bits |= floc_mask_le(floc_load(costs + at), floc_splat(bound)) << at;
    return bits;
}

/* Adds whole tiles of costs to the ranking. `first` is the index of costs[0]. NaN is skipped. */
static inline void floc_rank_costs(const floc_model *model, const floc_top_k *top_k,
                                   floc_ranking *ranking, const float *costs, size_t first,
                                   size_t count)
{
    const uint32_t *class_ids =
        top_k->class_ids.count ? FLOC_AT(uint32_t, model, top_k->class_ids) : NULL;
    for (size_t at = 0; at < count; at += 2 * FLOC_TILE) {
        uint32_t bits = floc_within(costs + at, count - at, ranking->bound);
        if (!bits)
            continue;
        for (; bits; bits &= bits - 1) {
            const size_t offset = at + floc_lowest_bit(bits), index = first + offset;
            if (index >= top_k->count)
                continue;
            floc_insert(ranking, floc_sort_key(costs[offset],
                                               class_ids ? class_ids[index] : (uint32_t)index));
        }
        const float worst = floc_cost_of(ranking->keys[ranking->k - 1]);
        ranking->bound = worst < ranking->bound ? worst : ranking->bound;
    }
}

/* An upper bound on the k-th lowest cost, from the minimum of each lane over all tiles. With this
 * bound, few costs need inserting. */
static inline float floc_cost_bound(const float *costs, size_t count, uint32_t k)
{
    float least[FLOC_TILE], bound = FLOC_INFINITY;
    if (FLOC_WIDTH == 1 || k > FLOC_TILE)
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
            as_good |= floc_mask_le(lanes[i], floc_splat(least[lane])) << i * FLOC_WIDTH;
        float own_bound = floc_popcount(as_good) >= k ? least[lane] : FLOC_INFINITY;
        bound = own_bound < bound ? own_bound : bound;
    }
    return bound;
}

static inline float floc_weight_of(const floc_top_k *top_k, float cost, float least)
{
    if (top_k->weighting == FLOC_UNIFORM)
        return 1.0f;
    if (top_k->weighting == FLOC_SOFTMAX)
        return floc_exp2((least - cost) * top_k->sharpness * FLOC_LOG2_E);
    if (top_k->weighting == FLOC_RELATIVE_SOFTMAX)
        return floc_exp2((least - cost) * (top_k->sharpness * FLOC_LOG2_E / (least + 0.001f)));
    cost = cost > 1e-12f ? cost : 1e-12f;
    return 1.0f / (top_k->weighting == FLOC_INVERSE ? cost : floc_sqrt(cost));
}

static inline void floc_propose_ranked(const floc_model *model, const floc_top_k *top_k,
                                       floc_job *job, const uint64_t *keys)
{
    const floc_place *places = FLOC_AT(floc_place, model, top_k->places);
    const uint32_t first = job->n_candidates;
    const float least = floc_cost_of(keys[0]);
    float total_cost = 0.0f, total_weight = 0.0f;
    uint32_t kept = 0;
    for (; kept < top_k->k && keys[kept] != FLOC_EMPTY_KEY; kept++) {
        const uint32_t class_id = (uint32_t)keys[kept];
        const float cost = floc_cost_of(keys[kept]), weight = floc_weight_of(top_k, cost, least);
        total_cost += cost;
        total_weight += weight;
        if (top_k->places.count)
            floc_propose(model, job, places + class_id, weight, class_id);
    }
    if (!kept)
        return;
    for (uint32_t i = first; i < job->n_candidates; i++)
        job->candidates[i].weight = job->candidates[i].weight / total_weight * top_k->weight;
    job->class_id = (uint32_t)keys[0];
    job->evidence[FLOC_BEST_COST] = least;
    job->evidence[FLOC_MEAN_COST] = total_cost / (float)kept;
}

/* `costs` is the start of the work memory, and has one entry for each class. */
static inline void floc_run_top_k(const floc_model *model, const floc_top_k *top_k, floc_job *job,
                                  float *costs)
{
    const size_t padded = floc_round_up(top_k->count, FLOC_TILE);
    floc_ranking ranking = floc_start_ranking(top_k, costs + padded);
    for (size_t at = top_k->count; at < padded; at++)
        costs[at] = FLOC_NAN;
    ranking.bound = floc_cost_bound(costs, padded, top_k->k);
    floc_rank_costs(model, top_k, &ranking, costs, 0, padded);
    floc_propose_ranked(model, top_k, job, ranking.keys);
}

static inline int floc_check_top_k(floc_checker *checker, const floc_top_k *top_k)
{
    FLOC_REQUIRE(top_k->k >= 1 && top_k->k <= top_k->count && top_k->k <= 4096);
    FLOC_REQUIRE(top_k->count <= FLOC_MAX_NEED && top_k->weighting <= FLOC_RELATIVE_SOFTMAX);
    FLOC_REQUIRE(top_k->places.count == 0 || top_k->places.count == top_k->count);
    FLOC_REQUIRE(top_k->class_ids.count == 0 || top_k->class_ids.count == top_k->count);
    return floc_check_places(checker, top_k->places)
        && floc_check_indices(checker, top_k->class_ids, top_k->count)
        && floc_need_candidates(checker, top_k->places.count ? top_k->k : 0);
}

#endif
