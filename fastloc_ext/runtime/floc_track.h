/* Smooths the fixes of one device, using only its past scans.
 *
 * A tracker's state is plain data, with no pointers and the same layout on every target. It can be
 * stored, and used with another model of the same site. Any bytes are safe to pass as a state. */
#ifndef FLOC_TRACK_H
#define FLOC_TRACK_H

#include "track/floc_areas.h"
#include "track/floc_clock.h"
#include "track/floc_motion.h"

#define FLOC_TRACKER_TAG 0x314B5254u /* "TRK1"; a new layout needs a new tag */
#define FLOC_DEFAULT_SPEED 1.4f      /* metres per second */
#define FLOC_DEFAULT_DWELL 60.0f     /* seconds */
#define FLOC_STALE_AFTER 30.0f       /* seconds for which a cached scan or the last fix is valid */
#define FLOC_LONGEST_JUMP 1000.0f    /* metres; a longer correction restarts the position filter */

typedef struct {
    uint32_t tag;
    float speed, dwell;
    float age; /* of `fix`, in seconds */
    floc_clock clock;
    uint64_t scan_hash; /* of the scan that gave `fix` */
    floc_fix fix;       /* the latest result */
    /* `fix` has the label numbers of the model with this checksum. The keys are for any other. */
    uint32_t model_checksum, building_key, zone_key;
    /* These come from the latest single fix in the most likely area. */
    uint32_t known;
    float confidence, radius;
    floc_area areas[FLOC_AREAS];
    double start[2];    /* of the track, in the survey's units; NaN to restart the filter */
    double position[2]; /* the filter's latest result */
    floc_motion motion;
} floc_tracker;

/* A C99 static assertion: the state has no padding, and fits the size that users see. */
typedef char floc_tracker_fits[sizeof(floc_tracker) == 248 && 248 <= FLOC_TRACKER_BYTES ? 1 : -1];

/* Forgets all scans. */
static inline void floc_reset_tracker(floc_tracker *tracker)
{
    const float speed = tracker->speed, dwell = tracker->dwell;
    floc_fill(tracker, 0, sizeof *tracker);
    tracker->tag = FLOC_TRACKER_TAG, tracker->speed = speed, tracker->dwell = dwell;
    tracker->age = FLOC_INFINITY;
    tracker->clock = floc_new_clock();
    tracker->fix = floc_empty_fix();
    tracker->start[0] = (double)FLOC_NAN;
}

static inline int floc_is_positive(float value)
{
    return value > 0.0f && value < FLOC_INFINITY;
}

/* Checks a state before its use. One whose tag, speed and dwell are 0 becomes a new tracker. */
static inline floc_status floc_check_tracker(floc_tracker *tracker)
{
    if (!tracker->tag && tracker->speed == 0.0f && tracker->dwell == 0.0f) {
        tracker->speed = FLOC_DEFAULT_SPEED, tracker->dwell = FLOC_DEFAULT_DWELL;
        floc_reset_tracker(tracker);
    }
    const int is_valid = tracker->tag == FLOC_TRACKER_TAG && floc_is_positive(tracker->speed)
                      && floc_is_positive(tracker->dwell);
    return is_valid ? FLOC_OK : FLOC_BAD_TRACKER;
}

static inline floc_status floc_start_tracker(floc_tracker *tracker, float speed, float dwell)
{
    tracker->speed = speed, tracker->dwell = dwell;
    floc_reset_tracker(tracker);
    return floc_check_tracker(tracker);
}

/* Renumbers the last fix's labels for this model. Forgets its area if the model lacks them,
 * or lacks coordinates where that fix has them. */
static inline void floc_adopt_model(floc_tracker *tracker, const floc_model *model)
{
    floc_fix *fix = &tracker->fix;
    fix->building = floc_find_label(model, tracker->building_key);
    fix->zone = floc_find_label(model, tracker->zone_key);
    tracker->model_checksum = model->checksum;
    if ((fix->x == fix->x && !(model->fields & FLOC_X_FIELD))
        || floc_label_key(model, fix->building) != tracker->building_key
        || floc_label_key(model, fix->zone) != tracker->zone_key) {
        floc_fill(tracker->areas, 0, sizeof tracker->areas);
        tracker->building_key = floc_label_key(model, fix->building);
        tracker->zone_key = floc_label_key(model, fix->zone);
        tracker->scan_hash = 0;
    }
}

/* Recognises a cached scan, without keeping a copy of it. */
static inline uint64_t floc_scan_hash(const floc_job *job)
{
    uint64_t hash = job->fix->unknown_aps;
    for (uint32_t i = 0; i < job->n_heard; i++) {
        uint64_t reading;
        floc_copy(&reading, job->heard + i, sizeof reading);
        reading = (reading ^ reading >> 43) * UINT64_C(0x9E3779B97F4A7C15);
        hash += reading ^ reading >> 32;
    }
    return hash;
}

