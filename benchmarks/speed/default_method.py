"""`auto` and `forest` on UJIIndoorLoc, against FAISS and a random forest."""

from functools import partial

import faiss
import numpy as np
from sklearn.ensemble import RandomForestRegressor

import fastloc
from benchmarks.accuracy import METHODS, mean_error
from benchmarks.sites import read_site
from benchmarks.timing import each, on_cpu, race

BUDGETS = (
    ("auto", {}),
    ("auto", {"max_kb": 256}),
    ("auto", {"max_us": 0.55}),
    ("forest", {}),
)


def budgets():
    survey, test = read_site("UJIIndoorLoc")
    test = test.with_aps(survey.aps)
    references, queries = (np.nan_to_num(part.rss, nan=-105) for part in (survey, test))
    index = faiss.IndexFlatL2(references.shape[1])
    index.add(references)
    models = [fastloc.train(survey, method, **settings) for method, settings in BUDGETS]
    contenders = {"FAISS": (on_cpu(partial(index.search, queries, 5)), len(test))}
    for number, model in enumerate(models):
        batches, count = each(model.locate_many, [test] * 20)  # one is too short to time well
        contenders[number] = on_cpu(batches), count * len(test)
    times = race(contenders)
    for number, (model, (method, settings)) in enumerate(zip(models, BUDGETS, strict=True)):
        yield {
            "method": method,
            "settings": " ".join(f"{name}={value}" for name, value in settings.items()),
            "error_m": mean_error(model, test),
            "model_bytes": model.size,
            "estimated_time": model.note.get("estimated time"),
            "batch_s": times[number],
            "faiss_s": times["FAISS"],
        }


def training():
    survey = read_site("UJIIndoorLoc")[0]
    trainers = {method: partial(fastloc.train, survey, method) for method in METHODS}
    fastloc.train(fastloc.simulate(12, 6).survey, "forest")  # loads the trainer
    trainers["scikit-learn's random forest"] = partial(
        RandomForestRegressor(random_state=0).fit,
        np.nan_to_num(survey.rss, nan=-105),
        survey.position,
    )
    for method, train in trainers.items():
        yield {"method": method, "cpu_s": on_cpu(train)()}
