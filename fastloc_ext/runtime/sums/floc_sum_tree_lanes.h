/* Finds one row's leaves in a group of shallow trees, with one tree in each lane.
 *
 * Each lane needs the bin of another column. A byte shuffle picks those from a page of the row's
 * bins. Pages that hold only zeros are skipped, which are most pages of a Wi-Fi scan. */
#ifndef FLOC_SUM_TREE_LANES_H
#define FLOC_SUM_TREE_LANES_H

#include "floc_sum_lanes.h"

#if FLOC_WIDTH == 16 && (defined(FLOC_VBMI) || defined(__AVX512VBMI__))
#define FLOC_PAGE 128
#elif FLOC_WIDTH >= 8
#define FLOC_PAGE 16
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#define FLOC_PAGE 64
#endif

#ifdef FLOC_PAGE

#define FLOC_TREE_VECTORS (FLOC_WIDTH == 16 ? 2 : 4)

static inline floc_lanes floc_pick_bins(const uint8_t *page, floc_lanes offsets)
{
#if FLOC_PAGE == 128
    const __m512i low = _mm512_loadu_si512(page), high = _mm512_loadu_si512(page + 64);
    return (floc_lanes)_mm512_permutex2var_epi8(low, (__m512i)offsets, high);
#elif FLOC_WIDTH == 16
    const __m512i bins = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)page));
    return (floc_lanes)_mm512_shuffle_epi8(bins, (__m512i)offsets);
#elif FLOC_WIDTH == 8
    const __m256i bins = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)page));
    return (floc_lanes)_mm256_shuffle_epi8(bins, (__m256i)offsets);
#else
    const uint8x16x4_t bins = {
        {vld1q_u8(page), vld1q_u8(page + 16), vld1q_u8(page + 32), vld1q_u8(page + 48)}};
    return (floc_lanes)vqtbl4q_u8(bins, (uint8x16_t)(offsets % FLOC_PAGE));
#endif
}

/* Lists the pages that have a bin other than 0, as FLOC_SPLIT_HIGH numbers them, and returns their
 * count. */
static inline size_t floc_list_pages(const uint8_t *bins, size_t columns, uint32_t *pages)
{
    size_t count = 0;
    for (uint32_t first = 0; first < columns; first += FLOC_PAGE) {
        uint64_t words[FLOC_PAGE / 8], any = 0;
        floc_copy(words, bins + first, sizeof words);
        for (size_t at = 0; at < FLOC_PAGE / 8; at++)
            any |= words[at];
        pages[count] = first / 16 * 0x01010101u; /* a word is faster to broadcast than a byte */
        count += any != 0;
    }
    return count;
}

/* A row's bins, and its pages that are not all zeros. */
typedef struct {
    const uint8_t *bins;
    const uint32_t *pages;
    size_t n_pages;
} floc_paged_row;

/* Applies one split in each lane of a few vectors. `trees` is the size of the group. */
FLOC_SPECIALISED void floc_split_tree_lanes(const uint8_t *split, size_t trees, floc_paged_row row,
                                            floc_lanes to, floc_lanes *leaves, size_t vectors)
{
    const floc_uvec no_words = {0};
    floc_lanes offsets[FLOC_TREE_VECTORS], page[FLOC_TREE_VECTORS],
        picked[FLOC_TREE_VECTORS] = {{0}};
    FLOC_UNROLLED
    for (size_t at = 0; at < vectors; at++) {
        const uint8_t *lanes = split + at * FLOC_BYTE_LANES;
        offsets[at] = floc_load_lanes(lanes + FLOC_SPLIT_LOW * trees);
        page[at] = floc_load_lanes(lanes + FLOC_SPLIT_HIGH * trees) & (256 - FLOC_PAGE / 16);
    }
    for (size_t i = 0; i < row.n_pages; i++) {
        const floc_lanes this_page = (floc_lanes)(no_words + row.pages[i]);
        const uint8_t *bins = row.bins + (uint8_t)row.pages[i] * 16;
        FLOC_UNROLLED
        for (size_t at = 0; at < vectors; at++)
            picked[at] = floc_where_equal(page[at], this_page, floc_pick_bins(bins, offsets[at]),
                                          picked[at]);
    }
    FLOC_UNROLLED
    for (size_t at = 0; at < vectors; at++) {
        const uint8_t *lanes = split + at * FLOC_BYTE_LANES;
        const floc_lanes threshold = floc_load_lanes(lanes + FLOC_SPLIT_THRESHOLD * trees);
        const floc_lanes from = floc_load_lanes(lanes + FLOC_SPLIT_LEAF * trees);
        leaves[at] = floc_apply_split(leaves[at], picked[at] ^ FLOC_FLIP, threshold, from, to);
    }
}

/* Writes the leaves of FLOC_TREE_VECTORS of trees. The later vectors have the smaller trees, so
 * they finish first. */
FLOC_SPECIALISED void floc_run_tree_lanes(floc_splits splits, const uint8_t *sizes,
                                          floc_paged_row row, uint8_t *out)
{
    floc_lanes leaves[FLOC_TREE_VECTORS] = {{0}}, to = {0};
    size_t done = 0;
    FLOC_UNROLLED
    for (size_t vectors = FLOC_TREE_VECTORS; vectors > 0; vectors--) {
        for (const size_t size = sizes[(vectors - 1) * FLOC_BYTE_LANES]; done < size; done++) {
            const uint8_t *split = splits.first + done * FLOC_SPLIT_BYTES * splits.trees;
            floc_split_tree_lanes(split, splits.trees, row, to += 1, leaves, vectors);
        }
        floc_store_lanes(out + (vectors - 1) * FLOC_BYTE_LANES, leaves[vectors - 1]);
    }
}

/* Writes the leaves, by lane, of the group from tree `first`. Returns 0 if a walk is faster. */
static inline int floc_find_leaves_in_lanes(const floc_model *model, const floc_tree_sum *sum,
                                            size_t first, const uint8_t *bins, uint32_t *leaves)
{
    uint32_t pages[FLOC_PAGED_COLUMNS / FLOC_PAGE];
    uint8_t found[FLOC_GROUP_TREES];
    if (!sum->is_shallow || sum->columns > FLOC_PAGED_COLUMNS)
        return 0;
    const uint8_t *sizes = FLOC_AT(uint8_t, model, sum->lane_sizes) + first;
    const floc_paged_row row = {bins, pages, floc_list_pages(bins, sum->columns, pages)};
    const floc_paged_row one_page = {bins, pages, 1};
    floc_splits splits = floc_group_splits(model, sum, first);
    size_t vectors = 0;
    for (size_t lane = 0; lane < FLOC_GROUP_TREES; lane += FLOC_BYTE_LANES)
        vectors += sizes[lane];
    if (vectors * (row.n_pages + 3) > 2 * splits.trees * (sum->mean_depth + 3))
        return 0; /* the two sides estimate the two costs */
    for (size_t lane = 0; lane < splits.trees; lane += FLOC_TREE_VECTORS * FLOC_BYTE_LANES) {
        if (row.n_pages == 1)
            floc_run_tree_lanes(splits, sizes + lane, one_page, found + lane);
        else
            floc_run_tree_lanes(splits, sizes + lane, row, found + lane);
        splits.first += FLOC_TREE_VECTORS * FLOC_BYTE_LANES;
    }
    for (size_t lane = 0; lane < splits.trees; lane++)
        leaves[lane] = found[lane];
    return 1;
}

#endif
#endif
