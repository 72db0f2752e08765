/* Combines the trees' leaf values into one class for each row. Sums are in double precision and in
 * tree order, as in training. A tie goes to the lowest class. */
#ifndef FLOC_VOTE_H
#define FLOC_VOTE_H

#include "floc_walk.h"

#define FLOC_MANY_TREES 32 /* an unweighted vote needs more trees than this */

/* The class probabilities of each leaf value, as sparse rows. */
typedef struct {
    const uint32_t *starts, *classes;
    const double *values;
    uint32_t n_classes;
} floc_probabilities;

/* The winner of one row. It visits only the classes that got a vote, since there may be
 * thousands. */
static inline uint32_t floc_count_votes(const floc_walks *walks, size_t row, const double *weights,
                                        double *tally)
{
    const uint32_t *leaf_values = walks->leaf_values + row;
    const size_t trees = walks->trees, stride = walks->rows;
    uint32_t winner = UINT32_MAX;
    uint64_t top = 0, votes; /* positive doubles order like their bits, which avoids a branch */
    for (size_t tree = 0; tree < trees; tree++)
        tally[leaf_values[tree * stride]] = 0.0;
    for (size_t tree = 0; tree < trees; tree++)
        tally[leaf_values[tree * stride]] += weights[tree];
    for (size_t tree = 0; tree < trees; tree++) {
        floc_copy(&votes, tally + leaf_values[tree * stride], sizeof votes);
        top = votes > top ? votes : top;
    }
    for (size_t tree = 0; tree < trees; tree++) {
        floc_copy(&votes, tally + leaf_values[tree * stride], sizeof votes);
        uint32_t rival = leaf_values[tree * stride] | (0 - (uint32_t)(votes < top));
        winner = rival < winner ? rival : winner;
    }
    return winner;
}

#if FLOC_WIDTH >= 8
#define FLOC_VOTE_LANES (FLOC_WIDTH / 2)
#define FLOC_VOTE_TREES 32 /* with more, comparing all pairs of trees is too slow */

/* The same for up to FLOC_VOTE_LANES rows. For each tree, it sums the weights of that tree and of
 * the later trees that agree. So each class has its full total at the first tree that votes for
 * it. */
static inline void floc_count_votes_in_lanes(const floc_walks *walks, size_t row,
                                             const double *weights, uint32_t *winners)
{
    typedef double sums __attribute__((vector_size(8 * FLOC_VOTE_LANES)));
    typedef int64_t wide __attribute__((vector_size(8 * FLOC_VOTE_LANES)));
    const size_t left = walks->rows - row;
    const int lanes = left < FLOC_VOTE_LANES ? (int)left : FLOC_VOTE_LANES;
    wide leaf_values[FLOC_VOTE_TREES], winner = {0}, top = {0};
    for (size_t tree = 0; tree < walks->trees; tree++) {
        const void *from = walks->leaf_values + tree * walks->rows + row;
#if FLOC_WIDTH == 16
        leaf_values[tree] =
            (wide)_mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32((1 << lanes) - 1, from));
#else
        const __m128i wanted = _mm_cmpgt_epi32(_mm_set1_epi32(lanes), _mm_setr_epi32(0, 1, 2, 3));
        leaf_values[tree] =
            (wide)_mm256_cvtepu32_epi64(_mm_maskload_epi32((const int *)from, wanted));
#endif
    }
    top -= 1;
    for (size_t tree = 0; tree < walks->trees; tree++) {
        const sums zero = {0};
        sums votes = zero;
        for (size_t other = tree; other < walks->trees; other++)
            votes +=
                (sums)((leaf_values[other] == leaf_values[tree]) & (wide)(weights[other] - zero));
        wide leads = ((wide)votes > top) | (((wide)votes == top) & (leaf_values[tree] < winner));
        top = (leads & (wide)votes) | (~leads & top);
        winner = (leads & leaf_values[tree]) | (~leads & winner);
    }
    for (int lane = 0; lane < lanes; lane++)
        winners[lane] = (uint32_t)winner[lane];
}
#endif

