/* The weighted geometric median of the candidates, by Weiszfeld's algorithm on an integer grid.
 *
 * Distances are smoothed, so the result stays near the mean when the candidates are close together.
 * Weights are multiplied and divided by adding and subtracting their bits: see floc_antilog. */
#ifndef FLOC_GRID_MEDIAN_H
#define FLOC_GRID_MEDIAN_H

#include "floc_shortlist_record.h"

#define FLOC_GRID_REACH 13000u   /* steps from the origin; squared distances then fit 31 bits */
#define FLOC_GRID_SMOOTHING 256u /* square steps */
#define FLOC_GRID_MEDIAN_STEPS 2

/* The bits of floats. The axes then become grid steps. A point of weight 0 is ignored. */
typedef struct {
    uint32_t axes[3][FLOC_MAX_PROPOSED], weights[FLOC_MAX_PROPOSED];
} floc_points;

/* The grid is a power of two. So one addition moves a coordinate to where floats are a step apart. */
static inline void floc_to_grid(uint32_t *axis, size_t count, float origin, float grid)
{
    const float shift = FLOC_ROUNDER * grid - origin;
    const uint32_t zero = floc_float_bits(origin + shift);
    const floc_uvec most = floc_splat_int(FLOC_GRID_REACH);
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        const floc_vec shifted = floc_from_bits(floc_load_ints(axis + at)) + shift;
        const floc_uvec steps = floc_bits_of(shifted) - zero;
        floc_store_ints(axis + at, floc_min_ints(floc_max_ints(steps, 0 - most), most));
    }
}

/* Finds `centre`, in grid steps. Returns the points' mean distance from it. */
static inline uint32_t floc_grid_median(const floc_points *points, size_t count, float total,
                                        int32_t centre[3])
{
    const uint32_t to_share = floc_float_bits(65536.0f) - floc_float_bits(total);
    const uint32_t nearest = floc_float_bits((float)FLOC_GRID_SMOOTHING) / 2;
    const uint32_t to_64ths = floc_float_bits(1048576.0f) / 2; /* from a share times a distance */
    floc_uvec distances = {0};
    centre[0] = centre[1] = centre[2] = 0;
    for (int step = 0; step <= FLOC_GRID_MEDIAN_STEPS; step++) {
        floc_uvec factors = {0}, sums[3] = {factors, factors, factors};
        for (size_t at = 0; at < count; at += FLOC_WIDTH) {
            const floc_uvec x = floc_load_ints(points->axes[0] + at);
            const floc_uvec y = floc_load_ints(points->axes[1] + at);
            const floc_uvec z = floc_load_ints(points->axes[2] + at);
            floc_uvec factor = floc_load_ints(points->weights + at) + to_share;
            if (step > 0) { /* the first step finds the mean */
                const floc_uvec dx = x - (uint32_t)centre[0], dy = y - (uint32_t)centre[1];
                const floc_uvec dz = z - (uint32_t)centre[2];
                const floc_uvec squares = dx * dx + dy * dy + dz * dz + FLOC_GRID_SMOOTHING;
                const floc_uvec distance = floc_bits_of(floc_to_floats(squares)) / 2;
                if (step == FLOC_GRID_MEDIAN_STEPS)
                    distances += floc_antilog(factor + distance - to_64ths);
                factor += nearest - distance;
            }
            factor = floc_antilog(factor);
            sums[0] += factor * x, sums[1] += factor * y, sums[2] += factor * z;
            factors += factor;
        }
        const int32_t divisor = (int32_t)(floc_sum_lanes(factors) % (1u << 30) | 1);
        for (size_t axis = 0; axis < 3; axis++)
            centre[axis] = (int32_t)floc_sum_lanes(sums[axis]) / divisor;
    }
    return floc_sum_lanes(distances) / 64;
}

/* Sets the coordinates of `place` and the job's spread, if candidates with coordinates have at
 * least half of the `total` weight. `grid` is in metres. */
static inline void floc_place_at_median(floc_job *job, float total, float grid, floc_points *points,
                                        floc_place *place)
{
    const size_t count = job->n_decided;
    const floc_candidate *candidates = job->candidates;
    uint32_t heaviest = 0; /* its weight's high bits, then its number */
    float unplaced = 0.0f;
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        floc_store_ints(points->weights + at, floc_splat_int(0));
        for (size_t axis = 0; axis < 3; axis++)
            floc_store_ints(points->axes[axis] + at, floc_splat_int(0));
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t x = floc_float_bits(candidates[i].place.x);
        if (x << 1 > 0xFF000000u) { /* NaN */
            unplaced += candidates[i].weight;
            continue;
        }
        points->axes[0][i] = x;
        points->axes[1][i] = floc_float_bits(candidates[i].place.y);
        points->axes[2][i] = floc_float_bits(candidates[i].place.z);
        points->weights[i] = floc_float_bits(candidates[i].weight);
        const uint32_t key = points->weights[i] / FLOC_MAX_PROPOSED * FLOC_MAX_PROPOSED + i;
        heaviest = key > heaviest ? key : heaviest;
    }
    if (unplaced + unplaced > total)
        return;

    const floc_place *origin = &candidates[heaviest % FLOC_MAX_PROPOSED].place;
    const float from[3] = {origin->x, origin->y, origin->z};
    int32_t centre[3];
    for (size_t axis = 0; axis < 3; axis++)
        floc_to_grid(points->axes[axis], count, from[axis], grid);
    const uint32_t spread = floc_grid_median(points, count, total - unplaced, centre);
    place->x = from[0] + (float)centre[0] * grid;
    place->y = from[1] + (float)centre[1] * grid;
    place->z = from[2] + (float)centre[2] * grid;
    job->evidence[FLOC_SPREAD] = (float)spread * grid;
}

#endif
