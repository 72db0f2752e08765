/* Reads dense rows of levels, which only the extension takes.
 *
 * floc_list_heard converts a row to readings, and returns their count. It leaves out NaN. It may
 * also leave out FLOC_UNHEARD, which the runtime would skip anyway. */
#ifndef FLOC_DENSE_ROWS_H
#define FLOC_DENSE_ROWS_H

#include "core/floc_window.h"

#if FLOC_WIDTH == 16

#define FLOC_NARROW_ROW 128 /* APs; a wider row is mostly empty */

static inline __mmask16 floc_heard_lanes(floc_vec levels, __mmask16 used)
{
    return _mm512_mask_cmp_ps_mask(used, levels, floc_splat(FLOC_UNHEARD), _CMP_NEQ_OQ);
}

/* Lists the APs from `ap` on, after the first `count` readings. */
static inline uint32_t floc_list_rest(const float *levels, uint32_t ap, uint32_t aps,
                                      floc_reading *readings, uint32_t count)
{
    const floc_uvec lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (; ap < aps; ap += 16) {
        const __mmask16 used = floc_used_lanes(aps - ap);
        const floc_pairs cells = {lanes + ap, _mm512_maskz_loadu_ps(used, levels + ap)};
        const __mmask16 heard = floc_heard_lanes(cells.values, used);
        floc_store_pairs(readings + count, floc_keep_pairs(cells, heard), used);
        count += floc_popcount(heard);
    }
    return count;
}

static inline uint32_t floc_list_heard(const float *levels, uint32_t aps, floc_reading *readings)
{
    uint32_t count = 0, ap = 0;
    if (aps > FLOC_NARROW_ROW) {
        /* Pack only the AP numbers. Then expand them in place, from the last one. */
        uint32_t *numbers = (uint32_t *)readings;
        floc_uvec next = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        for (; ap + 16 <= aps; ap += 16, next += 16) {
            const __mmask16 heard = floc_heard_lanes(floc_load(levels + ap), 0xFFFF);
            _mm512_storeu_si512(numbers + count, _mm512_mask_compress_epi32((__m512i)next, heard, (__m512i)next));
            count += floc_popcount(heard);
        }
        for (size_t at = count; at--;) {
            const floc_reading reading = {numbers[at], levels[numbers[at]]};
            floc_copy(readings + at, &reading, sizeof reading);
        }
    }
    return floc_list_rest(levels, ap, aps, readings, count);
}

#else

static inline uint32_t floc_list_heard(const float *levels, uint32_t aps, floc_reading *readings)
{
    uint32_t count = 0, ap = 0;
    for (; ap + 32 <= aps; ap += 32) {
        uint32_t bits = 0;
        for (uint32_t lane = 0; lane < 32; lane += FLOC_WIDTH)
            bits |= floc_mask_le(floc_load(levels + ap + lane), floc_splat(FLOC_INFINITY)) << lane;
        for (; bits; bits &= bits - 1, count++) {
            readings[count].ap = ap + floc_lowest_bit(bits);
            readings[count].level = levels[readings[count].ap];
        }
    }
    for (; ap < aps; ap++) {
        readings[count].ap = ap;
        readings[count].level = levels[ap];
        count += levels[ap] == levels[ap];
    }
    return count;
}

#endif

#if FLOC_WIDTH > 1

#if FLOC_WIDTH == 16
#define FLOC_MASKED_TILES 64 /* in a row */

/* floc_list_rows for up to 1,024 APs. It first finds the tiles that are not empty, and then lists
 * them in one loop over all the rows, which has no unpredictable branch. */
