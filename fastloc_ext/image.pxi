# Opening an image. A CPU path is the runtime, compiled for one instruction set.

cdef extern from "getters.h" nogil:
    ctypedef struct floc_path:
        floc_status (*open)(const void *, size_t, const floc_model **) noexcept nogil
        floc_status (*locate)(
            const floc_model *, const floc_window *, uint32_t, floc_fix *, void *, size_t
        ) noexcept nogil
        void (*predict)(const floc_model *, floc_rows, uint32_t, void *, void *) noexcept nogil
        uint32_t (*list_heard)(const float *, uint32_t, floc_reading *) noexcept nogil
        size_t (*locate_small_nets)(
            const floc_model *, const float *, size_t, floc_fix *, floc_reading *
        ) noexcept nogil

    const floc_path *floc_portable_path()
    const floc_path *floc_avx2_path()
    const floc_path *floc_avx512_path()


cdef dict _PATHS = {
    "avx512": <uintptr_t> floc_avx512_path(),
    "avx2": <uintptr_t> floc_avx2_path(),
    "portable": <uintptr_t> floc_portable_path(),
}
PATHS = tuple([name for name in _PATHS if _PATHS[name]])

cdef dict _MESSAGES = {
    FLOC_NOT_A_MODEL: "is not a fastloc model; make one with `fastloc train`",
    FLOC_NEWER_FORMAT: "has a newer format than this fastloc reads; upgrade fastloc",
    FLOC_DAMAGED: "is damaged or truncated; copy it or train it again",
    FLOC_BAD_LEVEL: "a level is outside -150 to 30 dBm; leave out an unheard AP, or write NaN",
    FLOC_BAD_HEADING: "the heading is out of range; give degrees clockwise from north",
    FLOC_SCRATCH_TOO_SMALL: f"a window has over {FLOC_MAX_READINGS:,} readings; use fewer scans",
}


def ap_key(str name):
    """The 64-bit key of an AP, which is the same for all spellings. A BSSID's is below 2**48."""
    cdef bytes text = name.encode("utf-8", "replace")
    return floc_ap_key(text, len(text))


def scratch_needs(const uint8_t[::1] draft):
    """Validate the compiler's draft. Return the bytes of its `needs`, or None if it is invalid."""
    cdef floc_needs needs
    if floc_check_body(<const floc_model *> &draft[0], &needs) != FLOC_OK:
        return None
    return (<char *> &needs)[:sizeof(needs)]


cdef class Image:
    """A validated private copy of an image. Subclasses set the exception types."""

    _input_error = _model_error = ValueError

    cdef const floc_model *model
    cdef const floc_path *path
    cdef void *allocation
    cdef Handle handle
    cdef readonly str cpu_path

    def __cinit__(self, const uint8_t[::1] image not None, *, str cpu_path=None, name="the model"):
        self.cpu_path = cpu_path or PATHS[0]
        if self.cpu_path not in PATHS:
            raise self._input_error(f"this machine has no {cpu_path!r} path; it has {PATHS}")
        self.path = <const floc_path *> <uintptr_t> _PATHS[self.cpu_path]

        cdef size_t size = image.shape[0]
        self.allocation = malloc(size + 64)
        if self.allocation == NULL:
            raise MemoryError
        cdef void *aligned = <void *> ((<uintptr_t> self.allocation + 63) // 64 * 64)
        cdef floc_status status = FLOC_NOT_A_MODEL
        if size:
            with nogil:
                memcpy(aligned, &image[0], size)
                status = self.path.open(aligned, size, &self.model)
        if status != FLOC_OK:
            raise self._model_error(f"{name} {_MESSAGES[status]}")
        self.handle = make_handle(self.model, self.path)

    def __dealloc__(self):
        free(self.allocation)

    def __reduce__(self):
        return type(self), (self.to_bytes(),)

    @property
    def size(self):
        """The size in bytes, which is the same in memory, in a file and in a C export."""
        return self.model.size

    @property
    def _handle(self):
        return <uintptr_t> &self.handle

    def to_bytes(self):
        """Serialise the model.

        Returns
        -------
        bytes
            The content of its `.floc` file. The class's constructor accepts these bytes.
        """
        return (<const char *> self.model)[:self.model.size]
