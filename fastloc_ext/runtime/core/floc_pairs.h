/* With AVX-512, reads and writes sixteen entries of a sparse list at once. An entry is a 32-bit
 * index and a float.
 *
 * A scan has few readings, and their number varies. So a loop over single entries spends much of
 * its time on its mispredicted exit. Masks avoid that, and touch no memory past the last entry. */
#ifndef FLOC_PAIRS_H
#define FLOC_PAIRS_H

#include "floc_simd.h"

#if FLOC_WIDTH == 16

typedef struct {
    floc_uvec indices;
    floc_vec values;
} floc_pairs;

/* A bit for each lane that has an entry, when `left` entries remain. */
static inline __mmask16 floc_used_lanes(size_t left)
{
    return (__mmask16)((1u << (left < 16 ? left : 16)) - 1);
}

static inline floc_pairs floc_load_pairs(const void *from, __mmask16 used)
{
    const floc_uvec even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    const __m512i low = _mm512_maskz_loadu_epi64((__mmask8)used, from);
    const __m512i high = _mm512_maskz_loadu_epi64((__mmask8)(used >> 8), (const char *)from + 64);
    const floc_pairs pairs = {(floc_uvec)_mm512_permutex2var_epi32(low, (__m512i)even, high),
                              (floc_vec)_mm512_permutex2var_epi32(low, (__m512i)(even + 1), high)};
    return pairs;
}

/* Moves the entries of the lanes in `kept` to the front. */
static inline floc_pairs floc_keep_pairs(floc_pairs pairs, __mmask16 kept)
{
    const __m512i indices = (__m512i)pairs.indices;
    pairs.indices = (floc_uvec)_mm512_mask_compress_epi32(indices, kept, indices);
    pairs.values = _mm512_mask_compress_ps(pairs.values, kept, pairs.values);
    return pairs;
}

static inline void floc_store_pairs(void *to, floc_pairs pairs, __mmask16 used)
{
    const floc_uvec zip = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    const __m512i indices = (__m512i)pairs.indices, values = (__m512i)pairs.values;
    _mm512_mask_storeu_epi64(to, (__mmask8)used,
                             _mm512_permutex2var_epi32(indices, (__m512i)zip, values));
    _mm512_mask_storeu_epi64((char *)to + 64, (__mmask8)(used >> 8),
                             _mm512_permutex2var_epi32(indices, (__m512i)(zip + 8), values));
}

#endif
#endif
