# The native base class of CompiledForest.

cdef enum:
    ROW_BLOCK = 256
    BLOCK_BYTES = 1 << 18  # of scratch memory, so that a block's bins stay in cache


cdef class NativeForest(Image):
    """Runs a standalone forest. The subclass sets the classes, and converts unusual rows."""

    cdef const floc_forest *forest
    cdef tuple labels
    cdef readonly Py_ssize_t n_features, n_outputs

    def __cinit__(self, *_, name="the model", **__):
        self.forest = floc_standalone_forest(self.model)
        if self.forest == NULL:
            raise self._model_error(f"{name} is a positioning model; open it with fastloc.load")
        self.n_features = self.forest.bin_mapper.first_columns.count - 1
        self.n_outputs = self.forest.outputs
        self.labels = ()

    def _set_classes(self, classes):
        self.labels = tuple(classes)

    def _scratch_size(self, rows):
        return floc_predict_scratch_size(self.model, rows)

    def predict_one(self, row):
        """Predict one row, with the least overhead.

        Parameters
        ----------
        row : array-like of shape (n_features,)
            The row. NaN is a missing value. A contiguous float32 or float64 array is fastest.

        Returns
        -------
        class label, float, or ndarray of shape (n_outputs,)
            The class or the value. A regressor of several targets gives an array.
        """
        cdef Memory scratch
        cdef uint32_t label
        cdef int kind = row_type(row, self.n_features)
        if kind == cnp.NPY_NOTYPE:
            row = self._as_row(row)
            kind = row_type(row, self.n_features)
        cdef floc_rows rows = floc_rows(
            cnp.PyArray_DATA(<cnp.ndarray?> row), 1, kind == cnp.NPY_DOUBLE
        )
        cdef void *out = &label
        cdef double value
        cdef cnp.npy_intp outputs = self.n_outputs
        values = None
        if self.forest.combine > FLOC_PROBABILITY:
            out = &value
            if outputs != 1:
                values = cnp.PyArray_EMPTY(1, &outputs, cnp.NPY_DOUBLE, 0)
                out = cnp.PyArray_DATA(<cnp.ndarray> values)
        begin(&scratch)
        reserve(&scratch, floc_predict_scratch_size(self.model, 1))
        self.path.predict(self.model, rows, out, scratch.start)
        release(&scratch)
        if self.forest.combine <= FLOC_PROBABILITY:
            return self.labels[label] if label < len(self.labels) else label
        return value if values is None else values

    def _predict_range(self, cnp.ndarray table, cnp.ndarray out, Py_ssize_t start, Py_ssize_t stop):
        """Predict rows `start:stop` of a contiguous float32 or float64 array, without the GIL."""
        cdef Memory scratch
        cdef const char *cells = <const char *> cnp.PyArray_DATA(table)
        cdef char *results = <char *> cnp.PyArray_DATA(out)
        cdef size_t row_bytes = self.n_features * cnp.PyArray_ITEMSIZE(table)
        cdef size_t result_bytes = 4 if self.forest.combine <= FLOC_PROBABILITY else 8 * self.n_outputs
        cdef floc_rows rows = floc_rows(NULL, ROW_BLOCK, cnp.PyArray_TYPE(table) == cnp.NPY_DOUBLE)
        while rows.count > 16 and floc_predict_scratch_size(self.model, rows.count) > BLOCK_BYTES:
            rows.count //= 2
        begin(&scratch)
        reserve(&scratch, floc_predict_scratch_size(self.model, rows.count))
        with nogil:
            while start < stop:
                rows.cells = cells + start * row_bytes
                rows.count = min(rows.count, stop - start)
                self.path.predict(self.model, rows, results + start * result_bytes, scratch.start)
                start += rows.count
        release(&scratch)
