/* Turns integer costs into integer weights. Arrays have whole tiles. */
#ifndef FLOC_SOFTMAX_H
#define FLOC_SOFTMAX_H

#include "../core/floc_integers.h"

#define FLOC_RANGE_BITS 14 /* a weight halves this many times over a range, and is then zero */

static inline uint32_t floc_least(const uint32_t *costs, size_t count)
{
    floc_uvec least = floc_splat_int(INT32_MAX);
    for (size_t at = 0; at < count; at += FLOC_WIDTH)
        least = floc_min_ints(least, floc_load_ints(costs + at));
    return floc_min_lane(least);
}

/* Replaces each cost by an exponential of its excess over the `least`. Returns the factor that
 * makes those sum to 8,192 × `share`. The exponential is linear between powers of two. */
static inline uint32_t floc_softmax(uint32_t *costs, size_t count, uint32_t least, uint32_t range,
                                    uint32_t share)
{
    range += !range;
    const uint32_t slope = ((uint32_t)FLOC_RANGE_BITS << 27) / range + 1;
    floc_uvec sums = {0};
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        const floc_uvec excess = floc_load_ints(costs + at) - least;
        const floc_uvec halvings = floc_min_ints(excess, floc_splat_int(range)) * slope;
        const floc_uvec weights = (8192 - (halvings >> 15 & 4095)) >> (halvings >> 27);
        floc_store_ints(costs + at, weights);
        sums += weights;
    }
    return (share << 13) / (floc_sum_lanes(sums) | 1);
}

#endif
