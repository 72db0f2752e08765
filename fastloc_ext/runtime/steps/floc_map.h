/* The map step: scores every reference against the features, and keeps the k best.
 *
 * Absent values are 0, so each cost needs only the features that both sides have. The sum over
 * those features is called the overlap.
 *     squared Euclidean = Σr² + Σx² - 2 Σ r·x
 *     Manhattan         = Σr  + Σx  - 2 Σ min(r, x)        (values of 0 or more)
 *     Sørensen          = Manhattan / (Σr + Σx)
 *     Gaussian          = base - Σ max(peak - steepness·(x - mean)², 0)
 * The Gaussian cost is a negative log-likelihood, in which every factor has the same lower limit.
 *
 * The map is an inverted index over tiles of 16 references. For each feature, it lists the tiles in
 * which some reference has that feature. So a scan visits only the tiles that it can match.
 *
 * A large Manhattan or Sørensen map is searched by branch and bound. The index then holds one
 * bounding reference for each tile, made of the tile's largest values and its lowest Σr. Its cost
 * is a lower bound for all 16. A tile is skipped only if that bound rules it out, so the search is
 * exact. */
#ifndef FLOC_MAP_H
#define FLOC_MAP_H

#include "floc_top_k.h"

enum { FLOC_EUCLIDEAN, FLOC_MANHATTAN, FLOC_SORENSEN, FLOC_GAUSSIAN };

typedef struct {
    floc_top_k top_k;
    floc_span bases;  /* float, in whole tiles: each reference's Σr², Σr or Gaussian base */
    floc_span starts; /* uint32, for each feature and one more: its first entry */
    floc_span tiles;  /* uint32, for each entry */
    floc_span values; /* float, for each entry: a tile of values, or of mean, steepness and peak */
    /* For branch and bound, the real references, tile by tile. Otherwise all are empty. */
    floc_span tile_bases;    /* float, in whole tiles */
    floc_span tile_starts;   /* uint32, for each tile and one more: its first entry */
    floc_span tile_features; /* uint32, for each entry */
    floc_span tile_values;   /* float, a tile for each entry */
    uint32_t metric;
    uint32_t each_reading; /* score the window's readings one by one, not the features */
    float autocorrelation; /* of consecutive scans; 1 keeps the variance the same for any window */
} floc_map;

/* The effective sample size: the variance of one scan divided by the variance of the mean of
 * `scans` autocorrelated scans. */
static inline float floc_effective_scans(float autocorrelation, uint32_t scans)
{
    float pairs = 0.0f, correlation = 1.0f, n = (float)scans;
    if (autocorrelation >= 1.0f || scans < 2)
        return 1.0f;
    for (uint32_t lag = 1; lag < scans && correlation > 1e-9f; lag++)
        pairs += (float)(scans - lag) * (correlation *= autocorrelation);
    return n * n / (n + 2.0f * pairs);
}

FLOC_SPECIALISED void floc_add_overlaps(const floc_model *model, const floc_map *map,
                                        floc_feature feature, float effective_scans,
                                        float *overlaps, uint32_t metric)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, map->starts);
    const uint32_t *tiles = FLOC_AT(uint32_t, model, map->tiles);
    const size_t floats = metric == FLOC_GAUSSIAN ? 3 * FLOC_TILE : FLOC_TILE;
    const size_t first = starts[feature.index], end = starts[feature.index + 1];
    const float *values = FLOC_AT(float, model, map->values) + first * floats;
    const floc_vec x = floc_splat(feature.value);
    for (size_t entry = first; entry < end; entry++, values += floats) {
        float *sums = overlaps + (size_t)tiles[entry] * FLOC_TILE;
        for (size_t at = 0; at < FLOC_TILE; at += FLOC_WIDTH) {
            floc_vec overlap = floc_load(values + at);
            if (metric == FLOC_GAUSSIAN) {
                floc_vec penalty =
                    (x - overlap) * (x - overlap) * floc_load(values + FLOC_TILE + at);
                overlap = floc_load(values + 2 * FLOC_TILE + at) - penalty * effective_scans;
                overlap = floc_max(overlap, floc_splat(0.0f));
            } else {
                overlap = metric == FLOC_EUCLIDEAN ? overlap * x : floc_min(overlap, x);
            }
            floc_store(sums + at, floc_load(sums + at) + overlap);
        }
    }
}

/* `scan_term` is the scan's Σx² or Σx, and `base` is the same for the references. */
FLOC_SPECIALISED floc_vec floc_cost(floc_vec base, float scan_term, floc_vec overlap,
                                    uint32_t metric)
{
    floc_vec cost =
        metric == FLOC_GAUSSIAN ? base - overlap : (base + scan_term) - (overlap + overlap);
    if (metric == FLOC_SORENSEN)
        cost /= floc_max(base + scan_term, floc_splat(1e-30f));
    return cost;
}

/* Computes the cost of every reference in the index. Returns the scan's Σx² or Σx. */
FLOC_SPECIALISED float floc_score(const floc_model *model, const floc_map *map, const floc_job *job,
                                  float *costs, uint32_t metric)
{
    const uint32_t count = map->each_reading ? job->window->count : job->n_features;
    const size_t references = map->bases.count;
    const float effective_scans = floc_effective_scans(map->autocorrelation, job->window->scans);
    const float *bases = FLOC_AT(float, model, map->bases);
    float scan_term = 0.0f;

    floc_fill(costs, 0, 4 * references);
    for (uint32_t i = 0; i < count; i++) {
        floc_feature feature;
        if (map->each_reading)
            floc_copy(&feature, job->window->readings + i, sizeof feature);
        else
            feature = job->features[i];
        scan_term += metric == FLOC_EUCLIDEAN ? feature.value * feature.value : feature.value;
        if (feature.index < map->starts.count - 1)
            floc_add_overlaps(model, map, feature, effective_scans, costs, metric);
    }
    for (size_t at = 0; at < references; at += FLOC_WIDTH) {
        const floc_vec overlap = floc_load(costs + at);
        floc_store(costs + at, floc_cost(floc_load(bases + at), scan_term, overlap, metric));
    }
    return scan_term;
}

