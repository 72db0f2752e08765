/* The net step: dense layers that output a cost for each class, or coordinates.
 *
 * Each layer reads its input as a sparse list, and adds one row of weights for each entry. So
 * unheard APs and inactive ReLU units take no time. Limit: 16 layers. */
#ifndef FLOC_NET_H
#define FLOC_NET_H

#include "floc_top_k.h"

enum { FLOC_LINEAR, FLOC_RELU, FLOC_SIGMOID };

/* Each output is activation(scale × Σ input × weight + bias). */
typedef struct {
    floc_span weights; /* inputs × outputs: int8 if there are scales, otherwise float */
    floc_span scales;  /* float, for each output; or none */
    floc_span biases;  /* float, for each output, in whole tiles */
    uint32_t inputs, activation;
} floc_dense_layer;

typedef struct {
    floc_top_k top_k; /* with a readout, only its weight is used */
    floc_span layers;
    floc_span readout; /* float: the last layer's weights for x, y and z, then 3 biases */
} floc_net;

#define FLOC_STRIP (FLOC_WIDTH == 1 ? 4 : 8)

/* Computes a strip of `vectors` × FLOC_WIDTH outputs, whose sums stay in registers. */
FLOC_SPECIALISED void floc_apply_strip(const floc_model *model, const floc_dense_layer *layer,
                                       const floc_feature *inputs, uint32_t count, size_t first,
                                       float *outputs, size_t vectors, int is_int8)
{
    const size_t width = layer->biases.count;
    floc_vec sums[FLOC_STRIP];
    for (size_t v = 0; v < vectors; v++)
        sums[v] = floc_splat(0.0f);
    for (uint32_t i = 0; i < count; i++) {
        if (inputs[i].index >= layer->inputs)
            continue;
        const size_t row = inputs[i].index * width + first;
        const int8_t *bytes = FLOC_AT(int8_t, model, layer->weights);
        const float *floats = FLOC_AT(float, model, layer->weights);
        for (size_t v = 0, at = row; v < vectors; v++, at += FLOC_WIDTH) {
            const floc_vec weights = is_int8 ? floc_load_int8(bytes + at) : floc_load(floats + at);
            sums[v] += weights * inputs[i].value;
        }
    }
    for (size_t v = 0, at = first; v < vectors; v++, at += FLOC_WIDTH) {
        if (is_int8)
            sums[v] *= floc_load(FLOC_AT(float, model, layer->scales) + at);
        floc_store(outputs + at, sums[v] + floc_load(FLOC_AT(float, model, layer->biases) + at));
    }
}

/* A layer's outputs, before its activation. */
FLOC_SPECIALISED void floc_sum_layer(const floc_model *model, const floc_dense_layer *layer,
                                     const floc_feature *inputs, uint32_t count, float *outputs,
                                     int is_int8)
{
    const size_t width = layer->biases.count;
    size_t at = 0;
    for (; at + FLOC_STRIP * FLOC_WIDTH <= width; at += FLOC_STRIP * FLOC_WIDTH)
        floc_apply_strip(model, layer, inputs, count, at, outputs, FLOC_STRIP, is_int8);
#if FLOC_WIDTH > 1
    for (; at + 4 * FLOC_WIDTH <= width; at += 4 * FLOC_WIDTH)
        floc_apply_strip(model, layer, inputs, count, at, outputs, 4, is_int8);
    for (; at + 2 * FLOC_WIDTH <= width; at += 2 * FLOC_WIDTH)
        floc_apply_strip(model, layer, inputs, count, at, outputs, 2, is_int8);
    for (; at < width; at += FLOC_WIDTH)
        floc_apply_strip(model, layer, inputs, count, at, outputs, 1, is_int8);
#endif
}

static inline void floc_activate(const floc_dense_layer *layer, float *outputs, size_t count)
{
    for (size_t at = 0; layer->activation == FLOC_RELU && at < count; at += FLOC_WIDTH)
        floc_store(outputs + at, floc_max(floc_load(outputs + at), floc_splat(0.0f)));
    for (size_t at = 0; layer->activation == FLOC_SIGMOID && at < count; at += FLOC_WIDTH)
        floc_store(outputs + at, floc_sigmoid_lanes(floc_load(outputs + at)));
}

static inline uint32_t floc_list_nonzero(const float *outputs, uint32_t width, floc_feature *list)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < width; at++) {
        list[count].index = at;
        list[count].value = outputs[at];
        count += outputs[at] != 0.0f;
    }
    return count;
}

