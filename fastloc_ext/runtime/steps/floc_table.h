/* The table step, for Bayesian networks. The bins of a factor's features select one row of costs,
 * with a cost for each class. The rows are summed in factor order. */
#ifndef FLOC_TABLE_H
#define FLOC_TABLE_H

#include "../core/floc_bins.h"
#include "floc_top_k.h"

/* One feature of a factor. */
typedef struct {
    uint32_t column, stride;
} floc_axis;

/* A factor's row is its first row plus the sum of bin × stride over its axes. Row 0 of the table
 * already includes row 0 of every factor. So a factor whose bins are all 0, such as an unheard AP,
 * takes no time. */
typedef struct {
    floc_top_k top_k;
    floc_bin_mapper bin_mapper;
    floc_span first_rows; /* uint32, for each factor */
    floc_span first_axes; /* uint32, for each factor and one more */
    floc_span axes;       /* floc_axis */
    floc_span costs;      /* float, each row in whole tiles */
} floc_table;

static inline void floc_run_table(const floc_model *model, const floc_table *table, floc_job *job,
                                  void *work)
{
    const uint32_t *first_axes = FLOC_AT(uint32_t, model, table->first_axes);
    const floc_axis *axes = FLOC_AT(floc_axis, model, table->axes);
    const size_t width = floc_round_up(table->top_k.count, FLOC_TILE);
    float *costs = (float *)work;
    uint8_t *bins = (uint8_t *)work + floc_top_k_work(&table->top_k, table->top_k.count);

    floc_bin_job(model, &table->bin_mapper, job, bins);
    floc_copy(costs, FLOC_AT(float, model, table->costs), 4 * width);
    for (uint32_t factor = 0; factor < table->first_rows.count; factor++) {
        size_t row = 0;
        for (uint32_t at = first_axes[factor]; at < first_axes[factor + 1]; at++)
            row += (size_t)bins[axes[at].column] * axes[at].stride;
        if (row == 0)
            continue;
        row += FLOC_AT(uint32_t, model, table->first_rows)[factor];
        const float *addends = FLOC_AT(float, model, table->costs) + row * width;
        for (size_t at = 0; at < width; at += FLOC_WIDTH)
            floc_store(costs + at, floc_load(costs + at) + floc_load(addends + at));
    }
    floc_run_top_k(model, &table->top_k, job, costs);
}

static inline int floc_check_table(floc_checker *checker, const floc_table *table)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_top_k(checker, &table->top_k));
    FLOC_REQUIRE(floc_check_bin_mapper(checker, &table->bin_mapper));
    FLOC_REQUIRE(floc_check_span(checker, table->first_rows, 4));
    FLOC_REQUIRE(floc_check_span(checker, table->axes, sizeof(floc_axis)));
    FLOC_REQUIRE(floc_check_span(checker, table->costs, 4));
    FLOC_REQUIRE(floc_check_starts(checker, table->first_axes, table->axes.count));
    FLOC_REQUIRE(table->first_axes.count - 1 == table->first_rows.count);

    const uint32_t *first_axes = FLOC_AT(uint32_t, model, table->first_axes);
    const floc_column *columns = FLOC_AT(floc_column, model, table->bin_mapper.columns);
    const size_t rows = table->costs.count / floc_round_up(table->top_k.count, FLOC_TILE);
    FLOC_REQUIRE(rows > 0);
    for (uint32_t factor = 0; factor < table->first_rows.count; factor++) {
        uint64_t last_row = FLOC_AT(uint32_t, model, table->first_rows)[factor];
        const uint32_t end = first_axes[factor + 1];
        for (uint32_t at = first_axes[factor]; at < end && last_row < rows; at++) {
            floc_axis axis = FLOC_AT(floc_axis, model, table->axes)[at];
            FLOC_REQUIRE(axis.column < table->bin_mapper.columns.count);
            last_row += (uint64_t)columns[axis.column].n_thresholds * axis.stride;
        }
        FLOC_REQUIRE(last_row < rows);
    }
    const uint64_t top_k_bytes = floc_top_k_work(&table->top_k, table->top_k.count);
    return floc_need(&checker->needs.work, top_k_bytes + table->bin_mapper.default_bins.count);
}

#endif
