/* Link functions, which turn the summed scores of trees into values or probabilities.
 * Scores are stored score by score: `count` × `rows`. */
#ifndef FLOC_LINK_H
#define FLOC_LINK_H

#include "floc_image.h"

enum {
    FLOC_LINK_IDENTITY,
    FLOC_LINK_EXP,
    FLOC_LINK_SIGNED_SQUARE,
    FLOC_LINK_SIGMOID,
    FLOC_LINK_SOFTMAX,
    FLOC_LINK_STEP
};

typedef struct {
    double divisor; /* scores are divided by it first */
    double cutoff;  /* a classifier with one score predicts class 1 above this */
    uint32_t kind;
    uint32_t classes; /* 0 for a regressor */
} floc_link;

/* Replaces each x with e^x, with a relative error under 1e-13. x is clamped to ±708. */
static inline void floc_exp_all(double *values, size_t count)
{
    const double rounder = 6755399441055744.0; /* leaves the nearest integer in the low bits */
    for (size_t at = 0; at < count; at++) /* apart, so that the compiler vectorises both loops */
        values[at] = values[at] < -708.0 ? -708.0 : values[at] > 708.0 ? 708.0 : values[at];
    for (size_t at = 0; at < count; at++) {
        const double whole = values[at] * 1.4426950408889634 + rounder;
        const double x = values[at] - (whole - rounder) * 0.6931471805599453, x2 = x * x;
        /* The Taylor series, as two chains that can run side by side. */
        double even = x2 * (1.0 / 3628800) + 1.0 / 40320,
               odd = x2 * (1.0 / 39916800) + 1.0 / 362880;
        even = (((even * x2 + 1.0 / 720) * x2 + 1.0 / 24) * x2 + 0.5) * x2 + 1.0;
        odd = (((odd * x2 + 1.0 / 5040) * x2 + 1.0 / 120) * x2 + 1.0 / 6) * x2 + 1.0;
        uint64_t bits;
        double power;
        floc_copy(&bits, &whole, sizeof bits);
        bits = (bits + 1023) << 52;
        floc_copy(&power, &bits, sizeof power);
        values[at] = (even + x * odd) * power;
    }
}

static inline void floc_divide_scores(const floc_link *link, double *scores, size_t size)
{
    const double divisor = link->divisor;
    for (size_t at = 0; divisor != 1.0 && at < size; at++)
        scores[at] /= divisor;
}

/* The class of the row whose first divided score this is. A tie goes to the lowest class. */
static inline uint32_t floc_best_class(const floc_link *link, const double *scores, size_t count,
                                       size_t rows)
{
    uint32_t best = 0;
    double top = scores[0];
    if (count < link->classes)
        return top > link->cutoff;
    for (uint32_t at = 1; at < count; at++) {
        best = scores[at * rows] > top ? at : best;
        top = scores[at * rows] > top ? scores[at * rows] : top;
    }
    return best;
}

static inline void floc_softmax_scores(double *scores, size_t count, size_t rows)
{
    const size_t size = count * rows;
    for (size_t row = 0; row < rows; row++) {
        double top = scores[row];
        for (size_t at = row; at < size; at += rows)
            top = scores[at] > top ? scores[at] : top;
        for (size_t at = row; at < size; at += rows)
            scores[at] -= top;
    }
    floc_exp_all(scores, size);
    for (size_t row = 0; row < rows; row++) {
        double total = 0.0;
        for (size_t at = row; at < size; at += rows)
            total += scores[at];
        const double factor = 1.0 / total;
        for (size_t at = row; at < size; at += rows)
            scores[at] *= factor;
    }
}

/* Applies the function to divided scores, in place. */
static inline void floc_apply_link(const floc_link *link, double *scores, size_t count, size_t rows)
{
    const size_t size = count * rows;
    switch (link->kind) {
    case FLOC_LINK_EXP:
        floc_exp_all(scores, size);
        break;
    case FLOC_LINK_SIGNED_SQUARE:
        for (size_t at = 0; at < size; at++)
            scores[at] *= scores[at] < 0.0 ? -scores[at] : scores[at];
        break;
    case FLOC_LINK_SIGMOID:
        for (size_t at = 0; at < size; at++)
            scores[at] = -scores[at];
        floc_exp_all(scores, size);
        for (size_t at = 0; at < size; at++)
            scores[at] = 1.0 / (1.0 + scores[at]);
        break;
    case FLOC_LINK_SOFTMAX:
        floc_softmax_scores(scores, count, rows);
        break;
    case FLOC_LINK_STEP:
        for (size_t at = 0; at < size; at++)
            scores[at] = scores[at] > 0.0;
        break;
    }
}

static inline int floc_check_link(floc_checker *checker, const floc_link *link)
{
    (void)checker;
    return link->kind <= FLOC_LINK_STEP && link->divisor > 0.0;
}

#endif
