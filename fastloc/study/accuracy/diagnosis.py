"""Find a survey's problems: places with few scans, places that look alike, and wrong labels.

The survey is split into five parts. For each scan, its nearest neighbour in each of the other four
parts *votes* for that neighbour's place.
"""

from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Bools, Doubles, Indices
from fastloc.base.progress import with_progress
from fastloc.methods import train
from fastloc.study.accuracy.outcomes import is_given
from fastloc.survey.metrics import IPIN_METRES_A_BUILDING, IPIN_METRES_A_FLOOR
from fastloc.survey.places import Places, group_rows
from fastloc.survey.splits import rank_within_places
from fastloc.survey.survey import Survey

_PARTS = 5
_REFERENCES_PER_PART = 2000
_MIN_ZONE_SCANS = 10
_ALIKE_FRACTION = 0.2  # two places are alike if each gives the other this fraction of its votes
_FAR_METRES = 5.0
_STRAY_METRES = 10.0
_NO_VOTE = -1

Finding = dict[str, Any]


class Diagnosis(NamedTuple):
    """The findings, worst first in each list. Scans are numbered from 1."""

    thin_places: list[Finding]
    alike_places: list[Finding]
    likely_mislabels: list[Finding]


def diagnose(survey: Survey) -> Diagnosis:
    """Check the labelled scans of a survey, by zone and by point."""
    usable = np.flatnonzero((survey.has_position | survey.has_zone) & (survey.readings.lengths > 0))
    if not len(usable):
        return Diagnosis([], [], [])
    survey = survey[usable]
    # Offsetting by place spreads the places that have a single scan over the parts.
    stretch = (rank_within_places(survey) * _PARTS).astype(int)
    votes = _votes(survey, (stretch + survey.place_index) % _PARTS)
    checks = [(_check_zones, survey.zone), (_check_points, survey.position)]
    found = [check(survey, votes, usable + 1) for check, labels in checks if labels is not None]
    thin, alike, mislabels = (list(chain(*lists)) for lists in zip(*found, strict=True))
    return Diagnosis(thin, alike, sorted(mislabels, key=lambda label: -len(label["scans"])))


def _check_zones(survey: Survey, votes: Indices, numbers: Indices) -> Diagnosis:
    """Check zones. A scan is suspect if all its votes name one other zone that is not alike."""
    zones = _ZonesOrPoints.of(survey, survey.places._replace(position=None), survey.has_zone)
    voted, own, pairs = zones.of_place[votes], zones.of_scan, zones.alike(votes)
    suspect = (voted == voted[:, :1]).all(axis=1) & (voted[:, 0] != own) & (own >= 0)
    suspect &= _hears_enough(survey)
    suspect &= np.bincount(own + 1)[own + 1] >= _PARTS  # a smaller zone is absent from some parts
    for a, b, _ in pairs:
        suspect &= ~(np.isin(own, (a, b)) & np.isin(voted[:, 0], (a, b)))
    if survey.position is not None:  # near a door, votes for the next room are normal
        nearest = _distance(survey, survey.place_index[:, None], votes).min(axis=1)
        suspect &= ~((nearest > 0) & (nearest <= _STRAY_METRES))
    return Diagnosis(
        zones.thin(_MIN_ZONE_SCANS if survey.position is None else 0),
        [zones.pair(*pair) for pair in pairs],
        zones.suspects(np.where(suspect, voted[:, 0], _NO_VOTE), numbers),
    )


def _check_points(survey: Survey, votes: Indices, numbers: Indices) -> Diagnosis:
    points, place = (
        _ZonesOrPoints.of(survey, survey.places, survey.has_position),
        survey.place_index,
    )
    # A point with mistyped coordinates agrees with itself, so here only other points vote.
    by_point = np.random.default_rng(0).permutation(survey.places.size)[place] % _PARTS
    looks_like = _far_consensus(survey, _votes(survey, by_point))
    whole_point = (np.bincount(place, looks_like >= 0) >= np.bincount(place) / 2)[place]
    stray = _distance(survey, place[:, None], votes).min(axis=1) > _STRAY_METRES
    suspect = whole_point | (stray & _hears_enough(survey))
    pairs = [pair for pair in points.alike(votes) if _distance(survey, *pair[:2]) > _FAR_METRES]
    return Diagnosis(
        points.thin(0),
        [points.pair(*pair) for pair in pairs],
        points.suspects(np.where(suspect, looks_like, _NO_VOTE), numbers),
    )


def _hears_enough(survey: Survey) -> Bools:
    """Find the scans that heard their usual number of APs. Others can match any place."""
    heard, place = survey.readings.lengths, survey.place_index
    usual = np.bincount(place, heard) / np.bincount(place)
    enough: Bools = heard >= 0.9 * np.minimum(usual[place], np.median(heard))
    return enough


