# Calls that create no Python object: from Numba, from Cython, and `locate(scan, out=fix)`.

STATUS_MESSAGES = {int(status): reason for status, reason in _MESSAGES.items()}


cdef Handle make_handle(const floc_model *model, const floc_path *path) noexcept:
    cdef floc_signature signature = floc_signature_of(model)
    cdef Handle handle = Handle(
        locate_rows, predict_row, model.ap_keys.count, 0, locate_window, model, path,
        predict_proba_row,
    )
    if signature.outputs and not model.ap_keys.count:
        handle.width, handle.outputs = signature.features, signature.outputs
    return handle


cdef inline bint try_reserve(Memory *memory, size_t size) noexcept nogil:
    return size <= memory.size or grow(memory, size)


cdef bint grow(Memory *memory, size_t size) noexcept nogil:
    """False if memory runs out: `noexcept` turns the MemoryError into a result of 0."""
    reserve(memory, size)
    return True


cdef floc_status locate_window(
    const Handle *handle, const floc_window *window, floc_fix *fix
) noexcept nogil:
    cdef Memory scratch
    cdef floc_status status = FLOC_SCRATCH_TOO_SMALL
    begin(&scratch)
    if try_reserve(&scratch, floc_scratch_size(handle.model, 1, window.count)):
        status = (<const floc_path *> handle.path).locate(
            handle.model, window, 1, fix, scratch.start, scratch.size
        )
    release(&scratch)
    return status


cdef floc_status locate_rows(
    const Handle *handle, const void *cells, uint32_t scans, uint32_t is_double, float heading,
    floc_fix *fix,
) noexcept nogil:
    cdef Memory readings
    cdef floc_window window = floc_window(NULL, 0, scans, heading)
    cdef size_t aps = handle.model.ap_keys.count, scan
    cdef floc_status status = FLOC_SCRATCH_TOO_SMALL
    begin(&readings)
    if scans * aps < FLOC_NONE and try_reserve(&readings, (scans * aps + aps) * sizeof(floc_reading)):
        window.readings = <floc_reading *> readings.start
        for scan in range(scans):
            window.count += list_row(
                <const floc_path *> handle.path,
                <const char *> cells + scan * aps * (8 if is_double else 4),
                aps, is_double, <floc_reading *> readings.start + window.count,
            )
        status = locate_window(handle, &window, fix)
    release(&readings)
    return status


cdef floc_status predict_row(
    const Handle *handle, const void *cells, uint32_t is_double, void *out
) noexcept nogil:
    if not handle.outputs:
        return FLOC_NOT_A_MODEL
    return run_row(handle, floc_rows(cells, 1, is_double), False, out)


cdef floc_status predict_proba_row(
    const Handle *handle, const void *cells, uint32_t is_double, void *out
) noexcept nogil:
    if not floc_signature_of(handle.model).has_probabilities:
        return FLOC_NOT_A_MODEL
    return run_row(handle, floc_rows(cells, 1, is_double), True, out)


cdef inline floc_status run_row(
    const Handle *handle, floc_rows row, bint probabilities, void *out
) noexcept nogil:
    cdef Memory scratch
    begin(&scratch)
    if not try_reserve(&scratch, floc_predict_scratch_size(handle.model, 1)):
        return FLOC_SCRATCH_TOO_SMALL
    (<const floc_path *> handle.path).predict(handle.model, row, probabilities, out, scratch.start)
    release(&scratch)
    return FLOC_OK


@cython.final
cdef class Workspace:
    """Buffers that a reused fix keeps between calls, so that they are allocated only once."""

    cdef Memory readings, scratch

    def __cinit__(self):
        begin(&self.readings)
        begin(&self.scratch)

    def __dealloc__(self):
        release(&self.readings)
        release(&self.scratch)


cdef Fix locate_into(NativeModel model, scan, heading, Fix out):
    cdef floc_fix found
    # Reading a scan can run Python code, which might call `locate` with the same `out`. So the
    # workspace is taken from `out` for the length of this call.
    cdef Workspace workspace = Workspace() if out.workspace is None else out.workspace
    out.workspace = None
    model.run(scan, heading, &workspace.readings, &workspace.scratch, &found)
    out.found, out.zone, out.building, out.workspace = found, None, None, workspace
    return model.with_labels(out)
