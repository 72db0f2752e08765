/* Validates the arrays of a tree sum. */
#ifndef FLOC_SUM_CHECKS_H
#define FLOC_SUM_CHECKS_H

#include "floc_sum_record.h"

static inline int floc_check_sum_columns(floc_checker *checker, const floc_tree_sum *sum)
{
    const floc_model *model = checker->model;
    const floc_bin_mapper *mapper = &sum->bin_mapper;
    uint64_t columns = mapper->columns.count;
    FLOC_REQUIRE(floc_check_bin_mapper(checker, mapper));
    FLOC_REQUIRE(floc_check_span(checker, sum->search_trees, 4));
    FLOC_REQUIRE(floc_check_span(checker, sum->search_roots, 4)
                 && sum->search_roots.count == columns);
    for (uint32_t at = 0; at < mapper->columns.count; at++) {
        const floc_column *column = FLOC_AT(floc_column, model, mapper->columns) + at;
        const uint64_t root = FLOC_AT(uint32_t, model, sum->search_roots)[at];
        /* Vectors may load a tile past the end of either array. */
        FLOC_REQUIRE(column->scale == 0.0f);
        FLOC_REQUIRE((uint32_t)column->first + column->n_thresholds + FLOC_TILE
                     <= mapper->thresholds.count);
        FLOC_REQUIRE(root + floc_search_tree_size(column->n_thresholds) + FLOC_TILE
                     <= sum->search_trees.count);
    }
    FLOC_REQUIRE(floc_check_span(checker, sum->ranges, 4));
    FLOC_REQUIRE(sum->ranges.count == 0
                 || sum->ranges.count == 2 * (mapper->first_columns.count - 1));
    FLOC_REQUIRE(floc_check_span(checker, sum->background_bins, 1));
    FLOC_REQUIRE(sum->background_bins.count
                 == (sum->ranges.count ? FLOC_BACKGROUNDS * columns : 0));
    FLOC_REQUIRE(floc_check_span(checker, sum->categoricals, sizeof(floc_categorical)));
    for (uint32_t at = 0; at < sum->categoricals.count; at++) {
        const floc_categorical *each = FLOC_AT(floc_categorical, model, sum->categoricals) + at;
        FLOC_REQUIRE(floc_check_span(checker, each->edges, 8));
        FLOC_REQUIRE(floc_check_span(checker, each->indicators, 1));
        FLOC_REQUIRE(each->indicators.count == (each->edges.count + UINT64_C(2)) * each->bytes);
        FLOC_REQUIRE(each->feature < mapper->first_columns.count - 1);
        columns += UINT64_C(8) * each->bytes;
    }
    return sum->columns == columns && sum->row_bytes >= columns && sum->row_bytes > 0
        && sum->row_bytes % FLOC_WIDEST_PAGE == 0 && sum->row_bytes <= FLOC_MAX_NEED / 16;
}

static inline int floc_check_sum_tree(const floc_tree_sum *sum, const void *nodes, size_t root,
                                      uint32_t leaves)
{
    const uint32_t size = 2 * leaves - 1;
    uint32_t valid = 1;
    for (uint32_t at = 0; at < size; at++) {
        const uint32_t column = floc_sum_column(nodes, root + at, sum->is_shallow != 0);
        const uint32_t jump = floc_sum_jump(nodes, root + at, sum->is_shallow != 0);
        valid &= ((jump == 0) & (column < leaves))
               | ((jump >> 8 > 0) & (jump >> 8 < size - at - 1) & (column < sum->columns));
    }
    return (int)valid;
}

static inline int floc_check_splits(floc_checker *checker, const floc_tree_sum *sum)
{
    const uint32_t *first_leaves = FLOC_AT(uint32_t, checker->model, sum->first_leaves);
    const uint32_t trees = sum->first_leaves.count - 1;
    FLOC_REQUIRE(floc_check_span(checker, sum->splits, 1) && sum->splits.count >= FLOC_GROUP_TREES);
    FLOC_REQUIRE(
        floc_check_starts(checker, sum->first_splits, sum->splits.count - FLOC_GROUP_TREES));
    FLOC_REQUIRE(sum->first_splits.count - 1 == (trees + FLOC_GROUP_TREES - 1) / FLOC_GROUP_TREES);
    FLOC_REQUIRE(floc_check_span(checker, sum->lanes, 1) && sum->lanes.count == trees);
    FLOC_REQUIRE(floc_check_span(checker, sum->lane_sizes, 1));
    FLOC_REQUIRE(sum->lane_sizes.count == floc_round_up(trees, FLOC_GROUP_TREES));
    for (uint32_t lane = 0; lane < sum->lane_sizes.count; lane++)
        FLOC_REQUIRE(FLOC_AT(uint8_t, checker->model, sum->lane_sizes)[lane]
                     <= floc_group_splits(checker->model, sum, lane).count);
    for (uint32_t tree = 0; tree < trees; tree++) {
        FLOC_REQUIRE(FLOC_AT(uint8_t, checker->model, sum->lanes)[tree]
                     < floc_group_splits(checker->model, sum, tree).trees);
        const floc_splits splits = floc_splits_of(checker->model, sum, tree);
        const size_t own = first_leaves[tree + 1] - first_leaves[tree] - 1;
        FLOC_REQUIRE(own <= splits.count && splits.count < FLOC_SHALLOW_LEAVES);
        for (size_t at = 0; at < splits.count; at++) {
            const uint8_t *split = splits.first + at * FLOC_SPLIT_BYTES * splits.trees;
            FLOC_REQUIRE(at < own
                             ? floc_split_column(splits, split) < sum->columns
                             : split[FLOC_SPLIT_THRESHOLD * splits.trees] == (255 ^ FLOC_FLIP));
        }
    }
    return 1;
}

static inline int floc_check_sum_trees(floc_checker *checker, const floc_tree_sum *sum)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_starts(checker, sum->first_leaves, 1u << 28));
    const uint32_t *firsts = FLOC_AT(uint32_t, model, sum->first_leaves);
    const uint32_t trees = sum->first_leaves.count - 1, leaves = firsts[trees];
    FLOC_REQUIRE(firsts[0] == 0 && floc_check_starts(checker, sum->first_trees, trees));
    FLOC_REQUIRE(FLOC_AT(uint32_t, model, sum->first_trees)[sum->first_trees.count - 1] == trees);
    FLOC_REQUIRE(floc_check_span(checker, sum->nodes, sum->is_shallow ? 4 : 8));
    FLOC_REQUIRE(floc_check_span(checker, sum->values, 8));
    FLOC_REQUIRE(sum->nodes.count == 2 * leaves - trees);
    FLOC_REQUIRE(sum->values.count == (uint64_t)leaves * sum->width);
    for (uint32_t tree = 0; tree < trees; tree++) {
        const uint32_t count = firsts[tree + 1] - firsts[tree];
        FLOC_REQUIRE(count > 0 && count <= (sum->is_shallow ? FLOC_SHALLOW_LEAVES : 1u << 23));
        FLOC_REQUIRE(!sum->is_shallow || count <= sum->row_bytes);
    }
    for (uint32_t tree = 0; tree < trees; tree++)
        FLOC_REQUIRE(floc_check_sum_tree(sum, FLOC_AT(uint8_t, model, sum->nodes),
                                         2 * firsts[tree] - tree, firsts[tree + 1] - firsts[tree]));
    return !sum->is_shallow || floc_check_splits(checker, sum);
}

#endif
