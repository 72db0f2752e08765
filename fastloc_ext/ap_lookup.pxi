# A fast path from a Python string to an AP's number.

cdef extern from "Python.h":
    ctypedef struct PyASCIIObject:
        Py_hash_t hash  # -1 until it is first computed


cdef struct ApSlot:
    Py_hash_t hash  # -1 marks an empty slot; no Python object has that hash
    uint32_t number


@cython.final
cdef class ApLookup:
    """A hash table of the common spellings of a model's APs. It reuses Python's cached str hashes.

    Equal 64-bit hashes count as equal names, as the runtime's keys do, so no text is compared.
    """

    cdef ApSlot *slots
    cdef size_t mask

    def __cinit__(self, dict numbers):
        cdef size_t at
        self.mask = (4 << (<object> len(numbers)).bit_length()) - 1
        self.slots = <ApSlot *> malloc((self.mask + 1) * sizeof(ApSlot))
        if self.slots == NULL:
            raise MemoryError
        for at in range(self.mask + 1):
            self.slots[at] = ApSlot(-1, FLOC_NONE)
        for name, number in numbers.items():
            self.slot_of(hash(name))[0] = ApSlot(hash(name), number)

    def __dealloc__(self):
        free(self.slots)

    cdef inline ApSlot *slot_of(self, Py_hash_t wanted) noexcept:
        cdef size_t at = <size_t> wanted & self.mask
        while self.slots[at].hash != wanted and self.slots[at].hash != -1:
            at = (at + 1) & self.mask
        return self.slots + at

    cdef inline uint32_t number_of(self, PyObject *name) except? 0xFFFFFFFE:
        """The AP's number. FLOC_NONE for any other spelling, and always on a 32-bit platform."""
        if sizeof(Py_hash_t) < 8 or type(<object> name) is not str:
            return FLOC_NONE
        cdef Py_hash_t cached = (<PyASCIIObject *> name).hash
        return self.slot_of(hash(<object> name) if cached == -1 else cached).number
