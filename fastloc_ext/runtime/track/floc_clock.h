/* Estimates the time between scans, from timestamps that may be missing or coarse. */
#ifndef FLOC_CLOCK_H
#define FLOC_CLOCK_H

#include "../core/floc_simd.h"

#define FLOC_DEFAULT_INTERVAL 2.0f /* seconds */
#define FLOC_MIN_INTERVAL 0.01f    /* the range of plausible scan intervals */
#define FLOC_MAX_INTERVAL 10.0f
#define FLOC_LATEST_SECONDS 1e11 /* the year 5138; read as milliseconds, it is 1973 */

typedef struct {
    double timestamp; /* the latest, in seconds */
    float interval;   /* the recent time between scans */
    uint32_t repeats; /* scans since the first one with that timestamp */
} floc_clock;

static inline floc_clock floc_new_clock(void)
{
    const floc_clock clock = {-(double)FLOC_INFINITY, FLOC_DEFAULT_INTERVAL, 0};
    return clock;
}

/* Seconds, or NaN. A large number is taken as ms, µs or ns since 1970. */
static inline double floc_seconds(double time)
{
    if (time - time != 0)
        return (double)FLOC_NAN;
    while (time >= FLOC_LATEST_SECONDS)
        time /= 1000;
    return time;
}

/* Registers a scan, and returns the seconds since the previous one. A scan without a new timestamp
 * is assumed to arrive at the recent scan rate. */
static inline float floc_advance_clock(floc_clock *clock, double timestamp)
{
    if (!(timestamp > clock->timestamp)) {
        clock->repeats++;
        return clock->interval;
    }
    const float gap = (float)(timestamp - clock->timestamp);
    const float counted = (float)clock->repeats * clock->interval;
    const float interval = clock->repeats ? gap / ((float)clock->repeats + 1.0f) : gap;
    const int is_plausible = interval >= FLOC_MIN_INTERVAL && interval <= FLOC_MAX_INTERVAL;
    clock->interval = is_plausible ? interval : FLOC_DEFAULT_INTERVAL;
    clock->timestamp = timestamp, clock->repeats = 0;
    return gap > counted ? gap - counted : interval;
}

#endif
