/* The decide step: from the candidates since the last decision to the fix.
 *
 * The storey (building and floor) goes by weighted vote, then the zone by a vote on that storey.
 * A field that the candidates lack keeps its earlier value, so one decision can give the zone and
 * a later one the coordinates. Coordinates are given when half of the weight has them. */
#ifndef FLOC_DECIDE_H
#define FLOC_DECIDE_H

#include "floc_median.h"

enum {
    FLOC_CENTRE,       /* the weighted mean */
    FLOC_CLOSEST_PAIR, /* halfway between the two that are nearest each other */
    FLOC_GEOMETRIC,    /* the weighted geometric median, over all storeys */
    FLOC_PLURALITY     /* the label with most weight, and its place alone */
};

typedef struct {
    uint32_t rule;
    uint32_t one_storey; /* leave candidates on other storeys out of the position */
} floc_decide;

enum { FLOC_VOTE_ON_LABEL, FLOC_VOTE_ON_STOREY, FLOC_VOTE_ON_ZONE };

#define FLOC_NO_STOREY 0xFFFF8000u
#define FLOC_IN_DEGREES 0x100u /* a bit of the header's fields */

static inline uint32_t floc_storey(const floc_place *place)
{
    return (uint32_t)place->building << 16 | (uint16_t)place->floor;
}

/* A candidate's vote, or FLOC_NONE if it abstains. */
FLOC_SPECIALISED uint32_t floc_ballot(const floc_candidate *candidate, int matter, uint32_t storey)
{
    uint32_t own = floc_storey(&candidate->place);
    if (matter == FLOC_VOTE_ON_LABEL)
        return candidate->label;
    if (matter == FLOC_VOTE_ON_STOREY) /* shifted so that no real storey is FLOC_NONE */
        return own - FLOC_NO_STOREY - 1;
    return own == storey || own == FLOC_NO_STOREY ? candidate->place.zone : FLOC_NONE;
}

/* The first candidate of the party with most weight, or NULL if all abstain. A tie goes to the
 * lowest label or, for storeys and zones, to the earlier candidate, which is the nearer one. */
FLOC_SPECIALISED const floc_candidate *floc_poll(const floc_job *job, int matter, uint32_t storey,
                                                 float total, float *share)
{
    const floc_candidate *candidates = job->candidates, *winner = NULL;
    uint32_t leader = FLOC_NONE;
    float most = 0.0f;
    for (uint32_t i = 0; i < job->n_decided && most + most <= total; i++) {
        uint32_t party = floc_ballot(candidates + i, matter, storey);
        if (party == FLOC_NONE || party == leader)
            continue;
        float votes = 0.0f;
        for (uint32_t j = i; j < job->n_decided; j++) {
            const int agrees = floc_ballot(candidates + j, matter, storey) == party;
            votes += candidates[j].weight * (float)agrees;
        }
        if (votes > most || (votes == most && matter == FLOC_VOTE_ON_LABEL && party < leader))
            most = votes, leader = party, winner = candidates + i;
    }
    if (winner)
        *share = most / total;
    return winner;
}

static inline float floc_gap_squared(const floc_place *a, const floc_place *b)
{
    float x = a->x - b->x, y = a->y - b->y, z = a->z - b->z;
    return x * x + y * y + z * z;
}

static inline int floc_closest_pair(const floc_job *job, floc_place *middle)
{
    float least = FLOC_INFINITY;
    for (uint32_t i = 0; i < job->n_decided; i++) {
        for (uint32_t j = i + 1; j < job->n_decided; j++) {
            const floc_place *a = &job->candidates[i].place, *b = &job->candidates[j].place;
            if (floc_gap_squared(a, b) < least) {
                least = floc_gap_squared(a, b);
                middle->x = (a->x + b->x) / 2, middle->y = (a->y + b->y) / 2;
                middle->z = (a->z + b->z) / 2;
            }
        }
    }
    return least < FLOC_INFINITY;
}

