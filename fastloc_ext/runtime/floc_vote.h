/* From the trees' answers to a class for each row. Sums are in double precision and in tree order,
 * as the trainers' are, and a tie goes to the lowest class. */
#ifndef FLOC_VOTE_H
#define FLOC_VOTE_H

#include "floc_walk.h"

#define FLOC_MANY_TREES 32 /* a vote by heads has more */

/* What an answer gives to each class, when it is not simply a vote for one. */
typedef struct {
    const uint32_t *starts, *classes;
    const double *shares;
    uint32_t n_classes;
} floc_shares;

/* Visits only the classes that got a vote, since there may be thousands. */
static inline uint32_t floc_count_votes(const floc_walks *walks, size_t row, const double *weights,
                                        double *tally)
{
    const uint32_t *answers = walks->answers + row;
    const size_t trees = walks->trees, stride = walks->rows;
    uint32_t winner = UINT32_MAX;
    uint64_t most = 0, votes; /* the bits of positive doubles sort alike, and need no branch */
    for (size_t tree = 0; tree < trees; tree++)
        tally[answers[tree * stride]] = 0.0;
    for (size_t tree = 0; tree < trees; tree++)
        tally[answers[tree * stride]] += weights[tree];
    for (size_t tree = 0; tree < trees; tree++) {
        floc_copy(&votes, tally + answers[tree * stride], sizeof votes);
        most = votes > most ? votes : most;
    }
    for (size_t tree = 0; tree < trees; tree++) {
        floc_copy(&votes, tally + answers[tree * stride], sizeof votes);
        uint32_t rival = answers[tree * stride] | (0 - (uint32_t)(votes < most));
        winner = rival < winner ? rival : winner;
    }
    return winner;
}

#if FLOC_WIDTH >= 8
#define FLOC_VOTE_LANES (FLOC_WIDTH / 2)
#define FLOC_VOTE_TREES 32 /* comparing every pair of answers stops paying beyond this */

/* The same for up to FLOC_VOTE_LANES rows. Each tree's answer gets the weight of the trees from there on
 * that agree, so a class has its full count where it first appears. */
static inline void floc_count_votes_in_lanes(const floc_walks *walks, size_t row,
                                             const double *weights, uint32_t *winners)
{
    typedef double sums __attribute__((vector_size(8 * FLOC_VOTE_LANES)));
    typedef int64_t wide __attribute__((vector_size(8 * FLOC_VOTE_LANES)));
    const size_t left = walks->rows - row;
    const int lanes = left < FLOC_VOTE_LANES ? (int)left : FLOC_VOTE_LANES;
    wide answers[FLOC_VOTE_TREES], winner = {0}, most = {0};
    for (size_t tree = 0; tree < walks->trees; tree++) {
        const void *from = walks->answers + tree * walks->rows + row;
#if FLOC_WIDTH == 16
        answers[tree] = (wide)_mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32((1 << lanes) - 1, from));
#else
        const __m128i wanted = _mm_cmpgt_epi32(_mm_set1_epi32(lanes), _mm_setr_epi32(0, 1, 2, 3));
        answers[tree] = (wide)_mm256_cvtepu32_epi64(_mm_maskload_epi32((const int *)from, wanted));
#endif
    }
    most -= 1;
    for (size_t tree = 0; tree < walks->trees; tree++) {
        const sums zero = {0};
        sums votes = zero;
        for (size_t other = tree; other < walks->trees; other++)
            votes += (sums)((answers[other] == answers[tree]) & (wide)(weights[other] - zero));
        wide leads = ((wide)votes > most) | (((wide)votes == most) & (answers[tree] < winner));
        most = (leads & (wide)votes) | (~leads & most);
        winner = (leads & answers[tree]) | (~leads & winner);
    }
    for (int lane = 0; lane < lanes; lane++)
        winners[lane] = (uint32_t)winner[lane];
}
#endif

/* Puts each row's winner in place of the first tree's answer. */
static inline void floc_hold_votes(const floc_walks *walks, const double *weights, double *tally)
{
    size_t row = 0;
#if FLOC_WIDTH >= 8
    for (; walks->trees <= FLOC_VOTE_TREES && row + 1 < walks->rows;
         row += FLOC_VOTE_LANES)
        floc_count_votes_in_lanes(walks, row, weights, walks->answers + row);
#endif
    for (; walks->trees > 1 && row < walks->rows; row++)
        walks->answers[row] = floc_count_votes(walks, row, weights, tally);
}

/* Likewise, for many trees of equal weight and few classes. */
static inline void floc_count_heads(const floc_walks *walks, uint32_t classes, uint32_t *tally)
{
    uint32_t *answers = walks->answers;
    const size_t trees = walks->trees, rows = walks->rows;
    for (size_t row = 0; row < rows; row++) {
        uint32_t winner = 0, most = 0;
        for (uint32_t label = 0; label < classes; label++)
            tally[label] = 0;
        for (size_t tree = 0; tree < trees; tree++)
            tally[answers[tree * rows + row]]++;
        for (uint32_t label = 0; label < classes; label++) {
            winner = tally[label] > most ? label : winner;
            most = tally[label] > most ? tally[label] : most;
        }
        answers[row] = winner;
    }
}

/* Likewise, for answers that are shares. */
static inline void floc_add_shares(const floc_walks *walks, floc_shares table, double *tally)
{
    for (size_t row = 0; row < walks->rows; row++) {
        floc_fill(tally, 0, sizeof *tally * table.n_classes);
        for (size_t tree = 0; tree < walks->trees; tree++) {
            uint32_t answer = walks->answers[tree * walks->rows + row];
            for (uint32_t at = table.starts[answer]; at < table.starts[answer + 1]; at++)
                tally[table.classes[at]] += table.shares[at];
        }
        /* Dividing can turn a one-ulp lead into a tie, and it does so in scikit-learn. */
        uint32_t winner = 0;
        for (uint32_t label = 1; label < table.n_classes; label++)
            if (tally[label] > tally[winner]
                && tally[label] / walks->trees > tally[winner] / walks->trees)
                winner = label;
        walks->answers[row] = winner;
    }
}

/* Walks one row's trees of equal weight in stages, since a little over half of them usually make a
 * majority. Returns whether they did, and then the winner is the first answer. */
static inline int floc_walk_to_majority(const floc_walks *walks)
{
    uint32_t *answers = walks->answers;
    floc_walks stage = *walks;
    stage.trees = walks->trees * 17 / 32;
    for (uint32_t walked = 0; stage.trees;) {
        floc_walk(&stage);
        walked += stage.trees, stage.roots += stage.trees, stage.answers += stage.trees;
        const uint32_t likely = answers[0] == answers[1] ? answers[0] : answers[2];
        uint32_t agreed = 0;
        for (uint32_t tree = 0; tree < walked; tree++)
            agreed += answers[tree] == likely;
        if (2 * agreed > walks->trees)
            return answers[0] = likely, 1;
        stage.trees = 3 * walked < 2 * walks->trees ? walks->trees / 5 : walks->trees - walked;
    }
    return 0;
}

#endif
