/* Integer operations on SIMD vectors. A lane is one 32-bit integer, or four bytes.
 *
 * Integer sums are exact in any order, so every target gives the same result. Overflow wraps. */
#ifndef FLOC_INTEGERS_H
#define FLOC_INTEGERS_H

#include "floc_simd.h"

#if FLOC_WIDTH == 4 && defined(__aarch64__)
#include <arm_neon.h>
#elif FLOC_WIDTH == 4 && defined(__wasm_simd128__)
#include <wasm_simd128.h>
#elif FLOC_WIDTH == 1 && defined(FLOC_GNU) && defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#define FLOC_ARM_DSP
#endif

#define FLOC_BYTE_ONES 0x01010101u

#if FLOC_WIDTH == 1
typedef int32_t floc_ivec;
#define floc_to_floats(lanes) ((float)(int32_t)(lanes))
#else
typedef int32_t floc_ivec __attribute__((vector_size(4 * FLOC_WIDTH)));
#define floc_to_floats(lanes) __builtin_convertvector((floc_ivec)(lanes), floc_vec)
#endif

#if FLOC_WIDTH == 1
#define floc_load_ints(from) (*(from))
#define floc_store_ints(to, lanes) (*(to) = (lanes))
#else
typedef uint32_t floc_unaligned __attribute__((vector_size(4 * FLOC_WIDTH), aligned(4)));
#define floc_load_ints(from) ((floc_uvec) * (const floc_unaligned *)(from))
#define floc_store_ints(to, lanes) (*(floc_unaligned *)(to) = (lanes))
#endif

FLOC_TINY floc_uvec floc_splat_int(uint32_t value)
{
    const floc_uvec zero = {0};
    return zero + value;
}

FLOC_TINY floc_uvec floc_bits_of(floc_vec floats)
{
    floc_uvec bits;
    floc_copy(&bits, &floats, sizeof bits);
    return bits;
}

FLOC_TINY floc_vec floc_from_bits(floc_uvec bits)
{
    floc_vec floats;
    floc_copy(&floats, &bits, sizeof floats);
    return floats;
}

/* The nearest integers to floats that are within ±2^22. Larger ones keep their sign and order. */
FLOC_TINY floc_uvec floc_round(floc_vec floats)
{
    return floc_bits_of(floats + FLOC_ROUNDER) - FLOC_ROUNDER_BITS;
}

/* floc_min_ints and floc_max_ints compare lanes as signed integers. floc_mask_greater returns one
 * bit for each lane, set where a > b. */
#if FLOC_WIDTH >= 8
#if FLOC_WIDTH == 16
#define FLOC_X86(name, a, b) ((floc_uvec)_mm512_##name((__m512i)(a), (__m512i)(b)))
#define floc_mask_greater(a, b) ((uint32_t)_mm512_cmpgt_epi32_mask((__m512i)(a), (__m512i)(b)))
#else
#define FLOC_X86(name, a, b) ((floc_uvec)_mm256_##name((__m256i)(a), (__m256i)(b)))
#define floc_mask_greater(a, b) ((uint32_t)_mm256_movemask_ps((__m256)FLOC_X86(cmpgt_epi32, a, b)))
#endif
#define floc_min_ints(a, b) FLOC_X86(min_epi32, a, b)
#define floc_max_ints(a, b) FLOC_X86(max_epi32, a, b)
#elif FLOC_WIDTH == 4
FLOC_TINY floc_uvec floc_min_ints(floc_uvec a, floc_uvec b)
{
    return b ^ ((a ^ b) & (floc_uvec)((floc_ivec)a < (floc_ivec)b));
}
FLOC_TINY floc_uvec floc_max_ints(floc_uvec a, floc_uvec b)
{
    return b ^ ((a ^ b) & (floc_uvec)((floc_ivec)a > (floc_ivec)b));
}
FLOC_TINY uint32_t floc_mask_greater(floc_uvec a, floc_uvec b)
{
    return floc_mask_le(floc_to_floats((floc_ivec)a > (floc_ivec)b), floc_splat(-1.0f));
}
#else
FLOC_TINY uint32_t floc_min_ints(uint32_t a, uint32_t b) { return (int32_t)a < (int32_t)b ? a : b; }
FLOC_TINY uint32_t floc_max_ints(uint32_t a, uint32_t b) { return (int32_t)a > (int32_t)b ? a : b; }
FLOC_TINY uint32_t floc_mask_greater(uint32_t a, uint32_t b) { return (int32_t)a > (int32_t)b; }
#endif

