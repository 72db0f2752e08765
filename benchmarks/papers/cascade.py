"""The cascade paper's comparisons, on public surveys."""

import numpy as np

import fastloc
from benchmarks.timing import SITES, duration, each, print_table, race, read_site
from fastloc.survey.splits import hold_out

# The settings of each classifier without the cascade. The perceptron's cascade trains up to 17
# nets with an output for each point, so it runs only on the sites with few points.
PLAIN = {"c45": {}, "naive-bayes": {}, "mlp": {"target": "place"}}
MLP_SITES = ("CETC331", "DSI1", "LIB1", "Mannheim")


def variants(survey, classifier):
    cascade = fastloc.train(survey, "cascade", classifier=classifier)
    chosen = {"classifier": classifier, "aps": cascade.note["aps"]}
    clusters = cascade.note["clusters"]
    return {
        "alone": fastloc.train(survey, classifier, **PLAIN[classifier]),
        "filter only": fastloc.train(survey, "cascade", clusters=1, **chosen),
        "cascade": cascade,
        "per cluster": fastloc.train(
            survey, "cascade", clusters=clusters, per_cluster=True, **chosen
        ),
    }


def compare(classifier, sites):
    rows, ratios = [], []
    for site, (survey, test) in sites.items():
        models = variants(survey, classifier)
        errors = np.array([fastloc.evaluate(model, test).mean for model in models.values()])
        scans = [test.scan(at) for at in range(min(len(test), 500))]
        times = race({name: each(models[name].locate, scans) for name in ("alone", "cascade")})
        note = models["cascade"].note
        counts = f"{note['aps']} of {len(survey.aps)}", note["clusters"]
        rows.append((site, *counts, *map("{:.2f}".format, errors), *map(duration, times.values())))
        ratios.append(errors / errors[0])
    rows.append(("mean ratio", "", "", *map("{:.2f}".format, np.mean(ratios, axis=0)), "", ""))
    print_table((classifier, "APs", "clusters", *models, "a call, alone", "cascade"), rows)


def exact_points(survey):
    """The paper's own measure: the share of shuffled held-out scans put on their own point."""
    split = hold_out(survey, share=0.1, by="shuffled")
    training, test = survey[split.train], survey[split.test]
    rows = []
    for classifier, plain in PLAIN.items():
        models = (
            fastloc.train(training, classifier, **plain),
            fastloc.train(training, "cascade", classifier=classifier, aps=5, clusters=7),
            fastloc.train(training, "cascade", classifier=classifier),
        )
        hits = (f"{fastloc.evaluate(model, test).point_hit_rate:.1%}" for model in models)
        rows.append((classifier, *hits))
    print_table(("exact point", "alone", "5 APs, 7 clusters", "counts by validation"), rows)


def main():
    sites = {name: read_site(name) for name in (*SITES, "Mannheim")}
    survey, test = sites["Mannheim"]
    sites["Mannheim"] = survey.sample(per_point=5), test
    compare("c45", sites)
    compare("naive-bayes", sites)
    compare("mlp", {name: sites[name] for name in MLP_SITES})
    exact_points(survey.sample(per_point=10).replace(heading=None))


if __name__ == "__main__":
    main()
