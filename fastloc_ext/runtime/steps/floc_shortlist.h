/* The shortlist step: locates a window with integer arithmetic, and decides the fix.
 *
 * A net lists a few regions. Three members then score only those: the net again, a map of mean
 * levels, and the nearest fingerprints. Each shares its weight among its best places, and the fix
 * is the weighted median of them all. The time hardly depends on the size of the site. */
#ifndef FLOC_SHORTLIST_H
#define FLOC_SHORTLIST_H

#include "../shortlist/floc_byte_maps.h"
#include "../shortlist/floc_byte_net.h"
#include "../shortlist/floc_grid_median.h"
#include "../shortlist/floc_softmax.h"
#include "floc_decide.h"

#define FLOC_MIN_DISTANCE 256u /* added to the lowest, so that an exact match has a finite share */
#define FLOC_MAX_SHARE (1u << 17)

/* The scores of the listed regions: first costs, then weights. */
typedef struct {
    uint32_t regions[FLOC_MAX_SHORTLIST], n_regions;
    uint32_t *net, *map, *fingerprints;
    size_t n_cells, n_fingerprints;
} floc_scores;

/* Bytes of work memory after the packed scan. Regions' keys, scores and points take turns in it. */
static inline size_t floc_scoring_work(const floc_shortlist *step)
{
    const size_t scores = (size_t)step->max_regions * (2 + step->max_tiles) * FLOC_TILE;
    const size_t keys = step->net.regions.biases.count;
    return sizeof(floc_points) + 4 * (scores > keys ? scores : keys);
}

static inline void floc_score_regions(const floc_model *model, const floc_shortlist *step,
                                      const floc_mixture *mixture, const floc_packed_scan *scan,
                                      const floc_quad *hidden, uint32_t sector, floc_scores *scores)
{
    const floc_byte_net *net = &step->net;
    for (uint32_t i = 0; i < scores->n_regions; i++, scores->n_cells += FLOC_TILE) {
        const size_t number = scores->regions[i];
        const floc_region *region = FLOC_AT(floc_region, model, step->regions) + number;
        const size_t tile_words = (size_t)region->rows_per_tile * FLOC_TILE;
        const uint32_t *tile = FLOC_AT(uint32_t, model, step->rows);
        tile += (size_t)region->first_row * FLOC_TILE;

        if (net->cells.biases.count)
            floc_head_costs(model, &net->cells, number, hidden, net->scales.count,
                            scores->net + scores->n_cells);
        floc_find_rows(model, step, (uint32_t)number, scan);
        floc_map_costs(step, mixture, scan, tile + (step->headings > 1 ? sector * tile_words : 0),
                       scores->map + scores->n_cells);

        const uint32_t *totals = FLOC_AT(uint32_t, model, step->fingerprint_totals);
        tile += step->headings * tile_words;
        for (size_t at = 0; at < region->tiles; at++, scores->n_fingerprints += FLOC_TILE)
            floc_fingerprint_costs(scan, tile + at * tile_words,
                                   totals + (region->first_tile + at) * FLOC_TILE,
                                   scores->fingerprints + scores->n_fingerprints);
    }
}

