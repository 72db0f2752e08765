/* The route step: go on at another step, always a later one, so that every run ends. */
#ifndef FLOC_ROUTE_H
#define FLOC_ROUTE_H

#include "floc_job.h"

enum { FLOC_BY_LABEL, FLOC_BY_SECTOR, FLOC_BY_STRONGEST };

typedef struct {
    floc_span skips; /* uint32: how many steps to skip, for each value of the key */
    uint32_t key, otherwise;
} floc_route;

static inline void floc_run_route(const floc_model *model, const floc_route *route, floc_job *job)
{
    uint32_t key = route->key == FLOC_BY_LABEL    ? job->label
                 : route->key == FLOC_BY_SECTOR ? job->sector
                                                : floc_strongest(job).index;
    job->next_step +=
        key < route->skips.count ? FLOC_AT(uint32_t, model, route->skips)[key] : route->otherwise;
}

/* Notes how far the route can carry candidates, since none may slip past a decision: the next one
 * has memory only for its own. */
static inline int floc_check_route(floc_checker *checker, const floc_route *route)
{
    const uint32_t steps = checker->model->steps.count;
    FLOC_REQUIRE(route->key <= FLOC_BY_STRONGEST && route->otherwise < steps);
    FLOC_REQUIRE(floc_check_indices(checker, route->skips, steps));
    if (!checker->pending)
        return 1;
    const uint32_t *skips = FLOC_AT(uint32_t, checker->model, route->skips);
    for (uint32_t i = 0; i < route->skips.count; i++)
        FLOC_REQUIRE(floc_need(&checker->skippable, skips[i]));
    return floc_need(&checker->skippable, route->otherwise);
}

#endif
