"""Compare `auto` and `forest` with tuned k-NN on the public sites: error, calibration and speed.

To run only some parts, name them: errors, exchanged, speed, mannheim, rooms or drift.
"""

import sys
from functools import cache, partial

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import fastloc
from benchmarks.timing import DATA, SITES, duration, on_cpu, print_table, race, read_site
from fastloc.methods.calibration.curves import NEAR_METRES
from fastloc.survey.metrics import position_errors
from fastloc.survey.splits import hold_out

METHODS = "auto", "forest"
site = cache(read_site)


@cache
def trained(name, method, **settings):
    return fastloc.train(site(name)[0], method, **settings)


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


def errors():
    rows, ratios = [], []
    for name in SITES:
        survey, test = site(name)
        baselines, models = nearest_neighbours(survey), [trained(name, each) for each in METHODS]
        conditions = [test], [without_a_quarter(test, s) for s in range(3)], [lowered(test, 8)]
        tuned = [np.mean([tuned_error(baselines, each) for each in tests]) for tests in conditions]
        ours = np.array(
            [[np.mean([mean_error(m, t) for t in tests]) for tests in conditions] for m in models]
        )
        ratios.append((ours / tuned).ravel())
        metres = [f"{error:.2f}" for error in (tuned[0], *ours[:, 0])]
        rows.append([name, *metres, *(f"{ratio:.2f}" for ratio in ratios[-1])])
    rows.append(["geometric mean", "", "", "", *(f"{ratio:.3f}" for ratio in gmean(ratios))])
    header = [cell for each in METHODS for cell in (f"`{each}` / k-NN", "APs gone", "8 dB lower")]
    print_table(["site", "tuned k-NN", "`auto`", "`forest`", *header], rows)

    header = ["floor right", "inside `radius`", "mean `radius`", "`known`", "`confidence`", "right"]
    print_table(["site: `auto` / `forest`", *header], map(calibration_row, SITES))


def calibration_row(name):
    test, columns = site(name)[1], []
    for method in METHODS:
        fixes = trained(name, method).locate_many(test)
        error = position_errors(test, fixes.position)
        same_floor = (fixes.floor == test.floor) & (fixes.building == test.building)
        shares = same_floor, error <= fixes.radius, fixes.known, fixes.confidence
        cells = [
            f"{np.nanmean(share):.1%}" for share in (*shares, same_floor & (error <= NEAR_METRES))
        ]
        columns.append([*cells[:2], f"{np.nanmean(fixes.radius):.1f}", *cells[2:]])
    return [name, *map(" / ".join, zip(*columns, strict=True))]


def exchanged(most=1500):
    """Swap the training and test sets. Nothing was tuned on this result."""
    ratios = []
    for name in SITES:
        random = np.random.default_rng(0)
        test, survey = (each[np.sort(random.permutation(len(each))[:most])] for each in site(name))
        tuned = tuned_error(nearest_neighbours(survey), test)
        ratios.append([mean_error(fastloc.train(survey, each), test) / tuned for each in METHODS])
    by_method = zip(METHODS, np.transpose([*ratios, gmean(ratios)]), strict=True)
    rows = ([f"`{each}` / k-NN", *(f"{ratio:.2f}" for ratio in row)] for each, row in by_method)
    print_table(["exchanged", *SITES, "geometric mean"], rows)


def speed(name="UJIIndoorLoc"):
    import faiss
    from sklearn.ensemble import RandomForestRegressor

    survey, test = site(name)
    test = test.with_aps(survey.aps)
    references, queries = (np.nan_to_num(each.rss, nan=-105) for each in (survey, test))
    index = faiss.IndexFlatL2(references.shape[1])
    index.add(references)
    models = {
        "`auto`": trained(name, "auto"),
        "`auto`, `max_kb=256`": trained(name, "auto", max_kb=256),
        "`auto`, `max_us=2`": trained(name, "auto", max_us=2),
        "`forest`": trained(name, "forest"),
        "`forest`, `trees=32`": trained(name, "forest", trees=32),
    }
    work = {label: partial(model.locate_many, test) for label, model in models.items()}
    work["FAISS"] = partial(index.search, queries, 5)
    # One batch of fastloc is too short to time well, so it is repeated.
    laps = {
        label: (on_cpu(partial(repeat, call, times)), times * len(test))
        for label, call in work.items()
        for times in [1 if label == "FAISS" else 20]
    }
    times = race(laps)
    rows = [
        [
            label,
            f"{mean_error(model, test):.2f}",
            f"{model.size / 1024:,.0f} KB",
            model.note["estimated time"],
            duration(times[label]),
            f"{times['FAISS'] / times[label]:.0f}×",
        ]
        for label, model in models.items()
    ]
    rows.append(["FAISS, exact", "", "", "", duration(times["FAISS"]), ""])
    print_table([name, "error", "size", "estimated", "a scan in a batch", "against FAISS"], rows)

    trainers = {f"`{each}`": partial(fastloc.train, survey, each) for each in METHODS}
    baseline = RandomForestRegressor(random_state=0)
    trainers["scikit-learn's random forest"] = partial(baseline.fit, references, survey.position)
    seconds = {label: on_cpu(train)() for label, train in trainers.items()}
    print_table(["training", "CPU time"], ([label, duration(s)] for label, s in seconds.items()))


