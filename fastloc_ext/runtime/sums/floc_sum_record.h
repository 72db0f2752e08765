/* The record of a tree sum.
 *
 * Each tree is stored twice. `nodes` is for walking from the root (floc_sum_walk.h). `splits` is
 * for testing every split in vectors (floc_sum_lanes.h), and is empty unless all trees are shallow.
 * Both give the same number to a leaf.
 * Limits: 2^23 leaves in a tree. A shallow tree has at most 256, and tests 32,768 columns. */
#ifndef FLOC_SUM_RECORD_H
#define FLOC_SUM_RECORD_H

#include "../core/floc_bins.h"
#include "../core/floc_link.h"
#include "../core/floc_rows.h"

#define FLOC_SHALLOW_LEAVES 256
#define FLOC_GROUP_TREES 128

enum { FLOC_BELOW, FLOC_ABOVE, FLOC_MISSING, FLOC_BACKGROUNDS }; /* see floc_sum_sparse.h */

/* A categorical feature has a column for each distinct split on it. The bin is 0 for left. */
typedef struct {
    floc_span edges;      /* double, ascending; a value's interval is the count below it */
    floc_span indicators; /* a row of `bytes` for each interval, then one for NaN */
    uint32_t feature;
    uint32_t bytes; /* each holds the bins of eight columns */
} floc_categorical;

/* A split has these bytes. Trees are in groups, which store the first byte of every tree's first
 * split, then the second byte, and so on. A tree's position there is its lane. The largest
 * trees come first, and the others are padded with splits that go left. */
enum {
    FLOC_SPLIT_LOW,       /* the column's lowest seven bits */
    FLOC_SPLIT_HIGH,      /* the column, shifted right by 4 or, in a model with many, by 7 */
    FLOC_SPLIT_THRESHOLD, /* the highest bin that goes left, with FLOC_FLIP */
    FLOC_SPLIT_LEAF,      /* the leaf that it divides */
    FLOC_SPLIT_BYTES
};
#define FLOC_WIDEST_PAGE 128 /* see floc_sum_tree_lanes.h */
#define FLOC_PAGED_COLUMNS 4096
#define FLOC_FLIP 0x80 /* flips the top bit: most processors compare only signed bytes */

typedef struct {
    floc_link link;
    double missing_low, missing_high; /* threshold splits treat this range as NaN */
    float sure_low, sure_high;        /* only missing values round to these floats */
    floc_bin_mapper bin_mapper;       /* the first columns; none is on a grid */
    floc_span search_roots;           /* uint32: where each column's search tree starts */
    floc_span search_trees;           /* float: each column's thresholds, breadth-first */
    floc_span ranges; /* float: for each feature one below its thresholds, then one above */
    floc_span background_bins; /* uint8: a row for each kind of background */
    floc_span categoricals;    /* the remaining columns */
    floc_span first_trees;     /* uint32, for each `width` scores and one more */
    floc_span first_leaves;    /* uint32, for each tree and one more */
    floc_span nodes;           /* 2 × leaves - 1 for each tree; uint32 if shallow, or uint64 */
    floc_span first_splits;    /* uint32: the offset of each group's splits, and the end */
    floc_span splits;          /* uint8, and FLOC_GROUP_TREES more that vectors may load */
    floc_span lanes;           /* uint8, for each tree */
    floc_span lane_sizes;      /* uint8: the splits in each lane of each whole group */
    floc_span values;          /* double: `width` × all leaves */
    floc_span base;            /* double: each score before the first tree */
    floc_span places;          /* for each class, or empty */
    uint32_t columns, width;
    uint32_t is_shallow;
    uint32_t first_steps; /* how far to walk before checking for leaves */
    uint32_t mean_depth;  /* of the deepest leaves; it estimates the cost of a walk */
    uint32_t row_bytes;   /* of bins: in whole pages, and at least a shallow tree's leaves */
} floc_tree_sum;

/* The splits of one lane, and of the later lanes in its group. */
typedef struct {
    const uint8_t *first;
    size_t trees, count; /* the trees in the whole group, and the splits of each with padding */
    uint32_t high_shift;
} floc_splits;

/* Starts at the first lane of this tree's group. */
static inline floc_splits floc_group_splits(const floc_model *model, const floc_tree_sum *sum,
                                            size_t tree)
{
    const uint32_t *start = FLOC_AT(uint32_t, model, sum->first_splits) + tree / FLOC_GROUP_TREES;
    const size_t left = sum->first_leaves.count - 1 - (tree - tree % FLOC_GROUP_TREES);
    const uint32_t trees = left < FLOC_GROUP_TREES ? (uint32_t)left : FLOC_GROUP_TREES;
    const floc_splits splits = {FLOC_AT(uint8_t, model, sum->splits) + *start, trees,
                                (start[1] - *start) / (FLOC_SPLIT_BYTES * trees),
                                sum->columns <= FLOC_PAGED_COLUMNS ? 4u : 7u};
    return splits;
}

/* The same for the tree's own lane. */
static inline floc_splits floc_splits_of(const floc_model *model, const floc_tree_sum *sum,
                                         size_t tree)
{
    floc_splits splits = floc_group_splits(model, sum, tree);
    splits.first += FLOC_AT(uint8_t, model, sum->lanes)[tree];
    return splits;
}

static inline size_t floc_split_column(floc_splits splits, const uint8_t *split)
{
    return (size_t)split[FLOC_SPLIT_HIGH * splits.trees] << splits.high_shift
         | split[FLOC_SPLIT_LOW * splits.trees];
}

/* A search tree's size: the power of two above its count of thresholds. Entry 0 is unused. */
static inline size_t floc_search_tree_size(uint32_t thresholds)
{
    thresholds |= thresholds >> 1, thresholds |= thresholds >> 2;
    return (thresholds | thresholds >> 4) + 1u;
}

/* A node is a column, the distance to its left child, and one byte with 255 minus its threshold.
 * Adding the row's bin carries into the distance exactly when the row goes right. A leaf has its
 * number in place of the column, and 0 in the rest, so a finished walk stays where it is. */
FLOC_SPECIALISED uint32_t floc_sum_column(const void *nodes, size_t at, int is_shallow)
{
    return is_shallow ? ((const uint16_t *)nodes)[2 * at + 1]
                      : ((const uint32_t *)nodes)[2 * at + 1];
}

FLOC_SPECIALISED uint32_t floc_sum_jump(const void *nodes, size_t at, int is_shallow)
{
    return is_shallow ? ((const uint16_t *)nodes)[2 * at] : ((const uint32_t *)nodes)[2 * at];
}

#endif
