"""Test vectors with Python's answers. They are made up from the model, so no survey scan leaks."""

from typing import NamedTuple

import numpy as np

from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.model import Fix, Model

_COUNT = 48
_MOST_APS = 24  # in a scan
_SPREAD_DB = 9
_STRANGER = "02:00:00:00:00:01"


class Window(NamedTuple):
    readings: list[tuple[str, float]]
    scans: int
    heading: float | None
    fix: Fix


class Row(NamedTuple):
    row: list[float]
    answer: list[float]


def made_up_windows(model: Model) -> list[Window]:
    """Single scans, windows, headings, a stranger's AP and, last, a scan that heard nothing."""
    random = np.random.default_rng(0)
    share, usual = model.ap_profile
    odds, usual = np.nan_to_num(share) + 1e-3, np.nan_to_num(usual, nan=-80)
    heard = int(np.clip(odds.sum().round(), 1, _MOST_APS))

    def make_scan() -> dict[str, float]:
        aps = random.choice(len(odds), min(heard, len(odds)), replace=False, p=odds / odds.sum())
        levels = random.normal(usual[aps], _SPREAD_DB).round().clip(WEAKEST_DBM, STRONGEST_DBM)
        return {model.aps[ap]: level for ap, level in zip(aps, levels.tolist(), strict=True)}

    def answer(scans: list[dict[str, float]], heading: float | None) -> Window:
        readings = [reading for scan in scans for reading in scan.items()]
        return Window(readings, len(scans), heading, model.locate(scans, heading))

    windows = []
    for at in range(_COUNT - 1):
        scans = [make_scan() for _ in range(3 if at % 4 == 3 else 1)]
        if at % 5 == 4:
            scans[0][_STRANGER] = -70.0
        windows.append(answer(scans, float(random.integers(360)) if at % 3 else None))
    return [*windows, answer([{}], None)]


def made_up_rows(forest: CompiledForest) -> list[Row]:
    """Values of both signs and many sizes, as a table can hold anything. Later rows have gaps."""
    random = np.random.default_rng(0)
    shape = _COUNT, forest.n_features
    rows = (random.normal(size=shape) * 10.0 ** random.integers(-1, 3, (_COUNT, 1))).round(3)
    rows[_COUNT // 2 :][random.random(shape)[_COUNT // 2 :] < 0.1] = np.nan
    answers = forest.predict(rows)
    if forest.classes is not None:
        answers = (answers[:, None] == forest.classes).argmax(axis=1)
    return list(map(Row, rows.tolist(), answers.reshape(_COUNT, -1).tolist()))
