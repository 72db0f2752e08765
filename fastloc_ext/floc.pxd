# Cython declarations of the runtime's C types and functions. Unused fields are left out.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "floc_fix.h" nogil:
    const uint32_t FLOC_NONE, FLOC_MAX_READINGS, FLOC_TRACKER_BYTES
    const int32_t FLOC_NO_FLOOR

    ctypedef enum floc_status:
        FLOC_OK, FLOC_NOT_A_MODEL, FLOC_NEWER_FORMAT, FLOC_DAMAGED, FLOC_MISALIGNED
        FLOC_ENGINE_MISSING, FLOC_SCRATCH_TOO_SMALL, FLOC_BAD_LEVEL, FLOC_BAD_HEADING

    ctypedef struct floc_reading:
        uint32_t ap
        float level

    ctypedef struct floc_window:
        const floc_reading *readings
        uint32_t count, scans
        float heading

    ctypedef struct floc_fix:
        double x, y, z
        float confidence, radius
        int32_t floor
        uint32_t zone, building, known, matched_aps, unknown_aps


cdef extern from "floc_locate.h" nogil:
    enum: FLOC_N_EVIDENCE, FLOC_TILE

    ctypedef struct floc_span:
        uint32_t offset, count

    ctypedef struct floc_needs:
        uint32_t features, features_per_ap

    ctypedef struct floc_model:
        uint32_t size
        floc_needs needs
        floc_span ap_keys

    ctypedef struct floc_place:
        pass

    ctypedef struct floc_feature:
        uint32_t index
        float value

    ctypedef struct floc_candidate:
        floc_place place
        float weight

    ctypedef struct floc_job:
        floc_feature *heard
        floc_feature *features
        floc_candidate *candidates
        uint32_t n_heard, n_features, n_decided
        float evidence[FLOC_N_EVIDENCE]

    uint64_t floc_ap_key(const char *name, size_t length)
    uint32_t floc_find_key(const floc_model *model, uint64_t key)
    const char *floc_label(const floc_model *model, uint32_t label)
    uint64_t floc_scratch_size(const floc_model *model, uint32_t windows, uint32_t readings)
    const floc_reading *floc_bad_reading(const floc_model *model, const floc_window *window)
    floc_job *floc_jobs(void *scratch)
    floc_fix floc_empty_fix()
    void floc_copy_place(const floc_model *model, const floc_place *place, floc_fix *fix)


cdef extern from "floc_open.h" nogil:
    floc_status floc_check_body(const floc_model *model, floc_needs *needs)


cdef extern from "floc_predict.h" nogil:
    ctypedef struct floc_signature:
        uint32_t features, outputs, is_classifier, has_probabilities, is_sum

    ctypedef struct floc_rows:
        const void *cells
        uint32_t count, is_double

    floc_signature floc_signature_of(const floc_model *model)
    size_t floc_predict_scratch_size(const floc_model *model, size_t rows)
