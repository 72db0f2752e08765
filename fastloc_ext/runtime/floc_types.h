/* The runtime's inputs and outputs. */
#ifndef FLOC_TYPES_H
#define FLOC_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define FLOC_NONE 0xFFFFFFFFu /* no such AP, zone or building */
#define FLOC_NO_FLOOR (-32768)
#define FLOC_WEAKEST_DBM (-150.0f)
#define FLOC_STRONGEST_DBM 30.0f
#define FLOC_UNHEARD 100.0f /* in every model, this level means not heard */
#define FLOC_MAX_READINGS (1u << 24) /* in one window */

typedef enum {
    FLOC_OK,
    FLOC_NOT_A_MODEL,
    FLOC_NEWER_FORMAT,
    FLOC_DAMAGED,
    FLOC_MISALIGNED,     /* an image must start at a multiple of 8 bytes */
    FLOC_ENGINE_MISSING, /* the model needs an engine that this build left out */
    FLOC_SCRATCH_TOO_SMALL,
    FLOC_BAD_LEVEL,
    FLOC_BAD_HEADING
} floc_status;

/* An image that floc_open has validated. */
typedef struct floc_model floc_model;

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
