/* Turns the three members' costs into one weight for each cell and fingerprint. */
#ifndef FLOC_MIXTURE_H
#define FLOC_MIXTURE_H

#include "floc_byte_maps.h"

#define FLOC_RANGE_BITS 14     /* a weight halves this many times over a range, and is then zero */
#define FLOC_BEST_WEIGHT 8192u /* of the lowest cost, before a member's weights are scaled */
#define FLOC_SHARE_ONE 4096u   /* the mean map's share */
#define FLOC_MAX_SHARE (1u << 17)
#define FLOC_MIN_DISTANCE 256u /* added to the lowest, so that an exact match has a finite share */

/* The listed regions' costs, which become weights. Each array has whole tiles. */
typedef struct {
    uint32_t *net, *map;
    uint32_t *fingerprints; /* they follow the map's */
    floc_span *places;      /* for each tile of `map` and `fingerprints` */
    size_t n_cells, n_fingerprints;
} floc_scores;

static inline uint32_t floc_least(const uint32_t *costs, size_t count)
{
    floc_uvec least = floc_splat_int(INT32_MAX);
    for (size_t at = 0; at < count; at += FLOC_WIDTH)
        least = floc_min_ints(least, floc_load_ints(costs + at));
    return floc_min_lane(least);
}

/* Replaces each cost by a weight that falls exponentially with its excess over the `least`. Between
 * powers of two it is linear. Returns the factor that scales the weights' sum to the `share`. */
static inline uint32_t floc_softmax(uint32_t *costs, size_t count, uint32_t least, uint32_t range,
                                    uint32_t share)
{
    range += !range;
    const uint32_t slope = ((uint32_t)FLOC_RANGE_BITS << 27) / range + 1;
    floc_uvec sums = {0};
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        const floc_uvec excess = floc_load_ints(costs + at) - least;
        const floc_uvec halvings = floc_min_ints(excess, floc_splat_int(range)) * slope; /* 5.27 */
        const floc_uvec weights = (FLOC_BEST_WEIGHT - (halvings >> 15 & 4095)) >> (halvings >> 27);
        floc_store_ints(costs + at, weights);
        sums += weights;
    }
    return share * FLOC_BEST_WEIGHT / (floc_sum_lanes(sums) | 1);
}

/* The map's range grows with about the 3/4 power of the APs heard, since their errors are not
 * independent. */
static inline uint32_t floc_map_range(const floc_shortlist *step, uint32_t heard)
{
    const uint32_t logarithm = floc_float_bits((float)heard) - floc_float_bits(1.0f);
    const floc_uvec range = floc_splat_int(floc_float_bits(step->map_range) + logarithm / 4 * 3);
    return floc_min_lane(floc_antilog(range));
}

/* The map ignores the APs that a scan missed, and the net does not. So a cell that the net finds
 * implausible also pays for that in the map. */
static inline void floc_add_prior(const floc_shortlist *step, const floc_scores *scores,
                                  uint32_t net_least, uint32_t map_range)
{
    const uint32_t factor = map_range * step->prior >> 12, free = net_least + step->plausible;
    const floc_uvec most = floc_splat_int(step->net.cells.range);
    for (size_t at = 0; at < scores->n_cells; at += FLOC_WIDTH) {
        floc_uvec excess = floc_min_ints(floc_load_ints(scores->net + at) - free, most);
        excess = floc_max_ints(excess, floc_splat_int(0)) * factor >> 12;
        floc_store_ints(scores->map + at, floc_load_ints(scores->map + at) + excess);
    }
}

/* Leaves the cells' weights in `scores->map`, and returns the largest. */
static inline uint32_t floc_weigh_cells(const floc_shortlist *step, const floc_scores *scores,
                                        uint32_t heard)
{
    const size_t count = scores->n_cells;
    const uint32_t *net = scores->map;
    uint32_t range = floc_map_range(step, heard), net_factor = 0;
    if (step->net.cells.biases.count) {
        net = scores->net;
        const uint32_t least = floc_least(net, count);
        floc_add_prior(step, scores, least, range);
        net_factor = floc_softmax(scores->net, count, least, step->net.cells.range, step->net_share);
    }
    const uint32_t least = floc_least(scores->map, count), per_ap = least / heard;
    range += range * (per_ap * step->map_widening >> 4) >> 8; /* a poor match is less certain */
    const uint32_t map_factor = floc_softmax(scores->map, count, least, range, FLOC_SHARE_ONE);

    floc_uvec negated = {0};
    for (size_t at = 0; at < count; at += FLOC_WIDTH) {
        const floc_uvec weights =
            floc_load_ints(scores->map + at) * map_factor + floc_load_ints(net + at) * net_factor;
        floc_store_ints(scores->map + at, weights);
        negated = floc_min_ints(negated, 0 - weights);
    }
    return 0 - floc_min_lane(negated);
}

/* Turns the fingerprints' distances into weights, and returns the largest. */
static inline uint32_t floc_weigh_fingerprints(const floc_shortlist *step,
                                               const floc_scores *scores)
{
    const size_t count = scores->n_fingerprints;
    if (!count)
        return 0;
    const uint32_t least = floc_least(scores->fingerprints, count);
    const uint32_t distance = least % (2 * FLOC_DISTANCE_ONE) + FLOC_MIN_DISTANCE;
    const uint32_t share = step->fingerprint_share / distance;
    const uint32_t factor =
        floc_softmax(scores->fingerprints, count, least, distance * step->fingerprint_range >> 8,
                     share < FLOC_MAX_SHARE ? share : FLOC_MAX_SHARE);
    for (size_t at = 0; at < count; at += FLOC_WIDTH)
        floc_store_ints(scores->fingerprints + at,
                        floc_load_ints(scores->fingerprints + at) * factor);
    return FLOC_BEST_WEIGHT * factor;
}

#endif
