/* Prediction with a standalone forest, from fastloc.compile: dense rows in, classes or values
 * out. */
#ifndef FLOC_PREDICT_H
#define FLOC_PREDICT_H

#include "steps/floc_forest.h"

typedef struct {
    const void *cells; /* count × the forest's features, row by row */
    uint32_t count, is_double;
} floc_rows;

/* The model's forest if that is its only step, or NULL. */
static inline const floc_forest *floc_standalone_forest(const floc_model *model)
{
    const floc_step *steps = FLOC_AT(floc_step, model, model->steps);
    if (model->steps.count != 1 || steps->kind != FLOC_FOREST)
        return NULL;
    return FLOC_AT(floc_forest, model, *steps);
}

static inline size_t floc_predict_scratch_size(const floc_model *model, size_t rows)
{
    return model->needs.work + rows * model->needs.work_per_window;
}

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

static inline double floc_cell(floc_rows rows, size_t at, int single_precision)
{
    if (!rows.is_double)
        return (double)((const float *)rows.cells)[at];
    double cell = ((const double *)rows.cells)[at];
    return single_precision ? (double)(float)cell : cell;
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
            double cell = floc_cell(rows, row * width + column.feature, single_precision);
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

/* Writes a uint32 class for each row or, for a regressor, `outputs` doubles. The model must be a
 * standalone forest, and the scratch memory must be aligned to 8 bytes. */
static inline void floc_predict(const floc_model *model, floc_rows rows, void *out, void *scratch)
{
    const floc_forest *forest = floc_standalone_forest(model);
    const floc_rows one_row = {rows.cells, 1, rows.is_double};
    if (FLOC_WIDTH > 1 && rows.count == 1)
        floc_bin_rows(model, forest, one_row, floc_bins_in(forest, scratch));
    else
        floc_bin_rows(model, forest, rows, floc_bins_in(forest, scratch));
    const uint32_t *leaf_values = floc_evaluate_rows(model, forest, rows.count, scratch);
    for (size_t row = 0; row < rows.count; row++) {
        if (forest->combine <= FLOC_PROBABILITY)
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
