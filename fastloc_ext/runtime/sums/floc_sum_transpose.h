/* Reads the features of dense rows into vectors of floats, with one row in each lane. */
#ifndef FLOC_SUM_TRANSPOSE_H
#define FLOC_SUM_TRANSPOSE_H

#include "floc_sum_lanes.h"

/* One feature of FLOC_BYTE_LANES rows. Row 4i + j is in lane i of vector j, so that shifting the
 * four vectors' bins together puts the rows in order. */
typedef struct {
    floc_vec of[4];
} floc_lane_cells;

/* Reads one feature of `count` rows. Spare lanes get NaN. */
static inline void floc_read_one(floc_rows rows, size_t first, size_t count, size_t width,
                                 floc_lane_cells *cells)
{
    for (size_t row = 0; row < FLOC_BYTE_LANES; row++)
        cells->of[row % 4][row / 4] =
            row < count ? (float)floc_cell(rows, first + row * width) : FLOC_NAN;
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

#endif
