/* The tracker's position filter. It blends two Kalman filters, one for a standing device and one
 * for a walking device, in favour of the one that has recently predicted the fixes better.
 *
 * Most of a fix's error repeats in the next scan. A filter cannot remove that part, and lag adds to
 * it. So while a device walks, its fix is moved only part of the way to the filters' estimate.
 *
 * Positions are in metres from the start of the track. Both axes share one variance.
 * docs/results/tracking.md says how the constants were chosen. */
#ifndef FLOC_MOTION_H
#define FLOC_MOTION_H

#include "../core/floc_simd.h"

#define FLOC_FIX_VARIANCE 1.3f       /* m², of the part of the error that is new in each fix */
#define FLOC_OUTLIER_SHARE 0.2f      /* of the squared innovation, added to that variance */
#define FLOC_LAG_SHARE 0.05f         /* of an error that persists, added to the filters' variance */
#define FLOC_FIRST_VARIANCE 1e4f     /* m²; an outlier at the start must not hold the track back */
#define FLOC_STANDING_DRIFT 0.09f    /* m² per second */
#define FLOC_WALKING_DRIFT 1.6f      /* m² per second, as a multiple of the speed squared */
#define FLOC_VELOCITY_VARIANCE 0.1f  /* as a multiple of the speed squared */
#define FLOC_DIRECTION_SECONDS 10.0f /* for which a walker tends to keep a direction */
#define FLOC_SCAN_LATENCY 1.25f      /* seconds; a scan takes time, so a walker is ahead of it */
#define FLOC_ERROR_RATE 0.2f         /* of the moving averages, for each fix */
#define FLOC_WALKING_TRUST 0.5f      /* how far a fix is moved to the estimate */
#define FLOC_STANDING_TRUST 0.7f

typedef struct {
    float position[2], variance;
    float recent_error; /* moving average of the squared innovation */
} floc_kalman;

typedef struct {
    floc_kalman standing, walking;
    float velocity[2], covariance, velocity_variance; /* the rest of the walking filter */
    float residual[2]; /* the last fix minus the walking filter's position */
    float stillness;   /* moving average of the standing filter's weight */
    float reserved;    /* makes the size a multiple of 8 */
} floc_motion;

static inline floc_motion floc_new_motion(float speed)
{
    const floc_kalman start = {{0.0f, 0.0f}, FLOC_FIRST_VARIANCE, 9.0f};
    const floc_motion motion = {start, start, {0.0f, 0.0f}, 0.0f,
                                FLOC_VELOCITY_VARIANCE * speed * speed, {0.0f, 0.0f}, 0.0f, 0.0f};
    return motion;
}

/* The prediction step. The walker's velocity decays towards 0. */
static inline void floc_predict_motion(floc_motion *motion, float speed, float elapsed)
{
    const float decay = FLOC_DIRECTION_SECONDS / (FLOC_DIRECTION_SECONDS + elapsed);
    const float horizon = elapsed * decay, steady = FLOC_VELOCITY_VARIANCE * speed * speed;
    const float carried = motion->covariance + horizon * motion->velocity_variance;
    motion->standing.variance += FLOC_STANDING_DRIFT * elapsed;
    motion->walking.variance +=
        horizon * (motion->covariance + carried) + FLOC_WALKING_DRIFT * speed * speed * elapsed;
    motion->covariance = decay * carried;
    motion->velocity_variance = steady + decay * decay * (motion->velocity_variance - steady);
    for (int axis = 0; axis < 2; axis++) {
        motion->walking.position[axis] += horizon * motion->velocity[axis];
        motion->velocity[axis] *= decay;
    }
}

/* Sets `innovation` to the fix minus the prediction, and returns its squared length. */
static inline float floc_innovation(floc_kalman *filter, const float *fix, float *innovation)
{
    innovation[0] = fix[0] - filter->position[0], innovation[1] = fix[1] - filter->position[1];
    const float squared = innovation[0] * innovation[0] + innovation[1] * innovation[1];
    filter->recent_error += FLOC_ERROR_RATE * (squared - filter->recent_error);
    return squared;
}

/* The correction step for the position. Returns 1 / the innovation's variance. */
static inline float floc_correct(floc_kalman *filter, const float *innovation, float noise)
{
    const float precision = 1.0f / (filter->variance + noise), gain = filter->variance * precision;
    filter->position[0] += gain * innovation[0], filter->position[1] += gain * innovation[1];
    filter->variance = gain * noise;
    return precision;
}

static inline void floc_correct_motion(floc_motion *motion, const float *fix)
{
    float standing[2], walking[2];
    floc_innovation(&motion->standing, fix, standing);
    const float noise =
        FLOC_FIX_VARIANCE + FLOC_OUTLIER_SHARE * floc_innovation(&motion->walking, fix, walking);
    /* A second fix on the same side suggests that the filters are wrong, and not the fixes. */
    const float persistent = walking[0] * motion->residual[0] + walking[1] * motion->residual[1];
    const float doubt = FLOC_LAG_SHARE * (persistent > 0.0f ? persistent : 0.0f);
    motion->standing.variance += doubt, motion->walking.variance += doubt;

    floc_correct(&motion->standing, standing, noise);
    const float gain = motion->covariance * floc_correct(&motion->walking, walking, noise);
    for (int axis = 0; axis < 2; axis++) {
        motion->velocity[axis] += gain * walking[axis];
        motion->residual[axis] = fix[axis] - motion->walking.position[axis];
    }
    motion->velocity_variance -= gain * motion->covariance;
    motion->covariance = gain * noise;
}

/* Adds a fix that came `elapsed` seconds after the previous one, and replaces it with the result. */
static inline void floc_filter_position(floc_motion *motion, float speed, float elapsed, float *fix)
{
    floc_predict_motion(motion, speed, elapsed);
    floc_correct_motion(motion, fix);

    float standing_odds =
        (motion->walking.recent_error + 1e-6f) / (motion->standing.recent_error + 1e-6f);
    standing_odds = standing_odds < 0.25f ? 0.25f : standing_odds; /* subnormals are slow */
    for (int squaring = 0; squaring < 5; squaring++)
        standing_odds *= standing_odds;
    const float walking_weight = 1.0f / (1.0f + standing_odds);
    motion->stillness += FLOC_ERROR_RATE * (1.0f - walking_weight - motion->stillness);
    const float trust =
        FLOC_WALKING_TRUST + (FLOC_STANDING_TRUST - FLOC_WALKING_TRUST) * motion->stillness;
    for (int axis = 0; axis < 2; axis++) {
        const float standing = motion->standing.position[axis];
        const float walking =
            motion->walking.position[axis] + FLOC_SCAN_LATENCY * motion->velocity[axis];
        fix[axis] += trust * (standing + walking_weight * (walking - standing) - fix[axis]);
    }
}

#endif
