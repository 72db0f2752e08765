/* libFuzzer's way into the runtime. The input is an image. Its size, needs and checksum are
 * recomputed, so that mutations reach the validator. Whatever passes is run, also through
 * libfastloc's calls, and with a tracker whose stored state is damaged at random. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fastloc.c"
#include "floc_predict.h"

enum { MOST_BYTES = 8 << 20, MOST_WINDOWS = 70, MOST_READINGS = 24, PAGE = 1 << 16 };
enum { IMAGE, SCRATCH, CELLS, OUT, BUFFERS };

/* Exactly `size` bytes, which replace the buffer's last ones. */
static void *take(int buffer, size_t size)
{
    static uint8_t *memory[BUFFERS];
#if FLOC_WIDTH >= 8 /* AddressSanitizer does not see gathers, but an unreadable page does */
    if (!memory[buffer]) {
        memory[buffer] = mmap(NULL, MOST_BYTES + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
        mprotect(memory[buffer], MOST_BYTES, PROT_READ | PROT_WRITE);
    }
    return memory[buffer] + MOST_BYTES - floc_round_up(size, 8);
#else
    free(memory[buffer]);
    return memory[buffer] = malloc(size);
#endif
}

static uint32_t below(uint32_t end, uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * end >> 32);
}

static float any_level(uint64_t *state)
{
    const float edges[] = {FLOC_NAN, FLOC_WEAKEST_DBM, FLOC_STRONGEST_DBM, -0.0f, 1e-42f};
    return below(16, state) ? -0.25f * (float)below(420, state) : edges[below(5, state)];
}

static void damage(fastloc_tracker *tracker, uint64_t *state)
{
    /* As floats or halves of doubles: 0, a subnormal, -0, infinities, NaN and the largest values. */
    const uint32_t edges[] = {0, 1, 1u << 31, 0x7F800000, 0xFF800000, 0x7FF00000, ~0u, 0x7F7FFFFF};
    for (uint32_t words = below(1u << below(7, state), state); words--;) {
        const uint32_t word = below(2, state) ? edges[below(8, state)] : below(~0u, state);
        memcpy(tracker->bytes + 4 * below(sizeof *tracker / 4, state), &word, 4);
    }
}

/* Tracks the windows that floc_locate has just left in `scratch`, over and over. */
static void track(const floc_model *model, void *scratch, uint32_t count, uint64_t *state)
{
    const double edges[] = {FLOC_NAN, FLOC_INFINITY, -FLOC_INFINITY, 1e308, -1e308, 0, 1e-320};
    fastloc_tracker stored = {{0}};
    floc_tracker *tracker = (floc_tracker *)&stored;
    for (uint32_t at = 0; at < 24; at++) {
        const floc_job *job = floc_jobs(scratch) + below(count, state);
        const floc_fix single = *job->fix;
        fastloc_fix named;
        if (floc_check_tracker(tracker) != FLOC_OK)
            assert(fastloc_start_tracker(&stored, 1e-30f, 1e30f) == FLOC_OK);
        floc_track(tracker, model, job, below(8, state) ? 2.0 * at : edges[below(7, state)]);
        floc_name_labels(model, job->fix, &named);
        assert(!named.zone || strlen(named.zone) < model->size);
        *job->fix = single;
        if (at % 4 == 3)
            damage(&stored, state);
    }
}

static void call_library(const floc_model *model, uint64_t *state)
{
    fastloc_reading readings[MOST_READINGS];
    fastloc_window windows[3];
    fastloc_fix fixes[3];
    fastloc_tracker tracker = {{0}};
    const char *ap = NULL;
    size_t length;
    const char *note = fastloc_note(model, &length);
    assert(note + length <= (const char *)model + model->size);
    for (uint32_t at = 0; at < MOST_READINGS; at++) {
        ap = fastloc_next_ap(model, ap);
        readings[at].ap = ap ? fastloc_ap(ap) : 0, readings[at].level = any_level(state);
    }
    for (uint32_t at = 0; at < 3; at++)
        windows[at] = (fastloc_window){readings, below(MOST_READINGS + 1, state), at, FLOC_NAN};
    const size_t most = 4 * fastloc_scratch_size(model, MOST_READINGS);
    if (most > MOST_BYTES)
        return;
    const size_t size = below((uint32_t)most, state); /* often too little */
    void *scratch = take(SCRATCH, size);
    fastloc_locate_many(model, windows, 3, scratch, size, fixes);
    fastloc_track(model, &tracker, windows, 0, scratch, size, fixes);
}

