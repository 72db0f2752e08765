/* Locates a dense batch with a model of small nets, one scan in each vector lane.
 *
 * Such a net needs so little arithmetic that running the steps for each scan costs more than the
 * net. Here the features, the nets and the decisions are one loop. Each lane does the operations
 * of floc_locate in the same order, except that it adds zeros for unheard APs, so the fixes have
 * the same bits.
 *
 * Limits: one rule of plain levels, then one or two float nets of up to 64 units a layer. Each net
 * proposes one candidate and has its own decide step. That is what the method `mlp` makes. */
#ifndef FLOC_SMALL_NETS_H
#define FLOC_SMALL_NETS_H

#include "dense_rows.h"
#include "floc_locate.h"

#if FLOC_WIDTH > 1

#define FLOC_SMALL_UNITS 64 /* also the most APs that are transposed into lanes */
#define FLOC_SMALL_NETS 2

typedef struct {
    const floc_net *record;
    const floc_dense_layer *layers;
    uint32_t outputs; /* of the last layer, without padding */
} floc_small_net;

typedef struct {
    const floc_feature_rule *rule;
    floc_small_net nets[FLOC_SMALL_NETS];
    uint32_t n_nets;
} floc_small_model;

/* A vector for each unit of a layer. */
typedef struct {
    floc_vec units[FLOC_SMALL_UNITS];
} floc_activations;

/* The inputs of a layer, without those that are 0 in every lane. */
typedef struct {
    floc_vec values[FLOC_SMALL_UNITS];
    uint32_t indices[FLOC_SMALL_UNITS], count;
} floc_lane_inputs;

static inline int floc_as_small_net(const floc_model *model, floc_step step, floc_small_net *net)
{
    FLOC_REQUIRE(step.kind == FLOC_NET);
    const floc_net *record = net->record = FLOC_AT(floc_net, model, step);
    net->layers = FLOC_AT(floc_dense_layer, model, record->layers);
    for (uint32_t i = 0; i < record->layers.count; i++)
        FLOC_REQUIRE(!net->layers[i].scales.count
                     && net->layers[i].biases.count <= FLOC_SMALL_UNITS);
    FLOC_REQUIRE(net->layers[0].inputs == model->ap_keys.count);
    if (!record->readout.count) {
        net->outputs = record->top_k.count;
        return record->top_k.k == 1 && record->top_k.places.count && !record->top_k.class_ids.count;
    }
    const uint32_t width = record->readout.count / 3 - 1;
    const float *weights = FLOC_AT(float, model, record->readout);
    net->outputs = 1;
    for (uint32_t axis = 0; axis < 3; axis++)
        for (uint32_t unit = net->outputs; unit < width; unit++)
            net->outputs = weights[axis * width + unit] != 0.0f ? unit + 1 : net->outputs;
    return 1;
}

static inline int floc_as_small_model(const floc_model *model, floc_small_model *small)
{
    const floc_step *steps = FLOC_AT(floc_step, model, model->steps);
    small->n_nets = model->steps.count / 2;
    FLOC_REQUIRE(model->steps.count % 2 && small->n_nets >= 1 && small->n_nets <= FLOC_SMALL_NETS);
    FLOC_REQUIRE(steps[0].kind == FLOC_FEATURES);
    const floc_span rules = FLOC_AT(floc_features, model, steps[0])->rules;
    const floc_feature_rule *rule = small->rule = FLOC_AT(floc_feature_rule, model, rules);
    FLOC_REQUIRE(rules.count == 1 && rule->kind == FLOC_LEVELS && rule->first == 0);
    FLOC_REQUIRE(rule->offset_compensation == 0.0f && rule->normalisation_exponent == 0.0f);
    for (uint32_t i = 0; i < small->n_nets; i++)
        FLOC_REQUIRE(floc_as_small_net(model, steps[2 * i + 1], small->nets + i)
                     && steps[2 * i + 2].kind == FLOC_DECIDE);
    return 1;
}

/* Computes `count` units from `first` on, whose sums stay in registers. */
FLOC_SPECIALISED void floc_strip_in_lanes(const floc_model *model, const floc_dense_layer *layer,
                                          const floc_lane_inputs *in, floc_activations *out,
                                          size_t first, size_t count)
{
    const float *weights = FLOC_AT(float, model, layer->weights) + first;
    floc_vec sums[FLOC_STRIP];
    for (size_t i = 0; i < count; i++)
        sums[i] = floc_splat(0.0f);
    for (size_t input = 0; input < in->count; input++) {
        const float *row = weights + in->indices[input] * layer->biases.count;
        for (size_t i = 0; i < count; i++)
            sums[i] += in->values[input] * row[i];
    }
    for (size_t i = 0; i < count; i++)
        out->units[first + i] = sums[i] + FLOC_AT(float, model, layer->biases)[first + i];
}

