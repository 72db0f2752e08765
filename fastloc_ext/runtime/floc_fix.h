/* The runtime's input and output, in which APs and labels are numbers. */
#ifndef FLOC_FIX_H
#define FLOC_FIX_H

#include "floc_types.h"

typedef struct {
    uint32_t ap; /* the AP's number in the model, or FLOC_NONE */
    float level; /* dBm; NaN, FLOC_UNHEARD and the survey's own marker mean not heard */
} floc_reading;

/* The readings of one scan, or of several consecutive scans, in any order. */
typedef struct {
    const floc_reading *readings;
    uint32_t count;
    uint32_t scans;
    float heading; /* degrees clockwise from north, or NaN */
} floc_window;

/* A field that the model does not predict is NaN, FLOC_NONE or FLOC_NO_FLOOR. */
typedef struct {
    double x, y, z;
    float confidence, radius;
    int32_t floor;
    uint32_t zone, building; /* indices for floc_label */
    uint32_t known;
    uint32_t matched_aps, unknown_aps;
} floc_fix;

#endif
