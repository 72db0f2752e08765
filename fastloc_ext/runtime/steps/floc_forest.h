/* The forest step: bins the features, walks every tree, and combines the leaf values.
 * Limits: 2^24 columns and 2^32 nodes. */
#ifndef FLOC_FOREST_H
#define FLOC_FOREST_H

#include "../core/floc_bins.h"
#include "../trees/floc_vote.h"

enum {
    FLOC_VOTE,        /* a leaf value is a class, which gets its tree's weight */
    FLOC_PROBABILITY, /* a leaf value is a sparse row of class probabilities */
    FLOC_MEAN,        /* a leaf value is a place, or a row of outputs */
    FLOC_MEDIAN
};

typedef struct {
    floc_bin_mapper bin_mapper;
    floc_span nodes, roots;
    floc_span weights;             /* double, for each tree; empty in an unweighted vote */
    floc_span probability_starts;  /* uint32, for each leaf value and one more */
    floc_span probability_classes; /* uint32 */
    floc_span values;              /* double: probabilities, or `outputs` for each leaf value */
    floc_span places;              /* for each class or, in a mean, each leaf value; or empty */
    uint32_t child_bits, combine;
    uint32_t single_precision;       /* round input doubles to floats first */
    uint32_t n_leaf_values, outputs; /* `outputs` counts classes or regression targets */
    uint32_t heading_feature;        /* or FLOC_NONE */
    uint32_t headings;               /* how many to try: the nearest sector, then its neighbours */
    float weight;
} floc_forest;

/* Work memory holds a vote total for each class, then the rows' bins, then the leaf values. */
static inline size_t floc_tally_bytes(const floc_forest *forest)
{
    const size_t classes = forest->combine <= FLOC_PROBABILITY ? forest->outputs : 0;
    return floc_round_up(8 * classes, FLOC_TILE);
}

static inline uint8_t *floc_bins_in(const floc_forest *forest, void *work)
{
    return (uint8_t *)work + floc_tally_bytes(forest);
}

static inline floc_walks floc_plan_walks(const floc_model *model, const floc_forest *forest,
                                         uint32_t rows, void *work)
{
    uint8_t *bins = floc_bins_in(forest, work);
    uint8_t *leaf_values = bins + (size_t)rows * forest->bin_mapper.default_bins.count;
    const floc_walks walks = {FLOC_AT(uint8_t, model, forest->nodes),
                              FLOC_AT(uint32_t, model, forest->roots),
                              forest->roots.count,
                              forest->child_bits,
                              bins,
                              rows,
                              forest->bin_mapper.default_bins.count,
                              (uint32_t *)(void *)leaf_values};
    return walks;
}

/* Evaluates the rows whose bins are in `work`. For a classifier, returns a class for each row. For
 * a regressor, returns the leaf values as trees × rows. */
static inline const uint32_t *floc_evaluate_rows(const floc_model *model, const floc_forest *forest,
                                                 uint32_t rows, void *work)
{
    const floc_walks walks = floc_plan_walks(model, forest, rows, work);
    const int is_unweighted = !forest->weights.count;
    if (!is_unweighted || rows != 1)
        floc_walk(&walks);
    else if (floc_walk_to_majority(&walks))
        return walks.leaf_values;
    if (is_unweighted) {
        floc_unweighted_vote(&walks, forest->outputs, (uint32_t *)work);
    } else if (forest->combine == FLOC_VOTE) {
        floc_weighted_vote(&walks, FLOC_AT(double, model, forest->weights), (double *)work);
    } else if (forest->combine == FLOC_PROBABILITY) {
        const floc_probabilities probabilities = {
            FLOC_AT(uint32_t, model, forest->probability_starts),
            FLOC_AT(uint32_t, model, forest->probability_classes),
            FLOC_AT(double, model, forest->values), forest->outputs};
        floc_sum_probabilities(&walks, probabilities, (double *)work);
    }
    return walks.leaf_values;
}

/* How many headings to try. A window without a heading is tried at all eight. */
static inline uint32_t floc_count_headings(const floc_forest *forest, uint32_t sector)
{
    if (forest->heading_feature == FLOC_NONE)
        return 1;
    return sector == FLOC_SECTORS ? FLOC_SECTORS : forest->headings;
}

/* Candidates for each row: a classifier's winner, or every leaf of a regressor. */
static inline uint32_t floc_candidates_per_row(const floc_forest *forest)
{
    if (!forest->places.count)
        return 0;
    return forest->combine <= FLOC_PROBABILITY ? 1 : forest->roots.count;
}

/* Writes a row of bins for each heading that this job tries. */
static inline void floc_bin_headings(const floc_model *model, const floc_forest *forest,
                                     const floc_job *job, uint8_t *bins)
{
    static const uint8_t offsets[FLOC_SECTORS] = {0, 1, 7, 2, 6, 3, 5, 4};
    const size_t stride = forest->bin_mapper.default_bins.count;
    floc_bin_job(model, &forest->bin_mapper, job, bins);
    if (forest->heading_feature == FLOC_NONE)
        return;
    for (uint32_t tried = floc_count_headings(forest, job->sector); tried--;) {
        uint32_t sector = (job->sector + offsets[tried]) % FLOC_SECTORS;
        floc_feature heading = {forest->heading_feature, (float)sector};
        for (size_t at = 0; tried && at < stride; at += FLOC_TILE)
            floc_copy(bins + tried * stride + at, bins + at, FLOC_TILE);
        floc_bin_features(model, &forest->bin_mapper, &heading, 1, bins + tried * stride);
    }
}

