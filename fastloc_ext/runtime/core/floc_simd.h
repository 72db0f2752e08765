/* A portable SIMD vector of floats. It has as many lanes as the target offers, and one in plain
 * C99.
 *
 * The engines are written once, with floc_vec. Each lane does the same IEEE operations in the same
 * order at every width. So every target gives the same bits, provided that the compiler does not
 * fuse multiplications with additions (-ffp-contract=off). */
#ifndef FLOC_SIMD_H
#define FLOC_SIMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __FAST_MATH__
#error "fastloc relies on NaN and exact rounding; build it without -ffast-math"
#endif

/* Clang has GNU C's extensions even in MSVC mode, where it does not define __GNUC__. */
#if (defined(__GNUC__) || defined(__clang__)) && !defined(FLOC_PLAIN_C)
#define FLOC_GNU 1
#define floc_copy __builtin_memcpy
#define floc_fill __builtin_memset
#define floc_sqrt __builtin_sqrtf
#define FLOC_NAN __builtin_nanf("")
#define FLOC_INFINITY __builtin_inff()
#define FLOC_NOINLINE static __attribute__((noinline, unused))
#else
#include <math.h>
#include <string.h>
#define floc_copy memcpy
#define floc_fill memset
#define floc_sqrt sqrtf
#define FLOC_NAN NAN
#define FLOC_INFINITY INFINITY
#define FLOC_NOINLINE static inline
#endif

/* Force inlining, so that the compiler specialises the loop for each constant argument. */
#if defined(FLOC_GNU) && !defined(__OPTIMIZE_SIZE__)
#define FLOC_SPECIALISED static inline __attribute__((always_inline))
#else
#define FLOC_SPECIALISED static inline
#endif

/* Force inlining, even when optimising for size: the call costs more than the body. */
#ifdef FLOC_GNU
#define FLOC_TINY static inline __attribute__((always_inline))
#else
#define FLOC_TINY static inline
#endif

/* Unroll the next loop, whose count is a small constant, so that its arrays become registers.
 * Clang does so unasked. */
#if defined(FLOC_GNU) && !defined(__clang__) && __GNUC__ >= 8
#define FLOC_UNROLLED _Pragma("GCC unroll 8")
#else
#define FLOC_UNROLLED
#endif

#ifndef FLOC_WIDTH
#if !defined(FLOC_GNU)
#define FLOC_WIDTH 1
#elif defined(__AVX512BW__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
#define FLOC_WIDTH 16
#elif defined(__AVX2__)
#define FLOC_WIDTH 8
#elif defined(__SSE2__) || defined(__aarch64__) || defined(__wasm_simd128__)
#define FLOC_WIDTH 4
#else
#define FLOC_WIDTH 1
#endif
#endif

#if FLOC_WIDTH >= 8
#include <immintrin.h>
#elif FLOC_WIDTH == 4 && defined(__SSE2__)
#include <emmintrin.h>
#endif

/* GCC for Windows puts AVX vectors on a stack that it does not align (GCC bug 54412). These
 * assembler macros replace its aligned moves with unaligned ones, which are as fast. */
#if FLOC_WIDTH >= 8 && defined(_WIN64) && defined(__GNUC__) && !defined(__clang__)
#define FLOC_REPLACE(aligned, unaligned) \
    ".macro " aligned " operands:vararg\n" unaligned " \\operands\n.endm\n"
__asm__(".ifndef floc_unaligned_moves\n.set floc_unaligned_moves, 1\n"
        FLOC_REPLACE("vmovaps", "vmovups") FLOC_REPLACE("vmovapd", "vmovupd")
        FLOC_REPLACE("vmovdqa", "vmovdqu") FLOC_REPLACE("vmovdqa32", "vmovdqu32")
        FLOC_REPLACE("vmovdqa64", "vmovdqu64") ".endif");
#endif

/* A tile is 16 floats, the widest vector. Arrays that are read as vectors are padded to whole
 * tiles, on every target. */
#define FLOC_TILE 16
#define FLOC_LOG2_E 1.44269504f

#if FLOC_WIDTH == 1
typedef float floc_vec;
typedef uint32_t floc_uvec;
#else
typedef float floc_vec __attribute__((vector_size(4 * FLOC_WIDTH)));
typedef uint32_t floc_uvec __attribute__((vector_size(4 * FLOC_WIDTH)));
#endif

