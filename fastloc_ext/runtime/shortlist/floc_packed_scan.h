/* Packs a window's readings into bytes, for the groups of APs that it heard. */
#ifndef FLOC_PACKED_SCAN_H
#define FLOC_PACKED_SCAN_H

#include "floc_records.h"

typedef union {
    uint8_t bytes[FLOC_GROUP];
    uint32_t word;
} floc_quad;

/* An AP that was not heard has zeros. */
typedef struct {
    floc_quad feature;   /* input of the net and of the fingerprint search */
    floc_quad level;     /* input of the mean map */
    floc_quad low, high; /* the level, minus and plus its tolerance */
    uint32_t number;
    uint32_t offset; /* of this group's row, in the tiles that are being scored */
} floc_ap_group;

typedef struct {
    floc_ap_group *groups, *end;
    uint32_t heard, feature_sum, level_squares;
} floc_packed_scan;

/* Bytes of work memory: the groups, a spare one for ignored APs, and each group's position. */
static inline size_t floc_packing_work(const floc_shortlist *step)
{
    return floc_round_up((step->groups + 1) * (sizeof(floc_ap_group) + 2), FLOC_ROW_BYTES);
}

FLOC_TINY uint32_t floc_to_byte(float value, int32_t least)
{
    const float shifted = value + 12582912.0f; /* leaves the nearest integer in the low bits */
    uint32_t bits;
    floc_copy(&bits, &shifted, sizeof bits);
    const int32_t whole = (int32_t)(bits - 0x4B400000u);
    return (uint32_t)(whole < least ? least : whole > 127 ? 127 : whole);
}

/* The job's first features must be one for each AP heard. */
static inline floc_packed_scan floc_pack_scan(const floc_model *model, const floc_shortlist *step,
                                              const floc_job *job, void *work)
{
    const uint16_t *slots = FLOC_AT(uint16_t, model, step->slots);
    const uint8_t *tolerances = FLOC_AT(uint8_t, model, step->tolerances);
    const floc_feature *heard = job->heard, *features = job->features;
    const uint32_t count = job->n_features < job->n_heard ? job->n_features : job->n_heard;
    const float floor_dbm = step->floor_dbm;
    floc_ap_group *groups = (floc_ap_group *)work;
    uint16_t *positions = (uint16_t *)(void *)(groups + step->groups + 1);
    floc_packed_scan scan = {groups + 1, NULL, 0, 0, 0};
    uint32_t used = 0;

    floc_fill(positions, 0, 2 * (size_t)step->groups);
    floc_fill(groups + 1, 0, sizeof *groups * (count < step->groups ? count : step->groups));
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = slots[heard[i].index] - 1u;
        if (slot == FLOC_NONE)
            continue;
        const uint32_t number = slot / FLOC_GROUP, at = slot % FLOC_GROUP;
        const uint32_t is_new = !positions[number];
        used += is_new;
        const uint32_t position = positions[number] | (used & (0 - is_new));
        positions[number] = (uint16_t)position;

        const uint32_t feature = floc_to_byte(features[i].value, 0);
        const uint32_t level = floc_to_byte(heard[i].value - floor_dbm, 1);
        const uint32_t tolerance = tolerances[level];
        floc_ap_group *group = groups + position;
        group->number = number;
        group->feature.bytes[at] = (uint8_t)feature;
        group->level.bytes[at] = (uint8_t)level;
        group->low.bytes[at] = (uint8_t)(level > tolerance ? level - tolerance : 0);
        group->high.bytes[at] = (uint8_t)(level + tolerance);
        scan.heard++, scan.feature_sum += feature, scan.level_squares += level * level;
    }
    scan.end = scan.groups + used;
    return scan;
}

#endif
