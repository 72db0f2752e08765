#define FLOC_WIDTH 16
#define FLOC_TARGET "avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt"
#define FLOC_SUPPORTED (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
#define FLOC_PATH floc_avx512_path
#include "x86.h"
