/* Builds the runtime for FLOC_TARGET and defines FLOC_PATH, which returns it if FLOC_SUPPORTED.
 * Only the runtime's own functions get the target, so the test itself runs on any processor. */
#if defined(__x86_64__) && defined(__GNUC__)

#include <immintrin.h>

#define FLOC_PRAGMA_TEXT(text) _Pragma(#text)
#define FLOC_PRAGMA(text) FLOC_PRAGMA_TEXT(text)

#ifdef __clang__
FLOC_PRAGMA(clang attribute push(__attribute__((target(FLOC_TARGET))), apply_to = function))
#include "paths.h"
#pragma clang attribute pop
#else
#pragma GCC push_options
FLOC_PRAGMA(GCC target(FLOC_TARGET))
#include "paths.h"
#pragma GCC pop_options
#endif

const floc_path *FLOC_PATH(void)
{
    static const floc_path path = FLOC_THIS_PATH;
    return FLOC_SUPPORTED ? &path : NULL;
}

#else

#undef FLOC_WIDTH
#include "paths.h"

const floc_path *FLOC_PATH(void)
{
    return NULL;
}

#endif
