/* The trust step: from the evidence that earlier steps left to `known`, confidence and radius.
 *
 * It turns the evidence into terms, in place, where the trainer reads them. Each result then
 * follows from a weighted sum of the terms. */
#ifndef FLOC_TRUST_H
#define FLOC_TRUST_H

#include "floc_job.h"

#define FLOC_LONGEST_WINDOW 10u /* more scans than this earn no more trust */

/* Gives the logarithm, to base 2, of a radius or of odds. */
typedef struct {
    float bias, weights[FLOC_EVIDENCE];
} floc_formula;

typedef struct {
    floc_formula radius;
    floc_formula right;    /* that a scan from a surveyed place is located correctly */
    floc_formula familiar; /* that the scan is from a surveyed place */
    float least_spread;    /* metres, added before the logarithm */
} floc_trust;

FLOC_SHARED float floc_power_of(const floc_formula *formula, const float *terms)
{
    float sum = formula->bias;
    for (size_t i = 0; i < FLOC_EVIDENCE; i++)
        sum += formula->weights[i] * terms[i];
    return floc_exp2(sum);
}

static inline void floc_run_trust(const floc_trust *trust, floc_job *job)
{
    const uint32_t scans = job->window->scans;
    float *terms = job->evidence;
    floc_fix *fix = job->fix;
    terms[FLOC_SPREAD] += trust->least_spread;
    terms[FLOC_AGREEMENT] = (terms[FLOC_AGREEMENT] + 0.01f) / (1.01f - terms[FLOC_AGREEMENT]);
    terms[FLOC_HEARD] = (float)job->n_heard;
    terms[FLOC_SCANS] = 1.0f + (float)(scans < FLOC_LONGEST_WINDOW ? scans : FLOC_LONGEST_WINDOW);
    for (size_t i = 0; i < FLOC_BEST_COST; i++)
        terms[i] = floc_log2(terms[i]);

    const float right = floc_power_of(&trust->right, terms);
    const float familiar = floc_power_of(&trust->familiar, terms);
    fix->known = familiar >= 1.0f;
    fix->confidence = right / (1.0f + right) * (familiar / (1.0f + familiar));
    if (fix->x == fix->x)
        fix->radius = floc_power_of(&trust->radius, terms);
}

static inline int floc_check_trust(floc_checker *checker, const floc_trust *trust)
{
    (void)checker;
    return trust->least_spread > 0.0f;
}

#endif
