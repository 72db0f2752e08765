/* Includes paths.h, and compiles only its functions for FLOC_TARGET. */
#include "x86_features.h"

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
