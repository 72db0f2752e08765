/* Dispatches to each kind of step. If FLOC_ONLY_CHOSEN_ENGINES is defined, the build has only the
 * engines whose FLOC_WITH_ macro is defined. */
#ifndef FLOC_STEPS_H
#define FLOC_STEPS_H

#ifndef FLOC_ONLY_CHOSEN_ENGINES
#define FLOC_WITH_FOREST
#define FLOC_WITH_MAP
#define FLOC_WITH_TABLE
#define FLOC_WITH_NET
#define FLOC_WITH_SHORTLIST
#define FLOC_WITH_TREE_SUM
#define FLOC_WITH_NOVELTY
#endif

#include "../core/floc_link.h"
#include "floc_calibration.h"
#include "floc_decide.h"
#include "floc_features.h"
#include "floc_route.h"
#ifdef FLOC_WITH_FOREST
#include "floc_forest.h"
#endif
#ifdef FLOC_WITH_MAP
#include "floc_map.h"
#endif
#ifdef FLOC_WITH_TABLE
#include "floc_table.h"
#endif
#ifdef FLOC_WITH_NET
#include "floc_net.h"
#endif
#ifdef FLOC_WITH_SHORTLIST
#include "floc_shortlist.h"
#endif
#ifdef FLOC_WITH_TREE_SUM
#include "floc_tree_sum.h"
#endif
#ifdef FLOC_WITH_NOVELTY
#include "floc_novelty.h"
#endif

/* Runs one step for each of these jobs. */
static inline void floc_run_step(const floc_model *model, floc_step step, floc_job *const *jobs,
                                 uint32_t count, void *work)
{
    (void)work;
    if (step.kind == FLOC_CALIBRATION) {
        floc_run_calibration(FLOC_AT(floc_calibration, model, step), jobs, count);
        return;
    }
#ifdef FLOC_WITH_NOVELTY
    if (step.kind == FLOC_NOVELTY) {
        floc_run_novelty(model, FLOC_AT(floc_novelty, model, step), jobs, count, work);
        return;
    }
#endif
#ifdef FLOC_WITH_FOREST
    if (step.kind == FLOC_FOREST) {
        floc_run_forest(model, FLOC_AT(floc_forest, model, step), jobs, count, work);
        return;
    }
#endif
#ifdef FLOC_WITH_TREE_SUM
    if (step.kind == FLOC_TREE_SUM) {
        floc_run_tree_sum(model, FLOC_AT(floc_tree_sum, model, step), jobs, count, work);
        return;
    }
#endif
    for (uint32_t i = 0; i < count; i++) {
        switch (step.kind) {
        case FLOC_FEATURES:
            floc_run_features(model, FLOC_AT(floc_features, model, step), jobs[i]);
            break;
        case FLOC_ROUTE:
            floc_run_route(model, FLOC_AT(floc_route, model, step), jobs[i]);
            break;
        case FLOC_DECIDE:
            floc_run_decide(model, FLOC_AT(floc_decide, model, step), jobs[i], work);
            break;
#ifdef FLOC_WITH_MAP
        case FLOC_MAP:
            floc_run_map(model, FLOC_AT(floc_map, model, step), jobs[i], work);
            break;
#endif
#ifdef FLOC_WITH_TABLE
        case FLOC_TABLE:
            floc_run_table(model, FLOC_AT(floc_table, model, step), jobs[i], work);
            break;
#endif
#ifdef FLOC_WITH_NET
        case FLOC_NET:
            floc_run_net(model, FLOC_AT(floc_net, model, step), jobs[i], work);
            break;
#endif
#ifdef FLOC_WITH_SHORTLIST
        case FLOC_SHORTLIST:
            floc_run_shortlist(model, FLOC_AT(floc_shortlist, model, step), jobs[i], work);
            break;
#endif
        }
    }
}

#define FLOC_CHECK_AS(type, check)                                                            \
    return floc_check_span(checker, record, sizeof(type))                                     \
                && check(checker, FLOC_AT(type, checker->model, record))                      \
             ? FLOC_OK                                                                        \
             : FLOC_DAMAGED

static inline floc_status floc_check_step(floc_checker *checker, floc_step step)
{
    const floc_span record = {step.offset, 1};
    if (checker->skippable && step.kind == FLOC_DECIDE)
        return FLOC_DAMAGED;
    checker->skippable -= checker->skippable > 0;
    switch (step.kind) {
    case FLOC_FEATURES: FLOC_CHECK_AS(floc_features, floc_check_features);
    case FLOC_ROUTE: FLOC_CHECK_AS(floc_route, floc_check_route);
    case FLOC_DECIDE: FLOC_CHECK_AS(floc_decide, floc_check_decide);
    case FLOC_CALIBRATION: FLOC_CHECK_AS(floc_calibration, floc_check_calibration);
    case FLOC_LINK: FLOC_CHECK_AS(floc_link, floc_check_link);
#ifdef FLOC_WITH_FOREST
    case FLOC_FOREST: FLOC_CHECK_AS(floc_forest, floc_check_forest);
#endif
#ifdef FLOC_WITH_MAP
    case FLOC_MAP: FLOC_CHECK_AS(floc_map, floc_check_map);
#endif
#ifdef FLOC_WITH_TABLE
    case FLOC_TABLE: FLOC_CHECK_AS(floc_table, floc_check_table);
#endif
#ifdef FLOC_WITH_NET
    case FLOC_NET: FLOC_CHECK_AS(floc_net, floc_check_net);
#endif
#ifdef FLOC_WITH_SHORTLIST
    case FLOC_SHORTLIST: FLOC_CHECK_AS(floc_shortlist, floc_check_shortlist);
#endif
#ifdef FLOC_WITH_TREE_SUM
    case FLOC_TREE_SUM: FLOC_CHECK_AS(floc_tree_sum, floc_check_tree_sum);
#endif
#ifdef FLOC_WITH_NOVELTY
    case FLOC_NOVELTY: FLOC_CHECK_AS(floc_novelty, floc_check_novelty);
#endif
    }
    return step.kind >= FLOC_FOREST && step.kind < FLOC_LINK ? FLOC_ENGINE_MISSING : FLOC_DAMAGED;
}

#endif
