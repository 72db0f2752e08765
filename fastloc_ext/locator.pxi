# Locating scans.

cdef enum:
    BLOCK = 64  # windows that go through the steps together


cdef inline uint32_t list_row(
    const floc_path *path, const void *cells, size_t aps, bint is_double, floc_reading *out
) noexcept nogil:
    """List the APs that a dense row heard. `out` has room for twice `aps` readings."""
    cdef float *levels = <float *> cells
    cdef size_t at
    if is_double:
        levels = <float *> (out + aps)
        for at in range(aps):
            levels[at] = <float> (<const double *> cells)[at]
    return path.list_heard(levels, aps, out)


cdef class Locator(Image):
    """Runs an image's steps. Subclasses set the names, and convert scans that are not dicts."""

    cdef Spellings usual
    cdef tuple labels

    def __cinit__(self, *_, **__):
        self.usual, self.labels = Spellings({}), ()

    def _set_names(self, aps, labels):
        self.usual = Spellings({name: self.find(name) for ap in aps for name in (ap, ap.upper())})
        self.labels = tuple(labels)

    def _ap_number(self, name):
        return self.find(name)

    def _max_features(self):
        """The most features that a window has: so many in all, and so many for each AP heard."""
        return self.model.needs.features, self.model.needs.features_per_ap

    def _scratch_size(self, readings):
        return floc_scratch_size(self.model, 1, readings)

    def locate(self, scan, heading=None, Fix out=None):
        """Locate a scan, {AP: dBm}, or a window, which is a list of consecutive scans.

        A scan may also be an array with a level for each of `aps`, NaN where unheard.
        `heading` is in degrees clockwise from north. With a `Fix` as `out`, the answer overwrites
        it, and later calls with the same one allocate nothing.
        """
        if out is not None:
            return locate_into(self, scan, heading, out)
        cdef Memory readings, scratch
        cdef Fix fix = Fix.__new__(Fix)
        begin(&readings)
        begin(&scratch)
        try:
            self.run(scan, heading, &readings, &scratch, &fix.found)
        finally:
            release(&readings)
            release(&scratch)
        return self.labelled(fix)

    def _look_inside(self, scan, heading):
        """The fix, the mean level of each AP by number, and the last decision's (fix, weight)s."""
        cdef Memory readings, scratch
        cdef Fix fix = Fix.__new__(Fix), other
        cdef floc_job *job
        begin(&readings)
        begin(&scratch)
        try:
            self.run(scan, heading, &readings, &scratch, &fix.found)
            job = floc_jobs(scratch.start)
            heard = {job.heard[at].index: job.heard[at].value for at in range(job.n_heard)}
            candidates = []
            for at in range(job.n_decided):
                other = Fix.__new__(Fix)
                other.found = floc_nowhere()
                floc_report(self.model, &job.candidates[at].place, &other.found)
                candidates.append((self.labelled(other), job.candidates[at].weight))
        finally:
            release(&readings)
            release(&scratch)
        return self.labelled(fix), heard, candidates

    def _locate_range(
        self, Batch batch not None, uint8_t[::1] out, Trace trace, Py_ssize_t start, Py_ssize_t stop
    ):
        """Write these windows' fixes into `out`, an array of floc_fix, without the GIL."""
        cdef Memory readings, scratch
        cdef floc_fix *fixes = <floc_fix *> &out[0]
        cdef Py_ssize_t count, at
        cdef bint tracing = trace is not None
        begin(&readings)
        begin(&scratch)
        try:
            with nogil:
                while start < stop:
                    count = min(stop - start, BLOCK)
                    self.run_block(batch, start, count, &readings, &scratch, fixes + start)
                    for at in range(count if tracing else 0):
                        trace.record(start + at, floc_jobs(scratch.start) + at)
                    start += count
        finally:
            release(&readings)
            release(&scratch)

    @cython.final
    cdef int run_block(
        self, Batch batch, Py_ssize_t start, uint32_t count, Memory *readings, Memory *scratch,
        floc_fix *fixes,
    ) except -1 nogil:
        cdef floc_window windows[BLOCK]
        cdef size_t used = 0
        cdef uint32_t at
        for at in range(count):
            batch.fill(self.path, start + at, readings, used, &windows[at])
            windows[at].heading = batch.headings[start + at]
            used += windows[at].count
        used = 0
        for at in range(count):  # only now, since filling may move the readings
            windows[at].readings = <floc_reading *> readings.start + used
            used += windows[at].count
        return self.run_windows(windows, count, scratch, fixes)

    @cython.final
    cdef inline int run_windows(
        self, const floc_window *windows, uint32_t count, Memory *scratch, floc_fix *fixes
    ) except -1 nogil:
        cdef uint32_t longest = 0, at
        for at in range(count):
            longest = max(longest, windows[at].count)
        reserve(scratch, floc_scratch_size(self.model, count, longest))
        cdef floc_status status = self.path.locate(
            self.model, windows, count, fixes, scratch.start, scratch.size
        )
        if status != FLOC_OK:
            with gil:
                raise self._input_error(self.reason(status, windows, count))
        return 0

    cdef str reason(self, floc_status status, const floc_window *windows, uint32_t count):
        cdef const floc_reading *bad
        for at in range(count if status == FLOC_BAD_LEVEL else 0):
            bad = floc_bad_reading(self.model, &windows[<uint32_t> at])
            if bad != NULL:
                return f"{self.aps[bad.ap]!r} has {bad.level:g}: {_REFUSALS[status]}"
        return _REFUSALS[status]

    @cython.final
    cdef inline int run(
        self, scan, heading, Memory *readings, Memory *scratch, floc_fix *fix
    ) except -1:
        cdef floc_window window = floc_window(NULL, 0, 0, NAN)
        if heading is not None:
            try:
                window.heading = heading
            except (TypeError, OverflowError):
                raise self._input_error(f"the heading {heading!r} is not a number") from None
        if not self.gather(scan, readings, &window):
            window.count = window.scans = 0
            for one in self._as_scans(scan):
                self.gather(one, readings, &window)
        window.readings = <floc_reading *> readings.start
        return self.run_windows(&window, 1, scratch, fix)

    @cython.final
    cdef bint gather(self, scans, Memory *readings, floc_window *window) except -1:
        """Add a dict, a list of dicts or a row of floats to the window. False for all else."""
        if type(scans) is dict:
            return self.gather_dict(<dict> scans, readings, window)
        if type(scans) is list:
            for scan in <list> scans:
                if type(scan) is not dict:
                    return False
                self.gather_dict(<dict> scan, readings, window)
            return True
        return self.gather_row(scans, readings, window)

    @cython.final
    cdef inline bint gather_dict(self, dict scan, Memory *readings, floc_window *window) except -1:
        cdef Py_ssize_t position = 0, at = window.count, end = at + len(scan)
        cdef PyObject *key
        cdef PyObject *value
        reserve(readings, end * sizeof(floc_reading), at * sizeof(floc_reading))
        cdef floc_reading *out = <floc_reading *> readings.start
        while at < end and PyDict_Next(scan, &position, &key, &value):
            name, level = <object> key, <object> value
            out[at].ap = self.usual.number_of(name)
            if out[at].ap == FLOC_NONE:
                out[at].ap = self.find(name)
            try:
                out[at].level = NAN if level is None else <double> level
            except (TypeError, ValueError, OverflowError):
                if out[at].ap != FLOC_NONE:
                    raise self._input_error(f"{name}'s level, {level!r}, is not a number") from None
                out[at].level = 0
            at += 1
        window.count = min(at, FLOC_MAX_READINGS + 1)
        window.scans += 1
        return True

    @cython.final
    cdef bint gather_row(self, row, Memory *readings, floc_window *window) except -1:
        cdef size_t aps = self.model.ap_keys.count, used = window.count
        cdef int kind = row_type(row, aps)
        if kind == cnp.NPY_NOTYPE:
            return False
        reserve(readings, (used + 2 * aps) * sizeof(floc_reading), used * sizeof(floc_reading))
        window.count += list_row(
            self.path, cnp.PyArray_DATA(<cnp.ndarray> row), aps, kind == cnp.NPY_DOUBLE,
            <floc_reading *> readings.start + used,
        )
        window.scans += 1
        return True

    @cython.final
    cdef uint32_t find(self, name) except? 0:
        cdef Py_ssize_t length
        cdef const char *text
        if not isinstance(name, str):
            raise self._input_error(f"the AP {name!r} is not a string; give its BSSID or name")
        try:
            text = PyUnicode_AsUTF8AndSize(name, &length)
        except UnicodeError:
            return FLOC_NONE
        return floc_find_key(self.model, floc_ap_key(text, length))

    @cython.final
    cdef inline Fix labelled(self, Fix fix):
        if fix.found.zone < len(self.labels):
            fix.zone = self.labels[fix.found.zone]
        if fix.found.building < len(self.labels):
            fix.building = self.labels[fix.found.building]
        return fix
