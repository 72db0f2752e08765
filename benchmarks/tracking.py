"""How much error the Tracker removes on walks that the model was not trained on."""

import numpy as np
from scipy.spatial import KDTree

import fastloc
from benchmarks.sites import DATA

FOLDS = 13
SURVEYED_WITHIN = 5  # metres


def held_out_errors(walks, method):
    """Return a row per scan: its walk's distance from the survey, and both errors."""
    rows = []
    for fold in range(FOLDS):
        survey = fastloc.Survey.concatenate([w for at, w in enumerate(walks) if at % FOLDS != fold])
        model, ground = fastloc.train(survey, method), KDTree(survey.position[:, :2])
        for walk in walks[fold::FOLDS]:
            tracker, gap = fastloc.Tracker(model), ground.query(walk.position[:, :2])[0].mean()
            for at, (truth, time) in enumerate(zip(walk.position[:, :2], walk.time, strict=True)):
                fixes = model.locate(walk.scan(at)), tracker.update(walk.scan(at), time)
                if fixes[0].x is not None:
                    errors = [np.hypot(fix.x - truth[0], fix.y - truth[1]) for fix in fixes]
                    rows.append([gap, *errors])
    return np.array(rows)


def mall_walks(methods=("auto", "forest", "knn", "boosted-c45")):
    walks = [fastloc.read(path) for path in sorted((DATA / "mall-walks").glob("*.txt.gz"))]
    walks = [walk[walk.has_position] for walk in walks]
    for method in methods:
        errors = held_out_errors(walks, method)
        subsets = {"all": errors, "in surveyed area": errors[errors[:, 0] <= SURVEYED_WITHIN]}
        for name, subset in subsets.items():
            gap, untracked, tracked = subset.mean(axis=0)
            yield {
                "method": method,
                "walks": name,
                "scans": len(subset),
                "survey_gap_m": gap,
                "untracked_m": untracked,
                "tracked_m": tracked,
            }
