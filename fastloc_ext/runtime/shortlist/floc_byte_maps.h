/* The two radio maps that rescore a region: mean levels of its cells, and its fingerprints. */
#ifndef FLOC_BYTE_MAPS_H
#define FLOC_BYTE_MAPS_H

#include "floc_packed_scan.h"

#define FLOC_DISTANCE_ONE 65536u /* the Sørensen distance of scans that share no AP */
#define FLOC_OFFSET_SHARE 3686u  /* of 4,096: an offset keeps a tenth of its cost */

/* Finds the row of each of the scan's groups in this region's tiles. */
static inline void floc_find_rows(const floc_model *model, const floc_shortlist *step,
                                  uint32_t region, const floc_packed_scan *scan)
{
    const uint8_t *numbers = FLOC_AT(uint8_t, model, step->row_numbers);
    numbers += (size_t)region * step->groups;
    for (size_t group = 0; group < scan->groups; group++)
        scan->offsets[group] = numbers[scan->numbers[group]] * (uint32_t)FLOC_TILE;
}

/* The cost of each cell: the sum of squared differences from its mean levels, over the APs heard.
 * Each difference is limited to the level's tolerance. If it is cheaper, the cell instead pays
 * `offset_cost` to have the mean difference removed, as the offset of another device. Only
 * the APs that the cell hears count towards that offset. */
static inline void floc_map_costs(const floc_shortlist *step, const floc_packed_scan *scan,
                                  const uint32_t *tile, uint32_t *costs)
{
    const uint32_t offset_factor = FLOC_OFFSET_SHARE / scan->heard;
    for (size_t lane = 0; lane < FLOC_TILE; lane += FLOC_WIDTH) {
        floc_uvec squares = {0}, products = {0}, sum = {0};
        for (size_t group = 0; group < scan->groups; group++) {
            const floc_uvec levels = floc_splat_int(scan->levels[group]);
            floc_uvec means = floc_load_ints(tile + scan->offsets[group] + lane);
            const floc_uvec is_mapped = floc_min_bytes(means, floc_splat_int(FLOC_BYTE_ONES));
            means = floc_max_bytes(means, floc_splat_int(scan->lows[group]));
            means = floc_min_bytes(means, floc_splat_int(scan->highs[group]));
            squares = floc_add_dot(squares, means, means);
            products = floc_add_dot(products, levels, means);
            sum = floc_add_bytes(sum, levels ^ ((levels ^ means) & ((is_mapped << 8) - is_mapped)));
        }
        const floc_uvec offset = floc_max_ints(sum - scan->level_sum, scan->level_sum - sum);
        const floc_uvec saving = (offset * offset_factor >> 6) * offset >> 6;
        const floc_uvec cost = scan->level_squares + squares - 2 * products;
        floc_store_ints(costs + lane,
                        cost - floc_max_ints(saving - step->offset_cost, floc_splat_int(0)));
    }
}

/* The Sørensen distance to each fingerprint: 1 - 2 × sum of min(a, b) / (sum of a + sum of b). */
static inline void floc_fingerprint_costs(const floc_packed_scan *scan, const uint32_t *tile,
                                          const uint32_t *totals, uint32_t *costs)
{
    for (size_t lane = 0; lane < FLOC_TILE; lane += FLOC_WIDTH) {
        floc_uvec shared = {0};
        for (size_t group = 0; group < scan->groups; group++) {
            const floc_uvec least = floc_min_bytes(floc_load_ints(tile + scan->offsets[group] + lane),
                                                   floc_splat_int(scan->features[group]));
            shared = floc_add_bytes(shared, least);
        }
        const floc_uvec total = floc_load_ints(totals + lane) + (scan->feature_sum + 1);
        const floc_vec share = floc_to_floats(shared) / floc_to_floats(total);
        const floc_uvec cost = FLOC_DISTANCE_ONE - floc_round(share * (2.0f * FLOC_DISTANCE_ONE));
        floc_store_ints(costs + lane, cost + (total & FLOC_PADDING));
    }
}

#endif
