/* Walking trees.
 *
 * A node is one word of 32 or 64 bits: child, column, and a threshold in the low byte. A row moves
 * to node `child + (codes[column] > threshold)`. A leaf has threshold 255, which no code exceeds,
 * and its child is its answer; the array opens with a copy of each leaf at that index. So a walk
 * that has ended stays where it is, and many walks can step together without a branch. Waiting
 * for memory is the whole cost, so what counts is how many are in flight. */
#ifndef FLOC_WALK_H
#define FLOC_WALK_H

#include "floc_math.h"

#define FLOC_LEAF 255u
#define FLOC_WALKS 16

typedef struct {
    const void *nodes;
    const uint32_t *roots;
    uint32_t trees, column_bits, is_wide;
    const uint8_t *codes; /* rows × stride, and readable for a tile beyond */
    uint32_t rows, stride;
    uint32_t *answers; /* trees × rows */
} floc_walks;

FLOC_SPECIALISED uint64_t floc_node(const void *nodes, size_t at, int is_wide)
{
    return is_wide ? ((const uint64_t *)nodes)[at] : ((const uint32_t *)nodes)[at];
}

FLOC_SPECIALISED void floc_walk_portably(const floc_walks *walks, int is_wide)
{
    const void *nodes = walks->nodes;
    const uint32_t child_shift = walks->column_bits + 8, total = walks->trees * walks->rows;
    const uint32_t column_mask = ((uint32_t)1 << walks->column_bits) - 1;
    uint32_t tree = 0, row = 0;
    for (uint32_t first = 0; first < total; first += FLOC_WALKS) {
        const uint32_t count = total - first < FLOC_WALKS ? total - first : FLOC_WALKS;
        const uint8_t *codes[FLOC_WALKS];
        uint64_t node[FLOC_WALKS], ended;
        for (uint32_t i = 0; i < count; i++) {
            node[i] = floc_node(nodes, walks->roots[tree], is_wide);
            codes[i] = walks->codes + (size_t)row * walks->stride;
            if (++row == walks->rows)
                row = 0, tree++;
        }
        do {
            ended = FLOC_LEAF;
            for (uint32_t i = 0; i < count; i++) {
                size_t right = codes[i][node[i] >> 8 & column_mask] > (uint8_t)node[i];
                ended &= node[i] = floc_node(nodes, (node[i] >> child_shift) + right, is_wide);
            }
        } while (ended != FLOC_LEAF);
        for (uint32_t i = 0; i < count; i++)
            walks->answers[first + i] = (uint32_t)(node[i] >> child_shift);
    }
}

static inline void floc_walk(const floc_walks *walks)
{
    if (walks->is_wide)
        floc_walk_portably(walks, 1);
    else
        floc_walk_portably(walks, 0);
}

#endif
