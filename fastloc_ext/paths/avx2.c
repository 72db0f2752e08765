#define FLOC_WIDTH 8
#define FLOC_TARGET "avx2,bmi,bmi2,popcnt"
#define FLOC_SUPPORTED (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#define FLOC_PATH floc_avx2_path
#include "x86.h"
