/* An instruction counter for QEMU's RISC-V `virt` board. picolibc provides the start-up. */
#include <stdint.h>

uint32_t instructions_since_last_call(void)
{
    static uint32_t last;
    const uint32_t before = last;
    __asm__ volatile("rdinstret %0" : "=r"(last));
    return last - before;
}
