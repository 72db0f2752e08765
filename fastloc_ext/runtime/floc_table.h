/* The table step, for Bayesian networks: each factor picks a row of costs, one for each class, by
 * the bins of its features. The rows are summed in factor order. */
#ifndef FLOC_TABLE_H
#define FLOC_TABLE_H

#include "floc_choose.h"
#include "floc_codes.h"

typedef struct {
    uint32_t column, stride;
} floc_term;

/* A factor's row is the sum of code × stride over its terms, counted from its first row. The sum
 * starts from the table's row 0, which includes every factor's row 0: so an unheard AP is free. */
typedef struct {
    floc_choice choice;
    floc_coder coder;
    floc_span first_rows;  /* uint32, for each factor */
    floc_span first_terms; /* uint32, for each factor and one more */
    floc_span terms;       /* floc_term */
    floc_span costs;       /* float, each row in whole tiles */
} floc_table;

static inline void floc_run_table(const floc_model *model, const floc_table *table, floc_job *job,
                                  void *work)
{
    const uint32_t *first_terms = FLOC_AT(uint32_t, model, table->first_terms);
    const floc_term *terms = FLOC_AT(floc_term, model, table->terms);
    const size_t width = floc_round_up(table->choice.count, FLOC_TILE);
    float *costs = (float *)work;
    uint8_t *codes = (uint8_t *)work + floc_choice_work(&table->choice, table->choice.count);

    floc_code_job(model, &table->coder, job, codes);
    floc_copy(costs, FLOC_AT(float, model, table->costs), 4 * width);
    for (uint32_t factor = 0; factor < table->first_rows.count; factor++) {
        size_t row = 0;
        for (uint32_t at = first_terms[factor]; at < first_terms[factor + 1]; at++)
            row += (size_t)codes[terms[at].column] * terms[at].stride;
        if (row == 0)
            continue;
        row += FLOC_AT(uint32_t, model, table->first_rows)[factor];
        const float *addends = FLOC_AT(float, model, table->costs) + row * width;
        for (size_t at = 0; at < width; at += FLOC_WIDTH)
            floc_store(costs + at, floc_load(costs + at) + floc_load(addends + at));
    }
    floc_choose(model, &table->choice, job, costs);
}

static inline int floc_check_table(floc_checker *checker, const floc_table *table)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_choice(checker, &table->choice));
    FLOC_REQUIRE(floc_check_coder(checker, &table->coder));
    FLOC_REQUIRE(floc_check_span(checker, table->first_rows, 4));
    FLOC_REQUIRE(floc_check_span(checker, table->terms, sizeof(floc_term)));
    FLOC_REQUIRE(floc_check_span(checker, table->costs, 4));
    FLOC_REQUIRE(floc_check_starts(checker, table->first_terms, table->terms.count));
    FLOC_REQUIRE(table->first_terms.count - 1 == table->first_rows.count);

    const uint32_t *first_terms = FLOC_AT(uint32_t, model, table->first_terms);
    const floc_column *columns = FLOC_AT(floc_column, model, table->coder.columns);
    const size_t rows = table->costs.count / floc_round_up(table->choice.count, FLOC_TILE);
    FLOC_REQUIRE(rows > 0);
    for (uint32_t factor = 0; factor < table->first_rows.count; factor++) {
        uint64_t last_row = FLOC_AT(uint32_t, model, table->first_rows)[factor];
        const uint32_t end = first_terms[factor + 1];
        for (uint32_t at = first_terms[factor]; at < end && last_row < rows; at++) {
            floc_term term = FLOC_AT(floc_term, model, table->terms)[at];
            FLOC_REQUIRE(term.column < table->coder.columns.count);
            last_row += (uint64_t)columns[term.column].cuts * term.stride;
        }
        FLOC_REQUIRE(last_row < rows);
    }
    const uint64_t to_choose = floc_choice_work(&table->choice, table->choice.count);
    return floc_need(&checker->needs.work, to_choose + table->coder.absent.count);
}

#endif
