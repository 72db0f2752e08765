/* Maps feature values to one-byte bins, which forests compare and tables use as indices.
 *
 * A column holds up to 255 sorted thresholds of one feature. A value's bin is the number of
 * thresholds below it, so `value <= threshold i` is exactly `bin <= i`. A feature has several
 * columns if it has more thresholds, or if no one bin can stand for NaN at all its splits.
 * Thresholds on a regular grid need no search. */
#ifndef FLOC_BINS_H
#define FLOC_BINS_H

#include "floc_job.h"

#define FLOC_GRID_LIMIT (1 << 21)

typedef struct {
    uint32_t feature;
    float scale;   /* on a grid, a power of two, and threshold i is (first + i) / scale; else 0 */
    int32_t first; /* if not on a grid, the index of its first threshold */
    uint16_t n_thresholds, nan_bin;
} floc_column;

typedef struct {
    floc_span columns;       /* floc_column, by feature */
    floc_span first_columns; /* uint32, for each feature and one more */
    floc_span thresholds;    /* double */
    floc_span default_bins;  /* uint8: the bins of a row with no features, padded to 16 */
} floc_bin_mapper;

/* The bits of `rounded` increase with the value even far out of range, so they can be clamped as
 * integers, without a branch. */
static inline uint8_t floc_bin_on_grid(const floc_column *column, float value)
{
    const float scaled = value * column->scale, rounded = scaled + FLOC_ROUNDER;
    const int32_t low = (int32_t)FLOC_ROUNDER_BITS + column->first, high = low + column->n_thresholds;
    int32_t ceiling = (int32_t)floc_float_bits(rounded) + (rounded - FLOC_ROUNDER < scaled);
    ceiling = ceiling > low ? ceiling : low;
    return (uint8_t)((ceiling < high ? ceiling : high) - low);
}

static inline uint8_t floc_bin_by_search(const floc_column *column, const double *thresholds,
                                         double value)
{
    uint32_t at = 0;
    thresholds += column->first;
#if FLOC_WIDTH >= 8
    /* Find the block of eight, then the position in it. The loads are independent, which makes this
     * faster than a binary search. */
    if (column->n_thresholds >= 8) {
        const uint32_t last = column->n_thresholds - 8u;
        for (uint32_t end = 7; end < column->n_thresholds; end += 8)
            at += thresholds[end] < value;
        at = 8 * at < last ? 8 * at : last;
        const __m256d bound = _mm256_set1_pd(value);
        const __m256d low = _mm256_cmp_pd(_mm256_loadu_pd(thresholds + at), bound, _CMP_LT_OQ);
        const __m256d high = _mm256_cmp_pd(_mm256_loadu_pd(thresholds + at + 4), bound, _CMP_LT_OQ);
        const int below = _mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4;
        return (uint8_t)(at + floc_popcount((uint32_t)below));
    }
#endif
    for (uint32_t left = column->n_thresholds; left > 1; left -= left / 2)
        at += thresholds[at + left / 2] < value ? left / 2 : 0;
    return (uint8_t)(at + (thresholds[at] < value));
}

static inline void floc_bin_features(const floc_model *model, const floc_bin_mapper *bin_mapper,
                                     const floc_feature *features, uint32_t count, uint8_t *bins)
{
    const floc_column *columns = FLOC_AT(floc_column, model, bin_mapper->columns);
    const uint32_t *firsts = FLOC_AT(uint32_t, model, bin_mapper->first_columns);
    const double *thresholds = FLOC_AT(double, model, bin_mapper->thresholds);
    const uint32_t width = bin_mapper->first_columns.count - 1;
    for (uint32_t i = 0; i < count; i++) {
        floc_feature feature = features[i];
        if (feature.index >= width)
            continue;
        for (uint32_t at = firsts[feature.index], end = firsts[feature.index + 1]; at < end; at++)
            bins[at] = columns[at].scale != 0.0f
                         ? floc_bin_on_grid(columns + at, feature.value)
                         : floc_bin_by_search(columns + at, thresholds, (double)feature.value);
    }
}

static inline void floc_bin_job(const floc_model *model, const floc_bin_mapper *bin_mapper,
                                const floc_job *job, uint8_t *bins)
{
    if (bin_mapper->default_bins.count == FLOC_TILE) /* a constant size avoids a call to memcpy */
        floc_copy(bins, FLOC_AT(uint8_t, model, bin_mapper->default_bins), FLOC_TILE);
    else
        floc_copy(bins, FLOC_AT(uint8_t, model, bin_mapper->default_bins),
                  bin_mapper->default_bins.count);
    floc_bin_features(model, bin_mapper, job->features, job->n_features, bins);
}

static inline int floc_check_bin_mapper(floc_checker *checker, const floc_bin_mapper *bin_mapper)
{
    const uint32_t count = bin_mapper->columns.count;
    FLOC_REQUIRE(floc_check_span(checker, bin_mapper->columns, sizeof(floc_column)));
    FLOC_REQUIRE(floc_check_starts(checker, bin_mapper->first_columns, count));
    FLOC_REQUIRE(floc_check_span(checker, bin_mapper->thresholds, 8));
    FLOC_REQUIRE(floc_check_span(checker, bin_mapper->default_bins, 1));
    FLOC_REQUIRE(bin_mapper->default_bins.count == floc_round_up(count ? count : 1, FLOC_TILE));
    for (uint32_t i = 0; i < count; i++) {
        const floc_column *column = FLOC_AT(floc_column, checker->model, bin_mapper->columns) + i;
        FLOC_REQUIRE(column->feature < bin_mapper->first_columns.count - 1);
        FLOC_REQUIRE(column->n_thresholds >= 1 && column->n_thresholds <= 255
                     && column->nan_bin <= column->n_thresholds);
        FLOC_REQUIRE(FLOC_AT(uint8_t, checker->model, bin_mapper->default_bins)[i]
                     <= column->n_thresholds);
        if (column->scale != 0.0f)
            FLOC_REQUIRE(column->first >= -FLOC_GRID_LIMIT && column->first <= FLOC_GRID_LIMIT);
        else
            FLOC_REQUIRE(column->first >= 0
                         && (uint32_t)column->first + column->n_thresholds
                                <= bin_mapper->thresholds.count);
    }
    return 1;
}

#endif
