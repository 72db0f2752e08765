/* The runtime, compiled once for each instruction set. The extension picks one as it loads. */
#ifndef FLOC_PATHS_H
#define FLOC_PATHS_H

#include "floc_locate.h"
#include "floc_open.h"
#include "floc_predict.h"

typedef struct {
    floc_status (*open)(const void *, size_t, const floc_model **);
    floc_status (*locate)(const floc_model *, const floc_window *, uint32_t, floc_fix *,
                          void *, size_t);
    void (*predict)(const floc_model *, floc_rows, void *, void *);
    uint32_t (*list_heard)(const float *, uint32_t, floc_reading *);
} floc_path;

/* The cells of a dense row that are not NaN, as readings. */
static inline uint32_t floc_list_heard(const float *levels, uint32_t aps, floc_reading *readings)
{
    uint32_t count = 0, ap = 0;
    for (; ap + 32 <= aps; ap += 32) {
        uint32_t bits = 0;
        for (uint32_t lane = 0; lane < 32; lane += FLOC_WIDTH)
            bits |= floc_at_most(floc_load(levels + ap + lane), floc_splat(FLOC_INFINITY)) << lane;
        for (; bits; bits &= bits - 1, count++) {
            readings[count].ap = ap + floc_lowest_bit(bits);
            readings[count].level = levels[readings[count].ap];
        }
    }
    for (; ap < aps; ap++) {
        readings[count].ap = ap;
        readings[count].level = levels[ap];
        count += levels[ap] == levels[ap];
    }
    return count;
}

#define FLOC_THIS_PATH {floc_open, floc_locate, floc_predict, floc_list_heard}

#endif
