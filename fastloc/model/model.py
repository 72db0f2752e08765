"""`Model`, which locates scans with a compiled image, and `load`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Doubles
from fastloc.base.errors import InputError, ModelError, UnsuitableError
from fastloc.base.files import PathLike, write_atomically
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import Metadata, read_image
from fastloc.compiler.records import FIX, NONE, FixField, StepKind
from fastloc.model.batches import (
    Scan,
    Scans,
    aps_and_levels,
    as_batch,
    as_levels,
    as_survey,
    names_its_aps,
    read_frame,
)
from fastloc.model.explanation import Explanation, build_explanation
from fastloc.model.fixes import Fixes, floors_of, name_labels
from fastloc.survey.places import Frame, Places, group_rows
from fastloc.survey.survey import Survey
from fastloc_ext import native

if TYPE_CHECKING:
    from fastloc.model.health import Health


class ApProfile(NamedTuple):
    """How each AP appeared in the training scans.

    Attributes
    ----------
    detection_rate : ndarray of shape (n_aps,)
        The fraction of scans that heard it.
    level : ndarray of shape (n_aps,)
        Its mean level in those scans, in dBm.
    """

    detection_rate: Doubles
    level: Doubles


class Model(native.NativeModel):
    """A trained positioning model. Get one from `fastloc.train` or `fastloc.load`.

    It is immutable, so threads can share it. It can be pickled, and passed to Numba functions.

    Parameters
    ----------
    image : bytes
        The result of `to_bytes`, or the content of a model file. It is validated in full.
    cpu_path : {"avx512", "avx2", "portable"}, optional
        The instruction set to use. The default is the fastest that this machine supports. All give
        the same results.
    name : str, default="the model"
        What error messages call the image.

    Attributes
    ----------
    aps : tuple of str
        The APs that the model knows. An array of levels must follow this order.
    labels : tuple of str or int
        The labels of its buildings and zones.
    method : str
        The name of the method that trained it.
    note : dict
        How it was trained: the method's settings, the seed, the number of scans and more.
    unheard : tuple of float
        The levels that meant "not heard" in its survey. They mean the same in every scan.
    degrees : bool
        Whether x and y are longitude and latitude.
    fields : FixField
        A flag for each field of `Fix` that it predicts.
    """

    _input_error, _model_error = InputError, ModelError

    def __init__(self, image: bytes, *, cpu_path: str | None = None, name: str = "the model"):
        self._metadata = metadata = Metadata(image, name)
        self.aps, self.labels, self.note = metadata.aps, metadata.labels, metadata.note
        self.method = str(self.note.get("method"))
        self.unheard: tuple[float, ...] = tuple(metadata.arrays["markers"].tolist())
        self.fields = metadata.fields
        self.degrees = FixField.DEGREES in self.fields
        if not self.aps:
            raise ModelError(f"{name} is a compiled forest; open it with fastloc.load_forest")
        self._set_names(self.aps, self.labels)

    def __repr__(self) -> str:
        return f"<Model {self.method!r} of {len(self.aps):,} APs, {self.size:,} bytes>"

    def save(self, path: PathLike) -> None:
        """Write the model to a file, atomically. `fastloc.load` opens it.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace. The usual suffix is `.floc`.
        """
        write_atomically(path, self.to_bytes())

    def locate_many(
        self, scans: Scans, heading: ArrayLike | None = None, *, window: int = 1, threads: int = 1
    ) -> Fixes:
        """Locate many scans. A survey or an array is faster than `locate` in a loop.

        Parameters
        ----------
        scans : Survey, data frame, list of scans, or array-like of shape (n_scans, n_aps)
            The scans, with levels in dBm. The first three are matched to the model by AP name. An
            array has its columns in the order of `aps`, and NaN for an AP that was not heard.
        heading : float or array-like of shape (n_scans,), optional
            Degrees clockwise from north. It overrides a survey's headings.
        window : int, default=1
            Average this many consecutive scans for each fix. The windows slide by one scan, as
            `Survey.windows` describes.
        threads : int, default=1
            The number of threads. The GIL is released.

        Returns
        -------
        Fixes
            One fix for each scan, or for each window.
        """
        if hasattr(scans, "columns"):
            scans = read_frame(scans, self, self._ap_number)
        batch, count = as_batch(scans, heading, window, self, len(self.aps))
        records = np.empty(count, FIX)
        work = partial(self._locate_range, batch, records.view(np.uint8), None)
        run_in_ranges(work, count, threads)
        return Fixes(records, self.fields, self.labels)

    def explain(self, scan: Scan | Sequence[Scan], heading: float | None = None) -> Explanation:
        """Locate a scan, and report which APs and candidate places led to the fix.

        Parameters
        ----------
        scan : dict, list of records, array-like of shape (n_aps,), or a list of these
            A scan or a window, as for `locate`.
        heading : float, optional
            Degrees clockwise from north.

        Returns
        -------
        Explanation
            The fix, the APs that were matched, missing and new, and the candidates.
        """
        named = map(aps_and_levels, filter(names_its_aps, self._as_scans(scan)))
        details = self._locate_with_details(scan, heading)
        inputs = self._metadata.arrays["inputs"]
        used = np.flatnonzero(inputs != NONE).tolist() if len(inputs) else range(len(self.aps))
        numbers = set(used)
        new = [name for names, _ in named for name in names if self._ap_number(name) not in numbers]
        aps, detection_rates = [self.aps[ap] for ap in used], self.ap_profile.detection_rate[used]
        return build_explanation(details, aps, detection_rates, new)

    def check(self, recent: Survey | Sequence[Scan]) -> "Health":
        """Find what has changed since the survey, from scans that need no labels.

        Parameters
        ----------
        recent : Survey, data frame or list of dicts
            Scans from everyday use, ideally hundreds from all over the site.

        Returns
        -------
        Health
            The APs that have vanished, appeared or moved, each device's offset, whether to call
            `fastloc.refresh`, and the places most worth surveying again.
        """
        from fastloc.model import health

        if not self.ap_profile.detection_rate.any():
            raise UnsuitableError(
                "a model from fastloc.compile has no survey to compare scans with; "
                "check a model that fastloc.train made from the same survey"
            )
        recent = as_survey(recent, self)
        if len(records := self._metadata.arrays["area_map"]):
            found = health.check_by_area(self.aps, records, self.frame, recent, self.locate_many)
        else:
            places = self.places, self.degrees
            found = health.check_by_profile(
                self.aps, self.ap_profile, *places, recent, self.locate_many
            )
        # An AP that selection dropped would look new.
        return replace(found, new_aps=[]) if self.note.get("best_aps") else found

    @cached_property
    def frame(self) -> Frame:
        """The conversion between the survey's coordinates and local metres."""
        axes = 3 if FixField.Z in self.fields else 2
        return Frame(self._metadata.origin[:axes], 1 / self._metadata.units_per_metre[:axes])

    @cached_property
    def places(self) -> Places:
        """The distinct places of the model's references, classes or leaves."""
        table, has = self._metadata.arrays["places"], self.fields.__contains__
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
        """Each AP's detection rate and mean level in the training scans."""
        profile = self._metadata.arrays["ap_profile"]
        return ApProfile(profile["detection_rate"].astype(float), profile["level"].astype(float))

    @property
    def step_kinds(self) -> frozenset[StepKind]:
        """The kinds of runtime step that the model uses."""
        return frozenset(map(StepKind, self._metadata.arrays["steps"]["kind"].tolist()))

    @cached_property
    def _numba_type_(self) -> Any:
        """Numba reads this attribute to type a model, so Numba is imported only at that point."""
        from fastloc.model.jitted import MODEL_TYPE

        return MODEL_TYPE

    def _as_scans(self, scans: Any) -> list[Any]:
        """Convert a scan or a window of any type to a list of dicts, record lists or rows."""
        if hasattr(scans, "columns") or isinstance(scans, Survey):
            raise InputError(
                "locate takes one scan or window; give a survey or a data frame to locate_many"
            )
        if hasattr(scans, "items"):
            return [dict(scans.items())]
        if native.is_record_list(scans):
            return [list(scans)]
        if isinstance(scans, Sequence) and all(map(names_its_aps, scans)):
            return [dict(scan) if isinstance(scan, Mapping) else list(scan) or {} for scan in scans]
        return list(as_levels(scans, len(self.aps)))


def load(path: PathLike, *, cpu_path: str | None = None) -> Model:
    """Open a model file.

    The whole file is validated first. It holds only data, so opening it runs no code from it.

    Parameters
    ----------
    path : str or path-like
        A file that `Model.save` or `fastloc train` wrote.
    cpu_path : {"avx512", "avx2", "portable"}, optional
        The instruction set to use. The default is the fastest that this machine supports.

    Returns
    -------
    Model
        The model.

    Raises
    ------
    ModelError
        If the file cannot be read, is not a model, is damaged, or has a newer format.
    """
    return Model(read_image(path), cpu_path=cpu_path, name=str(path))
