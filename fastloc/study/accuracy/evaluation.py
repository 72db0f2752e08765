"""How accurate a model is on scans that it has not seen."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.base.checks import check_instance
from fastloc.base.text import columns
from fastloc.model import Model
from fastloc.study.accuracy.drift import Drift, describe_drift, find_drift
from fastloc.study.accuracy.outcomes import LABELS, Outcomes, is_given, respelled
from fastloc.survey.metrics import ErrorSummary, ipin_score, mean_interval
from fastloc.survey.survey import Survey

_SAME_POINT_METRES = 0.01
_MOST_MAPPED_POINTS = 2000
_MISTAKES_SHOWN = 3

Label = str | int | None


def evaluate(model: Model, test: Survey, window: int = 1) -> "Report":
    """Locate every run of `window` consecutive test scans, and score the fixes."""
    check_instance("the model", model, Model, "fastloc.train or fastloc.load")
    report = Report.of(Outcomes.of(model, test, window), window)
    return replace(report, drift=find_drift(model, test))


@dataclass(frozen=True, repr=False)
class Report:
    """Errors are in metres, and shares and rates run from 0 to 1. What does not apply is None.

    A scan without a fix misses every label and is charged the error of a blind guess.
    """

    fixes: int
    window: int
    no_fix_share: float
    unknown_share: float  # `known` was false, with or without a fix
    scans_per_fix: float = 1.0  # under `window` where a place had too few scans in a row
    scored_positions: int = 0  # how many fixes are behind the errors
    mean: float | None = None
    std: float | None = None
    median: float | None = None
    p75: float | None = None
    p95: float | None = None
    max: float | None = None
    mean_of_fixed: float | None = None  # leaves out the scans without a fix
    horizontal_mean: float | None = None
    ipin_score: float | None = None
    inside_radius: float | None = None
    point_hit_rate: float | None = None
    zone_hit_rate: float | None = None
    floor_hit_rate: float | None = None
    building_hit_rate: float | None = None
    # 95% intervals of the mean and the hit rates, by the name of the figure
    intervals: dict[str, list[float]] = field(default_factory=dict)
    # for zone, floor and building: the matrix's filled cells, as truth, answer and count
    confusion: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    cdf: list[float] | None = None  # the error at each percentile from 0 to 100
    error_map: dict[str, list[Any]] | None = None  # x, y, floor and mean error of test points
    drift: Drift | None = None
    errors: Doubles | None = field(default=None, compare=False)  # one for each window

    @classmethod
    def of(cls, outcomes: Outcomes, window: int) -> Self:
        figures: dict[str, Any] = {"intervals": {}, "confusion": {}}
        averaged = {}  # the rows and values behind each figure that gets an interval
        if (scored := is_given(outcomes.error)).any():
            figures |= _position_figures(outcomes)
            averaged["mean"] = scored, outcomes.error[scored]
        for name in LABELS:
            truth, answer = getattr(outcomes.truth, name), getattr(outcomes.answers, name)
            if truth is not None and answer is not None:
                labelled = is_given(truth)
                pairs = _label_pairs(truth[labelled], answer[labelled])
                hits = np.array([true == given for true, given in pairs])
                averaged[f"{name}_hit_rate"] = labelled, hits
                figures["confusion"][name] = [
                    {"truth": true, "answer": given, "count": count}
                    for (true, given), count in Counter(pairs).most_common()
                ]
        for name, (rows, values) in averaged.items():
            figures[name] = float(values.mean())
            if interval := mean_interval(values, outcomes.truth.place_index[rows]):
                figures["intervals"][name] = list(interval)
        no_fix, unknown = (float(np.mean(~flags)) for flags in (outcomes.answered, outcomes.known))
        scans_per_fix = float(outcomes.scans.mean())
        return cls(len(outcomes.truth), window, no_fix, unknown, scans_per_fix, **figures)

    def as_dict(self) -> dict[str, Any]:
        """Everything but `errors`, ready for JSON."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.compare}

    def __repr__(self) -> str:
        scans = "single scans" if self.window == 1 else f"windows of {self.window} scans"
        rows = [("Fixes", f"{self.fixes:,} ({scans})")]
        if self.scans_per_fix < self.window:
            short = f"{self.scans_per_fix:.1f} scans on average, as a window stays at one place"
            rows.append(("", short))
        if 0 < self.scored_positions < self.fixes:
            rows.append(("", f"{self.scored_positions:,} have a position to score"))
        for name, title, style in _LINES:
            if (value := getattr(self, name)) is not None and (value or name != "point_hit_rate"):
                text = style.format(value)
                low, high = map(style.format, self.intervals.get(name, (value, value)))
                if low != high:  # with no miss to resample, the bootstrap knows nothing
                    text += f"  (95% interval {low} to {high})"
                rows.append((title, text))
        if self.no_fix_share and self.mean_of_fixed is not None:
            charged = f"charged a blind guess; the others average {self.mean_of_fixed:.2f} m"
            rows.append(("", charged))
        for name, cells in self.confusion.items():
            mistakes = [cell for cell in cells if cell["answer"] not in (cell["truth"], None)]
            for at, cell in enumerate(mistakes[:_MISTAKES_SHOWN]):
                mistake = "{truth} taken for {answer} ({count:,})".format(**cell)
                rows.append(("" if at else f"Commonest {name} mistakes", mistake))
        return columns(rows + (describe_drift(self.drift) if self.drift else []))


