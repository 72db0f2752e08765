/* The route step: a conditional jump. It only jumps forward, so every run ends. */
#ifndef FLOC_ROUTE_H
#define FLOC_ROUTE_H

#include "../core/floc_job.h"

enum { FLOC_BY_CLASS, FLOC_BY_SECTOR, FLOC_BY_STRONGEST };

typedef struct {
    floc_span skips; /* uint32: how many steps to skip, for each value of the key */
    uint32_t key, otherwise;
} floc_route;

static inline void floc_run_route(const floc_model *model, const floc_route *route, floc_job *job)
{
    uint32_t key = route->key == FLOC_BY_CLASS  ? job->class_id
                 : route->key == FLOC_BY_SECTOR ? job->sector
                                                : floc_strongest(job).index;
    job->next_step +=
        key < route->skips.count ? FLOC_AT(uint32_t, model, route->skips)[key] : route->otherwise;
}

/* Records how far the route can jump while candidates are pending. It must not jump over a decide
 * step then, because scratch memory is sized for the candidates of one decision. */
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
