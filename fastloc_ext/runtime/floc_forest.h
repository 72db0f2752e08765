/* The forest step: code the features, walk every tree, and combine the answers.
 * Limits: 2^24 columns and 2^32 nodes. */
#ifndef FLOC_FOREST_H
#define FLOC_FOREST_H

#include "floc_codes.h"
#include "floc_vote.h"

enum {
    FLOC_VOTE,  /* an answer is a class, and gets its tree's weight */
    FLOC_SHARE, /* an answer gives shares to some classes */
    FLOC_MEAN,  /* an answer is a place, or a row of values */
    FLOC_MEDIAN
};

typedef struct {
    floc_coder coder;
    floc_span nodes, roots;
    floc_span weights;       /* double, for each tree; none in a vote by heads */
    floc_span share_starts;  /* uint32, for each answer and one more */
    floc_span share_classes; /* uint32 */
    floc_span values;        /* double: the shares, or `outputs` for each answer */
    floc_span places;        /* for each class or, in a mean, each answer; or none */
    uint32_t child_bits, combine;
    uint32_t is_single;        /* a table's doubles are rounded to floats first */
    uint32_t answers, outputs; /* outputs are classes or values */
    uint32_t heading_feature;  /* or FLOC_NONE */
    uint32_t turns;            /* headings tried: the nearest, then 45° to either side */
    float weight;
} floc_forest;

/* Work memory holds a tally for each class, then the rows' codes, then the trees' answers. */
static inline size_t floc_tally_bytes(const floc_forest *forest)
{
    const size_t classes = forest->combine <= FLOC_SHARE ? forest->outputs : 0;
    return floc_round_up(8 * classes, FLOC_TILE);
}

static inline uint8_t *floc_codes_in(const floc_forest *forest, void *work)
{
    return (uint8_t *)work + floc_tally_bytes(forest);
}

/* Walks the rows that are coded in `work`. Returns a class for each or, from a regressor, each
 * tree's answer for each. */
static inline const uint32_t *floc_answer_rows(const floc_model *model, const floc_forest *forest,
                                               uint32_t rows, void *work)
{
    uint8_t *codes = floc_codes_in(forest, work);
    uint8_t *answers = codes + (size_t)rows * forest->coder.absent.count;
    const floc_walks walks = {FLOC_AT(uint8_t, model, forest->nodes),
                              FLOC_AT(uint32_t, model, forest->roots),
                              forest->roots.count,
                              forest->child_bits,
                              codes,
                              rows,
                              forest->coder.absent.count,
                              (uint32_t *)(void *)answers};
    const int by_heads = !forest->weights.count;
    if (!by_heads || rows != 1)
        floc_walk(&walks);
    else if (floc_walk_to_majority(&walks))
        return walks.answers;
    if (by_heads) {
        floc_count_heads(&walks, forest->outputs, (uint32_t *)work);
    } else if (forest->combine == FLOC_VOTE) {
        floc_hold_votes(&walks, FLOC_AT(double, model, forest->weights), (double *)work);
    } else if (forest->combine == FLOC_SHARE) {
        const floc_shares shares = {FLOC_AT(uint32_t, model, forest->share_starts),
                                    FLOC_AT(uint32_t, model, forest->share_classes),
                                    FLOC_AT(double, model, forest->values), forest->outputs};
        floc_add_shares(&walks, shares, (double *)work);
    }
    return walks.answers;
}

/* A window without a heading is tried at every one. */
static inline uint32_t floc_turns(const floc_forest *forest, uint32_t sector)
{
    if (forest->heading_feature == FLOC_NONE)
        return 1;
    return sector == FLOC_SECTORS ? FLOC_SECTORS : forest->turns;
}

