/* Start-up and an instruction counter for QEMU's MPS2 AN386 (Cortex-M4) and micro:bit (Cortex-M0).
 * Files and the exit go through semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Neither board counts instructions, but `-icount shift=6` gives each one 64 ns on their timers. */
enum { NS_AN_INSTRUCTION = 64 };

#ifdef __ARM_ARCH_7EM__
enum { TIMER_MHZ = 25, TIMER = 0x40000000, CONTROL = 0, VALUE = 4, RELOAD = 8 };

static void start_board(void)
{
    REGISTER(0xE000ED88) |= 0xF << 20; /* turns the FPU on */
    __asm__ volatile("dsb; isb");
    REGISTER(TIMER + RELOAD) = UINT32_MAX;
    REGISTER(TIMER + CONTROL) = 1;
}

static uint32_t ticks(void)
{
    return UINT32_MAX - REGISTER(TIMER + VALUE);
}
#else
enum { TIMER_MHZ = 16, TIMER = 0x40008000, START = 0, CAPTURE = 0x40, BIT_MODE = 0x508,
       PRESCALER = 0x510, CAPTURED = 0x540 };

static void start_board(void)
{
    REGISTER(TIMER + BIT_MODE) = 3; /* 32 bits */
    REGISTER(TIMER + PRESCALER) = 0;
    REGISTER(TIMER + START) = 1;
}

static uint32_t ticks(void)
{
    REGISTER(TIMER + CAPTURE) = 1;
    return REGISTER(TIMER + CAPTURED);
}
#endif

uint32_t instructions_since_last_call(void)
{
    static uint32_t last;
    const uint32_t elapsed = ticks() - last;
    const uint32_t instructions = (uint32_t)(elapsed * 1000ull / (TIMER_MHZ * NS_AN_INSTRUCTION));
    last = ticks();
    return instructions;
}

extern char bss_start[], bss_end[], stack_top[];
int main(void);
void initialise_monitor_handles(void);

void reset(void)
{
    start_board();
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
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
