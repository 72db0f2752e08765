/* The records of the shortlist step, and their validation.
 *
 * A site is cut into cells, and 16 neighbouring cells make a region. APs are packed four to a
 * group. A row is 64 bytes: one group's four values for each of 16 cells, fingerprints or units. */
#ifndef FLOC_SHORTLIST_RECORD_H
#define FLOC_SHORTLIST_RECORD_H

#include "../core/floc_integers.h"
#include "../core/floc_job.h"

#define FLOC_GROUP 4
#define FLOC_ROW_BYTES (FLOC_GROUP * FLOC_TILE)
#define FLOC_MAX_UNITS 128
#define FLOC_MAX_REGIONS 4096
#define FLOC_MAX_SHORTLIST 8
#define FLOC_MAX_PROPOSED 64
#define FLOC_NO_SLOT 0xFFFFu
#define FLOC_PADDING (1u << 28) /* the cost or total of a lane that only fills up its tile */

/* A linear layer on the hidden units. It gives a cost for each region, or for each cell. */
typedef struct {
    floc_span weights; /* int8 rows: for each tile of outputs, one for each group of four units */
    floc_span biases;  /* int32, in whole tiles */
    uint32_t range;    /* an output that costs this much more than the best is ruled out */
} floc_head;

typedef struct {
    floc_span weights; /* int8 rows: for each group of APs, one for each tile of units */
    floc_span biases;  /* int32: the units' biases, once or for each heading sector */
    floc_span scales;  /* uint32, 16.16 fixed point: brings each unit into 0 to 127 */
    floc_head regions;
    floc_head cells; /* may be empty */
} floc_byte_net;

/* A region's tiles of rows follow each other: the mean map for each heading, then fingerprints. */
typedef struct {
    uint32_t first_row, rows_per_tile;
    uint32_t first_tile, tiles; /* of fingerprints */
    uint32_t first_fingerprint;
} floc_region;

typedef struct {
    floc_span slots; /* uint16 for each AP: its position in the groups, or FLOC_NO_SLOT */
    floc_byte_net net;
    floc_span regions;
    floc_span row_numbers; /* uint8 for each region and group: its row in the region's tiles */
    floc_span rows;        /* uint8 */
    floc_span cells, fingerprints; /* floc_place */
    floc_span fingerprint_totals;  /* int32, in whole tiles: the sum of each one's bytes */
    uint32_t groups, headings, max_regions, max_tiles;

    /* The mean map. Its costs are in dB². */
    float floor_dbm;        /* a whole number; the map's bytes are dB above it */
    float map_range;        /* as a head's, for a scan of one AP */
    uint32_t map_widening;  /* 20.12 fixed point: the range's growth with the lowest cost per AP */
    uint32_t offset_cost;   /* of explaining a scan by an offset */
    uint32_t plausible;     /* in the net, a cell may cost this much more than the best for free */
    uint32_t prior;         /* 8.24 fixed point: map ranges for each further step of that cost */

    /* A member's share is its total weight. The mean map's is FLOC_SHARE_ONE. */
    uint32_t net_share;
    uint32_t fingerprint_share; /* times the lowest distance */
    uint32_t fingerprint_range; /* 24.8 fixed point, in multiples of the lowest distance */
    uint32_t weight_ratio;      /* a candidate needs more than the largest weight divided by this */
    float grid;                 /* the median's resolution in metres, a power of two */
} floc_shortlist;

static inline int floc_check_head(floc_checker *checker, const floc_head *head, uint32_t outputs,
                                  uint32_t units)
{
    FLOC_REQUIRE(head->biases.count == floc_round_up(outputs, FLOC_TILE) && head->range > 0);
    FLOC_REQUIRE(head->weights.count == (uint64_t)head->biases.count * units);
    return floc_check_span(checker, head->biases, 4) && floc_check_span(checker, head->weights, 1);
}

static inline int floc_check_byte_net(floc_checker *checker, const floc_shortlist *step)
{
    const floc_byte_net *net = &step->net;
    const uint32_t units = net->scales.count;
    FLOC_REQUIRE(units > 0 && units <= FLOC_MAX_UNITS && units % FLOC_TILE == 0);
    FLOC_REQUIRE(net->weights.count == step->groups * FLOC_GROUP * units);
    FLOC_REQUIRE(net->biases.count == units || net->biases.count == units * (FLOC_SECTORS + 1));
    return floc_check_span(checker, net->weights, 1) && floc_check_span(checker, net->biases, 4)
        && floc_check_span(checker, net->scales, 4)
        && floc_check_head(checker, &net->regions, step->regions.count, units)
        && floc_check_head(checker, &net->cells, net->cells.biases.count ? step->cells.count : 0,
                           units);
}

static inline int floc_check_regions(floc_checker *checker, const floc_shortlist *step)
{
    const floc_region *regions = FLOC_AT(floc_region, checker->model, step->regions);
    const uint8_t *numbers = FLOC_AT(uint8_t, checker->model, step->row_numbers);
    FLOC_REQUIRE(step->row_numbers.count == step->regions.count * step->groups);
    FLOC_REQUIRE(floc_check_span(checker, step->regions, sizeof *regions));
    FLOC_REQUIRE(floc_check_span(checker, step->row_numbers, 1));
    for (const floc_region *region = regions; region < regions + step->regions.count; region++) {
        FLOC_REQUIRE(region->tiles <= step->max_tiles && region->rows_per_tile <= 256);
        FLOC_REQUIRE((uint64_t)region->first_fingerprint + region->tiles * FLOC_TILE
                     < (uint64_t)step->fingerprints.count + FLOC_TILE);
        FLOC_REQUIRE((uint64_t)region->first_tile + region->tiles
                     <= step->fingerprint_totals.count / FLOC_TILE);
        FLOC_REQUIRE((uint64_t)region->first_row
                         + region->rows_per_tile * (step->headings + region->tiles)
                     <= step->rows.count / FLOC_ROW_BYTES);
        for (uint32_t group = 0; group < step->groups; group++)
            FLOC_REQUIRE(*numbers++ < region->rows_per_tile);
    }
    return 1;
}

static inline int floc_check_shortlist_record(floc_checker *checker, const floc_shortlist *step)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(step->groups > 0 && step->groups <= 0xFFFF / FLOC_GROUP);
    FLOC_REQUIRE(step->regions.count > 0 && step->regions.count <= FLOC_MAX_REGIONS);
    FLOC_REQUIRE(step->max_regions > 0 && step->max_regions <= FLOC_MAX_SHORTLIST);
    FLOC_REQUIRE(step->max_tiles <= 4096 && step->weight_ratio > 1);
    FLOC_REQUIRE(step->headings == 1 || step->headings == FLOC_SECTORS + 1);
    FLOC_REQUIRE(floc_check_places(checker, step->cells));
    FLOC_REQUIRE(floc_round_up(step->cells.count, FLOC_TILE) == step->regions.count * FLOC_TILE);
    FLOC_REQUIRE(step->slots.count == checker->aps);
    FLOC_REQUIRE(floc_check_span(checker, step->slots, 2));
    for (uint32_t ap = 0; ap < step->slots.count; ap++) {
        const uint32_t slot = FLOC_AT(uint16_t, model, step->slots)[ap];
        FLOC_REQUIRE(slot < step->groups * FLOC_GROUP || slot == FLOC_NO_SLOT);
    }
    return floc_check_span(checker, step->rows, 1)
        && floc_check_span(checker, step->fingerprint_totals, 4)
        && floc_check_places(checker, step->fingerprints) && floc_check_byte_net(checker, step)
        && floc_check_regions(checker, step);
}

#endif
