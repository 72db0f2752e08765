"""A survey: scans, and what is known of where, when and how each was taken."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Bools, Floats, Indices, SparseRows, spans, starts_of
from fastloc.base.checks import check_count, check_seed
from fastloc.base.errors import SurveyError
from fastloc.survey import fields
from fastloc.survey.names import ap_key
from fastloc.survey.places import Frame, Places, group_rows, heading_sector

FIELDS = ("position", "heading", "zone", "floor", "building", "time", "device")
UNLABELLED = "No scan has a position or a zone"  # how the reader's note on that begins


class Survey:
    """Wi-Fi scans with their labels. Treat it as immutable; `replace` makes a changed copy.

    `rss` is (scans, APs) in dBm, NaN where unheard. Every other field has a value per scan,
    NaN or None where that scan lacks it, and is None itself when no scan has it:

    position   x, y and perhaps z; with `degrees`, x is longitude and y is latitude
    heading    degrees clockwise from north
    floor      a whole number
    time       seconds since 1970
    zone, building, device    text or whole numbers

    `unheard` lists the numbers that the survey's source had for an AP not heard, such as -100.
    A model that is trained on the survey takes them for not heard too, as it always does 100.
    `notes` says how the reader understood the source, and what it dropped.
    """

    def __init__(
        self,
        rss: ArrayLike | SparseRows,
        aps: Iterable[str] | None = None,
        *,
        position: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        zone: ArrayLike | None = None,
        floor: ArrayLike | None = None,
        building: ArrayLike | None = None,
        time: ArrayLike | None = None,
        device: ArrayLike | None = None,
        degrees: bool = False,
        unheard: Iterable[float] | float = (),
        notes: Iterable[str] = (),
    ) -> None:
        self.unheard = fields.markers(unheard)
        self.readings = fields.readings(rss, self.unheard)
        scans = self.readings.height
        names = getattr(rss, "columns", None) if not isinstance(rss, SparseRows) else None
        self.aps = fields.ap_names(names if aps is None else aps, self.readings.width)
        self.position = fields.positions(position, scans, degrees)
        self.heading = fields.numbers(heading, scans, "heading")
        self.zone = fields.labels(zone, scans, "zone")
        self.floor = fields.floors(floor, scans)
        self.building = fields.labels(building, scans, "building")
        self.time = fields.times(time, scans)
        self.device = fields.labels(device, scans, "device")
        self.degrees = degrees and self.position is not None
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return self.readings.height

    def __repr__(self) -> str:
        labels = ", ".join(self._fields()) or "no labels"
        return f"<Survey of {len(self):,} scans and {len(self.aps):,} APs, with {labels}>"

    def __getitem__(self, which: slice | ArrayLike) -> Self:
        """The scans chosen by a slice, a mask or their indices."""
        rows = np.atleast_1d(np.arange(len(self))[which])  # type: ignore[index]
        chosen = {name: field[rows] for name, field in self._fields().items()}
        return self.replace(rss=self.readings.take(rows), **chosen)

    @property
    def rss(self) -> Floats:
        """A new dense (scans, APs) array in dBm, NaN where unheard."""
        return self.readings.to_dense()

    def scan(self, index: int) -> dict[str, float]:
        """One scan, as `Model.locate` takes it."""
        row = range(len(self))[index]
        cells = slice(*self.readings.starts[row : row + 2])
        names = [self.aps[ap] for ap in self.readings.columns[cells]]
        return dict(zip(names, self.readings.values[cells].tolist(), strict=True))

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed."""
        kept = {"rss": self.readings, "aps": self.aps, "degrees": self.degrees}
        kept |= {"unheard": self.unheard, "notes": self.notes}
        arguments: dict[str, Any] = kept | self._fields() | changes
        return type(self)(**arguments)

    def with_aps(self, aps: Iterable[str]) -> Self:
        """The same scans over these APs in this order. Those the survey lacks are never heard."""
        if (aps := tuple(map(str, aps))) == self.aps:
            return self
        column_of = {ap_key(name): column for column, name in enumerate(aps)}
        new_column = np.array([column_of.get(ap_key(name), -1) for name in self.aps], np.int32)
        return self.replace(rss=self.readings.renumber(new_column, len(aps)), aps=aps)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """One survey from several, with APs matched by name."""
        if not parts:
            raise SurveyError("there are no surveys to join; give at least one")
        if len(parts) == 1:
            return parts[0]
        if len({part.degrees for part in parts if part.position is not None}) > 1:
            raise SurveyError("some surveys are in degrees and some are not; convert one kind")
        aps = list({ap_key(name): name for part in parts for name in part.aps}.values())
        tables = [part.with_aps(aps).readings for part in parts]
        readings = SparseRows(
            starts_of(np.concatenate([table.lengths for table in tables])),
            np.concatenate([table.columns for table in tables]),
            np.concatenate([table.values for table in tables]),
            len(aps),
        )
        sizes = [len(part) for part in parts]
        joined = {
            name: fields.join([getattr(part, name) for part in parts], sizes) for name in FIELDS
        }
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        unheard = [marker for part in parts for marker in part.unheard]
        degrees = any(part.degrees for part in parts)
        return cls(readings, aps, degrees=degrees, unheard=unheard, notes=notes, **joined)

    @cached_property
    def place_index(self) -> Indices:
        """The row of `places` at which each scan was taken."""
        axes = () if self.position is None else self.position.T
        return group_rows(self.building, self.floor, *axes, self.zone, size=len(self))

    @cached_property
    def places(self) -> Places:
        """The distinct combinations of position, zone, floor and building."""
        firsts = np.unique(self.place_index, return_index=True)[1]
        return Places(self.position, self.zone, self.floor, self.building).take(firsts)

    @cached_property
    def frame(self) -> Frame:
        position = np.empty((0, 2)) if self.position is None else self.position
        return Frame.around(position, self.degrees)

    @property
    def has_position(self) -> Bools:
        if self.position is None:
            return np.zeros(len(self), bool)
        return ~np.isnan(self.position[:, 0])

    @property
    def has_zone(self) -> Bools:
        return np.zeros(len(self), bool) if self.zone is None else ~fields.is_missing(self.zone)

    def sample(self, per_point: int, seed: int = 0) -> Self:
        """At most `per_point` random scans for each point and heading, in their original order."""
        per_point = check_count("per_point", per_point)
        groups = group_rows(self.place_index, self._sectors(), size=len(self))
        shuffled = np.random.default_rng(check_seed(seed)).permutation(len(self))
        by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
        sizes = np.bincount(groups)
        return self[np.sort(by_group[spans(starts_of(sizes)[:-1], np.minimum(sizes, per_point))])]

    def windows(self, size: int) -> tuple[Indices, Indices]:
        """The first scan, and one past the last, of every window of `size` consecutive scans.

        A window stays within a run of scans that share place, heading and device. A run shorter
        than `size` makes one short window, so that no scan is left out.
        """
        size = check_count("the window", size)
        if size == 1:
            return np.arange(len(self)), np.arange(1, len(self) + 1)
        groups = group_rows(self.place_index, self._sectors(), self.device, size=len(self))
        run_starts = np.flatnonzero(np.diff(groups, prepend=-1))
        run_lengths = np.diff(run_starts, append=len(self))
        counts = np.maximum(run_lengths - size + 1, 1)
        firsts = spans(run_starts, counts)
        return firsts, firsts + np.repeat(np.minimum(run_lengths, size), counts)

    def _sectors(self) -> Indices | None:
        return None if self.heading is None else heading_sector(self.heading)

    def _fields(self) -> dict[str, Array]:
        return {name: field for name in FIELDS if (field := getattr(self, name)) is not None}
