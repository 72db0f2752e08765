"""How large a model to build for a survey, within budgets of size and time."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from fastloc.base.errors import UnsuitableError
from fastloc.compiler.image import assemble
from fastloc.compiler.records import GROUP, MAX_GROUPS, TILE
from fastloc.methods.auto.ensemble import Ensemble, Shape
from fastloc.methods.auto.settings import Settings
from fastloc.methods.preparation.traits import has_headings, typical_aps
from fastloc.survey.survey import Survey

_DEFAULT_BYTES, _DEFAULT_BYTES_PER_PLACE = 3_900_000, 160
_NOTE_BYTES = 1100  # with the records of the novelty and calibration steps
_CELLS, _FINGERPRINTS = 768, 4096
_MAX_PLACES_PER_CELL = 32  # a larger site gets more cells, which the net is too small to score
_MAX_CELLS = 1 << 14
_SHRINK = 0.85


def choose_shape(
    survey: Survey,
    max_kb: float | None,
    max_us: float | None,
    settings: Settings,
    reserved_bytes: int,
) -> Shape:
    """Return the largest shape that fits the budgets, beside `reserved_bytes` of other data."""
    shape = _full_shape(survey, settings)
    if max_us is not None:
        shape = _fast_enough(survey, shape, max_us)
    default = max(_DEFAULT_BYTES, _DEFAULT_BYTES_PER_PLACE * survey.places.size)
    budget = default if max_kb is None else min(1024 * max_kb, default)
    if _size_bound(survey, shape) + reserved_bytes <= budget:
        return shape

    shapes = list(_smaller_shapes(shape))
    sizes: dict[Shape, int] = {}

    def fits(shape: Shape) -> bool:
        untrained = Ensemble(survey, shape, settings).untrained_steps()
        sizes[shape] = len(assemble(untrained, survey, {})) + _NOTE_BYTES + reserved_bytes
        return sizes[shape] <= budget

    first = 0 if fits(shapes[0]) else bisect_left(shapes, True, 1, key=fits)
    if first < len(shapes):
        return shapes[first]
    if max_kb is None or sizes[shapes[-1]] <= 1024 * max_kb:
        return shape  # the names alone are over the default size
    least = math.ceil(sizes[shapes[-1]] / 1024)
    raise UnsuitableError(
        f"the smallest auto model takes {least:,} KB, over its budget of {max_kb:g} KB; "
        "raise max_kb, or keep fewer APs with best_aps"
    )


def estimated_microseconds(survey: Survey, shape: Shape) -> float:
    """The time of a scan in a batch, on a desktop core with AVX-512."""
    heard = typical_aps(survey)
    regions = min(shape.max_regions, -(-shape.cells // TILE))
    tiles = math.ceil(shape.fingerprints / shape.cells)
    listing = 0.002 * shape.units / TILE * math.ceil(shape.cells / TILE**2)
    return 0.2 + 0.005 * heard + listing + regions * (0.03 + 0.0002 * heard * (3 + tiles))


def _full_shape(survey: Survey, settings: Settings) -> Shape:
    places = survey.places.size
    cells, fingerprints = min(places, _CELLS), _FINGERPRINTS
    if places > _CELLS * _MAX_PLACES_PER_CELL:
        cells = min(places // 6, _MAX_CELLS)
        fingerprints = 4 * cells
    per_cell = max(settings.per_cell, 256 // cells)
    return Shape(
        units=64,
        cells=cells,
        fingerprints=min(fingerprints, per_cell * cells, len(survey)),
        aps=min(len(survey.aps), GROUP * MAX_GROUPS),
        by_heading=has_headings(survey),
        max_regions=settings.max_regions,
    )


def _size_bound(survey: Survey, shape: Shape) -> float:
    """An upper bound, which saves a small site from being measured."""
    references = 9 * shape.cells + 2 * shape.fingerprints + 10 * TILE
    names = len(assemble([], survey, {})) + 256 * shape.cells
    return names + (references + shape.units) * (shape.aps + 128) + 10 * _NOTE_BYTES


def _fast_enough(survey: Survey, shape: Shape, max_us: float) -> Shape:
    one_each = shape._replace(fingerprints=min(shape.fingerprints, shape.cells))
    shapes = [shape, *(one_each._replace(max_regions=regions) for regions in (4, 3, 2, 1))]
    for each in shapes:
        if estimated_microseconds(survey, each) <= max_us:
            return each
    least = math.ceil(estimated_microseconds(survey, shapes[-1]) * 10) / 10
    raise UnsuitableError(
        f"no auto model is estimated to fit the budget of {max_us:g} µs a fix; "
        f"raise max_us to {least:g}"
    )


def _smaller_shapes(shape: Shape) -> Iterator[Shape]:
    """Ever smaller shapes, giving up first what costs the least accuracy."""
    yield shape
    while shape.fingerprints > shape.cells:
        fewer = max(int(_SHRINK * shape.fingerprints), shape.cells)
        yield (shape := shape._replace(fingerprints=fewer))
    yield (shape := shape._replace(by_heading=False))
    for step in range(1, 60):
        share = _SHRINK**step
        cells = int(np.clip(share * max(shape.cells, _CELLS), TILE, shape.cells))
        yield shape._replace(
            units=TILE * int(np.clip(4 * share**0.5 + 0.5, 1, 4)),
            cells=cells,
            fingerprints=min(shape.fingerprints, cells) * (cells > TILE),
            aps=int(np.clip(share * max(shape.aps, 2000), min(TILE, shape.aps), shape.aps)),
        )
        if share * max(shape.cells, shape.aps, 2000) < TILE:
            return
