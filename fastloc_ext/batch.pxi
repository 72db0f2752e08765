# Batches of windows, read from NumPy arrays. fastloc.model.batches validates the shapes first.

cdef class Batch:
    cdef const double[::1] headings  # one for each window, or None

    cdef int fill(
        self, const floc_path *path, Py_ssize_t start, uint32_t count, Memory *readings,
        floc_window *windows,
    ) except -1 nogil:
        """Set `count` windows from number `start` on. They point into `readings`."""
        with gil:
            raise NotImplementedError

    cdef Py_ssize_t locate_in_lanes(
        self, Image image, Py_ssize_t start, Py_ssize_t stop, Memory *readings, floc_fix *fixes
    ) except -1 nogil:
        """Locate windows from `start` on without running the steps, where that is possible.

        Returns the first window that is left.
        """
        return start

    @cython.final
    cdef inline float heading_of(self, Py_ssize_t index) noexcept nogil:
        return NAN if self.headings is None else self.headings[index]


@cython.final
cdef class DenseBatch(Batch):
    """Single scans, as an array of shape (n_scans, n_aps) in the model's AP order."""

    cdef const float[:, ::1] levels

    def __cinit__(self, headings, levels):
        self.levels, self.headings = levels, headings

    cdef int fill(
        self, const floc_path *path, Py_ssize_t start, uint32_t count, Memory *readings,
        floc_window *windows,
    ) except -1 nogil:
        cdef uint32_t aps = self.levels.shape[1], heard, at
        reserve(readings, <size_t> count * aps * sizeof(floc_reading))
        cdef floc_reading *out = <floc_reading *> readings.start
        cdef const float *rows = &self.levels[start, 0]
        for at in range(count):
            heard = path.list_heard(rows + <size_t> at * aps, aps, out)
            windows[at] = floc_window(out, heard, 1, self.heading_of(start + at))
            out += heard
        return 0

    cdef Py_ssize_t locate_in_lanes(
        self, Image image, Py_ssize_t start, Py_ssize_t stop, Memory *readings, floc_fix *fixes
    ) except -1 nogil:
        if self.headings is not None:  # only the steps validate them
            return start
        reserve(readings, (FLOC_TILE + 1) * self.levels.shape[1] * sizeof(floc_reading))
        return start + image.path.locate_small_nets(
            image.model, &self.levels[start, 0], stop - start, fixes + start,
            <floc_reading *> readings.start,
        )


@cython.final
cdef class SparseBatch(Batch):
    """Windows over scans in CSR form (`starts`, `columns`, `levels`).

    Window i has the scans `firsts[i]:ends[i]`, and neither array decreases. `aps` gives each
    column's AP number, or -1.
    """

    cdef const int64_t[::1] starts, firsts, ends
    cdef const int32_t[::1] columns, aps
    cdef const float[::1] levels

    def __cinit__(self, headings, starts, columns, levels, aps, firsts, ends):
        self.starts, self.columns, self.levels, self.aps = starts, columns, levels, aps
        self.firsts, self.ends, self.headings = firsts, ends, headings

    cdef int fill(
        self, const floc_path *path, Py_ssize_t start, uint32_t count, Memory *readings,
        floc_window *windows,
    ) except -1 nogil:
        """Windows that overlap share their readings, so each is converted once."""
        cdef const int64_t *starts = &self.starts[0]
        cdef const int64_t *firsts = &self.firsts[start]
        cdef const int64_t *ends = &self.ends[start]
        cdef int64_t offset = starts[firsts[0]], cells = starts[ends[count - 1]] - offset, at, size
        cdef const int32_t *aps = &self.aps[0]
        cdef const int32_t *columns = &self.columns[offset]
        cdef const float *levels = &self.levels[offset]
        reserve(readings, cells * sizeof(floc_reading))
        cdef floc_reading *out = <floc_reading *> readings.start
        for at in range(cells):
            out[at] = floc_reading(aps[columns[at]], levels[at])
        for at in range(count):
            size = min(starts[ends[at]] - starts[firsts[at]], FLOC_MAX_READINGS + 1)
            windows[at] = floc_window(
                out + (starts[firsts[at]] - offset), size, ends[at] - firsts[at],
                self.heading_of(start + at),
            )
        return 0


@cython.final
cdef class Trace:
    """Records each window's final features (in CSR form) and evidence, for use in training."""

    cdef int64_t[::1] starts
    cdef int32_t[::1] columns
    cdef float[::1] values
    cdef float[:, ::1] evidence

    def __cinit__(self, starts, columns, values, evidence):
        self.starts, self.columns, self.values, self.evidence = starts, columns, values, evidence

    cdef void record(self, Py_ssize_t index, const floc_job *job) noexcept nogil:
        cdef int64_t first = self.starts[index], at
        cdef int64_t count = min(job.n_features, self.values.shape[0] - first)
        for at in range(count):
            self.columns[first + at] = job.features[at].index
            self.values[first + at] = job.features[at].value
        self.starts[index + 1] = first + count
        memcpy(&self.evidence[index, 0], job.evidence, sizeof(job.evidence))
