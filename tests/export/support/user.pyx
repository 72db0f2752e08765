# cython: language_level=3
from libc.math cimport NAN

cimport fastloc


def locate_row(model, const float[::1] levels, float heading):
    cdef const fastloc.Handle *handle = fastloc.handle_of(model)
    cdef fastloc.floc_fix fix
    cdef fastloc.floc_status status
    with nogil:
        status = fastloc.locate(handle, &levels[0], heading, &fix)
    if status != fastloc.FLOC_OK:
        return None
    return fix.x, fix.y, fastloc.label_text(handle, fix.zone).decode()


def locate_one_ap(model, const char *name, float level):
    cdef const fastloc.Handle *handle = fastloc.handle_of(model)
    cdef fastloc.floc_reading reading
    cdef fastloc.floc_window window = fastloc.floc_window(&reading, 1, 1, NAN)
    cdef fastloc.floc_fix fix
    with nogil:
        reading.ap, reading.level = fastloc.ap_number(handle, name), level
        fastloc.locate_window(handle, &window, &fix)
    return fix.x


def predict(forest, const double[::1] row):
    cdef double value
    return None if fastloc.predict(fastloc.handle_of(forest), &row[0], &value) else value
