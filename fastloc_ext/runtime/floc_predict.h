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

/* Grids compare in float32, where a double counts as the float just above it. */
static inline uint8_t floc_code_cell(const floc_column *column, const double *cuts, double cell)
{
    if (column->scale == 0.0f)
        return cell != cell ? (uint8_t)column->nan_code : floc_code_by_search(column, cuts, cell);
    double low = column->first, high = column->first + column->cuts;
    double scaled = cell * (double)column->scale;
    scaled = scaled > low ? scaled : low;
    scaled = scaled < high ? scaled : high;
    int32_t whole = (int32_t)scaled, code = whole + (whole < scaled) - column->first;
    return (uint8_t)(cell != cell ? column->nan_code : code);
}

static inline void floc_code_rows(const floc_model *model, const floc_forest *forest,
                                  floc_rows rows, uint8_t *codes)
{
    const floc_coder coder = forest->coder;
    const double *cuts = FLOC_AT(double, model, coder.cuts);
    const size_t width = coder.first_columns.count - 1, stride = coder.absent.count;
    const int is_single = forest->flags & FLOC_SINGLE_PRECISION;
    for (size_t row = 0; row < rows.count; row++, codes += stride) {
        codes[0] = 0; /* a leaf reads it even when there is no column */
        for (uint32_t at = 0; at < coder.columns.count; at++) {
            const floc_column *column = FLOC_AT(floc_column, model, coder.columns) + at;
            size_t index = row * width + column->feature;
            double cell = rows.is_double ? ((const double *)rows.cells)[index]
                                         : (double)((const float *)rows.cells)[index];
            codes[at] = floc_code_cell(column, cuts, is_single ? (double)(float)cell : cell);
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
    for (size_t output = 0; output < forest->outputs; output++)
        out[output] = FLOC_AT(double, model, forest->values)[(size_t)low * forest->outputs + output];
}

/* Writes a uint32 class for each row or, for a regressor, `outputs` doubles. The model must be a
 * lone forest, and the scratch memory aligned to 8 bytes. */
static inline void floc_predict(const floc_model *model, floc_rows rows, void *out, void *scratch)
{
    const floc_forest *forest = floc_lone_forest(model);
    uint8_t *codes = (uint8_t *)scratch + floc_round_up(floc_tally_bytes(forest), FLOC_TILE);
    uint32_t *answers = (uint32_t *)(void *)(codes + (size_t)rows.count * forest->coder.absent.count);
    floc_code_rows(model, forest, rows, codes);
    floc_walk_forest(model, forest, codes, rows.count, answers);
    for (size_t row = 0; row < rows.count; row++) {
        if (forest->combine <= FLOC_SHARE)
            ((uint32_t *)out)[row] =
                floc_elect(model, forest, answers + row, rows.count, (double *)scratch);
        else if (forest->combine == FLOC_MEAN)
            floc_mean_values(model, forest, answers + row, rows.count,
                             (double *)out + row * forest->outputs);
        else
            floc_median_values(model, forest, answers + row, rows.count,
                               (double *)out + row * forest->outputs);
    }
}

#endif
