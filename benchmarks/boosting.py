"""The error of boosted C4.5 on every public site, and a check of its constants on unseen sites."""

import time

import numpy as np

import fastloc
from benchmarks.accuracy import mean_error, nearest_neighbours, tuned_error
from benchmarks.sites import SITES, read_site
from benchmarks.speed.everything import SIMULATED
from benchmarks.timing import on_cpu, race
from fastloc.compiler.image import assemble
from fastloc.methods.augmented_trees import DEFAULTS, fit_augmented_trees
from fastloc.methods.papers.boosted_c45 import AUGMENTED_TREES

VARIANTS = {"default": {}, "augment=False": {"augment": False}}
PERTURBATION = DEFAULTS.perturbation
CANDIDATES = {
    "default": {},
    "all features": {"feature_share": 1.0},
    "gain ratio alone": {"min_gain_share": 0.0},
    "leaves of 2": {"min_leaf": 2},
    "256 classes": {"classes": 256},
    "half the perturbation": {"perturbation": PERTURBATION._make(np.divide(PERTURBATION, 2))},
    "twice the perturbation": {"perturbation": PERTURBATION._make(np.multiply(PERTURBATION, 2))},
}
TIMED_SCANS = 2000


def measure(survey, test, **settings):
    start = time.process_time()
    model = fastloc.train(survey, "boosted-c45", **settings)
    training = time.process_time() - start
    scans = test[np.random.default_rng(0).integers(len(test), size=TIMED_SCANS)]
    batch = on_cpu(lambda: model.locate_many(scans)), TIMED_SCANS
    return {
        "error_m": mean_error(model, test),
        "inside_radius": fastloc.evaluate(model, test).inside_radius,
        "batch_s": race({"batch": batch}, rounds=3)["batch"],
        "model_bytes": model.size,
        "training_s": training,
    }


def errors(sites=SITES):
    for site in sites:
        survey, test = read_site(site)
        tuned = tuned_error(nearest_neighbours(survey), test)
        for name, settings in VARIANTS.items():
            row = measure(survey, test, **settings)
            yield {"site": site, "method": name, "ratio": row["error_m"] / tuned, **row}


def settings(sites=SITES):
    """The error with each candidate set of constants, without calibration."""
    for site in sites:
        survey, test = read_site(site)
        survey = survey[(survey.readings.lengths > 0) & survey.has_position]
        tuned = tuned_error(nearest_neighbours(survey), test)
        for name, changes in CANDIDATES.items():
            constants = DEFAULTS._replace(**changes)
            fitted = fit_augmented_trees(survey, trees=AUGMENTED_TREES, seed=0, settings=constants)
            model = fastloc.Model(assemble(fitted.steps, survey, {}))
            yield {"site": site, "constants": name, "ratio": mean_error(model, test) / tuned}


def campus():
    survey, test = fastloc.simulate(**SIMULATED["campus"], test_points=2000, per_test_point=1)
    yield {"scans": len(survey), "aps": len(survey.aps), **measure(survey, test)}
