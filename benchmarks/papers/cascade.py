"""The cascade paper's comparisons, on public surveys."""

from functools import partial

import numpy as np

import fastloc
from benchmarks.sites import read_site
from benchmarks.timing import each, race
from fastloc.methods.selection import rank_aps
from fastloc.survey.splits import hold_out

# The settings of each classifier without the cascade. The perceptron's cascade trains up to 17
# nets with an output for each point, so it runs only on the sites with few points.
PLAIN = {"c45": {}, "naive-bayes": {}, "mlp": {"target": "place"}}
SITES = ("UJIIndoorLoc", "CETC331", "DSI1", "LIB1", "TUT1", "TUT3", "TUT6", "Mannheim")
MLP_SITES = ("CETC331", "DSI1", "LIB1", "Mannheim")


def variants(survey, classifier):
    cascade = fastloc.train(survey, "cascade", classifier=classifier)
    chosen = {"classifier": classifier, "aps": cascade.note["aps"]}
    clusters = cascade.note["clusters"]
    return {
        "alone": fastloc.train(survey, classifier, **PLAIN[classifier]),
        "filter_only": fastloc.train(survey, "cascade", clusters=1, **chosen),
        "cascade": cascade,
        "per_cluster": fastloc.train(
            survey, "cascade", clusters=clusters, per_cluster=True, **chosen
        ),
    }


def errors(classifiers=PLAIN):
    for classifier in classifiers:
        for site in MLP_SITES if classifier == "mlp" else SITES:
            survey, test = read_site(site)
            survey = survey.sample(per_point=5) if site == "Mannheim" else survey
            models = variants(survey, classifier)
            scans = [test.scan(row) for row in range(min(len(test), 500))]
            timed = {f"{name}_s": each(models[name].locate, scans) for name in ("alone", "cascade")}
            yield (
                {"classifier": classifier, "site": site, "site_aps": len(survey.aps)}
                | {count: models["cascade"].note[count] for count in ("aps", "clusters")}
                | {f"{name}_m": fastloc.evaluate(m, test).mean for name, m in models.items()}
                | race(timed)
            )


def exact_points(classifiers=PLAIN):
    """The paper's own measure: the share of shuffled held-out scans put on their own point."""
    survey = read_site("Mannheim")[0].sample(per_point=10).replace(heading=None)
    split = hold_out(survey, share=0.1, by="shuffled")
    training, test = survey[split.train], survey[split.test]
    for classifier in classifiers:
        cascade = partial(fastloc.train, training, "cascade", classifier=classifier)
        models = {
            "alone": fastloc.train(training, classifier, **PLAIN[classifier]),
            "paper_counts": cascade(aps=5, clusters=7),
            "validated_counts": cascade(),
        }
        hits = {name: fastloc.evaluate(m, test).point_hit_rate for name, m in models.items()}
        yield {"classifier": classifier} | hits


def ap_selection(sites=("UJIIndoorLoc", "DSI1", "LIB1", "TUT1", "TUT3", "TUT6", "mall-f6")):
    """k-NN on APs chosen by `best_aps`, by the paper's filter, and at random (five draws)."""
    for site in sites:
        survey, test = read_site(site)
        ranked = [name for name, _ in rank_aps(survey)]
        shuffled = [np.random.default_rng(seed).permutation(survey.aps) for seed in range(5)]

        def error(aps, survey=survey, test=test, **settings):
            return fastloc.evaluate(
                fastloc.train(survey.with_aps(aps), "knn", **settings), test
            ).mean

        for count in 10, 20, 50, 100:
            yield {
                "site": site,
                "aps": count,
                "best_aps_m": error(survey.aps, best_aps=count),
                "information_gain_m": error(ranked[:count]),
                "random_m": np.mean([error(aps[:count]) for aps in shuffled]),
                "all_aps_m": error(survey.aps),
            }
