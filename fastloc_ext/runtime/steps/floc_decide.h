/* The decide step: combines the candidates since the last decision into the fix.
 *
 * A weighted vote chooses the building and floor. A second vote, among the candidates on that
 * floor, chooses the zone. The fix gets coordinates if candidates with coordinates have at least
 * half of the weight. A field that no candidate has keeps its earlier value, so one decision can
 * give the zone and a later one the coordinates. */
#ifndef FLOC_DECIDE_H
#define FLOC_DECIDE_H

#include "floc_median.h"

enum {
    FLOC_CENTRE,           /* the weighted mean */
    FLOC_CLOSEST_PAIR,     /* halfway between the two that are nearest each other */
    FLOC_GEOMETRIC_MEDIAN, /* weighted, over all floors */
    FLOC_PLURALITY         /* the place of the class with most weight */
};

typedef struct {
    uint32_t rule;
    uint32_t same_floor; /* compute the position only from candidates on the winning floor */
} floc_decide;

enum { FLOC_VOTE_ON_CLASS, FLOC_VOTE_ON_FLOOR, FLOC_VOTE_ON_ZONE };

#define FLOC_NO_FLOOR_KEY 0xFFFF8000u
/* Bits of the header's fields. */
#define FLOC_X_FIELD 0x1u
#define FLOC_LABEL_FIELDS 0x38u /* floor, building and zone */
#define FLOC_IN_DEGREES 0x100u

/* The building and the floor, as one number. */
static inline uint32_t floc_floor_key(const floc_place *place)
{
    return (uint32_t)place->building << 16 | (uint16_t)place->floor;
}

/* A candidate's vote, or FLOC_NONE if it has none on this topic. */
FLOC_SPECIALISED uint32_t floc_vote_of(const floc_candidate *candidate, int topic,
                                       uint32_t floor_key)
{
    uint32_t own = floc_floor_key(&candidate->place);
    if (topic == FLOC_VOTE_ON_CLASS)
        return candidate->class_id;
    if (topic == FLOC_VOTE_ON_FLOOR) /* maps FLOC_NO_FLOOR_KEY to FLOC_NONE */
        return own - FLOC_NO_FLOOR_KEY - 1;
    return own == floor_key || own == FLOC_NO_FLOOR_KEY ? candidate->place.zone : FLOC_NONE;
}

/* The first candidate that voted for the option with most weight, or NULL if none voted. A tie
 * between classes goes to the lowest. A tie between floors or zones goes to the earlier candidate,
 * which has the lower cost. */
FLOC_SPECIALISED const floc_candidate *floc_vote_winner(const floc_job *job, int topic,
                                                        uint32_t floor_key, float total,
                                                        float *agreement)
{
    const floc_candidate *candidates = job->candidates, *winner = NULL;
    uint32_t leader = FLOC_NONE;
    float top = 0.0f;
    for (uint32_t i = 0; i < job->n_decided && top + top <= total; i++) {
        uint32_t option = floc_vote_of(candidates + i, topic, floor_key);
        if (option == FLOC_NONE || option == leader)
            continue;
        float votes = 0.0f;
        for (uint32_t j = i; j < job->n_decided; j++) {
            const int agrees = floc_vote_of(candidates + j, topic, floor_key) == option;
            votes += candidates[j].weight * (float)agrees;
        }
        if (votes > top || (votes == top && topic == FLOC_VOTE_ON_CLASS && option < leader))
            top = votes, leader = option, winner = candidates + i;
    }
    if (winner)
        *agreement = top / total;
    return winner;
}

static inline float floc_distance_squared(const floc_place *a, const floc_place *b)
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
            if (floc_distance_squared(a, b) < least) {
                least = floc_distance_squared(a, b);
                middle->x = (a->x + b->x) / 2, middle->y = (a->y + b->y) / 2;
                middle->z = (a->z + b->z) / 2;
            }
        }
    }
    return least < FLOC_INFINITY;
}

/* The weighted mean of the candidates on this floor, or on all floors for FLOC_NO_FLOOR_KEY. */
static inline int floc_centre(const floc_job *job, uint32_t floor_key, floc_place *centre)
{
    float x = 0.0f, y = 0.0f, z = 0.0f, with_position = 0.0f, total = 0.0f;
    for (uint32_t i = 0; i < job->n_decided; i++) {
        const floc_place *place = &job->candidates[i].place;
        uint32_t own = floc_floor_key(place);
        int counts =
            (floor_key == FLOC_NO_FLOOR_KEY) | (own == floor_key) | (own == FLOC_NO_FLOOR_KEY);
        float weight = job->candidates[i].weight * (float)counts;
        total += weight;
        if (place->x == place->x) {
            x += weight * place->x, y += weight * place->y, z += weight * place->z;
            with_position += weight;
        }
    }
    centre->x = x / with_position, centre->y = y / with_position, centre->z = z / with_position;
    return with_position > 0.0f && with_position + with_position >= total;
}

static inline float floc_spread(const floc_job *job, const floc_place *centre, float total)
{
    float sum = 0.0f;
    for (uint32_t i = 0; i < job->n_decided; i++)
        if (job->candidates[i].place.x == job->candidates[i].place.x)
            sum += job->candidates[i].weight
                 * floc_distance_squared(&job->candidates[i].place, centre);
    return floc_sqrt(sum / total);
}

static inline void floc_copy_place(const floc_model *model, const floc_place *place, floc_fix *fix)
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

static inline void floc_vote_on_labels(floc_job *job, float total, floc_place *place)
{
    float *agreement = job->evidence + FLOC_AGREEMENT;
    const floc_candidate *winner = floc_vote_winner(job, FLOC_VOTE_ON_FLOOR, 0, total, agreement);
    if (winner)
        place->floor = winner->place.floor, place->building = winner->place.building;
    winner = floc_vote_winner(job, FLOC_VOTE_ON_ZONE, floc_floor_key(place), total, agreement);
    if (winner)
        place->zone = winner->place.zone;
}

static inline floc_place floc_combine(const floc_decide *step, floc_job *job, float total,
                                      void *work)
{
    floc_place place = {FLOC_NAN, 0.0f, 0.0f, FLOC_NONE, FLOC_NO_FLOOR, FLOC_NO_BUILDING};
    floc_vote_on_labels(job, total, &place);
    if (step->rule == FLOC_GEOMETRIC_MEDIAN)
        floc_find_median(job, total, &place, work);
    else if (!(step->rule == FLOC_CLOSEST_PAIR && floc_closest_pair(job, &place))
             && !floc_centre(job, step->same_floor ? floc_floor_key(&place) : FLOC_NO_FLOOR_KEY,
                             &place))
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
            floc_vote_winner(job, FLOC_VOTE_ON_CLASS, 0, total, job->evidence + FLOC_AGREEMENT);
        if (winner)
            place = winner->place, job->class_id = winner->class_id;
    } else if (job->n_decided > 1) {
        place = floc_combine(step, job, total, work);
    }
    if (job->n_decided == 1)
        job->evidence[FLOC_SPREAD] = 0.0f;
    else if (place.x == place.x && step->rule != FLOC_GEOMETRIC_MEDIAN)
        job->evidence[FLOC_SPREAD] = floc_spread(job, &place, total);
    floc_copy_place(model, &place, job->fix);
}

static inline int floc_check_decide(floc_checker *checker, const floc_decide *step)
{
    const uint64_t work =
        step->rule == FLOC_GEOMETRIC_MEDIAN ? floc_median_work(checker->pending) : 0;
    checker->pending = 0;
    return step->rule <= FLOC_PLURALITY && floc_need(&checker->needs.work, work);
}

#endif