/* Candidates for each row: a classifier's winner, or every leaf of a regressor. */
static inline uint32_t floc_proposals(const floc_forest *forest)
{
    return !forest->places.count ? 0 : forest->combine <= FLOC_SHARE ? 1 : forest->roots.count;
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

/* All the jobs walk together, which keeps more loads in flight than one job has. */
static inline void floc_run_forest(const floc_model *model, const floc_forest *forest,
                                   floc_job *const *jobs, uint32_t count, void *work)
{
    uint8_t *codes = floc_codes_in(forest, work);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        floc_code_turns(model, forest, jobs[i], codes + (size_t)rows * forest->coder.absent.count);
        rows += floc_turns(forest, jobs[i]->sector);
    }
    const uint32_t *answers = floc_answer_rows(model, forest, rows, work);
    const floc_place *places = FLOC_AT(floc_place, model, forest->places);
    const size_t per_row = floc_proposals(forest);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t turns = floc_turns(forest, jobs[i]->sector);
        const float weight = forest->weight / (float)(turns * (per_row ? per_row : 1));
        jobs[i]->label = *answers;
        for (uint32_t turn = 0; turn < turns; turn++, answers++)
            for (size_t at = 0; at < per_row * rows; at += rows)
                floc_propose(model, jobs[i], places + answers[at], weight, answers[at]);
    }
}

/* Every child comes before its parent, so every walk ends. */
FLOC_SPECIALISED int floc_check_words(const floc_model *model, const floc_forest *forest,
                                      int is_wide)
{
    const void *nodes = FLOC_AT(uint8_t, model, forest->nodes);
    const uint32_t bits = forest->child_bits, answers = forest->answers;
    const uint32_t columns = forest->coder.columns.count;
    uint32_t sound = 1;
    for (uint32_t at = 0; at < forest->nodes.count; at++) {
        const uint64_t node = floc_node(nodes, at, is_wide);
        const uint32_t child = floc_child(node, bits, is_wide), is_split = floc_is_split(node);
        const uint32_t column = floc_column_of(node, bits, is_wide);
        sound &= (is_split & (child < at) & (child + 1 < at) & (column < columns))
               | (!is_split & (child < answers) & (column == 0));
        sound &= (at >= answers) | (!is_split & (child == at));
    }
    return (int)sound;
}

static inline int floc_check_nodes(floc_checker *checker, const floc_forest *forest)
{
    const int is_wide = forest->child_bits == FLOC_WIDE;
    FLOC_REQUIRE(is_wide
                 || (forest->child_bits < 24 && !(forest->nodes.count >> forest->child_bits)));
    FLOC_REQUIRE(floc_check_span(checker, forest->nodes, is_wide ? 8 : 4));
    FLOC_REQUIRE(forest->answers <= forest->nodes.count);
    FLOC_REQUIRE(floc_check_indices(checker, forest->roots, forest->nodes.count));
    return is_wide ? floc_check_words(checker->model, forest, 1)
                   : floc_check_words(checker->model, forest, 0);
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
    FLOC_REQUIRE(trees > 0 && trees <= 1 << 20);
    FLOC_REQUIRE(forest->weights.count ? forest->weights.count == trees
                                       : forest->combine == FLOC_VOTE && trees > FLOC_MANY_TREES);
    FLOC_REQUIRE(floc_check_span(checker, forest->weights, 8));
    FLOC_REQUIRE(floc_check_coder(checker, &forest->coder) && floc_check_nodes(checker, forest));
    FLOC_REQUIRE(floc_check_answers(checker, forest));
    /* No weight has a sign bit, so that sums sort as integers. */
    for (size_t tree = 0; tree < forest->weights.count; tree++)
        FLOC_REQUIRE(FLOC_AT(uint64_t, checker->model, forest->weights)[tree] >> 52 < 0x7FF);
    return floc_need_candidates(checker, turns * floc_proposals(forest))
        && floc_need(&checker->needs.work, floc_tally_bytes(forest))
        && floc_need(&checker->needs.work_per_window,
                     turns * (forest->coder.absent.count + 4 * trees));
}

#endif
