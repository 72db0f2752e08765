/* Walks one tree for many rows with AVX2 or AVX-512, one row in each lane.
 *
 * A row has so few bins that they stay in vectors, so choosing the next node needs no indexed load.
 * A separate pass fetches the nodes with scalar loads, which is faster than the gather
 * instructions.
 * Limits: 32-bit nodes and 64 columns. */
#ifndef FLOC_WALK_X86_H
#define FLOC_WALK_X86_H

#include "floc_nodes.h"

#if FLOC_WIDTH >= 8

#define FLOC_LANE_COLUMNS 64
#define FLOC_LANE_ROWS 256
#define FLOC_GROUPS (FLOC_LANE_ROWS / FLOC_WIDTH)

/* The state of FLOC_WIDTH rows. */
typedef struct {
    floc_uvec at;                          /* a node, or the index of the next */
    floc_uvec bins[FLOC_LANE_COLUMNS / 4]; /* four columns in each lane */
} floc_group;

static inline int floc_can_walk_in_lanes(const floc_walks *walks)
{
    return walks->child_bits != FLOC_WIDE_CHILD_BITS && walks->stride <= FLOC_LANE_COLUMNS
        && walks->rows >= 48;
}

/* Selects `later` in lanes whose column is at least `first`, and `earlier` in the others. */
static inline floc_uvec floc_select_by_column(floc_uvec column, int first, floc_uvec earlier,
                                              floc_uvec later)
{
#if FLOC_WIDTH == 16
    __mmask16 is_later = _mm512_cmpge_epu32_mask((__m512i)column, _mm512_set1_epi32(first));
    return (floc_uvec)_mm512_mask_mov_epi32((__m512i)earlier, is_later, (__m512i)later);
#else
    __m256i is_later = _mm256_cmpgt_epi32((__m256i)column, _mm256_set1_epi32(first - 1));
    return (floc_uvec)_mm256_blendv_epi8((__m256i)earlier, (__m256i)later, is_later);
#endif
}

static inline int floc_any_split(floc_uvec nodes)
{
#if FLOC_WIDTH == 16
    return _mm512_test_epi32_mask((__m512i)nodes, _mm512_set1_epi32(255)) != 0;
#else
    return !_mm256_testz_si256((__m256i)nodes, _mm256_set1_epi32(255));
#endif
}

/* Replaces each node with the index of the next. For a leaf, that is the index of its value. */
FLOC_SPECIALISED void floc_choose_children(floc_group *group, uint32_t child_bits, int stride)
{
    const floc_uvec column = group->at >> (child_bits + 8);
    floc_uvec four = group->bins[0];
    for (int first = 4; first < stride; first += 4)
        four = floc_select_by_column(column, first, four, group->bins[first / 4]);
    const floc_uvec bin = four >> (column << 3 & 24) & 255;
    group->at = (group->at + bin) >> 8 & (((uint32_t)1 << child_bits) - 1);
}

/* Two lanes at a time, which halves the stores. */
static inline void floc_fetch_children(floc_group *group, const uint32_t *nodes)
{
    typedef uint64_t floc_pair __attribute__((may_alias));
    volatile floc_pair *pairs = (floc_pair *)&group->at; /* prevents slow vectorisation */
    for (int i = 0; i < FLOC_WIDTH / 2; i++) {
        uint64_t pair = pairs[i];
        pairs[i] = nodes[(uint32_t)pair] | (uint64_t)nodes[pair >> 32] << 32;
    }
}

FLOC_SPECIALISED void floc_walk_groups(const floc_walks *walks, uint32_t root, floc_group *groups,
                                       size_t count, int stride)
{
    const uint32_t *nodes = (const uint32_t *)walks->nodes, child_bits = walks->child_bits;
    const floc_uvec zero = {0};
    floc_group *active[FLOC_GROUPS];
    for (size_t i = 0; i < count; i++)
        (active[i] = groups + i)->at = zero + nodes[root];
    while (count) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            floc_group *group = active[kept] = active[i];
            kept += floc_any_split(group->at);
            floc_choose_children(group, child_bits, stride);
        }
        count = kept;
        for (size_t i = 0; i < count; i++)
            floc_fetch_children(active[i], nodes);
    }
}

/* Copies each row's bins into its lane. Spare lanes repeat the last row. */
static inline void floc_transpose_bins(const floc_walks *walks, size_t first, size_t rows,
                                       floc_group *groups)
{
    for (size_t lane = 0; lane < floc_round_up(rows, FLOC_WIDTH); lane++) {
        const size_t row = first + (lane < rows ? lane : rows - 1);
        const uint8_t *bins = walks->bins + row * walks->stride;
        uint8_t *to = (uint8_t *)groups[lane / FLOC_WIDTH].bins + 4 * (lane % FLOC_WIDTH);
        for (size_t tile = 0; tile < walks->stride && tile < FLOC_LANE_COLUMNS; tile += FLOC_TILE)
            for (size_t at = 0; at < FLOC_TILE; at += 4)
                floc_copy(to + (tile + at) * FLOC_WIDTH, bins + tile + at, 4);
    }
}

static inline void floc_walk_lanes(floc_walks walks)
{
    floc_group groups[FLOC_GROUPS];
    for (size_t first = 0; first < walks.rows; first += FLOC_LANE_ROWS) {
        const size_t left = walks.rows - first;
        const size_t rows = left < FLOC_LANE_ROWS ? left : FLOC_LANE_ROWS;
        const size_t count = (rows + FLOC_WIDTH - 1) / FLOC_WIDTH, whole = rows / FLOC_WIDTH;
        floc_transpose_bins(&walks, first, rows, groups);
        for (size_t tree = 0; tree < walks.trees; tree++) {
            if (walks.stride == FLOC_TILE)
                floc_walk_groups(&walks, walks.roots[tree], groups, count, FLOC_TILE);
            else
                floc_walk_groups(&walks, walks.roots[tree], groups, count, (int)walks.stride);
            uint32_t *leaf_values = walks.leaf_values + tree * walks.rows + first;
            for (size_t i = 0; i < whole; i++)
                floc_copy(leaf_values + i * FLOC_WIDTH, &groups[i].at, sizeof(floc_uvec));
            for (size_t row = whole * FLOC_WIDTH; row < rows; row++)
                leaf_values[row] = groups[whole].at[row % FLOC_WIDTH];
        }
    }
}

#endif
#endif
