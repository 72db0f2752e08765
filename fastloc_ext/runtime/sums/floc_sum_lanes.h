/* Evaluates shallow trees in the bytes of a vector, with no branch and no gather.
 *
 * A row starts at leaf 0. Split n then moves it to leaf n + 1, if it is at that split's leaf and
 * goes right. Parents come before their children, so after the last split the row is at its own
 * leaf. This tests more splits than a walk does, but it tests 64 in three instructions.
 * The lanes hold many rows (floc_sum_row_lanes.h) or many trees (floc_sum_tree_lanes.h). */
#ifndef FLOC_SUM_LANES_H
#define FLOC_SUM_LANES_H

#include "floc_sum_record.h"

#define FLOC_BYTE_LANES (4 * FLOC_WIDTH)

typedef uint8_t floc_lanes __attribute__((vector_size(FLOC_BYTE_LANES)));
typedef int8_t floc_signed_lanes __attribute__((vector_size(FLOC_BYTE_LANES)));

static inline floc_lanes floc_load_lanes(const uint8_t *from)
{
    floc_lanes lanes;
    floc_copy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void floc_store_lanes(uint8_t *to, floc_lanes lanes)
{
    floc_copy(to, &lanes, sizeof lanes);
}

static inline floc_lanes floc_splat_lanes(uint8_t value)
{
    const floc_lanes zero = {0};
    return zero + value;
}

/* Returns `chosen` in the lanes where `a` equals `b`, and `other` in the rest. */
static inline floc_lanes floc_where_equal(floc_lanes a, floc_lanes b, floc_lanes chosen,
                                          floc_lanes other)
{
#if FLOC_WIDTH == 16
    const __mmask64 equal = _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b);
    return (floc_lanes)_mm512_mask_mov_epi8((__m512i)other, equal, (__m512i)chosen);
#elif FLOC_WIDTH == 8
    return (floc_lanes)_mm256_blendv_epi8((__m256i)other, (__m256i)chosen, (__m256i)(a == b));
#else
    const floc_lanes equal = (floc_lanes)(a == b);
    return (chosen & equal) | (other & ~equal);
#endif
}

/* Moves the lanes that are at leaf `from`, and go right, to the higher leaf `to`. */
FLOC_SPECIALISED floc_lanes floc_apply_split(floc_lanes leaves, floc_lanes bins,
                                             floc_lanes threshold, floc_lanes from, floc_lanes to)
{
#if FLOC_WIDTH == 16
    const __mmask64 right = _mm512_cmpgt_epi8_mask((__m512i)bins, (__m512i)threshold);
    const __mmask64 moves = _mm512_mask_cmpeq_epi8_mask(right, (__m512i)leaves, (__m512i)from);
    return (floc_lanes)_mm512_mask_mov_epi8((__m512i)leaves, moves, (__m512i)to);
#else
    const floc_lanes right = (floc_lanes)((floc_signed_lanes)bins > (floc_signed_lanes)threshold);
    const floc_lanes moves = right & (floc_lanes)(leaves == from);
#if FLOC_WIDTH == 8
    return (floc_lanes)_mm256_blendv_epi8((__m256i)leaves, (__m256i)to, (__m256i)moves);
#else
    return (to & moves) | (leaves & ~moves);
#endif
#endif
}

#endif
