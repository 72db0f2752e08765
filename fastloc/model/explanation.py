"""The result of `Model.explain`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.text import printable
from fastloc.survey.names import ap_name
from fastloc_ext.native import Fix

_SHOWN = 5


class Candidate(NamedTuple):
    """A place that the model considered.

    Attributes
    ----------
    place : Fix
        A zone or, if the model has no zones, a position.
    share : float
        Its fraction of the total weight in the model's last decision, from 0 to 1.
    """

    place: Fix
    share: float


@dataclass(frozen=True)
class Explanation:
    """What a model heard and considered for one fix. Printing it gives a short summary.

    Attributes
    ----------
    fix : Fix
        The result of `Model.locate` for the same scan.
    matched : dict of str to float
        The known APs that were heard, with their mean levels in dBm, strongest first.
    missing : tuple of str
        The model's other APs. Those heard most often in the survey come first.
    new : tuple of str
        The APs that the model does not know, and ignored.
    candidates : tuple of Candidate
        The places in the model's last decision, by descending weight.
    """

    fix: Fix
    matched: dict[str, float]
    missing: tuple[str, ...]
    new: tuple[str, ...]
    candidates: tuple[Candidate, ...]

    @property
    def runners_up(self) -> tuple[Candidate, ...]:
        """All candidates except the first."""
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


def build_explanation(
    details: tuple[Fix, Mapping[int, float], Iterable[tuple[Fix, float]]],
    aps: Sequence[str],
    detection_rates: Doubles,
    new_aps: Iterable[str],
) -> Explanation:
    """Name and sort the `details` that `Model._locate_with_details` returned."""
    fix, heard, candidates = details
    most_common = np.argsort(-detection_rates, kind="stable").tolist()
    return Explanation(
        fix,
        matched={aps[ap]: heard[ap] for ap in sorted(heard, key=heard.__getitem__, reverse=True)},
        missing=tuple(aps[ap] for ap in most_common if ap not in heard),
        new=tuple(dict.fromkeys(map(ap_name, new_aps))),
        candidates=_pooled(candidates),
    )


def _pooled(candidates: Iterable[tuple[Fix, float]]) -> tuple[Candidate, ...]:
    """Merge the candidates of each zone, or of each position if there are no zones."""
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
