/* The calibration step: computes `known`, the confidence and the radius from the evidence.
 *
 * It first transforms the evidence in place into the terms of three log-linear models. Training
 * reads the terms from there, to fit those models. */
#ifndef FLOC_CALIBRATION_H
#define FLOC_CALIBRATION_H

#include "../core/floc_job.h"

#define FLOC_LONGEST_WINDOW 10u /* longer windows count as this many scans */

/* Its value is 2^(bias + weights · terms). */
typedef struct {
    float bias, weights[FLOC_N_EVIDENCE];
} floc_log_linear;

typedef struct {
    floc_log_linear radius;
    floc_log_linear correct_odds; /* that a scan from a surveyed place is located correctly */
    floc_log_linear known_odds;   /* that the scan is from a surveyed place */
    float min_spread;             /* metres, added before the logarithm */
} floc_calibration;

FLOC_NOINLINE float floc_log_linear_value(const floc_log_linear *score, const float *terms)
{
    float sum = score->bias;
    for (size_t i = 0; i < FLOC_N_EVIDENCE; i++)
        sum += score->weights[i] * terms[i];
    return floc_exp2(sum);
}

static inline void floc_run_calibration(const floc_calibration *calibration, floc_job *job)
{
    const uint32_t scans = job->window->scans;
    float *terms = job->evidence;
    floc_fix *fix = job->fix;
    terms[FLOC_SPREAD] += calibration->min_spread;
    terms[FLOC_AGREEMENT] = (terms[FLOC_AGREEMENT] + 0.01f) / (1.01f - terms[FLOC_AGREEMENT]);
    terms[FLOC_HEARD] = (float)job->n_heard;
    terms[FLOC_SCANS] = 1.0f + (float)(scans < FLOC_LONGEST_WINDOW ? scans : FLOC_LONGEST_WINDOW);
    for (size_t i = 0; i < FLOC_BEST_COST; i++)
        terms[i] = floc_log2(terms[i]);

    const float correct_odds = floc_log_linear_value(&calibration->correct_odds, terms);
    const float known_odds = floc_log_linear_value(&calibration->known_odds, terms);
    fix->known = known_odds >= 1.0f;
    fix->confidence = correct_odds / (1.0f + correct_odds) * (known_odds / (1.0f + known_odds));
    if (fix->x == fix->x)
        fix->radius = floc_log_linear_value(&calibration->radius, terms);
}

static inline int floc_check_calibration(floc_checker *checker, const floc_calibration *calibration)
{
    (void)checker;
    return calibration->min_spread > 0.0f;
}

#endif