def _votes(survey: Survey, part: Indices) -> Indices:
    """Return the place of each scan's neighbour in each other part: (n_scans, n_parts − 1)."""
    numbered = Survey(survey.readings, survey.aps, zone=survey.place_index)
    votes = np.full((len(survey), _PARTS), _NO_VOTE)
    for number in with_progress(np.unique(part), "Checking places"):
        references = numbered[part == number].sample(_REFERENCES_PER_PART // survey.places.size + 1)
        predicted = train(references, "knn", k=1).locate_many(numbered).zone
        assert predicted is not None
        votes[:, number] = np.where(is_given(predicted), predicted, _NO_VOTE)
    others: Indices = votes[np.arange(_PARTS) != part[:, None]]
    return others.reshape(-1, _PARTS - 1)


class _ZonesOrPoints(NamedTuple):
    """The units that are checked: either the survey's zones or its points."""

    places: Places  # a row for each unit
    of_place: Indices  # each place's unit; an extra last entry maps _NO_VOTE to itself
    of_scan: Indices  # each scan's unit; _NO_VOTE for a scan that lacks this kind of label

    @classmethod
    def of(cls, survey: Survey, places: Places, labelled: Bools) -> Self:
        unit = np.arange(places.size)
        if places.position is None:
            unit = group_rows(places.building, places.floor, places.zone, size=places.size)
        of_scan = np.where(labelled, unit[survey.place_index], _NO_VOTE)
        firsts = np.unique(unit, return_index=True)[1]
        unit[~np.isin(unit, of_scan)] = _NO_VOTE
        return cls(places.take(firsts), np.append(unit, _NO_VOTE), of_scan)

    def name(self, unit: int) -> str:
        position, zone, floor, building = (None if f is None else f[unit] for f in self.places)
        words = [] if position is None else ["({:.10g}, {:.10g})".format(*position)]
        words += [] if zone is None else [str(zone)]
        words += [] if floor is None or np.isnan(floor) else [f"on floor {floor:g}"]
        return " ".join(words + ([] if building is None else [f"of building {building}"]))

    def thin(self, fewest: int) -> list[Finding]:
        units, scans = np.unique(self.of_scan[self.of_scan >= 0], return_counts=True)
        enough = max(fewest, np.median(scans) / 3)
        return [
            {"place": self.name(units[at]), "scans": int(scans[at])}
            for at in np.argsort(scans, kind="stable")[: np.sum(scans < enough)]
        ]

    def alike(self, votes: Indices) -> list[tuple[int, int, float]]:
        """Find the pairs that often vote for each other, with the smaller of both fractions."""
        voted, size = self.of_place[votes], self.places.size
        voter = np.broadcast_to(self.of_scan[:, None], voted.shape)
        cast = (voter >= 0) & (voted >= 0)
        pairs, counts = np.unique(voter[cast] * size + voted[cast], return_counts=True)
        a, b = np.divmod(pairs, size)
        fractions = counts / np.bincount(voter[cast], minlength=size)[a]
        many = (fractions >= _ALIKE_FRACTION) & (counts >= _PARTS)  # more than one scan's votes
        fraction = dict(
            zip(zip(a[many], b[many], strict=True), fractions[many].tolist(), strict=True)
        )
        both = [
            (a, b, min(s, fraction[b, a]))
            for (a, b), s in fraction.items()
            if a < b and (b, a) in fraction
        ]
        return sorted(both, key=lambda pair: -pair[2])

    def pair(self, a: int, b: int, fraction: float) -> Finding:
        return {"places": [self.name(a), self.name(b)], "confused_share": fraction}

    def suspects(self, looks_like: Indices, numbers: Indices) -> list[Finding]:
        """Group by label the scans that look like another unit."""
        scans_of: dict[int, list[int]] = {}
        for scan in np.flatnonzero(looks_like >= 0).tolist():
            scans_of.setdefault(self.of_scan[scan], []).append(scan)
        return [
            {
                "labelled": self.name(unit),
                "looks_like": self.name(int(np.bincount(looks_like[scans]).argmax())),
                "scans": numbers[scans].tolist(),
            }
            for unit, scans in scans_of.items()
        ]


def _far_consensus(survey: Survey, votes: Indices) -> Indices:
    """Return the place where a scan's votes cluster, if that is far from the scan's label."""
    distances = _distance(survey, survey.place_index[:, None], votes)
    whole = (votes >= 0).all(axis=1) & ~np.isnan(distances).any(axis=1)
    if not whole.any():
        return np.full(len(survey), _NO_VOTE)
    far = max(_STRAY_METRES, 4 * float(np.median(distances[whole])))
    nearest, scatter = distances.min(axis=1), _distance(survey, votes[:, :1], votes).max(axis=1)
    return np.where(whole & (nearest > far) & (scatter < nearest), votes[:, 0], _NO_VOTE)


def _distance(survey: Survey, a: Any, b: Any) -> Doubles:
    """Return the metres between places, plus penalties for a different floor or building."""
    position, _, floor, building = survey.places
    assert position is not None
    metres = survey.frame.to_metres(position)[:, :2]
    distance: Doubles = np.linalg.norm(metres[a] - metres[b], axis=-1)
    if floor is not None:
        distance += IPIN_METRES_A_FLOOR * np.nan_to_num(abs(floor[a] - floor[b]))
    if building is not None:
        distance += IPIN_METRES_A_BUILDING * (building[a] != building[b])
    return distance
