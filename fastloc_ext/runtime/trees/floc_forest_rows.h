/* Prediction with a standalone forest: dense rows in, and classes, probabilities or values out. */
#ifndef FLOC_FOREST_ROWS_H
#define FLOC_FOREST_ROWS_H

#include "../core/floc_link.h"
#include "../core/floc_rows.h"
#include "../steps/floc_forest.h"

/* floc_bin_on_grid, in double precision. */
static inline uint8_t floc_bin_double_on_grid(floc_column column, double value)
{
    const double rounder = 6755399441055744.0, scaled = value * (double)column.scale;
    const double rounded = scaled + rounder;
    const int64_t low = INT64_C(0x4338000000000000) + column.first,
                  high = low + column.n_thresholds;
    int64_t ceiling;
    floc_copy(&ceiling, &rounded, sizeof ceiling);
    ceiling += rounded - rounder < scaled;
    ceiling = ceiling > low ? ceiling : low;
    return (uint8_t)((ceiling < high ? ceiling : high) - low);
}

/* Goes column by column, so that the branches in the inner loop are predictable. */
FLOC_SPECIALISED void floc_bin_rows(const floc_model *model, const floc_forest *forest,
                                    floc_rows rows, uint8_t *bins)
{
    const floc_bin_mapper bin_mapper = forest->bin_mapper;
    const double *thresholds = FLOC_AT(double, model, bin_mapper.thresholds);
    const size_t width = bin_mapper.first_columns.count - 1, stride = bin_mapper.default_bins.count;
    const int single_precision = forest->single_precision != 0;
    for (size_t row = 0; !bin_mapper.columns.count && row < rows.count; row++)
        bins[row * stride] = 0; /* even a leaf reads column 0 */
    for (uint32_t at = 0; at < bin_mapper.columns.count; at++) {
        const floc_column column = FLOC_AT(floc_column, model, bin_mapper.columns)[at];
        for (size_t row = 0; row < rows.count; row++) {
            double cell = floc_cell(rows, row * width + column.feature);
            cell = single_precision && rows.is_double ? (double)(float)cell : cell;
            uint32_t bin = column.scale != 0.0f ? floc_bin_double_on_grid(column, cell)
                                                : floc_bin_by_search(&column, thresholds, cell);
            uint32_t is_nan = 0 - (uint32_t)(cell != cell);
            bins[row * stride + at] = (uint8_t)((bin & ~is_nan) | (column.nan_bin & is_nan));
        }
    }
}

static inline void floc_mean_values(const floc_model *model, const floc_forest *forest,
                                    const uint32_t *leaf_values, size_t stride, double *out)
{
    const double *values = FLOC_AT(double, model, forest->values);
    for (size_t output = 0; output < forest->outputs; output++) {
        double sum = 0.0;
        for (size_t tree = 0; tree < forest->roots.count; tree++)
            sum += values[(size_t)leaf_values[tree * stride] * forest->outputs + output];
        out[output] = sum / forest->roots.count;
    }
}

/* The compiler sorts the leaf values, so a binary search over their indices finds the median. */
static inline void floc_median_values(const floc_model *model, const floc_forest *forest,
                                      const uint32_t *leaf_values, size_t stride, double *out)
{
    const double *weights = FLOC_AT(double, model, forest->weights);
    uint32_t low = 0, high = forest->n_leaf_values - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        double below = 0.0, total = 0.0;
        for (size_t tree = 0; tree < forest->roots.count; tree++) {
            below += weights[tree] * (leaf_values[tree * stride] <= middle);
            total += weights[tree];
        }
        if (below >= 0.5 * total)
            high = middle;
        else
            low = middle + 1;
    }
    const double *values = FLOC_AT(double, model, forest->values) + (size_t)low * forest->outputs;
    for (size_t output = 0; output < forest->outputs; output++)
        out[output] = values[output];
}

static inline void floc_leaf_probabilities(const floc_model *model, const floc_forest *forest,
                                           const floc_link *link, const uint32_t *leaf_values,
                                           size_t stride, double *out)
{
    const uint32_t *starts = FLOC_AT(uint32_t, model, forest->probability_starts);
    const uint32_t *classes = FLOC_AT(uint32_t, model, forest->probability_classes);
    const double *weights = FLOC_AT(double, model, forest->weights);
    floc_fill(out, 0, sizeof *out * forest->outputs);
    for (size_t tree = 0; tree < forest->roots.count; tree++) {
        const uint32_t leaf_value = leaf_values[tree * stride];
        if (forest->combine == FLOC_VOTE)
            out[leaf_value] += forest->weights.count ? weights[tree] : 1.0;
        else
            for (uint32_t at = starts[leaf_value]; at < starts[leaf_value + 1]; at++)
                out[classes[at]] += FLOC_AT(double, model, forest->values)[at];
    }
    floc_divide_scores(link, out, forest->outputs);
    floc_apply_link(link, out, forest->outputs, 1);
}

/* With a `link`, writes a classifier's probabilities instead of its classes. */
static inline void floc_predict_forest(const floc_model *model, const floc_forest *forest,
                                       const floc_link *link, floc_rows rows, void *out,
                                       void *scratch)
{
    const floc_rows one_row = {rows.cells, 1, rows.is_double};
    const uint32_t *leaf_values;
    if (FLOC_WIDTH > 1 && rows.count == 1)
        floc_bin_rows(model, forest, one_row, floc_bins_in(forest, scratch));
    else
        floc_bin_rows(model, forest, rows, floc_bins_in(forest, scratch));
    if (link) {
        const floc_walks walks = floc_plan_walks(model, forest, rows.count, scratch);
        floc_walk(&walks);
        leaf_values = walks.leaf_values;
    } else {
        leaf_values = floc_evaluate_rows(model, forest, rows.count, scratch);
    }
    for (size_t row = 0; row < rows.count; row++) {
        if (link)
            floc_leaf_probabilities(model, forest, link, leaf_values + row, rows.count,
                                    (double *)out + row * forest->outputs);
        else if (forest->combine <= FLOC_PROBABILITY)
            ((uint32_t *)out)[row] = leaf_values[row];
        else if (forest->combine == FLOC_MEAN)
            floc_mean_values(model, forest, leaf_values + row, rows.count,
                             (double *)out + row * forest->outputs);
        else
            floc_median_values(model, forest, leaf_values + row, rows.count,
                               (double *)out + row * forest->outputs);
    }
}

#endif
