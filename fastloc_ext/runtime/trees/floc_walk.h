/* Tree traversal. On a large processor the cost is memory latency, so many walks are interleaved. A
 * microcontroller gains nothing from that, and does one walk at a time. */
#ifndef FLOC_WALK_H
#define FLOC_WALK_H

#include "floc_nodes.h"
#include "floc_walk_headings.h"
#include "floc_walk_x86.h"

#if FLOC_WIDTH == 1 && (defined(__OPTIMIZE_SIZE__) || UINTPTR_MAX <= 0xFFFFFFFFu)

static inline void floc_walk_scalar(floc_walks walks, int is_wide)
{
    for (uint32_t tree = 0; tree < walks.trees; tree++) {
        for (size_t row = 0; row < walks.rows; row++) {
            uint64_t node = floc_node(walks.nodes, walks.roots[tree], is_wide);
            while (floc_is_split(node))
                node = floc_descend(&walks, node, walks.bins + row * walks.stride, is_wide);
            *walks.leaf_values++ = floc_child(node, walks.child_bits, is_wide);
        }
    }
}

#else

#define FLOC_WALKERS 64
#define FLOC_FEW_WALKERS 12 /* with so few, removing finished walkers does not pay */
#define FLOC_SWEEPS 6       /* tree levels between checks for finished walkers */

typedef struct {
    uint64_t node;
    const uint8_t *bins;
    uint32_t *leaf_value;
} floc_walker;

FLOC_SPECIALISED void floc_walk_to_leaves(const floc_walks *walks, floc_walker *walkers,
                                          size_t count, int is_wide)
{
    uint64_t any;
    do {
        any = 0;
        for (floc_walker *walker = walkers; walker < walkers + count; walker++)
            any |= walker->node = floc_descend(walks, walker->node, walker->bins, is_wide);
    } while (floc_is_split(any));
}

/* Advances all walkers until a quarter have finished, so that replacing those is worthwhile. */
FLOC_SPECIALISED void floc_sweep(const floc_walks *walks, floc_walker *walkers, size_t count,
                                 int is_wide)
{
    size_t active;
    do {
        for (int sweep = 0; sweep < FLOC_SWEEPS; sweep++) {
#ifdef FLOC_GNU
#pragma GCC unroll 4
#endif
            for (floc_walker *walker = walkers; walker < walkers + count; walker++)
                walker->node = floc_descend(walks, walker->node, walker->bins, is_wide);
        }
        active = 0;
        for (size_t i = 0; i < count; i++)
            active += floc_is_split(walkers[i].node);
    } while (4 * active > 3 * count);
}

FLOC_SPECIALISED void floc_walk_scalar(floc_walks walks, int is_wide)
{
    floc_walker walkers[FLOC_WALKERS];
    size_t count = 0, tree = 0, row = 0;
    do {
        for (; count < FLOC_WALKERS && tree < walks.trees; count++) {
            walkers[count].node = floc_node(walks.nodes, walks.roots[tree], is_wide);
            walkers[count].bins = walks.bins + row * walks.stride;
            walkers[count].leaf_value = walks.leaf_values++;
            if (++row == walks.rows)
                row = 0, tree++;
        }
        if (count <= FLOC_FEW_WALKERS)
            floc_walk_to_leaves(&walks, walkers, count, is_wide);
        else
            floc_sweep(&walks, walkers, count, is_wide);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const uint64_t node = walkers[i].node;
            *walkers[i].leaf_value = floc_child(node, walks.child_bits, is_wide);
            walkers[kept].node = node;
            walkers[kept].bins = walkers[i].bins;
            walkers[kept].leaf_value = walkers[i].leaf_value;
            kept += floc_is_split(node);
        }
        count = kept;
    } while (count || tree < walks.trees);
}

#endif

static inline void floc_walk(const floc_walks *walks)
{
#if FLOC_WIDTH >= 8
    if (floc_can_walk_in_lanes(walks)) {
        floc_walk_lanes(*walks);
        return;
    }
#endif
#if FLOC_WIDTH > 1
    if (floc_can_walk_triples(walks)) {
        floc_walk_triples(*walks);
        return;
    }
#endif
    if (walks->child_bits == FLOC_WIDE_CHILD_BITS)
        floc_walk_scalar(*walks, 1);
    else
        floc_walk_scalar(*walks, 0);
}

#endif
