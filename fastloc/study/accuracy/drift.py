"""Which APs have vanished, appeared or changed level since a model was trained."""

from typing import TypedDict

import numpy as np

from fastloc.base.arrays import Array, Doubles, SparseRows
from fastloc.base.text import first_few
from fastloc.model import Model
from fastloc.study.accuracy.outcomes import with_composed_labels
from fastloc.survey import fields
from fastloc.survey.names import ap_key
from fastloc.survey.places import Places, group_rows
from fastloc.survey.survey import Survey

_AREA_METRES = (10, 30)  # the side of an area: a tenth of the site, within these bounds
_WHOLE_SITE = 0.75  # the share of the site that test scans must visit to stand for all of it
_FEWEST_SCANS = 10
_ENOUGH_SCANS = 100_000
_LEAST_SHIFT_DB = 5.0
_LEAST_OFFSET_DB = 4.0
_SPREAD_OVER_PLACES_DB = 10.0
_NAMES_SHOWN = 4


class Drift(TypedDict):
    vanished_aps: list[str]
    new_aps: list[str]
    shifted_aps: dict[str, float]  # dB, beyond the offset
    offset_db: float | None  # what all the APs share, as when the phone changes


def find_drift(model: Model, test: Survey) -> Drift:
    """Compare what the test scans hear with what the training scans heard.

    Scans from one wing say little of the APs in another. Unless they cover the site, levels are
    not compared, and only an AP that was heard too widely to be out of range can have vanished.
    """
    new_aps = _new_aps(model, test)
    if len(test) > _ENOUGH_SCANS:
        test = test[np.random.default_rng(0).choice(len(test), _ENOUGH_SCANS, replace=False)]
    profile, readings = model.ap_profile, test.with_aps(model.aps).readings
    aps = np.array(model.aps, object)
    coverage, revisited = _coverage(with_composed_labels(model.places), test)
    whole_site, places = coverage >= _WHOLE_SITE, test.places.size
    heard = np.bincount(readings.columns, minlength=len(aps))

    share = profile.detection_rate - (0 if whole_site else 1 - coverage)
    expected = share * len(test)
    well_sampled = (share * places >= min(3, places / 2)) | (revisited >= _WHOLE_SITE)
    vanished = (expected >= _FEWEST_SCANS) & well_sampled & (heard <= expected / 50)

    drift = Drift(
        vanished_aps=aps[vanished].tolist(),
        new_aps=new_aps,
        shifted_aps={},
        offset_db=None,
    )
    compared = (heard >= _FEWEST_SCANS) & ~vanished & ~np.isnan(profile.level)
    if whole_site and compared.any():
        level, uncertainty = _mean_levels(readings, test.place_index)
        shift = level - profile.level
        drift["offset_db"] = offset = round(float(np.median(shift[compared])), 1)
        # Both surveys had luck in where their scans fell, unless they went to the very same places.
        luck = uncertainty * np.sqrt((1 - revisited) * (1 + min(places / model.places.size, 1)))
        least = np.maximum(_LEAST_SHIFT_DB, 3 * luck)
        for ap in np.flatnonzero(compared & (abs(shift - offset) > least)):
            drift["shifted_aps"][aps[ap]] = round(float(shift[ap]) - offset, 1)
    return drift


def describe_drift(drift: Drift) -> list[tuple[str, str]]:
    shifted = sorted(drift["shifted_aps"].items(), key=lambda pair: -abs(pair[1]))
    lists = {
        "Vanished APs": drift["vanished_aps"],
        "Shifted APs": [f"{name} ({shift:+.0f} dB)" for name, shift in shifted],
        "New APs": drift["new_aps"],
    }
    rows = [(title, first_few(names, _NAMES_SHOWN)) for title, names in lists.items() if names]
    if abs(drift["offset_db"] or 0) >= _LEAST_OFFSET_DB:
        rows.append(("All levels", f"{drift['offset_db']:+.1f} dB since training"))
    return rows


def _new_aps(model: Model, test: Survey) -> list[str]:
    if model.note.get("best_aps"):  # a new AP cannot be told from one that selection dropped
        return []
    known, heard = {*map(ap_key, model.aps)}, np.flatnonzero(np.bincount(test.readings.columns))
    return [test.aps[ap] for ap in heard if ap_key(test.aps[ap]) not in known]


def _coverage(surveyed: Places, test: Survey) -> tuple[float, float]:
    """The shares of the surveyed places that test scans came near, and that they stood on."""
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
    unevenness = np.sqrt(np.bincount(cells % aps, counts**2, aps)) / scans
    return mean, np.maximum(spread, _SPREAD_OVER_PLACES_DB) * unevenness
