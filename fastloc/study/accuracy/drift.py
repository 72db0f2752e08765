"""Find the APs that have vanished, appeared or changed level since a model was trained."""

from typing import TypedDict

import numpy as np

from fastloc.base.arrays import Array, Doubles, SparseRows
from fastloc.base.text import first_few
from fastloc.model import Model
from fastloc.study.accuracy.outcomes import with_nfc_labels
from fastloc.survey import fields
from fastloc.survey.names import ap_key
from fastloc.survey.places import Places, group_rows
from fastloc.survey.survey import Survey

_AREA_METRES = (10, 30)  # the side of an area: a tenth of the site, within these bounds
_WHOLE_SITE = 0.75  # test scans that cover this fraction of the site represent all of it
_MIN_SCANS = 10
_MAX_SCANS_USED = 100_000
_MIN_SHIFT_DB = 5.0
_MIN_OFFSET_DB = 4.0
_SPREAD_OVER_PLACES_DB = 10.0
_NAMES_SHOWN = 4


class Drift(TypedDict):
    """How the APs have changed since training."""

    vanished_aps: list[str]
    new_aps: list[str]
    shifted_aps: dict[str, float]  # each AP's shift in dB, after subtracting the offset
    offset_db: float | None  # the shift that all APs have in common, as with a different phone


def find_drift(model: Model, test: Survey) -> Drift:
    """Compare the APs and levels of the test scans with those of the training scans.

    Scans from one wing say little about the APs in another. So if the test scans do not cover the
    site, levels are not compared. An AP then counts as vanished only if training heard it in too
    many places for it to be out of range now.
    """
    new_aps = _new_aps(model, test)
    if len(test) > _MAX_SCANS_USED:
        test = test[np.random.default_rng(0).choice(len(test), _MAX_SCANS_USED, replace=False)]
    profile, readings = model.ap_profile, test.with_aps(model.aps).readings
    aps = np.array(model.aps, object)
    coverage, revisited = _coverage(with_nfc_labels(model.places), test)
    whole_site, places = coverage >= _WHOLE_SITE, test.places.size
    heard = np.bincount(readings.columns, minlength=len(aps))

    share = profile.detection_rate - (0 if whole_site else 1 - coverage)
    expected = share * len(test)
    well_sampled = (share * places >= min(3, places / 2)) | (revisited >= _WHOLE_SITE)
    vanished = (expected >= _MIN_SCANS) & well_sampled & (heard <= expected / 50)

    drift = Drift(
        vanished_aps=aps[vanished].tolist(),
        new_aps=new_aps,
        shifted_aps={},
        offset_db=None,
    )
    compared = (heard >= _MIN_SCANS) & ~vanished & ~np.isnan(profile.level)
    if whole_site and compared.any():
        level, uncertainty = _mean_levels(readings, test.place_index)
        shift = level - profile.level
        drift["offset_db"] = offset = round(float(np.median(shift[compared])), 1)
        # Both means depend on which places were sampled, unless the places are the same.
        sampling_error = uncertainty * np.sqrt(
            (1 - revisited) * (1 + min(places / model.places.size, 1))
        )
        min_shift = np.maximum(_MIN_SHIFT_DB, 3 * sampling_error)
        for ap in np.flatnonzero(compared & (abs(shift - offset) > min_shift)):
            drift["shifted_aps"][aps[ap]] = round(float(shift[ap]) - offset, 1)
    return drift


def describe_drift(drift: Drift) -> list[tuple[str, str]]:
    """Return the drift as (title, text) rows for a report."""
    shifted = sorted(drift["shifted_aps"].items(), key=lambda pair: -abs(pair[1]))
    lists = {
        "Vanished APs": drift["vanished_aps"],
        "Shifted APs": [f"{name} ({shift:+.0f} dB)" for name, shift in shifted],
        "New APs": drift["new_aps"],
    }
    rows = [(title, first_few(names, _NAMES_SHOWN)) for title, names in lists.items() if names]
    if abs(drift["offset_db"] or 0) >= _MIN_OFFSET_DB:
        rows.append(("All levels", f"{drift['offset_db']:+.1f} dB since training"))
    return rows


def _new_aps(model: Model, test: Survey) -> list[str]:
    if model.note.get("best_aps"):  # an AP that selection dropped would look new
        return []
    known, heard = {*map(ap_key, model.aps)}, np.flatnonzero(np.bincount(test.readings.columns))
    return [test.aps[ap] for ap in heard if ap_key(test.aps[ap]) not in known]


def _coverage(surveyed: Places, test: Survey) -> tuple[float, float]:
    """Return the fractions of surveyed places that have test scans nearby, and exactly there."""
    sizes = [surveyed.size, test.places.size]
    position, zone, floor, building = (
        None if ours is None or theirs is None else fields.join([ours, theirs], sizes)
        for ours, theirs in zip(surveyed, test.places, strict=True)
    )

    def visited(*where: Array | None) -> float:
        area = group_rows(building, floor, *where, size=sum(sizes))
        return float(np.isin(area[: surveyed.size], area[surveyed.size :]).mean())

    if position is None:
        return visited(zone), visited(zone)
    metres = test.frame.unwrap(position[:, :2]) * test.frame.metres_per_unit[:2]
    extent = np.nanmax(metres, axis=0) - np.nanmin(metres, axis=0)
    side = np.clip(extent.max() / 10, *_AREA_METRES)
    return visited(*(metres // side).T), visited(*metres.round(2).T)


def _mean_levels(readings: SparseRows, place: Array) -> tuple[Doubles, Doubles]:
    """Each AP's mean level, and its standard error with a place counted as one observation."""
    _, columns, levels, aps = readings
    scans = np.bincount(columns, minlength=aps).clip(min=1)
    mean = np.bincount(columns, levels, aps) / scans
    spread = np.sqrt(np.bincount(columns, (levels - mean[columns]) ** 2, aps) / scans)
    cells, counts = np.unique(place[readings.rows] * aps + columns, return_counts=True)
    # A place with many scans pulls the mean further than one with few.
    relative_error = np.sqrt(np.bincount(cells % aps, counts**2, aps)) / scans
    return mean, np.maximum(spread, _SPREAD_OVER_PLACES_DB) * relative_error
