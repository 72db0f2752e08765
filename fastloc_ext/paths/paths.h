/* A CPU path is the runtime, compiled for one instruction set. The extension picks one when it is
 * imported. */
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

/* Converts the cells of a dense row that are not NaN to readings, and returns their count. */
static inline uint32_t floc_list_heard(const float *levels, uint32_t aps, floc_reading *readings)
{
    uint32_t count = 0, ap = 0;
#if FLOC_WIDTH == 16
    /* Pack the AP numbers without a branch. Then expand them in place, from the last one. */
    uint32_t *numbers = (uint32_t *)readings;
    floc_uvec next = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (; ap + 16 <= aps; ap += 16, next += 16) {
        const uint32_t bits = floc_mask_le(floc_load(levels + ap), floc_splat(FLOC_INFINITY));
        _mm512_storeu_si512(numbers + count, _mm512_maskz_compress_epi32(bits, (__m512i)next));
        count += floc_popcount(bits);
    }
    for (size_t at = count; at--;) {
        const floc_reading reading = {numbers[at], levels[numbers[at]]};
        floc_copy(readings + at, &reading, sizeof reading);
    }
#else
    for (; ap + 32 <= aps; ap += 32) {
        uint32_t bits = 0;
        for (uint32_t lane = 0; lane < 32; lane += FLOC_WIDTH)
            bits |= floc_mask_le(floc_load(levels + ap + lane), floc_splat(FLOC_INFINITY)) << lane;
        for (; bits; bits &= bits - 1, count++) {
            readings[count].ap = ap + floc_lowest_bit(bits);
            readings[count].level = levels[readings[count].ap];
        }
    }
#endif
    for (; ap < aps; ap++) {
        readings[count].ap = ap;
        readings[count].level = levels[ap];
        count += levels[ap] == levels[ap];
    }
    return count;
}

#define FLOC_THIS_PATH {floc_open, floc_locate, floc_predict, floc_list_heard}

#endif
