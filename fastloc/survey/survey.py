"""The `Survey` class: Wi-Fi scans, and where, when and how each was taken."""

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
UNLABELLED = "No scan has a position or a zone"  # the start of the reader's note about this


class Survey:
    """Wi-Fi scans and their labels.

    Each parameter is also an attribute. A label has NaN or None for a scan that lacks it, and the
    whole attribute is None if no scan has it. Do not modify a survey: `replace` makes a changed
    copy.

    Parameters
    ----------
    rss : array-like of shape (n_scans, n_aps)
        Signal levels in dBm, with NaN for an AP that was not heard. They are stored sparsely.
    aps : iterable of str, optional
        The name of each AP, usually its BSSID. The default is the column names if `rss` is a
        data frame, and otherwise "ap1", "ap2" and so on.
    position : array-like of shape (n_scans, 2) or (n_scans, 3), optional
        The coordinates x, y and optionally z, in metres unless `degrees` is true.
    heading : array-like of shape (n_scans,), optional
        The direction that the user faced, in degrees clockwise from north.
    zone : array-like of shape (n_scans,), optional
        The room or area, as text or a whole number.
    floor : array-like of shape (n_scans,), optional
        The floor, as a whole number.
    building : array-like of shape (n_scans,), optional
        The building, as text or a whole number.
    time : array-like of shape (n_scans,), optional
        Seconds since 1970. Dates are converted to that.
    device : array-like of shape (n_scans,), optional
        The device that scanned, as text or a whole number.
    degrees : bool, default False
        Whether x is longitude and y is latitude.
    unheard : float or iterable of float, optional
        Numbers that mean "not heard" in `rss`, such as -100. A model trained on this survey
        reads them as "not heard" in every scan. A model always reads 100 that way.
    notes : iterable of str, optional
        How `read` understood the source, and what it dropped.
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
        self.unheard = fields.as_markers(unheard)
        self.readings = fields.as_readings(rss, self.unheard)
        scans = self.readings.height
        names = getattr(rss, "columns", None) if not isinstance(rss, SparseRows) else None
        self.aps = fields.as_ap_names(names if aps is None else aps, self.readings.width)
        self.position = fields.as_positions(position, scans, degrees)
        self.heading = fields.as_numbers(heading, scans, "heading")
        self.zone = fields.as_labels(zone, scans, "zone")
        self.floor = fields.as_floors(floor, scans)
        self.building = fields.as_labels(building, scans, "building")
        self.time = fields.as_times(time, scans)
        self.device = fields.as_labels(device, scans, "device")
        self.degrees = degrees and self.position is not None
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return self.readings.height

    def __repr__(self) -> str:
        labels = ", ".join(self._fields()) or "no labels"
        return f"<Survey of {len(self):,} scans and {len(self.aps):,} APs, with {labels}>"

    def __getitem__(self, which: slice | ArrayLike) -> Self:
        """Return the scans selected by a slice, a boolean mask or indices."""
        rows = np.atleast_1d(np.arange(len(self))[which])  # type: ignore[index]
        chosen = {name: field[rows] for name, field in self._fields().items()}
        return self.replace(rss=self.readings.take(rows), **chosen)

    @property
    def rss(self) -> Floats:
        """A dense copy of the levels in dBm, of shape (n_scans, n_aps), with NaN for unheard."""
        return self.readings.to_dense()

    def scan(self, index: int) -> dict[str, float]:
        """Return one scan in the form that `Model.locate` takes.

        Parameters
        ----------
        index : int
            The scan's row. A negative index counts from the end.

        Returns
        -------
        dict of str to float
            The level in dBm of each AP that the scan heard.
        """
        row = range(len(self))[index]
        cells = slice(*self.readings.starts[row : row + 2])
        names = [self.aps[ap] for ap in self.readings.columns[cells]]
        return dict(zip(names, self.readings.values[cells].tolist(), strict=True))

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            Any of the constructor's arguments. None removes a label, as in `heading=None`.

        Returns
        -------
        Survey
            The changed copy.
        """
        kept = {"rss": self.readings, "aps": self.aps, "degrees": self.degrees}
        kept |= {"unheard": self.unheard, "notes": self.notes}
        arguments: dict[str, Any] = kept | self._fields() | changes
        return type(self)(**arguments)

    def with_aps(self, aps: Iterable[str]) -> Self:
        """Return the same scans with a different list of APs.

        Parameters
        ----------
        aps : iterable of str
            The new APs, in column order. An AP that this survey lacks is unheard in every scan.

        Returns
        -------
        Survey
            A survey without the readings of any other AP.
        """
        if (aps := tuple(map(str, aps))) == self.aps:
            return self
        column_of = {ap_key(name): column for column, name in enumerate(aps)}
        new_column = np.array([column_of.get(ap_key(name), -1) for name in self.aps], np.int32)
        return self.replace(rss=self.readings.renumber(new_column, len(aps)), aps=aps)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join several surveys into one. APs are matched by name.

        Parameters
        ----------
        parts : sequence of Survey
            At least one survey. Either all positions are in degrees, or none are.

        Returns
        -------
        Survey
            All the scans, in order. A label that one part lacks has gaps for that part.
        """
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
        """Each scan's row in `places`, of shape (n_scans,)."""
        axes = () if self.position is None else self.position.T
        return group_rows(self.building, self.floor, *axes, self.zone, size=len(self))

    @cached_property
    def places(self) -> Places:
        """The distinct combinations of position, zone, floor and building."""
        firsts = np.unique(self.place_index, return_index=True)[1]
        return Places(self.position, self.zone, self.floor, self.building).take(firsts)

    @cached_property
    def frame(self) -> Frame:
        """The conversion between this survey's coordinates and metres from the site's centre."""
        position = np.empty((0, 2)) if self.position is None else self.position
        return Frame.around(position, self.degrees)

    @property
    def has_position(self) -> Bools:
        """Whether each scan has coordinates, of shape (n_scans,)."""
        if self.position is None:
            return np.zeros(len(self), bool)
        return ~np.isnan(self.position[:, 0])

    @property
    def has_zone(self) -> Bools:
        """Whether each scan has a zone, of shape (n_scans,)."""
        return np.zeros(len(self), bool) if self.zone is None else ~fields.is_missing(self.zone)

    def sample(self, per_point: int, seed: int = 0) -> Self:
        """Return a random sample of the scans, in their original order.

        Parameters
        ----------
        per_point : int
            The maximum number of scans to keep for each place and heading. Headings are rounded
            to 45°.
        seed : int, default 0
            Seeds the random choice.

        Returns
        -------
        Survey
            The sampled scans.
        """
        per_point = check_count("per_point", per_point)
        groups = group_rows(self.place_index, self._sectors(), size=len(self))
        shuffled = np.random.default_rng(check_seed(seed)).permutation(len(self))
        by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
        sizes = np.bincount(groups)
        return self[np.sort(by_group[spans(starts_of(sizes)[:-1], np.minimum(sizes, per_point))])]

    def windows(self, size: int) -> tuple[Indices, Indices]:
        """Find every sliding window of `size` consecutive scans.

        All scans in a window have the same place, heading and device. If fewer than `size`
        consecutive scans share these, they form one shorter window, so no scan is left out.

        Parameters
        ----------
        size : int
            The number of scans in a window.

        Returns
        -------
        starts : ndarray of shape (n_windows,)
            The index of each window's first scan.
        ends : ndarray of shape (n_windows,)
            One more than the index of each window's last scan.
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
