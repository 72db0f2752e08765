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

static inline floc_vec floc_log_linear_values(const floc_log_linear *score, const floc_vec *terms)
{
    floc_vec sum = floc_splat(score->bias);
    for (size_t i = 0; i < FLOC_N_EVIDENCE; i++)
        sum += score->weights[i] * terms[i];
    return floc_exp2_lanes(sum);
}

/* Calibrates up to FLOC_WIDTH jobs, one in each lane. */
static inline void floc_calibrate_lanes(const floc_calibration *calibration, floc_job *const *jobs,
                                        uint32_t count)
{
    float lanes[FLOC_N_EVIDENCE][FLOC_WIDTH] = {{0.0f}};
    for (uint32_t lane = 0; lane < count; lane++) {
        const uint32_t scans = jobs[lane]->window->scans;
        for (size_t i = 0; i < FLOC_N_EVIDENCE; i++)
            lanes[i][lane] = jobs[lane]->evidence[i];
        lanes[FLOC_HEARD][lane] = (float)jobs[lane]->n_heard;
        lanes[FLOC_SCANS][lane] =
            (float)(1 + (scans < FLOC_LONGEST_WINDOW ? scans : FLOC_LONGEST_WINDOW));
    }
    floc_vec terms[FLOC_N_EVIDENCE];
    floc_copy(terms, lanes, sizeof terms);
    terms[FLOC_SPREAD] += calibration->min_spread;
    terms[FLOC_AGREEMENT] = (terms[FLOC_AGREEMENT] + 0.01f) / (1.01f - terms[FLOC_AGREEMENT]);
    for (size_t i = 0; i < FLOC_BEST_COST; i++)
        floc_store(lanes[i], terms[i] = floc_log2_lanes(terms[i]));

    const floc_vec correct = floc_log_linear_values(&calibration->correct_odds, terms);
    const floc_vec known = floc_log_linear_values(&calibration->known_odds, terms);
    float known_odds[FLOC_WIDTH], confidences[FLOC_WIDTH], radii[FLOC_WIDTH];
    floc_store(known_odds, known);
    floc_store(confidences, correct / (1.0f + correct) * (known / (1.0f + known)));
    floc_store(radii, floc_log_linear_values(&calibration->radius, terms));
    for (uint32_t lane = 0; lane < count; lane++) {
        floc_fix *fix = jobs[lane]->fix;
        for (size_t i = 0; i < FLOC_BEST_COST; i++)
            jobs[lane]->evidence[i] = lanes[i][lane];
        fix->known = known_odds[lane] >= 1.0f;
        fix->confidence = confidences[lane];
        if (fix->x == fix->x)
            fix->radius = radii[lane];
    }
}

static inline void floc_run_calibration(const floc_calibration *calibration, floc_job *const *jobs,
                                        uint32_t count)
{
    for (uint32_t first = 0; first < count; first += FLOC_WIDTH)
        floc_calibrate_lanes(calibration, jobs + first,
                             count - first < FLOC_WIDTH ? count - first : FLOC_WIDTH);
}

static inline int floc_check_calibration(floc_checker *checker, const floc_calibration *calibration)
{
    (void)checker;
    return calibration->min_spread > 0.0f;
}

#endif
