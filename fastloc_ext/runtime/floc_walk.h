/* Walking trees. Waiting for memory is the whole cost, so what counts on a large processor is how
 * many walks are in flight. A microcontroller has no such wait, and takes them one by one. */
#ifndef FLOC_WALK_H
#define FLOC_WALK_H

#include "floc_nodes.h"
#include "floc_walk_x86.h"

#if FLOC_WIDTH == 1 && (defined(__OPTIMIZE_SIZE__) || UINTPTR_MAX <= 0xFFFFFFFFu)

static inline void floc_walk_words(floc_walks walks, int is_wide)
{
    for (uint32_t tree = 0; tree < walks.trees; tree++) {
        for (size_t row = 0; row < walks.rows; row++) {
            uint64_t node = floc_node(walks.nodes, walks.roots[tree], is_wide);
            while (floc_is_split(node))
                node = floc_descend(&walks, node, walks.codes + row * walks.stride, is_wide);
            *walks.answers++ = floc_child(node, walks.child_bits, is_wide);
        }
    }
}

#else

#define FLOC_WALKERS 64
#define FLOC_FEW_WALKERS 12 /* so few that the ones that have ended cost nothing */
#define FLOC_SWEEPS 6       /* levels between looks at how many have ended */

typedef struct {
    uint64_t node;
    const uint8_t *codes;
    uint32_t *answer;
} floc_walker;

FLOC_SPECIALISED void floc_finish(const floc_walks *walks, floc_walker *walkers, size_t count,
                                  int is_wide)
{
    uint64_t any;
    do {
        any = 0;
        for (floc_walker *walker = walkers; walker < walkers + count; walker++)
            any |= walker->node = floc_descend(walks, walker->node, walker->codes, is_wide);
    } while (floc_is_split(any));
}

/* Takes every walker down until a quarter have ended, and so are worth replacing. */
FLOC_SPECIALISED void floc_sweep(const floc_walks *walks, floc_walker *walkers, size_t count,
                                 int is_wide)
{
    size_t going;
    do {
        for (int sweep = 0; sweep < FLOC_SWEEPS; sweep++) {
#ifdef FLOC_GNU
#pragma GCC unroll 4
#endif
            for (floc_walker *walker = walkers; walker < walkers + count; walker++)
                walker->node = floc_descend(walks, walker->node, walker->codes, is_wide);
        }
        going = 0;
        for (size_t i = 0; i < count; i++)
            going += floc_is_split(walkers[i].node);
    } while (4 * going > 3 * count);
}

FLOC_SPECIALISED void floc_walk_words(floc_walks walks, int is_wide)
{
    floc_walker walkers[FLOC_WALKERS];
    size_t count = 0, tree = 0, row = 0;
    do {
        for (; count < FLOC_WALKERS && tree < walks.trees; count++) {
            walkers[count].node = floc_node(walks.nodes, walks.roots[tree], is_wide);
            walkers[count].codes = walks.codes + row * walks.stride;
            walkers[count].answer = walks.answers++;
            if (++row == walks.rows)
                row = 0, tree++;
        }
        if (count <= FLOC_FEW_WALKERS)
            floc_finish(&walks, walkers, count, is_wide);
        else
            floc_sweep(&walks, walkers, count, is_wide);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const uint64_t node = walkers[i].node;
            *walkers[i].answer = floc_child(node, walks.child_bits, is_wide);
            walkers[kept].node = node;
            walkers[kept].codes = walkers[i].codes;
            walkers[kept].answer = walkers[i].answer;
            kept += floc_is_split(node);
        }
        count = kept;
    } while (count || tree < walks.trees);
}

#endif

static inline void floc_walk(const floc_walks *walks)
{
#if FLOC_WIDTH >= 8
    if (floc_suits_lanes(walks)) {
        floc_walk_lanes(*walks);
        return;
    }
#endif
    if (walks->child_bits == FLOC_WIDE)
        floc_walk_words(*walks, 1);
    else
        floc_walk_words(*walks, 0);
}

#endif
