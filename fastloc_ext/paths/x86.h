/* Builds the runtime for FLOC_TARGET, and defines FLOC_PATH, which returns it if FLOC_SUPPORTED.
 * Only the runtime's functions use that target, so the check itself runs on any processor. */
#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__))

#include "targeted.h"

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
