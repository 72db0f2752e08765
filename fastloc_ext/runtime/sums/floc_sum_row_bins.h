/* Bins dense rows column by column, for floc_sum_row_lanes.h.
 *
 * The search runs on floats, a vector at a time, and reads its thresholds with permutes. Rounding
 * keeps the order of two numbers unless it makes them equal, so only a value that meets its own
 * float as a threshold is searched again, as a double. */
#ifndef FLOC_SUM_ROW_BINS_H
#define FLOC_SUM_ROW_BINS_H

#include "floc_sum_bins.h"
#include "floc_sum_transpose.h"

/* table[index], in a table whose size is a power of two. It may read a whole vector. */
FLOC_SPECIALISED floc_vec floc_look_up(const float *table, floc_uvec index, size_t size)
{
#if FLOC_WIDTH == 16
    __m512 found[4];
    if (size == 1)
        return floc_splat(*table);
    if (size <= 16)
        return _mm512_permutexvar_ps((__m512i)index, floc_load(table));
    FLOC_UNROLLED
    for (size_t at = 0; at < size / 32; at++)
        found[at] = _mm512_permutex2var_ps(floc_load(table + 32 * at), (__m512i)index,
                                           floc_load(table + 32 * at + 16));
    FLOC_UNROLLED
    for (size_t bit = 32; bit < size; bit *= 2) {
        const __mmask16 is_set =
            _mm512_test_epi32_mask((__m512i)index, _mm512_set1_epi32((int)bit));
        FLOC_UNROLLED
        for (size_t at = 0; at < size / bit / 2; at++)
            found[at] = _mm512_mask_mov_ps(found[2 * at], is_set, found[2 * at + 1]);
    }
    return found[0];
#elif FLOC_WIDTH == 8
    __m256 found[4];
    if (size == 1)
        return floc_splat(*table);
    if (size <= 8)
        return _mm256_permutevar8x32_ps(floc_load(table), (__m256i)index);
    if (size > 32)
        return _mm256_i32gather_ps(table, (__m256i)index, 4);
    FLOC_UNROLLED
    for (size_t at = 0; at < size / 8; at++)
        found[at] = _mm256_permutevar8x32_ps(floc_load(table + 8 * at), (__m256i)index);
    if (size == 32) {
        found[0] = _mm256_blendv_ps(found[0], found[2], (__m256)(index << 27));
        found[1] = _mm256_blendv_ps(found[1], found[3], (__m256)(index << 27));
    }
    return _mm256_blendv_ps(found[0], found[1], (__m256)(index << 28));
#else
    const floc_vec found = {table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
    return size == 1 ? floc_splat(*table) : found;
#endif
}

/* Returns the bins. Sets a byte of `unsure` where the value equals a threshold. */
static inline floc_uvec floc_search_lanes(const float *tree, size_t size,
                                          const floc_lane_cells *cells, uint32_t nan_bin,
                                          floc_uvec *unsure)
{
    const floc_uvec zero = {0};
    floc_uvec bins[4] = {zero, zero, zero, zero}, ties[4] = {zero, zero, zero, zero}, all = zero;
    FLOC_UNROLLED
    for (size_t level = 1; level < 256; level *= 2) {
        if (level >= size)
            break;
        FLOC_UNROLLED
        for (size_t at = 0; at < 4; at++) {
            const floc_vec threshold = floc_look_up(tree + level, bins[at], level);
            bins[at] += bins[at] - (floc_uvec)(threshold < cells->of[at]);
            ties[at] |= (floc_uvec)(threshold == cells->of[at]);
        }
    }
    *unsure = zero;
    FLOC_UNROLLED
    for (uint32_t at = 0; at < 4; at++) {
        all |= (bins[at] | ((floc_uvec)(cells->of[at] != cells->of[at]) & nan_bin)) << 8 * at;
        *unsure |= ties[at] & 1u << 8 * at;
    }
    return all;
}

static inline int floc_any_lane(floc_uvec lanes)
{
    const floc_vec nan_or_zero = (floc_vec)(lanes != 0);
    return floc_mask_le(nan_or_zero, nan_or_zero) != (1u << FLOC_WIDTH) - 1;
}

/* Gives NaN's bin to the values in the missing range, and marks those that may just be outside. */
static inline floc_uvec floc_bin_missing(const floc_tree_sum *sum, const floc_lane_cells *cells,
                                         uint32_t nan_bin, floc_uvec bins, floc_uvec *unsure)
{
    const float low = (float)sum->missing_low, high = (float)sum->missing_high;
    FLOC_UNROLLED
    for (uint32_t at = 0; at < 4; at++) {
        const floc_vec cell = cells->of[at];
        const floc_uvec within = (floc_uvec)((cell >= low) & (cell <= high)) & 255u << 8 * at;
        const floc_uvec sure =
            (floc_uvec)((cell >= sum->sure_low) & (cell <= sum->sure_high)) & within;
        bins = (bins & ~within) | (within & nan_bin << 8 * at);
        *unsure = (*unsure | within) & ~sure;
    }
    return bins;
}

/* Bins the threshold columns of `rows`, which are at most FLOC_BYTE_LANES. */
static inline void floc_bin_lanes(const floc_model *model, const floc_tree_sum *sum, floc_rows rows,
                                  uint8_t *bins, size_t stride)
{
    const floc_binner binner = floc_binner_of(model, sum);
    const size_t width = sum->bin_mapper.first_columns.count - 1,
                 count = sum->bin_mapper.columns.count;
    const size_t together = rows.count == FLOC_BYTE_LANES && width >= 4 ? 4 : 1;
    /* The processor cannot foresee reads down a column. So each column fetches a part of the next
     * rows, unless the trees use too few of their features. */
    const size_t bytes = FLOC_BYTE_LANES * width * (rows.is_double ? 8 : 4);
    const size_t lines = 8 * count < width ? 0 : bytes / 64 / (count + 1) + 1;
    uintptr_t ahead = (uintptr_t)rows.cells + bytes;
    floc_lane_cells read[4];
    for (size_t index = 0, first = width; index < count; index++, bins += stride) {
        const floc_column column = binner.columns[index];
        for (size_t line = 0; line < lines; line++, ahead += 64)
            __builtin_prefetch((const void *)ahead, 0, 2);
        if (column.feature - first >= together) {
            first = column.feature < width - together ? column.feature : width - together;
            if (together == 1)
                floc_read_one(rows, first, rows.count, width, read);
            else if (rows.is_double)
                floc_read_four(rows.cells, first, width, 1, read);
            else
                floc_read_four(rows.cells, first, width, 0, read);
        }
        const floc_lane_cells *cells = read + (column.feature - first);
        const float *tree = binner.search_trees + binner.search_roots[index];
        const size_t size = floc_search_tree_size(column.n_thresholds);
        floc_uvec unsure, found = floc_search_lanes(tree, size, cells, column.nan_bin, &unsure);
        if (binner.missing_low <= binner.missing_high)
            found = floc_bin_missing(sum, cells, column.nan_bin, found, &unsure);
        floc_store_lanes(bins, (floc_lanes)found ^ FLOC_FLIP);
        if (!floc_any_lane(unsure))
            continue;
        for (size_t row = 0; row < rows.count; row++) {
            if (((floc_lanes)unsure)[row]) {
                const double value = floc_cell(rows, row * width + column.feature);
                bins[row] = floc_bin_value(&binner, index, value) ^ FLOC_FLIP;
            }
        }
    }
}

/* The same for the categorical columns. */
static inline void floc_bin_category_lanes(const floc_model *model, const floc_tree_sum *sum,
                                           floc_rows rows, uint8_t *bins, size_t stride)
{
    const size_t width = sum->bin_mapper.first_columns.count - 1;
    const uint8_t *bits[FLOC_BYTE_LANES];
    bins += sum->bin_mapper.columns.count * stride;
    for (uint32_t i = 0; i < sum->categoricals.count; i++) {
        const floc_categorical *each = FLOC_AT(floc_categorical, model, sum->categoricals) + i;
        for (size_t row = 0; row < rows.count; row++)
            bits[row] = floc_indicators(model, each, floc_cell(rows, row * width + each->feature));
        for (size_t byte = 0; byte < each->bytes; byte++) {
            floc_lanes eight = {0};
            for (size_t row = 0; row < rows.count; row++)
                eight[row] = bits[row][byte];
            for (int bit = 0; bit < 8; bit++, bins += stride)
                floc_store_lanes(bins, (eight & (uint8_t)(1 << bit)) ^ FLOC_FLIP);
        }
    }
}

static inline void floc_bin_columns(const floc_model *model, const floc_tree_sum *sum,
                                    floc_rows rows, uint8_t *bins, size_t stride)
{
    for (size_t row = 0; row < rows.count; row += FLOC_BYTE_LANES) {
        floc_rows part = floc_one_row(rows, row, sum->bin_mapper.first_columns.count - 1);
        part.count =
            rows.count - row < FLOC_BYTE_LANES ? rows.count - (uint32_t)row : FLOC_BYTE_LANES;
        floc_bin_lanes(model, sum, part, bins + row, stride);
        floc_bin_category_lanes(model, sum, part, bins + row, stride);
    }
}

#endif
