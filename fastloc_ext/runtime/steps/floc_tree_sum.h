/* The tree sum step: adds the leaf values of boosted trees, and applies a link function.
 * The sums are in double precision and in the trees' order, so every kernel gives the same bits. */
#ifndef FLOC_TREE_SUM_H
#define FLOC_TREE_SUM_H

#include "../sums/floc_sum_bins.h"
#include "../sums/floc_sum_checks.h"
#include "../sums/floc_sum_walk.h"
#if FLOC_WIDTH > 1
#include "../sums/floc_sum_row_bins.h"
#include "../sums/floc_sum_row_lanes.h"
#include "../sums/floc_sum_sparse.h"
#include "../sums/floc_sum_tree_lanes.h"
#endif

#define FLOC_MANY_ROWS 32 /* from this many on, rows take the lanes */

/* Work memory holds the scores, then the bins. */
typedef struct {
    double *scores; /* scores × rows */
    uint8_t *bins;
    size_t rows;
    size_t stride; /* between columns, for lanes; 0 if the bins are row by row, for walks */
} floc_sum_work;

static inline floc_sum_work floc_plan_sum(const floc_tree_sum *sum, size_t rows, void *memory)
{
    floc_sum_work work = {(double *)memory, (uint8_t *)memory + 8 * rows * sum->base.count, rows,
                          0};
#if FLOC_WIDTH > 1
    if (sum->is_shallow && rows >= FLOC_MANY_ROWS) {
        work.bins += (0 - (uintptr_t)work.bins) % 64;
        work.stride = floc_round_up(rows, FLOC_BYTE_LANES);
    }
#endif
    return work;
}

/* Writes the leaf that a row reaches in each of `count` trees, from tree `first` on. Returns where
 * in `leaves` each of all the trees has its leaf, or NULL if they are in order. */
static inline const uint8_t *floc_find_leaves(const floc_model *model, const floc_tree_sum *sum,
                                              size_t first, size_t count, const uint8_t *bins,
                                              uint32_t *leaves)
{
#ifdef FLOC_PAGE
    if (floc_find_leaves_in_lanes(model, sum, first, bins, leaves))
        return FLOC_AT(uint8_t, model, sum->lanes);
#endif
    if (sum->is_shallow)
        floc_walk_trees(model, sum, first, count, bins, leaves, 1);
    else
        floc_walk_trees(model, sum, first, count, bins, leaves, 0);
    return NULL;
}

/* Adds one row's leaves of the trees from `first` to `end`, all of which add to these scores. */
static inline void floc_add_row(const floc_model *model, const floc_tree_sum *sum, size_t first,
                                size_t end, const uint32_t *leaves, const uint8_t *lanes,
                                double *scores, size_t rows)
{
    const uint32_t *first_leaves = FLOC_AT(uint32_t, model, sum->first_leaves);
    const volatile double *values = FLOC_AT(double, model, sum->values); /* no slow gathers */
    for (size_t score = 0; score < sum->width; score++) {
        double total = scores[score * rows];
        for (size_t tree = first; tree < end; tree++) {
            const size_t at = lanes ? lanes[tree] : tree % FLOC_WALKED_TREES;
            total += values[first_leaves[tree] + leaves[at]];
        }
        scores[score * rows] = total;
        values += first_leaves[sum->first_leaves.count - 1];
    }
}

/* Takes a few trees at a time, which then stay in cache for all the rows. */
static inline void floc_add_row_by_row(const floc_model *model, const floc_tree_sum *sum,
                                       floc_sum_work work)
{
    const uint32_t *firsts = FLOC_AT(uint32_t, model, sum->first_trees);
    const size_t trees = sum->first_leaves.count - 1;
    uint32_t leaves[FLOC_WALKED_TREES];
    for (size_t row = 0; row < work.rows; row++) /* leaves and pages read these bytes */
        floc_fill(work.bins + row * sum->row_bytes + sum->columns, 0,
                  sum->row_bytes - sum->columns);
    for (size_t first = 0, output = 0; first < trees; first += FLOC_WALKED_TREES) {
        const size_t end = trees - first < FLOC_WALKED_TREES ? trees : first + FLOC_WALKED_TREES;
        while (firsts[output + 1] <= first)
            output++;
        for (size_t row = 0; row < work.rows; row++) {
            const uint8_t *lanes = floc_find_leaves(model, sum, first, end - first,
                                                    work.bins + row * sum->row_bytes, leaves);
            for (size_t at = output, from = first, to; from < end; at++, from = to) {
                to = firsts[at + 1] < end ? firsts[at + 1] : end;
                floc_add_row(model, sum, from, to, leaves, lanes,
                             work.scores + at * sum->width * work.rows + row, work.rows);
            }
        }
    }
}

/* Computes the divided scores from the bins. */
static inline void floc_add_trees(const floc_model *model, const floc_tree_sum *sum,
                                  floc_sum_work work)
{
    for (size_t score = 0; score < sum->base.count; score++)
        for (size_t row = 0; row < work.rows; row++)
            work.scores[score * work.rows + row] = FLOC_AT(double, model, sum->base)[score];
#if FLOC_WIDTH > 1
    const uint32_t *firsts = FLOC_AT(uint32_t, model, sum->first_trees);
    for (size_t at = 0; work.stride && at + 1 < sum->first_trees.count; at++)
        floc_add_in_lanes(model, sum, firsts[at], firsts[at + 1], work.bins, work.stride, work.rows,
                          work.scores + at * sum->width * work.rows);
#endif
    if (!work.stride)
        floc_add_row_by_row(model, sum, work);
    floc_divide_scores(&sum->link, work.scores, work.rows * sum->base.count);
}

