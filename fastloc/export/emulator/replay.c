/* Locates the windows in replay.bin with the models there, and writes the fixes to fixes.bin.
 * __init__.py describes both files. */
#include <stdio.h>
#include <stdlib.h>

#include "fastloc_site.h"

#ifdef BARE_METAL
uint32_t instructions_since_last_call(void); /* from the board's file */

/* The stack is painted before a call. The deepest word that changed shows how much it used. */
enum { PAINTED_WORDS = 2048, PAINT = 0x5A5A5A5A };
static volatile uint32_t *painted_top;

static inline __attribute__((always_inline)) void start_meters(void)
{
#ifdef __riscv
    __asm__ volatile("mv %0, sp" : "=r"(painted_top));
#else
    __asm__ volatile("mov %0, sp" : "=r"(painted_top));
#endif
    for (int i = 1; i <= PAINTED_WORDS; i++)
        painted_top[-i] = PAINT;
    instructions_since_last_call();
}

static inline __attribute__((always_inline)) void stop_meters(uint32_t *instructions, uint32_t *stack)
{
    int depth = PAINTED_WORDS;
    *instructions = instructions_since_last_call();
    while (depth && painted_top[-depth] == PAINT)
        depth--;
    *stack = 4 * (uint32_t)depth;
}
#else
#define start_meters()
#define stop_meters(instructions, stack) (*(instructions) = *(stack) = 0)
#endif

typedef struct {
    double x, y, z;
    float confidence, radius;
    int32_t floor, known;
    uint32_t matched_aps, unknown_aps;
    uint32_t zone, building; /* where their text starts in the image, or 0 */
    uint32_t instructions, stack;
} record;

static void require(int condition, const char *failure)
{
    if (!condition) {
        printf("%s\n", failure);
        exit(1);
    }
}

/* Exactly as many bytes as asked for, so that a sanitizer sees any overrun. */
static void *take(FILE *file, size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    require(memory && fread(memory, 1, bytes, file) == bytes, "replay.bin is too large or cut short");
    return memory;
}

/* Tracks the window, or only locates it if `tracker` is NULL. */
static void replay_window(const floc_model *model, fastloc_tracker *tracker, FILE *in, FILE *out)
{
    struct head { uint32_t count, scans; float heading, time; } *head = (struct head *)take(in, 16);
    fastloc_reading *readings = (fastloc_reading *)take(in, head->count * sizeof *readings);
    const fastloc_window window = {readings, head->count, head->scans, head->heading};
    const size_t size = site_scratch_size(model, head->count);
    const char *image = (const char *)model;
    uint8_t *memory = (uint8_t *)malloc(size + 1);
    uint32_t instructions, stack;
    fastloc_fix fix;

    start_meters();
    floc_status status = tracker
        ? site_track(model, tracker, &window, (double)head->time, memory + 1, size, &fix)
        : site_locate_window(model, &window, memory + 1, size, &fix);
    stop_meters(&instructions, &stack);
    require(status == FLOC_OK, site_status_text(status));

    const record row = {fix.x, fix.y, fix.z, fix.confidence, fix.radius, fix.floor, fix.known,
                        fix.matched_aps, fix.unknown_aps,
                        fix.zone ? (uint32_t)(fix.zone - image) : 0,
                        fix.building ? (uint32_t)(fix.building - image) : 0,
                        instructions, stack};
    fwrite(&row, sizeof row, 1, out);
    free(head), free(readings), free(memory);
}

int main(void)
{
    FILE *in = fopen("replay.bin", "rb"), *out = fopen("fixes.bin", "wb");
    struct { uint32_t size, windows, tracks; } head;
    require(in && out, "the files cannot be opened");
    while (fread(&head, sizeof head, 1, in)) {
        void *image = take(in, head.size);
        const floc_model *model;
        fastloc_tracker tracker = {{0}};
        floc_status status = site_open(image, head.size, &model);
        require(status == FLOC_OK, site_status_text(status));
        while (head.windows--)
            replay_window(model, head.tracks ? &tracker : NULL, in, out);
        free(image);
    }
    return fclose(in) | fclose(out);
}
