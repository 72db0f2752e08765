"""MATLAB files: a matrix of levels, and the variables that have a row for each of its scans."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.io import loadmat

from fastloc.base.arrays import Array
from fastloc.base.text import listed
from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import split_of
from fastloc.survey.readers.formats.companions import COORDINATES
from fastloc.survey.readers.formats.sheets import choose_sheet
from fastloc.survey.readers.tables.names import AP_PREFIX
from fastloc.survey.readers.tables.table import Column, Table, column_of

_AP_NAMES = re.compile(r"(?i)mac|bssid|ssid|^w?aps?($|_|name)")
_PLACES = re.compile(r"(?i)crd|coord|pos|loc|place|label|point|xy|truth|ref|target|(^|[._])y")


def read_matlab(file: File) -> Iterator[Table]:
    file.row_word = "row"
    content = io.BytesIO(file.binary())
    try:
        variables = dict(_arrays(loadmat(content, simplify_cells=True)))
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise file.error(f"cannot be read ({error}); save it again with save -v7") from error
    matrices = _of_split([name for name, array in variables.items() if _are_levels(array)], file)
    wide = [name for name in matrices if not _PLACES.search(name.rpartition(".")[2])] or matrices
    if not wide and not file.options.get("sheet"):
        raise file.error(
            f"the layout is unknown: none of {listed([*variables])} is a matrix of dBm"
        )
    chosen = choose_sheet(list(variables), wide, "matrix", file)
    levels = np.atleast_2d(variables.pop(chosen))
    others = {
        name: array
        for name, array in variables.items()
        if split_of(name) in (None, split_of(chosen))
    }
    listing = next((name for name in others if _AP_NAMES.search(name.rpartition(".")[2])), "")
    names = others.pop(listing).tolist() if listing and others[listing].dtype.kind in "OU" else []
    sizes = {max(array.shape) for array in others.values()}
    if len(levels) not in sizes and levels.shape[1] in sizes:  # a column for each scan
        levels = levels.T
    aps = [f"AP{number:03}" for number in range(1, levels.shape[1] + 1)]
    aps = [f"{AP_PREFIX}{name}" for name in names] if len(names) == len(aps) else aps
    columns: dict[str, Column] = {}
    for name, array in others.items():
        if len(levels) in array.shape:
            columns |= _columns(name, array if len(array) == len(levels) else array.T)
    if not columns:  # any labels are columns of the matrix itself
        columns = {str(at): column for at, column in enumerate(levels.T, 1)}
        yield Table(file, columns, np.arange(1, len(levels) + 1), named=False)
    else:
        columns |= dict(zip(aps, levels.T, strict=True))
        yield Table(file, columns, np.arange(1, len(levels) + 1))


def _arrays(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for key, value in struct.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{key}.")
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and value.dtype.kind in "iufOU":
            yield prefix + key, value


def _are_levels(array: Array) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "if":
        return False
    heard = array[(array < 0) & (array > -1000)]
    return bool(len(heard) and np.median(heard) < -30)


def _of_split(names: list[str], file: File) -> list[str]:
    if not {"train", "test"} <= set(map(split_of, names)) or file.options.get("sheet"):
        return names
    if (wanted := file.options.get("split")) not in ("train", "test"):
        raise file.error(
            "holds both training and test scans; choose with --split train or test (split=)"
        )
    return [name for name in names if split_of(name) == wanted]


def _columns(name: str, array: Array) -> dict[str, Column]:
    if array.ndim == 1:
        return {name: column_of(array.tolist())}
    is_places = _PLACES.search(name.rpartition(".")[2]) and array.shape[1] in COORDINATES
    parts = COORDINATES[array.shape[1]] if is_places else range(1, array.shape[1] + 1)
    return {
        f"{name}.{part}": column_of(cells.tolist())
        for part, cells in zip(parts, array.T, strict=True)
    }
