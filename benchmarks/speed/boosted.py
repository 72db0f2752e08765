"""The tree sum engine against other engines, on LightGBM's models."""

from functools import partial
from itertools import product

import numpy as np

import fastloc
from benchmarks.peers.boosters import PEERS, SINGLE_ROWS, Engine
from benchmarks.speed.boosted_models import SHAPES, TASKS, model_file
from benchmarks.timing import each, on_cpu, race, seconds
from fastloc_ext.native import PATHS

MODELS = {f"{task}, {shape}": (task, shape) for task, shape in product(TASKS, SHAPES)}
TOO_SLOW_TO_COMPILE = {("TL2cgen", "1,000 trees of 255 leaves")}
LARGE_BYTES = 1 << 20


def with_fastloc(path, file, rows):
    """A classifier gives probabilities, as the peers do."""
    forest = fastloc.compile(file, path)
    name = "predict" if forest.classes is None else "predict_proba"
    predict, predict_one = getattr(forest, name), getattr(forest, f"{name}_one")
    compiling = np.median([seconds(on_cpu(lambda: fastloc.compile(file, path))) for _ in range(3)])
    singles, _ = each(predict_one, list(rows[:SINGLE_ROWS]))
    return Engine(predict(rows), lambda: predict(rows), singles, compiling)


def lightgbm_models(only=MODELS):
    for model in only:
        task, shape = MODELS[model]
        file, rows = model_file(task, shape), TASKS[task]().timed_rows
        makers = {path: partial(with_fastloc, path) for path in PATHS} | PEERS
        engines = {
            name: make(file, rows)
            for name, make in makers.items()
            if (name, shape) not in TOO_SLOW_TO_COMPILE
        }
        expected, contenders = engines["LightGBM"].results.ravel(), {}
        for name, engine in engines.items():
            tolerance = 1e-12 if name in PATHS else 1e-3  # most peers work in float32
            agrees = np.isclose(np.ravel(engine.results), expected, tolerance, tolerance)
            assert agrees.mean() > (0.9999 if name in PATHS else 0.98), name
            contenders[name, "one"] = engine.singles, SINGLE_ROWS
            contenders[name, "batch"] = engine.batch, len(rows)
        size = fastloc.compile(file).size
        times = race(contenders, rounds=3 if size > LARGE_BYTES else 7, warm=0.01)
        for name, engine in engines.items():
            yield {
                "model": model,
                "engine": name,
                "single_s": times[name, "one"],
                "batch_s": times[name, "batch"],
                "compile_s": engine.compile_seconds,
                "model_bytes": size if name in PATHS else None,
            }
