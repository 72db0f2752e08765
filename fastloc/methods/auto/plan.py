"""Which members to train for a survey, and how large each may be within a budget."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fastloc.base.errors import InputError
from fastloc.compiler.image import assemble
from fastloc.compiler.trust import Term
from fastloc.methods.auto import maps, net
from fastloc.methods.auto.member import Cost, Member, has_headings, typical_aps
from fastloc.survey.survey import Survey

_FRAME = Cost(size=1200, microseconds=0.25)  # the note, and hearing, deciding and trusting
_MAPS_SHARE = 0.75  # of a budget; the rest is kept for the net
_MOST_HEADING_CELLS = 200_000
_REFERENCES = 4096


class Recipe(NamedTuple):
    """A member, and how to train its like on part of the survey."""

    member: Member
    train: Callable[[Survey], Member]
    weight: float
    oddness: Term  # what rises for a scan unlike the survey, when this member runs last


def budget_for(survey: Survey, max_kb: float | None, max_us: float | None) -> Cost:
    """What is left for the members."""
    if max_us is not None and not (isinstance(max_us, int | float) and max_us > 0):
        raise InputError(f"the setting max_us is {max_us!r}; give a positive number")
    whole = Cost(1024 * (max_kb or np.inf), max_us or np.inf)
    return whole.less(_FRAME).less(Cost(len(assemble([], survey, {})), 0))


def plan_members(survey: Survey, budget: Cost, seed: int) -> list[Recipe]:
    """Members that fit the budget together, in the order in which they run."""
    for_maps = budget.share(_MAPS_SHARE)
    gaussian, spent = _first_that_fits(survey, _gaussian_maps(survey), for_maps)
    budget, for_maps = budget.less(spent), for_maps.less(spent)
    sizes = _REFERENCES, _REFERENCES // 4
    trainers = (partial(maps.nearest_scans, references=size) for size in sizes)
    nearest, spent = _first_that_fits(survey, trainers, for_maps)
    budget = budget.less(spent)

    shapes = list(_net_shapes(survey, is_alone=not gaussian))
    shape = next((shape for shape in shapes if shape.cost(survey).fits(budget)), shapes[-1])
    train_net = partial(net.net, shape=shape, seed=seed)
    return [
        *(Recipe(*each, 1.0, Term.BEST_COST) for each in gaussian),
        Recipe(train_net(survey), train_net, 1.0, Term.BEST_COST),
        *(Recipe(*each, 0.7, Term.MEAN_COST) for each in nearest),
    ]


Trainer = Callable[[Survey], Member]


def _first_that_fits(
    survey: Survey, trainers: Iterator[Trainer], budget: Cost
) -> tuple[list[tuple[Member, Trainer]], Cost]:
    for train in trainers:
        member = train(survey)
        cost = member.cost(survey) if budget.size < np.inf else Cost(0, member.microseconds)
        if cost.fits(budget):
            return [(member, train)], cost
    return [], Cost(0, 0)


def _gaussian_maps(survey: Survey) -> Iterator[Trainer]:
    if has_headings(survey) and survey.places.size * typical_aps(survey) <= _MOST_HEADING_CELLS:
        yield partial(maps.gaussian_map, by_heading=True)
    yield partial(maps.gaussian_map, by_heading=False)


def _net_shapes(survey: Survey, is_alone: bool) -> Iterator[net.Shape]:
    """From the best to the smallest."""
    places = survey.places.size
    lessons = int(np.clip(4000 * places**0.5, 20_000, 120_000)) * (4 if is_alone else 1)
    for units, most in [(128, 768)] * is_alone + [
        (64, 768),
        (48, 512),
        (32, 256),
        (16, 128),
        (16, 32),
    ]:
        yield net.Shape((units,), min(places, most), lessons)