static void locate(const floc_model *model, uint32_t count, uint64_t *state)
{
    floc_reading readings[MOST_WINDOWS][MOST_READINGS];
    floc_window windows[MOST_WINDOWS];
    uint32_t longest = 0;
    for (uint32_t at = 0; at < count; at++) {
        const float heading = below(4, state) ? (float)below(2000, state) - 1000 : FLOC_NAN;
        const floc_window window = {
            readings[at], below(MOST_READINGS + 1, state), below(12, state), heading};
        for (uint32_t i = 0; i < window.count; i++) {
            readings[at][i].ap = floc_find_key(model, 0x020000000000 + below(12, state));
            if (below(2, state))
                readings[at][i].ap = below(model->ap_keys.count + 1, state);
            readings[at][i].level = any_level(state);
        }
        longest = window.count > longest ? window.count : longest;
        windows[at] = window;
    }
    const uint64_t size = floc_scratch_size(model, count, longest);
    if (size > MOST_BYTES)
        return;
    floc_fix *fixes = take(OUT, count * sizeof *fixes);
    void *scratch = memset(take(SCRATCH, size), (int)below(256, state), size);
    assert(floc_locate(model, windows, count, fixes, scratch, size) == FLOC_OK);
    for (uint32_t at = 0; at < count; at++) {
        assert(fixes[at].zone == FLOC_NONE
               || strlen(floc_label(model, fixes[at].zone)) < model->size);
        assert(fixes[at].building == FLOC_NONE || floc_label(model, fixes[at].building));
    }
    track(model, scratch, count, state);
}

static void predict(const floc_model *model, uint32_t count, uint64_t *state)
{
    const floc_signature signature = floc_signature_of(model);
    const uint32_t probabilities = signature.has_probabilities && below(2, state);
    const double edges[] = {FLOC_NAN, FLOC_INFINITY, -FLOC_INFINITY, 3e38, -3e38};
    const int gives_classes = signature.is_classifier && !probabilities, is_double = (int)below(2, state);
    const size_t cells = (size_t)count * signature.features;
    const size_t out_size = count * (gives_classes ? 4 : 8 * (size_t)signature.outputs);
    const size_t size = floc_predict_scratch_size(model, count);
    if (size > MOST_BYTES || out_size > MOST_BYTES || 8 * cells > MOST_BYTES)
        return;
    void *table = take(CELLS, cells * (is_double ? 8 : 4)), *out = take(OUT, out_size);
    for (size_t at = 0; at < cells; at++) {
        const double cell = below(8, state) ? any_level(state) : edges[below(5, state)];
        if (is_double)
            ((double *)table)[at] = cell;
        else
            ((float *)table)[at] = (float)cell;
    }
    const floc_rows rows = {table, count, (uint32_t)is_double};
    void *scratch = memset(take(SCRATCH, size), (int)below(256, state), size);
    floc_predict(model, rows, probabilities, out, scratch);
    for (uint32_t at = 0; gives_classes && at < count; at++)
        assert(((uint32_t *)out)[at] < signature.outputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    floc_model *draft = memcpy(take(IMAGE, size), bytes, size);
    const floc_model *model;
    floc_needs needs;
    if (size < sizeof *draft)
        return floc_open(draft, size, &model), 0;

    uint64_t state = draft->checksum; /* otherwise unused, so the fuzzer can steer the scans */
    draft->size = (uint32_t)size;
    floc_check_body(draft, &needs);
    draft->needs = needs;
    draft->checksum =
        floc_checksum((uint8_t *)draft + FLOC_CHECKSUM_START, size - FLOC_CHECKSUM_START);
    if (floc_open(draft, size, &model) != FLOC_OK)
        return 0;
    call_library(model, &state);
    const uint32_t counts[] = {1, 2 + below(below(4, &state) ? 6 : MOST_WINDOWS - 1, &state)};
    for (int at = 0; at < 2; at++) {
        locate(model, counts[at], &state);
        if (floc_signature_of(model).outputs)
            predict(model, counts[at], &state);
    }
    return 0;
}
