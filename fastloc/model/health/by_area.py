"""The check of a model that keeps a map of its survey's areas."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.compiler.area_map import unpack_area_map
from fastloc.model.fixes import Fixes
from fastloc.model.health.changes import MIN_SCANS, find_changes, new_aps
from fastloc.model.health.coverage import Coverage
from fastloc.model.health.report import Health
from fastloc.model.health.sampling import spread_sample
from fastloc.survey.places import Frame, group_rows
from fastloc.survey.survey import Survey

_MAX_SCANS = 3000
_MAX_PLACES = 5
_APART_METRES = 10
_FIELDS = ("x", "y", "zone", "floor", "building")
_WORTH_SURVEYING = 0.2  # of an area's signal


def check_by_area(
    aps: Sequence[str],
    records: Array,
    frame: Frame,
    recent: Survey,
    locate: Callable[[Survey], Fixes],
) -> Health:
    """`aps`, `records` and `frame` are the model's. `locate` is only used to name areas."""
    areas = unpack_area_map(records)
    names = np.array(aps, object)[areas.aps]
    scans, shares = spread_sample(recent, names.tolist(), areas, _MAX_SCANS)
    device = group_rows(scans.device, size=len(scans))
    levels = scans.with_aps(names).rss
    changes = find_changes(areas, levels, device)
    if not (inside := changes.inside).any():
        return Health(len(recent), 0.0)

    coverage = Coverage.of(areas, changes, levels)
    signal, shifted = areas.strengths, changes.shift != 0
    lost = signal @ (changes.vanished | changes.moved | shifted)
    by_signal = np.argsort(-signal.sum(axis=0), kind="stable")
    vanished, moved = (by_signal[flags[by_signal]] for flags in (changes.vanished, changes.moved))
    shifts = changes.shift[shifted].round(1).tolist()
    usual_scans = Survey(np.where(areas.rate > areas.rate.max(1)[:, None] / 2, areas.level, np.nan))
    return Health(
        scans=len(recent),
        inside_share=float(shares[inside].sum()),
        coverage=coverage.reached,
        needed_coverage=coverage.needed,
        changed_share=float(lost.sum() / signal.sum()),
        vanished_aps=names[vanished].tolist(),
        new_aps=new_aps(aps, scans[inside], min(MIN_SCANS, len(scans) // 10)),
        moved_aps=names[moved].tolist(),
        shifted_aps=dict(zip(names[shifted], shifts, strict=True)),
        offset_db=round(float(np.median(changes.offset[inside])), 1),
        device_offsets_db=_by_device(scans[inside], changes.offset[inside]),
        places_to_survey=_worst_places(
            locate(usual_scans.replace(aps=names)), frame, lost / signal.sum(axis=1).clip(min=1e-9)
        ),
    )


def _by_device(scans: Survey, offsets: Array) -> dict[str | int, float]:
    devices = [] if scans.device is None else scans.device.tolist()
    pairs = zip(devices, offsets.tolist(), strict=False)
    return {device: round(offset, 1) for device, offset in pairs if device is not None}


def _worst_places(fixes: Fixes, frame: Frame, changed: Doubles) -> list[dict[str, Any]]:
    """Name each area by the fix of its usual scan. Of one zone or spot, only the worst stands."""
    places: list[dict[str, Any]] = []
    for area in np.argsort(-changed, kind="stable")[: np.sum(changed >= _WORTH_SURVEYING)].tolist():
        fix = fixes[area].as_dict()
        place = {key: fix[key] for key in _FIELDS if fix[key] is not None}
        place |= {
            axis: round(fix[axis], 6 if frame.degrees else 1) for axis in {*place} & {"x", "y"}
        }
        if place and not any(_are_together(place, other, frame) for other in places):
            places.append(place | {"changed_share": float(changed[area])})
    return places[:_MAX_PLACES]


def _are_together(one: dict[str, Any], other: dict[str, Any], frame: Frame) -> bool:
    if any(one.get(key) != other.get(key) for key in ("zone", "floor", "building")):
        return False
    steps = [one.get(axis, 0) - other.get(axis, 0) for axis in "xy"] * frame.metres_per_unit[:2]
    return "zone" in one or bool(np.hypot(*steps) < _APART_METRES)
