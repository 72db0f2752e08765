/* Bins dense rows column by column, for floc_sum_row_lanes.h.
 *
 * The search runs on floats, a vector at a time, and reads its thresholds with permutes. Rounding
 * keeps the order of two numbers unless it makes them equal, so only a value that meets its own
 * float as a threshold is searched again, as a double. */
#ifndef FLOC_SUM_ROW_BINS_H
#define FLOC_SUM_ROW_BINS_H

#include "floc_sum_bins.h"
#include "floc_sum_lanes.h"

/* One feature of FLOC_BYTE_LANES rows. Row 4i + j is in lane i of vector j, so that shifting the
 * four vectors' bins together puts the rows in order. */
typedef struct {
    floc_vec of[4];
} floc_lane_cells;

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

/* Reads one feature of `count` rows. Spare lanes get NaN. */
static inline void floc_read_lanes(const floc_binner *binner, floc_rows rows, size_t first,
                                   size_t count, size_t width, floc_lane_cells *cells)
{
    for (size_t row = 0; row < FLOC_BYTE_LANES; row++) {
        const double cell = row < count ? floc_cell(rows, first + row * width) : (double)FLOC_NAN;
        cells->of[row % 4][row / 4] = floc_is_missing(binner, cell) ? FLOC_NAN : (float)cell;
    }
}

typedef float floc_four_floats __attribute__((vector_size(16)));
typedef double floc_four_doubles __attribute__((vector_size(32)));

FLOC_SPECIALISED floc_four_floats floc_read_quad(const void *cells, size_t at, int is_double)
{
    floc_four_floats quad;
    floc_four_doubles wide;
    if (!is_double)
        return floc_copy(&quad, (const float *)cells + at, sizeof quad), quad;
    floc_copy(&wide, (const double *)cells + at, sizeof wide);
    return __builtin_convertvector(wide, floc_four_floats);
}

/* Reads a quad from every 16th row, until the vector is full. */
FLOC_SPECIALISED floc_vec floc_read_quads(const void *cells, size_t at, size_t width, int is_double)
{
    const floc_four_floats first = floc_read_quad(cells, at, is_double);
#if FLOC_WIDTH == 16
    __m512 all = _mm512_insertf32x4(_mm512_castps128_ps512(first),
                                    floc_read_quad(cells, at + 16 * width, is_double), 1);
    all = _mm512_insertf32x4(all, floc_read_quad(cells, at + 32 * width, is_double), 2);
    return _mm512_insertf32x4(all, floc_read_quad(cells, at + 48 * width, is_double), 3);
#elif FLOC_WIDTH == 8
    return _mm256_insertf128_ps(_mm256_castps128_ps256(first),
                                floc_read_quad(cells, at + 16 * width, is_double), 1);
#else
    (void)width;
    return first;
#endif
}

/* Interleaves the low or the high halves of each quad. */
#if FLOC_WIDTH == 16
#define floc_zip_low _mm512_unpacklo_ps
#define floc_zip_high _mm512_unpackhi_ps
#elif FLOC_WIDTH == 8
#define floc_zip_low _mm256_unpacklo_ps
#define floc_zip_high _mm256_unpackhi_ps
#else
static inline floc_vec floc_zip_low(floc_vec a, floc_vec b)
{
    const floc_vec zipped = {a[0], b[0], a[1], b[1]};
    return zipped;
}
static inline floc_vec floc_zip_high(floc_vec a, floc_vec b)
{
    const floc_vec zipped = {a[2], b[2], a[3], b[3]};
    return zipped;
}
#endif

/* Reads four consecutive features of FLOC_BYTE_LANES rows. */
FLOC_SPECIALISED void floc_read_four(const void *from, size_t first, size_t width, int is_double,
                                     floc_lane_cells *cells)
{
    for (size_t at = 0; at < 4; at++, first += width) {
        floc_vec quads[4];
        FLOC_UNROLLED
        for (size_t i = 0; i < 4; i++)
            quads[i] = floc_read_quads(from, first + 4 * i * width, width, is_double);
        const floc_vec low[] = {floc_zip_low(quads[0], quads[2]), floc_zip_low(quads[1], quads[3])};
        const floc_vec high[] = {floc_zip_high(quads[0], quads[2]),
                                 floc_zip_high(quads[1], quads[3])};
        cells[0].of[at] = floc_zip_low(low[0], low[1]);
        cells[1].of[at] = floc_zip_high(low[0], low[1]);
        cells[2].of[at] = floc_zip_low(high[0], high[1]);
        cells[3].of[at] = floc_zip_high(high[0], high[1]);
    }
}

