"""How well `radius`, `confidence` and `known` match the real errors."""

import numpy as np

import fastloc
from benchmarks.accuracy import METHODS, mean_error, nearest_neighbours, tuned_error
from benchmarks.sites import DATA, SITES, read_site, uci_rooms
from fastloc.methods.calibration.curves import NEAR_METRES
from fastloc.survey.metrics import position_errors


def calibration(sites=SITES):
    for site in sites:
        survey, test = read_site(site)
        for method in METHODS:
            fixes = fastloc.train(survey, method).locate_many(test)
            error = position_errors(test, fixes.position)
            right_floor = (fixes.floor == test.floor) & (fixes.building == test.building)
            values = {
                "floor_hit_rate": right_floor,
                "inside_radius": error <= fixes.radius,
                "radius_m": fixes.radius,
                "known": fixes.known,
                "confidence": fixes.confidence,
                "right": right_floor & (error <= NEAR_METRES),
            }
            yield {"site": site, "method": method} | {k: np.nanmean(v) for k, v in values.items()}


def unknown_rooms():
    survey, test = uci_rooms()
    whole = fastloc.Survey.concatenate([survey, test])
    for room in sorted(set(whole.zone)):
        model = fastloc.train(survey[survey.zone != room])
        others = model.locate_many(test[test.zone != room])
        left_out = model.locate_many(whole[whole.zone == room])
        threshold = np.quantile(others.confidence, 0.05)
        yield {
            "room_left_out": room,
            "rejected": np.mean(~left_out.known),
            "others_rejected": np.mean(~others.known),
            "rejected_by_confidence": np.mean(left_out.confidence < threshold),
        }


def drift():
    first, *later = sorted((DATA / "uminho").glob("*.csv.gz"))
    survey = fastloc.read(first)
    baselines = nearest_neighbours(survey)
    auto, forest = (fastloc.train(survey, method) for method in METHODS)
    for path in later:
        test = fastloc.read(path)
        fixes = auto.locate_many(test)
        yield {
            "day": path.name[:10],
            "knn_error_m": tuned_error(baselines, test),
            "auto_error_m": mean_error(auto, test),
            "forest_error_m": mean_error(forest, test),
            "auto_inside_radius": np.mean(position_errors(test, fixes.position) <= fixes.radius),
            "auto_known": np.mean(fixes.known),
        }