/* The weighted mean on `storey`, or on all if that is FLOC_NO_STOREY. */
static inline int floc_centre(const floc_job *job, uint32_t storey, floc_place *centre)
{
    float x = 0.0f, y = 0.0f, z = 0.0f, placed = 0.0f, all = 0.0f;
    for (uint32_t i = 0; i < job->n_decided; i++) {
        const floc_place *place = &job->candidates[i].place;
        uint32_t own = floc_storey(place);
        int counts = (storey == FLOC_NO_STOREY) | (own == storey) | (own == FLOC_NO_STOREY);
        float weight = job->candidates[i].weight * (float)counts;
        all += weight;
        if (place->x == place->x) {
            x += weight * place->x, y += weight * place->y, z += weight * place->z;
            placed += weight;
        }
    }
    centre->x = x / placed, centre->y = y / placed, centre->z = z / placed;
    return placed > 0.0f && placed + placed >= all;
}

static inline float floc_spread(const floc_job *job, const floc_place *centre, float total)
{
    float sum = 0.0f;
    for (uint32_t i = 0; i < job->n_decided; i++)
        if (job->candidates[i].place.x == job->candidates[i].place.x)
            sum += job->candidates[i].weight * floc_gap_squared(&job->candidates[i].place, centre);
    return floc_sqrt(sum / total);
}

static inline void floc_report(const floc_model *model, const floc_place *place, floc_fix *fix)
{
    if (place->x == place->x) {
        fix->x = model->origin[0] + (double)place->x * model->units_per_metre[0];
        fix->y = model->origin[1] + (double)place->y * model->units_per_metre[1];
        fix->z = model->origin[2] + (double)place->z * model->units_per_metre[2];
        if (model->fields & FLOC_IN_DEGREES && (fix->x > 180 || fix->x < -180))
            fix->x += fix->x > 0 ? -360 : 360;
    }
    if (place->zone != FLOC_NONE)
        fix->zone = place->zone;
    if (place->floor != FLOC_NO_FLOOR)
        fix->floor = place->floor;
    if (place->building != FLOC_NO_BUILDING)
        fix->building = place->building;
}

static inline floc_place floc_blend(const floc_decide *step, floc_job *job, float total, void *work)
{
    floc_place place = {FLOC_NAN, 0.0f, 0.0f, FLOC_NONE, FLOC_NO_FLOOR, FLOC_NO_BUILDING};
    float *agreement = job->evidence + FLOC_AGREEMENT;
    const floc_candidate *winner = floc_poll(job, FLOC_VOTE_ON_STOREY, 0, total, agreement);
    if (winner)
        place.floor = winner->place.floor, place.building = winner->place.building;
    winner = floc_poll(job, FLOC_VOTE_ON_ZONE, floc_storey(&place), total, agreement);
    if (winner)
        place.zone = winner->place.zone;
    if (step->rule == FLOC_GEOMETRIC)
        floc_find_median(job, total, &place, work);
    else if (!(step->rule == FLOC_CLOSEST_PAIR && floc_closest_pair(job, &place))
             && !floc_centre(job, step->one_storey ? floc_storey(&place) : FLOC_NO_STOREY, &place))
        place.x = FLOC_NAN;
    return place;
}

static inline void floc_run_decide(const floc_model *model, const floc_decide *step, floc_job *job,
                                   void *work)
{
    float total = 0.0f;
    job->n_decided = job->n_candidates;
    job->n_candidates = 0;
    if (!job->n_decided)
        return;
    for (uint32_t i = 0; i < job->n_decided; i++)
        total += job->candidates[i].weight;

    floc_place place = job->candidates[0].place;
    job->evidence[FLOC_AGREEMENT] = 1.0f;
    if (step->rule == FLOC_PLURALITY) {
        const floc_candidate *winner =
            floc_poll(job, FLOC_VOTE_ON_LABEL, 0, total, job->evidence + FLOC_AGREEMENT);
        if (winner)
            place = winner->place, job->label = winner->label;
    } else if (job->n_decided > 1) {
        place = floc_blend(step, job, total, work);
    }
    if (job->n_decided == 1)
        job->evidence[FLOC_SPREAD] = 0.0f;
    else if (place.x == place.x && step->rule != FLOC_GEOMETRIC)
        job->evidence[FLOC_SPREAD] = floc_spread(job, &place, total);
    floc_report(model, &place, job->fix);
}

static inline int floc_check_decide(floc_checker *checker, const floc_decide *step)
{
    const uint64_t work = step->rule == FLOC_GEOMETRIC ? floc_median_work(checker->pending) : 0;
    checker->pending = 0;
    return step->rule <= FLOC_PLURALITY && floc_need(&checker->needs.work, work);
}

#endif
