/* The shortlist step: locates a window with integer arithmetic, and decides the fix.
 *
 * A net lists a few regions. Three members then score only those: the net again, a map of mean
 * levels, and the nearest fingerprints. Each shares its weight among its best places, and the fix
 * is the weighted median of them all. The time hardly depends on the size of the site. */
#ifndef FLOC_SHORTLIST_H
#define FLOC_SHORTLIST_H

#include "../shortlist/floc_byte_net.h"
#include "../shortlist/floc_grid_median.h"
#include "../shortlist/floc_mixture.h"
#include "floc_decide.h"

/* The most tiles of cells and fingerprints that one window can score. */
static inline size_t floc_most_tiles(const floc_shortlist *step)
{
    return (size_t)step->max_regions * (1 + step->max_tiles);
}

/* Bytes of work memory for the scores. The regions' keys use it before them. */
static inline size_t floc_scores_work(const floc_shortlist *step)
{
    const size_t scores = step->max_regions * FLOC_TILE + floc_most_tiles(step) * (FLOC_TILE + 2);
    const size_t keys = step->net.regions.biases.count;
    return sizeof(uint32_t) * (scores > keys ? scores : keys);
}

FLOC_TINY floc_span floc_places_from(floc_span places, size_t first)
{
    const floc_span rest = {(uint32_t)(places.offset + first * sizeof(floc_place)),
                            (uint32_t)(places.count - first)};
    return rest;
}

static inline floc_scores floc_score_regions(const floc_model *model, const floc_shortlist *step,
                                             const floc_packed_scan *scan, const uint32_t *hidden,
                                             const uint32_t *listed, size_t count, uint32_t *work)
{
    const floc_byte_net *net = &step->net;
    const size_t cells = count * FLOC_TILE;
    floc_span *places = (floc_span *)(void *)(work + cells + floc_most_tiles(step) * FLOC_TILE);
    floc_scores scores = {work, work + cells, work + 2 * cells, places, cells, 0};
    floc_span *next_places = places + count;

    for (size_t i = 0; i < count; i++) {
        const floc_region *region = FLOC_AT(floc_region, model, step->regions) + listed[i];
        const size_t tile_words = (size_t)region->rows_per_tile * FLOC_TILE;
        const uint32_t *tiles = FLOC_AT(uint32_t, model, step->rows);
        tiles += (size_t)region->first_row * FLOC_TILE;

        if (net->cells.biases.count)
            floc_head_costs(model, &net->cells, listed[i], hidden, net->scales.count,
                            scores.net + i * FLOC_TILE);
        floc_find_rows(model, step, listed[i], scan);
        floc_map_costs(step, scan, tiles + (step->headings > 1 ? scan->sector * tile_words : 0),
                       scores.map + i * FLOC_TILE);
        places[i] = floc_places_from(step->cells, listed[i] * FLOC_TILE);
        for (size_t lane = places[i].count; lane < FLOC_TILE; lane++)
            scores.map[i * FLOC_TILE + lane] = FLOC_PADDING;

        const uint32_t *totals = FLOC_AT(uint32_t, model, step->fingerprint_totals);
        for (size_t tile = 0; tile < region->tiles; tile++, scores.n_fingerprints += FLOC_TILE) {
            floc_fingerprint_costs(scan, tiles + (step->headings + tile) * tile_words,
                                   totals + (region->first_tile + tile) * FLOC_TILE,
                                   scores.fingerprints + scores.n_fingerprints);
            *next_places++ =
                floc_places_from(step->fingerprints, region->first_fingerprint + tile * FLOC_TILE);
        }
    }
    return scores;
}

/* Lists the cells and fingerprints that weigh more than `threshold`, until the list is full. */
static inline size_t floc_list_heavy(const floc_scores *scores, uint32_t threshold, uint32_t *list)
{
    const size_t lanes = scores->n_cells + scores->n_fingerprints;
    size_t count = 0;
    for (size_t at = 0; at < lanes && count <= FLOC_MAX_PROPOSED; at += FLOC_WIDTH) {
        const floc_uvec weights = floc_load_ints(scores->map + at);
        const uint32_t bits = floc_mask_greater(weights, floc_splat_int(threshold));
        count = floc_list_lanes(list, count, bits, (uint32_t)at);
    }
    return count;
}

/* Makes the heaviest cells and fingerprints the job's candidates. Returns their total weight. */
static inline float floc_propose_heavy(const floc_model *model, const floc_shortlist *step,
                                       const floc_scores *scores, uint32_t largest, floc_job *job)
{
    uint32_t list[FLOC_MAX_PROPOSED + FLOC_TILE], ratio = step->weight_ratio, total = 0;
    size_t count;
    do
        count = floc_list_heavy(scores, largest / ratio, list);
    while (count > FLOC_MAX_PROPOSED && (ratio /= 2) > 1);
    count = count < FLOC_MAX_PROPOSED ? count : FLOC_MAX_PROPOSED;

    floc_candidate *candidates = job->candidates;
    for (size_t i = 0; i < count; i++) {
        const floc_span tile = scores->places[list[i] / FLOC_TILE];
        const uint32_t lane = list[i] % FLOC_TILE;
        const uint32_t weight = scores->map[list[i]] / FLOC_MAX_PROPOSED + 1; /* the total fits */
        candidates[i].place = FLOC_AT(floc_place, model, tile)[lane < tile.count ? lane : 0];
        candidates[i].weight = (float)(int32_t)weight;
        candidates[i].class_id = list[i];
        total += weight;
    }
    job->n_candidates = 0, job->n_decided = (uint32_t)count;
    return (float)total;
}

static inline void floc_run_shortlist(const floc_model *model, const floc_shortlist *step,
                                      floc_job *job, void *work)
{
    floc_points *points = (floc_points *)work;
    uint32_t *packing = (uint32_t *)(void *)(points + 1);
    uint32_t *scoring = packing + floc_packing_work(step) / sizeof *packing;
    uint32_t hidden[FLOC_MAX_UNITS / FLOC_GROUP], listed[FLOC_MAX_SHORTLIST];

    const floc_packed_scan scan = floc_pack_scan(model, step, job, packing);
    floc_hidden_layer(model, &step->net, &scan, hidden);
    const size_t regions = floc_shortlist_regions(model, step, hidden, scoring, listed);
    const floc_scores scores =
        floc_score_regions(model, step, &scan, hidden, listed, regions, scoring);
    const uint32_t cell = floc_weigh_cells(step, &scores, scan.heard);
    const uint32_t fingerprint = floc_weigh_fingerprints(step, &scores);
    const float total =
        floc_propose_heavy(model, step, &scores, cell > fingerprint ? cell : fingerprint, job);
    if (!job->n_decided)
        return;

    floc_place place = {FLOC_NAN, 0.0f, 0.0f, FLOC_NONE, FLOC_NO_FLOOR, FLOC_NO_BUILDING};
    floc_place_at_median(job, total, step->grid, points, &place);
    job->evidence[FLOC_AGREEMENT] = 1.0f;
    if (model->fields & FLOC_LABEL_FIELDS)
        floc_vote_on_labels(job, total, &place);
    floc_copy_place(model, &place, job->fix);
}

static inline int floc_check_shortlist(floc_checker *checker, const floc_shortlist *step)
{
    return floc_check_shortlist_record(checker, step)
        && floc_need(&checker->needs.candidates, FLOC_MAX_PROPOSED)
        && floc_need(&checker->needs.work,
                     sizeof(floc_points) + floc_packing_work(step) + floc_scores_work(step));
}

#endif
