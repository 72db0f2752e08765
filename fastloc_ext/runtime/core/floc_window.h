/* Reduces a window to one mean level for each AP that it heard, and a heading sector.
 *
 * Each mean covers only the scans that heard that AP. The result is sorted by AP, so that later
 * sums do not depend on the order of the readings. */
#ifndef FLOC_WINDOW_H
#define FLOC_WINDOW_H

#include "floc_job.h"

/* Bytes of work memory to average a window that hears at most `heard` APs. */
static inline size_t floc_window_work(const floc_model *model, size_t heard)
{
    return 8 * (size_t)(model->ap_keys.count / 32 + 1) + 4 * heard;
}

static inline int floc_is_heard(const floc_model *model, float level)
{
    const floc_span markers = floc_markers(model);
    int heard = (level == level) & (level != FLOC_UNHEARD);
    for (uint32_t i = 0; i < markers.count; i++)
        heard &= level != FLOC_AT(float, model, markers)[i];
    return heard;
}

static inline int floc_is_usable(const floc_model *model, floc_reading reading)
{
    return (reading.ap < model->ap_keys.count) & floc_is_heard(model, reading.level);
}

static inline int floc_is_dbm(float level)
{
    return (level >= FLOC_WEAKEST_DBM) & (level <= FLOC_STRONGEST_DBM);
}

/* The first reading of a known AP whose level is impossible, or NULL. */
static inline const floc_reading *floc_bad_reading(const floc_model *model,
                                                   const floc_window *window)
{
    for (uint32_t i = 0; i < window->count; i++)
        if (!floc_is_dbm(window->readings[i].level) && floc_is_usable(model, window->readings[i]))
            return window->readings + i;
    return NULL;
}

/* Sorts by counting. A bitmap marks the APs heard, and an AP's position in the result is the number
 * of set bits below its own. */
static inline void floc_average(const floc_model *model, floc_job *job, void *work)
{
    const floc_reading *readings = job->window->readings;
    const uint32_t count = job->window->count, words = model->ap_keys.count / 32 + 1;
    uint32_t *bitmap = (uint32_t *)work, *before = bitmap + words, *repeats = before + words;
    floc_feature *heard = job->heard;
    uint32_t n_heard = 0;

    floc_fill(bitmap, 0, 4 * (size_t)words);
    for (uint32_t i = 0; i < count; i++)
        if (floc_is_usable(model, readings[i]))
            bitmap[readings[i].ap / 32] |= (uint32_t)1 << readings[i].ap % 32;
    for (uint32_t word = 0; word < words; word++) {
        before[word] = n_heard;
        n_heard += floc_popcount(bitmap[word]);
    }
    floc_fill(heard, 0, sizeof *heard * n_heard);
    floc_fill(repeats, 0, sizeof *repeats * n_heard);
    for (uint32_t i = 0; i < count; i++) {
        if (!floc_is_usable(model, readings[i]))
            continue;
        uint32_t ap = readings[i].ap, lower = ((uint32_t)1 << ap % 32) - 1;
        uint32_t at = before[ap / 32] + floc_popcount(bitmap[ap / 32] & lower);
        heard[at].index = ap;
        heard[at].value += readings[i].level;
        repeats[at]++;
    }
    for (uint32_t at = 0; at < n_heard; at++)
        heard[at].value /= (float)repeats[at];
    job->n_heard = n_heard;
}

/* The nearest multiple of 45°, counted 0 to 7; halves round up. */
static inline uint32_t floc_sector(float heading)
{
    if (heading != heading)
        return FLOC_SECTORS;
    const float halves = heading + heading;
    int32_t whole = (int32_t)halves;
    whole -= (float)whole > halves;
    whole += 720 * 3000; /* full turns, to make it positive */
    return (uint32_t)(whole + 45) / 90 % FLOC_SECTORS;
}

/* Fast path: most windows are one scan of known APs in sorted order, which only needs a copy. */
static inline int floc_copy_if_sorted(const floc_model *model, const floc_window *window,
                                      floc_feature *heard)
{
    const floc_reading *readings = window->readings;
    const uint32_t aps = model->ap_keys.count, has_markers = floc_markers(model).count;
    uint32_t next_ap = 0;
    for (uint32_t i = 0, count = window->count; i < count; i++) {
        const floc_reading reading = readings[i];
        FLOC_REQUIRE(reading.ap >= next_ap && reading.ap < aps);
        FLOC_REQUIRE(floc_is_dbm(reading.level));
        FLOC_REQUIRE(!has_markers || floc_is_heard(model, reading.level));
        floc_copy(heard + i, &reading, sizeof reading);
        next_ap = reading.ap + 1;
    }
    return 1;
}

static inline floc_status floc_read_window(const floc_model *model, floc_job *job, void *work)
{
    const floc_window *window = job->window;
    const uint32_t aps = model->ap_keys.count;
    uint32_t unknown = 0;
    if (window->heading < -1e6f || window->heading > 1e6f)
        return FLOC_BAD_HEADING;

    job->n_heard = window->count;
    if (!floc_copy_if_sorted(model, window, job->heard)) {
        if (floc_bad_reading(model, window))
            return FLOC_BAD_LEVEL;
        for (uint32_t i = 0; i < window->count; i++)
            if (window->readings[i].ap >= aps)
                unknown += (uint32_t)floc_is_heard(model, window->readings[i].level);
        floc_average(model, job, work);
    }
    job->sector = floc_sector(window->heading);
    job->fix->matched_aps = job->n_heard;
    job->fix->unknown_aps = unknown;
    return FLOC_OK;
}

#endif