static inline void floc_score_tile(const floc_model *model, const floc_map *map, size_t tile,
                                   const float *scan, float scan_term, float *costs)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, map->tile_starts);
    const uint32_t *features = FLOC_AT(uint32_t, model, map->tile_features);
    const float *values = FLOC_AT(float, model, map->tile_values);
    const float *bases = FLOC_AT(float, model, map->tile_bases) + tile * FLOC_TILE;
    floc_vec overlaps[FLOC_TILE / FLOC_WIDTH];
    for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
        overlaps[i] = floc_splat(0.0f);
    for (size_t entry = starts[tile]; entry < starts[tile + 1]; entry++) {
        const floc_vec x = floc_splat(scan[features[entry]]);
        for (size_t i = 0; i < FLOC_TILE / FLOC_WIDTH; i++)
            overlaps[i] += floc_min(floc_load(values + entry * FLOC_TILE + i * FLOC_WIDTH), x);
    }
    for (size_t i = 0, at = 0; at < FLOC_TILE; i++, at += FLOC_WIDTH)
        floc_store(costs + at,
                   floc_cost(floc_load(bases + at), scan_term, overlaps[i], map->metric));
}

/* Branch and bound. The first pass scores the tiles with the lowest bounds, so that the second pass
 * can skip most of the others. */
static inline void floc_search_tiles(const floc_model *model, const floc_map *map, floc_job *job,
                                     float *lower_bounds, float scan_term)
{
    const size_t tiles = map->tile_starts.count - 1, padded = map->bases.count;
    const size_t width = map->starts.count - 1;
    floc_ranking ranking = floc_start_ranking(&map->top_k, lower_bounds + padded);
    float *scan = (float *)(void *)(ranking.keys + ranking.k), costs[FLOC_TILE];
    floc_fill(scan, 0, 4 * width);
    for (uint32_t i = 0; i < job->n_features; i++)
        if (job->features[i].index < width)
            scan[job->features[i].index] = job->features[i].value;
    for (size_t at = tiles; at < padded; at++)
        lower_bounds[at] = FLOC_NAN;

    const float promising = floc_cost_bound(lower_bounds, padded, 3), rounding = 1e-6f;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t first = 0; first < padded; first += 2 * FLOC_TILE) {
            const float bound = pass ? ranking.bound + rounding : promising;
            uint32_t bits = floc_within(lower_bounds + first, padded - first, bound);
            for (; bits; bits &= bits - 1) {
                const size_t tile = first + floc_lowest_bit(bits);
                if (lower_bounds[tile] > ranking.bound + rounding)
                    continue;
                lower_bounds[tile] = FLOC_NAN;
                floc_score_tile(model, map, tile, scan, scan_term, costs);
                floc_rank_costs(model, &map->top_k, &ranking, costs, tile * FLOC_TILE, FLOC_TILE);
            }
        }
    }
    floc_propose_ranked(model, &map->top_k, job, ranking.keys);
}

static inline void floc_run_map(const floc_model *model, const floc_map *map, floc_job *job,
                                void *work)
{
    float *costs = (float *)work;
    const float scan_term =
        map->metric == FLOC_EUCLIDEAN   ? floc_score(model, map, job, costs, FLOC_EUCLIDEAN)
        : map->metric == FLOC_MANHATTAN ? floc_score(model, map, job, costs, FLOC_MANHATTAN)
        : map->metric == FLOC_SORENSEN  ? floc_score(model, map, job, costs, FLOC_SORENSEN)
                                        : floc_score(model, map, job, costs, FLOC_GAUSSIAN);
    if (map->tile_starts.count)
        floc_search_tiles(model, map, job, costs, scan_term);
    else
        floc_run_top_k(model, &map->top_k, job, costs);
}

static inline int floc_check_tiles(floc_checker *checker, const floc_map *map)
{
    FLOC_REQUIRE(map->tile_bases.count == floc_round_up(map->top_k.count, FLOC_TILE));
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
    const int is_pruned = map->tile_starts.count > 0;
    const uint32_t indexed = is_pruned ? map->tile_starts.count - 1 : map->top_k.count;
    FLOC_REQUIRE(map->metric <= FLOC_GAUSSIAN && floc_check_top_k(checker, &map->top_k));
    FLOC_REQUIRE(floc_check_starts(checker, map->starts, map->tiles.count));
    FLOC_REQUIRE(!is_pruned || floc_check_tiles(checker, map));
    FLOC_REQUIRE(map->bases.count == floc_round_up(indexed, FLOC_TILE));
    FLOC_REQUIRE(map->values.count == map->tiles.count * floats);
    const uint64_t dense_scan = is_pruned ? 4 * (uint64_t)map->starts.count : 0;
    return floc_check_span(checker, map->bases, 4) && floc_check_span(checker, map->values, 4)
        && floc_check_indices(checker, map->tiles, map->bases.count / FLOC_TILE)
        && floc_need(&checker->needs.work, floc_top_k_work(&map->top_k, indexed) + dense_scan);
}

#endif
