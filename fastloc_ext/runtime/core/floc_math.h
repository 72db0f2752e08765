/* Arithmetic that gives the same bits on every target, which libm does not promise. */
#ifndef FLOC_MATH_H
#define FLOC_MATH_H

#include "floc_simd.h"

static inline uint32_t floc_popcount(uint32_t bits)
{
#if FLOC_WIDTH >= 8
    return (uint32_t)__builtin_popcount(bits);
#else
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    return ((bits + (bits >> 4)) & 0x0F0F0F0Fu) * 0x01010101u >> 24;
#endif
}

/* The position of the lowest set bit. `bits` must not be 0. */
static inline uint32_t floc_lowest_bit(uint32_t bits)
{
#ifdef FLOC_GNU
    return (uint32_t)__builtin_ctzl(bits);
#else
    return floc_popcount(~bits & (bits - 1));
#endif
}

static inline size_t floc_round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* Sums a tile pairwise, in the same order at every vector width. */
static inline float floc_sum_tile(const float *tile)
{
    float sums[4];
    for (size_t lane = 0; lane < 4; lane++)
        sums[lane] = (tile[lane] + tile[lane + 8]) + (tile[lane + 4] + tile[lane + 12]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* 2^x, with a relative error under 2e-7. x is clamped to ±100. */
static inline floc_vec floc_exp2_lanes(floc_vec x)
{
    x = floc_min(floc_max(x, floc_splat(-100.0f)), floc_splat(100.0f));
    floc_vec whole = x + FLOC_ROUNDER, part = x - (whole - FLOC_ROUNDER);
    floc_vec series = part * 1.5469734e-4f + 1.3400432e-3f;
    series = series * part + 9.6180253e-3f;
    series = series * part + 5.5503272e-2f;
    series = series * part + 2.4022651e-1f;
    series = series * part + 6.9314721e-1f;
    series = series * part + 1.0f;
    floc_uvec exponent, bits;
    floc_store(&exponent, whole);
    floc_store(&bits, series);
    bits += exponent << 23;
    return floc_load(&bits);
}

static inline floc_vec floc_sigmoid_lanes(floc_vec x)
{
    return 1.0f / (1.0f + floc_exp2_lanes(x * -FLOC_LOG2_E));
}

static inline float floc_exp2(float x)
{
    return floc_first_lane(floc_exp2_lanes(floc_splat(x)));
}

/* The logarithm to base 2 of a positive x, from the series for atanh. */
static inline floc_vec floc_log2_lanes(floc_vec x)
{
    const uint32_t root_half = 0x3F3504F3u, one = 0x3F800000u, two_to_23 = 0x4B000000u;
    floc_uvec bits;
    floc_store(&bits, x);
    bits += one - root_half;
    const floc_uvec exponent = bits >> 23 | two_to_23, mantissa = (bits & 0x7FFFFFu) + root_half;
    const floc_vec whole = floc_load(&exponent) - (8388608.0f + 127.0f);
    const floc_vec part = floc_load(&mantissa);
    const floc_vec t = (part - 1.0f) / (part + 1.0f), t2 = t * t;
    return whole + t * (2.8853901f + t2 * (0.96179669f + t2 * (0.57658342f + t2 * 0.43425594f)));
}

static inline float floc_log2(float x)
{
    return floc_first_lane(floc_log2_lanes(floc_splat(x)));
}

#endif