static inline double floc_wrapped(const floc_model *model, double x)
{
    return model->fields & FLOC_IN_DEGREES && (x > 180 || x < -180) ? x + (x > 0 ? -360 : 360) : x;
}

static inline void floc_track_position(floc_tracker *tracker, const floc_model *model,
                                       const floc_fix *fix)
{
    const double *units = model->units_per_metre, *start = tracker->start;
    tracker->position[0] = fix->x, tracker->position[1] = fix->y;
    if (start[0] == start[0]) {
        const float x = (float)(floc_wrapped(model, fix->x - start[0]) / units[0]);
        const float y = (float)((fix->y - start[1]) / units[1]);
        float metres[2] = {x, y};
        floc_filter_position(&tracker->motion, tracker->speed, tracker->age, metres);
        const float east = metres[0] - x, north = metres[1] - y;
        if (east * east + north * north < FLOC_LONGEST_JUMP * FLOC_LONGEST_JUMP) {
            tracker->position[0] = floc_wrapped(model, fix->x + (double)east * units[0]);
            tracker->position[1] = fix->y + (double)north * units[1];
            return;
        }
    }
    tracker->start[0] = fix->x, tracker->start[1] = fix->y;
    tracker->motion = floc_new_motion(tracker->speed);
}

/* Updates `tracker->fix` with a job's fix, which came `tracker->age` seconds after it. */
static inline void floc_filter_fix(floc_tracker *tracker, const floc_model *model,
                                   const floc_job *job)
{
    const floc_fix *fix = job->fix;
    floc_fix *tracked = &tracker->fix;
    const int same_building = fix->building == tracked->building;
    const uint32_t building_key =
        same_building ? tracker->building_key : floc_label_key(model, fix->building);
    const uint32_t zone_key =
        fix->zone == tracked->zone ? tracker->zone_key : floc_label_key(model, fix->zone);
    const uint32_t key = floc_area_key(building_key, fix->floor, zone_key);
    const float chance_of_moving = 1.0f - tracker->dwell / (tracker->dwell + tracker->age);
    const int leads =
        floc_filter_area(tracker->areas, key, floc_reliability(job, tracked), chance_of_moving);

    if (tracker->age > FLOC_STALE_AFTER || (leads && !same_building))
        tracker->start[0] = (double)FLOC_NAN;
    if (fix->x == fix->x && (leads || same_building))
        floc_track_position(tracker, model, fix);
    if (leads) {
        *tracked = *fix;
        tracker->building_key = building_key, tracker->zone_key = zone_key;
        tracker->known = fix->known;
        tracker->confidence = fix->confidence, tracker->radius = fix->radius;
    }
    if (tracked->x == tracked->x)
        tracked->x = tracker->position[0], tracked->y = tracker->position[1];
    /* All three come from one scan, for consistency. */
    tracked->known = fix->known ? tracker->known : 0;
    tracked->confidence = fix->known ? tracker->confidence : fix->confidence;
    tracked->radius = fix->known ? tracker->radius : fix->radius;
    tracked->matched_aps = fix->matched_aps, tracked->unknown_aps = fix->unknown_aps;
}

/* Replaces the fix of a job that floc_locate has finished with the device's smoothed fix. The
 * tracker must have passed floc_check_tracker. `time` is in seconds, or NaN. */
static inline void floc_track(floc_tracker *tracker, const floc_model *model, const floc_job *job,
                              double time)
{
    floc_fix *fix = job->fix;
    const double timestamp = floc_seconds(time);
    const uint64_t hash = floc_scan_hash(job);
    if (timestamp < tracker->clock.timestamp)
        floc_reset_tracker(tracker);
    if (tracker->model_checksum != model->checksum)
        floc_adopt_model(tracker, model);
    const int is_repeat = hash == tracker->scan_hash;
    if (!(is_repeat && timestamp == tracker->clock.timestamp))
        tracker->age += floc_advance_clock(&tracker->clock, timestamp);
    const int is_fresh = tracker->age < FLOC_STALE_AFTER;

    if (fix->matched_aps) {
        if (!(is_fresh && is_repeat)) {
            floc_filter_fix(tracker, model, job);
            tracker->scan_hash = hash, tracker->age = 0.0f;
        }
        *fix = tracker->fix;
    } else if (is_fresh) { /* hold the last fix through a short silence */
        const uint32_t unknown_aps = fix->unknown_aps;
        *fix = tracker->fix;
        fix->known = fix->matched_aps = 0, fix->unknown_aps = unknown_aps;
        fix->confidence *= 0.0f; /* NaN stays NaN */
    }
}

#endif
