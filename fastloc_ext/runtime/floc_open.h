/* Validates an image. After that, no input can make the runtime read or write out of bounds, or
 * loop for ever. */
#ifndef FLOC_OPEN_H
#define FLOC_OPEN_H

#include "core/floc_aps.h"
#include "steps/floc_steps.h"

#define FLOC_CHECKSUM_START offsetof(floc_model, needs)

/* Adler-32, as in zlib. */
static inline uint32_t floc_checksum(const uint8_t *bytes, size_t size)
{
    uint32_t low = 1, high = 0;
    while (size) {
        uint32_t run = size < 4096 ? (uint32_t)size : 4096, sum = 0, weighted = 0;
        for (uint32_t i = 0; i < run; i++) {
            sum += bytes[i];
            weighted += (uint32_t)(uint16_t)(run - i) * bytes[i];
        }
        high = (high + low * run + weighted) % 65521;
        low = (low + sum) % 65521;
        bytes += run, size -= run;
    }
    return high << 16 | low;
}

static inline int floc_check_labels(floc_checker *checker)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_span(checker, model->labels, sizeof(floc_label_entry)));
    FLOC_REQUIRE(floc_check_span(checker, model->text, 1));
    for (uint32_t i = 0; i < model->labels.count; i++)
        FLOC_REQUIRE(FLOC_AT(floc_label_entry, model, model->labels)[i].start < model->text.count);
    return !model->text.count || !FLOC_AT(char, model, model->text)[model->text.count - 1];
}

/* The APs that the steps read keep their order, and are numbered from 0. */
static inline int floc_check_inputs(floc_checker *checker)
{
    const floc_span inputs = floc_inputs(checker->model);
    const uint32_t aps = checker->model->ap_keys.count;
    FLOC_REQUIRE(floc_check_span(checker, inputs, 4) && (!inputs.count || inputs.count == aps));
    checker->aps = aps - inputs.count;
    for (uint32_t ap = 0; ap < inputs.count; ap++) {
        const uint32_t input = FLOC_AT(uint32_t, checker->model, inputs)[ap];
        FLOC_REQUIRE(input == FLOC_NONE || input == checker->aps++);
    }
    return 1;
}

/* Validates everything after the header, and computes the scratch memory that the steps need. */
static inline floc_status floc_check_body(const floc_model *model, floc_needs *needs)
{
    floc_checker checker = {model, 256 * (uint64_t)model->size, 0, 0, {0, 0, 0, 0, 0}, 0};
    floc_status status = FLOC_DAMAGED;
    if (floc_check_aps(&checker) && floc_check_inputs(&checker) && floc_check_labels(&checker)
        && floc_check_places(&checker, model->places) && floc_check_span(&checker, model->note, 1)
        && floc_check_span(&checker, model->ap_names, 1)
        && floc_check_span(&checker, model->ap_profile, 4)
        && (model->version < 2 || floc_check_span(&checker, model->area_map, 5))
        && floc_check_span(&checker, floc_markers(model), 4)
        && floc_markers(model).count <= FLOC_MAX_MARKERS
        && floc_check_span(&checker, model->steps, sizeof(floc_step)))
        status = FLOC_OK;
    for (uint32_t i = 0; status == FLOC_OK && i < model->steps.count; i++)
        status = floc_check_step(&checker, FLOC_AT(floc_step, model, model->steps)[i]);
    *needs = checker.needs;
    return status;
}

/* Sets `*opened` to the same address, which must stay readable and unchanged while in use. */
static inline floc_status floc_open(const void *bytes, size_t size, const floc_model **opened)
{
    const floc_model *model = (const floc_model *)bytes;
    const uint8_t *checked = (const uint8_t *)bytes;
    floc_needs needs;
    *opened = NULL;
    if ((uintptr_t)bytes % 8)
        return FLOC_MISALIGNED;
    if (size < 8 || ((const uint32_t *)bytes)[0] != FLOC_MAGIC)
        return FLOC_NOT_A_MODEL;
    if (((const uint32_t *)bytes)[1] > FLOC_VERSION)
        return FLOC_NEWER_FORMAT;
    if (size < sizeof *model || size != model->size || !model->version)
        return FLOC_DAMAGED;
    if (model->checksum != floc_checksum(checked + FLOC_CHECKSUM_START, size - FLOC_CHECKSUM_START))
        return FLOC_DAMAGED;
    floc_status status = floc_check_body(model, &needs);
    if (status != FLOC_OK)
        return status;
    for (size_t at = 0; at < sizeof needs; at++)
        if (((const uint8_t *)&needs)[at] != checked[FLOC_CHECKSUM_START + at])
            return FLOC_DAMAGED;
    *opened = model;
    return FLOC_OK;
}

#endif