static inline uint32_t floc_units_of(const floc_small_net *net, uint32_t layer)
{
    return layer + 1 < net->record->layers.count ? net->layers[layer + 1].inputs : net->outputs;
}

/* A layer's sums, before its activation. */
static inline void floc_layer_in_lanes(const floc_model *model, const floc_small_net *net,
                                       uint32_t layer, const floc_lane_inputs *in,
                                       floc_activations *out)
{
    const size_t units = floc_units_of(net, layer);
    size_t first = 0;
    for (; first + FLOC_STRIP <= units; first += FLOC_STRIP)
        floc_strip_in_lanes(model, net->layers + layer, in, out, first, FLOC_STRIP);
    for (; first < units; first += 4) /* a layer is padded to whole tiles */
        floc_strip_in_lanes(model, net->layers + layer, in, out, first, 4);
}

/* The first layers' sums for a few APs. Returns 0 if a level is impossible. */
static inline int floc_start_narrow(const floc_model *model, const floc_small_model *small,
                                    const float *levels, floc_activations *sums, floc_uvec *matched)
{
    const size_t aps = model->ap_keys.count;
    const floc_span markers = floc_markers(model);
    const floc_feature_rule rule = *small->rule;
    floc_activations columns;
    floc_lane_inputs features;
    uint32_t count = 0;
    floc_uvec n_heard = {0};
    floc_vec weakest = floc_splat(0.0f), strongest = weakest;
    for (size_t ap = 0; ap < aps; ap += FLOC_WIDTH)
        floc_transpose(levels + ap, aps, columns.units + ap);
    for (size_t ap = 0; ap < aps; ap++) {
        floc_vec level = columns.units[ap];
        floc_uvec heard = (floc_uvec)((level < FLOC_UNHEARD) | (level > FLOC_UNHEARD));
        for (uint32_t i = 0; i < markers.count; i++)
            heard &= (floc_uvec)(level != FLOC_AT(float, model, markers)[i]);
        n_heard -= heard;
        level = (floc_vec)(heard & (floc_uvec)level);
        weakest = floc_min(weakest, level), strongest = floc_max(strongest, level);
        features.values[count] = (floc_vec)(heard & (floc_uvec)floc_transform_lanes(&rule, level));
        features.indices[count] = (uint32_t)ap;
        count += floc_mask_le(columns.units[ap], floc_splat(FLOC_STRONGEST_DBM)) != 0;
    }
    features.count = count;
    for (uint32_t i = 0; i < small->n_nets; i++)
        floc_layer_in_lanes(model, small->nets + i, 0, &features, sums + i);
    *matched = n_heard;
    return (floc_mask_le(floc_splat(FLOC_WEAKEST_DBM), weakest)
            & floc_mask_le(strongest, floc_splat(FLOC_STRONGEST_DBM)))
        == (1u << FLOC_WIDTH) - 1;
}

static inline int floc_all_usable(const floc_model *model, const floc_reading *readings,
                                  size_t count)
{
    const floc_span markers = floc_markers(model);
    int usable = 1;
    for (size_t i = 0; i < count; i++)
        usable &= floc_is_dbm(readings[i].level);
    for (uint32_t marker = 0; marker < markers.count; marker++)
        for (size_t i = 0; i < count; i++)
            usable &= readings[i].level != FLOC_AT(float, model, markers)[marker];
    return usable;
}

/* The same for many APs. A scan hears few of them, so each row's sums come from its sparse list. */
static inline int floc_start_wide(const floc_model *model, const floc_small_model *small,
                                  const float *levels, floc_activations *sums, floc_uvec *matched,
                                  floc_reading *readings)
{
    uint32_t starts[FLOC_WIDTH + 1] = {0};
    floc_list_rows(levels, model->ap_keys.count, readings, starts);
    for (size_t row = 0; row < FLOC_WIDTH; row++)
        (*matched)[row] = starts[row + 1] - starts[row];
    FLOC_REQUIRE(floc_all_usable(model, readings, starts[FLOC_WIDTH]));
    floc_feature *features = (floc_feature *)(void *)readings;
    floc_job all_rows = {.heard = features, .features = features, .n_heard = starts[FLOC_WIDTH]};
    floc_transform_levels(&all_rows, *small->rule);
    for (uint32_t i = 0; i < small->n_nets; i++) {
        float by_row[FLOC_WIDTH][FLOC_SMALL_UNITS];
        for (size_t row = 0; row < FLOC_WIDTH; row++)
            floc_sum_layer(model, small->nets[i].layers, features + starts[row], (*matched)[row],
                           by_row[row], 0);
        for (size_t unit = 0; unit < floc_units_of(small->nets + i, 0); unit += FLOC_WIDTH)
            floc_transpose(by_row[0] + unit, FLOC_SMALL_UNITS, sums[i].units + unit);
    }
    return 1;
}

