"""The hybrid paper's comparisons, on public surveys."""

from collections import Counter

import numpy as np

import fastloc
from benchmarks.sites import read_site, uci_rooms
from benchmarks.timing import each, race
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
    "10 C4.5 trees, boosted": ("boosted-c45", {"augment": False}),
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
    "per-zone": {},
    "meta": {"strategy": "meta"},
    "per-zone, with boosted C4.5 as classifier": {"classifier": "boosted-c45"},
    "per-zone, with forests as regressors": {"regressor": "random-forest"},
}


def zone_sites():
    survey, test = read_site("Miskolc")
    return {"Miskolc": (survey.replace(position=None), test), "UCI rooms": uci_rooms()}


def models(survey, method, settings):
    return [fastloc.train(survey, method, seed=seed, **settings) for seed in SEEDS]


def right_zones(seeded, test):
    hits = [model.locate_many(test).zone == test.zone for model in seeded]
    return {"zone_hit_rate": np.mean(hits)}


def costs(trained, test):
    """The size of each first model, and the time of one call from Python on varied dicts."""
    scans = [test.scan(row) for row in range(len(test))]
    times = race({name: each(seeded[0].locate, scans) for name, seeded in trained.items()})
    return {name: {"model_bytes": trained[name][0].size, "single_s": times[name]} for name in times}


def zone_models():
    for site, (survey, test) in zone_sites().items():
        trained = {name: models(survey, *recipe) for name, recipe in ZONE_MODELS.items()}
        for name, cost in costs(trained, test).items():
            yield {"site": site, "model": name} | right_zones(trained[name], test) | cost


def ensemble_sizes():
    for site, (survey, test) in zone_sites().items():
        for name, recipe in ENSEMBLES.items():
            for members in (1, 5, 10, 20, 50, 170):
                row = {"site": site, "model": name, "members": members}
                yield row | right_zones(models(survey, *recipe(members)), test)


def regressors(sites=POINT_SITES):
    for site in sites:
        survey, test = read_site(site)
        survey = survey.replace(zone=None, floor=None, building=None)
        for name, recipe in REGRESSORS.items():
            errors = [fastloc.evaluate(model, test).mean for model in models(survey, *recipe)]
            yield {"site": site, "model": name, "error_m": np.mean(errors)}


def hybrids():
    """The fine rooms are the three best surveyed that are neither lobby nor corridor."""
    survey, test = read_site("Miskolc")
    by_size = [zone for zone, _ in Counter(survey.zone).most_common()]
    fine = [zone for zone in by_size if not zone.endswith(("Lobby", "Corridor"))][:3]
    has_points, in_fine = np.isin(survey.zone, fine), np.isin(test.zone, fine)
    mixed = survey.replace(position=np.where(has_points[:, None], survey.position, np.nan))
    trained = {name: models(mixed, "hybrid", settings) for name, settings in HYBRIDS.items()}

    def errors(seeded):
        return np.array([position_errors(test, m.locate_many(test).position) for m in seeded])

    for name, cost in costs(trained, test).items():
        own = errors(trained[name])
        whole = errors(models(survey, trained[name][0].note["settings"]["regressor"], {}))
        scored = in_fine & ~np.isnan(own)
        yield {
            "hybrid": name,
            **right_zones(trained[name], test),
            "fine_scans_located": scored[:, in_fine].mean(),
            "error_m": own[scored].mean(),
            "one_regressor_error_m": whole[scored].mean(),
            **cost,
        }