/* Bins the threshold columns of up to FLOC_BYTE_LANES rows, from `row` on. */
static inline void floc_bin_lanes(const floc_model *model, const floc_tree_sum *sum, floc_rows rows,
                                  size_t row, size_t count, uint8_t *bins, size_t stride)
{
    const floc_column *column = FLOC_AT(floc_column, model, sum->bin_mapper.columns);
    const floc_binner binner = floc_binner_of(model, sum);
    const size_t width = sum->bin_mapper.first_columns.count - 1;
    const int by_fours =
        count == FLOC_BYTE_LANES && width >= 4 && sum->missing_low > sum->missing_high;
    floc_lane_cells cells[4];
    for (size_t index = 0, first = 0, read = 0; index < sum->bin_mapper.columns.count;
         index++, column++, bins += stride) {
        if (column->feature - first >= read) {
            read = by_fours ? 4 : 1;
            first = column->feature < width - read ? column->feature : width - read;
            if (!by_fours)
                floc_read_lanes(&binner, rows, row * width + first, count, width, cells);
            else if (rows.is_double)
                floc_read_four(rows.cells, row * width + first, width, 1, cells);
            else
                floc_read_four(rows.cells, row * width + first, width, 0, cells);
        }
        const size_t size = floc_search_tree_size(column->n_thresholds);
        const float *tree = binner.search_trees + binner.search_roots[index];
        floc_uvec unsure;
        const floc_uvec found = floc_search_lanes(tree, size, cells + (column->feature - first),
                                                  column->nan_bin, &unsure)
                              ^ 0x80808080u;
        floc_copy(bins, &found, sizeof found);
        if (floc_any_lane(unsure))
            for (size_t at = 0; at < count; at++)
                if (((floc_lanes)unsure)[at])
                    bins[at] =
                        FLOC_FLIP
                        ^ floc_bin_value(&binner, index,
                                         floc_cell(rows, (row + at) * width + column->feature));
    }
}

/* The same for the categorical columns. */
static inline void floc_bin_category_lanes(const floc_model *model, const floc_tree_sum *sum,
                                           floc_rows rows, size_t row, size_t count, uint8_t *bins,
                                           size_t stride)
{
    const size_t width = sum->bin_mapper.first_columns.count - 1;
    const uint8_t *bits[FLOC_BYTE_LANES];
    for (uint32_t i = 0; i < sum->categoricals.count; i++) {
        const floc_categorical *each = FLOC_AT(floc_categorical, model, sum->categoricals) + i;
        for (size_t at = 0; at < count; at++)
            bits[at] =
                floc_indicators(model, each, floc_cell(rows, (row + at) * width + each->feature));
        for (size_t byte = 0; byte < each->bytes; byte++) {
            floc_lanes eight = {0};
            for (size_t at = 0; at < count; at++)
                eight[at] = bits[at][byte];
            for (int bit = 0; bit < 8; bit++, bins += stride) {
                const floc_lanes column = (eight & (uint8_t)(1 << bit)) ^ FLOC_FLIP;
                floc_copy(bins, &column, sizeof column);
            }
        }
    }
}

static inline void floc_bin_columns(const floc_model *model, const floc_tree_sum *sum,
                                    floc_rows rows, uint8_t *bins, size_t stride)
{
    for (size_t row = 0; row < rows.count; row += FLOC_BYTE_LANES) {
        const size_t count =
            rows.count - row < FLOC_BYTE_LANES ? rows.count - row : FLOC_BYTE_LANES;
        floc_bin_lanes(model, sum, rows, row, count, bins + row, stride);
        floc_bin_category_lanes(model, sum, rows, row, count,
                                bins + row + sum->bin_mapper.columns.count * stride, stride);
    }
}

#endif
