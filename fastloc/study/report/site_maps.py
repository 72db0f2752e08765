"""What a report needs to draw a site's coverage and tracks, which its rows do not hold."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from fastloc.model import Model
from fastloc.study.accuracy.outcomes import Outcomes
from fastloc.study.accuracy.tracking import Tracked
from fastloc.study.problem import Problem
from fastloc.study.runs import Run
from fastloc.survey import groups
from fastloc.survey.places import Places

_MAX_TRACKED = 2000


class SiteMaps(NamedTuple):
    """The surveyed places and, if the test scans were walked, the best method's tracks."""

    places: Places
    degrees: bool
    tracked_method: str = ""
    tracks: Outcomes | None = None

    @classmethod
    def of(cls, problem: Problem, runs: Iterable[Run]) -> Self:
        """Only fastloc's own models can be tracked, and a resumed run has kept none."""
        site, test = cls(problem.survey.places, problem.survey.degrees), problem.timed_scans
        candidates = [
            (row.accuracy.mean, row.method, model)
            for row, model in runs
            if isinstance(model, Model) and row.accuracy and row.accuracy.mean is not None
        ]
        if not candidates or not test.has_position.all() or groups.walks(test) is None:
            return site
        _, method, model = min(candidates, key=lambda candidate: candidate[0])
        walked = test[groups.in_time_order(test)[:_MAX_TRACKED]]
        return site._replace(tracked_method=method, tracks=Outcomes.of(Tracked(model), walked, 1))
