"""How large a model to build for a survey, within budgets of size and time."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from fastloc.base.errors import UnsuitableError
from fastloc.compiler.image import assemble
from fastloc.compiler.records import GROUP, MAX_GROUPS, TILE
from fastloc.compiler.steps import SECTORS
from fastloc.methods.auto.ensemble import Ensemble, Shape, fingerprint_weight
from fastloc.methods.auto.net import MAX_SCORED_CELLS
from fastloc.methods.auto.settings import Settings
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import has_headings, typical_aps
from fastloc.survey.survey import Survey

_DEFAULT_BYTES, _DEFAULT_BYTES_PER_CELL = 3_600_000, 2400  # the check's map adds up to a tenth
_NOTE_BYTES = 1100  # with the records of the novelty and calibration steps
_CELLS, _FINGERPRINTS = 768, 4096
_MAX_PLACES_PER_CELL = 32  # a larger site gets more cells, which the net is too small to score
_MAX_CELLS = 1 << 14
_MAX_LEVELS_BY_HEADING = 50_000  # nine maps of more would crowd out the fingerprints
_SHRINK = 0.9
_MAP_WORTH_CELLS = 2
_NEGLIGIBLE_WEIGHT = 0.05


def choose_shape(
    survey: Survey,
    max_kb: float | None,
    max_us: float | None,
    settings: Settings,
    other_bytes: Callable[[float], int],
) -> Shape:
    """Return the largest shape that fits the budgets.

    `other_bytes` gives the size of the model's other data, which grows with the budget in KB.
    """
    reserved_bytes = other_bytes(max_kb or math.inf)
    shape = _full_shape(survey, settings)
    if max_us is not None:
        shape = _fast_enough(survey, shape, max_us)
    default = max(_DEFAULT_BYTES, _DEFAULT_BYTES_PER_CELL * shape.cells)
    budget = default if max_kb is None else min(1024 * max_kb, default)
    if _size_bound(survey, shape) + reserved_bytes <= budget:
        return shape

    @cache
    def size_of(shape: Shape) -> int:
        untrained = Ensemble(survey, shape, settings).untrained_steps()
        return len(assemble(untrained, survey, {})) + _NOTE_BYTES + reserved_bytes

    def largest(shapes: list[Shape]) -> Shape:
        """The first that fits, or else the last."""
        return shapes[bisect_left(shapes[:-1], True, key=lambda each: size_of(each) <= budget)]

    if size_of(shape) <= budget:
        return shape
    chosen = largest([*_with_fewer_fingerprints(shape), *_shrunk(shape)])
    is_cramped = chosen.cells < shape.cells or size_of(chosen) > budget
    if is_cramped and _label_count(survey) <= MAX_SCORED_CELLS:
        # Without a map, there is room for more cells. That is better if there are many more.
        net_alone = largest(_shrunk(shape._replace(maps=0, cells=min(shape.cells, _CELLS))))
        if net_alone.cells > _MAP_WORTH_CELLS * chosen.cells or size_of(chosen) > budget:
            chosen = net_alone
    if size_of(chosen) <= budget:
        return chosen
    if max_kb is None or size_of(chosen) <= 1024 * max_kb:
        return shape  # the names alone are over the default size
    least_kb, own_bytes = max_kb, size_of(chosen) - reserved_bytes
    while (needed := own_bytes + other_bytes(least_kb)) > 1024 * least_kb:
        least_kb = math.ceil(needed / 1024)
    raise UnsuitableError(
        f"the smallest auto model takes {least_kb:,} KB, over its "
        f"budget of {max_kb:g} KB; raise max_kb, or keep fewer APs with best_aps"
    )


def estimated_microseconds(survey: Survey, shape: Shape) -> float:
    """The time of a scan in a batch, on a desktop core with AVX-512."""
    heard = typical_aps(survey)
    regions = min(shape.max_regions, -(-shape.cells // TILE))
    tiles = math.ceil(shape.fingerprints / shape.cells)
    listing = 0.002 * shape.units / TILE * math.ceil(shape.cells / TILE**2)
    return 0.24 + 0.006 * heard + listing + regions * (0.04 + 0.0004 * heard * (3 + tiles))


def _full_shape(survey: Survey, settings: Settings) -> Shape:
    places = survey.places.size
    cells, fingerprints = min(places, _CELLS), _FINGERPRINTS
    if places > _CELLS * _MAX_PLACES_PER_CELL:
        cells = min(places // 6, _MAX_CELLS)
        fingerprints = 4 * cells
    cells = max(cells, _label_count(survey))
    by_heading = cells * typical_aps(survey) <= _MAX_LEVELS_BY_HEADING and has_headings(survey)
    if fingerprint_weight(survey, settings) < _NEGLIGIBLE_WEIGHT:
        fingerprints = 0
    per_cell = max(6, 256 // cells)
    return Shape(
        units=64,
        cells=cells,
        fingerprints=min(fingerprints, per_cell * cells, len(survey)),
        aps=min(len(survey.aps), GROUP * MAX_GROUPS),
        maps=SECTORS + 1 if by_heading else 1,
        max_regions=4,
    )


def _label_count(survey: Survey) -> int:
    """The fewest cells that the survey can have."""
    return len(Cells.of(survey, 1))


def _size_bound(survey: Survey, shape: Shape) -> float:
    """An upper bound, which saves a small site from being measured."""
    references = 9 * shape.cells + 2 * shape.fingerprints + 10 * TILE
    names = len(assemble([], survey, {})) + 256 * shape.cells
    return names + (references + shape.units) * (shape.aps + 128) + 10 * _NOTE_BYTES


def _fast_enough(survey: Survey, shape: Shape, max_us: float) -> Shape:
    one_each = shape._replace(fingerprints=min(shape.fingerprints, shape.cells))
    shapes = [shape, *(one_each._replace(max_regions=regions) for regions in (4, 3, 2, 1))]
    # On a very large site, most of the time goes on listing the regions.
    shapes += [shapes[-1]._replace(units=units) for units in (2 * TILE, TILE)]
    for each in shapes:
        if estimated_microseconds(survey, each) <= max_us:
            return each
    least = math.ceil(estimated_microseconds(survey, shapes[-1]) * 10) / 10
    raise UnsuitableError(
        f"no auto model is estimated to fit the budget of {max_us:g} µs a fix; "
        f"raise max_us to {least:g}"
    )


def _with_fewer_fingerprints(shape: Shape) -> Iterator[Shape]:
    while shape.fingerprints > shape.cells:
        fewer = max(int(_SHRINK * shape.fingerprints), shape.cells)
        yield (shape := shape._replace(fingerprints=fewer))
    yield shape._replace(is_lean=True)


def _shrunk(shape: Shape) -> list[Shape]:
    """Ever smaller shapes without fingerprints. A small site loses units before it loses cells."""
    cells, aps = max(shape.cells, _CELLS), max(shape.aps, _CELLS)
    shapes = []
    for share in _SHRINK ** np.arange(math.log(TILE / max(cells, aps), _SHRINK) + 1):
        fewer = min(max(int(share * cells), TILE), shape.cells)
        units = TILE * int(np.clip(share * (6 if shape.maps else 8), 1, 3 if shape.maps else 4))
        shapes.append(
            Shape(
                units=min(units, shape.units),
                cells=fewer,
                fingerprints=0,
                aps=min(max(int(share * aps * 1.5), TILE), shape.aps),
                maps=shape.maps if 2 * fewer >= shape.cells else min(shape.maps, 1),
                max_regions=min(shape.max_regions, 4 if units > TILE else 3),
                is_lean=True,
            )
        )
    return shapes
