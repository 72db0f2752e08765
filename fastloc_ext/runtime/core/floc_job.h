/* A job is the state of one window while the steps run. */
#ifndef FLOC_JOB_H
#define FLOC_JOB_H

#include "floc_image.h"
#include "floc_math.h"

#define FLOC_SECTORS 8 /* headings are rounded to 45°; sector 8 means no heading */

/* Evidence: statistics about the prediction, which are the calibration step's input. */
enum {
    FLOC_SPREAD,    /* root mean square of the candidates' distances from the fix, in metres */
    FLOC_AGREEMENT, /* the fraction of their weight that has the fix's floor and zone */
    FLOC_HEARD,     /* number of known APs in the window */
    FLOC_SCANS,     /* number of scans in the window */
    FLOC_BEST_COST, /* lowest cost in the last map, table or net */
    FLOC_MEAN_COST, /* mean of that step's k lowest costs */
    FLOC_N_EVIDENCE,
    FLOC_NOVELTY_SCORE = FLOC_MEAN_COST /* replaces it, in a model with a novelty step */
};

/* Features are sparse. Each engine has its own value for one that is absent. */
typedef struct {
    uint32_t index;
    float value;
} floc_feature;

/* A weighted place that an engine proposes. The decide step combines candidates into the fix. */
typedef struct {
    floc_place place;
    float weight;
    uint32_t class_id; /* index of the class, reference or leaf value that it comes from */
} floc_candidate;

typedef struct {
    const floc_window *window;
    floc_fix *fix;
    floc_feature *heard; /* the window's mean level for each AP, sorted by AP number */
    floc_feature *features;
    floc_candidate *candidates;
    uint32_t n_heard, n_features, n_candidates;
    uint32_t n_decided; /* number of candidates in the last decision */
    uint32_t sector;
    uint32_t class_id; /* the latest prediction, which a route or a feature can read */
    uint32_t next_step; /* the job skips the steps before this one */
    float evidence[FLOC_N_EVIDENCE];
} floc_job;

static inline void floc_propose(const floc_model *model, floc_job *job, const floc_place *place,
                                float weight, uint32_t class_id)
{
    if (job->n_candidates < model->needs.candidates) {
        floc_candidate *candidate = job->candidates + job->n_candidates++;
        candidate->place = *place;
        candidate->weight = weight;
        candidate->class_id = class_id;
    }
}

/* The strongest AP, or the first of them in a tie. A running job has heard at least one. */
static inline floc_feature floc_strongest(const floc_job *job)
{
    uint32_t at = 0;
    float level = job->heard[0].value;
    for (uint32_t i = 1; i < job->n_heard; i++) {
        at = job->heard[i].value > level ? i : at;
        level = job->heard[i].value > level ? job->heard[i].value : level;
    }
    return job->heard[at];
}

#endif
