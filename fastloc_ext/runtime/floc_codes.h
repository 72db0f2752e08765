/* From features to one-byte codes, which forests and tables compare and index with.
 *
 * A column holds up to 255 cuts of one feature, and its code is the number of cuts below the value,
 * so `value <= cut` is exactly `code <= the cut's number`. A feature with more cuts, or whose NaN
 * goes both ways, has several columns. Cuts on a grid need no search. */
#ifndef FLOC_CODES_H
#define FLOC_CODES_H

#include "floc_job.h"

#define FLOC_GRID_LIMIT (1 << 21)

typedef struct {
    uint32_t feature;
    float scale;   /* on a grid, cut i is (first + i) / scale, a power of two; otherwise 0 */
    int32_t first; /* off a grid, where its cuts start */
    uint16_t cuts, nan_code;
} floc_column;

typedef struct {
    floc_span columns;       /* floc_column, by feature */
    floc_span first_columns; /* uint32, for each feature and one more */
    floc_span cuts;          /* double */
    floc_span absent;        /* the codes of a row with no features; its length is a row's */
} floc_coder;

/* Adding the rounder leaves the nearest integer in a float's low bits. Those bits rise with the
 * value even far out of range, so they can be clamped as integers, which takes no branch. */
static inline uint8_t floc_code_on_grid(const floc_column *column, float value)
{
    const float rounder = 12582912.0f, scaled = value * column->scale, rounded = scaled + rounder;
    const int32_t low = 0x4B400000 + column->first, high = low + column->cuts;
    int32_t ceiling;
    floc_copy(&ceiling, &rounded, sizeof ceiling);
    ceiling += rounded - rounder < scaled;
    ceiling = ceiling > low ? ceiling : low;
    return (uint8_t)((ceiling < high ? ceiling : high) - low);
}

static inline uint8_t floc_code_by_search(const floc_column *column, const double *cuts,
                                          double value)
{
    uint32_t at = 0;
    cuts += column->first;
#if FLOC_WIDTH >= 8
    /* Count blocks of eight, then within one. Unlike in halving, no load waits for another. */
    if (column->cuts >= 8) {
        const uint32_t last = column->cuts - 8u;
        for (uint32_t end = 7; end < column->cuts; end += 8)
            at += cuts[end] < value;
        at = 8 * at < last ? 8 * at : last;
        const __m256d bound = _mm256_set1_pd(value);
        const __m256d low = _mm256_cmp_pd(_mm256_loadu_pd(cuts + at), bound, _CMP_LT_OQ);
        const __m256d high = _mm256_cmp_pd(_mm256_loadu_pd(cuts + at + 4), bound, _CMP_LT_OQ);
        const int below = _mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4;
        return (uint8_t)(at + floc_count_bits((uint32_t)below));
    }
#endif
    for (uint32_t left = column->cuts; left > 1; left -= left / 2)
        at += cuts[at + left / 2] < value ? left / 2 : 0;
    return (uint8_t)(at + (cuts[at] < value));
}

static inline void floc_code_features(const floc_model *model, const floc_coder *coder,
                                      const floc_feature *features, uint32_t count, uint8_t *codes)
{
    const floc_column *columns = FLOC_AT(floc_column, model, coder->columns);
    const uint32_t *firsts = FLOC_AT(uint32_t, model, coder->first_columns);
    const double *cuts = FLOC_AT(double, model, coder->cuts);
    const uint32_t width = coder->first_columns.count - 1;
    for (uint32_t i = 0; i < count; i++) {
        floc_feature feature = features[i];
        if (feature.index >= width)
            continue;
        for (uint32_t at = firsts[feature.index], end = firsts[feature.index + 1]; at < end; at++)
            codes[at] = columns[at].scale != 0.0f
                          ? floc_code_on_grid(columns + at, feature.value)
                          : floc_code_by_search(columns + at, cuts, (double)feature.value);
    }
}

static inline void floc_code_job(const floc_model *model, const floc_coder *coder,
                                 const floc_job *job, uint8_t *codes)
{
    if (coder->absent.count == FLOC_TILE) /* a constant size spares small models a call */
        floc_copy(codes, FLOC_AT(uint8_t, model, coder->absent), FLOC_TILE);
    else
        floc_copy(codes, FLOC_AT(uint8_t, model, coder->absent), coder->absent.count);
    floc_code_features(model, coder, job->features, job->n_features, codes);
}

static inline int floc_check_coder(floc_checker *checker, const floc_coder *coder)
{
    const uint32_t count = coder->columns.count;
    FLOC_REQUIRE(floc_check_span(checker, coder->columns, sizeof(floc_column)));
    FLOC_REQUIRE(floc_check_starts(checker, coder->first_columns, count));
    FLOC_REQUIRE(floc_check_span(checker, coder->cuts, 8));
    FLOC_REQUIRE(floc_check_span(checker, coder->absent, 1));
    FLOC_REQUIRE(coder->absent.count == floc_round_up(count ? count : 1, FLOC_TILE));
    for (uint32_t i = 0; i < count; i++) {
        const floc_column *column = FLOC_AT(floc_column, checker->model, coder->columns) + i;
        FLOC_REQUIRE(column->feature < coder->first_columns.count - 1);
        FLOC_REQUIRE(column->cuts >= 1 && column->cuts <= 255 && column->nan_code <= column->cuts);
        FLOC_REQUIRE(FLOC_AT(uint8_t, checker->model, coder->absent)[i] <= column->cuts);
        if (column->scale != 0.0f)
            FLOC_REQUIRE(column->first >= -FLOC_GRID_LIMIT && column->first <= FLOC_GRID_LIMIT);
        else
            FLOC_REQUIRE(column->first >= 0
                         && (uint32_t)column->first + column->cuts <= coder->cuts.count);
    }
    return 1;
}

#endif
