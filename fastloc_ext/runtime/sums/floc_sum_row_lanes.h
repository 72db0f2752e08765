/* Adds up shallow trees for many rows, with one row in each lane. The bins are stored column by
 * column, `stride` bytes apart, and with FLOC_FLIP. */
#ifndef FLOC_SUM_ROW_LANES_H
#define FLOC_SUM_ROW_LANES_H

#include "floc_sum_lanes.h"

#define FLOC_LANE_VECTORS 4
#define FLOC_LANE_TREES 8 /* their leaf values are added in one pass over the scores */

/* Writes one tree's leaves for `vectors` × FLOC_BYTE_LANES rows. */
FLOC_SPECIALISED void floc_run_row_lanes(floc_splits splits, const uint8_t *bins, size_t stride,
                                         uint8_t *out, size_t vectors)
{
    floc_lanes leaves[FLOC_LANE_VECTORS] = {{0}}, to = {0};
    for (const uint8_t *split = splits.first; splits.count--;
         split += FLOC_SPLIT_BYTES * splits.trees) {
        const uint8_t *column = bins + floc_split_column(splits, split) * stride;
        const floc_lanes threshold = floc_splat_lanes(split[FLOC_SPLIT_THRESHOLD * splits.trees]);
        const floc_lanes from = floc_splat_lanes(split[FLOC_SPLIT_LEAF * splits.trees]);
        to += 1;
        FLOC_UNROLLED
        for (size_t at = 0; at < vectors; at++)
            leaves[at] = floc_apply_split(
                leaves[at], floc_load_lanes(column + at * FLOC_BYTE_LANES), threshold, from, to);
    }
    FLOC_UNROLLED
    for (size_t at = 0; at < vectors; at++)
        floc_store_lanes(out + at * FLOC_BYTE_LANES, leaves[at]);
}

typedef uint8_t floc_lane_leaves[FLOC_LANE_VECTORS * FLOC_BYTE_LANES];

FLOC_SPECIALISED void floc_add_leaves(const double *values, const uint32_t *first_leaves,
                                      floc_lane_leaves *leaves, size_t trees, size_t rows,
                                      double *scores)
{
    const double *tables[FLOC_LANE_TREES];
    for (size_t tree = 0; tree < trees; tree++)
        tables[tree] = values + first_leaves[tree];
    for (size_t row = 0; row < rows; row++) {
        double total = scores[row];
        FLOC_UNROLLED
        for (size_t tree = 0; tree < trees; tree++)
            total += tables[tree][leaves[tree][row]];
        ((volatile double *)scores)[row] = total; /* prevents slow vectorisation */
    }
}

/* Adds the trees from `first` to `end` to `width` scores. */
static inline void floc_add_in_lanes(const floc_model *model, const floc_tree_sum *sum,
                                     size_t first, size_t end, const uint8_t *bins, size_t stride,
                                     size_t rows, double *scores)
{
    const uint32_t *first_leaves = FLOC_AT(uint32_t, model, sum->first_leaves);
    const size_t all_leaves = first_leaves[sum->first_leaves.count - 1];
    floc_lane_leaves leaves[FLOC_LANE_TREES] __attribute__((aligned(64)));
    for (size_t row = 0, count; row < rows; row += count) {
        const size_t left = (rows - row + FLOC_BYTE_LANES - 1) / FLOC_BYTE_LANES;
        const size_t vectors = left >= FLOC_LANE_VECTORS ? FLOC_LANE_VECTORS : left >= 2 ? 2 : 1;
        count = rows - row < vectors * FLOC_BYTE_LANES ? rows - row : vectors * FLOC_BYTE_LANES;
        for (size_t start = first, trees; start < end; start += trees) {
            trees = end - start >= FLOC_LANE_TREES ? FLOC_LANE_TREES : 1;
            for (size_t tree = start; tree < start + trees; tree++) {
                floc_splits splits = floc_splits_of(model, sum, tree);
                splits.count = first_leaves[tree + 1] - first_leaves[tree] - 1; /* no padding */
                if (vectors == FLOC_LANE_VECTORS)
                    floc_run_row_lanes(splits, bins + row, stride, leaves[tree - start],
                                       FLOC_LANE_VECTORS);
                else if (vectors == 2)
                    floc_run_row_lanes(splits, bins + row, stride, leaves[tree - start], 2);
                else
                    floc_run_row_lanes(splits, bins + row, stride, leaves[tree - start], 1);
            }
            for (size_t score = 0; score < sum->width; score++) {
                const double *values = FLOC_AT(double, model, sum->values) + score * all_leaves;
                double *totals = scores + score * rows + row;
                if (trees == 1)
                    floc_add_leaves(values, first_leaves + start, leaves, 1, count, totals);
                else
                    floc_add_leaves(values, first_leaves + start, leaves, FLOC_LANE_TREES, count,
                                    totals);
            }
        }
    }
}

#endif
