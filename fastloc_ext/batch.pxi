# Batches of windows, read from NumPy arrays. fastloc.model.batches validates the shapes first.

cdef class Batch:
    cdef const double[::1] headings

    cdef int fill(
        self, const floc_path *path, Py_ssize_t index, Memory *readings, size_t used,
        floc_window *window,
    ) except -1 nogil:
        """Append window `index` after the first `used` readings. Set its `count` and `scans`."""
        with gil:
            raise NotImplementedError


@cython.final
cdef class DenseBatch(Batch):
    """Single scans, as an array of shape (n_scans, n_aps) in the model's AP order."""

    cdef const float[:, ::1] levels

    def __cinit__(self, levels, headings):
        self.levels, self.headings = levels, headings

    cdef int fill(
        self, const floc_path *path, Py_ssize_t index, Memory *readings, size_t used,
        floc_window *window,
    ) except -1 nogil:
        cdef size_t aps = self.levels.shape[1]
        reserve(readings, (used + aps) * sizeof(floc_reading), used * sizeof(floc_reading))
        window.scans = 1
        window.count = path.list_heard(
            &self.levels[index, 0], aps, <floc_reading *> readings.start + used
        )
        return 0


@cython.final
cdef class SparseBatch(Batch):
    """Windows over scans in CSR form (`starts`, `columns`, `levels`).

    Window i has the scans `firsts[i]:ends[i]`. `aps` gives each column's AP number, or -1.
    """

    cdef const int64_t[::1] starts, firsts, ends
    cdef const int32_t[::1] columns, aps
    cdef const float[::1] levels

    def __cinit__(self, starts, columns, levels, aps, firsts, ends, headings):
        self.starts, self.columns, self.levels, self.aps = starts, columns, levels, aps
        self.firsts, self.ends, self.headings = firsts, ends, headings

    cdef int fill(
        self, const floc_path *path, Py_ssize_t index, Memory *readings, size_t used,
        floc_window *window,
    ) except -1 nogil:
        cdef int64_t first = self.starts[self.firsts[index]], cell
        cdef int64_t count = min(self.starts[self.ends[index]] - first, FLOC_MAX_READINGS + 1)
        reserve(readings, (used + count) * sizeof(floc_reading), used * sizeof(floc_reading))
        cdef floc_reading *out = <floc_reading *> readings.start + used
        for cell in range(count):
            out[cell].ap = self.aps[self.columns[first + cell]]
            out[cell].level = self.levels[first + cell]
        window.scans = self.ends[index] - self.firsts[index]
        window.count = count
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