static inline void floc_list_filled_tiles(const float *levels, uint32_t aps, floc_reading *readings,
                                          uint32_t *starts)
{
    const floc_uvec lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint32_t last = (aps - 1) / 16;
    const __mmask16 in_last = floc_used_lanes(aps - 16 * last);
    __mmask16 masks[FLOC_WIDTH * FLOC_MASKED_TILES];
    uint32_t filled[FLOC_WIDTH * FLOC_MASKED_TILES], n_filled = 0, count = 0;
    for (size_t row = 0; row < FLOC_WIDTH; row++) {
        const float *cells = levels + row * aps;
        __mmask16 *own = masks + row * FLOC_MASKED_TILES;
        for (size_t tile = 0; tile < last; tile++)
            own[tile] = floc_heard_lanes(floc_load(cells + 16 * tile), 0xFFFF);
        own[last] = floc_heard_lanes(_mm512_maskz_loadu_ps(in_last, cells + 16 * last), in_last);
    }
    for (uint32_t row = 0; row < FLOC_WIDTH; row++) {
        for (uint32_t tile = 0; tile <= last; tile += 16) {
            const uint32_t first = row * FLOC_MASKED_TILES + tile;
            const __mmask16 used = floc_used_lanes(last + 1 - tile);
            const __m256i own = _mm256_maskz_loadu_epi16(used, masks + first);
            const __mmask16 any = _mm256_test_epi16_mask(own, own);
            const __m512i ids = (__m512i)(lanes + first);
            _mm512_storeu_si512(filled + n_filled, _mm512_mask_compress_epi32(ids, any, ids));
            n_filled += floc_popcount(any);
        }
    }
    for (uint32_t i = 0; i < n_filled; i++) {
        const size_t row = filled[i] / FLOC_MASKED_TILES;
        const uint32_t ap = filled[i] % FLOC_MASKED_TILES * 16;
        const __mmask16 heard = masks[filled[i]];
        const float *tile = levels + row * aps + ap;
        const floc_pairs cells = {lanes + ap, _mm512_maskz_loadu_ps(heard, tile)};
        floc_store_pairs(readings + count, floc_keep_pairs(cells, heard), 0xFFFF);
        starts[row + 1] = count += floc_popcount(heard);
    }
    for (size_t row = 0; row < FLOC_WIDTH; row++) /* an empty row has not set its end */
        starts[row + 1] = starts[row + 1] ? starts[row + 1] : starts[row];
}
#endif

/* Lists FLOC_WIDTH rows, one after the other. `starts` must be all 0, and gets where each row
 * starts and the last one ends. `readings` must have room for one more row. */
static inline void floc_list_rows(const float *levels, uint32_t aps, floc_reading *readings,
                                  uint32_t *starts)
{
#if FLOC_WIDTH == 16
    if (aps <= 16 * FLOC_MASKED_TILES) {
        floc_list_filled_tiles(levels, aps, readings, starts);
        return;
    }
#endif
    for (size_t row = 0; row < FLOC_WIDTH; row++)
        starts[row + 1] =
            starts[row] + floc_list_heard(levels + row * aps, aps, readings + starts[row]);
}

/* The lanes that interleave the halves of two vectors from lane `at` on. */
#define FLOC_ZIP_4(at) at, at + FLOC_WIDTH, at + 1, at + 1 + FLOC_WIDTH
#define FLOC_ZIP_8(at) FLOC_ZIP_4(at), FLOC_ZIP_4(at + 2)
#define FLOC_ZIP_16(at) FLOC_ZIP_8(at), FLOC_ZIP_8(at + 4)
#define FLOC_ZIP_OF(width, at) FLOC_ZIP_##width(at)
#define FLOC_ZIP(width, at) FLOC_ZIP_OF(width, at)
#ifdef __clang__
#define floc_zip(a, b, at) __builtin_shufflevector(a, b, FLOC_ZIP(FLOC_WIDTH, at))
#else
#define floc_zip(a, b, at) __builtin_shuffle(a, b, (floc_uvec){FLOC_ZIP(FLOC_WIDTH, at)})
#endif

/* Reads a square of FLOC_WIDTH rows, which are `stride` floats apart, as a vector for each column.
 * Interleaving the upper and lower rows log2(FLOC_WIDTH) times transposes it. */
static inline void floc_transpose(const float *cells, size_t stride, floc_vec *columns)
{
    floc_vec rows[FLOC_WIDTH], zipped[FLOC_WIDTH];
    for (size_t i = 0; i < FLOC_WIDTH; i++)
        rows[i] = floc_load(cells + i * stride);
#pragma GCC unroll 4
    for (size_t round = 1; round < FLOC_WIDTH; round *= 2) {
        for (size_t i = 0; i < FLOC_WIDTH / 2; i++) {
            zipped[2 * i] = floc_zip(rows[i], rows[i + FLOC_WIDTH / 2], 0);
            zipped[2 * i + 1] = floc_zip(rows[i], rows[i + FLOC_WIDTH / 2], FLOC_WIDTH / 2);
        }
        for (size_t i = 0; i < FLOC_WIDTH; i++)
            rows[i] = zipped[i];
    }
    for (size_t i = 0; i < FLOC_WIDTH; i++)
        columns[i] = rows[i];
}

#endif
#endif
