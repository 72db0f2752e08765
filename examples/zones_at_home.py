"""A home with coordinates in two rooms and zones in the rest, from survey to model file.

    python examples/zones_at_home.py home.floc

The survey is simulated. For a real one, put fastloc.read("home.csv") in its place.
"""

import sys
from collections import Counter

import numpy as np

import fastloc
from fastloc.survey.splits import hold_out

FINE_ROOMS = ["room 1", "room 6"]
LEAST_RIGHT, MOST_METRES = 0.8, 2.5  # what the application needs


def simulated_survey(days=4):
    survey, _ = fastloc.simulate(points=54, aps=7, rooms=6, per_point=10 * days, headings=0)
    is_fine = np.isin(survey.zone, FINE_ROOMS)
    return survey.replace(
        position=np.where(is_fine[:, None], survey.position, np.nan),
        time=np.arange(len(survey)) % days * 86_400,
    )


def print_confusion(report, zones):
    counts = Counter({(c["truth"], c["answer"]): c["count"] for c in report.confusion["zone"]})
    print(f"{'true zone':<10}", *(f"{zone:>7}" for zone in zones))
    for truth in zones:
        print(f"{truth:<10}", *(f"{counts[truth, answer]:>7}" for answer in zones))


def main(path):
    survey = simulated_survey()
    last_day = hold_out(survey, by="days")
    trial = fastloc.train(survey[last_day.train], "hybrid")

    report = fastloc.evaluate(trial, survey[last_day.test])
    print_confusion(report, sorted(set(survey.zone)))
    print(f"\n{report.zone_hit_rate:.1%} of zones right, {report.mean:.2f} m in the fine rooms\n")
    if report.zone_hit_rate < LEAST_RIGHT or report.mean > MOST_METRES:
        sys.exit("Not good enough yet: survey another day, or merge the zones that are confused.")

    fastloc.train(survey, "hybrid").save(path)
    model = fastloc.load(path)
    for room in ("room 1", "room 3"):
        fix = model.locate(survey[survey.zone == room].scan(0))
        print(fix.zone if fix.x is None else f"{fix.zone}, at ({fix.x:.1f}, {fix.y:.1f})")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "home.floc")
