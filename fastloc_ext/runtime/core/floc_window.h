/* Reduces a window to one mean level for each AP that it heard, and a heading sector.
 *
 * Each mean covers only the scans that heard that AP. The result is sorted by AP, so that later
 * sums do not depend on the order of the readings. */
#ifndef FLOC_WINDOW_H
#define FLOC_WINDOW_H

#include "floc_job.h"
#include "floc_pairs.h"

/* Bytes of work memory to average a window that hears at most `heard` APs. */
static inline size_t floc_window_work(const floc_model *model, size_t heard)
{
    return 8 * (size_t)(model->ap_keys.count / 32 + 1) + 4 * heard;
}

static inline int floc_is_marker(const floc_model *model, float level)
{
    const floc_span markers = floc_markers(model);
    int found = 0;
    for (uint32_t i = 0; i < markers.count; i++)
        found |= level == FLOC_AT(float, model, markers)[i];
    return found;
}

static inline int floc_is_heard(const floc_model *model, float level)
{
    return level == level && level != FLOC_UNHEARD && !floc_is_marker(model, level);
}

/* Compares bits, since a float comparison is a library call on a chip without an FPU. */
static inline int floc_is_dbm(float level)
{
    const uint32_t bits = floc_float_bits(level), sign = 0x80000000u;
    const uint32_t strongest = floc_float_bits(FLOC_STRONGEST_DBM);
    const uint32_t weakest = floc_float_bits(FLOC_WEAKEST_DBM);
    return (bits <= strongest) | (bits - sign <= weakest - sign);
}

static inline int floc_is_usable(const floc_model *model, floc_reading reading)
{
    return reading.ap < model->ap_keys.count && floc_is_dbm(reading.level)
        && !floc_is_marker(model, reading.level);
}

/* The first reading of a known AP whose level is impossible, or NULL. */
static inline const floc_reading *floc_bad_reading(const floc_model *model,
                                                   const floc_window *window)
{
    for (const floc_reading *at = window->readings; at < window->readings + window->count; at++)
        if (at->ap < model->ap_keys.count && !floc_is_dbm(at->level)
            && floc_is_heard(model, at->level))
            return at;
    return NULL;
}

/* A bit for each AP heard. An AP's position in the sorted result is the number of set bits below
 * its own. */
typedef struct {
    uint32_t *words;
    uint32_t *before; /* for each word, the number of set bits in the earlier words */
} floc_bitmap;

static inline uint32_t floc_position(floc_bitmap bitmap, uint32_t ap)
{
    const uint32_t lower = ((uint32_t)1 << ap % 32) - 1;
    return bitmap.before[ap / 32] + floc_popcount(bitmap.words[ap / 32] & lower);
}

static inline void floc_average_repeats(const floc_model *model, floc_job *job, floc_bitmap bitmap,
                                        uint32_t *repeats)
{
    const floc_reading *readings = job->window->readings;
    floc_feature *heard = job->heard;
    floc_fill(heard, 0, sizeof *heard * job->n_heard);
    floc_fill(repeats, 0, sizeof *repeats * job->n_heard);
    for (uint32_t i = 0, count = job->window->count; i < count; i++) {
        if (!floc_is_usable(model, readings[i]))
            continue;
        const uint32_t at = floc_position(bitmap, readings[i].ap);
        heard[at].index = readings[i].ap;
        heard[at].value += readings[i].level;
        repeats[at]++;
    }
    for (uint32_t at = 0; at < job->n_heard; at++)
        heard[at].value /= (float)repeats[at];
}

/* Sorts the readings by counting, and averages those of one AP. */
static inline floc_status floc_sort_readings(const floc_model *model, floc_job *job, void *work)
{
    const floc_reading *readings = job->window->readings;
    const uint32_t count = job->window->count, words = model->ap_keys.count / 32 + 1;
    const floc_bitmap bitmap = {(uint32_t *)work, (uint32_t *)work + words};
    uint32_t n_heard = 0, skipped = 0, unknown = 0;

    floc_fill(bitmap.words, 0, 4 * (size_t)words);
    for (uint32_t i = 0; i < count; i++) {
        if (floc_is_usable(model, readings[i])) {
            bitmap.words[readings[i].ap / 32] |= (uint32_t)1 << readings[i].ap % 32;
            continue;
        }
        const int is_heard = floc_is_heard(model, readings[i].level);
        if (is_heard && readings[i].ap < model->ap_keys.count)
            return FLOC_BAD_LEVEL;
        skipped++, unknown += (uint32_t)is_heard;
    }
    for (uint32_t word = 0; word < words; word++) {
        bitmap.before[word] = n_heard;
        n_heard += floc_popcount(bitmap.words[word]);
    }
    job->n_heard = n_heard;
    job->fix->unknown_aps = unknown;
    if (n_heard + skipped < count) {
        floc_average_repeats(model, job, bitmap, bitmap.before + words);
        return FLOC_OK;
    }
    floc_feature *heard = job->heard;
    for (uint32_t i = 0; i < count; i++)
        if (!skipped || floc_is_usable(model, readings[i]))
            floc_copy(heard + floc_position(bitmap, readings[i].ap), readings + i, sizeof *heard);
    return FLOC_OK;
}

