"""An export of boosted trees gives Python's classes and probabilities, bit for bit, everywhere."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import fastloc
from benchmarks import targets
from benchmarks.targets import ARM64, CORTEX_M4, Target
from fastloc.export import vectors
from tests.export.tools import SANITIZERS, require_working

RNG = np.random.default_rng(0)
TABLE = np.c_[RNG.normal(size=(900, 5)), RNG.integers(9, size=900)]
LABELS = (TABLE[:, 0] > 0) + (TABLE[:, 1:5].sum(axis=1) > 0) * 1 + TABLE[:, 5] % 2
TARGETS = {
    "clang, fusing by default": Target("clang -O1 -march=native"),
    "sanitizers": Target(f"gcc -std=c99 -DFLOC_WIDTH=4 {SANITIZERS}"),
    "plain C++": Target("g++ -std=c++11 -DFLOC_PLAIN_C"),
    "NEON": ARM64,
    "Cortex-M4": CORTEX_M4,
}


@pytest.fixture(scope="module")
def boosted():
    trees = HistGradientBoostingClassifier(max_iter=9, min_samples_leaf=2, categorical_features=[5])
    return fastloc.compile(trees.fit(TABLE, LABELS))


@pytest.mark.parametrize("name", TARGETS)
def test_the_self_check_passes(name, boosted, tmp_path, monkeypatch):
    require_working(target := TARGETS[name])
    monkeypatch.setattr(vectors, "_COUNT", 150)  # enough rows for every width of block
    fastloc.export_c(boosted, tmp_path, name="site")
    program = targets.build(target, tmp_path, tmp_path / "extras/check.c")
    assert "150 of 150" in targets.execute(target, program)


def test_the_stated_sizes_are_near_the_truth(boosted, tmp_path):
    require_working(CORTEX_M4)
    forest = fastloc.compile(RandomForestClassifier(3, random_state=0).fit(TABLE, LABELS))
    for name, model in {"sum": boosted, "forest": forest}.items():
        sizes = fastloc.export_c(model, tmp_path / name, name="site").sizes
        sources, calls = targets.sources(tmp_path / name), ["site_predict"]
        flash = targets.flash(CORTEX_M4, sources, calls, tmp_path / "firmware")
        assert sizes.code == pytest.approx(flash - model.size, rel=0.15), name
