/* Trees as words.
 *
 * A node has 32 or 64 bits: a column on top, a child, and 255 less its threshold in the low byte.
 * Adding the column's code to the word carries into the child exactly when the code is above the
 * threshold, so a step needs no comparison. A leaf has 0 in its low byte and its answer for a
 * child, and the array opens with a copy of each leaf at that index. So a walk that has ended stays
 * where it is, and many walks can step together without a branch. */
#ifndef FLOC_NODES_H
#define FLOC_NODES_H

#include "floc_math.h"

#define FLOC_WIDE 32 /* child bits in a 64-bit node */

/* Every tree for every row. */
typedef struct {
    const void *nodes;
    const uint32_t *roots;
    uint32_t trees, child_bits;
    const uint8_t *codes; /* rows × stride */
    uint32_t rows, stride;
    uint32_t *answers; /* trees × rows */
} floc_walks;

FLOC_SPECIALISED uint64_t floc_node(const void *nodes, size_t at, int is_wide)
{
    return is_wide ? ((const uint64_t *)nodes)[at] : ((const uint32_t *)nodes)[at];
}

FLOC_SPECIALISED uint32_t floc_child(uint64_t node, uint32_t child_bits, int is_wide)
{
    return is_wide ? (uint32_t)(node >> 8)
                   : (uint32_t)node >> 8 & (((uint32_t)1 << child_bits) - 1);
}

FLOC_SPECIALISED uint32_t floc_column_of(uint64_t node, uint32_t child_bits, int is_wide)
{
    return is_wide ? (uint32_t)(node >> 40) : (uint32_t)node >> (child_bits + 8);
}

static inline int floc_is_split(uint64_t node)
{
    return (uint8_t)node != 0;
}

FLOC_SPECIALISED uint64_t floc_descend(const floc_walks *walks, uint64_t node, const uint8_t *codes,
                                       int is_wide)
{
    node += codes[floc_column_of(node, walks->child_bits, is_wide)];
    return floc_node(walks->nodes, floc_child(node, walks->child_bits, is_wide), is_wide);
}

#endif