/* The nearest multiple of 45°, counted 0 to 7; halves round up. */
static inline uint32_t floc_sector(float heading)
{
    if (heading != heading)
        return FLOC_SECTORS;
    const float halves = heading + heading;
    int32_t whole = (int32_t)halves;
    whole -= (float)whole > halves;
    whole += 720 * 3000; /* full turns, to make it positive */
    return (uint32_t)(whole + 45) / 90 % FLOC_SECTORS;
}

#if FLOC_WIDTH == 16
/* The lanes whose level is possible and is no marker. */
static inline __mmask16 floc_usable_levels(const floc_model *model, floc_vec levels)
{
    const floc_span markers = floc_markers(model);
    __mmask16 usable = _mm512_cmp_ps_mask(levels, floc_splat(FLOC_WEAKEST_DBM), _CMP_GE_OQ);
    usable = _mm512_mask_cmp_ps_mask(usable, levels, floc_splat(FLOC_STRONGEST_DBM), _CMP_LE_OQ);
    for (uint32_t i = 0; i < markers.count; i++) {
        const floc_vec marker = floc_splat(FLOC_AT(float, model, markers)[i]);
        usable = _mm512_mask_cmp_ps_mask(usable, levels, marker, _CMP_NEQ_UQ);
    }
    return usable;
}
#endif

/* Fast path: a window in a batch is usually one scan in sorted order, so the readings of known
 * APs only need a copy. */
static inline int floc_copy_if_sorted(const floc_model *model, floc_job *job)
{
    const floc_reading *readings = job->window->readings;
    const uint32_t count = job->window->count, aps = model->ap_keys.count;
    floc_feature *heard = job->heard;
    uint32_t n_heard = 0;
#if FLOC_WIDTH == 16
    __m512i last = _mm512_set1_epi32(-1);
    for (uint32_t i = 0; i < count; i += 16) {
        __mmask16 used = floc_used_lanes(count - i);
        floc_pairs pairs = floc_load_pairs(readings + i, used);
        FLOC_REQUIRE((floc_usable_levels(model, pairs.values) & used) == used);
        const __mmask16 known =
            _mm512_mask_cmplt_epu32_mask(used, (__m512i)pairs.indices, _mm512_set1_epi32((int)aps));
        pairs = floc_keep_pairs(pairs, known);
        used = floc_used_lanes(floc_popcount(known));
        const __m512i earlier = _mm512_alignr_epi32((__m512i)pairs.indices, last, 15);
        FLOC_REQUIRE(!_mm512_mask_cmpge_epi32_mask(used, earlier, (__m512i)pairs.indices));
        floc_store_pairs(heard + n_heard, pairs, used);
        n_heard += floc_popcount(known);
        if (known)
            last = _mm512_permutexvar_epi32(_mm512_set1_epi32((int)floc_popcount(known) - 1),
                                            (__m512i)pairs.indices);
    }
#else
    for (uint32_t i = 0, next_ap = 0; i < count; i++) {
        const floc_reading reading = readings[i];
        FLOC_REQUIRE(reading.ap >= next_ap && floc_is_dbm(reading.level)
                     && !floc_is_marker(model, reading.level));
        if (reading.ap < aps) {
            floc_copy(heard + n_heard++, &reading, sizeof reading);
            next_ap = reading.ap + 1;
        }
    }
#endif
    job->n_heard = n_heard;
    job->fix->unknown_aps = count - n_heard;
    return 1;
}

/* Renumbers the APs for the steps, and counts those that the steps ignore as unknown. */
static inline void floc_select_inputs(const uint32_t *inputs, floc_job *job)
{
    floc_feature *heard = job->heard;
    const uint32_t count = job->n_heard;
    uint32_t kept = 0;
#if FLOC_WIDTH == 16
    const __m512i none = _mm512_set1_epi32(-1);
    for (uint32_t i = 0; i < count; i += 16) {
        const __mmask16 used = floc_used_lanes(count - i);
        floc_pairs pairs = floc_load_pairs(heard + i, used);
        pairs.indices =
            (floc_uvec)_mm512_mask_i32gather_epi32(none, used, (__m512i)pairs.indices, inputs, 4);
        const __mmask16 known = _mm512_cmpneq_epi32_mask((__m512i)pairs.indices, none);
        const uint32_t more = floc_popcount(known);
        floc_store_pairs(heard + kept, floc_keep_pairs(pairs, known), floc_used_lanes(more));
        kept += more;
    }
#else
    for (uint32_t i = 0; i < count; i++) {
        const floc_feature input = {inputs[heard[i].index], heard[i].value};
        heard[kept] = input;
        kept += input.index != FLOC_NONE;
    }
#endif
    job->n_heard = kept;
    job->fix->unknown_aps += count - kept;
}

static inline floc_status floc_read_window(const floc_model *model, floc_job *job, void *work)
{
    const floc_window *window = job->window;
    floc_status status = FLOC_OK;
    if (window->heading < -1e6f || window->heading > 1e6f)
        return FLOC_BAD_HEADING;
    job->sector = floc_sector(window->heading);
    if (!floc_copy_if_sorted(model, job))
        status = floc_sort_readings(model, job, work);
    if (status == FLOC_OK && floc_inputs(model).count)
        floc_select_inputs(FLOC_AT(uint32_t, model, model->inputs), job);
    job->fix->matched_aps = status == FLOC_OK ? job->n_heard : 0;
    return status;
}

#endif
