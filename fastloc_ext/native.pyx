# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, binding=False
"""Python bindings for the C runtime. They convert scans and rows in, and fixes and classes out."""

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from fastloc_ext.calls cimport Handle
from fastloc_ext.floc cimport *

cnp.import_array()

include "memory.pxi"
include "image.pxi"
include "fix.pxi"
include "batch.pxi"
include "ap_lookup.pxi"
include "scan_records.pxi"
include "model.pxi"
include "tracker.pxi"
include "forest.pxi"
include "calls.pxi"
