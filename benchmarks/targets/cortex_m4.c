/* Start-up and meters for QEMU's MPS2 AN386 board. Files and the exit go through semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define FPU_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define TIMER ((volatile uint32_t *)0x40000000)
enum { CONTROL, VALUE, RELOAD };

/* The timer runs at 25 MHz, and `-icount shift=6` gives each instruction 64 ns. */
enum { NS_A_TICK = 40, NS_AN_INSTRUCTION = 64, PAINTED_WORDS = 2048, PAINT = 0x5A5A5A5A };

extern char bss_start[], bss_end[], stack_top[];
int main(void);
void initialise_monitor_handles(void);

void reset(void)
{
    FPU_ACCESS |= 0xF << 20;
    __asm__ volatile("dsb; isb");
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    TIMER[RELOAD] = UINT32_MAX;
    TIMER[CONTROL] = 1;
    initialise_monitor_handles();
    exit(main());
}

static void fault(void)
{
    _Exit(3);
}

void _fini(void) {}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} VECTORS = {stack_top, {reset, fault, fault}};

static volatile uint32_t *painted_top;

void start_meters(void)
{
    __asm__ volatile("mov %0, sp" : "=r"(painted_top));
    for (int i = 1; i <= PAINTED_WORDS; i++)
        painted_top[-i] = PAINT;
    TIMER[VALUE] = UINT32_MAX;
}

void stop_meters(uint32_t *instructions, uint32_t *stack)
{
    const uint32_t ticks = UINT32_MAX - TIMER[VALUE];
    int depth = PAINTED_WORDS;
    while (depth && painted_top[-depth] == PAINT)
        depth--;
    *stack = 4 * (uint32_t)depth;
    *instructions = (uint32_t)((uint64_t)ticks * NS_A_TICK / NS_AN_INSTRUCTION);
}
