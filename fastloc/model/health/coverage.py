"""How much of a site the recent scans came near, and whether that is enough for a refresh.

A repair that fits one wing makes that wing attract the fixes from all the others.
benchmarks/upkeep_limits.py chooses the limits again without each site.
"""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Floats
from fastloc.model.health.changes import Changes
from fastloc.survey.areas import AreaMap, mismatch

_NEEDED = 0.6
_NEEDED_WITH_MANY_APS = 0.8  # a stale model then loses little, so a repair must be surer
_MANY_APS = 30  # unchanged ones in a scan


class Coverage(NamedTuple):
    """Fractions of the site's areas."""

    reached: float
    needed: float

    @property
    def is_enough(self) -> bool:
        return self.reached >= self.needed

    @classmethod
    def of(cls, areas: AreaMap, changes: Changes, levels: Floats) -> Self:
        """An area is reached if a scan matched it, or one of the few areas most like it."""
        signal = areas.strengths
        count = max(round(len(signal) ** 0.5 / 2), 1)
        alike = np.argsort(mismatch(signal, signal), axis=1, kind="stable")[:, :count]
        reached = np.isin(alike, changes.area[changes.inside]).any(axis=1)
        has_many = np.median(np.isfinite(levels[changes.inside]).sum(axis=1)) >= _MANY_APS
        return cls(float(reached.mean()), _NEEDED_WITH_MANY_APS if has_many else _NEEDED)
