"""Evaluate a model's accuracy on test scans."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.base.checks import check_instance
from fastloc.base.text import columns
from fastloc.model import Model
from fastloc.model.health.report import describe_changes
from fastloc.study.accuracy.outcomes import LABELS, Outcomes, is_given, match_spelling
from fastloc.study.accuracy.tracking import Tracked
from fastloc.survey.groups import independent_groups
from fastloc.survey.metrics import ErrorSummary, ipin_score, mean_interval
from fastloc.survey.survey import Survey

_SAME_POINT_METRES = 0.01
_MAX_MAPPED_POINTS = 2000
_MISTAKES_SHOWN = 3
_DEVICES_SHOWN = 12
_MAX_DEVICES = 100
_DRIFT = ("vanished_aps", "new_aps", "moved_aps", "shifted_aps", "offset_db")

_LabelValue = str | int | None


def evaluate(model: Model, test: Survey, window: int = 1, *, track: bool = False) -> "Report":
    """Locate the test scans, and compare the fixes with the true labels.

    Parameters
    ----------
    model : Model
        The model to evaluate.
    test : Survey
        Labelled scans that the model was not trained on. APs are matched by name.
    window : int, default 1
        The number of consecutive scans to average for each fix. See `Survey.windows`.
    track : bool, default False
        Score the fixes of a `Tracker`, which gets each device's scans in order of time.

    Returns
    -------
    Report
        Errors, hit rates and signs of drift. Print it to see a summary.
    """
    check_instance("the model", model, Model, "fastloc.train or fastloc.load")
    report = Report.of(Outcomes.of(Tracked(model) if track else model, test, window), window)
    return replace(report, drift=drift_of(model, test))


def drift_of(model: Model, test: Survey) -> dict[str, Any] | None:
    """The part of `Model.check` that a report keeps. Imported trees have no survey to check."""
    if not model.ap_profile.detection_rate.any():
        return None
    health = model.check(test).as_dict()
    return {name: health[name] for name in _DRIFT}


@dataclass(frozen=True, repr=False)
class Report:
    """A model's accuracy on test scans.

    Errors are in metres, and fractions run from 0 to 1. A metric that does not apply is None.
    A scan that gets no fix counts as wrong for every label. Its error is that of a random guess:
    the root mean square distance from its true position to the model's places.

    Attributes
    ----------
    fixes : int
        The number of windows that were located.
    window : int
        The requested number of scans in a window.
    no_fix_share : float
        The fraction of windows that got no fix.
    unknown_share : float
        The fraction for which `known` was false, with or without a fix.
    scans_per_fix : float
        The mean size of the windows. It is below `window` if some places had too few scans.
    scored_positions : int
        The number of fixes that have a position error.
    mean, std, median, p75, p95, max : float or None
        Statistics of the position error.
    mean_of_fixed : float or None
        The mean error without the scans that got no fix.
    horizontal_mean : float or None
        The mean error without height.
    ipin_score : float or None
        The 75th percentile of the horizontal error, plus 15 m per wrong floor and 50 m for a
        wrong building.
    inside_radius : float or None
        The fraction of fixes whose error is at most their `radius`.
    point_hit_rate : float or None
        The fraction of fixes within 1 cm of the true position.
    zone_hit_rate, floor_hit_rate, building_hit_rate : float or None
        The fraction of fixes with the right label.
    intervals : dict
        95% bootstrap intervals `[low, high]` of the mean and the label hit rates, by name.
    confusion : dict
        For "zone", "floor" and "building", the confusion matrix as a list of its non-zero cells.
        Each cell is a dict of "truth", "answer" and "count".
    cdf : list of float or None
        The error at each percentile from 0 to 100.
    error_map : dict or None
        The lists "x", "y", "floor" and "error", with the mean error at each test point.
    by_device : list of dict
        If the test scans come from several devices: each "device", its number of "fixes", and
        its "mean", "zone_hit_rate" and "unknown_share".
    drift : dict or None
        "vanished_aps", "new_aps", "moved_aps", "shifted_aps" and "offset_db", from `Model.check`.
    errors : ndarray of shape (n_windows,) or None
        The error of each fix, with NaN where it has none.
    """

    fixes: int
    window: int
    no_fix_share: float
    unknown_share: float
    scans_per_fix: float = 1.0
    scored_positions: int = 0
    mean: float | None = None
    std: float | None = None
    median: float | None = None
    p75: float | None = None
    p95: float | None = None
    max: float | None = None
    mean_of_fixed: float | None = None
    horizontal_mean: float | None = None
    ipin_score: float | None = None
    inside_radius: float | None = None
    point_hit_rate: float | None = None
    zone_hit_rate: float | None = None
    floor_hit_rate: float | None = None
    building_hit_rate: float | None = None
    intervals: dict[str, list[float]] = field(default_factory=dict)
    confusion: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    cdf: list[float] | None = None
    error_map: dict[str, list[Any]] | None = None
    drift: dict[str, Any] | None = None
    by_device: list[dict[str, Any]] = field(default_factory=list)
    errors: Doubles | None = field(default=None, compare=False)

    @classmethod
    def of(cls, outcomes: Outcomes, window: int) -> Self:
        """Compute the metrics from the outcome of each window."""
        metrics: dict[str, Any] = {"intervals": {}, "confusion": {}}
        averaged = {}  # the rows and values of each metric that gets an interval
        if (scored := is_given(outcomes.error)).any():
            metrics |= _position_metrics(outcomes)
            averaged["mean"] = scored, outcomes.error[scored]
        for name in LABELS:
            truth, answer = getattr(outcomes.truth, name), getattr(outcomes.predicted, name)
            if truth is not None and answer is not None:
                labelled = is_given(truth)
                pairs = _label_pairs(truth[labelled], answer[labelled])
                hits = np.array([true == given for true, given in pairs])
                averaged[f"{name}_hit_rate"] = labelled, hits
                metrics["confusion"][name] = [
                    {"truth": true, "answer": given, "count": count}
                    for (true, given), count in Counter(pairs).most_common()
                ]
        group = independent_groups(outcomes.truth)
        for name, (rows, values) in averaged.items():
            metrics[name] = float(values.mean())
            if interval := mean_interval(values, group[rows]):
                metrics["intervals"][name] = list(interval)
        metrics["by_device"] = _by_device(outcomes)
        no_fix, unknown = (float(np.mean(~flags)) for flags in (outcomes.has_fix, outcomes.known))
        scans_per_fix = float(outcomes.scans.mean())
        return cls(len(outcomes.truth), window, no_fix, unknown, scans_per_fix, **metrics)

    def as_dict(self) -> dict[str, Any]:
        """Return every field except `errors`, as a dict that can be written as JSON."""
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
                if low != high:  # without any miss, the bootstrap interval is meaningless
                    text += f"  (95% interval {low} to {high})"
                rows.append((title, text))
        if self.no_fix_share and self.mean_of_fixed is not None:
            explanation = f"scored as random guesses; the others average {self.mean_of_fixed:.2f} m"
            rows.append(("", explanation))
        for name, cells in self.confusion.items():
            mistakes = [cell for cell in cells if cell["answer"] not in (cell["truth"], None)]
            for at, cell in enumerate(mistakes[:_MISTAKES_SHOWN]):
                mistake = "{truth} taken for {answer} ({count:,})".format(**cell)
                rows.append(("" if at else f"Commonest {name} mistakes", mistake))
        rows += map(_device_row, self.by_device[:_DEVICES_SHOWN])
        return columns(rows + (describe_changes(self.drift) if self.drift else []))


_METRES, _PERCENT = "{:.2f} m", "{:.1%}"
_LINES = (
    ("mean", "Mean error", _METRES),
    ("std", "Standard deviation", _METRES),
    ("median", "Median", _METRES),
    ("p75", "75th percentile", _METRES),
    ("p95", "95th percentile", _METRES),
    ("max", "Maximum", _METRES),
    ("ipin_score", "IPIN score", _METRES),
    ("inside_radius", "Inside the radius", _PERCENT),
    ("point_hit_rate", "Exact point", _PERCENT),
    ("zone_hit_rate", "Right zone", _PERCENT),
    ("floor_hit_rate", "Right floor", _PERCENT),
    ("building_hit_rate", "Right building", _PERCENT),
    ("unknown_share", "Flagged as unknown", _PERCENT),
    ("no_fix_share", "Without a fix", _PERCENT),
)


def _position_metrics(outcomes: Outcomes) -> dict[str, Any]:
    scored = is_given(outcomes.error)
    errors, radius = outcomes.error[scored], outcomes.radius[scored]
    horizontal, floors_off = outcomes.horizontal_error[scored], outcomes.floors_off[scored]
    fixed = outcomes.has_fix[scored]
    return ErrorSummary.of(errors)._asdict() | {
        "scored_positions": len(errors),
        "mean_of_fixed": float(errors[fixed].mean()) if fixed.any() else None,
        "horizontal_mean": float(np.maximum(horizontal, outcomes.min_error[scored]).mean()),
        "ipin_score": ipin_score(horizontal, floors_off, outcomes.wrong_building[scored]),
        "inside_radius": float(np.mean(errors <= radius)) if is_given(radius).any() else None,
        "point_hit_rate": float(np.mean(fixed & (errors < _SAME_POINT_METRES) & (floors_off == 0))),
        "cdf": np.percentile(errors, range(101)).tolist(),
        "error_map": _error_map(outcomes.truth, outcomes.error),
        "errors": outcomes.error,
    }


def _by_device(outcomes: Outcomes) -> list[dict[str, Any]]:
    """The devices with the most fixes come first."""
    devices, true, given = outcomes.truth.device, outcomes.truth.zone, outcomes.predicted.zone
    if devices is None or len(counts := Counter(devices.tolist())) < 2:
        return []
    right = np.full(len(devices), np.nan)
    if true is not None and given is not None:
        right = np.where(is_given(true), match_spelling(true, given) == given, np.nan)
    values = {"mean": outcomes.error, "zone_hit_rate": right, "unknown_share": ~outcomes.known}
    results = []
    for device, fixes in counts.most_common(_MAX_DEVICES):
        own = {name: each[(devices == device) & ~np.isnan(each)] for name, each in values.items()}
        means = {name: float(each.mean()) if len(each) else None for name, each in own.items()}
        results.append({"device": device, "fixes": fixes, **means})
    return results


def _device_row(result: dict[str, Any]) -> tuple[str, str]:
    styles = {
        "mean": _METRES,
        "zone_hit_rate": "{:.1%} right zone",
        "unknown_share": "{:.1%} unknown",
    }
    parts = [style.format(result[key]) for key, style in styles.items() if result[key] is not None]
    title = "Unnamed device" if result["device"] is None else f"Device {result['device']}"
    return title, f"{', '.join(parts)} ({result['fixes']:,} fixes)"


def _error_map(truth: Survey, errors: Doubles) -> dict[str, list[Any]]:
    assert truth.places.position is not None
    place = truth.place_index[is_given(errors)]
    means = np.bincount(place, errors[is_given(errors)]) / np.bincount(place).clip(min=1)
    shown = np.unique(place)
    shown = shown[:: -(-len(shown) // _MAX_MAPPED_POINTS)]
    position = truth.places.position[shown]
    x, y = (truth.frame.to_metres(position) if truth.degrees else position).T[:2].tolist()
    floors = truth.places.floor
    floor = [None] * len(shown) if floors is None else _labels(floors[shown])
    return {"x": x, "y": y, "floor": floor, "error": means[shown].tolist()}


def _label_pairs(truth: Array, answer: Array) -> list[tuple[_LabelValue, _LabelValue]]:
    if truth.dtype == object:
        truth = match_spelling(truth, answer)
    return list(zip(_labels(truth), _labels(answer), strict=True))


def _labels(values: Array) -> list[_LabelValue]:
    if values.dtype != object:
        values = np.where(is_given(values), np.nan_to_num(values).astype(int), np.array(None))
    return list(values.tolist())
