# The native base class of fastloc.Model.

cdef enum:
    BLOCK = 64  # windows in one call to the runtime


cdef inline uint32_t list_row(
    const floc_path *path, const void *cells, size_t aps, bint is_double, floc_reading *out
) noexcept nogil:
    """Convert a dense row to readings, and return their count. `out` must hold 2 * `aps`."""
    cdef float *levels = <float *> cells
    cdef size_t at
    if is_double:
        levels = <float *> (out + aps)
        for at in range(aps):
            levels[at] = <float> (<const double *> cells)[at]
    return path.list_heard(levels, aps, out)


cdef inline bint read_plain_number(PyObject *number, float *out) except -1:
    """Read a float or a small int, which runs no Python code. False for any other object."""
    cdef int overflow = 0
    if type(<object> number) is float:
        out[0] = PyFloat_AS_DOUBLE(<object> number)
    elif type(<object> number) is int:
        out[0] = PyLong_AsLongAndOverflow(<object> number, &overflow)
    else:
        return False
    return not overflow


cdef class NativeModel(Image):
    """Locates scans. The subclass sets the names, and converts unusual inputs in `_as_scans`."""

    cdef ApLookup ap_lookup
    cdef tuple labels

    def __cinit__(self, *_, **__):
        self.ap_lookup, self.labels = ApLookup({}), ()

    def _set_names(self, aps, labels):
        spellings = [name for ap in aps for name in (ap, ap.upper(), ap.lower())]
        self.ap_lookup = ApLookup({name: self.find(name) for name in spellings})
        self.labels = tuple(labels)

    def _ap_number(self, name):
        return self.find(name)

    def _max_features(self):
        """Return (fixed, per_ap). A window has at most fixed + per_ap * APs heard features."""
        return self.model.needs.features, self.model.needs.features_per_ap

    def _scratch_size(self, readings):
        return floc_scratch_size(self.model, 1, readings)

    def locate(self, scan, heading=None, Fix out=None):
        """Locate one scan, or one window of consecutive scans.

        Parameters
        ----------
        scan : dict, list of records, array-like of shape (n_aps,), or a list of these
            A dict maps each AP's BSSID or name to its level in dBm. A record is a dict with the
            keys "bssid" and "rssi". APs that the model does not know are ignored. An array has
            the levels in the order of `aps`. NaN, None, 100 and the values in `unheard` mean not
            heard. A list of scans is a window: each AP is averaged over the scans that heard it.
        heading : float, optional
            The direction that the device faces, in degrees clockwise from north.
        out : Fix, optional
            A fix to overwrite and return. Later calls with the same one allocate no memory.

        Returns
        -------
        Fix
            The predicted location.

        Raises
        ------
        InputError
            If the scan or heading is malformed, or a known AP's level is outside -150 to 30 dBm.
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
        return self.with_labels(fix)

    def _locate_with_details(self, scan, heading):
        """Return the fix, {AP number: mean level}, and the last candidates as (fix, weight)."""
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
                other.found = floc_empty_fix()
                floc_copy_place(self.model, &job.candidates[at].place, &other.found)
                candidates.append((self.with_labels(other), job.candidates[at].weight))
        finally:
            release(&readings)
            release(&scratch)
        return self.with_labels(fix), heard, candidates

    def _gather_each(self, scans):
        """Return the scans' readings as bytes of floc_reading, and where each scan's start."""
        cdef Memory one, every
        cdef floc_window window
        cdef Py_ssize_t used = 0, count
        starts = [0]
        begin(&one)
        begin(&every)
        try:
            for scan in scans:
                window = floc_window(NULL, 0, 0, NAN)
                if is_record_list(scan):
                    self.gather_records(scan, &one, &window)
                else:
                    self.gather_dict(scan if type(scan) is dict else dict(scan), &one, &window)
                count = window.count * sizeof(floc_reading)
                reserve(&every, used + count, used)
                memcpy(<char *> every.start + used, one.start, count)
                used += count
                starts.append(used // sizeof(floc_reading))
            return (<char *> every.start)[:used], starts
        finally:
            release(&one)
            release(&every)

    def _locate_range(
        self, Batch batch not None, uint8_t[::1] out, Trace trace, Py_ssize_t start, Py_ssize_t stop
    ):
        """Write these windows' fixes into `out`, an array of floc_fix, without the GIL."""
        cdef Memory readings, scratch
        cdef floc_fix *fixes = <floc_fix *> &out[0]
        cdef floc_window windows[BLOCK]
        cdef Py_ssize_t count, at
        cdef bint tracing = trace is not None
        begin(&readings)
        begin(&scratch)
        try:
            with nogil:
                while start < stop:
                    if not tracing:
                        start = batch.locate_in_lanes(self, start, stop, &readings, fixes)
                        if start == stop:
                            break
                    count = min(stop - start, BLOCK)
                    batch.fill(self.path, start, count, &readings, windows)
                    self.run_windows(windows, count, &scratch, fixes + start)
                    for at in range(count if tracing else 0):
                        trace.record(start + at, floc_jobs(scratch.start) + at)
                    start += count
        finally:
            release(&readings)
            release(&scratch)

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
                return f"{self.aps[bad.ap]!r} has {bad.level:g}: {_MESSAGES[status]}"
        return _MESSAGES[status]

    @cython.final
    cdef inline int run(
        self, scan, heading, Memory *readings, Memory *scratch, floc_fix *fix
    ) except -1:
        cdef floc_window window = floc_window(NULL, 0, 0, NAN)
        if heading is not None and not read_plain_number(<PyObject *> heading, &window.heading):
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
        """Add a dict, records, a list of dicts or a float array to the window. Otherwise False."""
        if type(scans) is dict:
            return self.gather_dict(<dict> scans, readings, window)
        if type(scans) is list:
            if is_record_list(scans):
                return self.gather_records(scans, readings, window)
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
            out[at].ap = self.ap_lookup.number_of(key)
            if out[at].ap == FLOC_NONE or not read_plain_number(value, &out[at].level):
                out[at] = self.read_any(<object> key, <object> value)
            at += 1
        window.count = min(at, FLOC_MAX_READINGS + 1)
        window.scans += 1
        return True

    @cython.final
    cdef bint gather_records(self, records, Memory *readings, floc_window *window) except -1:
        cdef list aps, levels
        aps, levels = split_records(records, self._input_error)
        cdef Py_ssize_t used = window.count, at
        reserve(readings, (used + len(aps)) * sizeof(floc_reading), used * sizeof(floc_reading))
        for at in range(len(aps)):
            (<floc_reading *> readings.start)[used + at] = self.read_any(aps[at], levels[at])
        window.count = min(used + len(aps), FLOC_MAX_READINGS + 1)
        window.scans += 1
        return True

    @cython.final
    cdef floc_reading read_any(self, name, level) except *:
        """Read an item of a dict whose name or level is not of the common kind."""
        cdef floc_reading reading = floc_reading(self.find(name), 0)
        if not read_plain_number(<PyObject *> level, &reading.level):
            try:
                reading.level = NAN if level is None else <double> level
            except (TypeError, ValueError, OverflowError):
                if reading.ap != FLOC_NONE:
                    raise self._input_error(f"{name}'s level, {level!r}, is not a number") from None
        return reading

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
        cdef uint32_t number = self.ap_lookup.number_of(<PyObject *> name)
        if number != FLOC_NONE:
            return number
        if not isinstance(name, str):
            raise self._input_error(f"the AP {name!r} is not a string; give its BSSID or name")
        try:
            text = PyUnicode_AsUTF8AndSize(name, &length)
        except UnicodeError:
            return FLOC_NONE
        return floc_find_key(self.model, floc_ap_key(text, length))

    @cython.final
    cdef inline Fix with_labels(self, Fix fix):
        if fix.found.zone < len(self.labels):
            fix.zone = self.labels[fix.found.zone]
        if fix.found.building < len(self.labels):
            fix.building = self.labels[fix.found.building]
        return fix
