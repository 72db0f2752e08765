"""Find the site size at which `auto` and trees overtake each radio map, on simulated sites."""

from functools import partial

import numpy as np

import fastloc
from benchmarks.timing import on_cpu, race

POINTS = (100, 1000, 10_000, 100_000)
APS = (10, 200, 2000)
LEARNED = ("auto", "forest", "boosted-c45")
MAPS = ("knn", "radar", "horus", "rice", "compass")
PER_POINT = 4


def measure(points, aps):
    survey, test = fastloc.simulate(
        points, aps, per_point=PER_POINT, test_points=2000, per_test_point=1
    )
    # The test scans come room by room, which would keep one corner of the model in the cache.
    test = test[np.random.default_rng(0).permutation(len(test))]
    models = {method: fastloc.train(survey, method) for method in LEARNED + MAPS}
    batches = {
        method: (on_cpu(partial(model.locate_many, test)), len(test))
        for method, model in models.items()
    }
    for method, seconds in race(batches, rounds=3).items():
        yield {
            "aps": aps,
            "points": points,
            "method": method,
            "batch_s": seconds,
            "error_m": fastloc.evaluate(models[method], test).mean,
        }


def growing_sites(ap_counts=APS):
    for aps in ap_counts:
        for points in POINTS:
            yield from measure(points, int(aps))
