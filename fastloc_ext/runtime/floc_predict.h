/* A forest on a general table: dense rows in, classes or values out. */
#ifndef FLOC_PREDICT_H
#define FLOC_PREDICT_H

#include "floc_forest.h"

typedef struct {
    const void *cells; /* count × the forest's features, row by row */
    uint32_t count, is_double;
} floc_rows;

/* The forest of a model that consists of nothing else, or NULL. */
static inline const floc_forest *floc_lone_forest(const floc_model *model)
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

/* floc_code_on_grid, in double precision. */
static inline uint8_t floc_code_double_on_grid(floc_column column, double value)
{
    const double rounder = 6755399441055744.0, scaled = value * (double)column.scale;
    const double rounded = scaled + rounder;
    const int64_t low = INT64_C(0x4338000000000000) + column.first, high = low + column.cuts;
    int64_t ceiling;
    floc_copy(&ceiling, &rounded, sizeof ceiling);
    ceiling += rounded - rounder < scaled;
    ceiling = ceiling > low ? ceiling : low;
    return (uint8_t)((ceiling < high ? ceiling : high) - low);
}

static inline double floc_cell(floc_rows rows, size_t at, int is_single)
{
    if (!rows.is_double)
        return (double)((const float *)rows.cells)[at];
    double cell = ((const double *)rows.cells)[at];
    return is_single ? (double)(float)cell : cell;
}

/* Column by column, so that the inner loop has no decision to make. */
FLOC_SPECIALISED void floc_code_rows(const floc_model *model, const floc_forest *forest,
                                     floc_rows rows, uint8_t *codes)
{
    const floc_coder coder = forest->coder;
    const double *cuts = FLOC_AT(double, model, coder.cuts);
    const size_t width = coder.first_columns.count - 1, stride = coder.absent.count;
    const int is_single = forest->is_single != 0;
    for (size_t row = 0; !coder.columns.count && row < rows.count; row++)
        codes[row * stride] = 0; /* a leaf reads it all the same */
    for (uint32_t at = 0; at < coder.columns.count; at++) {
        const floc_column column = FLOC_AT(floc_column, model, coder.columns)[at];
        for (size_t row = 0; row < rows.count; row++) {
            double cell = floc_cell(rows, row * width + column.feature, is_single);
            uint32_t code = column.scale != 0.0f ? floc_code_double_on_grid(column, cell)
                                                 : floc_code_by_search(&column, cuts, cell);
            uint32_t is_nan = 0 - (uint32_t)(cell != cell);
            codes[row * stride + at] = (uint8_t)((code & ~is_nan) | (column.nan_code & is_nan));
        }
    }
}

static inline void floc_mean_values(const floc_model *model, const floc_forest *forest,
                                    const uint32_t *answers, size_t stride, double *out)
{
    const double *values = FLOC_AT(double, model, forest->values);
    for (size_t output = 0; output < forest->outputs; output++) {
        double sum = 0.0;
        for (size_t tree = 0; tree < forest->roots.count; tree++)
            sum += values[(size_t)answers[tree * stride] * forest->outputs + output];
        out[output] = sum / forest->roots.count;
    }
}

/* The compiler numbers answers in order of value, so the median is found by halving that range. */
static inline void floc_median_values(const floc_model *model, const floc_forest *forest,
                                      const uint32_t *answers, size_t stride, double *out)
{
    const double *weights = FLOC_AT(double, model, forest->weights);
    uint32_t low = 0, high = forest->answers - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        double below = 0.0, total = 0.0;
        for (size_t tree = 0; tree < forest->roots.count; tree++) {
            below += weights[tree] * (answers[tree * stride] <= middle);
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
 * lone forest, and the scratch memory aligned to 8 bytes. */
static inline void floc_predict(const floc_model *model, floc_rows rows, void *out, void *scratch)
{
    const floc_forest *forest = floc_lone_forest(model);
    const floc_rows lone_row = {rows.cells, 1, rows.is_double};
    if (FLOC_WIDTH > 1 && rows.count == 1)
        floc_code_rows(model, forest, lone_row, floc_codes_in(forest, scratch));
    else
        floc_code_rows(model, forest, rows, floc_codes_in(forest, scratch));
    const uint32_t *answers = floc_answer_rows(model, forest, rows.count, scratch);
    for (size_t row = 0; row < rows.count; row++) {
        if (forest->combine <= FLOC_SHARE)
            ((uint32_t *)out)[row] = answers[row];
        else if (forest->combine == FLOC_MEAN)
            floc_mean_values(model, forest, answers + row, rows.count,
                             (double *)out + row * forest->outputs);
        else
            floc_median_values(model, forest, answers + row, rows.count,
                               (double *)out + row * forest->outputs);
    }
}

#endif
