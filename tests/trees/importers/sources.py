"""Seeded tables, awkward rows, and the comparison of every engine with the source model."""

import numpy as np
import pandas as pd

from fastloc.trees.importers import import_trees
from tests.compiler.engines import engines_for

RNG = np.random.default_rng(0)
SIZE = 500
X = np.c_[
    RNG.normal(size=(SIZE, 2)),
    RNG.integers(-90, -30, SIZE),
    RNG.integers(-2, 3, SIZE) * 0.7,  # often zero
    RNG.integers(0, 40, SIZE),  # categories
    RNG.integers(0, 3, SIZE),
]
CATEGORICAL = [4, 5]
VALUE = X[:, 0] + X[:, 2] / 30 + (X[:, 3] == 0) + np.sin(X[:, 4] ** 2) + (X[:, 5] == 1)
POSITIVE = np.exp(VALUE / 2)
BINARY = (np.median(VALUE) < VALUE) * 1
MULTI = np.searchsorted(np.quantile(VALUE, [0.2, 0.5, 0.7]), VALUE)
GAPPY = np.where(RNG.random(X.shape) < 0.15, np.nan, X)

FRAME = pd.DataFrame(
    {
        "a level": X[:, 0],
        "room": pd.Categorical([f"room {code:g}" for code in X[:, 4]]),
        "other": X[:, 2],
        "channel": pd.Categorical(np.array([11, 6, 1])[X[:, 5].astype(int)]),
    }
)

_TINY = float(np.float32(1e-35))
_EDGES = [0.0, -0.0, _TINY, -_TINY, 2 * _TINY, -2 * _TINY, 1e-50, -1e-50, 3e38, -3e38]
_ODD_CATEGORIES = [-1, -0.5, 0.5, 1 - 1e-12, 2.5, 40, 255, 256, 1e6, 2.0**24, 2.0**32 + 1]


def awkward_rows(source, specials=(np.nan, np.inf, -np.inf)):
    """Training rows with cells on and beside thresholds, special values, and unseen categories."""
    random, trees = np.random.default_rng(1), import_trees(source).trees.trees
    feature = np.concatenate([tree.feature for tree in trees])
    threshold = np.concatenate([tree.threshold for tree in trees])
    rows = np.tile(X, (2, 1))[:-37]
    for at, column in enumerate(rows.T):
        own = threshold[(feature == at) & (abs(threshold) < 1e38)]
        near = [own, own.astype("f4")]
        near += [np.nextafter(each, way) for each in near for way in (np.inf, -np.inf)]
        for choices, share in [
            (np.concatenate(near), 0.6),
            ([*_EDGES, *_ODD_CATEGORIES], 0.15),
            (specials, 0.1),
        ]:
            if len(choices):
                chosen = random.random(len(column)) < share
                column[chosen] = random.choice(choices, chosen.sum())
    return rows


def assert_same(source, rows, predict, probabilities=None, tolerance=1e-12):
    """Every engine agrees with the source. The native ones agree in every bit, for any batch."""
    reference, *natives = engines_for(source)
    for table in (rows, rows.astype("f4")) if isinstance(rows, np.ndarray) else (rows,):
        for method, oracle in {"predict": predict, "predict_proba": probabilities}.items():
            if oracle is None:
                continue
            expected, first = oracle(table), getattr(natives[0], method)(table)
            for found in (getattr(reference, method)(table), first):
                if method == "predict" and reference.classes is not None:
                    np.testing.assert_array_equal(found, expected)
                else:
                    np.testing.assert_allclose(found, expected, tolerance, tolerance)
            singles = getattr(table, "iloc", table)
            for engine in natives:
                for size in (len(table), 70, 3):
                    np.testing.assert_array_equal(
                        getattr(engine, method)(table[:size]), first[:size]
                    )
                one_by_one = [getattr(engine, f"{method}_one")(singles[at]) for at in range(20)]
                np.testing.assert_array_equal(one_by_one, first[:20])


def assert_same_as_estimator(estimator, rows, tolerance=1e-12):
    probabilities = getattr(estimator, "predict_proba", None)
    assert_same(estimator, rows, estimator.predict, probabilities, tolerance)
