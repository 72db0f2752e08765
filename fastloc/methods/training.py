"""Train a model: check the arguments, run the method and compile its steps."""

from typing import Any

import numpy as np

from fastloc import __version__
from fastloc.base.checks import check_count, check_instance, check_positive, check_seed
from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import MAX_APS
from fastloc.base.packages import explain_missing_packages
from fastloc.base.progress import log
from fastloc.compiler.image import assemble
from fastloc.methods.registry import fit, settings_of
from fastloc.methods.selection import rank_aps
from fastloc.model import Model
from fastloc.survey.survey import UNLABELLED, Survey


@explain_missing_packages()
def train(
    survey: Survey,
    method: str = "auto",
    *,
    seed: int = 0,
    max_kb: float | None = None,
    best_aps: int | None = None,
    **settings: Any,
) -> Model:
    """Train a model. `settings_of(method)` lists the settings; `max_kb` caps the model's size.

    With `best_aps`, the model knows only that many APs: those that tell most about the place.
    """
    check_instance("the survey", survey, Survey, "fastloc.read")
    check_seed(seed)
    if max_kb is not None:
        check_positive("max_kb", max_kb)
    if best_aps is not None:
        check_count("best_aps", best_aps, most=MAX_APS)
    survey, selection = _usable_scans(survey), {}
    if best_aps is not None:
        ranking = rank_aps(survey)[:best_aps]
        survey = _usable_scans(survey.with_aps([name for name, _ in ranking]))
        selection = {"best_aps": best_aps, "ap_ranking": ranking}
    fitted = fit(survey, method, seed=seed, max_kb=max_kb, **settings)
    note = {
        "method": method,
        "settings": settings_of(method) | settings,
        "seed": seed,
        "scans": len(survey),
        "fastloc": __version__,
        **selection,
        **fitted.facts,
    }
    model = Model(assemble(fitted.steps, survey, note))
    if max_kb is not None and model.size > max_kb * 1024:
        cure = "use fewer APs" if method == "auto" else "use smaller settings or the method auto"
        raise UnsuitableError(
            f"the {method} model takes {model.size / 1024:,.1f} KB, over its budget of "
            f"{max_kb:g} KB; raise max_kb, or {cure}"
        )
    return model


def _usable_scans(survey: Survey) -> Survey:
    labelled = survey.has_position | survey.has_zone
    if not labelled.any() and survey.floor is not None:
        labelled = ~np.isnan(survey.floor)
    if not labelled.any():
        advice = [note for note in survey.notes if note.startswith(f"{UNLABELLED};")]
        cure = (
            advice[0].partition("; ")[2].rstrip(".")
            if advice
            else "label the survey to train on it"
        )
        raise UnsuitableError(f"no scan has a position or a zone; {cure}")
    usable = labelled & (survey.readings.lengths > 0)
    if not usable.any():
        raise UnsuitableError("no labelled scan heard an AP; check which columns hold the levels")
    if usable.all():
        return survey
    log.info(f"Left out {np.count_nonzero(~usable):,} scans that lack a label or heard no AP.")
    return survey[usable]
