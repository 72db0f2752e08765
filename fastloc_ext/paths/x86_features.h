/* Declares all x86 intrinsics, and FLOC_CPU_HAS(feature), which asks this processor. */
#ifndef _MSC_VER

#include <immintrin.h>
#define FLOC_CPU_HAS(feature) __builtin_cpu_supports(#feature)

#else /* Clang in MSVC mode */

/* In this mode, Clang's header hides the intrinsics that the command line does not enable. */
#include <emmintrin.h>
#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#include <cpuid.h>
#include <immintrin.h>
#pragma pop_macro("_MSC_VER")

/* __builtin_cpu_supports needs a library that this mode does not link. */
#define FLOC_CPU_HAS(feature) (floc_cpu_features() >> FLOC_CPUID_##feature & 1)

/* Bits of CPUID leaf 7: EBX, then ECX. */
enum {
    FLOC_CPUID_avx2 = 5,
    FLOC_CPUID_bmi2 = 8,
    FLOC_CPUID_avx512bw = 30,
    FLOC_CPUID_avx512vbmi = 33,
    FLOC_CPUID_avx512vnni = 43
};

/* Leaf 7, or no feature if the system does not save this path's registers. It is cached, because
 * CPUID takes microseconds in a virtual machine. Threads that race store the same value. */
static unsigned long long floc_cpu_features(void)
{
    static volatile unsigned long long cached;
    const unsigned needed = FLOC_WIDTH == 16 ? 0xE6 : 0x06;
    unsigned a, b, c, d, saved = 0;
    if (!cached) {
        if (__get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE)
            __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
        const int usable = (saved & needed) == needed && __get_cpuid_count(7, 0, &a, &b, &c, &d);
        cached = (usable ? (unsigned long long)c << 32 | b : 0) | 1; /* bit 0 marks it as set */
    }
    return cached;
}

#endif
