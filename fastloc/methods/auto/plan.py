"""Which members to train for a survey, and how large each may be within a budget."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fastloc.base.checks import check_positive
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.image import assemble
from fastloc.methods.auto import maps, net
from fastloc.methods.auto.member import Cost, Member
from fastloc.methods.preparation.cells import MAX_CELLS, Cells
from fastloc.methods.preparation.traits import has_headings, typical_aps
from fastloc.survey.survey import Survey

Trainer = Callable[[Survey], Member]

_NOTE_BYTES = 900  # with the steps that decide and trust
_GAUSSIAN_SHARE = 0.6  # of a budget; with more, it would starve the net
_COARSER_MAPS = 16_384, 4096, 1536
_MOST_HEADING_CELLS = 200_000
_REFERENCES = 4096, 512
# Hidden units, and the most places.
_NET_SHAPES = ((64,), 768), ((48,), 512), ((32,), 256), ((16,), 128), ((16,), 32)
_LONE_NET_SHAPES = ((128,), 768), ((96,), 768)
_FEW_APS = 32
_MOST_CLASSES, _MOST_APS = 2048, 20_000  # past either, a net learns too slowly to help a map


class Recipe(NamedTuple):
    """A member, and how to train its like on part of the survey."""

    member: Member
    train: Trainer
    cost: Cost


class Plan(NamedTuple):
    recipes: list[Recipe]  # in the order in which they run
    budget: Cost  # for the members of a blend together


def plan_members(survey: Survey, max_kb: float | None, max_us: float | None, seed: int) -> Plan:
    """The Gaussian map has first call on the budget, then the net, then the nearest scans.

    Where time is too short for a map, a forest competes with the net.
    """
    budget = _budget(survey, max_kb, max_us)
    gaussian = _first_that_fits(survey, _gaussian_maps(survey), budget.share(_GAUSSIAN_SHARE))
    room = budget.less(*(each.cost for each in gaussian))
    nets = _net(survey, room, seed, is_alone=not gaussian)
    room = room.less(*(each.cost for each in nets))
    nearest = _first_that_fits(survey, _nearest_scans(survey), room)
    recipes = gaussian + nets + nearest
    if not recipes:
        raise _refusal(survey, budget, max_kb)
    return Plan(recipes, budget)


def _budget(survey: Survey, max_kb: float | None, max_us: float | None) -> Cost:
    """What is left once the model has its APs, its labels and its note."""
    if max_us is not None:
        check_positive("max_us", max_us)
    size = np.inf
    if max_kb is not None:
        named = (field for field in (survey.zone, survey.building) if field is not None)
        labels = sum(len(str(label).encode()) + 9 for field in named for label in set(field))
        size = 1024 * max_kb - len(assemble([], survey, {})) - labels - _NOTE_BYTES
    return Cost(size, np.inf if max_us is None else max_us)


def _first_that_fits(survey: Survey, trainers: Iterable[Trainer], room: Cost) -> list[Recipe]:
    for train in trainers:
        member = train(survey)
        cost = Cost(member.size(survey) if room.size < np.inf else 0, member.microseconds)
        if cost.fits(room):
            return [Recipe(member, train, cost)]
    return []


def _refusal(survey: Survey, budget: Cost, max_kb: float | None) -> UnsuitableError:
    least = _net_shapes(survey, is_alone=False)[-1].cost(survey)
    if max_kb is not None and least.size > budget.size:
        kilobytes = math.ceil(max_kb + (least.size - budget.size) / 1024)
        return UnsuitableError(
            f"the smallest auto model takes {kilobytes:,} KB, over its budget of {max_kb:g} KB; "
            "raise max_kb, or keep fewer APs with best_aps"
        )
    return UnsuitableError(
        f"no auto model is estimated to fit the budget of {budget.microseconds:g} µs a fix; "
        f"raise max_us to {math.ceil(least.microseconds * 10) / 10:g}"
    )


def _gaussian_maps(survey: Survey) -> Iterator[Trainer]:
    places = survey.places.size
    by_heading = places * typical_aps(survey) <= _MOST_HEADING_CELLS and has_headings(survey)
    for most in (MAX_CELLS, *(fewer for fewer in _COARSER_MAPS if fewer < places)):
        yield partial(maps.gaussian_map, places=most, by_heading=by_heading)


def _nearest_scans(survey: Survey) -> Iterator[Trainer]:
    """Where they do little but tell whether a scan is known, a few hundred are enough."""
    for count in _REFERENCES[-1:] if maps.nearest_weight(survey) < 0.1 else _REFERENCES:
        yield partial(maps.nearest_scans, references=count)


def _net(survey: Survey, room: Cost, seed: int, is_alone: bool) -> list[Recipe]:
    for shape in _net_shapes(survey, is_alone):
        is_quick = shape.places <= _MOST_CLASSES and len(survey.aps) <= _MOST_APS
        if shape.cost(survey).fits(room) and (is_quick or is_alone):
            train = partial(net.net, shape=shape, seed=seed)
            return [Recipe(train(survey), train, shape.cost(survey))]
    return []


def _net_shapes(survey: Survey, is_alone: bool) -> list[net.Shape]:
    """From the best to the smallest. A net that stands alone is larger, and learns for longer."""
    for_places = np.clip(4000 * survey.places.size**0.5, 20_000, 120_000)
    lessons = int(max(for_places, min(15 * len(survey), 300_000)))
    shapes: list[tuple[tuple[int, ...], int]] = [*_NET_SHAPES]
    if is_alone:
        # Few APs tell places apart only in combination, which takes a second layer.
        shapes = [((64, 64), 768)] * (len(survey.aps) <= _FEW_APS) + [*_LONE_NET_SHAPES, *shapes]
        lessons = min(4 * lessons, 600_000)
    places = {most: len(Cells.of(survey, most)) for most in {most for _, most in shapes}}
    return [net.Shape(hidden, places[most], lessons) for hidden, most in shapes]