/* Turns costs into weights, with the cells' in `scores->map`. Returns the largest weight. */
static inline uint32_t floc_mix_members(const floc_shortlist *step, const floc_mixture *mixture,
                                        const floc_scores *scores, uint32_t heard, float *evidence)
{
    const size_t cells = scores->n_cells, fingerprints = scores->n_fingerprints;
    const uint32_t *net = scores->map;
    uint32_t net_factor = 0, fingerprint_factor = 0;
    if (step->net.cells.biases.count) {
        const uint32_t least = floc_least(net = scores->net, cells);
        for (size_t at = 0; at < cells; at += FLOC_WIDTH) {
            floc_uvec excess = floc_load_ints(net + at) - (least + step->plausible);
            excess = floc_min_ints(excess, floc_splat_int(step->net.cells.range));
            excess = floc_max_ints(excess, floc_splat_int(0)) * mixture->net_factor >> 12;
            floc_store_ints(scores->map + at, floc_load_ints(scores->map + at) + excess);
        }
        net_factor =
            floc_softmax(scores->net, cells, least, step->net.cells.range, mixture->net_share);
    }
    const uint32_t map_cost = floc_least(scores->map, cells);
    const uint32_t map_factor =
        floc_softmax(scores->map, cells, map_cost, mixture->map_range, mixture->map_share);
    evidence[FLOC_MEAN_COST] = (float)(int32_t)map_cost / (float)(heard + !heard);
    if (fingerprints) {
        const uint32_t least = floc_least(scores->fingerprints, fingerprints);
        const uint32_t distance = least % (2 * FLOC_DISTANCE_ONE) + FLOC_MIN_DISTANCE;
        const uint32_t share = mixture->fingerprint_share * step->usual_distance / distance;
        fingerprint_factor = floc_softmax(scores->fingerprints, fingerprints, least,
                                          distance * step->fingerprint_range >> 8,
                                          share < FLOC_MAX_SHARE ? share : FLOC_MAX_SHARE);
        evidence[FLOC_BEST_COST] = (float)least * (1.0f / FLOC_DISTANCE_ONE);
    }

    floc_uvec least = {0}; /* of the negated weights */
    for (size_t at = 0; at < cells; at += FLOC_WIDTH) {
        const floc_uvec weights =
            floc_load_ints(scores->map + at) * map_factor + floc_load_ints(net + at) * net_factor;
        floc_store_ints(scores->map + at, weights);
        least = floc_min_ints(least, 0 - weights);
    }
    for (size_t at = 0; at < fingerprints; at += FLOC_WIDTH)
        floc_store_ints(scores->fingerprints + at,
                        floc_load_ints(scores->fingerprints + at) * fingerprint_factor);
    const uint32_t largest = 0 - floc_min_lane(least), nearest = 8192 * fingerprint_factor;
    return largest > nearest ? largest : nearest;
}

/* Proposes those of a tile's places that weigh more than `threshold`. Returns the new count of
 * candidates, which is past FLOC_MAX_PROPOSED if they did not fit. */
FLOC_SPECIALISED uint32_t floc_propose_tile(const floc_model *model, floc_span places,
                                            uint32_t first, const uint32_t *weights,
                                            uint32_t threshold, floc_candidate *candidates,
                                            uint32_t count)
{
    uint32_t bits = 0;
    for (size_t lane = 0; lane < FLOC_TILE; lane += FLOC_WIDTH)
        bits |= floc_mask_greater(floc_load_ints(weights + lane), floc_splat_int(threshold)) << lane;
    for (; bits; bits &= bits - 1, count++) {
        const uint32_t lane = floc_lowest_bit(bits);
        const uint32_t index = first + lane < places.count ? first + lane : places.count - 1;
        floc_candidate *candidate = candidates + count % FLOC_MAX_PROPOSED;
        candidate->place = FLOC_AT(floc_place, model, places)[index];
        candidate->weight = (float)(int32_t)weights[lane];
        candidate->class_id = index;
    }
    return count;
}

static inline uint32_t floc_propose_scored(const floc_model *model, const floc_shortlist *step,
                                           const floc_scores *scores, uint32_t threshold,
                                           floc_candidate *candidates)
{
    const uint32_t *weights = scores->fingerprints;
    uint32_t count = 0;
    for (uint32_t i = 0; i < scores->n_regions; i++) {
        const floc_region *region = FLOC_AT(floc_region, model, step->regions) + scores->regions[i];
        count = floc_propose_tile(model, step->cells, scores->regions[i] * FLOC_TILE,
                                  scores->map + i * FLOC_TILE, threshold, candidates, count);
        for (uint32_t tile = 0; tile < region->tiles; tile++, weights += FLOC_TILE)
            count = floc_propose_tile(model, step->fingerprints,
                                      region->first_fingerprint + tile * FLOC_TILE, weights,
                                      threshold, candidates, count);
    }
    return count;
}

/* Sets the coordinates of `place` and the job's spread, if candidates with coordinates have at
 * least half of the weight. Returns the total weight. */
