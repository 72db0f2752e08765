"""The error of `auto` and `forest` on the public sites, against tuned k-NN."""

import numpy as np

import fastloc
from benchmarks.sites import SITES, read_site, uci_rooms
from fastloc.survey.metrics import position_errors

METHODS = "auto", "forest"
MODELS = {
    "auto": ("auto", None),
    "auto, max_kb=128": ("auto", 128),
    "forest": ("forest", None),
}
SWAPPED_SCANS = 1500


def mean_error(model, test, window=1):
    """Return the mean error. A scan with no known AP is placed at the centre of the site."""
    fixes, truth = model.locate_many(test, window=window), test[test.windows(window)[0]]
    middle = np.nanmean(model.places.position, axis=0)
    position = np.where(np.isnan(fixes.position), middle, fixes.position)
    return position_errors(truth, position).mean()


def nearest_neighbours(survey):
    return [fastloc.train(survey, "knn", k=k) for k in (1, 3, 5, 11)]


def tuned_error(baselines, test):
    """Return k-NN's error with the k that is best on these test scans."""
    return min(mean_error(model, test) for model in baselines)


def without_a_quarter(test, seed):
    kept = np.random.default_rng(seed).permutation(len(test.aps))[len(test.aps) // 4 :]
    return test.with_aps([test.aps[ap] for ap in kept])


def lowered(test, decibels):
    return test.replace(rss=test.readings._replace(values=test.readings.values - decibels))


def conditions_of(test):
    """Return the test surveys for each column of the results."""
    return {
        "ratio": [test],
        "ratio_aps_lost": [without_a_quarter(test, seed) for seed in range(3)],
        "ratio_weaker": [lowered(test, 8)],
    }


def tuned_errors(survey, conditions):
    baselines = nearest_neighbours(survey)
    return {
        column: np.mean([tuned_error(baselines, each) for each in tests])
        for column, tests in conditions.items()
    }


def relative_errors(model, conditions, tuned):
    return {
        column: np.mean([mean_error(model, each) for each in tests]) / tuned[column]
        for column, tests in conditions.items()
    }


def errors(sites=SITES):
    for site in sites:
        survey, test = read_site(site)
        conditions = conditions_of(test)
        tuned = tuned_errors(survey, conditions)
        for name, (method, max_kb) in MODELS.items():
            model = fastloc.train(survey, method, max_kb=max_kb)
            yield {
                "site": site,
                "method": name,
                "error_m": mean_error(model, test),
                "knn_error_m": tuned["ratio"],
                **relative_errors(model, conditions, tuned),
                "model_bytes": model.size,
            }


def swapped(sites=SITES):
    """Train on the test set and test on the training set."""
    for site in sites:
        random = np.random.default_rng(0)
        test, survey = (
            each[np.sort(random.permutation(len(each))[:SWAPPED_SCANS])] for each in read_site(site)
        )
        tuned = tuned_error(nearest_neighbours(survey), test)
        yield {"site": site, "ratio": mean_error(fastloc.train(survey), test) / tuned}


def mannheim():
    survey, test = read_site("Mannheim")
    survey = survey.sample(per_point=80)
    for method, max_kb in ("auto", None), ("auto", 32), ("forest", None):
        model = fastloc.train(survey, method, max_kb=max_kb)
        yield {
            "method": method,
            "max_kb": max_kb,
            "error_m": mean_error(model, test, 10),
            "error_one_scan_m": mean_error(model, test),
            "error_no_heading_m": mean_error(model, test.replace(heading=None), 10),
            "error_weaker_m": mean_error(model, lowered(test, 8), 10),
            "inside_radius": fastloc.evaluate(model, test, window=10).inside_radius,
            "model_bytes": model.size,
        }


def rooms():
    miskolc = read_site("Miskolc")
    sites = {
        "UCI rooms": uci_rooms(),
        "Miskolc": miskolc,
        "Miskolc, zones alone": [each.replace(position=None) for each in miskolc],
    }
    for site, (survey, test) in sites.items():
        for method in METHODS:
            fixes = fastloc.train(survey, method).locate_many(test)
            yield {
                "site": site,
                "method": method,
                "zone_hit_rate": np.mean(fixes.zone == test.zone),
                "confidence": np.nanmean(fixes.confidence),
            }
