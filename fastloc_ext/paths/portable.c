#include "paths.h"

const floc_path *floc_portable_path(void)
{
    static const floc_path path = FLOC_THIS_PATH;
    return &path;
}
