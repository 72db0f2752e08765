"""The hybrid paper's comparisons, on public surveys."""

from collections import Counter

import numpy as np

import fastloc
from benchmarks.timing import DATA, duration, each, print_table, race, read_site
from fastloc.survey.metrics import position_errors

SEEDS = range(5)
POINT_SITES = ("Miskolc", "CETC331", "DSI1", "LIB1", "TUT1", "TUT3")
ZONE_MODELS = {
    "naive Bayes": ("naive-bayes", {}),
    "Bayesian network": ("bayes-net", {}),
    "10 networks, boosted": ("bayes-net", {"ensemble": "boosted"}),
    "10 networks, bagged": ("bayes-net", {"ensemble": "bagged"}),
    "random forest, 170 trees": ("random-forest", {}),
    "perceptron": ("mlp", {}),
    "10 C4.5 trees, boosted": ("boosted-c45", {}),
}
ENSEMBLES = {
    "random forest": lambda size: ("random-forest", {"trees": size}),
    "bagged networks": lambda size: ("bayes-net", {"ensemble": "bagged", "members": size}),
    "boosted networks": lambda size: ("bayes-net", {"ensemble": "boosted", "members": size}),
}
REGRESSORS = {
    **{f"perceptron, {units} units": ("mlp", {"hidden": units}) for units in (5, 10, 15, 20, 40)},
    "regression tree, plain": ("regression-tree", {"pruned": False}),
    "regression tree, pruned": ("regression-tree", {}),
    "random forest, 170 trees": ("random-forest", {}),
}
HYBRIDS = {
    "first strategy": {},
    "second strategy": {"strategy": "meta"},
    "first, with boosted C4.5 as classifier": {"classifier": "boosted-c45"},
    "first, with forests as regressors": {"regressor": "random-forest"},
}


def uci_rooms():
    """The last 30% of each room's scans are the test."""
    rooms = fastloc.read(DATA / "uci-rooms" / "wifi_localization.txt")
    is_late = np.arange(len(rooms)) % 500 >= 350
    return rooms[~is_late], rooms[is_late]


def models(survey, method, settings):
    return [fastloc.train(survey, method, seed=seed, **settings) for seed in SEEDS]


def right_zones(trained, test):
    return f"{np.mean([model.locate_many(test).zone == test.zone for model in trained]):.1%}"


def costs(trained, test):
    """Each model's size, and the time of one call from Python on varied dicts."""
    scans = [test.scan(at) for at in range(len(test))]
    times = race({name: each(model.locate, scans) for name, model in trained.items()})
    return {name: (f"{trained[name].size / 1024:,.0f} KB", duration(times[name])) for name in times}


def zone_models(sites):
    trained = {
        name: {site: models(survey, *recipe) for site, (survey, _) in sites.items()}
        for name, recipe in ZONE_MODELS.items()
    }
    cost = costs({name: trained[name]["Miskolc"][0] for name in trained}, sites["Miskolc"][1])
    rows = [
        (name, *(right_zones(by_site[site], sites[site][1]) for site in sites), *cost[name])
        for name, by_site in trained.items()
    ]
    print_table(("zone model", *sites, "size (Miskolc)", "one call (Miskolc)"), rows)


def ensemble_sizes(sites, sizes=(1, 5, 10, 20, 50, 170)):
    rows = [
        (f"{site}, {name}", *(right_zones(models(survey, *recipe(n)), test) for n in sizes))
        for site, (survey, test) in sites.items()
        for name, recipe in ENSEMBLES.items()
    ]
    print_table(("members", *sizes), rows)


def regressors():
    def error(survey, test, recipe):
        points = survey.replace(zone=None, floor=None, building=None)
        reports = [fastloc.evaluate(model, test) for model in models(points, *recipe)]
        return f"{np.mean([report.mean for report in reports]):.2f}"

    sites = [read_site(name) for name in POINT_SITES]
    rows = [
        (name, *(error(*site, recipe) for site in sites)) for name, recipe in REGRESSORS.items()
    ]
    print_table(("mean error (m)", *POINT_SITES), rows)


def hybrids(survey, test):
    """The fine rooms are the three best surveyed that are neither lobby nor corridor."""
    by_size = [zone for zone, _ in Counter(survey.zone).most_common()]
    fine = [zone for zone in by_size if not zone.endswith(("Lobby", "Corridor"))][:3]
    has_points, in_fine = np.isin(survey.zone, fine), np.isin(test.zone, fine)
    mixed = survey.replace(position=np.where(has_points[:, None], survey.position, np.nan))
    trained = {name: models(mixed, "hybrid", settings) for name, settings in HYBRIDS.items()}
    cost = costs({name: seeded[0] for name, seeded in trained.items()}, test)

    def errors(seeded):
        return np.array([position_errors(test, m.locate_many(test).position) for m in seeded])

    rows = []
    for name, seeded in trained.items():
        own, whole = (
            errors(seeded),
            errors(models(survey, seeded[0].note["settings"]["regressor"], {})),
        )
        scored = in_fine & ~np.isnan(own)
        figures = (f"{own[scored].mean():.2f} m", f"{whole[scored].mean():.2f} m")
        located = f"{scored[:, in_fine].mean():.0%}"
        rows.append((name, right_zones(seeded, test), located, *figures, *cost[name]))
    print(f"Fine rooms: {', '.join(fine)}, with {in_fine.sum()} test scans.\n")
    header = (
        "right zone",
        "fine scans located",
        "their error",
        "one regressor's",
        "size",
        "one call",
    )
    print_table(("hybrid", *header), rows)


def main():
    miskolc, test = read_site("Miskolc")
    sites = {"Miskolc": (miskolc.replace(position=None), test), "UCI rooms": uci_rooms()}
    zone_models(sites)
    ensemble_sizes(sites)
    regressors()
    hybrids(miskolc, test)


if __name__ == "__main__":
    main()
