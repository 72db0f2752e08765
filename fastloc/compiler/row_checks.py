"""Turn what a user gives to a compiled forest into a table of numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from fastloc.base.arrays import Array, real_numbers
from fastloc.base.errors import InputError
from fastloc.trees.importers.imported import FrameCategories


class RowChecks:
    """Input validation, shared by both back ends."""

    n_features: int
    feature_names: Sequence[str] | None
    classes: Array | None
    _categories: FrameCategories | None = None

    def _as_table(self, rows: Any, ndim: int = 2) -> Array:
        """Convert to contiguous float32 or float64. Put named columns in the training order."""
        names = getattr(rows, "columns" if ndim == 2 else "index", None)
        if names is not None and not callable(names):
            if self.feature_names is not None:
                rows = rows[_in_order(list(names), self.feature_names)]
            if self._categories is not None and rows.shape[-1] == self.n_features:
                rows = self._with_codes(rows, self._categories.columns)
        try:
            table = real_numbers(rows)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"rows must be a dense table of real numbers ({error})") from error
        if table.ndim != ndim or table.shape[-1] != self.n_features:
            wanted = "one row" if ndim == 1 else "rows"
            raise InputError(
                f"got shape {table.shape}; give {wanted} of {self.n_features} features"
            )
        return table

    def _as_row(self, row: Any) -> Array:
        return self._as_table(row, ndim=1)

    @cached_property
    def _codes(self) -> list[dict[Any, int]]:
        assert self._categories is not None
        return [{label: at for at, label in enumerate(each)} for each in self._categories.labels]

    def _with_codes(self, frame: Any, coded: list[int] | None) -> Any:
        """Replace the labels in a data frame, or in a row of one, by their codes or by NaN."""
        is_table = len(frame.shape) == 2
        if coded is None:
            dtypes = enumerate(frame.dtypes if is_table else ())
            coded = [at for at, dtype in dtypes if str(dtype).lower().startswith("categor")]
        if len(coded) != len(self._codes):
            raise InputError(
                "the model does not record which categories these columns had; "
                "give an array that holds the code of each category"
            )
        if not coded:
            return frame
        cells = np.array(frame, object, ndmin=2)
        for column, codes in zip(coded, self._codes, strict=True):
            cells[:, column] = [codes.get(label, np.nan) for label in cells[:, column]]
        return cells if is_table else cells[0]

    def _refuse_probabilities(self) -> NoReturn:
        if self.classes is None:
            raise InputError("a regressor has no probabilities; use predict")
        raise InputError("this forest was saved without probabilities; compile it again")


def _in_order(given: list[Any], wanted: Sequence[str]) -> list[Any]:
    """Sort the given names as they were in training. LightGBM stores a space as an underscore."""
    for space in " _":
        by_text = {str(name).replace(" ", space): name for name in given}
        if len(given) == len(wanted) and by_text.keys() == set(wanted):
            return [by_text[name] for name in wanted]
    raise InputError(f"the columns must be {', '.join(wanted)}")
