"""Made-up scans that differ from a survey's as real ones will: taken between its points, by
another device, on a day when some APs are gone, or averaged over a window."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Array, Floats, Indices, SparseRows, spans, starts_of
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import level_range
from fastloc.survey.places import group_rows, heading_sector
from fastloc.survey.survey import Survey

_NEIGHBOURS = 6
_MIXED_SHARE = 0.7
_WINDOW_SHARE, _LONGEST_WINDOW = 0.4, 10
_HEADLESS_SHARE = 0.25


class Perturbation(NamedTuple):
    """Each scan draws its own amount of each."""

    lost: float  # the largest share of APs
    offset: float  # dB, standard deviation
    gain: float  # standard deviation
    noise: float  # dB, the typical standard deviation
    sensitivity_limit: float  # the largest share of the range of levels that is lost, weakest first


class AugmentedScans(NamedTuple):
    scans: Survey  # with no label but the heading
    places: csr_array  # (scans, places): the share of each place in a scan
    main_place: Indices


def pool(
    weights: csr_array, readings: SparseRows, counts: Floats | float = 1.0
) -> tuple[SparseRows, Floats]:
    """For each row of positive weights over scans: each AP's weighted mean over the scans that
    heard it and, cell for cell, the total weight of those scans.

    A reading counts once, or as often as `counts` says.
    """
    # One complex product gives both sums.
    cells = (counts * (1 + 1j * readings.values)).astype(np.complex64, copy=False)
    shape = readings.height, readings.width
    sums = weights.astype(np.float32) @ csr_array((cells, readings.columns, readings.starts), shape)
    sums.sort_indices()
    heard = sums.data.real
    structure = sums.indptr.astype(np.int64), sums.indices.astype(np.int32)
    return SparseRows(*structure, sums.data.imag / heard, readings.width), heard


def sessions(survey: Survey, cells: Cells) -> tuple[Indices, Indices]:
    """The scans in order of place, with like ones together, and where each place's begin."""
    sector = None if survey.heading is None else heading_sector(survey.heading)
    session = group_rows(cells.of_scan, sector, survey.device, size=len(survey))
    return np.argsort(session, kind="stable"), starts_of(np.bincount(cells.of_scan))


def perturb(readings: SparseRows, by: Perturbation, random: np.random.Generator) -> SparseRows:
    def per_scan(amounts: Array) -> Floats:
        return np.repeat(amounts.astype(np.float32), readings.lengths)

    scans, cells = readings.height, len(readings.values)
    weakest, middle, strongest = level_range(readings)
    levels = random.standard_normal(cells, np.float32)
    levels *= per_scan(random.uniform(0, 2 * by.noise, scans))
    levels += readings.values
    lost_share = by.sensitivity_limit * random.uniform(-1, 1, scans)
    limit = weakest + (strongest - weakest) * lost_share
    kept = levels >= per_scan(limit) if by.sensitivity_limit else np.ones(cells, bool)
    kept &= random.random(cells, np.float32) >= per_scan(random.uniform(0, by.lost, scans))
    levels += (levels - middle) * per_scan(random.normal(0, by.gain, scans))
    levels += per_scan(random.normal(0, by.offset, scans))
    return readings._replace(values=levels.clip(WEAKEST_DBM, STRONGEST_DBM)).keep(kept)


def augment(
    survey: Survey, cells: Cells, count: int, by: Perturbation, random: np.random.Generator
) -> AugmentedScans:
    """Each variant blends a scan or window from one place with one from a neighbour."""
    nearest = cells.neighbours(_NEIGHBOURS)[1]
    place = random.permutation(np.arange(count) % len(cells))
    pair = np.column_stack([place, nearest[place, random.integers(_NEIGHBOURS, size=count)]])
    second = random.uniform(0.01, 0.5, count) * (random.random(count) < _MIXED_SHARE)
    shares = np.column_stack([1 - second, second])

    # Going equally far into both places' scans tends to find the same heading and device.
    order, starts = sessions(survey, cells)
    first = starts[pair] + (random.random((count, 1)) * np.diff(starts)[pair]).astype(np.int64)
    window = random.integers(2, _LONGEST_WINDOW + 1, (count, 1))
    window[random.random(count) >= _WINDOW_SHARE] = 1
    lengths = (np.minimum(window, starts[pair + 1] - first) * (shares > 0)).ravel()
    sources = order[spans(first.ravel(), lengths)]
    weights = np.repeat(shares.ravel(), lengths), sources, starts_of(lengths)[::2]

    blends, heard = pool(csr_array(weights, (count, len(survey))), survey.readings)
    blends = blends.keep(random.random(len(heard), np.float32) < heard)
    heading = None
    if survey.heading is not None:
        heading = survey.heading[order[first[:, 0]]]
        heading[random.random(count) < _HEADLESS_SHARE] = np.nan
    scans = Survey(perturb(blends, by, random), survey.aps, heading=heading)
    entries = shares.ravel().astype(np.float32), pair.ravel(), 2 * np.arange(count + 1)
    return AugmentedScans(scans, csr_array(entries, (count, len(cells))), place)
