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

static inline int floc_check_route(floc_checker *checker, const floc_route *route)
{
    const uint32_t steps = checker->model->steps.count;
    return route->key <= FLOC_BY_STRONGEST && route->otherwise < steps
        && floc_check_indices(checker, route->skips, steps);
}

#endif
