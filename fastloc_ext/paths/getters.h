#include "paths.h"

/* Each is NULL where this build or this processor cannot run it. */
const floc_path *floc_portable_path(void);
const floc_path *floc_avx2_path(void);
const floc_path *floc_avx512_path(void);
