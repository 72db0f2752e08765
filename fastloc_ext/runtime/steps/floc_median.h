/* The weighted geometric median of the candidates, by Weiszfeld's algorithm from their mean.
 *
 * Outliers barely move it. Distances are smoothed, so the result stays near the mean when the
 * candidates are close together. Sums run in the same order on every target. */
#ifndef FLOC_MEDIAN_H
#define FLOC_MEDIAN_H

#include "../core/floc_job.h"

#define FLOC_MEDIAN_STEPS 4
#define FLOC_SMOOTHING 1.0f /* square metres */

/* A tile of candidates. A candidate without coordinates has weight 0. */
typedef struct {
    float x[FLOC_TILE], y[FLOC_TILE], z[FLOC_TILE], weight[FLOC_TILE];
} floc_point_tile;

static inline floc_vec floc_sqrt_lanes(floc_vec squares)
{
    float lanes[FLOC_WIDTH];
    floc_store(lanes, squares);
    for (size_t lane = 0; lane < FLOC_WIDTH; lane++)
        lanes[lane] = floc_sqrt(lanes[lane]);
    return floc_load(lanes);
}

static inline uint64_t floc_median_work(uint32_t candidates)
{
    return (uint64_t)floc_round_up(candidates, FLOC_TILE) / FLOC_TILE * sizeof(floc_point_tile);
}

/* Returns the weight of the candidates that have coordinates. */
static inline float floc_gather_points(const floc_job *job, floc_point_tile *tiles)
{
    float with_position = 0.0f;
    for (size_t tile = 0; tile * FLOC_TILE < job->n_decided; tile++)
        floc_fill(tiles + tile, 0, sizeof *tiles);
    for (uint32_t i = 0; i < job->n_decided; i++) {
        const floc_candidate *candidate = job->candidates + i;
        floc_point_tile *tile = tiles + i / FLOC_TILE;
        if (candidate->place.x != candidate->place.x)
            continue;
        tile->x[i % FLOC_TILE] = candidate->place.x;
        tile->y[i % FLOC_TILE] = candidate->place.y;
        tile->z[i % FLOC_TILE] = candidate->place.z;
        with_position += tile->weight[i % FLOC_TILE] = candidate->weight;
    }
    return with_position;
}

/* Moves `centre` to the weighted mean. With `by_distance`, each weight is first divided by the
 * smoothed distance. Returns the weighted sum of squared distances from the old centre. */
static inline float floc_weiszfeld_step(const floc_point_tile *tiles, size_t count, int by_distance,
                                        floc_place *centre)
{
    enum { X, Y, Z, FACTOR, SQUARES, SUMS };
    float sums[SUMS][FLOC_TILE] = {{0.0f}}, totals[SUMS];
    const floc_place from = *centre;
    for (size_t first = 0; first < count; first += FLOC_TILE, tiles++) {
        for (size_t at = 0; at < FLOC_TILE; at += FLOC_WIDTH) {
            const floc_vec x = floc_load(tiles->x + at) - from.x;
            const floc_vec y = floc_load(tiles->y + at) - from.y;
            const floc_vec z = floc_load(tiles->z + at) - from.z;
            const floc_vec weight = floc_load(tiles->weight + at);
            const floc_vec square = x * x + y * y + z * z;
            floc_vec factor = weight;
            if (by_distance)
                factor /= floc_sqrt_lanes(square + FLOC_SMOOTHING);
            const floc_vec terms[SUMS] = {factor * x, factor * y, factor * z, factor,
                                          weight * square};
            for (size_t sum = 0; sum < SUMS; sum++)
                floc_store(sums[sum] + at, floc_load(sums[sum] + at) + terms[sum]);
        }
    }
    for (size_t sum = 0; sum < SUMS; sum++)
        totals[sum] = floc_sum_tile(sums[sum]);
    centre->x += totals[X] / totals[FACTOR];
    centre->y += totals[Y] / totals[FACTOR];
    centre->z += totals[Z] / totals[FACTOR];
    return totals[SQUARES];
}

/* Sets the coordinates of `place` and the job's spread, if candidates with coordinates have at
 * least half of the weight. */
static inline void floc_find_median(floc_job *job, float total, floc_place *place, void *work)
{
    floc_point_tile *tiles = (floc_point_tile *)work;
    const float with_position = floc_gather_points(job, tiles);
    float squares = 0.0f;
    if (!(with_position > 0.0f && with_position + with_position >= total))
        return;
    place->x = 0.0f;
    for (int step = 0; step <= FLOC_MEDIAN_STEPS; step++)
        squares = floc_weiszfeld_step(tiles, job->n_decided, step > 0, place);
    job->evidence[FLOC_SPREAD] = floc_sqrt(squares / with_position);
}

#endif