/* One coordinate, summed in the order of floc_dot. */
static inline floc_vec floc_read_out_lanes(const floc_model *model, const floc_small_net *net,
                                           const floc_activations *hidden, size_t axis)
{
    const float *readout = FLOC_AT(float, model, net->record->readout);
    const size_t width = net->record->readout.count / 3 - 1;
    floc_vec tile[FLOC_TILE], sums[4];
    for (size_t i = 0; i < FLOC_TILE; i++)
        tile[i] = floc_splat(0.0f);
    for (size_t first = 0; first < net->outputs; first += FLOC_TILE)
        for (size_t i = 0; i < FLOC_TILE; i++)
            if (first + i < net->outputs)
                tile[i] += hidden->units[first + i] * readout[axis * width + first + i];
    for (size_t i = 0; i < 4; i++)
        sums[i] = (tile[i] + tile[i + 8]) + (tile[i + 4] + tile[i + 12]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]) + readout[3 * width + axis];
}

/* The class of lowest cost, or the first of them in a tie. */
static inline floc_uvec floc_best_class_lanes(const floc_activations *costs, uint32_t classes)
{
    floc_uvec best = {0};
    floc_vec least = costs->units[0];
    for (uint32_t class_id = 1; class_id < classes; class_id++) {
        const floc_uvec leads = (floc_uvec)(costs->units[class_id] < least);
        best = (leads & class_id) | (~leads & best);
        least = floc_min(costs->units[class_id], least);
    }
    return best;
}

/* Runs a net from its first layer's sums on, and copies each row's candidate into its fix. */
static inline void floc_finish_net(const floc_model *model, const floc_small_net *net,
                                   floc_activations *values, floc_fix *restrict fixes)
{
    for (uint32_t layer = 0; layer < net->record->layers.count; layer++) {
        if (layer > 0) {
            floc_lane_inputs inputs;
            inputs.count = net->layers[layer].inputs;
            for (uint32_t i = 0; i < inputs.count; i++)
                inputs.values[i] = values->units[i], inputs.indices[i] = i;
            floc_layer_in_lanes(model, net, layer, &inputs, values);
        }
        floc_activate(net->layers + layer, (float *)values, floc_units_of(net, layer) * FLOC_WIDTH);
    }
    if (net->record->readout.count) {
        floc_vec axes[3];
        for (size_t axis = 0; axis < 3; axis++)
            axes[axis] = floc_read_out_lanes(model, net, values, axis);
        for (size_t row = 0; row < FLOC_WIDTH; row++) {
            const floc_place place = {axes[0][row], axes[1][row],  axes[2][row],
                                      FLOC_NONE,    FLOC_NO_FLOOR, FLOC_NO_BUILDING};
            floc_copy_place(model, &place, fixes + row);
        }
    } else {
        const floc_place *places = FLOC_AT(floc_place, model, net->record->top_k.places);
        const floc_uvec best = floc_best_class_lanes(values, net->outputs);
        for (size_t row = 0; row < FLOC_WIDTH; row++)
            floc_copy_place(model, places + best[row], fixes + row);
    }
}

#endif

/* Locates the first rows of `levels`, without headings, and returns how many. That is 0 for any
 * other kind of model. It stops before an unusual level or the last few rows, which the caller
 * gives to floc_locate. `readings` must have room for FLOC_TILE + 1 rows. */
static inline size_t floc_locate_small_nets(const floc_model *model, const float *levels,
                                            size_t rows, floc_fix *fixes, floc_reading *readings)
{
    size_t done = 0;
#if FLOC_WIDTH > 1
    const size_t aps = model->ap_keys.count;
    const size_t cells_read = (FLOC_WIDTH - 1) * aps + floc_round_up(aps, FLOC_WIDTH);
    floc_small_model small;
    FLOC_REQUIRE(aps && floc_as_small_model(model, &small));
    for (; cells_read <= (rows - done) * aps; done += FLOC_WIDTH, fixes += FLOC_WIDTH) {
        floc_activations sums[FLOC_SMALL_NETS];
        floc_uvec matched = {0};
        const float *first = levels + done * aps;
        if (!(aps <= FLOC_SMALL_UNITS
                  ? floc_start_narrow(model, &small, first, sums, &matched)
                  : floc_start_wide(model, &small, first, sums, &matched, readings)))
            break;
        for (size_t row = 0; row < FLOC_WIDTH; row++) {
            fixes[row] = floc_empty_fix();
            fixes[row].known = 1, fixes[row].matched_aps = matched[row];
        }
        for (uint32_t i = 0; i < small.n_nets; i++)
            floc_finish_net(model, small.nets + i, sums + i, fixes);
        const floc_vec n_heard = __builtin_convertvector(matched, floc_vec);
        for (uint32_t empty = floc_mask_le(n_heard, floc_splat(0.0f)); empty; empty &= empty - 1)
            fixes[floc_lowest_bit(empty)] = floc_empty_fix();
    }
#else
    (void)model, (void)levels, (void)rows, (void)fixes, (void)readings;
#endif
    return done;
}

#endif
