/* A hidden Markov filter over areas, which assumes that a device tends to stay where it is.
 *
 * An area is a building, a floor and a zone. It is known by a hash of their text, which means the
 * same in every model. */
#ifndef FLOC_AREAS_H
#define FLOC_AREAS_H

#include "../floc_locate.h"

#define FLOC_AREAS 4              /* the most that are remembered */
#define FLOC_MIN_BELIEF 1e-3f     /* an area below this is forgotten */
#define FLOC_MIN_RELIABILITY 0.6f /* of one fix */
#define FLOC_MAX_RELIABILITY 0.9f /* since consecutive scans have correlated errors */

typedef struct {
    uint32_t key;
    float belief; /* 0 marks a free slot */
} floc_area;

/* A hash of a label's text, or 0 for no label. */
static inline uint32_t floc_label_key(const floc_model *model, uint32_t label)
{
    const char *text = floc_label(model, label);
    uint32_t key = 0x811C9DC5u; /* FNV-1a */
    if (!text)
        return 0;
    for (; *text; text++)
        key = (key ^ (uint8_t)*text) * 0x01000193u;
    return key;
}

/* The model's label with this key, or FLOC_NONE. */
static inline uint32_t floc_find_label(const floc_model *model, uint32_t key)
{
    for (uint32_t label = 0; key && label < model->labels.count; label++)
        if (floc_label_key(model, label) == key)
            return label;
    return FLOC_NONE;
}

static inline uint32_t floc_area_key(uint32_t building_key, int32_t floor, uint32_t zone_key)
{
    return (building_key * 0x9E3779B1u + (uint32_t)floor) * 0x9E3779B1u + zone_key;
}

static inline int floc_is_in_area(const floc_place *place, const floc_fix *fix)
{
    return (place->zone == fix->zone) & (place->floor == fix->floor)
         & (place->building == (uint16_t)fix->building);
}

/* The probability that a job's fix has the right area, and not the tracked one. The candidates
 * show whether the tracked area was a close second. */
static inline float floc_reliability(const floc_job *job, const floc_fix *tracked)
{
    const floc_fix *fix = job->fix;
    float seen = 0.0f, other = 0.0f;
    if (!fix->known)
        return FLOC_MIN_RELIABILITY;
    if (fix->zone == tracked->zone && fix->floor == tracked->floor
        && fix->building == tracked->building)
        return FLOC_MAX_RELIABILITY;
    for (uint32_t i = 0; i < job->n_decided; i++) {
        const floc_candidate *candidate = job->candidates + i;
        seen += floc_is_in_area(&candidate->place, fix) ? candidate->weight : 0.0f;
        other += floc_is_in_area(&candidate->place, tracked) ? candidate->weight : 0.0f;
    }
    if (!(seen < FLOC_MAX_RELIABILITY * (seen + other)))
        return FLOC_MAX_RELIABILITY;
    const float share = seen / (seen + other);
    return share > FLOC_MIN_RELIABILITY ? share : FLOC_MIN_RELIABILITY;
}

/* The slot of an area. A new area replaces the least likely one. */
static inline floc_area *floc_slot_of(floc_area *areas, uint32_t key)
{
    floc_area *weakest = areas;
    for (floc_area *area = areas; area < areas + FLOC_AREAS; area++) {
        if (area->key == key)
            return area;
        weakest = area->belief < weakest->belief ? area : weakest;
    }
    weakest->key = key, weakest->belief = 0.0f;
    return weakest;
}

/* Adds a fix in the area `key`. Returns whether that area is now the most likely one. If not, the
 * most likely one has not changed, because all others were scaled alike. */
static inline int floc_filter_area(floc_area *areas, uint32_t key, float reliability,
                                   float chance_of_moving)
{
    floc_area *seen = floc_slot_of(areas, key);
    uint32_t others = 0;
    float total = 0.0f, best_other = 0.0f;
    for (floc_area *area = areas; area < areas + FLOC_AREAS; area++) {
        if (area != seen && !(area->belief > FLOC_MIN_BELIEF))
            area->belief = 0.0f;
        others += area != seen && area->belief > 0.0f;
    }
    if (!others)
        return seen->belief = 1.0f, 1;

    const float uniform = 1.0f / (float)(others + 1);
    for (floc_area *area = areas; area < areas + FLOC_AREAS; area++) {
        if (area != seen && area->belief == 0.0f)
            continue;
        const float prior = area->belief + (uniform - area->belief) * chance_of_moving + 1e-9f;
        area->belief = prior * (area == seen ? reliability : 1.0f - reliability);
        total += area->belief;
        best_other = area != seen && area->belief > best_other ? area->belief : best_other;
    }
    const int leads = seen->belief > best_other;
    const float scale = 1.0f / total;
    for (floc_area *area = areas; area < areas + FLOC_AREAS; area++)
        area->belief *= scale;
    return leads;
}

#endif
