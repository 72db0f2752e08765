"""The LightGBM models and the rows on which the tree engines are compared."""

from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

import lightgbm
import numpy as np

from benchmarks.sites import read_site

CACHE = Path(gettempdir()) / "fastloc-boosted-models"  # models, and the peers' compiled code
CLASSES, TIMED_ROWS = 20, 4096

SHAPES = {
    "100 trees of 31 leaves": {"num_iterations": 100, "num_leaves": 31},
    "500 trees of depth 6": {"num_iterations": 500, "num_leaves": 64, "max_depth": 6},
    "20 classes, 1,000 trees of 31 leaves": {
        "num_iterations": 50,
        "num_leaves": 31,
        "objective": "multiclass",
        "num_class": CLASSES,
    },
    "1,000 trees of 255 leaves": {"num_iterations": 1000, "num_leaves": 255, "learning_rate": 0.02},
}


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    timed_rows: np.ndarray  # shuffled, and not used in training


@cache
def rssi():
    """UJIIndoorLoc's 520 APs, with -105 for unheard. The target is the x coordinate."""
    survey, _ = read_site("UJIIndoorLoc")
    order = np.random.default_rng(0).permutation(len(survey))
    X, y = np.nan_to_num(survey.rss, nan=-105).astype(float)[order], survey.position[order, 0]
    return Task(X[TIMED_ROWS:], y[TIMED_ROWS:], X[:TIMED_ROWS])


@cache
def continuous():
    """Simulated: 46 normal features, and a noisy target that depends on all of them."""
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000 + TIMED_ROWS, 46))
    y = np.sin(X @ random.normal(size=(46, 8)) / 5).sum(axis=1) + X[:, 0] * X[:, 1]
    y += random.normal(scale=0.3, size=len(X))
    return Task(X[TIMED_ROWS:], y[TIMED_ROWS:], X[:TIMED_ROWS])


TASKS = {"RSSI": rssi, "continuous": continuous}


def model_file(task, shape):
    """Train the model unless it is cached, and return its file."""
    path = CACHE / f"{task}-{''.join(filter(str.isalnum, shape))}.txt"
    if not path.exists():
        X, y, _ = TASKS[task]()
        if "num_class" in SHAPES[shape]:  # bands of the target, of equal counts
            y = np.searchsorted(np.quantile(y, np.arange(1, CLASSES) / CLASSES), y)
        settings = {"objective": "regression", "num_threads": 1, "verbose": -1} | SHAPES[shape]
        CACHE.mkdir(exist_ok=True)
        lightgbm.train(settings, lightgbm.Dataset(X, y)).save_model(path)
    return path
