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
from fastloc.methods.preparation.cleaning import Cleaned, clean
from fastloc.methods.registry import fit, is_calibrated, settings_of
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
    """Train a model on a survey.

    Scans that have no label, or that heard no AP, are left out. The methods that give a radius
    and a confidence also ignore repeated scans, passing hotspots and APs that no scan heard.

    Parameters
    ----------
    survey : Survey
        The training scans, with positions, zones or both.
    method : str, default "auto"
        The method's name, such as "forest", "boosted-c45" or "knn". `fastloc.methods.METHODS`
        has all the names.
    seed : int, default 0
        The same survey, settings and seed give the same model.
    max_kb : float, optional
        The maximum size of the model in KB. "auto" builds a model that fits. Other methods raise
        an error if their model is larger.
    best_aps : int, optional
        Keep only this many APs: those that together tell places apart and cover the site.
    **settings
        The method's own settings, such as `k=3` for "knn". `fastloc.methods.settings_of(method)`
        lists them with their defaults.

    Returns
    -------
    Model
        The trained model.

    Raises
    ------
    InputError
        If an argument or a setting is not valid.
    UnsuitableError
        If the method cannot work on this survey, or within the budget.
    """
    check_instance("the survey", survey, Survey, "fastloc.read")
    check_seed(seed)
    if max_kb is not None:
        check_positive("max_kb", max_kb)
    if best_aps is not None:
        check_count("best_aps", best_aps, most=MAX_APS)
    survey = _usable_scans(survey)
    selection: dict[str, Any] = {}
    if best_aps is not None:
        from fastloc.methods.best_aps import choose_aps  # SciPy is slow to import

        gains = dict(rank_aps(survey))
        ranking = [(name, gains[name]) for name in choose_aps(survey, best_aps)]
        survey = _usable_scans(survey.with_aps([name for name, _ in ranking]))
        selection = {"best_aps": best_aps, "ap_ranking": ranking}
    cleaned = Cleaned(survey, np.arange(len(survey.aps)), [])
    if is_calibrated(method, settings):
        cleaned = clean(survey)
    if cleaned.hotspots:
        selection["hotspots left out"] = cleaned.hotspots
    reserved = _reserved_bytes(survey, cleaned, selection)
    fitted = fit(
        cleaned.survey, method, seed=seed, max_kb=max_kb, reserved_bytes=reserved, **settings
    )
    note = {
        "method": method,
        "settings": settings_of(method) | settings,
        "seed": seed,
        "scans": len(survey),
        "fastloc": __version__,
        **selection,
        **fitted.facts,
    }
    max_bytes = 1024 * (max_kb or np.inf)
    model = Model(assemble(fitted.steps, survey, note, max_bytes=max_bytes, aps=cleaned.aps))
    if max_kb is not None and model.size > max_kb * 1024:
        remedy = "use fewer APs" if method == "auto" else "use smaller settings or the method auto"
        raise UnsuitableError(
            f"the {method} model takes {model.size / 1024:,.1f} KB, over its budget of "
            f"{max_kb:g} KB; raise max_kb, or {remedy}"
        )
    return model


def _reserved_bytes(survey: Survey, cleaned: Cleaned, selection: dict[str, Any]) -> int:
    """The size of the unused APs, and of the part of the note that says how APs were selected."""
    if len(cleaned.aps) == len(survey.aps) and not selection:
        return 0
    with_all = assemble([], survey, selection, aps=cleaned.aps)
    return len(with_all) - len(assemble([], cleaned.survey, {}))


def _usable_scans(survey: Survey) -> Survey:
    labelled = survey.has_position | survey.has_zone
    if not labelled.any() and survey.floor is not None:
        labelled = ~np.isnan(survey.floor)
    if not labelled.any():
        advice = [note for note in survey.notes if note.startswith(f"{UNLABELLED};")]
        remedy = (
            advice[0].partition("; ")[2].rstrip(".")
            if advice
            else "label the survey to train on it"
        )
        raise UnsuitableError(f"no scan has a position or a zone; {remedy}")
    usable = labelled & (survey.readings.lengths > 0)
    if not usable.any():
        raise UnsuitableError("no labelled scan heard an AP; check which columns hold the levels")
    if usable.all():
        return survey
    log.info(f"Left out {np.count_nonzero(~usable):,} scans that lack a label or heard no AP.")
    return survey[usable]