/* Adding this to a float leaves the nearest integer in the low bits of the sum. */
#define FLOC_ROUNDER 12582912.0f
#define FLOC_ROUNDER_BITS 0x4B400000u

FLOC_TINY uint32_t floc_float_bits(float value)
{
    uint32_t bits;
    floc_copy(&bits, &value, sizeof bits);
    return bits;
}

static inline floc_vec floc_load(const void *from)
{
    floc_vec lanes;
    floc_copy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void floc_store(void *to, floc_vec lanes)
{
    floc_copy(to, &lanes, sizeof lanes);
}

static inline floc_vec floc_splat(float value)
{
    floc_vec zero = {0};
    return value - zero;
}

static inline float floc_first_lane(floc_vec lanes)
{
    float first;
    floc_copy(&first, &lanes, sizeof first);
    return first;
}

/* floc_min and floc_max return b in lanes where either input is NaN. floc_mask_le returns one bit
 * for each lane, set where a <= b. */
#if FLOC_WIDTH == 16
#define floc_min(a, b) ((floc_vec)_mm512_min_ps(a, b))
#define floc_max(a, b) ((floc_vec)_mm512_max_ps(a, b))
#define floc_mask_le(a, b) ((uint32_t)_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ))
#define floc_load_int8(bytes) \
    ((floc_vec)_mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(bytes)))))
#elif FLOC_WIDTH == 8
#define floc_min(a, b) ((floc_vec)_mm256_min_ps(a, b))
#define floc_max(a, b) ((floc_vec)_mm256_max_ps(a, b))
#define floc_mask_le(a, b) ((uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ)))
#define floc_load_int8(bytes) \
    ((floc_vec)_mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(bytes)))))
#elif FLOC_WIDTH == 4 && defined(__SSE2__)
#define floc_min(a, b) ((floc_vec)_mm_min_ps(a, b))
#define floc_max(a, b) ((floc_vec)_mm_max_ps(a, b))
#define floc_mask_le(a, b) ((uint32_t)_mm_movemask_ps(_mm_cmple_ps(a, b)))
static inline floc_vec floc_load_int8(const int8_t *bytes)
{
    int32_t four;
    floc_copy(&four, bytes, sizeof four);
    __m128i lanes = _mm_unpacklo_epi8(_mm_cvtsi32_si128(four), _mm_cvtsi32_si128(four));
    return _mm_cvtepi32_ps(_mm_srai_epi32(_mm_unpacklo_epi16(lanes, lanes), 24));
}
#elif FLOC_WIDTH == 4
static inline floc_vec floc_select(floc_uvec take_a, floc_vec a, floc_vec b)
{
    return (floc_vec)((take_a & (floc_uvec)a) | (~take_a & (floc_uvec)b));
}
static inline floc_vec floc_min(floc_vec a, floc_vec b)
{
    return floc_select((floc_uvec)(a < b), a, b);
}
static inline floc_vec floc_max(floc_vec a, floc_vec b)
{
    return floc_select((floc_uvec)(a > b), a, b);
}
static inline uint32_t floc_mask_le(floc_vec a, floc_vec b)
{
    const floc_uvec weights = {1, 2, 4, 8};
    floc_uvec bits = (floc_uvec)(a <= b) & weights;
    uint64_t halves[2];
    floc_copy(halves, &bits, sizeof halves);
    return (uint32_t)((halves[0] | halves[1]) | (halves[0] | halves[1]) >> 32);
}
static inline floc_vec floc_load_int8(const int8_t *bytes)
{
    typedef int32_t whole __attribute__((vector_size(16)));
    const floc_uvec to_top = {24, 16, 8, 0}, zero = {0};
    uint32_t four;
    floc_copy(&four, bytes, sizeof four);
    return __builtin_convertvector((whole)((zero + four) << to_top) >> 24, floc_vec);
}
#else
static inline floc_vec floc_min(floc_vec a, floc_vec b) { return a < b ? a : b; }
static inline floc_vec floc_max(floc_vec a, floc_vec b) { return a > b ? a : b; }
static inline uint32_t floc_mask_le(floc_vec a, floc_vec b)
{
    return a <= b;
}
static inline floc_vec floc_load_int8(const int8_t *bytes)
{
    return (float)*bytes;
}
#endif

#endif