static inline float floc_place_at_median(const floc_shortlist *step, floc_job *job,
                                         floc_points *points, floc_place *place)
{
    const size_t count = job->n_decided;
    const floc_place *origin = place;
    uint32_t heaviest = 0;
    float total = 0.0f, unplaced = 0.0f;
    floc_fill(points, 0, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const floc_candidate *candidate = job->candidates + i;
        const uint32_t weight = floc_float_bits(candidate->weight);
        points->axes[0][i] = floc_float_bits(candidate->place.x);
        points->axes[1][i] = floc_float_bits(candidate->place.y);
        points->axes[2][i] = floc_float_bits(candidate->place.z);
        total += candidate->weight;
        if (points->axes[0][i] << 1 > 0xFF000000u) { /* NaN */
            unplaced += candidate->weight;
            continue;
        }
        points->weights[i] = weight;
        origin = weight > heaviest ? &candidate->place : origin;
        heaviest = weight > heaviest ? weight : heaviest;
    }
    if (unplaced + unplaced > total)
        return total;

    const float from[3] = {origin->x, origin->y, origin->z}, steps_per_metre = 1.0f / step->grid;
    int32_t centre[3];
    for (size_t axis = 0; axis < 3; axis++)
        floc_to_grid(points->axes[axis], count, from[axis], steps_per_metre);
    const uint32_t spread = floc_grid_median(points, count, total - unplaced, step->smoothing, centre);
    place->x = from[0] + (float)centre[0] * step->grid;
    place->y = from[1] + (float)centre[1] * step->grid;
    place->z = from[2] + (float)centre[2] * step->grid;
    job->evidence[FLOC_SPREAD] = (float)spread * step->grid;
    return total;
}

static inline void floc_run_shortlist(const floc_model *model, const floc_shortlist *step,
                                      floc_job *job, void *work)
{
    const floc_packed_scan scan = floc_pack_scan(model, step, job, work);
    const floc_mixture *mixture = FLOC_AT(floc_mixture, model, step->mixtures);
    mixture += scan.heard < step->mixtures.count ? scan.heard : step->mixtures.count - 1;
    floc_points *points = (floc_points *)(void *)((uint8_t *)work + floc_packing_work(step));
    uint32_t *costs = (uint32_t *)(void *)(points + 1);
    const size_t cells = (size_t)step->max_regions * FLOC_TILE;
    floc_scores scores = {{0}, 0, costs, costs + cells, costs + 2 * cells, 0, 0};
    floc_quad hidden[FLOC_MAX_UNITS / FLOC_GROUP];

    floc_hidden_layer(model, &step->net, &scan, job->sector, hidden);
    scores.n_regions = floc_shortlist_regions(model, step, hidden, costs, scores.regions);
    floc_score_regions(model, step, mixture, &scan, hidden, job->sector, &scores);
    const uint32_t largest = floc_mix_members(step, mixture, &scores, scan.heard, job->evidence);

    uint32_t ratio = step->weight_ratio, count;
    do
        count = floc_propose_scored(model, step, &scores, largest / ratio, job->candidates);
    while (count > FLOC_MAX_PROPOSED && (ratio /= 2) > 1);
    job->n_candidates = 0;
    job->n_decided = count < FLOC_MAX_PROPOSED ? count : FLOC_MAX_PROPOSED;
    if (!count)
        return;

    floc_place place = {FLOC_NAN, 0.0f, 0.0f, FLOC_NONE, FLOC_NO_FLOOR, FLOC_NO_BUILDING};
    const float total = floc_place_at_median(step, job, points, &place);
    job->evidence[FLOC_AGREEMENT] = 1.0f;
    floc_vote_on_labels(job, total, &place);
    floc_copy_place(model, &place, job->fix);
}

static inline int floc_check_shortlist(floc_checker *checker, const floc_shortlist *step)
{
    return floc_check_shortlist_records(checker, step)
        && floc_need(&checker->needs.candidates, FLOC_MAX_PROPOSED)
        && floc_need(&checker->needs.work, floc_packing_work(step) + floc_scoring_work(step));
}

#endif
