"""Scans that arrive one at a time, and the survey that they make. No table library is needed."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import SparseRows
from fastloc.base.errors import SurveyError
from fastloc.survey.names import ap_key, ap_name
from fastloc.survey.survey import Survey


class Scan(NamedTuple):
    """Levels in dBm by AP, and whatever else is known."""

    rss: dict[str, float]
    x: float | None = None
    y: float | None = None
    z: float | None = None
    degrees: bool = False
    heading: float | None = None
    zone: str | None = None
    floor: float | None = None
    building: str | None = None
    time: float | None = None
    device: str | None = None


def averaged(readings: Iterable[tuple[str, float]]) -> dict[str, float]:
    levels: dict[str, list[float]] = {}
    for ap, level in readings:
        levels.setdefault(ap_name(ap), []).append(level)
    return {ap: sum(repeats) / len(repeats) for ap, repeats in levels.items()}


def ap_order(name: str) -> str:
    return ap_name(name).lower()


def number_aps(
    spellings: Iterable[str], first: Sequence[str] = ()
) -> tuple[list[str], dict[str, int]]:
    """The distinct APs, those in `first` and then the rest in order, and each spelling's column."""
    keys = {
        spelling: ap_key(spelling) for spelling in chain(first, sorted(spellings, key=ap_order))
    }
    names: dict[int, str] = {}
    for spelling, key in keys.items():
        names.setdefault(key, spelling)
    column = {key: at for at, key in enumerate(names)}
    return list(names.values()), {spelling: column[key] for spelling, key in keys.items()}


def survey_of(scans: Sequence[Scan], aps: Sequence[str] = ()) -> Survey:
    rss, x, y, z, degrees, heading, zone, floor, building, time, device = zip(*scans, strict=True)
    if len({unit for unit, east in zip(degrees, x, strict=True) if east is not None}) > 1:
        raise SurveyError("some positions are in degrees and some are not; keep one kind")
    spellings = list(chain.from_iterable(rss))
    names, column_of = number_aps(dict.fromkeys(spellings), aps)
    rows = np.repeat(np.arange(len(scans)), list(map(len, rss)))
    columns = np.fromiter(map(column_of.__getitem__, spellings), np.int32, len(rows))
    levels = np.fromiter(chain.from_iterable(map(dict.values, rss)), np.float32, len(rows))
    return Survey(
        SparseRows.from_cells(rows, columns, levels, (len(scans), len(names))),
        names,
        position=np.array([x, y, z], float).T,
        degrees=any(degrees),
        heading=heading,
        zone=zone,
        floor=floor,
        building=building,
        time=time,
        device=device,
    )
