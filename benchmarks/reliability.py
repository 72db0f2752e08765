"""How well `radius`, `confidence`, `known` and the held-out error match what happens."""

import numpy as np
from scipy.spatial import KDTree

import fastloc
from benchmarks.sites import DATA, SITES, read_site, uci_rooms
from fastloc.methods.calibration.curves import NEAR_METRES
from fastloc.study.problem import Design, Problem
from fastloc.survey.metrics import position_errors

METHODS = "auto", "boosted-c45", "forest"
PAST_THE_EDGE_METRES = 10
WEAKER_DB = 8
_MIN_SCANS = 20

# A site's survey, and its other test sets: later days, or other phones.
LATER = {
    "uji-library": ("uji-library/01-train.csv.gz", "uji-library/*-test.csv.gz"),
    "uminho": ("uminho/2019-06-11.csv.gz", "uminho/20*.csv.gz"),
    "csu-engr0": ("csu-engr0/op3.csv.gz", "csu-engr0/*.csv.gz"),
}
_NOT_LATER = "2019-02-19.csv.gz", "2019-03-25.csv.gz", "2019-06-11.csv.gz", "op3.csv.gz"


def calibration(sites=SITES):
    for site in sites:
        survey, test = read_site(site)
        gone = np.random.default_rng(0).permutation(test.aps)[: len(test.aps) // 2]
        halved = test.with_aps(sorted({*test.aps} - {*gone}))
        lower = test.rss - WEAKER_DB
        weak = test.replace(rss=np.where(lower >= np.nanquantile(test.rss, 0.01), lower, np.nan))
        changed = {"known_with_half_the_aps": halved, "known_with_a_weak_phone": weak}
        for method in METHODS:
            model = fastloc.train(survey, method)
            known = {
                name: model.locate_many(scans[scans.readings.lengths > 0]).known.mean()
                for name, scans in changed.items()
            }
            yield {"site": site, "method": method} | _figures(model, test) | known


def later(sites=LATER):
    for site in sites:
        first, pattern = LATER[site]
        survey = fastloc.read(DATA / first)
        paths = [path for path in sorted(DATA.glob(pattern)) if path.name not in _NOT_LATER]
        tests = {path.name.partition(".")[0]: fastloc.read(path) for path in paths}
        for method in METHODS:
            model = fastloc.train(survey, method)
            for name, test in tests.items():
                yield {"site": site, "test": name, "method": method} | _figures(model, test)


def agreement(sites=SITES):
    """The error that `train` prints, and the one that `evaluate` finds with no test survey."""
    for site in sites:
        survey, _ = read_site(site)
        problem = Problem.of(site, survey, None, Design(), seed=0)
        reports = [fastloc.evaluate(fastloc.train(part), test) for part, test in problem.pairs()]
        yield {
            "site": site,
            "held_out": problem.test[0].by,
            "train_m": _promised_error(fastloc.train(survey)),
            "evaluate_m": np.concatenate([report.errors for report in reports]).mean(),
        }


def edges(sites=SITES):
    """Train on each half of a site in turn, and test on the other half."""
    for site in sites:
        survey, test = read_site(site)
        test = test[test.readings.lengths > 0]
        surveyed, tested = (survey.frame.to_metres(each.position)[:, :2] for each in (survey, test))
        long_axis = np.linalg.eigh(np.cov(surveyed.T))[1][:, -1]
        for half, axis in enumerate((long_axis, -long_axis), 1):
            edge = np.median(surveyed @ axis)
            kept = surveyed @ axis <= edge
            past = KDTree(surveyed[kept]).query(tested)[0] * (tested @ axis > edge)
            outside = past >= PAST_THE_EDGE_METRES
            nearest = outside & (past < PAST_THE_EDGE_METRES + 5)
            for method in METHODS if outside.sum() >= _MIN_SCANS else ():
                known = fastloc.train(survey[kept], method).locate_many(test).known
                yield {
                    "site": site,
                    "half": half,
                    "method": method,
                    "scans": outside.sum(),
                    "rejected": np.mean(~known[outside]),
                    "rejected_10_to_15_m": np.mean(~known[nearest]) if nearest.any() else None,
                    "inside_known": np.mean(known[past == 0]),
                }


def unknown_rooms():
    survey, test = uci_rooms()
    whole = fastloc.Survey.concatenate([survey, test])
    for room in sorted(set(whole.zone)):
        for method in METHODS:
            model = fastloc.train(survey[survey.zone != room], method)
            yield {
                "room_left_out": room,
                "method": method,
                "rejected": np.mean(~model.locate_many(whole[whole.zone == room]).known),
                "others_known": np.mean(model.locate_many(test[test.zone != room]).known),
            }


def _figures(model, test):
    """Empty scans are left out. Any other scan with no fix is unknown, and outside the radius."""
    test = test[test.readings.lengths > 0]
    fixes = model.locate_many(test)
    error = position_errors(test, fixes.position)
    right = error <= NEAR_METRES if test.zone is None else fixes.zone == test.zone
    right &= (fixes.floor == test.floor) & (fixes.building == test.building)
    return {
        "error_m": np.nanmean(error),
        "promised_error_m": _promised_error(model),
        "radius_m": np.nanmean(fixes.radius),
        "inside_radius": np.mean(error <= fixes.radius),
        "known": np.mean(fixes.known),
        "confidence": np.nanmean(fixes.confidence),
        "right": np.mean(right),
    }


def _promised_error(model):
    return float(model.note["held-out error"].removesuffix(" m"))
