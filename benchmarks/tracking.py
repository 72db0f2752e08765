"""How much error the Tracker removes on walks that the model was not trained on."""

import sys

import numpy as np
from scipy.spatial import KDTree

import fastloc
from benchmarks.timing import DATA, print_table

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


def cell(errors):
    before, after = errors[:, 1:].mean(axis=0)
    return f"{before:.1f} → {after:.1f} m ({1 - after / before:.0%})"


if __name__ == "__main__":
    walks = [fastloc.read(path) for path in sorted((DATA / "mall-walks").glob("*.txt.gz"))]
    walks, rows = [walk[walk.has_position] for walk in walks], []
    for method in sys.argv[1:] or ("auto", "forest", "knn", "boosted-c45"):
        errors = held_out_errors(walks, method)
        near = errors[errors[:, 0] <= SURVEYED_WITHIN]
        rows.append([f"`{method}`", cell(errors), cell(near)])
    print_table(["model", f"all {len(errors)} scans", f"the {len(near)} on surveyed ground"], rows)
    print(f"A test scan is {errors[:, 0].mean():.1f} m from the nearest training scan, on average.")
