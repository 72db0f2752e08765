"""A trained model: an image, and the calls that locate scans with it."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Doubles
from fastloc.base.errors import InputError, ModelError
from fastloc.base.files import PathLike, write_atomically
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import Metadata, read_image
from fastloc.compiler.records import FixField, StepKind
from fastloc.model.batches import Scan, Scans, as_levels, as_windows, read_frame
from fastloc.model.fixes import FIX, Fixes, floors_of, name_labels
from fastloc.survey.places import Frame, Places, group_rows
from fastloc.survey.survey import Survey
from fastloc_ext import native

if TYPE_CHECKING:
    from fastloc.model.explanation import Explanation


class ApProfile(NamedTuple):
    """For each AP, the share of training scans that heard it, and its mean level in those."""

    detection_rate: Doubles
    level: Doubles


class Model(native.Locator):
    """Locates scans. It never changes, so threads can share one.

    `cpu_path` is "avx512", "avx2" or "portable"; the default is the fastest that this machine has.
    All give the same answers.
    """

    _input_error, _model_error = InputError, ModelError

    def __init__(self, image: bytes, *, cpu_path: str | None = None, name: str = "the model"):
        self._contents = contents = Metadata(image, name)
        self.aps, self.labels, self.note = contents.aps, contents.labels, contents.note
        self.method = str(self.note.get("method"))
        self.unheard: tuple[float, ...] = tuple(contents.arrays["markers"].tolist())
        self.fields = contents.fields
        self.degrees = FixField.DEGREES in self.fields
        if not self.aps:
            raise ModelError(f"{name} is a forest over a table; open it with fastloc.load_forest")
        self._set_names(self.aps, self.labels)

    def __repr__(self) -> str:
        return f"<Model {self.method!r} of {len(self.aps):,} APs, {self.size:,} bytes>"

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes())

    def locate_many(
        self, scans: Scans, heading: ArrayLike | None = None, *, window: int = 1, threads: int = 1
    ) -> Fixes:
        """Locate each scan, or each `window` of consecutive scans (see `Survey.windows`).

        A survey, a data frame or a list of dicts is matched by AP name. A plain array has a column
        for each of `aps`. `heading` is one for all or one for each scan, and overrides a survey's.
        """
        if hasattr(scans, "columns"):
            scans = read_frame(scans, self, self._ap_number)
        batch, count = as_windows(scans, heading, window, len(self.aps), self._ap_number)
        records = np.empty(count, FIX)
        work = partial(self._locate_range, batch, records.view(np.uint8), None)
        run_in_ranges(work, count, threads)
        return Fixes(records, self.fields, self.labels)

    def explain(self, scan: Scan | Sequence[Scan], heading: float | None = None) -> "Explanation":
        """The fix, with the APs that were matched, missing and new, and the runners-up."""
        from fastloc.model.explanation import explain

        return explain(self, scan, heading)

    @cached_property
    def frame(self) -> Frame:
        axes = 3 if FixField.Z in self.fields else 2
        return Frame(self._contents.origin[:axes], 1 / self._contents.units_per_metre[:axes])

    @cached_property
    def places(self) -> Places:
        """The distinct places among the references, classes or leaves that it answers from."""
        table, has = self._contents.arrays["places"], self.fields.__contains__
        labels = (table[name] for name in ("building", "floor", "zone"))
        place = group_rows(*labels, *table["position"].T, size=len(table))
        table = table[np.sort(np.unique(place, return_index=True)[1])]
        position = self.frame.from_metres(table["position"][:, : len(self.frame.origin)])
        return Places(
            np.where(np.isnan(position[:, :1]), np.nan, position) if has(FixField.X) else None,
            name_labels(table["zone"], self.labels) if has(FixField.ZONE) else None,
            floors_of(table["floor"]) if has(FixField.FLOOR) else None,
            name_labels(table["building"], self.labels) if has(FixField.BUILDING) else None,
        )

    @property
    def ap_profile(self) -> ApProfile:
        profile = self._contents.arrays["ap_profile"]
        return ApProfile(profile["share"].astype(float), profile["level"].astype(float))

    @property
    def step_kinds(self) -> frozenset[StepKind]:
        return frozenset(map(StepKind, self._contents.arrays["steps"]["kind"].tolist()))

    @cached_property
    def _numba_type_(self) -> Any:
        """Numba asks for this on meeting a model, so nothing imports Numba before then."""
        from fastloc.model.jitted import MODEL_TYPE

        return MODEL_TYPE

    def _as_scans(self, scans: Any) -> list[Any]:
        """A scan or a window in any other form, as dicts or contiguous rows."""
        if hasattr(scans, "columns") or isinstance(scans, Survey):
            raise InputError(
                "locate takes one scan or window; give a survey or a data frame to locate_many"
            )
        if hasattr(scans, "items"):
            return [dict(scans.items())]
        if isinstance(scans, Sequence) and all(isinstance(scan, Mapping) for scan in scans):
            return [dict(scan) for scan in scans]
        return list(as_levels(scans, len(self.aps)))


def load(path: PathLike, *, cpu_path: str | None = None) -> Model:
    """Open a model file, checking all of it first."""
    return Model(read_image(path), cpu_path=cpu_path, name=str(path))
