"""Bring a survey up to date from recent scans, which need no labels.

The surveyed scans are corrected, and unlabelled scans are never added. So every label stays true,
an error in locating a recent scan cannot build up over the months, and a model's calibration
needs no special case.
"""

import numpy as np

from fastloc.base.arrays import Array, SparseRows
from fastloc.base.checks import check_instance
from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.base.packages import explain_missing_packages
from fastloc.base.text import first_few
from fastloc.methods.refresh.comparison import Comparison, compare
from fastloc.methods.refresh.regression import predict_levels
from fastloc.model.health.changes import MIN_OFFSET_DB, MIN_SCANS
from fastloc.survey.editing import without_markers
from fastloc.survey.survey import Survey


@explain_missing_packages()
def refresh(survey: Survey, recent: Survey) -> Survey:
    """Return a survey that matches the site as it is now.

    APs that were renamed get their new names, and those that vanished are dropped. New and moved
    APs are learned. Levels follow the recent scans, also where those come from another device.
    Scans from elsewhere are ignored.

    Parameters
    ----------
    survey : Survey
        The labelled survey, or the result of an earlier refresh. It is not changed.
    recent : Survey
        Scans from everyday use, ideally hundreds from all over the site. Any that have a position
        or a zone are also added to the survey.

    Returns
    -------
    Survey
        The updated survey, for any method to train on. Its `notes` say what was changed.
    """
    check_instance("the survey", survey, Survey, "fastloc.read")
    check_instance("recent", recent, Survey, "fastloc.read")
    recent = without_markers(recent, survey.unheard)
    usable = _is_labelled(survey) & (survey.readings.lengths > 0)
    if not usable.any():
        raise UnsuitableError("the survey has no labelled scan; give it before the recent scans")
    found = compare(survey[usable], recent)
    updated = _updated(survey, found) if found else survey.replace(notes=[_TOO_FEW])
    if not (labelled := _is_labelled(recent)).any():
        return updated
    added = recent[labelled].replace(notes=[f"Added labelled scans: {labelled.sum():,}."])
    return Survey.concatenate([updated, added])


_TOO_FEW = f"Fewer than {MIN_SCANS} recent scans match the survey, so its levels are unchanged."


def _is_labelled(survey: Survey) -> Array:
    labelled = survey.has_position | survey.has_zone
    only_floors = survey.position is None and survey.zone is None and survey.floor is not None
    return ~np.isnan(np.asarray(survey.floor)) if only_floors else labelled


def _updated(survey: Survey, found: Comparison) -> Survey:
    changes, old = found.changes, np.array(found.old_names, object)
    names = np.array(found.names, object)
    offset = float(np.median(changes.offset[changes.inside]).round())
    offset *= abs(offset) >= MIN_OFFSET_DB
    learned = [*found.new_names, *names[changes.moved]]
    predicted = predict_levels(
        found.levels[:, found.stable] - changes.shift[found.stable],
        np.hstack([found.new_levels, found.levels[:, changes.moved]]),
        survey.with_aps(old[found.stable]).readings,
        found.noise_floor,
    )

    # A column that the survey never heard may have the name of an AP that is new.
    heard = np.array(survey.aps, object)[np.unique(survey.readings.columns)]
    dropped = set(old[changes.vanished | changes.moved])
    kept = survey.with_aps(name for name in heard if name not in dropped)
    name_now, shift = (dict(zip(old, each, strict=True)) for each in (names, changes.shift.round()))
    shifts = np.array([shift.get(name, 0) for name in kept.aps])
    ours, width = kept.readings, len(kept.aps)
    levels = np.append(ours.values + shifts[ours.columns], predicted.values) + offset
    readings = SparseRows.from_cells(
        np.append(ours.rows, predicted.rows),
        np.append(ours.columns, predicted.columns + width),
        levels.clip(WEAKEST_DBM, STRONGEST_DBM),
        (len(survey), width + len(learned)),
    )
    aps = [*(name_now.get(name, name) for name in kept.aps), *learned]
    return survey.replace(rss=readings, aps=aps, notes=_notes(found, offset))


def _notes(found: Comparison, offset: float) -> list[str]:
    changes, names = found.changes, np.array(found.names, object)
    pairs, shifts = (zip(names, each, strict=True) for each in (found.old_names, changes.shift))
    lists = {
        "Renamed APs": [f"{old} to {new}" for new, old in pairs if old != new],
        "Dropped APs that have vanished": names[changes.vanished].tolist(),
        "Learned new APs": found.new_names,
        "Learned moved APs again": names[changes.moved].tolist(),
        "Shifted APs": [f"{name} by {shift:+.0f} dB" for name, shift in shifts if shift],
    }
    notes = [f"{what}: {first_few(items, 3)}." for what, items in lists.items() if items]
    notes += [f"Shifted all levels by {offset:+.0f} dB."] if offset else []
    used = f"{found.inside_share:.0%} of the recent scans are from the surveyed site"
    used += f", and visited {found.coverage:.0%} of it."
    return [used, *(notes or ["No AP has changed."])]
