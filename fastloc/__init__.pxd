# Calling a model from Cython without the GIL. docs/guides/embedding.md has an example.
# The C compiler needs `fastloc.get_include()` on its include path.

from libc.stdint cimport uint32_t, uintptr_t
from libc.string cimport strlen

from fastloc_ext.calls cimport Handle
from fastloc_ext.floc cimport (
    FLOC_BAD_HEADING, FLOC_BAD_LEVEL, FLOC_NO_FLOOR, FLOC_NONE, FLOC_OK,
    floc_ap_key, floc_find_key, floc_fix, floc_label, floc_reading, floc_status, floc_window,
)


cdef inline const Handle *handle_of(model) except NULL:
    """The handle of a `Model` or a `CompiledForest`. It is valid while that object lives."""
    return <const Handle *> <uintptr_t> model._handle


cdef inline floc_status locate(
    const Handle *handle, const float *levels, float heading, floc_fix *fix
) noexcept nogil:
    """Locate a row of `handle.width` levels, one for each of `model.aps`, NaN where unheard."""
    return handle.locate_rows(handle, levels, 1, False, heading, fix)


cdef inline floc_status locate_window(
    const Handle *handle, const floc_window *window, floc_fix *fix
) noexcept nogil:
    """Locate the readings of one or more scans, whose APs are numbered by `ap_number`."""
    return handle.locate_window(handle, window, fix)


cdef inline uint32_t ap_number(const Handle *handle, const char *name) noexcept nogil:
    """The model's number for a BSSID or a name, or FLOC_NONE."""
    return floc_find_key(handle.model, floc_ap_key(name, strlen(name)))


cdef inline const char *label_text(const Handle *handle, uint32_t label) noexcept nogil:
    """A fix's zone or building as UTF-8, or NULL if it has none."""
    return floc_label(handle.model, label)


cdef inline floc_status predict(const Handle *handle, const double *row, void *out) noexcept nogil:
    """Write a forest's uint32 index into `classes`, or a regressor's `handle.outputs` doubles."""
    return handle.predict_row(handle, row, True, out)


cdef inline floc_status predict_proba(
    const Handle *handle, const double *row, double *out
) noexcept nogil:
    """Write a compiled classifier's probability for each class."""
    return handle.predict_proba_row(handle, row, True, out)
