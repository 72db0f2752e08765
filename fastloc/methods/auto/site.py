"""How a survey is laid out for the shortlist step: cells in regions, and APs in groups."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Indices
from fastloc.compiler.records import MAX_BYTE, TILE
from fastloc.compiler.steps import Features
from fastloc.methods.auto.settings import Settings
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import richness, steady_levels
from fastloc.survey.survey import Survey

_SAMPLE_SCANS = 2000
_HEADROOM = 1.5  # in a byte, for readings that are stronger than the survey's


class Site(NamedTuple):
    survey: Survey
    cells: Cells  # each run of 16 is a region
    aps: Indices  # those that the model uses, with neighbours together
    features: Features  # bytes, for the net and the fingerprints

    @classmethod
    def of(cls, survey: Survey, max_cells: int, max_aps: int, settings: Settings) -> Self:
        cells = Cells.of(survey, max_cells)
        aps = _ordered_aps(survey, cells, max_aps)
        return cls(survey, cells, aps, _byte_features(survey, settings))

    @property
    def regions(self) -> int:
        return -(-len(self.cells) // TILE)


def _ordered_aps(survey: Survey, cells: Cells, most: int) -> Indices:
    """The APs that matter most, sorted by the cell in which each is loudest."""
    starts, columns, levels, width = survey.readings
    loudness = csr_array((10 ** (levels / np.float32(40)), columns, starts), (len(survey), width))
    by_cell = cells.averager() @ loudness
    counts = np.bincount(columns, minlength=width)
    # An AP heard once is probably a passer-by, unless the survey has little else.
    usable = np.flatnonzero(counts >= (2 if np.median(counts[columns]) > 10 else 1))
    kept = usable[np.argsort(-by_cell.sum(axis=0)[usable], kind="stable")[:most]]
    ordered: Indices = kept[np.argsort(by_cell.argmax(axis=0)[kept], kind="stable")]
    return ordered


def _byte_features(survey: Survey, settings: Settings) -> Features:
    """Cubed levels, in which the strong and reliable APs count for most, scaled to fill a byte."""
    exponent = settings.normalisation_exponent * richness(survey)
    levels = replace(
        steady_levels(survey, settings.offset_compensation),
        scale=0.02,
        power=3.0,
        normalisation_exponent=exponent,
    )
    sample = survey[:: len(survey) // _SAMPLE_SCANS + 1]
    features = features_of(sample, Features(len(survey.aps), [levels]))
    strongest = np.maximum.reduceat(features.values, features.starts[:-1])
    largest = _HEADROOM * np.quantile(strongest, 0.99)
    growth = (MAX_BYTE / largest) ** (1 / (levels.power * (1 - exponent)))
    return Features(len(survey.aps), [replace(levels, scale=levels.scale * growth)])
