/* The forest step: code the features, walk every tree, and combine the answers.
 * Limits: 2^24 columns and 2^32 nodes. */
#ifndef FLOC_FOREST_H
#define FLOC_FOREST_H

#include "floc_codes.h"
#include "floc_walk.h"

enum {
    FLOC_VOTE,  /* an answer is a class, and gets its tree's weight */
    FLOC_SHARE, /* an answer gives shares to some classes */
    FLOC_MEAN,  /* an answer is a place, or a row of values */
    FLOC_MEDIAN
};

enum { FLOC_WIDE_NODES = 1, FLOC_SINGLE_PRECISION = 2 };

typedef struct {
    floc_coder coder;
    floc_span nodes, roots;
    floc_span weights;       /* double, for each tree */
    floc_span share_starts;  /* uint32, for each answer and one more */
    floc_span share_classes; /* uint32 */
    floc_span values;        /* double: the shares, or `outputs` for each answer */
    floc_span places;        /* for each class or, in a mean, each answer; or none */
    uint32_t flags, column_bits, combine;
    uint32_t answers, outputs; /* outputs are classes or values */
    uint32_t heading_feature;  /* or FLOC_NONE */
    uint32_t turns;            /* headings tried: the nearest, then 45° to either side */
    float weight;
} floc_forest;

static inline void floc_walk_forest(const floc_model *model, const floc_forest *forest,
                                    const uint8_t *codes, uint32_t rows, uint32_t *answers)
{
    floc_walks walks = {FLOC_AT(uint8_t, model, forest->nodes),
                        FLOC_AT(uint32_t, model, forest->roots),
                        forest->roots.count,
                        forest->column_bits,
                        forest->flags & FLOC_WIDE_NODES,
                        codes,
                        rows,
                        forest->coder.absent.count,
                        answers};
    floc_walk(&walks);
}

/* The work memory of both ways to elect a class. */
static inline size_t floc_tally_bytes(const floc_forest *forest)
{
    return forest->combine <= FLOC_SHARE ? 8 * (size_t)forest->outputs : 0;
}

/* Visits only the classes that got a vote, since there may be thousands. */
static inline uint32_t floc_count_votes(const floc_model *model, const floc_forest *forest,
                                        const uint32_t *answers, size_t stride, double *tally)
{
    const double *weights = FLOC_AT(double, model, forest->weights);
    const size_t trees = forest->roots.count;
    uint32_t winner = answers[0];
    double most = -1.0;
    for (size_t tree = 0; tree < trees; tree++)
        tally[answers[tree * stride]] = 0.0;
    for (size_t tree = 0; tree < trees; tree++)
        tally[answers[tree * stride]] += weights[tree];
    for (size_t tree = 0; tree < trees; tree++)
        most = tally[answers[tree * stride]] > most ? tally[answers[tree * stride]] : most;
    uint32_t lowest = FLOC_NONE;
    for (size_t tree = 0; tree < trees; tree++) {
        uint32_t answer = answers[tree * stride], rival = answer | -(uint32_t)(tally[answer] < most);
        lowest = rival < lowest ? rival : lowest;
    }
    return lowest == FLOC_NONE ? winner : lowest;
}

static inline uint32_t floc_count_shares(const floc_model *model, const floc_forest *forest,
                                         const uint32_t *answers, size_t stride, double *tally)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, forest->share_starts);
    const uint32_t *classes = FLOC_AT(uint32_t, model, forest->share_classes);
    const double *shares = FLOC_AT(double, model, forest->values);
    const uint32_t trees = forest->roots.count;
    uint32_t winner = 0;
    double most = 0.0;
    floc_fill(tally, 0, floc_tally_bytes(forest));
    for (size_t tree = 0; tree < trees; tree++) {
        uint32_t answer = answers[tree * stride];
        for (uint32_t at = starts[answer]; at < starts[answer + 1]; at++)
            tally[classes[at]] += shares[at];
    }
    /* Dividing can turn a one-ulp lead into a tie, and it does so in scikit-learn. */
    for (uint32_t label = 0; label < forest->outputs; label++)
        if (tally[label] > most && tally[label] / trees > most / trees)
            most = tally[winner = label];
    return winner;
}

static inline uint32_t floc_elect(const floc_model *model, const floc_forest *forest,
                                  const uint32_t *answers, size_t stride, double *tally)
{
    return forest->combine == FLOC_VOTE ? floc_count_votes(model, forest, answers, stride, tally)
                                        : floc_count_shares(model, forest, answers, stride, tally);
}

/* A window without a heading is tried at every one. */
static inline uint32_t floc_turns(const floc_forest *forest, uint32_t sector)
{
    if (forest->heading_feature == FLOC_NONE)
        return 1;
    return sector == FLOC_SECTORS ? FLOC_SECTORS : forest->turns;
}

/* Writes a row of codes for each heading that this job tries. */
static inline void floc_code_turns(const floc_model *model, const floc_forest *forest,
                                   const floc_job *job, uint8_t *codes)
{
    static const uint8_t turned_by[FLOC_SECTORS] = {0, 1, 7, 2, 6, 3, 5, 4};
    const size_t stride = forest->coder.absent.count;
    floc_code_job(model, &forest->coder, job, codes);
    if (forest->heading_feature == FLOC_NONE)
        return;
    for (uint32_t turn = floc_turns(forest, job->sector); turn--;) {
        uint32_t sector = (job->sector + turned_by[turn]) % FLOC_SECTORS;
        floc_feature heading = {forest->heading_feature, (float)sector};
        for (size_t at = 0; turn && at < stride; at += FLOC_TILE)
            floc_copy(codes + turn * stride + at, codes + at, FLOC_TILE);
        floc_code_features(model, &forest->coder, &heading, 1, codes + turn * stride);
    }
}

