"""Edit a survey: drop, rename or merge places, and exclude APs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

import numpy as np

from fastloc.base.arrays import Bools, SparseRows
from fastloc.base.errors import InputError
from fastloc.base.text import listed, quoted
from fastloc.survey.fields import label_key
from fastloc.survey.names import ap_key
from fastloc.survey.survey import Survey


def drop_places(survey: Survey, places: Iterable[str]) -> Survey:
    """Remove the scans at these places. A place is a zone's name, or a point written `x,y`."""
    kept = np.ones(len(survey), bool)
    for place in places:
        kept &= ~_scans_at(survey, place)
    if not kept.any():
        raise InputError("that would drop every scan; keep at least one place")
    return survey if kept.all() else survey[kept]


def rename_places(survey: Survey, names: Mapping[str, str]) -> Survey:
    """Put each place's scans in the zone `names[place]`. Places with one name are merged."""
    zone = np.full(len(survey), None) if survey.zone is None else survey.zone.copy()
    for place, name in names.items():
        zone[_scans_at(survey, place)] = name
    return survey.replace(zone=zone) if names else survey


def exclude_aps(survey: Survey, patterns: Iterable[str]) -> Survey:
    """Remove the APs that match a name, in any spelling, or a pattern such as `02:1a:*`."""
    excluded: set[str] = set()
    for pattern in patterns:
        key, glob = ap_key(pattern), pattern.lower()
        found = {ap for ap in survey.aps if ap_key(ap) == key or fnmatchcase(ap.lower(), glob)}
        if not found:
            raise InputError(f"no AP matches {quoted(pattern)}; there are {listed(survey.aps)}")
        excluded |= found
    if excluded and len(excluded) == len(survey.aps):
        raise InputError("that would exclude every AP; keep at least one")
    return survey.with_aps([ap for ap in survey.aps if ap not in excluded])


def without_markers(survey: Survey, markers: Sequence[float]) -> Survey:
    """Drop the readings whose level is another survey's marker for "not heard"."""
    _, columns, levels, aps = readings = survey.readings
    if (kept := ~np.isin(levels, markers)).all():
        return survey
    shape = len(survey), aps
    return survey.replace(
        rss=SparseRows.from_cells(readings.rows[kept], columns[kept], levels[kept], shape)
    )


def _scans_at(survey: Survey, place: str) -> Bools:
    zones = [] if survey.zone is None else survey.zone.tolist()
    names = set(zones) - {None}
    wanted = {name for name in names if label_key(name) == label_key(place.strip())}
    if wanted:
        return np.fromiter((zone in wanted for zone in zones), bool)
    with suppress(ValueError):
        point = [float(axis) for axis in place.split(",")]
        if survey.position is not None and 2 <= len(point) <= survey.position.shape[1]:
            there: Bools = np.abs(survey.position[:, : len(point)] - point).max(axis=1) < 1e-7
            if there.any():
                return there
    known = f"one of the zones {listed(sorted(map(str, names)))}" if names else "a point as X,Y"
    raise InputError(f"the survey has no place {quoted(place)}; give {known}")
