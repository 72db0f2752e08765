# The native base class of fastloc.Tracker.

cdef extern from "floc_track.h" nogil:
    ctypedef struct floc_clock:
        double timestamp

    ctypedef struct floc_tracker:
        float speed, dwell

    floc_clock floc_new_clock()
    double floc_seconds(double time)
    float floc_advance_clock(floc_clock *clock, double timestamp)
    floc_status floc_check_tracker(floc_tracker *tracker)
    floc_status floc_start_tracker(floc_tracker *tracker, float speed, float dwell)
    void floc_reset_tracker(floc_tracker *tracker)
    void floc_track(floc_tracker *tracker, const floc_model *, const floc_job *job, double time)


def scan_intervals(const double[::1] times):
    """The seconds before each scan, as a tracker estimates them. Infinity where time goes back."""
    cdef floc_clock clock = floc_new_clock()
    cdef double timestamp
    intervals = []
    for at in range(times.shape[0]):
        timestamp = floc_seconds(times[at])
        if timestamp < clock.timestamp:
            clock = floc_new_clock()
        intervals.append(floc_advance_clock(&clock, timestamp))
    return intervals


cdef class NativeTracker:
    """Tracks one device. The subclass checks its settings, and converts unusual times."""

    _input_error = ValueError

    cdef floc_tracker tracker
    cdef public NativeModel _model

    def __cinit__(self):
        floc_check_tracker(&self.tracker)

    @property
    def state(self):
        """All that the tracker remembers, with `speed` and `dwell`, as 256 bytes.

        Store it, and assign it to any tracker to continue the track. C, Java and JavaScript use
        the same bytes.
        """
        return (<char *> &self.tracker)[:sizeof(floc_tracker)].ljust(FLOC_TRACKER_BYTES, b"\0")

    @state.setter
    def state(self, state):
        cdef floc_tracker stored
        cdef bytes data = bytes(state) if isinstance(state, (bytes, bytearray, memoryview)) else b""
        if len(data) == FLOC_TRACKER_BYTES:
            memcpy(&stored, <const char *> data, sizeof(stored))
            if floc_check_tracker(&stored) == FLOC_OK:
                self.tracker = stored
                return
        raise self._input_error("this is not a tracker's state; give the bytes of `Tracker.state`")

    @property
    def speed(self):
        """The device's typical speed when it moves, in metres per second."""
        return round(self.tracker.speed, 6)

    @speed.setter
    def speed(self, speed):
        self.tracker.speed = self.positive("speed", speed)

    @property
    def dwell(self):
        """How long the device typically stays in one zone or on one floor, in seconds."""
        return round(self.tracker.dwell, 6)

    @dwell.setter
    def dwell(self, dwell):
        self.tracker.dwell = self.positive("dwell", dwell)

    cdef float positive(self, str name, value) except 0:
        if not (hasattr(value, "__float__") and 1e-30 < value < 1e30):
            raise self._input_error(f"{name} is {value!r}; it must be a finite number above 0")
        return value

    def reset(self):
        """Forget all earlier scans, and start a new track."""
        floc_reset_tracker(&self.tracker)

    def update(self, scan, time=None, heading=None):
        """Add a scan, and return the device's smoothed fix.

        For up to 30 seconds, a repeat of the last scan changes nothing, and a scan with no known AP
        returns the last fix with `known` set to false.

        Parameters
        ----------
        scan : dict, list of records, array-like of shape (n_aps,), or a list of these
            A scan or a window, as for `Model.locate`.
        time : float, datetime or numpy.datetime64, optional
            When the scan was taken. A number is in seconds, but milliseconds, microseconds and
            nanoseconds since 1970 are recognised too. A time before the previous one starts a new
            track. Scans with the same time, or none, are assumed to come at the recent scan rate.
        heading : float, optional
            Degrees clockwise from north.

        Returns
        -------
        Fix
            The smoothed fix.
        """
        cdef double seconds = NAN
        if type(time) is float or type(time) is int and time.bit_length() < 1000:
            seconds = time
        elif time is not None:
            seconds = self._as_number(time)
        cdef NativeModel model = self.model if self._model is None else self._model
        cdef Memory readings, scratch
        cdef Fix fix = Fix.__new__(Fix)
        begin(&readings)
        begin(&scratch)
        try:
            model.run(scan, heading, &readings, &scratch, &fix.found)
            floc_track(&self.tracker, model.model, floc_jobs(scratch.start), seconds)
        finally:
            release(&readings)
            release(&scratch)
        return model.with_labels(fix)
