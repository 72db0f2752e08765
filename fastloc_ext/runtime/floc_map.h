/* The map step: score every reference against the features, and keep the best.
 *
 * Absent values are 0, so each distance follows from the features that both sides have:
 *     squared Euclidean = Σr² + Σx² - 2 Σ r·x
 *     Manhattan         = Σr  + Σx  - 2 Σ min(r, x)        (values of 0 or more)
 *     Sørensen          = Manhattan / (Σr + Σx)
 *     Gaussian          = base - Σ max(peak - steepness·(x - mean)², 0)
 * The last is a negative log-likelihood, each factor measured from a common floor.
 *
 * The map is an inverted index in tiles: for each feature, the tiles of 16 references in which any
 * has it. A dense map lists every tile, and a sparse one touches only what the scan can match. */
#ifndef FLOC_MAP_H
#define FLOC_MAP_H

#include "floc_choose.h"

enum { FLOC_EUCLIDEAN, FLOC_MANHATTAN, FLOC_SORENSEN, FLOC_GAUSSIAN };

typedef struct {
    floc_choice choice;
    floc_span bases;  /* float, in whole tiles: each reference's own term */
    floc_span starts; /* uint32, for each feature and one more: its first entry */
    floc_span tiles;  /* uint32, for each entry */
    floc_span values; /* float, for each entry: a tile of values, or of mean, steepness and peak */
    uint32_t metric;
    uint32_t each_reading; /* score the window's readings one by one, not the features */
    float autocorrelation; /* of consecutive scans; 1 if averaging them should narrow nothing */
} floc_map;

/* How many times smaller the variance of a mean of `scans` is than that of one. */
static inline float floc_narrowing(float autocorrelation, uint32_t scans)
{
    float pairs = 0.0f, correlation = 1.0f, n = (float)scans;
    if (autocorrelation >= 1.0f || scans < 2)
        return 1.0f;
    for (uint32_t lag = 1; lag < scans && correlation > 1e-9f; lag++)
        pairs += (float)(scans - lag) * (correlation *= autocorrelation);
    return n * n / (n + 2.0f * pairs);
}

FLOC_SPECIALISED void floc_match(const floc_model *model, const floc_map *map, floc_feature feature,
                                 float narrowing, float *matches, uint32_t metric)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, map->starts);
    const uint32_t *tiles = FLOC_AT(uint32_t, model, map->tiles);
    const size_t floats = metric == FLOC_GAUSSIAN ? 3 * FLOC_TILE : FLOC_TILE;
    const size_t first = starts[feature.index], end = starts[feature.index + 1];
    const float *values = FLOC_AT(float, model, map->values) + first * floats;
    const floc_vec x = floc_splat(feature.value);
    for (size_t entry = first; entry < end; entry++, values += floats) {
        float *sums = matches + (size_t)tiles[entry] * FLOC_TILE;
        for (size_t at = 0; at < FLOC_TILE; at += FLOC_WIDTH) {
            floc_vec match = floc_load(values + at);
            if (metric == FLOC_GAUSSIAN) {
                floc_vec miss = (x - match) * (x - match) * floc_load(values + FLOC_TILE + at);
                match = floc_load(values + 2 * FLOC_TILE + at) - miss * narrowing;
                match = floc_max(match, floc_splat(0.0f));
            } else {
                match = metric == FLOC_EUCLIDEAN ? match * x : floc_min(match, x);
            }
            floc_store(sums + at, floc_load(sums + at) + match);
        }
    }
}

FLOC_SPECIALISED void floc_score(const floc_model *model, const floc_map *map, const floc_job *job,
                                 float *costs, uint32_t metric)
{
    const uint32_t count = map->each_reading ? job->window->count : job->n_features;
    const size_t references = map->bases.count;
    const float narrowing = floc_narrowing(map->autocorrelation, job->window->scans);
    const float *bases = FLOC_AT(float, model, map->bases);
    float own = 0.0f;

    floc_fill(costs, 0, 4 * references);
    for (uint32_t i = 0; i < count; i++) {
        floc_feature feature;
        if (map->each_reading)
            floc_copy(&feature, job->window->readings + i, sizeof feature);
        else
            feature = job->features[i];
        own += metric == FLOC_EUCLIDEAN ? feature.value * feature.value : feature.value;
        if (feature.index < map->starts.count - 1)
            floc_match(model, map, feature, narrowing, costs, metric);
    }
    for (size_t at = 0; at < references; at += FLOC_WIDTH) {
        floc_vec base = floc_load(bases + at), match = floc_load(costs + at);
        floc_vec cost = metric == FLOC_GAUSSIAN ? base - match : (base + own) - (match + match);
        if (metric == FLOC_SORENSEN)
            cost /= floc_max(base + own, floc_splat(1e-30f));
        floc_store(costs + at, cost);
    }
}

static inline void floc_run_map(const floc_model *model, const floc_map *map, floc_job *job,
                                void *work)
{
    float *costs = (float *)work;
    if (map->metric == FLOC_EUCLIDEAN)
        floc_score(model, map, job, costs, FLOC_EUCLIDEAN);
    else if (map->metric == FLOC_MANHATTAN)
        floc_score(model, map, job, costs, FLOC_MANHATTAN);
    else if (map->metric == FLOC_SORENSEN)
        floc_score(model, map, job, costs, FLOC_SORENSEN);
    else
        floc_score(model, map, job, costs, FLOC_GAUSSIAN);
    floc_choose(model, &map->choice, job, costs);
}

static inline int floc_check_map(floc_checker *checker, const floc_map *map)
{
    const uint64_t floats = map->metric == FLOC_GAUSSIAN ? 3 * FLOC_TILE : FLOC_TILE;
    FLOC_REQUIRE(map->metric <= FLOC_GAUSSIAN && floc_check_choice(checker, &map->choice));
    FLOC_REQUIRE(map->bases.count == floc_round_up(map->choice.count, FLOC_TILE));
    FLOC_REQUIRE(map->values.count == map->tiles.count * floats);
    return floc_check_span(checker, map->bases, 4) && floc_check_span(checker, map->values, 4)
        && floc_check_starts(checker, map->starts, map->tiles.count)
        && floc_check_indices(checker, map->tiles, map->bases.count / FLOC_TILE)
        && floc_need(&checker->needs.work, floc_choice_work(&map->choice));
}

#endif
