/* Tree nodes, packed into one 32-bit or 64-bit word each.
 *
 * From the top, a split holds its column, the index of its left child, and one byte with 255 minus
 * its threshold's bin. Adding the row's bin to the word carries into the child index exactly when
 * the row goes right, so a step needs no comparison.
 *
 * A leaf has 0 in its low byte, and the index of its leaf value in place of a child. The array
 * starts with one leaf for each leaf value, which points to itself. So a finished walk stays where
 * it is, and many walks can advance together without a branch. */
#ifndef FLOC_NODES_H
#define FLOC_NODES_H

#include "../core/floc_math.h"

#define FLOC_WIDE_CHILD_BITS 32 /* child bits in a 64-bit node */

/* The work of walking every tree for every row. */
typedef struct {
    const void *nodes;
    const uint32_t *roots;
    uint32_t trees, child_bits;
    const uint8_t *bins; /* rows × stride */
    uint32_t rows, stride;
    uint32_t *leaf_values; /* output, trees × rows: the index of each leaf's value */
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

FLOC_SPECIALISED uint64_t floc_descend(const floc_walks *walks, uint64_t node, const uint8_t *bins,
                                       int is_wide)
{
    node += bins[floc_column_of(node, walks->child_bits, is_wide)];
    return floc_node(walks->nodes, floc_child(node, walks->child_bits, is_wide), is_wide);
}

#endif
