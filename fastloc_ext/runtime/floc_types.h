/* The limits and statuses that the runtime shares with its users. */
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
#define FLOC_TRACKER_BYTES 256

typedef enum {
    FLOC_OK,
    FLOC_NOT_A_MODEL,
    FLOC_NEWER_FORMAT,
    FLOC_DAMAGED,
    FLOC_MISALIGNED,     /* an image must start at a multiple of 8 bytes */
    FLOC_ENGINE_MISSING, /* the model needs an engine that this build left out */
    FLOC_SCRATCH_TOO_SMALL,
    FLOC_BAD_LEVEL,
    FLOC_BAD_HEADING,
    FLOC_BAD_TRACKER
} floc_status;

/* The bytes of a .floc file, after they have been validated. */
typedef struct floc_model floc_model;

#endif
