"""What `Model.check` finds, and how much `fastloc.refresh` wins back.

The later scans of a site are halved by point, or by stretch of a walk. One half loses its labels
and is the recent scans. The other half is the test.
"""

import numpy as np

import fastloc
from benchmarks.sites import DATA, SITES, read_site
from fastloc.survey import groups
from fastloc.survey.areas import noise_floor_of, strength

CHANGED_SHARE = 0.6
TRIALS = 5


def halves(later):
    unit = groups.walks(later)
    unit = later.place_index if unit is None else unit
    is_recent = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % 2 == 0
    recent = later[is_recent].replace(position=None, zone=None, floor=None, building=None)
    return recent, later[~is_recent]


def scores(name, model, test):
    report = fastloc.evaluate(model, test)
    return {
        f"{name}_error_m": report.mean,
        f"{name}_inside_radius": report.inside_radius,
        f"{name}_known": 1 - report.unknown_share,
    }


def refreshed(survey, recent):
    return fastloc.train(fastloc.refresh(survey, recent))


def without(scans, aps):
    return scans.with_aps(ap for ap in scans.aps if ap not in aps)


def renamed(scans, aps):
    return scans.replace(aps=[f"new {n}" if ap in aps else ap for n, ap in enumerate(scans.aps)])


def changed_aps(sites=SITES):
    """60% of the APs get new names. Or half of those vanish, and the other half are new."""
    for site in sites:
        survey, later = read_site(site)
        recent, test = halves(later)
        chosen = np.random.default_rng(0).permutation(survey.aps).tolist()
        chosen = chosen[: round(CHANGED_SHARE * len(chosen))]
        model, older = fastloc.train(survey), without(survey, set(chosen[::2]))
        new_recent, new_test = (renamed(each, set(chosen)) for each in (recent, test))
        few_recent, few_test = (without(each, set(chosen[1::2])) for each in (recent, test))
        yield {
            "site": site,
            "recent_scans": len(recent),
            "coverage": model.check(recent).coverage,
            **scores("original", model, test),
            **scores("unchanged_refreshed", refreshed(survey, recent), test),
            **scores("renamed", model, new_test),
            **scores("renamed_refreshed", refreshed(survey, new_recent), new_test),
            **scores("replaced", fastloc.train(older), few_test),
            **scores("replaced_refreshed", refreshed(older, few_recent), few_test),
        }


def ageing(sites=("uminho", "uji-library")):
    """Each refresh starts from the result of the one before."""
    files = {
        "uminho": sorted(DATA.glob("uminho/*.csv.gz"))[2:],  # the first two days lack some points
        "uji-library": [DATA / "uji-library/01-train.csv.gz", *sorted(DATA.glob("uji-l*/*-test*"))],
    }
    for site in sites:
        survey = fastloc.read(files[site][0])
        stale = fastloc.train(survey)
        for path in files[site][1:]:
            recent, test = halves(fastloc.read(path))
            survey = fastloc.refresh(survey, recent)
            yield {
                "site": site,
                "when": path.name.removesuffix(".csv.gz").replace("-test", ""),
                "changed_share": (health := stale.check(recent)).changed_share,
                "should_refresh": health.should_refresh,
                **scores("stale", stale, test),
                **scores("refreshed", fastloc.train(survey), test),
            }


def devices():
    survey, later = read_site("Mannheim")
    model, phone = fastloc.train(survey), fastloc.read(DATA / "csu-engr0/op3.csv.gz")
    cases = {
        "Mannheim, the same device": (survey, model, later),
        "Mannheim, 8 dB low (simulated)": (survey, model, later.replace(rss=later.rss - 8)),
    }
    model = fastloc.train(phone)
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
