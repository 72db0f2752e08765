#define FLOC_WIDTH 16
#define FLOC_VBMI
#define FLOC_VNNI
#define FLOC_TARGET "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vnni,bmi,bmi2,popcnt"
#define FLOC_SUPPORTED (FLOC_CPU_HAS(avx512vnni) && FLOC_CPU_HAS(avx512vbmi))
#define FLOC_PATH floc_avx512_path
#include "x86.h"
