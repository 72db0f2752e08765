"""Fuzzing the validator and the runtime under AddressSanitizer and UBSan.

For a long run, shared among every lane width that this processor has:

    FASTLOC_FUZZ_SECONDS=600 pytest tests/fuzz/test_runtime.py
"""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import (
    AdaBoostRegressor,
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)

import fastloc
from benchmarks.targets import Target, run
from fastloc.compiler.records import StepKind
from fastloc.methods import METHODS, settings_of
from fastloc_ext.native import PATHS
from tests.export.tools import SANITIZERS, require_working

SECONDS = int(os.environ.get("FASTLOC_FUZZ_SECONDS", 0))
BUILDS = {
    "portable": "-DFLOC_WIDTH=4",
    "microcontroller": "-DFLOC_WIDTH=1 -Os",
    "avx2": "-march=haswell -DFLOC_WIDTH=8",
    "avx512": "-march=icelake-server -DFLOC_WIDTH=16",
}
CHOSEN = [*PATHS, "microcontroller"] if SECONDS else ["portable"]
QUITTER = """#include <stdlib.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) { _Exit(0); }
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Small images, which between them have every kind of step."""
    require_working(Target(f"clang {SANITIZERS} -fsanitize=fuzzer"), QUITTER)
    folder = tmp_path_factory.mktemp("corpus")
    survey, _ = fastloc.simulate(8, 5, rooms=2, floors=2, per_point=8)
    kinds = set()
    for method in METHODS:
        few_trees = {"trees": 3} if "trees" in settings_of(method) else {}
        model = fastloc.train(survey, method, **few_trees)
        model.save(folder / method)
        kinds |= model.step_kinds
    assert kinds == set(StepKind) - {StepKind.TREE_SUM, StepKind.LINK}

    table = np.nan_to_num(survey.rss, nan=-100)
    for trees, target in [
        (RandomForestClassifier(17, max_depth=2), survey.place_index),
        (ExtraTreesClassifier(33), survey.position[:, 0] > 2),
        (RandomForestRegressor(2, max_depth=3), survey.position),
        (AdaBoostRegressor(n_estimators=3), survey.position[:, 0]),
    ]:
        trees.set_params(random_state=0).fit(table / 1.1, target)
        fastloc.compile(trees).save(folder / type(trees).__name__)
    fastloc.compile(fastloc.BoostedC45Classifier(3).fit(table, survey.zone)).save(folder / "vote")

    boosted = HistGradientBoostingClassifier(max_iter=9, max_depth=3).fit(table, survey.zone)
    fastloc.compile(boosted, aps=survey.aps, unheard=-100).save(folder / "boosted locator")
    boosted.set_params(categorical_features=[0]).fit(table // 8, survey.floor)
    fastloc.compile(boosted).save(folder / "categories")
    wide = RandomForestRegressor(3, max_depth=3, max_features=2, random_state=0)
    fastloc.compile(wide.fit(np.tile(table, 70)[:, :70], survey.floor)).save(folder / "wide")
    deep = RandomForestRegressor(1, bootstrap=False, random_state=0)
    random = np.random.default_rng(0)
    deep.fit(random.integers(-90, -40, (260, len(survey.aps))), random.normal(size=(260, 2)))
    fastloc.compile(deep, aps=survey.aps, unheard=-100).save(folder / "deep sum")
    return folder


@pytest.mark.parametrize("build", CHOSEN)
def test_no_image_makes_the_runtime_misbehave(build, corpus, tmp_path):
    flags = f"{SANITIZERS} -fsanitize=fuzzer -fno-strict-aliasing -O{1 if SECONDS else 0}"
    source, fuzzer = Path(__file__).with_name("runtime.c"), tmp_path / "fuzzer"
    fastloc.export_runtime(tmp_path)
    includes = "-I", tmp_path / "src", "-I", fastloc.get_include()
    run(f"clang {flags} {BUILDS[build]}", *includes, source, "-lm", "-o", fuzzer)
    length = [f"-max_total_time={SECONDS // len(CHOSEN)}"] if SECONDS else ["-runs=3000", "-seed=1"]
    seeds = len(list(corpus.iterdir()))
    run(fuzzer, *length, "-timeout=20", "-max_len=65536", corpus, cwd=tmp_path)
    assert len(list(corpus.iterdir())) > seeds, "no mutation reached anything new"
