/* Opens argv[1] from the start of a larger buffer, and compares batches with single calls. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fastloc.h"

enum { PARTITION = 1 << 22, WINDOWS = 150, MOST_READINGS = 8, BAD_WINDOW = 70 };

static void compare(const floc_model *model, const fastloc_window *windows, size_t size)
{
    static fastloc_fix together[WINDOWS], alone[WINDOWS];
    uint8_t *scratch = (uint8_t *)malloc(size + 1);
    for (int at = 0; at < WINDOWS; at++)
        fastloc_locate_window(model, windows + at, scratch + 1, size, alone + at);
    assert(fastloc_locate_many(model, windows, BAD_WINDOW, scratch + 1, size, together) == FLOC_OK);
    assert(fastloc_locate_many(model, windows, WINDOWS, scratch + 1, size, together)
           == FLOC_BAD_LEVEL);
    assert(!memcmp(together, alone, sizeof alone));
    assert(!together[BAD_WINDOW].matched_aps && together[BAD_WINDOW + 1].matched_aps);
    free(scratch);
}

int main(int count, char **words)
{
    static uint64_t partition[PARTITION / 8];
    static fastloc_reading readings[WINDOWS][MOST_READINGS];
    fastloc_window windows[WINDOWS];
    const floc_model *model;

    memset(partition, 0xFF, PARTITION); /* erased flash */
    assert(fastloc_open(partition, PARTITION, &model) == FLOC_NOT_A_MODEL);
    const size_t size = fread(partition, 1, PARTITION, fopen(words[count - 1], "rb"));
    assert(fastloc_open(partition, size - 8, &model) == FLOC_DAMAGED);
    assert(fastloc_open(partition, PARTITION, &model) == FLOC_OK);
    assert(fastloc_model_size(model) == size);

    for (uint32_t at = 0; at < WINDOWS; at++) {
        const fastloc_window window = {readings[at], at % (MOST_READINGS + 1), 1, 7.0f * at};
        const char *ap = NULL;
        for (uint32_t i = 0; i < window.count; i++) {
            readings[at][i].ap = fastloc_ap(ap = fastloc_next_ap(model, ap));
            readings[at][i].level = at == BAD_WINDOW ? 70.0f : -40.0f - (float)(rand() % 50);
        }
        windows[at] = window;
    }
    compare(model, windows, fastloc_scratch_size(model, MOST_READINGS));
    compare(model, windows, fastloc_batch_scratch_size(model, MOST_READINGS) / 5);
    compare(model, windows, fastloc_batch_scratch_size(model, MOST_READINGS));
    return 0;
}
