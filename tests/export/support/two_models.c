/* Links the exports `trees` (of c45) and `map` (of knn), and tries the calls' refusals. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fastloc_map.h"
#include "fastloc_trees.h"

static void open_copies(void)
{
    uint8_t *copy = (uint8_t *)malloc(TREES_BYTES + 1);
    const floc_model *model;
    memcpy(copy, trees_model(), TREES_BYTES);
    assert(trees_open(copy, TREES_BYTES, &model) == FLOC_OK && model);
    assert(map_open(copy, TREES_BYTES, &model) == FLOC_ENGINE_MISSING && !model);
    assert(trees_open(copy, TREES_BYTES - 1, &model) == FLOC_DAMAGED);
    assert(trees_open(copy + 1, TREES_BYTES, &model) == FLOC_MISALIGNED);
    copy[TREES_BYTES / 2] ^= 1;
    assert(trees_open(copy, TREES_BYTES, &model) == FLOC_DAMAGED);
    free(copy);
}

int main(void)
{
    static uint8_t scratch[TREES_SCRATCH_BYTES(2) + MAP_SCRATCH_BYTES(2)];
    const uint8_t bssid[] = {2, 0, 0, 0, 0, 1};
    fastloc_reading scan[] = {{map_bssid(bssid), -50}, {trees_ap("02-00-00-00-00-02"), -70}};
    fastloc_fix fix;

    assert(trees_locate(trees_model(), scan, 2, scratch, sizeof scratch, &fix) == FLOC_OK);
    printf("%.17g\n", fix.x);
    assert(map_locate(map_model(), scan, 2, scratch, sizeof scratch, &fix) == FLOC_OK);
    printf("%.17g\n", fix.x);

    for (size_t size = 0; size < 100; size += 9)
        assert(map_locate(map_model(), scan, 2, scratch, size, &fix) == FLOC_SCRATCH_TOO_SMALL);
    scan[1].level = 70;
    assert(map_locate(map_model(), scan, 2, scratch, sizeof scratch, &fix) == FLOC_BAD_LEVEL);
    assert(!fix.known && fix.x != fix.x && !fix.zone);
    for (uint32_t count = 0; count < 300; count++) {
        assert(map_scratch_size(map_model(), count) <= MAP_SCRATCH_BYTES(count));
        assert(trees_scratch_size(trees_model(), count) <= TREES_SCRATCH_BYTES(count));
    }
    open_copies();
    return 0;
}
