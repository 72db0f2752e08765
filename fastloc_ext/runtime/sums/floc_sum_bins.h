/* Bins a tree sum's input one value at a time. A row's bins are `stride` bytes apart. */
#ifndef FLOC_SUM_BINS_H
#define FLOC_SUM_BINS_H

#include "floc_sum_record.h"

/* A copy of what binning reads. In the image, every store of a bin might change it. */
typedef struct {
    const floc_column *columns;
    const double *thresholds;
    const uint32_t *search_roots;
    const float *search_trees;
    double missing_low, missing_high;
} floc_binner;

static inline floc_binner floc_binner_of(const floc_model *model, const floc_tree_sum *sum)
{
    const floc_binner binner = {FLOC_AT(floc_column, model, sum->bin_mapper.columns),
                                FLOC_AT(double, model, sum->bin_mapper.thresholds),
                                FLOC_AT(uint32_t, model, sum->search_roots),
                                FLOC_AT(float, model, sum->search_trees),
                                sum->missing_low,
                                sum->missing_high};
    return binner;
}

/* True for NaN too, even if the range is empty. */
static inline int floc_is_missing(const floc_binner *binner, double value)
{
    return !(value < binner->missing_low) & !(value > binner->missing_high);
}

#if FLOC_WIDTH >= 8

/* One bit for each of 16 doubles, set if it is below the value. */
static inline uint32_t floc_doubles_below(const double *doubles, double value)
{
    uint32_t below = 0;
    FLOC_UNROLLED
    for (int at = 0; at < FLOC_TILE; at += 4) {
        const __m256d four = _mm256_loadu_pd(doubles + at), bound = _mm256_set1_pd(value);
        below |= (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(bound, four, _CMP_GT_OQ)) << at;
    }
    return below;
}

/* The top four levels of the search tree, compared at once, give a bin that is never too high.
 * The next 16 thresholds almost always include the right one. */
FLOC_SPECIALISED uint32_t floc_search_column(const floc_binner *binner, size_t index, double value)
{
    const floc_column *column = binner->columns + index;
    const uint32_t count = column->n_thresholds;
    uint32_t bin = 0, more;
    if (count > FLOC_TILE) {
        const float *tree = binner->search_trees + binner->search_roots[index];
        uint32_t not_below = 1;
        for (int at = 0; at < FLOC_TILE; at += FLOC_WIDTH)
            not_below |= floc_mask_le(floc_splat((float)value), floc_load(tree + at)) << at;
        bin = (FLOC_TILE - floc_popcount(not_below)) << (28 - __builtin_clz(count));
        bin = bin < count ? bin : count;
    }
    do {
        more =
            floc_lowest_bit(~floc_doubles_below(binner->thresholds + column->first + bin, value));
        bin += more;
    } while (more == FLOC_TILE && bin < count);
    return bin < count ? bin : count;
}

#else

static inline uint32_t floc_search_column(const floc_binner *binner, size_t index, double value)
{
    return floc_bin_by_search(binner->columns + index, binner->thresholds, value);
}

#endif

FLOC_SPECIALISED uint8_t floc_bin_value(const floc_binner *binner, size_t index, double value)
{
    const uint32_t is_missing = 0 - (uint32_t)floc_is_missing(binner, value);
    return (uint8_t)((floc_search_column(binner, index, value) & ~is_missing)
                     | (binner->columns[index].nan_bin & is_missing));
}

/* The bins of this value in all its feature's columns, as bits. */
static inline const uint8_t *floc_indicators(const floc_model *model,
                                             const floc_categorical *categorical, double value)
{
    const double *edges = FLOC_AT(double, model, categorical->edges);
    size_t interval = 0;
    for (size_t left = categorical->edges.count + 1; left > 1; left -= left / 2)
        interval += edges[interval + left / 2 - 1] < value ? left / 2 : 0;
    interval = value != value ? categorical->edges.count + 1 : interval;
    return FLOC_AT(uint8_t, model, categorical->indicators) + interval * categorical->bytes;
}

/* Bins one value in the columns from `first_column[0]` to `first_column[1]`. */
FLOC_SPECIALISED void floc_bin_feature(const floc_binner *binner, const uint32_t *first_column,
                                       double value, uint8_t *bins, size_t stride)
{
    for (size_t at = first_column[0], end = first_column[1]; at < end; at++)
        bins[at * stride] = floc_bin_value(binner, at, value);
}

/* Bins the threshold columns of one dense row. */
static inline void floc_bin_dense_row(const floc_model *model, const floc_tree_sum *sum,
                                      floc_rows row, uint8_t *bins)
{
    const floc_binner binner = floc_binner_of(model, sum);
    for (size_t at = 0, count = sum->bin_mapper.columns.count; at < count; at++)
        bins[at] = floc_bin_value(&binner, at, floc_cell(row, binner.columns[at].feature));
}

/* Bins the categorical columns of one dense row. A bin is 0 or any other number. */
static inline void floc_bin_categories(const floc_model *model, const floc_tree_sum *sum,
                                       floc_rows row, uint8_t *bins)
{
    bins += sum->bin_mapper.columns.count;
    for (uint32_t at = 0; at < sum->categoricals.count; at++) {
        const floc_categorical *each = FLOC_AT(floc_categorical, model, sum->categoricals) + at;
        const uint8_t *bits = floc_indicators(model, each, floc_cell(row, each->feature));
        for (uint32_t byte = 0; byte < each->bytes; byte++, bins += 8) {
            const uint64_t spread =
                bits[byte] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
            floc_copy(bins, &spread, sizeof spread);
        }
    }
}

/* Overwrites the bins of the features that a job has. */
static inline void floc_bin_sum_job(const floc_model *model, const floc_tree_sum *sum,
                                    const floc_job *job, uint8_t *bins, size_t stride)
{
    const floc_binner binner = floc_binner_of(model, sum);
    const uint32_t *firsts = FLOC_AT(uint32_t, model, sum->bin_mapper.first_columns);
    for (uint32_t i = 0; i < job->n_features; i++) {
        const floc_feature feature = job->features[i];
        if (feature.index < sum->bin_mapper.first_columns.count - 1)
            floc_bin_feature(&binner, firsts + feature.index, (double)feature.value, bins, stride);
    }
}

#endif
