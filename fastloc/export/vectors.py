"""Test vectors for an export's self-check. They are synthetic, so they reveal no survey scan."""

from typing import NamedTuple

import numpy as np

from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.model import Fix, Model

_COUNT = 48
_MAX_APS_PER_SCAN = 24
_SPREAD_DB = 9
_EXTRA_AP = "02:00:00:00:00:01"


class WindowVector(NamedTuple):
    readings: list[tuple[str, float]]
    scans: int
    heading: float | None
    fix: Fix


class RowVector(NamedTuple):
    row: list[float]
    expected: list[float]


def synthetic_windows(model: Model) -> list[WindowVector]:
    """Scans and windows, with and without a heading or an extra AP. The last one is empty."""
    random = np.random.default_rng(0)
    detection_rate, mean_level = model.ap_profile
    odds, mean_level = np.nan_to_num(detection_rate) + 1e-3, np.nan_to_num(mean_level, nan=-80)
    heard = int(np.clip(odds.sum().round(), 1, _MAX_APS_PER_SCAN))

    def make_scan() -> dict[str, float]:
        aps = random.choice(len(odds), min(heard, len(odds)), replace=False, p=odds / odds.sum())
        levels = random.normal(mean_level[aps], _SPREAD_DB).round().clip(WEAKEST_DBM, STRONGEST_DBM)
        return {model.aps[ap]: level for ap, level in zip(aps, levels.tolist(), strict=True)}

    def make_vector(scans: list[dict[str, float]], heading: float | None) -> WindowVector:
        readings = [reading for scan in scans for reading in scan.items()]
        return WindowVector(readings, len(scans), heading, model.locate(scans, heading))

    windows = []
    for at in range(_COUNT - 1):
        scans = [make_scan() for _ in range(3 if at % 4 == 3 else 1)]
        if at % 5 == 4:
            scans[0][_EXTRA_AP] = -70.0
        windows.append(make_vector(scans, float(random.integers(360)) if at % 3 else None))
    return [*windows, make_vector([{}], None)]


def synthetic_rows(forest: CompiledForest) -> list[RowVector]:
    """Rows of both signs and several magnitudes. The second half has missing values."""
    random = np.random.default_rng(0)
    shape = _COUNT, forest.n_features
    rows = (random.normal(size=shape) * 10.0 ** random.integers(-1, 3, (_COUNT, 1))).round(3)
    rows[_COUNT // 2 :][random.random(shape)[_COUNT // 2 :] < 0.1] = np.nan
    expected = forest.predict(rows)
    if forest.classes is not None:
        expected = (expected[:, None] == forest.classes).argmax(axis=1)
    return list(map(RowVector, rows.tolist(), expected.reshape(_COUNT, -1).tolist()))
