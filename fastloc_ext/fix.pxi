# The result of locating one scan or window.

cdef tuple _FIX_FIELDS = (
    "x", "y", "z", "floor", "building", "zone",
    "known", "confidence", "radius", "matched_aps", "unknown_aps",
)


cdef inline object _or_none(double value):
    return None if isnan(value) else value


cdef inline double _or_nan(object value) except? -1:
    return NAN if value is None else value


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Fix:
    """Where a scan was taken. A field is None if the model does not predict it.

    Attributes
    ----------
    x, y, z : float or None
        The position, in the survey's units. In degrees, x is longitude and y is latitude.
    floor : int or None
        The floor.
    building, zone : str, int or None
        The labels, as the survey has them.
    known : bool
        False if the scan is unlike the survey. The other fields then hold a best guess, unless
        the model knows none of the scan's APs.
    confidence : float or None
        The estimated probability that the fix is right, from 0 to 1.
    radius : float or None
        The distance in metres within which the true position should lie nine times in ten.
    matched_aps : int
        The number of APs heard that the model knows.
    unknown_aps : int
        The number of readings that were ignored, because the model does not know their AP.
    """

    cdef floc_fix found
    cdef readonly object zone, building
    cdef Workspace workspace

    def __init__(
        self, x=None, y=None, z=None, floor=None, building=None, zone=None,
        known=False, confidence=None, radius=None, matched_aps=0, unknown_aps=0,
    ):
        self.found = floc_fix(
            _or_nan(x), _or_nan(y), _or_nan(z), _or_nan(confidence), _or_nan(radius),
            FLOC_NO_FLOOR if floor is None else floor, FLOC_NONE, FLOC_NONE,
            bool(known), matched_aps, unknown_aps,
        )
        self.zone, self.building = zone, building

    @property
    def x(self): return _or_none(self.found.x)

    @property
    def y(self): return _or_none(self.found.y)

    @property
    def z(self): return _or_none(self.found.z)

    @property
    def floor(self): return None if self.found.floor == FLOC_NO_FLOOR else self.found.floor

    @property
    def known(self): return self.found.known != 0

    @property
    def confidence(self): return _or_none(self.found.confidence)

    @property
    def radius(self): return _or_none(self.found.radius)

    @property
    def matched_aps(self): return self.found.matched_aps

    @property
    def unknown_aps(self): return self.found.unknown_aps

    def as_dict(self):
        """Convert the fix to a dict.

        Returns
        -------
        dict
            Every field by name, including those that are None.
        """
        return {name: getattr(self, name) for name in _FIX_FIELDS}

    def replace(self, **changes):
        """Copy the fix, with some fields changed.

        Parameters
        ----------
        **changes
            New values, by field name.

        Returns
        -------
        Fix
            The copy.
        """
        return Fix(**self.as_dict() | changes)

    def __eq__(self, other):
        return self.as_dict() == other.as_dict() if isinstance(other, Fix) else NotImplemented

    def __reduce__(self):
        return Fix, tuple(self.as_dict().values())

    def __repr__(self):
        shown = [f"{name}={value!r}" for name, value in self.as_dict().items() if value is not None]
        return f"Fix({', '.join(shown)})"
