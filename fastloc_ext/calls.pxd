# How compiled code reaches a loaded model without linking to the extension.

from libc.stdint cimport uint32_t

from fastloc_ext.floc cimport floc_fix, floc_model, floc_status, floc_window


# Numba reads this as an array of words, in the order of fastloc.compiler.handles.Slot.
cdef struct Handle:
    floc_status (*locate_rows)(
        const Handle *, const void *cells, uint32_t scans, uint32_t is_double, float heading,
        floc_fix *,
    ) noexcept nogil
    floc_status (*predict_row)(
        const Handle *, const void *cells, uint32_t is_double, void *out
    ) noexcept nogil
    size_t width, outputs  # of a row and of its answer
    floc_status (*locate_window)(const Handle *, const floc_window *, floc_fix *) noexcept nogil
    const floc_model *model
    const void *path
