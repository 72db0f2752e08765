/* Locates windows. Nothing here allocates or keeps state, so threads can share a model. */
#ifndef FLOC_LOCATE_H
#define FLOC_LOCATE_H

#include "core/floc_aps.h"
#include "core/floc_window.h"
#include "steps/floc_steps.h"

#define FLOC_ALIGNMENT (FLOC_WIDTH == 1 ? 8 : 64)

/* A label's text, or NULL for FLOC_NONE. */
static inline const char *floc_label(const floc_model *model, uint32_t label)
{
    if (label >= model->labels.count)
        return NULL;
    const floc_label_entry *labels = FLOC_AT(floc_label_entry, model, model->labels);
    return FLOC_AT(char, model, model->text) + labels[label].start;
}

/* Scratch memory holds the jobs, pointers to them, the engines' work and each job's lists. */
typedef struct {
    uint64_t heard, features, work, size;
} floc_scratch_plan;

static inline floc_scratch_plan floc_plan_scratch(const floc_model *model, uint32_t windows,
                                                  uint32_t readings)
{
    const floc_needs *needs = &model->needs;
    floc_scratch_plan plan;
    plan.heard = readings < model->ap_keys.count ? readings : model->ap_keys.count;
    plan.features = needs->features + plan.heard * needs->features_per_ap;
    plan.work = needs->work + (uint64_t)windows * needs->work_per_window;
    uint64_t averaging = floc_window_work(model, (size_t)plan.heard);
    plan.work = ((plan.work > averaging ? plan.work : averaging) + 7) / 8 * 8;
    /* These sizes are upper bounds for every target, so an export can state them as constants. The
     * next line is a C99 static assertion. */
    const uint64_t job_bytes = 88 + 4 * FLOC_N_EVIDENCE, padding = 2 * 64;
    (void)sizeof(char[sizeof(floc_job) + sizeof(floc_job *) <= 88 + 4 * FLOC_N_EVIDENCE ? 1 : -1]);
    plan.size = padding + plan.work
              + windows * (job_bytes + sizeof(floc_feature) * (plan.heard + plan.features)
                           + sizeof(floc_candidate) * (uint64_t)needs->candidates);
    return plan;
}

/* Bytes of scratch memory to locate `windows` at once, each of at most `readings`. */
static inline uint64_t floc_scratch_size(const floc_model *model, uint32_t windows,
                                         uint32_t readings)
{
    return floc_plan_scratch(model, windows, readings).size;
}

static inline uint8_t *floc_align(void *memory)
{
    return (uint8_t *)memory + (0 - (uintptr_t)memory) % FLOC_ALIGNMENT;
}

/* The jobs in scratch memory. After floc_locate, they hold each window's final state. */
static inline floc_job *floc_jobs(void *scratch)
{
    return (floc_job *)(void *)floc_align(scratch);
}

/* Assigns a job its lists. Returns where the next job's lists start. */
static inline uint8_t *floc_start_job(const floc_model *model, floc_job *job,
                                      floc_scratch_plan plan, uint8_t *lists)
{
    job->heard = (floc_feature *)(void *)lists;
    job->features = job->heard + plan.heard;
    job->candidates = (floc_candidate *)(void *)(job->features + plan.features);
    job->n_features = job->n_candidates = job->n_decided = job->class_id = 0;
    for (size_t i = 0; i < FLOC_N_EVIDENCE; i++)
        job->evidence[i] = 0.0f;
    return (uint8_t *)(job->candidates + model->needs.candidates);
}

/* Runs each step for all the jobs that have reached it. Only a route changes which jobs those are,
 * so most steps reuse the list of the step before. */
static inline void floc_run(const floc_model *model, floc_job *jobs, floc_job **ready,
                            uint32_t count, void *work)
{
    const floc_step *steps = FLOC_AT(floc_step, model, model->steps);
    for (uint32_t step = 0; step < model->steps.count;) {
        uint32_t n_ready = 0, end = model->steps.count;
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t next = jobs[i].next_step;
            ready[n_ready] = jobs + i;
            n_ready += next <= step;
            end = next > step && next < end ? next : end;
        }
        for (; n_ready && step < end; step++) {
            if (steps[step].kind == FLOC_ROUTE) {
                end = step + 1;
                for (uint32_t i = 0; i < n_ready; i++)
                    ready[i]->next_step = end;
            }
            floc_run_step(model, steps[step], ready, n_ready, work);
        }
        step = end;
    }
}

static inline floc_fix floc_empty_fix(void)
{
    const double nan = (double)FLOC_NAN;
    const floc_fix fix = {nan, nan, nan, FLOC_NAN, FLOC_NAN,
                          FLOC_NO_FLOOR, FLOC_NONE, FLOC_NONE, 0, 0, 0};
    return fix;
}

/* Locates up to 256 windows. Several at once are faster than one at a time. */
static inline floc_status floc_locate(const floc_model *model, const floc_window *windows,
                                      uint32_t count, floc_fix *fixes, void *scratch, size_t size)
{
    uint32_t readings = 0;
    for (uint32_t i = 0; i < count; i++) {
        readings = windows[i].count > readings ? windows[i].count : readings;
        fixes[i] = floc_empty_fix();
    }
    const floc_scratch_plan plan = floc_plan_scratch(model, count, readings);
    if (count > 256 || readings > FLOC_MAX_READINGS || plan.size > size)
        return FLOC_SCRATCH_TOO_SMALL;

    floc_job *jobs = floc_jobs(scratch), **ready = (floc_job **)(void *)(jobs + count);
    uint8_t *work = floc_align(ready + count), *lists = work + plan.work;
    for (uint32_t i = 0; i < count; i++) {
        jobs[i].window = windows + i;
        jobs[i].fix = fixes + i;
        lists = floc_start_job(model, jobs + i, plan, lists);
        floc_status status = floc_read_window(model, jobs + i, work);
        if (status != FLOC_OK)
            return status;
        fixes[i].known = jobs[i].n_heard > 0;
        jobs[i].next_step = fixes[i].known ? 0 : FLOC_NONE;
    }
    floc_run(model, jobs, ready, count, work);
    return FLOC_OK;
}

#endif
