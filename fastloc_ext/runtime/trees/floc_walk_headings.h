/* Walks a few trees for three rows, which is one fix at three headings.
 *
 * The cost of these walks is their number of instructions, and not the cache. Here a step takes
 * four on x86-64: the three walks of a tree share one loop, each row's bins are at a constant
 * offset, and bins are widened so that one instruction loads and adds them.
 * Limits: 32-bit nodes, 64 columns and 32 trees. */
#ifndef FLOC_WALK_HEADINGS_H
#define FLOC_WALK_HEADINGS_H

#include "floc_nodes.h"

#if FLOC_WIDTH > 1

#define FLOC_TRIPLE_COLUMNS 64
#define FLOC_TRIPLE_TREES 32

typedef struct {
    const uint32_t *nodes;
    uint32_t child_bits;
    uint32_t bins[3][FLOC_TRIPLE_COLUMNS];
} floc_three_rows;

static inline int floc_can_walk_triples(const floc_walks *walks)
{
    return walks->rows == 3 && walks->child_bits != FLOC_WIDE_CHILD_BITS
        && walks->stride <= FLOC_TRIPLE_COLUMNS && walks->trees <= FLOC_TRIPLE_TREES;
}

/* Advances one tree's three walks by a level. Returns whether any is still at a split. */
FLOC_SPECIALISED int floc_descend_triple(const floc_three_rows *rows, uint32_t *triple)
{
    const uint32_t bits = rows->child_bits;
    uint32_t any = 0;
    for (size_t row = 0; row < 3; row++) {
        const uint32_t sum = triple[row] + rows->bins[row][floc_column_of(triple[row], bits, 0)];
#if FLOC_WIDTH >= 8
        any |= triple[row] = rows->nodes[__builtin_ia32_bextr_u32(sum, 8 | bits << 8)];
#else
        any |= triple[row] = rows->nodes[floc_child(sum, bits, 0)];
#endif
    }
    return floc_is_split(any);
}

static inline void floc_walk_triples(floc_walks walks)
{
    uint32_t triples[FLOC_TRIPLE_TREES][3], *active[FLOC_TRIPLE_TREES];
    floc_three_rows rows;
    if (!walks.trees)
        return;
    rows.nodes = (const uint32_t *)walks.nodes, rows.child_bits = walks.child_bits;
    for (size_t row = 0; row < 3; row++)
        for (size_t first = 0; first < walks.stride; first += FLOC_TILE)
            for (size_t at = first; at < first + FLOC_TILE; at++)
                rows.bins[row][at] = walks.bins[row * walks.stride + at];
    for (size_t tree = 0; tree < walks.trees; tree++) {
        triples[tree][0] = triples[tree][1] = triples[tree][2] = rows.nodes[walks.roots[tree]];
        active[tree] = triples[tree];
    }
    /* Trees have similar depths, so none is checked until the first or the last has ended. */
    while (floc_is_split(triples[0][0]) & floc_is_split(triples[walks.trees - 1][0]))
        for (size_t tree = 0; tree < walks.trees; tree++)
            floc_descend_triple(&rows, triples[tree]);
    for (size_t count = walks.trees, kept; count; count = kept) {
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t *triple = active[kept] = active[i];
            floc_descend_triple(&rows, triple);
            kept += (size_t)floc_descend_triple(&rows, triple);
        }
    }
    for (size_t tree = 0; tree < walks.trees; tree++)
        for (size_t row = 0; row < 3; row++)
            walks.leaf_values[3 * tree + row] = floc_child(triples[tree][row], walks.child_bits, 0);
}

#endif
#endif
