# A table of function pointers, so that compiled code can call a model without linking to fastloc.

from libc.stdint cimport uint32_t

from fastloc_ext.floc cimport floc_fix, floc_model, floc_status, floc_window


# Numba reads this as an array of words, indexed by fastloc.compiler.handles.HandleSlot.
# Users' compiled code depends on the layout, so add fields only at the end.
cdef struct Handle:
    floc_status (*locate_rows)(
        const Handle *, const void *cells, uint32_t scans, uint32_t is_double, float heading,
        floc_fix *,
    ) noexcept nogil
    floc_status (*predict_row)(
        const Handle *, const void *cells, uint32_t is_double, void *out
    ) noexcept nogil
    size_t width, outputs  # values in an input row; classes or regression targets
    floc_status (*locate_window)(const Handle *, const floc_window *, floc_fix *) noexcept nogil
    const floc_model *model
    const void *path
    floc_status (*predict_proba_row)(
        const Handle *, const void *cells, uint32_t is_double, void *out
    ) noexcept nogil