/* The whole part of the float with these bits, from 0 to 2^22.
 *
 * A float's bits are close to its logarithm. So adding and halving them multiplies and takes roots,
 * to within about 10%. That is enough for weights, and is fast on a chip without an FPU. */
FLOC_TINY floc_uvec floc_antilog(floc_uvec bits)
{
    bits = floc_max_ints(bits, floc_splat_int(floc_float_bits(0.5f)));
    bits = floc_min_ints(bits, floc_splat_int(floc_float_bits(4194304.0f)));
#if FLOC_WIDTH == 1
    return ((bits & 0x7FFFFFu) | 0x800000u) >> (150 - (bits >> 23));
#else
    return (floc_uvec)__builtin_convertvector(floc_from_bits(bits), floc_ivec);
#endif
}

/* The sum of the lanes, and their signed minimum. */
#if FLOC_WIDTH >= 8
#if FLOC_WIDTH == 16
#define FLOC_TO_256(name, lanes)                          \
    _mm256_##name(_mm512_castsi512_si256((__m512i)lanes), \
                  _mm512_extracti64x4_epi64((__m512i)lanes, 1))
#else
#define FLOC_TO_256(name, lanes) ((__m256i)lanes)
#endif
#define FLOC_REDUCE(name, lanes)                                                                  \
    const __m256i eight = FLOC_TO_256(name, lanes);                                               \
    __m128i four = _mm_##name(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1)); \
    four = _mm_##name(four, _mm_shuffle_epi32(four, 0x4E));                                       \
    return (uint32_t)_mm_cvtsi128_si32(_mm_##name(four, _mm_shuffle_epi32(four, 0xB1)))
FLOC_TINY uint32_t floc_sum_lanes(floc_uvec lanes) { FLOC_REDUCE(add_epi32, lanes); }
FLOC_TINY uint32_t floc_min_lane(floc_uvec lanes) { FLOC_REDUCE(min_epi32, lanes); }
#elif FLOC_WIDTH == 4
FLOC_TINY uint32_t floc_sum_lanes(floc_uvec lanes)
{
    return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}
FLOC_TINY uint32_t floc_min_lane(floc_uvec lanes)
{
    const floc_uvec halves = {lanes[2], lanes[3], lanes[0], lanes[1]};
    lanes = floc_min_ints(lanes, halves);
    return (int32_t)lanes[0] < (int32_t)lanes[1] ? lanes[0] : lanes[1];
}
#else
#define floc_sum_lanes(lanes) (lanes)
#define floc_min_lane(lanes) (lanes)
#endif

/* floc_min_bytes and floc_max_bytes compare bytes from 0 to 127. */
#if FLOC_WIDTH >= 8
#define floc_min_bytes(a, b) FLOC_X86(min_epu8, a, b)
#define floc_max_bytes(a, b) FLOC_X86(max_epu8, a, b)
#elif FLOC_WIDTH == 4 && defined(__SSE2__)
#define floc_min_bytes(a, b) ((floc_uvec)_mm_min_epu8((__m128i)(a), (__m128i)(b)))
#define floc_max_bytes(a, b) ((floc_uvec)_mm_max_epu8((__m128i)(a), (__m128i)(b)))
#elif FLOC_WIDTH == 4 && defined(__aarch64__)
#define floc_min_bytes(a, b) ((floc_uvec)vminq_u8((uint8x16_t)(a), (uint8x16_t)(b)))
#define floc_max_bytes(a, b) ((floc_uvec)vmaxq_u8((uint8x16_t)(a), (uint8x16_t)(b)))
#elif FLOC_WIDTH == 4
#define floc_min_bytes(a, b) ((floc_uvec)wasm_u8x16_min((v128_t)(a), (v128_t)(b)))
#define floc_max_bytes(a, b) ((floc_uvec)wasm_u8x16_max((v128_t)(a), (v128_t)(b)))
#else
/* max(a - b, 0) for each byte. */
FLOC_TINY uint32_t floc_excess_bytes(uint32_t a, uint32_t b)
{
#ifdef FLOC_ARM_DSP
    return __uqsub8(a, b);
#else
    const uint32_t difference = (a | 0x80808080u) - b, no_borrow = difference & 0x80808080u;
    return difference & (no_borrow - (no_borrow >> 7));
#endif
}
FLOC_TINY uint32_t floc_min_bytes(uint32_t a, uint32_t b) { return a - floc_excess_bytes(a, b); }
FLOC_TINY uint32_t floc_max_bytes(uint32_t a, uint32_t b) { return b + floc_excess_bytes(a, b); }
#endif

/* Adds to each lane of `sums` the dot product of that lane's four bytes in `a` (0 to 127) and in
 * `b` (signed). */
FLOC_TINY floc_uvec floc_add_dot(floc_uvec sums, floc_uvec a, floc_uvec b)
{
#if FLOC_WIDTH == 16 && (defined(FLOC_VNNI) || defined(__AVX512VNNI__))
    return (floc_uvec)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
#elif FLOC_WIDTH >= 8
    return sums + FLOC_X86(madd_epi16, FLOC_X86(maddubs_epi16, a, b), floc_splat_int(0x10001u));
#elif FLOC_WIDTH == 4 && defined(__ARM_FEATURE_DOTPROD)
    return (floc_uvec)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
#elif FLOC_WIDTH == 4 && defined(__aarch64__)
    const int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    const int16x8_t high = vmull_high_s8((int8x16_t)a, (int8x16_t)b);
    return (floc_uvec)vpadalq_s16((int32x4_t)sums, vpaddq_s16(low, high));
#elif FLOC_WIDTH == 4
    typedef int16_t halves __attribute__((vector_size(16)));
    const halves a_even = (halves)(a & 0x00FF00FFu), a_odd = (halves)a >> 8;
    const halves b_even = (halves)(b << 8 & 0xFF00FF00u) >> 8, b_odd = (halves)b >> 8;
#ifdef __SSE2__
#define floc_dot_halves(a, b) ((floc_uvec)_mm_madd_epi16((__m128i)a, (__m128i)b))
#else
#define floc_dot_halves(a, b) ((floc_uvec)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b))
#endif
    return sums + floc_dot_halves(a_even, b_even) + floc_dot_halves(a_odd, b_odd);
#elif defined(FLOC_ARM_DSP)
    const int32_t even = __smlad(__sxtb16((int32_t)a), __sxtb16((int32_t)b), (int32_t)sums);
    return (uint32_t)__smlad(__sxtb16((int32_t)(a >> 8)), __sxtb16((int32_t)(b >> 8)), even);
#else
    return sums + (a & 255) * (uint32_t)(int8_t)b + (a >> 8 & 255) * (uint32_t)(int8_t)(b >> 8)
         + (a >> 16 & 255) * (uint32_t)(int8_t)(b >> 16) + (a >> 24) * (uint32_t)(int8_t)(b >> 24);
#endif
}

/* Adds to each lane of `sums` that lane's four bytes (0 to 127). */
FLOC_TINY floc_uvec floc_add_bytes(floc_uvec sums, floc_uvec bytes)
{
#if FLOC_WIDTH > 1
    return floc_add_dot(sums, bytes, floc_splat_int(FLOC_BYTE_ONES));
#elif defined(FLOC_ARM_DSP)
    return __usada8(bytes, 0, sums);
#else
    bytes += bytes >> 16;
    return sums + (bytes & 255) + (bytes >> 8 & 255);
#endif
}

/* The numbers of the lanes of a tile. */
static const uint32_t floc_lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* Appends `first` plus the number of each lane that has its bit set. Returns the new length. The
 * list must have room for a whole vector more. */
FLOC_TINY size_t floc_list_lanes(uint32_t *list, size_t length, uint32_t bits, uint32_t first)
{
#if FLOC_WIDTH == 16
    const __m512i numbers = (__m512i)(floc_load_ints(floc_lane_numbers) + first);
    _mm512_storeu_si512(list + length, _mm512_maskz_compress_epi32((__mmask16)bits, numbers));
    return length + (size_t)__builtin_popcount(bits);
#else
    for (uint32_t lane = 0; lane < FLOC_WIDTH; lane++) {
        list[length] = first + lane;
        length += bits >> lane & 1;
    }
    return length;
#endif
}

/* Stores the low byte of each lane. */
FLOC_TINY void floc_store_bytes(uint8_t *to, floc_uvec lanes)
{
#if FLOC_WIDTH == 16
    _mm_storeu_si128((__m128i *)(void *)to, _mm512_cvtepi32_epi8((__m512i)lanes));
#else
    uint32_t each[FLOC_WIDTH];
    floc_copy(each, &lanes, sizeof each);
    for (size_t lane = 0; lane < FLOC_WIDTH; lane++)
        to[lane] = (uint8_t)each[lane];
#endif
}

#endif