_METRES, _SHARE = "{:.2f} m", "{:.1%}"
_LINES = (
    ("mean", "Mean error", _METRES),
    ("std", "Standard deviation", _METRES),
    ("median", "Median", _METRES),
    ("p75", "75th percentile", _METRES),
    ("p95", "95th percentile", _METRES),
    ("max", "Maximum", _METRES),
    ("ipin_score", "IPIN score", _METRES),
    ("inside_radius", "Inside the radius", _SHARE),
    ("point_hit_rate", "Exact point", _SHARE),
    ("zone_hit_rate", "Right zone", _SHARE),
    ("floor_hit_rate", "Right floor", _SHARE),
    ("building_hit_rate", "Right building", _SHARE),
    ("unknown_share", "Flagged as unknown", _SHARE),
    ("no_fix_share", "Without a fix", _SHARE),
)


def _position_figures(outcomes: Outcomes) -> dict[str, Any]:
    scored = is_given(outcomes.error)
    errors, radius = outcomes.error[scored], outcomes.radius[scored]
    horizontal, floors_off = outcomes.horizontal_error[scored], outcomes.floors_off[scored]
    fixed = outcomes.answered[scored]
    return ErrorSummary.of(errors)._asdict() | {
        "scored_positions": len(errors),
        "mean_of_fixed": float(errors[fixed].mean()) if fixed.any() else None,
        "horizontal_mean": float(np.maximum(horizontal, outcomes.least_error[scored]).mean()),
        "ipin_score": ipin_score(horizontal, floors_off, outcomes.wrong_building[scored]),
        "inside_radius": float(np.mean(errors <= radius)) if is_given(radius).any() else None,
        "point_hit_rate": float(np.mean(fixed & (errors < _SAME_POINT_METRES) & (floors_off == 0))),
        "cdf": np.percentile(errors, range(101)).tolist(),
        "error_map": _error_map(outcomes.truth, outcomes.error),
        "errors": outcomes.error,
    }


def _error_map(truth: Survey, errors: Doubles) -> dict[str, list[Any]]:
    assert truth.places.position is not None
    place = truth.place_index[is_given(errors)]
    means = np.bincount(place, errors[is_given(errors)]) / np.bincount(place).clip(min=1)
    shown = np.unique(place)
    shown = shown[:: -(-len(shown) // _MOST_MAPPED_POINTS)]
    position = truth.places.position[shown]
    x, y = (truth.frame.to_metres(position) if truth.degrees else position).T[:2].tolist()
    floors = truth.places.floor
    floor = [None] * len(shown) if floors is None else _labels(floors[shown])
    return {"x": x, "y": y, "floor": floor, "error": means[shown].tolist()}


def _label_pairs(truth: Array, answer: Array) -> list[tuple[Label, Label]]:
    if truth.dtype == object:
        truth = respelled(truth, answer)
    return list(zip(_labels(truth), _labels(answer), strict=True))


def _labels(values: Array) -> list[Label]:
    if values.dtype != object:
        values = np.where(is_given(values), np.nan_to_num(values).astype(int), np.array(None))
    return list(values.tolist())
