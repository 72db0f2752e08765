# A growable buffer for one call. It starts on the stack, so calls share nothing, and small calls
# allocate nothing.

cdef enum:
    STACK_WORDS = 2048

cdef struct Memory:
    void *start
    size_t size
    uint64_t on_stack[STACK_WORDS]


cdef inline void begin(Memory *memory) noexcept nogil:
    memory.start = memory.on_stack
    memory.size = sizeof(memory.on_stack)


cdef inline void release(Memory *memory) noexcept nogil:
    if memory.start != <void *> memory.on_stack:
        free(memory.start)


cdef inline int reserve(Memory *memory, size_t size, size_t kept=0) except -1 nogil:
    """Grow the buffer to at least `size` bytes, and preserve its first `kept` bytes."""
    if size <= memory.size:
        return 0
    size = max(size, 2 * memory.size)
    cdef void *larger = malloc(size)
    if larger == NULL:
        with gil:
            raise MemoryError
    memcpy(larger, memory.start, kept)
    release(memory)
    memory.start = larger
    memory.size = size
    return 0


cdef inline int row_type(row, Py_ssize_t width) noexcept:
    """NPY_FLOAT or NPY_DOUBLE if `row` has this width and needs no copy. Otherwise NPY_NOTYPE."""
    if not cnp.PyArray_CheckExact(row):
        return cnp.NPY_NOTYPE
    cdef int kind = cnp.PyArray_TYPE(<cnp.ndarray> row)
    if (
        (kind == cnp.NPY_DOUBLE or kind == cnp.NPY_FLOAT)
        and cnp.PyArray_NDIM(<cnp.ndarray> row) == 1
        and cnp.PyArray_DIM(<cnp.ndarray> row, 0) == width
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray> row)
    ):
        return kind
    return cnp.NPY_NOTYPE
