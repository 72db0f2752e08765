# The quickest way from a Python string to an AP's number.

cdef struct Spelling:
    Py_hash_t hash  # -1, which no object has, in an empty slot
    uint32_t number


@cython.final
cdef class Spellings:
    """The usual spellings of a model's APs, by the hash that Python keeps in every string.

    As with the runtime's own keys, 64 equal bits count as an equal name, so no text is compared.
    """

    cdef Spelling *slots
    cdef size_t mask

    def __cinit__(self, dict numbers):
        cdef size_t at
        self.mask = (2 << (<object> len(numbers)).bit_length()) - 1
        self.slots = <Spelling *> malloc((self.mask + 1) * sizeof(Spelling))
        if self.slots == NULL:
            raise MemoryError
        for at in range(self.mask + 1):
            self.slots[at] = Spelling(-1, FLOC_NONE)
        for name, number in numbers.items():
            self.slot_of(hash(name))[0] = Spelling(hash(name), number)

    def __dealloc__(self):
        free(self.slots)

    cdef inline Spelling *slot_of(self, Py_hash_t wanted) noexcept:
        cdef size_t at = <size_t> wanted & self.mask
        while self.slots[at].hash != wanted and self.slots[at].hash != -1:
            at = (at + 1) & self.mask
        return self.slots + at

    cdef inline uint32_t number_of(self, name) except? 0xFFFFFFFE:
        """FLOC_NONE for any other spelling, and wherever hashes have too few bits."""
        if sizeof(Py_hash_t) < 8 or type(name) is not str:
            return FLOC_NONE
        return self.slot_of(hash(name)).number
