/* A dense table, which is the input of a model from fastloc.compile. */
#ifndef FLOC_ROWS_H
#define FLOC_ROWS_H

#include "../floc_types.h"

typedef struct {
    const void *cells; /* count × the model's features, row by row */
    uint32_t count, is_double;
} floc_rows;

static inline floc_rows floc_one_row(floc_rows rows, size_t row, size_t features)
{
    rows.cells = (const uint8_t *)rows.cells + row * features * (rows.is_double ? 8 : 4);
    rows.count = 1;
    return rows;
}

static inline double floc_cell(floc_rows rows, size_t at)
{
    return rows.is_double ? ((const double *)rows.cells)[at]
                          : (double)((const float *)rows.cells)[at];
}

#endif
