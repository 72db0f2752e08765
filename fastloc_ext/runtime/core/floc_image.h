/* The image's header, and the helpers that each step uses to validate its record.
 * fastloc/compiler/records.py has a NumPy dtype for each record, and a test compares the two. */
#ifndef FLOC_IMAGE_H
#define FLOC_IMAGE_H

#include "../floc_fix.h"
#include "floc_simd.h"

#define FLOC_MAGIC 0x434F4C46u /* "FLOC", read as little-endian */
#define FLOC_VERSION 2u
#define FLOC_MAX_MARKERS 8
#define FLOC_MAX_NEED (1u << 28)
#define FLOC_NO_BUILDING 0xFFFFu

enum {
    FLOC_FEATURES = 1,
    FLOC_FOREST,
    FLOC_MAP,
    FLOC_TABLE,
    FLOC_NET,
    FLOC_ROUTE,
    FLOC_DECIDE,
    FLOC_CALIBRATION,
    FLOC_SHORTLIST,
    FLOC_TREE_SUM,
    FLOC_NOVELTY,
    FLOC_LINK
};

typedef struct {
    uint32_t offset, count; /* bytes from the start of the image; number of items */
} floc_span;

typedef struct {
    uint32_t kind, offset;
} floc_step;

typedef struct {
    uint32_t start, is_number; /* `start` is an offset into the model's text */
} floc_label_entry;

typedef struct {
    float x, y, z; /* metres from the origin; x is NaN for a place without coordinates */
    uint32_t zone;
    int16_t floor;
    uint16_t building;
} floc_place;

/* The scratch memory that the steps need. */
typedef struct {
    uint32_t features, features_per_ap; /* at most features + APs heard × features_per_ap */
    uint32_t candidates;
    uint32_t work, work_per_window; /* bytes */
} floc_needs;

struct floc_model {
    uint32_t magic, version, size, checksum;
    floc_needs needs;
    uint32_t fields; /* a bit for each field that its fixes can have */
    double origin[3], units_per_metre[3];
    floc_span ap_keys;    /* uint64, ascending */
    floc_span ap_numbers; /* uint32, one for each key */
    floc_span labels;     /* floc_label_entry */
    floc_span text;       /* UTF-8, each label ending in a zero byte */
    floc_span steps;      /* floc_step */
    /* For display only. */
    floc_span places;     /* floc_place: the places that the model can predict */
    floc_span ap_names;   /* UTF-8, by number, each ending in a zero byte */
    floc_span ap_profile; /* two float16 for each AP: detection rate and mean level */
    floc_span note;       /* JSON: how the model was trained */
    /* From format 2 on. */
    floc_span area_map; /* five bytes for each AP of each area, for Python's health check */
    floc_span markers; /* float: the levels that meant "not heard" in the survey */
    floc_span inputs;  /* uint32: each AP's number for the steps, or FLOC_NONE; empty if the same */
};

static inline floc_span floc_inputs(const floc_model *model)
{
    const floc_span none = {0, 0};
    return model->version < 2 ? none : model->inputs;
}

static inline floc_span floc_markers(const floc_model *model)
{
    const floc_span none = {0, 0};
    return model->version < 2 ? none : model->markers;
}

/* A typed pointer to the array or record that a span or a step refers to. */
#define FLOC_AT(type, model, where) \
    ((const type *)(const void *)((const uint8_t *)(model) + (where).offset))

/* The state of validation. Each floc_check_ function returns 0 if the image is invalid. */
typedef struct {
    const floc_model *model;
    uint64_t budget;    /* bytes left to check; bounds the time, since steps may share arrays */
    uint32_t pending;   /* candidates since the last decision */
    uint32_t skippable; /* how many later steps a route can skip with candidates pending */
    floc_needs needs;
    uint32_t aps; /* how many APs the steps read */
} floc_checker;

#define FLOC_REQUIRE(condition) \
    do {                        \
        if (!(condition))       \
            return 0;           \
    } while (0)

FLOC_NOINLINE int floc_check_span(floc_checker *checker, floc_span span, uint32_t item_bytes)
{
    uint64_t bytes = (uint64_t)span.count * item_bytes;
    FLOC_REQUIRE(span.offset % 8 == 0 && span.offset + bytes <= checker->model->size);
    FLOC_REQUIRE(bytes <= checker->budget);
    checker->budget -= bytes;
    return 1;
}

/* Checks an array of uint32 that never decreases and ends at or before `last`. */
FLOC_NOINLINE int floc_check_starts(floc_checker *checker, floc_span span, uint32_t last)
{
    FLOC_REQUIRE(floc_check_span(checker, span, 4) && span.count > 0);
    const uint32_t *starts = FLOC_AT(uint32_t, checker->model, span);
    for (uint32_t i = 1; i < span.count; i++)
        FLOC_REQUIRE(starts[i - 1] <= starts[i]);
    return starts[span.count - 1] <= last;
}

/* Checks an array of uint32 in which every value is below `end`. */
FLOC_NOINLINE int floc_check_indices(floc_checker *checker, floc_span span, uint32_t end)
{
    FLOC_REQUIRE(floc_check_span(checker, span, 4));
    for (uint32_t i = 0; i < span.count; i++)
        FLOC_REQUIRE(FLOC_AT(uint32_t, checker->model, span)[i] < end);
    return 1;
}

FLOC_NOINLINE int floc_check_places(floc_checker *checker, floc_span span)
{
    FLOC_REQUIRE(floc_check_span(checker, span, sizeof(floc_place)));
    uint32_t labels = checker->model->labels.count;
    for (uint32_t i = 0; i < span.count; i++) {
        const floc_place *place = FLOC_AT(floc_place, checker->model, span) + i;
        FLOC_REQUIRE(place->zone == FLOC_NONE || place->zone < labels);
        FLOC_REQUIRE(place->building == FLOC_NO_BUILDING || place->building < labels);
    }
    return 1;
}

/* Raises `*need` to `amount`, or fails if that is past the limit. */
FLOC_NOINLINE int floc_need(uint32_t *need, uint64_t amount)
{
    FLOC_REQUIRE(amount <= FLOC_MAX_NEED);
    if (amount > *need)
        *need = (uint32_t)amount;
    return 1;
}

FLOC_NOINLINE int floc_need_candidates(floc_checker *checker, uint64_t more)
{
    return floc_need(&checker->pending, checker->pending + more)
        && floc_need(&checker->needs.candidates, checker->pending);
}

#endif
