/* Bins one dense row in which most features stand for "nothing here", as in a Wi-Fi scan.
 *
 * That background is a value below all of a feature's thresholds, or one above them all, or
 * missing. The first features show which. Its bins are copied, and only the other features are
 * searched. */
#ifndef FLOC_SUM_SPARSE_H
#define FLOC_SUM_SPARSE_H

#include "floc_sum_bins.h"

#define FLOC_SPARSE_BLOCK 32 /* features */

typedef double floc_doubles __attribute__((vector_size(8 * FLOC_WIDTH)));

/* One bit for each feature of a block, set unless it is sure to be background. */
FLOC_SPECIALISED uint32_t floc_foreground(const floc_tree_sum *sum, const float *ranges,
                                          floc_rows row, size_t first, int background)
{
    const uint32_t all_lanes = (1u << FLOC_WIDTH) - 1;
    const size_t features = sum->ranges.count / 2;
    uint32_t bits = 0;
    FLOC_UNROLLED
    for (size_t lane = 0; lane < FLOC_SPARSE_BLOCK; lane += FLOC_WIDTH) {
        const size_t at = first + lane;
        floc_doubles doubles;
        floc_vec cells;
        if (row.is_double) {
            floc_copy(&doubles, (const double *)row.cells + at, sizeof doubles);
            cells = __builtin_convertvector(doubles, floc_vec);
        } else {
            cells = floc_load((const float *)row.cells + at);
        }
        if (background == FLOC_BELOW)
            bits |= (floc_mask_le(cells, floc_load(ranges + at)) ^ all_lanes) << lane;
        else if (background == FLOC_ABOVE)
            bits |= (floc_mask_le(floc_load(ranges + features + at), cells) ^ all_lanes) << lane;
        else
            bits |= (floc_mask_le(cells, cells)
                     & ~(floc_mask_le(floc_splat(sum->sure_low), cells)
                         & floc_mask_le(cells, floc_splat(sum->sure_high))))
                 << lane;
    }
    return bits;
}

/* Bins the threshold columns. Returns 0 if the row is not sparse. */
static inline int floc_bin_sparse_row(const floc_model *model, const floc_tree_sum *sum,
                                      floc_rows row, uint8_t *bins)
{
    const size_t features = sum->ranges.count / 2, columns = sum->bin_mapper.columns.count;
    const float *ranges = FLOC_AT(float, model, sum->ranges);
    const uint32_t *firsts = FLOC_AT(uint32_t, model, sum->bin_mapper.first_columns);
    if (features < FLOC_SPARSE_BLOCK)
        return 0;
    int background = 0;
    uint32_t fewest = FLOC_SPARSE_BLOCK;
    for (int each = 0; each < FLOC_BACKGROUNDS; each++) {
        const uint32_t count = floc_popcount(floc_foreground(sum, ranges, row, 0, each));
        background = count < fewest ? each : background;
        fewest = count < fewest ? count : fewest;
    }
    if (2 * fewest > FLOC_SPARSE_BLOCK)
        return 0;
    const floc_binner binner = floc_binner_of(model, sum);
    floc_copy(bins, FLOC_AT(uint8_t, model, sum->background_bins) + background * columns, columns);
    for (size_t block = 0; block < features; block += FLOC_SPARSE_BLOCK) {
        const size_t first =
            block + FLOC_SPARSE_BLOCK < features ? block : features - FLOC_SPARSE_BLOCK;
        for (uint32_t bits = floc_foreground(sum, ranges, row, first, background); bits;
             bits &= bits - 1) {
            const size_t feature = first + floc_lowest_bit(bits);
            floc_bin_feature(&binner, firsts + feature, floc_cell(row, feature), bins, 1);
        }
    }
    return 1;
}

#endif
