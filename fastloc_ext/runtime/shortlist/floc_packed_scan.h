/* Packs a window's readings into bytes, for the groups of APs that it heard. */
#ifndef FLOC_PACKED_SCAN_H
#define FLOC_PACKED_SCAN_H

#include "floc_shortlist_record.h"

#define FLOC_MAX_MAP_LEVEL 96 /* so that a level plus its tolerance is at most 127 */

/* Each array has an entry for each group that was heard. The first four hold a byte for each AP of
 * the group, which is 0 if that AP was not heard. */
typedef struct {
    uint32_t *features;     /* input of the net and of the fingerprint search */
    uint32_t *levels;       /* input of the mean map */
    uint32_t *lows, *highs; /* the level, minus and plus its tolerance */
    uint32_t *numbers;
    uint32_t *offsets; /* of the group's row, in the tiles that are being scored */
    size_t groups;
    uint32_t heard; /* at least 1 */
    uint32_t sector, feature_sum, level_sum, level_squares;
} floc_packed_scan;

static inline size_t floc_packing_work(const floc_shortlist *step)
{
    return 7 * sizeof(uint32_t) * floc_round_up(step->groups, FLOC_TILE);
}

/* Clamps the integer in a float to which FLOC_ROUNDER was added. */
FLOC_TINY uint32_t floc_to_level(float rounded)
{
    const int32_t whole = (int32_t)(floc_float_bits(rounded) - FLOC_ROUNDER_BITS);
    return (uint32_t)(whole < 1 ? 1 : whole > FLOC_MAX_MAP_LEVEL ? FLOC_MAX_MAP_LEVEL : whole);
}

/* Adds the tolerances, which are a quarter of the level plus 4 dB, and the scan's sums. */
static inline void floc_finish_packing(floc_packed_scan *scan)
{
    const floc_uvec ones = floc_splat_int(FLOC_BYTE_ONES);
    floc_uvec heard = {0}, features = {0}, sum = {0}, squares = {0};
    for (size_t at = 0; at < scan->groups; at += FLOC_WIDTH) {
        const floc_uvec levels = floc_load_ints(scan->levels + at);
        const floc_uvec is_heard = floc_min_bytes(levels, ones);
        const floc_uvec tolerances = (levels >> 2 & 0x3F3F3F3Fu) + (is_heard << 2);
        floc_store_ints(scan->lows + at, floc_max_bytes(levels, tolerances) - tolerances);
        floc_store_ints(scan->highs + at, levels + tolerances);
        heard = floc_add_bytes(heard, is_heard);
        features = floc_add_bytes(features, floc_load_ints(scan->features + at));
        sum = floc_add_bytes(sum, levels);
        squares = floc_add_dot(squares, levels, levels);
    }
    scan->heard = floc_sum_lanes(heard) + !scan->groups;
    scan->feature_sum = floc_sum_lanes(features);
    scan->level_sum = floc_sum_lanes(sum), scan->level_squares = floc_sum_lanes(squares);
}

/* The job's first features must be one for each AP heard. */
static inline floc_packed_scan floc_pack_scan(const floc_model *model, const floc_shortlist *step,
                                              const floc_job *job, uint32_t *work)
{
    const uint16_t *slots = FLOC_AT(uint16_t, model, step->slots);
    const floc_feature *heard = job->heard, *features = job->features;
    const size_t count = job->n_features < job->n_heard ? job->n_features : job->n_heard;
    const size_t room = floc_round_up(step->groups, FLOC_TILE);
    const float level_rounder = FLOC_ROUNDER - step->floor_dbm;
    floc_packed_scan scan = {work, work + room, work + 2 * room, work + 3 * room, work + 4 * room,
                             work + 5 * room, 0, 0, job->sector, 0, 0, 0};
    uint32_t *ends = work + 6 * room; /* for each group: 0, or 1 + its entry */
    uint32_t used = 0;

    for (size_t at = 0; at < room; at += FLOC_WIDTH)
        floc_store_ints(ends + at, floc_splat_int(0));
    for (size_t at = 0; at < room && at < count; at += FLOC_WIDTH) {
        floc_store_ints(scan.features + at, floc_splat_int(0));
        floc_store_ints(scan.levels + at, floc_splat_int(0));
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = slots[heard[i].index], number = slot / FLOC_GROUP;
        if (slot == FLOC_NO_SLOT)
            continue;
        const uint32_t is_new = !ends[number];
        used += is_new;
        ends[number] |= used & (0 - is_new);
        const size_t entry = ends[number] - 1, at = entry * FLOC_GROUP + slot % FLOC_GROUP;
        const uint32_t feature =
            floc_float_bits(features[i].value + FLOC_ROUNDER) - FLOC_ROUNDER_BITS;
        const uint32_t level = floc_to_level(heard[i].value + level_rounder);
        scan.numbers[entry] = number;
        ((uint8_t *)scan.features)[at] = (uint8_t)(feature < 127 ? feature : 127);
        ((uint8_t *)scan.levels)[at] = (uint8_t)level;
    }
    scan.groups = used;
    floc_finish_packing(&scan);
    return scan;
}

#endif
