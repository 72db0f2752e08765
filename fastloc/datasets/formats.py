"""Read the data sets by their published layouts, so that no column or marker is guessed."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from fastloc.base.arrays import Array
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.survey.readers import read
from fastloc.survey.survey import Survey

_SOD_COLUMNS = {
    "aps": "MAC*",
    "x": "ECoord",
    "y": "NCoord",
    "floor": "FloorID",
    "building": "BuildingID",
    "device": "PhoneID",
}


def read_splits(paths: Sequence[Path]) -> list[Survey]:
    """Return the training survey and the test survey."""
    if len(paths) == 1:
        return _read_matlab(paths[0])
    if paths[0].name.startswith("Training_"):  # SODIndoorLoc
        return [read(path, columns=_SOD_COLUMNS, unheard=100, as_is=True) for path in paths]
    return [read(path) for path in paths]


def _read_matlab(path: Path) -> list[Survey]:
    """Read the layout of doi:10.5281/zenodo.3751042."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        database = loadmat(file, simplify_cells=True)["database"]
    return [
        _survey(database[f"{split}Macs"], database[f"{split}Labels"])
        for split in ("training", "test")
    ]


def _survey(levels: Array, labels: Array) -> Survey:
    """The labels are x, y, z, floor and building. A level of 100 means "not heard"."""
    return Survey(
        np.where((levels >= WEAKEST_DBM) & (levels <= STRONGEST_DBM), levels, np.nan),
        [f"AP{number:03}" for number in range(1, levels.shape[1] + 1)],
        position=labels[:, :3],
        floor=labels[:, 3].round(),  # some were computed from heights, and are not exact
        building=labels[:, 4].round(),
    )
