"""How much a tracker helps on walks and in rooms, and what it costs."""

from pathlib import Path

import numpy as np

import fastloc
from benchmarks import targets
from benchmarks.peers.embedding import shared_library
from benchmarks.sites import read_site, uci_rooms
from benchmarks.timing import race
from fastloc.methods import METHODS

INTERVAL = 2.0  # seconds between scans that have no times
STAY = 30  # scans in one room


def walks(methods=METHODS):
    """Mean error on each mall floor's test walks, over the scans that a single fix can place."""
    for site in "mall-f1", "mall-f6":
        survey, test = read_site(site)
        for method in methods:
            try:
                model = fastloc.train(survey, method)
            except fastloc.UnsuitableError:
                continue
            tracker = fastloc.Tracker(model)
            tracked = [tracker.update(test.scan(at), test.time[at]) for at in range(len(test))]
            positions = {
                "untracked_m": model.locate_many(test).position[:, :2],
                "tracked_m": np.array([(fix.x, fix.y) for fix in tracked], float),
                "smoothed_m": tracker.smooth(test).position[:, :2],
            }
            placed = ~np.isnan(positions["untracked_m"][:, 0])
            yield {"method": method, "site": site, "scans": placed.sum()} | {
                name: np.hypot(*(each - test.position[:, :2])[placed].T).mean()
                for name, each in positions.items()
            }


def itinerary(test, laps=5):
    """Cut each room's test scans into stays, and visit those in a random order, `laps` times."""
    stays = [
        rows[at : at + STAY]
        for rows in (np.flatnonzero(test.zone == zone) for zone in sorted(set(test.zone)))
        for at in range(0, len(rows) - STAY + 1, STAY)
    ]
    random = np.random.default_rng(0)
    return test[np.concatenate([random.permutation(stays).ravel() for _ in range(laps)])]


def switches(zones, truth):
    """A false switch changes the answer to a wrong room. A delay lasts at most its stay."""
    false = (zones[1:] != zones[:-1]) & (zones[1:] != truth[1:])
    right = (zones == truth).reshape(-1, STAY)[1:][truth[STAY::STAY] != truth[:-STAY:STAY]]
    return {
        "false_switches_per_hour": false.mean() * 3600 / INTERVAL,
        "delay_s": np.where(right.any(axis=1), right.argmax(axis=1), STAY).mean() * INTERVAL,
        "right_room": np.mean(zones == truth),
    }


def rooms():
    simulated = fastloc.simulate(test_points=72, per_test_point=STAY, headings=0)
    for site, (survey, test) in {"UCI rooms": uci_rooms(), "simulated": simulated}.items():
        visits = itinerary(test)
        times = INTERVAL * np.arange(len(visits))
        for method in "auto", "knn":
            model = fastloc.train(survey, method)
            tracker = fastloc.Tracker(model)
            answers = {
                "untracked": model.locate_many(visits).zone,
                "tracked": [fix.zone for fix in map(tracker.update, visits.rss, times)],
                "smoothed": tracker.smooth(visits, times).zone,
            }
            for fixes, zones in answers.items():
                named = {"site": site, "method": method, "fixes": fixes}
                yield named | switches(np.array(zones, object), visits.zone)


C_LOOP = """
#include "fastloc_site.h"

void run(const fastloc_reading *readings, const int64_t *starts, int scans, int tracks)
{
    static uint8_t scratch[SITE_SCRATCH_BYTES(1000)];
    fastloc_tracker tracker = {{0}};
    fastloc_fix fix;
    for (int at = 0; at < scans; at++) {
        uint32_t count = starts[at + 1] - starts[at];
        fastloc_window window = {readings + starts[at], count, 1, FASTLOC_NO_HEADING};
        if (tracks)
            site_track(site_model(), &tracker, &window, 2.0 * at, scratch, sizeof scratch, &fix);
        else
            site_locate_window(site_model(), &window, scratch, sizeof scratch, &fix);
    }
}
"""


def contenders_for(model, test, folder):
    """Plain and tracked fixes through each interface, on the same scans in their recorded order."""
    fastloc.export_c(model, folder, name="site")
    run = shared_library(folder / "loop.so", C_LOOP, *targets.sources(folder)).run
    readings, starts = targets.readings_of(test), test.readings.starts
    locate, update = model.locate, fastloc.Tracker(model).update

    def plain(scans):
        for scan, _ in scans:
            locate(scan)

    def tracked(scans):
        for scan, time in scans:
            update(scan, time)

    times = (INTERVAL * np.arange(len(test))).tolist()
    dicts = list(zip(map(test.scan, range(len(test))), times, strict=True))
    rows = list(zip(test.with_aps(model.aps).rss, times, strict=True))
    return {
        "C": [lambda on=on: run(readings.ctypes, starts.ctypes, len(test), on) for on in (0, 1)],
        "Python, a dict": [lambda: plain(dicts), lambda: tracked(dicts)],
        "Python, an array": [lambda: plain(rows), lambda: tracked(rows)],
    }


def cost():
    sites = {name: read_site(name) for name in ("Mannheim", "mall-f1")}
    sites["Mannheim"] = sites["Mannheim"][0].sample(per_point=5), sites["Mannheim"][1]
    sites["UCI rooms"] = uci_rooms()
    for site, method in [*((site, "auto") for site in sites), ("Mannheim", "c45")]:
        survey, test = sites[site]
        model, folder = fastloc.train(survey, method), Path(f"{site[:3]}-{method}").resolve()
        for interface, (plain, tracked) in contenders_for(model, test, folder).items():
            times = race({"plain_s": (plain, len(test)), "tracked_s": (tracked, len(test))}, 25)
            yield {"site": site, "method": method, "interface": interface} | times
