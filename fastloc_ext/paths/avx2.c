#define FLOC_WIDTH 8
#define FLOC_TARGET "avx2,bmi,bmi2,popcnt"
#define FLOC_SUPPORTED (FLOC_CPU_HAS(avx2) && FLOC_CPU_HAS(bmi2))
#define FLOC_PATH floc_avx2_path
#include "x86.h"
