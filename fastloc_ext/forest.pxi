# The native base class of CompiledForest.

cdef enum:
    ROW_BLOCK = 256
    BLOCK_BYTES = 1 << 18  # of scratch memory, so that a block's bins stay in cache
    SUM_BLOCK_BYTES = 1 << 24  # a tree sum needs full blocks, and touches only a part of this


cdef class NativeForest(Image):
    """Runs compiled trees. The subclass sets the classes, and converts unusual rows."""

    cdef floc_signature signature
    cdef tuple labels
    cdef readonly Py_ssize_t n_features, n_outputs
    cdef readonly bint _is_sum, _has_probabilities

    def __cinit__(self, *_, name="the model", **__):
        self.signature = floc_signature_of(self.model)
        if not self.signature.outputs:
            raise self._model_error(f"{name} is a positioning model; open it with fastloc.load")
        self.n_features, self.n_outputs = self.signature.features, self.signature.outputs
        self._is_sum = self.signature.is_sum
        self._has_probabilities = self.signature.has_probabilities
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
        cdef uint32_t label
        cdef double value
        if self.signature.is_classifier:
            self.run(row, False, &label)
            return self.labels[label] if label < len(self.labels) else label
        if self.n_outputs == 1:
            self.run(row, False, &value)
            return value
        return self.run_to_array(row, False)

    def predict_proba_one(self, row):
        """Predict the probability of each class for one row, with the least overhead.

        Parameters
        ----------
        row : array-like of shape (n_features,)
            The row. NaN is a missing value. A contiguous float32 or float64 array is fastest.

        Returns
        -------
        ndarray of shape (n_classes,)
            The probabilities, in the order of `classes`.
        """
        if not self._has_probabilities:
            self._refuse_probabilities()
        return self.run_to_array(row, True)

    cdef run_to_array(self, row, bint probabilities):
        cdef cnp.npy_intp outputs = self.n_outputs
        values = cnp.PyArray_EMPTY(1, &outputs, cnp.NPY_DOUBLE, 0)
        self.run(row, probabilities, cnp.PyArray_DATA(<cnp.ndarray> values))
        return values

    @cython.final
    cdef int run(self, row, bint probabilities, void *out) except -1:
        cdef int kind = row_type(row, self.n_features)
        if kind == cnp.NPY_NOTYPE:
            row = self._as_row(row)
            kind = row_type(row, self.n_features)
        cdef floc_rows rows = floc_rows(
            cnp.PyArray_DATA(<cnp.ndarray?> row), 1, kind == cnp.NPY_DOUBLE
        )
        if run_row(&self.handle, rows, probabilities, out) != FLOC_OK:
            raise MemoryError
        return 0

    def _predict_range(
        self, cnp.ndarray table, bint probabilities, cnp.ndarray out, Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Predict rows `start:stop` of a contiguous float32 or float64 array, without the GIL."""
        cdef Memory scratch
        cdef const char *cells = <const char *> cnp.PyArray_DATA(table)
        cdef char *results = <char *> cnp.PyArray_DATA(out)
        cdef size_t row_bytes = self.n_features * cnp.PyArray_ITEMSIZE(table)
        cdef bint gives_classes = self.signature.is_classifier and not probabilities
        cdef size_t result_bytes = 4 if gives_classes else 8 * self.n_outputs
        cdef size_t most_bytes = SUM_BLOCK_BYTES if self._is_sum else BLOCK_BYTES
        cdef floc_rows rows = floc_rows(NULL, ROW_BLOCK, cnp.PyArray_TYPE(table) == cnp.NPY_DOUBLE)
        while rows.count > 16 and floc_predict_scratch_size(self.model, rows.count) > most_bytes:
            rows.count //= 2
        begin(&scratch)
        reserve(&scratch, floc_predict_scratch_size(self.model, min(rows.count, stop - start)))
        with nogil:
            while start < stop:
                rows.cells = cells + start * row_bytes
                rows.count = min(rows.count, stop - start)
                self.path.predict(
                    self.model, rows, probabilities, results + start * result_bytes, scratch.start
                )
                start += rows.count
        release(&scratch)