static inline void floc_propose_row(const floc_model *model, const floc_forest *forest,
                                    floc_job *job, const uint32_t *answers, size_t stride,
                                    float weight, double *tally)
{
    const floc_place *places = FLOC_AT(floc_place, model, forest->places);
    if (forest->combine <= FLOC_SHARE) {
        job->label = floc_elect(model, forest, answers, stride, tally);
        if (forest->places.count)
            floc_propose(model, job, places + job->label, weight, job->label);
    } else if (forest->places.count) {
        weight /= (float)forest->roots.count;
        for (size_t tree = 0; tree < forest->roots.count; tree++)
            floc_propose(model, job, places + answers[tree * stride], weight,
                         answers[tree * stride]);
    }
}

/* All the jobs walk together, which keeps more loads in flight than one job has. */
static inline void floc_run_forest(const floc_model *model, const floc_forest *forest,
                                   floc_job *const *jobs, uint32_t count, void *work)
{
    const size_t stride = forest->coder.absent.count;
    double *tally = (double *)work;
    uint8_t *codes = (uint8_t *)work + floc_round_up(floc_tally_bytes(forest), FLOC_TILE);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        floc_code_turns(model, forest, jobs[i], codes + rows * stride);
        rows += floc_turns(forest, jobs[i]->sector);
    }
    uint32_t *answers = (uint32_t *)(void *)(codes + rows * stride);
    floc_walk_forest(model, forest, codes, rows, answers);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t turns = floc_turns(forest, jobs[i]->sector), nearest_label = 0;
        for (uint32_t turn = 0; turn < turns; turn++) {
            floc_propose_row(model, forest, jobs[i], answers++, rows,
                             forest->weight / (float)turns, tally);
            nearest_label = turn ? nearest_label : jobs[i]->label;
        }
        jobs[i]->label = nearest_label;
    }
}

/* Every child comes before its parent, so every walk ends. */
static inline int floc_check_nodes(floc_checker *checker, const floc_forest *forest)
{
    const int is_wide = forest->flags & FLOC_WIDE_NODES;
    const uint32_t bits = forest->column_bits;
    FLOC_REQUIRE(floc_check_span(checker, forest->nodes, is_wide ? 8 : 4));
    FLOC_REQUIRE(is_wide ? bits == 24 : bits < 24);
    FLOC_REQUIRE(forest->answers <= forest->nodes.count);
    const void *nodes = FLOC_AT(uint8_t, checker->model, forest->nodes);
    uint32_t sound = 1;
    for (uint32_t at = 0; at < forest->nodes.count; at++) {
        uint64_t node = floc_node(nodes, at, is_wide);
        uint32_t child = is_wide ? (uint32_t)(node >> 32) : (uint32_t)node >> (bits + 8);
        uint32_t column = (uint32_t)node >> 8 & (((uint32_t)1 << bits) - 1);
        uint32_t is_leaf = (uint8_t)node == FLOC_LEAF;
        sound &= (is_leaf & (child < forest->answers) & (column == 0))
               | (!is_leaf & (child < at) & (child + 1 < at) & (column < forest->coder.columns.count));
        sound &= (at >= forest->answers) | (is_leaf & (child == at));
    }
    return sound && floc_check_indices(checker, forest->roots, forest->nodes.count);
}

static inline int floc_check_answers(floc_checker *checker, const floc_forest *forest)
{
    FLOC_REQUIRE(floc_check_span(checker, forest->values, 8));
    FLOC_REQUIRE(floc_check_places(checker, forest->places));
    uint32_t places = forest->places.count;
    if (forest->combine > FLOC_SHARE)
        return places ? places == forest->answers && forest->outputs == 0
                      : (uint64_t)forest->answers * forest->outputs == forest->values.count;
    FLOC_REQUIRE(forest->outputs > 0 && (places == 0 || places == forest->outputs));
    if (forest->combine == FLOC_VOTE)
        return forest->answers == forest->outputs;
    FLOC_REQUIRE(forest->share_starts.count - 1 == forest->answers);
    FLOC_REQUIRE(forest->share_classes.count == forest->values.count);
    return floc_check_starts(checker, forest->share_starts, forest->values.count)
        && floc_check_indices(checker, forest->share_classes, forest->outputs);
}

static inline int floc_check_forest(floc_checker *checker, const floc_forest *forest)
{
    const uint64_t trees = forest->roots.count, turns = floc_turns(forest, FLOC_SECTORS);
    FLOC_REQUIRE(forest->combine <= FLOC_MEDIAN && forest->outputs <= FLOC_MAX_NEED / 8);
    FLOC_REQUIRE(forest->turns >= 1 && forest->turns <= FLOC_SECTORS);
    FLOC_REQUIRE(trees > 0 && trees <= 1 << 20 && forest->weights.count == trees);
    FLOC_REQUIRE(floc_check_span(checker, forest->weights, 8));
    FLOC_REQUIRE(floc_check_coder(checker, &forest->coder) && floc_check_nodes(checker, forest));
    FLOC_REQUIRE(floc_check_answers(checker, forest));
    if (forest->places.count)
        FLOC_REQUIRE(floc_need_candidates(checker, turns * (forest->combine > FLOC_SHARE ? trees : 1)));
    return floc_need(&checker->needs.work, floc_tally_bytes(forest) + 2 * FLOC_TILE)
        && floc_need(&checker->needs.work_per_window,
                     turns * (forest->coder.absent.count + 4 * trees));
}

#endif