/* Overwrites the first tree's leaf value with the winning class, in each row. */
static inline void floc_weighted_vote(const floc_walks *walks, const double *weights, double *tally)
{
    size_t row = 0;
#if FLOC_WIDTH >= 8
    for (; walks->trees <= FLOC_VOTE_TREES && row + 1 < walks->rows;
         row += FLOC_VOTE_LANES)
        floc_count_votes_in_lanes(walks, row, weights, walks->leaf_values + row);
#endif
    for (; walks->trees > 1 && row < walks->rows; row++)
        walks->leaf_values[row] = floc_count_votes(walks, row, weights, tally);
}

/* The same, for many trees of equal weight and few classes. */
static inline void floc_unweighted_vote(const floc_walks *walks, uint32_t classes, uint32_t *tally)
{
    uint32_t *leaf_values = walks->leaf_values;
    const size_t trees = walks->trees, rows = walks->rows;
    for (size_t row = 0; row < rows; row++) {
        uint32_t winner = 0, top = 0;
        for (uint32_t class_id = 0; class_id < classes; class_id++)
            tally[class_id] = 0;
        for (size_t tree = 0; tree < trees; tree++)
            tally[leaf_values[tree * rows + row]]++;
        for (uint32_t class_id = 0; class_id < classes; class_id++) {
            winner = tally[class_id] > top ? class_id : winner;
            top = tally[class_id] > top ? tally[class_id] : top;
        }
        leaf_values[row] = winner;
    }
}

/* The same, for leaf values that are class probabilities. */
static inline void floc_sum_probabilities(const floc_walks *walks, floc_probabilities table,
                                          double *tally)
{
    for (size_t row = 0; walks->trees == 1 && row < walks->rows; row++) { /* no need for a tally */
        const uint32_t *start = table.starts + walks->leaf_values[row];
        uint32_t best = start[0];
        for (uint32_t at = best + 1; at < start[1]; at++)
            best = table.values[at] > table.values[best] ? at : best;
        walks->leaf_values[row] = best < start[1] ? table.classes[best] : 0;
    }
    for (size_t row = 0; walks->trees > 1 && row < walks->rows; row++) {
        floc_fill(tally, 0, sizeof *tally * table.n_classes);
        for (size_t tree = 0; tree < walks->trees; tree++) {
            uint32_t leaf_value = walks->leaf_values[tree * walks->rows + row];
            for (uint32_t at = table.starts[leaf_value]; at < table.starts[leaf_value + 1]; at++)
                tally[table.classes[at]] += table.values[at];
        }
        /* Compare the means too, as scikit-learn does: division can turn a lead of one ulp into a
         * tie. */
        uint32_t winner = 0;
        for (uint32_t class_id = 1; class_id < table.n_classes; class_id++)
            if (tally[class_id] > tally[winner]
                && tally[class_id] / walks->trees > tally[winner] / walks->trees)
                winner = class_id;
        walks->leaf_values[row] = winner;
    }
}

/* Early exit for one row of an unweighted vote. It walks the trees in stages, since just over half
 * of them usually give a majority. If so, it stores the winner as the first leaf value and returns
 * 1. */
static inline int floc_walk_to_majority(const floc_walks *walks)
{
    uint32_t *leaf_values = walks->leaf_values;
    floc_walks stage = *walks;
    stage.trees = walks->trees * 17 / 32;
    for (uint32_t walked = 0; stage.trees;) {
        floc_walk(&stage);
        walked += stage.trees, stage.roots += stage.trees, stage.leaf_values += stage.trees;
        const uint32_t likely = leaf_values[0] == leaf_values[1] ? leaf_values[0] : leaf_values[2];
        uint32_t agreeing = 0;
        for (uint32_t tree = 0; tree < walked; tree++)
            agreeing += leaf_values[tree] == likely;
        if (2 * agreeing > walks->trees)
            return leaf_values[0] = likely, 1;
        stage.trees = 3 * walked < 2 * walks->trees ? walks->trees / 5 : walks->trees - walked;
    }
    return 0;
}

#endif
