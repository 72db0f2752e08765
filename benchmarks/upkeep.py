"""What `Model.check` finds, and how much `fastloc.refresh` wins back.

The later scans of a site are halved by point, or by stretch of a walk. One half loses its labels
and is the recent scans. The other half is the test.
"""

import numpy as np

import fastloc
from benchmarks.sites import DATA, SITES, read_site
from fastloc.study.problem import data_hash
from fastloc.survey import groups
from fastloc.survey.areas import noise_floor_of, strength

CHANGED_SHARE = 0.6
WING = 0.3
TRIALS = 5

_models = {}


def halves(later, seed=0, reach=1.0):
    """With `reach`, only that share of the recent scans is kept: those at one end of the site."""
    unit = groups.walks(later)
    unit = later.place_index if unit is None else unit
    is_recent = np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % 2 == 0
    recent = later[is_recent]
    along = recent.position[:, np.ptp(recent.position[:, :2], axis=0).argmax()] * (-1) ** seed
    recent = recent[along <= np.quantile(along, reach)]
    return recent.replace(position=None, zone=None, floor=None, building=None), later[~is_recent]


def scores(name, model, test):
    report = fastloc.evaluate(model, test)
    heard = fastloc.evaluate(model, test[test.readings.lengths > 0])  # an empty scan has no radius
    return {
        f"{name}_error_m": report.mean,
        f"{name}_inside_radius": heard.inside_radius,
        f"{name}_known": 1 - report.unknown_share,
    }


def trained(survey):
    """A refresh often changes nothing, and the model is then the same."""
    if (key := data_hash(survey)) not in _models:
        _models[key] = fastloc.train(survey)
    return _models[key]


def refreshed(survey, recent):
    return trained(fastloc.refresh(survey, recent))


def without(scans, aps):
    return scans.with_aps(ap for ap in scans.aps if ap not in aps)


def renamed(scans, aps):
    return scans.replace(aps=[f"new {n}" if ap in aps else ap for n, ap in enumerate(scans.aps)])


def changed_site(survey, later, seed=0, reach=1.0):
    """Return each case's survey, recent scans and test scans.

    60% of the APs get new names. Or half of those vanish, and the other half are new.
    """
    scans = halves(later, seed, reach)
    chosen = np.random.default_rng(seed).permutation(survey.aps).tolist()
    chosen = chosen[: round(CHANGED_SHARE * len(chosen))]
    new, gone = set(chosen[::2]), set(chosen[1::2])
    return {
        "unchanged": (survey, *scans),
        "renamed": (survey, *(renamed(each, new | gone) for each in scans)),
        "replaced": (without(survey, new), *(without(each, gone) for each in scans)),
    }


def changed_aps(sites=SITES):
    for site in sites:
        survey, later = read_site(site)
        cases = changed_site(survey, later)
        cases["wing"] = changed_site(survey, later, reach=WING)["renamed"]
        row = {"site": site, "recent_scans": len(cases["unchanged"][1])}
        for case, (survey, recent, test) in cases.items():
            model = trained(survey)
            row[f"{case}_coverage"] = model.check(recent).coverage
            row |= scores(case, model, test)
            row |= scores(f"{case}_refreshed", refreshed(survey, recent), test)
        yield row


def ageing(sites=("uminho", "uji-library")):
    """Each refresh starts from the result of the one before."""
    files = {
        "uminho": sorted(DATA.glob("uminho/*.csv.gz"))[2:],  # the first two days lack some points
        "uji-library": [DATA / "uji-library/01-train.csv.gz", *sorted(DATA.glob("uji-l*/*-test*"))],
    }
    for site in sites:
        survey = fastloc.read(files[site][0])
        stale = trained(survey)
        for path in files[site][1:]:
            recent, test = halves(fastloc.read(path))
            survey = fastloc.refresh(survey, recent)
            yield {
                "site": site,
                "when": path.name.removesuffix(".csv.gz").replace("-test", ""),
                "changed_share": (health := stale.check(recent)).changed_share,
                "should_refresh": health.should_refresh,
                **scores("stale", stale, test),
                **scores("refreshed", trained(survey), test),
            }


def devices():
    survey, later = read_site("Mannheim")
    model, phone = trained(survey), fastloc.read(DATA / "csu-engr0/op3.csv.gz")
    cases = {
        "Mannheim, the same device": (survey, model, later),
        "Mannheim, 8 dB low (simulated)": (survey, model, later.replace(rss=later.rss - 8)),
    }
    model = trained(phone)
    for name in "blu", "htc", "lg", "moto", "s7":
        cases[f"csu-engr0, {name}"] = phone, model, fastloc.read(DATA / f"csu-engr0/{name}.csv.gz")
    for name, (survey, model, later) in cases.items():
        recent, test = halves(later)
        yield {
            "device": name,
            "offset_db": model.check(recent).offset_db,
            **scores("stale", model, test),
            **scores("refreshed", refreshed(survey, recent), test),
        }


def checks(sites=SITES):
    """In each trial, one of the louder APs vanishes, one gains 12 dB, and two change places."""
    for site in sites:
        survey, later = read_site(site)
        model, (recent, _) = fastloc.train(survey, "knn"), halves(later)
        recent, before = recent.with_aps(survey.aps), model.check(recent)
        signal = strength(recent.rss, noise_floor_of(survey.readings.values)).sum(axis=0)
        loud = np.argsort(-signal)[: max(6, len(survey.aps) // 8)]
        found = []
        for seed in range(TRIALS):
            gone, louder, *moved = np.random.default_rng(seed).choice(loud, 4, replace=False)
            rss = recent.rss
            rss[:, moved] = rss[:, moved[::-1]]
            rss[:, [gone, louder]] += np.nan, 12
            health, names = model.check(recent.replace(rss=rss)), np.array(survey.aps)
            changed = [*health.moved_aps, *health.shifted_aps]
            is_gone, is_louder = names[gone] in health.vanished_aps, names[louder] in changed
            found.append((is_gone, is_louder, np.isin(names[moved], changed).mean()))
        shares = zip(("vanished", "shifted", "moved"), np.mean(found, axis=0), strict=True)
        yield {
            "site": site,
            "untouched_changed_share": before.changed_share,
            "untouched_offset_db": before.offset_db,
            **{f"{kind}_found": share for kind, share in shares},
        }