/* Writes the results row by row, as floc_predict describes. */
static inline void floc_write_results(const floc_tree_sum *sum, floc_sum_work work,
                                      uint32_t probabilities, void *out)
{
    const size_t scores = sum->base.count, rows = work.rows;
    double *next = (double *)out;
    if (sum->link.classes && !probabilities) {
        for (size_t row = 0; row < rows; row++)
            ((uint32_t *)out)[row] = floc_best_class(&sum->link, work.scores + row, scores, rows);
        return;
    }
    floc_apply_link(&sum->link, work.scores, scores, rows);
    for (size_t row = 0; row < rows; row++) {
        if (scores < sum->link.classes)
            *next++ = 1.0 - work.scores[row];
        for (size_t score = 0; score < scores; score++)
            *next++ = work.scores[score * rows + row];
    }
}

static inline void floc_bin_sum_row(const floc_model *model, const floc_tree_sum *sum,
                                    floc_rows row, uint8_t *bins)
{
    floc_bin_categories(model, sum, row, bins);
#if FLOC_WIDTH > 1
    if (floc_bin_sparse_row(model, sum, row, bins))
        return;
#endif
    floc_bin_dense_row(model, sum, row, bins);
}

static inline void floc_predict_sum(const floc_model *model, const floc_tree_sum *sum,
                                    uint32_t probabilities, floc_rows rows, void *out, void *memory)
{
    const floc_sum_work work = floc_plan_sum(sum, rows.count, memory);
#if FLOC_WIDTH > 1
    if (work.stride)
        floc_bin_columns(model, sum, rows, work.bins, work.stride);
#endif
    for (size_t row = 0; !work.stride && row < rows.count; row++)
        floc_bin_sum_row(model, sum,
                         floc_one_row(rows, row, sum->bin_mapper.first_columns.count - 1),
                         work.bins + row * sum->row_bytes);
    floc_add_trees(model, sum, work);
    floc_write_results(sum, work, probabilities, out);
}

/* A job's features are never categorical, so those columns get bin 0. */
static inline void floc_bin_sum_jobs(const floc_model *model, const floc_tree_sum *sum,
                                     floc_job *const *jobs, floc_sum_work work)
{
    const uint8_t *defaults = FLOC_AT(uint8_t, model, sum->bin_mapper.default_bins);
    const size_t known = sum->bin_mapper.columns.count;
    for (size_t at = 0; work.stride && at < sum->columns; at++)
        floc_fill(work.bins + at * work.stride, at < known ? defaults[at] : 0, work.stride);
    for (size_t row = 0; row < work.rows; row++) {
        uint8_t *bins = work.bins + row * (work.stride ? 1 : sum->row_bytes);
        if (!work.stride) {
            floc_copy(bins, defaults, known);
            floc_fill(bins + known, 0, sum->columns - known);
        }
        floc_bin_sum_job(model, sum, jobs[row], bins, work.stride ? work.stride : 1);
    }
    for (size_t at = 0, size = sum->columns * work.stride; at < size; at++)
        work.bins[at] ^= FLOC_FLIP;
}

/* Proposes a classifier's best place, or the position whose coordinates a regressor gives. */
static inline void floc_run_tree_sum(const floc_model *model, const floc_tree_sum *sum,
                                     floc_job *const *jobs, uint32_t count, void *memory)
{
    const floc_sum_work work = floc_plan_sum(sum, count, memory);
    floc_bin_sum_jobs(model, sum, jobs, work);
    floc_add_trees(model, sum, work);
    if (!sum->link.classes)
        floc_apply_link(&sum->link, work.scores, sum->base.count, count);
    for (size_t row = 0; row < count; row++) {
        floc_place place = {0.0f, 0.0f, 0.0f, FLOC_NONE, FLOC_NO_FLOOR, FLOC_NO_BUILDING};
        float *axes[] = {&place.x, &place.y, &place.z};
        if (sum->places.count) {
            jobs[row]->class_id =
                floc_best_class(&sum->link, work.scores + row, sum->base.count, count);
            place = FLOC_AT(floc_place, model, sum->places)[jobs[row]->class_id];
        }
        for (size_t axis = 0; !sum->places.count && axis < sum->base.count && axis < 3; axis++)
            *axes[axis] = (float)((work.scores[axis * count + row] - model->origin[axis])
                                  / model->units_per_metre[axis]);
        floc_propose(model, jobs[row], &place, 1.0f, jobs[row]->class_id);
    }
}

static inline int floc_check_tree_sum(floc_checker *checker, const floc_tree_sum *sum)
{
    const uint64_t scores = sum->base.count, classes = sum->link.classes;
    FLOC_REQUIRE(floc_check_link(checker, &sum->link) && floc_check_span(checker, sum->base, 8));
    FLOC_REQUIRE(floc_check_sum_columns(checker, sum) && floc_check_sum_trees(checker, sum));
    FLOC_REQUIRE(scores > 0 && scores == (uint64_t)(sum->first_trees.count - 1) * sum->width);
    FLOC_REQUIRE(classes == 0 || classes == scores || (classes == 2 && scores == 1));
    FLOC_REQUIRE(floc_check_places(checker, sum->places));
    FLOC_REQUIRE(sum->places.count == 0 || sum->places.count == classes);
    FLOC_REQUIRE(sum->first_steps <= 64);
    /* Row lanes round FLOC_MANY_ROWS or more up to 64, which at most doubles them, and align. */
    const uint64_t in_lanes = sum->is_shallow ? 2 * sum->columns + 64 / FLOC_MANY_ROWS : 0;
    return floc_need_candidates(checker, 1)
        && floc_need(&checker->needs.work_per_window,
                     floc_round_up(
                         8 * scores + (in_lanes > sum->row_bytes ? in_lanes : sum->row_bytes), 8));
}

#endif