static inline float floc_dot(const float *a, const float *b, size_t count)
{
    float sums[FLOC_TILE];
    for (size_t lane = 0; lane < FLOC_TILE; lane += FLOC_WIDTH) {
        floc_vec sum = floc_splat(0.0f);
        for (size_t at = lane; at < count; at += FLOC_TILE)
            sum += floc_load(a + at) * floc_load(b + at);
        floc_store(sums + lane, sum);
    }
    return floc_sum_tile(sums);
}

static inline void floc_read_out(const floc_model *model, const floc_net *net, floc_job *job,
                                 const float *outputs)
{
    const float *weights = FLOC_AT(float, model, net->readout);
    const size_t width = net->readout.count / 3 - 1;
    floc_place place = {floc_dot(outputs, weights, width) + weights[3 * width],
                        floc_dot(outputs, weights + width, width) + weights[3 * width + 1],
                        floc_dot(outputs, weights + 2 * width, width) + weights[3 * width + 2],
                        FLOC_NONE,
                        FLOC_NO_FLOOR,
                        FLOC_NO_BUILDING};
    floc_propose(model, job, &place, net->top_k.weight, 0);
}

/* Work memory holds a layer's outputs, followed by the sparse input of the next layer. */
static inline size_t floc_list_offset(const floc_dense_layer *layers, uint32_t next)
{
    uint32_t before = layers[next - 1].biases.count, after = layers[next].biases.count;
    return before > after ? before : after;
}

static inline void floc_run_net(const floc_model *model, const floc_net *net, floc_job *job,
                                void *work)
{
    const floc_dense_layer *layers = FLOC_AT(floc_dense_layer, model, net->layers);
    const floc_feature *inputs = job->features;
    uint32_t count = job->n_features;
    float *outputs = (float *)work;
    for (uint32_t i = 0; i < net->layers.count; i++) {
        if (i > 0) {
            floc_feature *list = (floc_feature *)(void *)(outputs + floc_list_offset(layers, i));
            count = floc_list_nonzero(outputs, layers[i].inputs, list);
            inputs = list;
        }
        if (layers[i].scales.count)
            floc_sum_layer(model, layers + i, inputs, count, outputs, 1);
        else
            floc_sum_layer(model, layers + i, inputs, count, outputs, 0);
        floc_activate(layers + i, outputs, layers[i].biases.count);
    }
    if (net->readout.count)
        floc_read_out(model, net, job, outputs);
    else
        floc_run_top_k(model, &net->top_k, job, outputs);
}

static inline int floc_check_layer(floc_checker *checker, const floc_dense_layer *layer)
{
    const uint64_t width = layer->biases.count;
    FLOC_REQUIRE(width > 0 && width % FLOC_TILE == 0 && layer->activation <= FLOC_SIGMOID);
    FLOC_REQUIRE(layer->weights.count == width * layer->inputs);
    FLOC_REQUIRE(layer->scales.count == 0 || layer->scales.count == width);
    return floc_check_span(checker, layer->weights, layer->scales.count ? 1 : 4)
        && floc_check_span(checker, layer->scales, 4) && floc_check_span(checker, layer->biases, 4)
        && floc_need(&checker->needs.work, 4 * width);
}

static inline int floc_check_net(floc_checker *checker, const floc_net *net)
{
    FLOC_REQUIRE(floc_check_span(checker, net->layers, sizeof(floc_dense_layer)));
    FLOC_REQUIRE(net->layers.count >= 1 && net->layers.count <= 16);
    const floc_dense_layer *layers = FLOC_AT(floc_dense_layer, checker->model, net->layers);
    uint64_t width = 0;
    for (uint32_t i = 0; i < net->layers.count; width = layers[i++].biases.count) {
        FLOC_REQUIRE(floc_check_layer(checker, layers + i));
        if (i > 0) {
            const uint64_t inputs = layers[i].inputs, offset = floc_list_offset(layers, i);
            FLOC_REQUIRE(inputs <= width);
            FLOC_REQUIRE(floc_need(&checker->needs.work, 4 * offset + 8 * inputs));
        }
    }
    if (net->readout.count)
        return net->readout.count == 3 * width + 3 && floc_check_span(checker, net->readout, 4)
            && floc_need_candidates(checker, 1);
    return floc_check_top_k(checker, &net->top_k)
        && width == floc_round_up(net->top_k.count, FLOC_TILE)
        && floc_need(&checker->needs.work, floc_top_k_work(&net->top_k, net->top_k.count));
}

#endif