def repeat(call, times):
    for _ in range(times):
        call()


def mannheim():
    survey, test = site("Mannheim")
    survey, rows = survey.sample(per_point=80), []
    for label, method, settings in (
        ("`auto`", "auto", {}),
        ("`auto`, `max_kb=32`", "auto", {"max_kb": 32}),
        ("`forest`", "forest", {}),
    ):
        model = fastloc.train(survey, method, **settings)
        cases = (test, 10), (test, 1), (test.replace(heading=None), 10), (lowered(test, 8), 10)
        inside = fastloc.evaluate(model, test, window=10).as_dict()["inside_radius"]
        cells = [f"{mean_error(model, *case):.2f}" for case in cases]
        rows.append([label, *cells, f"{inside:.1%}", f"{model.size / 1024:,.0f} KB"])
    header = ["ten scans", "one scan", "ten, no heading", "ten, 8 dB lower", "inside `radius`"]
    print_table(["Mannheim", *header, "size"], rows)


def rooms():
    whole = fastloc.read(DATA / "uci-rooms/wifi_localization.txt")
    split = hold_out(whole, 0.3, by="stretches")
    survey, test = whole[split.train], whole[split.test]
    miskolc = site("Miskolc")
    rows = []
    for name, (train, held_out) in {
        "UCI rooms": (survey, test),
        "Miskolc": miskolc,
        "Miskolc, zones alone": [each.replace(position=None) for each in miskolc],
    }.items():
        found = [fastloc.train(train, method).locate_many(held_out) for method in METHODS]
        shares = [(np.mean(f.zone == held_out.zone), np.nanmean(f.confidence)) for f in found]
        rows.append([name, *(f"{share:.1%}" for pair in shares for share in pair)])
    print_table(["zones right", "`auto`", "its `confidence`", "`forest`", "its `confidence`"], rows)

    shares = {}
    for room in sorted(set(whole.zone)):
        model = fastloc.train(survey[survey.zone != room])
        inside, outside = map(
            model.locate_many, (test[test.zone != room], whole[whole.zone == room])
        )
        rejected = outside.confidence < np.quantile(inside.confidence, 0.05)
        shares[room] = np.mean(~outside.known), np.mean(~inside.known), rejected.mean()
    shares["mean"] = np.mean(list(shares.values()), axis=0)
    print_table(
        ["UCI room left out", "not `known`", "other rooms not `known`", "by `confidence`, at 5%"],
        ([room, *(f"{share:.1%}" for share in row)] for room, row in shares.items()),
    )


def drift():
    first, *later = sorted((DATA / "uminho").glob("*.csv.gz"))
    survey, rows = fastloc.read(first), []
    baselines, models = (
        nearest_neighbours(survey),
        [fastloc.train(survey, each) for each in METHODS],
    )
    for path in later:
        test = fastloc.read(path)
        fixes = models[0].locate_many(test)
        found = tuned_error(baselines, test), *(mean_error(model, test) for model in models)
        inside = position_errors(test, fixes.position) <= fixes.radius
        shares = [f"{share.mean():.0%}" for share in (inside, fixes.known)]
        rows.append([path.name[:10], *(f"{error:.2f}" for error in found), *shares])
    header = ["tuned k-NN", "`auto`", "`forest`", "inside `auto`'s `radius`", "`known`"]
    print_table([f"trained on {first.name[:10]}", *header], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, exchanged, speed, mannheim, rooms, drift)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
