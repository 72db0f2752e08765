"""Whether a larger survey would help, judged by how much a smaller one hurts."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.errors import UnsuitableError
from fastloc.base.progress import with_progress
from fastloc.base.text import columns
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.accuracy.outcomes import ModelLike, Outcomes
from fastloc.survey import groups
from fastloc.survey.splits import rank_within_places
from fastloc.survey.survey import Survey

# Each share of the survey, with the ranks at which its samples start. The half matters most, so it
# is the mean of both halves.
_SAMPLES = {0.25: (0.0,), 0.5: (0.0, 0.5)}
_MIN_POINTS = 16
_MIN_SCANS_PER_PLACE = 4
_HELPFUL_GAIN = 0.05


@dataclass(frozen=True, repr=False)
class LearningCurve:
    """The error after training on a quarter, a half and all of the survey.

    Attributes
    ----------
    in_metres : bool
        Whether the error is the mean in metres, and not the fraction of wrong zones.
    errors : dict
        For "places" and "scans per place", where they can be thinned: the three errors.
    """

    in_metres: bool
    errors: dict[str, list[float]]

    @property
    def gains(self) -> dict[str, float]:
        """The fraction of the error that the last doubling removed. The next gains rather less."""
        return {
            what: 1 - whole / half if half else 0 for what, (_, half, whole) in self.errors.items()
        }

    def as_dict(self) -> dict[str, Any]:
        """Return the fields and `gains`, as a dict that can be written as JSON."""
        return asdict(self) | {"shares": [*_SAMPLES, 1.0], "gains": self.gains}

    def __repr__(self) -> str:
        title, style = ("Mean error", "{:.2f} m") if self.in_metres else ("Wrong zone", "{:.1%}")
        rows = [[f"{title} with", "a quarter", "half", "all"]]
        rows += [[f"of the {what}", *map(style.format, each)] for what, each in self.errors.items()]
        advice = [
            f"More {what} should help: the last doubling removed {gain:.0%} of the error."
            if gain >= _HELPFUL_GAIN
            else f"More {what} would hardly help."
            for what, gain in self.gains.items()
        ]
        return "\n".join([columns(rows, "<>>>"), *advice])


def learning_curve(
    pairs: Iterable[tuple[Survey, Survey]], train: Callable[[Survey], ModelLike], window: int = 1
) -> LearningCurve:
    """Train on parts of each pair's survey, and test on its test scans."""
    surveys, tests = zip(*pairs, strict=True)
    ranks = [_ranks(survey) for survey in surveys]
    if not (ways := [what for what in ranks[0] if all(what in each for each in ranks)]):
        raise UnsuitableError("the survey has too few scans for a learning curve; add more")

    def report(parts: Iterable[Survey]) -> Report:
        outcomes = [Outcomes.of(train(s), t, window) for s, t in zip(parts, tests, strict=True)]
        return Report.of(Outcomes.pooled(outcomes), window)

    def error(result: Report) -> float:
        return 1 - (result.zone_hit_rate or 0) if result.mean is None else result.mean

    def thinned_error(what: str, start: float, end: float) -> float:
        kept = ((start <= each[what]) & (each[what] < end) for each in ranks)
        return error(report(survey[rows] for survey, rows in zip(surveys, kept, strict=True)))

    whole, errors = report(surveys), dict[str, list[float]]()
    for what in with_progress(ways, "Learning curves"):
        errors[what] = [
            float(np.mean([thinned_error(what, start, start + share) for start in starts]))
            for share, starts in _SAMPLES.items()
        ] + [error(whole)]
    return LearningCurve(whole.mean is not None, errors)


def _ranks(survey: Survey) -> dict[str, Doubles]:
    """For each way to thin the survey, each scan's rank from 0 to 1."""
    ranks = {}
    if survey.has_position.all() and survey.places.size >= _MIN_POINTS:
        unit = groups.walks(survey)
        unit = survey.place_index if unit is None else unit
        ranks["places"] = np.random.default_rng(0).permutation(unit.max() + 1)[unit] / (
            unit.max() + 1
        )
    if np.median(np.bincount(survey.place_index)) >= _MIN_SCANS_PER_PLACE:
        ranks["scans per place"] = rank_within_places(survey)
    return ranks
