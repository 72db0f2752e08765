"""A simulated building, for the demo, for tests and for sites larger than any public survey."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from fastloc.base.arrays import Doubles, Floats, Indices, Ints, SparseRows, starts_of
from fastloc.base.checks import check_count, check_integer, check_seed
from fastloc.base.errors import InputError
from fastloc.base.limits import MAX_APS, MAX_SCANS
from fastloc.base.progress import with_progress
from fastloc.survey.survey import Survey

ROOM_METRES = 6.0
FLOOR_HEIGHT_METRES = 3.5
DBM_AT_ONE_METRE = -36.0
PATH_LOSS_EXPONENT = 2.5
WALL_DB = 4.0
CEILING_DB = 14.0
BODY_DB = 6.0  # with the AP straight behind the user
SHADOWING_DB = 4.0
SHADOWING_METRES = 3.0  # how far shadowing stays correlated
NOISE_DB = 2.5
SENSITIVITY_DBM = -94.0
MISS_PROBABILITY = 0.05

_APS_IN_REACH = 40  # only these are simulated at a spot, so cost does not grow with the site
_WAVES = 8
_SCANS_AT_ONCE = 20_000


class Simulation(NamedTuple):
    """Two sets of scans from one simulated building.

    Attributes
    ----------
    survey : Survey
        Scans at the points of a grid.
    test : Survey
        Scans at random positions, with random headings.
    """

    survey: Survey
    test: Survey


def simulate(
    points: int = 144,
    aps: int = 12,
    *,
    rooms: int | None = None,
    floors: int = 1,
    per_point: int = 16,
    headings: int = 4,
    test_points: int = 60,
    per_test_point: int = 10,
    seed: int = 0,
) -> Simulation:
    """Simulate a survey of a building, and separate test scans from the same building.

    Parameters
    ----------
    points : int, default 144
        The number of surveyed points, over all floors.
    aps : int, default 12
        The number of APs, over all floors.
    rooms : int, optional
        The number of rooms, over all floors. The default is three for each AP. Each room is a
        zone, 6 m square.
    floors : int, default 1
        The number of floors.
    per_point : int, default 16
        The number of scans at each surveyed point.
    headings : int, default 4
        The scans at a point are divided among this many directions. With 0, the user faces a
        random direction and no heading is recorded.
    test_points : int, default 60
        The number of random test positions.
    per_test_point : int, default 10
        The number of scans at each test position.
    seed : int, default 0
        The same arguments and seed give the same scans.

    Returns
    -------
    Simulation
        The named tuple `(survey, test)`.
    """
    counts = {"points": points, "aps": aps, "floors": floors, "per_point": per_point}
    for name, count in (
        counts | {"test_points": test_points, "per_test_point": per_test_point}
    ).items():
        check_count(name, count)
    check_integer("headings", headings, least=0)
    rooms = check_integer(
        "rooms", max(3 * aps, floors) if rooms is None else rooms, floors, 3 * MAX_APS
    )
    if aps > MAX_APS or max(points * per_point, test_points * per_test_point) > MAX_SCANS:
        raise InputError(f"a survey holds at most {MAX_SCANS:,} scans and {MAX_APS:,} APs")

    # With separate generators, the survey's size affects neither the building nor the test scans.
    building_random, survey_random, test_random = np.random.default_rng(check_seed(seed)).spawn(3)
    building = _Building.design(rooms, floors, aps, building_random)
    if headings:
        directions = np.arange(per_point) * headings // per_point * 360 / headings
        facing = np.tile(directions, (points, 1))
    else:
        facing = survey_random.uniform(0, 360, (points, per_point))
    survey = building.record(building.plan.grid(points), facing, survey_random)
    facing = np.repeat(test_random.integers(0, 360, (test_points, 1)), per_test_point, axis=1)
    test = building.record(
        building.plan.scatter(test_points, test_random), facing * 1.0, test_random
    )
    if not headings:
        survey, test = survey.replace(heading=None), test.replace(heading=None)
    return Simulation(survey, test)


class _FloorPlan(NamedTuple):
    """Rooms in rows, the same on every floor. A spot is (x, y, floor), with x and y in metres."""

    columns: int
    rooms_per_floor: int
    floors: int

    @property
    def rooms(self) -> int:
        return self.rooms_per_floor * self.floors

    def spots(self, room: Indices, within: Doubles) -> Doubles:
        """Return a spot in each room. `within` gives its fractions of the width and depth."""
        floor, on_floor = np.divmod(room, self.rooms_per_floor)
        row, column = np.divmod(on_floor, self.columns)
        corner = np.column_stack([column, row])
        return np.column_stack([((corner + within) * ROOM_METRES).round(3), floor])

    def room_at(self, spots: Doubles) -> Indices:
        column, row = (spots[:, :2] // ROOM_METRES).T
        return np.array(spots[:, 2] * self.rooms_per_floor + row * self.columns + column, np.int64)

    def grid(self, count: int) -> Doubles:
        side = math.ceil(math.sqrt(count / self.rooms))
        cells = (2 * np.arange(count) + 1) * (self.rooms * side**2) // (2 * count)
        room, cell = np.divmod(cells, side**2)
        return self.spots(room, (np.column_stack(np.divmod(cell, side)) + 0.5) / side)

    def scatter(self, count: int, random: np.random.Generator) -> Doubles:
        """Return random spots that cover the rooms evenly."""
        room = ((np.arange(count) + random.random(count)) * self.rooms / count).astype(np.int64)
        return self.spots(room, random.uniform(0.05, 0.95, (count, 2)))


class _Building(NamedTuple):
    plan: _FloorPlan
    ap_spots: Doubles  # (APs, 3)
    waves: Floats  # (APs, waves, 3): each AP's shadowing is a sum of cos(a·x + b·y + c)

    @classmethod
    def design(cls, rooms: int, floors: int, aps: int, random: np.random.Generator) -> Self:
        per_floor = math.ceil(rooms / floors)
        plan = _FloorPlan(math.ceil(math.sqrt(per_floor)), per_floor, floors)
        waves = random.normal(0, math.sqrt(2) / SHADOWING_METRES, (aps, _WAVES, 3))
        waves[..., 2] = random.uniform(0, 2 * np.pi, (aps, _WAVES))
        return cls(plan, plan.scatter(aps, random), waves.astype(np.float32))

    def record(self, spots: Doubles, facing: Doubles, random: np.random.Generator) -> Survey:
        """Simulate a scan at each spot for each heading in that spot's row of `facing`."""
        repeats, aps = facing.shape[1], len(self.ap_spots)
        nearby = self._aps_in_reach(spots)
        step = max(_SCANS_AT_ONCE // repeats, 1)
        parts = []
        for first in with_progress(range(0, len(spots), step), "Simulating"):
            some = slice(first, first + step)
            levels = self._levels(spots[some], nearby[some], facing[some], random)
            heard = (levels >= SENSITIVITY_DBM) & (random.random(levels.shape) >= MISS_PROBABILITY)
            columns = np.broadcast_to(nearby[some, None], levels.shape)
            parts.append((heard.sum(axis=2).ravel(), columns[heard], levels[heard]))
        lengths, columns, levels = map(np.concatenate, zip(*parts, strict=True))
        zones = np.array([f"room {room + 1}" for room in self.plan.room_at(spots)], object)
        return Survey(
            SparseRows(starts_of(lengths), columns, levels, aps),
            ["02:00:00:" + ap.to_bytes(3).hex(":") for ap in range(aps)],
            position=spots[:, :2].repeat(repeats, axis=0),
            heading=facing.ravel(),
            zone=zones.repeat(repeats),
            floor=spots[:, 2].repeat(repeats) if self.plan.floors > 1 else None,
            notes=["These scans are simulated."],
        )

    def _aps_in_reach(self, spots: Doubles) -> Ints:
        scale = (1, 1, 2 * ROOM_METRES)  # a ceiling weakens a signal as much as two rooms do
        count = min(_APS_IN_REACH, len(self.ap_spots))
        nearest = KDTree(self.ap_spots * scale).query(spots * scale, count)[1]
        return np.sort(np.reshape(nearest, (-1, count))).astype(np.int32)

    def _levels(
        self, spots: Doubles, nearby: Ints, facing: Doubles, random: np.random.Generator
    ) -> Floats:
        """Return levels in whole dBm, of shape (n_spots, scans_per_spot, n_aps_in_reach)."""
        here, there = spots[:, None].astype(np.float32), self.ap_spots[nearby].astype(np.float32)
        east, north, up = np.moveaxis(there - here, 2, 0)
        distance = np.sqrt(east**2 + north**2 + (up * FLOOR_HEIGHT_METRES) ** 2).clip(min=1)
        walls = np.abs(np.floor(there / ROOM_METRES) - np.floor(here / ROOM_METRES))[..., :2]
        loss = 10 * PATH_LOSS_EXPONENT * np.log10(distance)
        loss += WALL_DB * walls.sum(axis=2) + CEILING_DB * np.abs(up)

        a, b, c = np.moveaxis(self.waves[nearby], 3, 0)
        phase = a * here[..., :1] + b * here[..., 1:2] + c * (1 + here[..., 2:])
        loss += np.cos(phase).sum(axis=2) * (SHADOWING_DB * math.sqrt(2 / _WAVES))

        turn = np.radians(facing, dtype=np.float32)[..., None] - np.arctan2(east, north)[:, None]
        levels: Floats = DBM_AT_ONE_METRE - loss[:, None] - BODY_DB / 2 * (1 - np.cos(turn))
        levels += NOISE_DB * random.standard_normal(levels.shape, np.float32)
        return levels.round()
