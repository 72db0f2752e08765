/* The state of one window on its way through the steps. */
#ifndef FLOC_JOB_H
#define FLOC_JOB_H

#include "floc_image.h"
#include "floc_math.h"

#define FLOC_SECTORS 8 /* of 45° each; also the sector of a window without a heading */

/* What the steps noticed about their own answer, for the trust step to weigh. */
enum {
    FLOC_SPREAD,    /* root mean square of the candidates' distances from the fix, in metres */
    FLOC_AGREEMENT, /* the share of their weight that has the fix's storey and zone */
    FLOC_HEARD,     /* the window's count of known APs */
    FLOC_SCANS,     /* and of scans */
    FLOC_BEST_COST, /* of the last map, table or net */
    FLOC_MEAN_COST, /* over that step's best few */
    FLOC_EVIDENCE
};

/* Features are sparse. Each engine has its own value for one that is absent. */
typedef struct {
    uint32_t index;
    float value;
} floc_feature;

typedef struct {
    floc_place place;
    float weight;
    uint32_t label; /* the engine's own number for this answer */
} floc_candidate;

typedef struct {
    const floc_window *window;
    floc_fix *fix;
    floc_feature *heard; /* the window's mean level for each AP, by ascending number */
    floc_feature *features;
    floc_candidate *candidates;
    uint32_t n_heard, n_features, n_candidates;
    uint32_t n_decided; /* how many candidates the last decision weighed */
    uint32_t sector;
    uint32_t label; /* the last answer, for routing */
    uint32_t next_step;
    float evidence[FLOC_EVIDENCE];
} floc_job;

static inline void floc_propose(const floc_model *model, floc_job *job, const floc_place *place,
                                float weight, uint32_t label)
{
    if (job->n_candidates < model->needs.candidates) {
        floc_candidate *candidate = job->candidates + job->n_candidates++;
        candidate->place = *place;
        candidate->weight = weight;
        candidate->label = label;
    }
}

/* The first of the strongest APs. A job has heard at least one. */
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
