"""Bring a survey up to date from recent scans, which need no labels.

The surveyed scans are corrected, and unlabelled scans are never added. So every label stays true,
an error in locating a recent scan cannot build up over the months, and a model's calibration
needs no special case.
"""

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.checks import check_instance
from fastloc.base.errors import UnsuitableError
from fastloc.base.packages import explain_missing_packages
from fastloc.methods.refresh.comparison import Comparison, compare
from fastloc.methods.refresh.repairs import Repairs
from fastloc.model.health.changes import MIN_SCANS
from fastloc.survey.editing import without_markers
from fastloc.survey.survey import Survey


@explain_missing_packages()
def refresh(survey: Survey, recent: Survey) -> Survey:
    """Return a survey that matches the site as it is now.

    APs that were renamed get their new names, and those that vanished are dropped. New and moved
    APs are learned. Levels follow the recent scans, also where those come from another device.
    Scans from elsewhere are ignored. Nothing is repaired unless the scans came near most of the
    site.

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
    updated = _updated(survey, compare(survey[usable], recent))
    if not (labelled := _is_labelled(recent)).any():
        return updated
    added = recent[labelled].replace(notes=[f"Added labelled scans: {labelled.sum():,}."])
    return Survey.concatenate([updated, added])


def _is_labelled(survey: Survey) -> Array:
    labelled = survey.has_position | survey.has_zone
    only_floors = survey.position is None and survey.zone is None and survey.floor is not None
    return ~np.isnan(np.asarray(survey.floor)) if only_floors else labelled


def _updated(survey: Survey, found: Comparison | None) -> Survey:
    if found is None:
        too_few = f"Fewer than {MIN_SCANS} recent scans match the survey"
        return survey.replace(notes=[f"{too_few}, so its levels are unchanged."])
    reached, needed = found.coverage
    used = f"{found.inside_share:.0%} of the recent scans are from the surveyed site"
    used += f", and visited {reached:.0%} of it."
    if not found.coverage.is_enough:
        advice = f"Nothing was repaired: that needs scans from at least {needed:.0%} of the site."
        return survey.replace(notes=[used, advice])
    repairs = Repairs.of(found)
    return repairs.applied_to(survey).replace(notes=[used, *repairs.notes()])