/* Walks all jobs together, which overlaps more memory loads than one job could. */
static inline void floc_run_forest(const floc_model *model, const floc_forest *forest,
                                   floc_job *const *jobs, uint32_t count, void *work)
{
    uint8_t *bins = floc_bins_in(forest, work);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        floc_bin_headings(model, forest, jobs[i],
                          bins + (size_t)rows * forest->bin_mapper.default_bins.count);
        rows += floc_count_headings(forest, jobs[i]->sector);
    }
    const uint32_t *leaf_values = floc_evaluate_rows(model, forest, rows, work);
    const floc_place *places = FLOC_AT(floc_place, model, forest->places);
    const double *votes = FLOC_AT(double, model, forest->weights);
    const size_t per_row = floc_candidates_per_row(forest);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t headings = floc_count_headings(forest, jobs[i]->sector);
        const float weight = forest->weight / (float)(headings * (per_row ? per_row : 1));
        jobs[i]->class_id = *leaf_values;
        for (uint32_t tried = 0; tried < headings; tried++, leaf_values++) {
            for (size_t tree = 0; tree < per_row; tree++) {
                const uint32_t leaf_value = leaf_values[tree * rows];
                floc_propose(model, jobs[i], places + leaf_value,
                             per_row > 1 ? weight * (float)votes[tree] : weight, leaf_value);
            }
        }
    }
}

/* Every child comes before its parent, so every walk ends. */
FLOC_SPECIALISED int floc_check_links(const floc_model *model, const floc_forest *forest,
                                      int is_wide)
{
    const void *nodes = FLOC_AT(uint8_t, model, forest->nodes);
    const uint32_t bits = forest->child_bits, n_leaf_values = forest->n_leaf_values;
    const uint32_t columns = forest->bin_mapper.columns.count;
    uint32_t valid = 1;
    for (uint32_t at = 0; at < forest->nodes.count; at++) {
        const uint64_t node = floc_node(nodes, at, is_wide);
        const uint32_t child = floc_child(node, bits, is_wide), is_split = floc_is_split(node);
        const uint32_t column = floc_column_of(node, bits, is_wide);
        valid &= (is_split & (child < at) & (child + 1 < at) & (column < columns))
               | (!is_split & (child < n_leaf_values) & (column == 0));
        valid &= (at >= n_leaf_values) | (!is_split & (child == at));
    }
    return (int)valid;
}

static inline int floc_check_nodes(floc_checker *checker, const floc_forest *forest)
{
    const int is_wide = forest->child_bits == FLOC_WIDE_CHILD_BITS;
    FLOC_REQUIRE(is_wide
                 || (forest->child_bits < 24 && !(forest->nodes.count >> forest->child_bits)));
    FLOC_REQUIRE(floc_check_span(checker, forest->nodes, is_wide ? 8 : 4));
    FLOC_REQUIRE(forest->n_leaf_values <= forest->nodes.count);
    FLOC_REQUIRE(floc_check_indices(checker, forest->roots, forest->nodes.count));
    return is_wide ? floc_check_links(checker->model, forest, 1)
                   : floc_check_links(checker->model, forest, 0);
}

static inline int floc_check_leaf_values(floc_checker *checker, const floc_forest *forest)
{
    FLOC_REQUIRE(floc_check_span(checker, forest->values, 8));
    FLOC_REQUIRE(floc_check_places(checker, forest->places));
    uint32_t places = forest->places.count;
    if (forest->combine > FLOC_PROBABILITY)
        return places ? places == forest->n_leaf_values && forest->outputs == 0
                      : (uint64_t)forest->n_leaf_values * forest->outputs == forest->values.count;
    FLOC_REQUIRE(forest->outputs > 0 && (places == 0 || places == forest->outputs));
    if (forest->combine == FLOC_VOTE)
        return forest->n_leaf_values == forest->outputs;
    FLOC_REQUIRE(forest->probability_starts.count - 1 == forest->n_leaf_values);
    FLOC_REQUIRE(forest->probability_classes.count == forest->values.count);
    return floc_check_starts(checker, forest->probability_starts, forest->values.count)
        && floc_check_indices(checker, forest->probability_classes, forest->outputs);
}

static inline int floc_check_forest(floc_checker *checker, const floc_forest *forest)
{
    const uint64_t trees = forest->roots.count;
    const uint64_t headings = floc_count_headings(forest, FLOC_SECTORS);
    FLOC_REQUIRE(forest->combine <= FLOC_MEDIAN && forest->outputs <= FLOC_MAX_NEED / 8);
    FLOC_REQUIRE(forest->headings >= 1 && forest->headings <= FLOC_SECTORS);
    FLOC_REQUIRE(trees > 0 && trees <= 1 << 20);
    FLOC_REQUIRE(forest->weights.count ? forest->weights.count == trees
                                       : forest->combine == FLOC_VOTE && trees > FLOC_MANY_TREES);
    FLOC_REQUIRE(floc_check_span(checker, forest->weights, 8));
    FLOC_REQUIRE(floc_check_bin_mapper(checker, &forest->bin_mapper)
                 && floc_check_nodes(checker, forest));
    FLOC_REQUIRE(floc_check_leaf_values(checker, forest));
    /* Weights must be finite and not negative, so that their sums can be compared as integers. */
    for (size_t tree = 0; tree < forest->weights.count; tree++)
        FLOC_REQUIRE(FLOC_AT(uint64_t, checker->model, forest->weights)[tree] >> 52 < 0x7FF);
    return floc_need_candidates(checker, headings * floc_candidates_per_row(forest))
        && floc_need(&checker->needs.work, floc_tally_bytes(forest))
        && floc_need(&checker->needs.work_per_window,
                     headings * (forest->bin_mapper.default_bins.count + 4 * trees));
}

#endif
