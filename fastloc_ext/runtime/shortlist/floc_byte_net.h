/* The int8 net: one ReLU layer, a head that shortlists regions, and a head that scores cells. */
#ifndef FLOC_BYTE_NET_H
#define FLOC_BYTE_NET_H

#include "floc_packed_scan.h"

static inline void floc_hidden_layer(const floc_model *model, const floc_byte_net *net,
                                     const floc_packed_scan *scan, uint32_t *hidden)
{
    const size_t units = net->scales.count;
    const uint32_t *biases = FLOC_AT(uint32_t, model, net->biases);
    biases += net->biases.count > units ? scan->sector * units : 0;
    for (size_t unit = 0; unit < units; unit += FLOC_WIDTH) {
        const uint32_t *weights = FLOC_AT(uint32_t, model, net->weights) + unit;
        floc_uvec sums = floc_load_ints(biases + unit);
        for (size_t group = 0; group < scan->groups; group++)
            sums = floc_add_dot(sums, floc_splat_int(scan->features[group]),
                                floc_load_ints(weights + scan->numbers[group] * units));
        sums = floc_max_ints(sums, floc_splat_int(0));
        sums *= floc_load_ints(FLOC_AT(uint32_t, model, net->scales) + unit);
        floc_store_bytes((uint8_t *)hidden + unit, floc_min_ints(sums >> 16, floc_splat_int(127)));
    }
}

/* Writes the costs of one tile of a head's outputs. */
static inline void floc_head_costs(const floc_model *model, const floc_head *head, size_t tile,
                                   const uint32_t *hidden, size_t units, uint32_t *costs)
{
    const size_t rows = units / FLOC_GROUP;
    for (size_t lane = 0; lane < FLOC_TILE; lane += FLOC_WIDTH) {
        const uint32_t *weights = FLOC_AT(uint32_t, model, head->weights);
        weights += tile * rows * FLOC_TILE + lane;
        /* Two sums, so that each product need not wait for the one before. */
        floc_uvec even = floc_load_ints(FLOC_AT(uint32_t, model, head->biases) + tile * FLOC_TILE
                                        + lane);
        floc_uvec odd = {0};
        for (size_t row = 0; row < rows; row += 2, weights += 2 * FLOC_TILE) {
            even = floc_add_dot(even, floc_splat_int(hidden[row]), floc_load_ints(weights));
            odd = floc_add_dot(odd, floc_splat_int(hidden[row + 1]),
                               floc_load_ints(weights + FLOC_TILE));
        }
        floc_store_ints(costs + lane, even + odd);
    }
}

/* Lists the regions that are within the head's range of the best, best first. Returns their count.
 * `keys` is work memory, with an entry for each of the head's outputs. */
static inline uint32_t floc_shortlist_regions(const floc_model *model, const floc_shortlist *step,
                                              const uint32_t *hidden, uint32_t *keys,
                                              uint32_t *listed)
{
    const floc_head *head = &step->net.regions;
    const uint32_t outputs = head->biases.count, sign = 0x80000000u;
    /* A key has a region's number in its low 12 bits, and an eighth of its cost above them. */
    for (uint32_t first = 0; first < outputs; first += FLOC_TILE) {
        floc_head_costs(model, head, first / FLOC_TILE, hidden, step->net.scales.count,
                        keys + first);
        for (uint32_t at = first; at < first + FLOC_TILE; at += FLOC_WIDTH) {
            const floc_uvec numbers = first + floc_load_ints(floc_lane_numbers + at - first);
            floc_store_ints(keys + at, floc_load_ints(keys + at) >> 3 << 12 | numbers);
        }
    }
    uint32_t count = 0, best = 0;
    /* After subtracting `from`, the keys already taken wrap round to become the largest. */
    for (uint32_t from = 0; count < step->max_regions; count++) {
        floc_uvec least = floc_splat_int(sign - 1);
        for (uint32_t at = 0; at < outputs; at += FLOC_WIDTH)
            least = floc_min_ints(least, floc_load_ints(keys + at) - from);
        const uint32_t key = floc_min_lane(least) + from, region = key % FLOC_MAX_REGIONS;
        best = count ? best : key;
        if (region >= step->regions.count || (key - best) >> 9 > head->range)
            break;
        listed[count] = region;
        from = key + 1 - sign;
    }
    return count;
}

#endif
