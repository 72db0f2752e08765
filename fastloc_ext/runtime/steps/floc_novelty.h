/* The novelty step: scores how unlike a scan is to the survey around its fix.
 *
 * A k-d tree finds the fix's patch, which has the mean level of its strongest APs. The two are
 * compared on the APs that the scan heard, so APs that have since been replaced count for little.
 * Each level is cubed into a signal, which leaves the weak and unreliable APs little weight.
 *
 * An AP that stands outside the survey has a low peak: no surveyed place heard it strongly. So a
 * scan whose strong APs have lower peaks than is usual in the patch is probably outside too. */
#ifndef FLOC_NOVELTY_H
#define FLOC_NOVELTY_H

#include "../core/floc_integers.h"
#include "../core/floc_job.h"
#include "../core/floc_pairs.h"

#define FLOC_LEVEL_BITS 7   /* of a slot; the others are the high bits of the AP's number */
#define FLOC_MIN_LEVEL 3u   /* dB above the floor; also the level of an AP that the patch lacks */
#define FLOC_MAX_LEVEL 100u /* so that a signal fits 16 bits */
#define FLOC_AXES 4u        /* x, y, z and the floor */

/* A split sends a fix to `next`, or to `next + 1` if it lies above `value` on its axis. A leaf's
 * `axis` is FLOC_AXES plus its patch, and its `next` is itself. */
typedef struct {
    float value;
    uint16_t axis, next;
} floc_patch_node;

/* A scan that has less than either value gets a penalty. */
typedef struct {
    float min_signal; /* that the scan shares with the patch */
    float min_peak;   /* the mean of its APs' peaks, weighted by their squared levels */
} floc_patch;

typedef struct {
    floc_span nodes, patches;
    floc_span roots; /* uint16, two for each label: its first node as a building, and as a zone */
    floc_span slots; /* uint16: a direct-mapped table of levels for each patch */
    floc_span peaks; /* uint8: each AP's highest level, padded to whole words */
    uint32_t depth, slot_bits;
    int32_t floor_dbm;
    float angle_weight, distance_weight, absence_weight, remoteness_weight;
} floc_novelty;

/* A fix on its way down the tree. */
typedef struct {
    float at[FLOC_AXES + 1]; /* the last is NaN, which keeps a fix at its leaf */
    uint32_t node;
} floc_patch_search;

static inline floc_patch_search floc_start_search(const floc_model *model, const floc_novelty *step,
                                                  const floc_fix *fix)
{
    const int by_zone = fix->x != fix->x && fix->zone != FLOC_NONE;
    const uint32_t root = by_zone ? 2 * fix->zone + 1 : 2 * fix->building;
    const floc_patch_search search = {
        {(float)(fix->x - model->origin[0]), (float)(fix->y - model->origin[1]),
         (float)(fix->z - model->origin[2]), (float)fix->floor, FLOC_NAN},
        root < step->roots.count ? FLOC_AT(uint16_t, model, step->roots)[root] : 0u};
    return search;
}

static inline void floc_descend_patches(const floc_patch_node *nodes, floc_patch_search *search)
{
    const floc_patch_node *split = nodes + search->node;
    const uint32_t axis = split->axis < FLOC_AXES ? split->axis : FLOC_AXES;
    search->node = split->next + (uint32_t)(search->at[axis] > split->value);
}

/* A vector of readings, with the slot and the peak of each. Lanes past the last are not used. */
typedef struct {
    floc_uvec aps, slots, peaks, used;
    floc_vec levels;
} floc_slotted_readings;

FLOC_TINY floc_slotted_readings floc_read_slots(const floc_feature *heard, uint32_t left,
                                                const uint16_t *slots, uint32_t mask,
                                                const uint8_t *peaks)
{
    floc_slotted_readings found;
#if FLOC_WIDTH == 16
    const floc_pairs pairs = floc_load_pairs(heard, floc_used_lanes(left));
    const floc_uvec words = (floc_uvec)_mm512_i32gather_epi32(
        (__m512i)((pairs.indices & mask) / 2), (const void *)slots, 4);
    const floc_uvec peak_words = (floc_uvec)_mm512_mask_i32gather_epi32(
        _mm512_setzero_si512(), floc_used_lanes(left), (__m512i)(pairs.indices / 4), peaks, 4);
    found.aps = pairs.indices, found.levels = pairs.values;
    found.peaks = peak_words >> pairs.indices % 4 * 8 & 0xFFu;
    found.slots = words >> pairs.indices % 2 * 16;
    found.used = (floc_uvec)_mm512_movm_epi32(floc_used_lanes(left));
#else
    uint32_t aps[FLOC_WIDTH], own_slots[FLOC_WIDTH], own_peaks[FLOC_WIDTH], used[FLOC_WIDTH];
    float levels[FLOC_WIDTH];
    for (uint32_t lane = 0; lane < FLOC_WIDTH; lane++) {
        const floc_feature reading = heard[lane < left ? lane : 0];
        aps[lane] = reading.index, levels[lane] = reading.value;
        own_slots[lane] = slots[reading.index & mask], own_peaks[lane] = peaks[reading.index];
        used[lane] = 0u - (lane < left);
    }
    found.aps = floc_load_ints(aps), found.levels = floc_load(levels);
    found.slots = floc_load_ints(own_slots), found.peaks = floc_load_ints(own_peaks);
    found.used = floc_load_ints(used);
#endif
    return found;
}

FLOC_TINY floc_uvec floc_signals(floc_uvec levels)
{
    return levels * levels * levels / 16;
}

