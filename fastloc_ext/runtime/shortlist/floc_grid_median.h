/* The weighted geometric median of the candidates, by Weiszfeld's algorithm on an integer grid.
 *
 * A float's bits are close to its logarithm, so adding and halving them multiplies and takes roots
 * to within a few percent. That is enough for weights, and is fast on a chip without an FPU. */
#ifndef FLOC_GRID_MEDIAN_H
#define FLOC_GRID_MEDIAN_H

#include "../core/floc_integers.h"
#include "floc_records.h"

#define FLOC_GRID_REACH 13000u /* steps from the heaviest candidate; keeps squares within 31 bits */
#define FLOC_GRID_MEDIAN_STEPS 2

/* First the bits of floats, then grid steps. A candidate without coordinates has weight 0. */
typedef struct {
    uint32_t axes[3][FLOC_MAX_PROPOSED], weights[FLOC_MAX_PROPOSED];
} floc_points;

FLOC_TINY uint32_t floc_float_bits(float value)
{
    uint32_t bits;
    floc_copy(&bits, &value, sizeof bits);
    return bits;
}

/* The integer nearest to the float that has these bits, or 0 if they have wrapped below zero. */
FLOC_TINY floc_uvec floc_antilog(floc_uvec bits)
{
    return floc_round(floc_from_bits(floc_max_ints(bits, floc_splat_int(0x3E000000u))));
}

static inline void floc_to_grid(uint32_t *axis, size_t count, float origin, float steps_per_metre)
{
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        const floc_vec metres = floc_from_bits(floc_load_ints(axis + at)) - origin;
        const floc_uvec steps = floc_round(metres * steps_per_metre);
        floc_store_ints(axis + at, floc_min_ints(floc_max_ints(steps, floc_splat_int(0 - FLOC_GRID_REACH)),
                                                 floc_splat_int(FLOC_GRID_REACH)));
    }
}

/* Sets `centre`, in grid steps from the points' origin. Returns the mean distance from it. */
static inline uint32_t floc_grid_median(const floc_points *points, size_t count, float total,
                                        uint32_t smoothing, int32_t centre[3])
{
    const uint32_t one = floc_float_bits(1.0f), total_bits = floc_float_bits(total);
    const uint32_t to_share = floc_float_bits(65536.0f) - total_bits;
    const uint32_t nearest = floc_float_bits((float)smoothing) / 2;
    floc_uvec distances = {0};
    centre[0] = centre[1] = centre[2] = 0;
    for (int step = 0; step <= FLOC_GRID_MEDIAN_STEPS; step++) {
        floc_uvec sums[3] = {floc_splat_int(0), floc_splat_int(0), floc_splat_int(0)}, factors = {0};
        for (size_t at = 0; at < count; at += FLOC_WIDTH) {
            const floc_uvec x = floc_load_ints(points->axes[0] + at);
            const floc_uvec y = floc_load_ints(points->axes[1] + at);
            const floc_uvec z = floc_load_ints(points->axes[2] + at);
            floc_uvec factor = floc_load_ints(points->weights + at) + to_share;
            if (step > 0) { /* the first step finds the mean */
                const floc_uvec dx = x - (uint32_t)centre[0], dy = y - (uint32_t)centre[1];
                const floc_uvec dz = z - (uint32_t)centre[2];
                const floc_uvec squares = dx * dx + dy * dy + dz * dz + smoothing;
                const floc_uvec distance = floc_bits_of(floc_to_floats(squares)) / 2;
                if (step == FLOC_GRID_MEDIAN_STEPS)
                    distances += floc_antilog(factor + distance - one / 2 - (10u << 23));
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
    return floc_sum_lanes(distances) >> 6;
}

#endif
