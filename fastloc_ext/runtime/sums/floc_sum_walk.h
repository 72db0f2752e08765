/* Finds one row's leaves by walking each tree from its root. This works for any trees and target.
 */
#ifndef FLOC_SUM_WALK_H
#define FLOC_SUM_WALK_H

#include "floc_sum_record.h"

#if FLOC_WIDTH == 1
#define FLOC_WALKED_TREES 1
#else
#define FLOC_WALKED_TREES FLOC_GROUP_TREES
#define FLOC_ABREAST 8
#endif

FLOC_SPECIALISED size_t floc_sum_descend(const void *nodes, size_t at, const uint8_t *bins,
                                         int is_shallow)
{
    const uint32_t jump = floc_sum_jump(nodes, at, is_shallow);
    const uint32_t column = floc_sum_column(nodes, at, is_shallow);
    /* A deep tree's leaf has a number that may be past the bins. */
    return at + ((jump + bins[is_shallow || jump ? column : 0]) >> 8);
}

#if FLOC_WIDTH == 1

/* Moves each of `count` nodes down to the leaf that the row reaches. */
FLOC_SPECIALISED void floc_descend_all(const void *nodes, uint32_t *at, size_t count,
                                       const uint8_t *bins, uint32_t steps, int is_shallow)
{
    (void)count, (void)steps;
    while (floc_sum_jump(nodes, *at, is_shallow))
        *at = (uint32_t)floc_sum_descend(nodes, *at, bins, is_shallow);
}

#else

/* The same on a large processor, where several walks must overlap to hide their loads' latency.
 * Each round takes all unfinished walks a few steps further. */
FLOC_SPECIALISED void floc_descend_all(const void *nodes, uint32_t *at, size_t count,
                                       const uint8_t *bins, uint32_t steps, int is_shallow)
{
    uint8_t active[FLOC_WALKED_TREES + FLOC_ABREAST];
    for (size_t i = 0; i < FLOC_WALKED_TREES; i++)
        active[i] = (uint8_t)i;
    for (; count; steps = 4) {
        floc_fill(active + count, active[count - 1], FLOC_ABREAST);
        for (size_t first = 0; first < count; first += FLOC_ABREAST) {
            size_t walks[FLOC_ABREAST];
            FLOC_UNROLLED
            for (size_t i = 0; i < FLOC_ABREAST; i++)
                walks[i] = at[active[first + i]];
            for (uint32_t step = 0; step < steps; step++) {
                FLOC_UNROLLED
                for (size_t i = 0; i < FLOC_ABREAST; i++)
                    walks[i] = floc_sum_descend(nodes, walks[i], bins, is_shallow);
            }
            FLOC_UNROLLED
            for (size_t i = 0; i < FLOC_ABREAST; i++)
                at[active[first + i]] = (uint32_t)walks[i];
        }
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const uint8_t tree = active[kept] = active[i];
            kept += floc_sum_jump(nodes, at[tree], is_shallow) != 0;
        }
        count = kept;
    }
}

#endif

/* Writes the leaf that a row reaches in each of `count` trees, from tree `first` on. */
FLOC_SPECIALISED void floc_walk_trees(const floc_model *model, const floc_tree_sum *sum,
                                      size_t first, size_t count, const uint8_t *bins,
                                      uint32_t *leaves, int is_shallow)
{
    const void *nodes = FLOC_AT(uint8_t, model, sum->nodes);
    const uint32_t *first_leaves = FLOC_AT(uint32_t, model, sum->first_leaves);
    for (size_t i = 0; i < count; i++)
        leaves[i] = 2 * first_leaves[first + i] - (uint32_t)(first + i);
    floc_descend_all(nodes, leaves, count, bins, sum->first_steps, is_shallow);
    for (size_t i = 0; i < count; i++)
        leaves[i] = floc_sum_column(nodes, leaves[i], is_shallow);
}

#endif