/* max(log2(x / y), 0) to within 0.09. The bits of a positive float are nearly its logarithm. */
static inline float floc_doublings(float x, float y)
{
    const uint32_t x_bits = floc_float_bits(x), y_bits = floc_float_bits(y);
    return (float)(x_bits > y_bits ? x_bits - y_bits : 0) * (1.0f / 8388608.0f);
}

static inline float floc_novelty_score(const floc_model *model, const floc_novelty *step,
                                       const floc_job *job, uint32_t patch)
{
    const uint32_t bits = step->slot_bits, count = job->n_heard;
    const uint16_t *slots = FLOC_AT(uint16_t, model, step->slots);
    const uint8_t *peaks = FLOC_AT(uint8_t, model, step->peaks);
    const floc_uvec lowest = floc_splat_int(FLOC_MIN_LEVEL);
    const floc_uvec highest = floc_splat_int(FLOC_MAX_LEVEL);
    floc_uvec products = {0}, own_squares = {0}, patch_squares = {0}, totals = {0}, least = {0};
    floc_uvec weights = {0}, weighted_peaks = {0};
    slots += (size_t)patch << bits;
    for (uint32_t i = 0; i < count; i += FLOC_WIDTH) {
        const floc_slotted_readings found =
            floc_read_slots(job->heard + i, count - i, slots, (1u << bits) - 1, peaks);
        const floc_uvec above = floc_round(found.levels) - (uint32_t)step->floor_dbm;
        const floc_uvec level = floc_max_ints(floc_min_ints(above, highest), lowest) & found.used;
        /* If the slot holds another AP, bits above the level remain, and the mask becomes 0. */
        const floc_uvec slot = (found.slots ^ found.aps >> bits << FLOC_LEVEL_BITS) & 0xFFFFu;
        const floc_uvec stored = slot & ((slot >> FLOC_LEVEL_BITS) - 1) >> (32 - FLOC_LEVEL_BITS);
        const floc_uvec own = floc_signals(level);
        const floc_uvec usual = floc_signals(floc_max_ints(stored, lowest)) & found.used;
        products += own * usual / 128;
        own_squares += own * own / 128;
        patch_squares += usual * usual / 128;
        totals += own + usual;
        least += floc_min_ints(own, usual);
        weights += level * level;
        weighted_peaks += level * level * found.peaks;
    }
    const uint32_t total = floc_sum_lanes(totals), shared = floc_sum_lanes(least);
    const float product = (float)floc_sum_lanes(products);
    const float norms =
        (float)(floc_sum_lanes(own_squares) | 1) * (float)(floc_sum_lanes(patch_squares) | 1);
    const float angle = 1.0f - product * product / norms;                   /* its squared sine */
    const float distance = (float)(total - 2 * shared) / (float)(total | 1); /* Sørensen's */
    const floc_patch limits = FLOC_AT(floc_patch, model, step->patches)[patch];
    const float absence = floc_doublings(limits.min_signal, (float)shared);
    const float peak = (float)floc_sum_lanes(weighted_peaks) / (float)(floc_sum_lanes(weights) | 1);
    const float remoteness = peak < limits.min_peak ? 1.0f - peak / limits.min_peak : 0.0f;
    return step->angle_weight * angle + step->distance_weight * distance
         + step->absence_weight * absence + step->remoteness_weight * remoteness;
}

static inline void floc_run_novelty(const floc_model *model, const floc_novelty *step,
                                    floc_job *const *jobs, uint32_t count, void *work)
{
    const floc_patch_node *nodes = FLOC_AT(floc_patch_node, model, step->nodes);
    floc_patch_search *searches = (floc_patch_search *)work;
    for (uint32_t i = 0; i < count; i++)
        searches[i] = floc_start_search(model, step, jobs[i]->fix);
    /* The fixes descend in step, so that the processor overlaps their loads. */
    for (uint32_t level = 0; level < step->depth; level++)
        for (uint32_t i = 0; i < count; i++)
            floc_descend_patches(nodes, searches + i);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t axis = nodes[searches[i].node].axis;
        if (axis >= FLOC_AXES)
            jobs[i]->evidence[FLOC_NOVELTY_SCORE] =
                floc_novelty_score(model, step, jobs[i], axis - FLOC_AXES);
    }
}

static inline int floc_check_novelty(floc_checker *checker, const floc_novelty *step)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_span(checker, step->nodes, sizeof(floc_patch_node)));
    FLOC_REQUIRE(floc_check_span(checker, step->patches, sizeof(floc_patch)));
    FLOC_REQUIRE(floc_check_span(checker, step->roots, 2));
    FLOC_REQUIRE(floc_check_span(checker, step->peaks, 1) && step->peaks.count % 4 == 0);
    FLOC_REQUIRE(step->peaks.count >= checker->aps);
    FLOC_REQUIRE(floc_check_span(checker, step->slots, 2));
    FLOC_REQUIRE(step->nodes.count > 0 && step->depth < step->nodes.count);
    FLOC_REQUIRE(step->slot_bits >= 1 && step->slot_bits <= 16);
    FLOC_REQUIRE(step->patches.count == step->slots.count >> step->slot_bits);
    for (uint32_t i = 0; i < step->roots.count; i++)
        FLOC_REQUIRE(FLOC_AT(uint16_t, model, step->roots)[i] < step->nodes.count);
    for (uint32_t i = 0; i < step->nodes.count; i++) {
        const floc_patch_node node = FLOC_AT(floc_patch_node, model, step->nodes)[i];
        FLOC_REQUIRE(node.next + (uint32_t)(node.axis < FLOC_AXES) < step->nodes.count);
        FLOC_REQUIRE(node.axis < FLOC_AXES + step->patches.count);
    }
    return floc_need(&checker->needs.work_per_window, sizeof(floc_patch_search));
}

#endif
