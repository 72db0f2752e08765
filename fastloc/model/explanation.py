"""Why a model gave the fix that it did."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastloc.base.text import printable
from fastloc.compiler.records import NONE
from fastloc.model.batches import Scan
from fastloc.survey.names import ap_name
from fastloc_ext.native import Fix

if TYPE_CHECKING:
    from fastloc.model.model import Model

_SHOWN = 5


class Candidate(NamedTuple):
    """A zone or, in a model without zones, a place, and its share of the decision's weight."""

    place: Fix
    share: float


@dataclass(frozen=True)
class Explanation:
    fix: Fix
    matched: dict[str, float]  # mean level in dBm, strongest first
    missing: tuple[str, ...]  # the model's other APs, those most often heard in the survey first
    new: tuple[str, ...]  # APs that the model does not know, and ignored
    candidates: tuple[Candidate, ...]  # heaviest first

    @property
    def runners_up(self) -> tuple[Candidate, ...]:
        return self.candidates[1:]

    def __str__(self) -> str:
        lists = {
            "matched": [f"{name} ({level:.0f})" for name, level in self.matched.items()],
            "missing": self.missing,
            "new": self.new,
            "candidates": [f"{_where(place)} {share:.0%}" for place, share in self.candidates],
        }
        verdict = _where(self.fix) + ("" if self.fix.known else " (unknown)")
        lines = [f"{len(items)} {name}: {_first_few(items)}" for name, items in lists.items()]
        return "\n".join(map(printable, [verdict, *lines]))


def explain(model: "Model", scan: Scan | Sequence[Scan], heading: float | None) -> Explanation:
    scans = model._as_scans(scan)
    fix, heard, candidates = model._look_inside(scan, heading)
    names = (name for each in scans if isinstance(each, dict) for name in each)
    by_share = np.argsort(-model.ap_profile.detection_rate, kind="stable").tolist()
    return Explanation(
        fix,
        {model.aps[ap]: heard[ap] for ap in sorted(heard, key=heard.__getitem__, reverse=True)},
        tuple(model.aps[ap] for ap in by_share if ap not in heard),
        tuple(dict.fromkeys(ap_name(name) for name in names if model._ap_number(name) == NONE)),
        _pooled(candidates),
    )


def _pooled(candidates: Iterable[tuple[Fix, float]]) -> tuple[Candidate, ...]:
    weights: defaultdict[tuple[object, ...], float] = defaultdict(float)
    places = {}
    for place, weight in candidates:
        if place.zone is not None:
            place = place.replace(x=None, y=None, z=None)
        key = tuple(place.as_dict().values())
        weights[key] += weight
        places[key] = place
    total = sum(weights.values()) or 1.0
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)
    return tuple(Candidate(places[key], weights[key] / total) for key in heaviest)


def _where(fix: Fix) -> str:
    parts = [
        None if fix.zone is None else str(fix.zone),
        None if fix.x is None else f"({fix.x:.9g}, {fix.y:.9g})",
        None if fix.floor is None else f"floor {fix.floor}",
        None if fix.building is None else f"building {fix.building}",
    ]
    return " ".join(filter(None, parts)) or "nowhere"


def _first_few(items: Sequence[str]) -> str:
    return ", ".join([*items[:_SHOWN], *["…"] * (len(items) > _SHOWN)]) or "-"
