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
 * has it. A dense map lists every tile, and a sparse one touches only what the scan can match.
 *
 * A large Manhattan or Sørensen map has two levels. The index then holds, in place of references, a
 * stand-in for each tile with its largest values and least Σr, which costs no more than any of the
 * 16. Only tiles whose stand-in could be among the best are scored, so the search stays exact. */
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
    /* With two levels, the references themselves, tile by tile; otherwise all empty. */
    floc_span tile_bases;    /* float, in whole tiles */
    floc_span tile_starts;   /* uint32, for each tile and one more: its first entry */
    floc_span tile_features; /* uint32, for each entry */
    floc_span tile_values;   /* float, a tile for each entry */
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

/* `own` is the scan's term, as `base` is the reference's. */
FLOC_SPECIALISED floc_vec floc_cost(floc_vec base, float own, floc_vec match, uint32_t metric)
{
    floc_vec cost = metric == FLOC_GAUSSIAN ? base - match : (base + own) - (match + match);
    if (metric == FLOC_SORENSEN)
        cost /= floc_max(base + own, floc_splat(1e-30f));
    return cost;
}

/* Scores all that the index holds, and returns the scan's own term. */
FLOC_SPECIALISED float floc_score(const floc_model *model, const floc_map *map, const floc_job *job,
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
        const floc_vec match = floc_load(costs + at);
        floc_store(costs + at, floc_cost(floc_load(bases + at), own, match, metric));
    }
    return own;
}

static inline void floc_score_tile(const floc_model *model, const floc_map *map, size_t tile,
                                   const float *scan, float own, float *costs)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, map->tile_starts);
    const uint32_t *features = FLOC_AT(uint32_t, model, map->tile_features);
    const float *values = FLOC_AT(float, model, map->tile_values);
    const float *bases = FLOC_AT(float, model, map->tile_bases) + tile * FLOC_TILE;
    floc_vec matches[FLOC_TILE / FLOC_WIDTH];
    for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
        matches[i] = floc_splat(0.0f);
    for (size_t entry = starts[tile]; entry < starts[tile + 1]; entry++) {
        const floc_vec x = floc_splat(scan[features[entry]]);
        for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
            matches[i] += floc_min(floc_load(values + entry * FLOC_TILE + i * FLOC_WIDTH), x);
    }
    for (size_t i = 0, at = 0; at < FLOC_TILE; i++, at += FLOC_WIDTH)
        floc_store(costs + at, floc_cost(floc_load(bases + at), own, matches[i], map->metric));
}

/* `floors` holds each tile's stand-in's cost. The most promising tiles go first, to set a bound. */
static inline void floc_search_tiles(const floc_model *model, const floc_map *map, floc_job *job,
                                     float *floors, float own)
{
    const size_t tiles = map->tile_starts.count - 1, padded = map->bases.count;
    const size_t width = map->starts.count - 1;
    floc_picker picker = floc_start_picking(&map->choice, floors + padded);
    float *scan = (float *)(void *)(picker.picks + picker.best), costs[FLOC_TILE];
    floc_fill(scan, 0, 4 * width);
    for (uint32_t i = 0; i < job->n_features; i++)
        if (job->features[i].index < width)
            scan[job->features[i].index] = job->features[i].value;
    for (size_t at = tiles; at < padded; at++)
        floors[at] = FLOC_NAN;

    const float promising = floc_cost_bound(floors, padded, 3), rounding = 1e-6f;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t first = 0; first < padded; first += 2 * FLOC_TILE) {
            const float bound = pass ? picker.bound + rounding : promising;
            uint32_t bits = floc_within(floors + first, padded - first, bound);
            for (; bits; bits &= bits - 1) {
                const size_t tile = first + floc_lowest_bit(bits);
                if (floors[tile] > picker.bound + rounding)
                    continue;
                floors[tile] = FLOC_NAN;
                floc_score_tile(model, map, tile, scan, own, costs);
                floc_offer(model, &map->choice, &picker, costs, tile * FLOC_TILE, FLOC_TILE);
            }
        }
    }
    floc_propose_picks(model, &map->choice, job, picker.picks);
}

static inline void floc_run_map(const floc_model *model, const floc_map *map, floc_job *job,
                                void *work)
{
    float *costs = (float *)work;
    const float own =
        map->metric == FLOC_EUCLIDEAN   ? floc_score(model, map, job, costs, FLOC_EUCLIDEAN)
        : map->metric == FLOC_MANHATTAN ? floc_score(model, map, job, costs, FLOC_MANHATTAN)
        : map->metric == FLOC_SORENSEN  ? floc_score(model, map, job, costs, FLOC_SORENSEN)
                                        : floc_score(model, map, job, costs, FLOC_GAUSSIAN);
    if (map->tile_starts.count)
        floc_search_tiles(model, map, job, costs, own);
    else
        floc_choose(model, &map->choice, job, costs);
}

static inline int floc_check_tiles(floc_checker *checker, const floc_map *map)
{
    FLOC_REQUIRE(map->tile_bases.count == floc_round_up(map->choice.count, FLOC_TILE));
    FLOC_REQUIRE(map->tile_starts.count - 1 == map->tile_bases.count / FLOC_TILE);
    FLOC_REQUIRE(map->tile_values.count == (uint64_t)map->tile_features.count * FLOC_TILE);
    return floc_check_span(checker, map->tile_bases, 4)
        && floc_check_span(checker, map->tile_values, 4)
        && floc_check_starts(checker, map->tile_starts, map->tile_features.count)
        && floc_check_indices(checker, map->tile_features, map->starts.count - 1);
}

static inline int floc_check_map(floc_checker *checker, const floc_map *map)
{
    const uint64_t floats = map->metric == FLOC_GAUSSIAN ? 3 * FLOC_TILE : FLOC_TILE;
    const int has_two_levels = map->tile_starts.count > 0;
    const uint32_t indexed = has_two_levels ? map->tile_starts.count - 1 : map->choice.count;
    FLOC_REQUIRE(map->metric <= FLOC_GAUSSIAN && floc_check_choice(checker, &map->choice));
    FLOC_REQUIRE(floc_check_starts(checker, map->starts, map->tiles.count));
    FLOC_REQUIRE(!has_two_levels || floc_check_tiles(checker, map));
    FLOC_REQUIRE(map->bases.count == floc_round_up(indexed, FLOC_TILE));
    FLOC_REQUIRE(map->values.count == map->tiles.count * floats);
    const uint64_t dense_scan = has_two_levels ? 4 * (uint64_t)map->starts.count : 0;
    return floc_check_span(checker, map->bases, 4) && floc_check_span(checker, map->values, 4)
        && floc_check_indices(checker, map->tiles, map->bases.count / FLOC_TILE)
        && floc_need(&checker->needs.work, floc_choice_work(&map->choice, indexed) + dense_scan);
}

#endif
