"""The exported folder, built in each of the ways that it offers."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import (
    AdaBoostRegressor,
    ExtraTreesClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier

import fastloc
from benchmarks import targets
from benchmarks.targets import ARM64, STRICT, Target, run
from tests.export.tools import QUICK, SANITIZERS, make, require, require_working

SUPPORT = Path(__file__).parent / "support"
ENGINES = {"c45": "forest", "horus": "map", "bayes-net": "table", "mlp": "net"}


@pytest.mark.parametrize("method", ENGINES)
def test_an_export_checks_out_with_only_its_own_engine(method, models, tmp_path):
    fastloc.export_c(models[method], tmp_path)
    assert "48 of 48" in make(tmp_path, "check")
    shipped = [each for each in ENGINES.values() if any(tmp_path.rglob(f"floc_{each}.h"))]
    assert shipped == [ENGINES[method]]


def test_check_notices_a_wrong_answer(models, tmp_path):
    fastloc.export_c(models["knn"], tmp_path, name="site")
    glue = tmp_path / "src/site.c"
    glue.write_text(glue.read_text().replace("= found->y", "= found->y + 0.002"))
    with pytest.raises(RuntimeError, match="vector 0 differs"):
        make(tmp_path, "check")


def test_check_honours_another_compiler_and_refuses_fast_math(models, tmp_path):
    fastloc.export_c(models["knn"], tmp_path)
    assert "48 of 48" in make(tmp_path, "check", CC=ARM64.compiler, RUN=ARM64.emulator)
    with pytest.raises(RuntimeError, match="-fno-fast-math"):
        make(tmp_path, "check", CFLAGS="-ffast-math -Wfatal-errors")


def test_the_library_has_no_heap_io_or_mutable_globals(models, tmp_path):
    fastloc.export_c(models["c45"], tmp_path, name="site", all_engines=True)
    make(tmp_path, "size", CFLAGS="-fPIC -fno-stack-protector")
    symbols = [line.split()[-2:] for line in run("nm", tmp_path / "build/site.o").splitlines()]
    assert {kind for kind, _ in symbols} <= set("TtRrU")
    assert all(name.startswith("site_") for kind, name in symbols if kind in "TR")
    harmless = {
        "memcpy",
        "memset",
        "sqrtf",
        "__cpu_model",
        "__cpu_features2",
        "_GLOBAL_OFFSET_TABLE_",
    }
    assert {name for kind, name in symbols if kind == "U"} <= harmless


def test_two_models_link_into_one_program(models, tmp_path):
    require_working(Target("gcc"))
    inputs, pair = [], {"trees": models["c45"], "map": models["knn"]}
    for name, model in pair.items():
        fastloc.export_c(model, tmp_path / name)
        inputs += targets.sources(tmp_path / name)
    size, program = f"-DTREES_BYTES={pair['trees'].size}", tmp_path / "both"
    run(f"gcc {STRICT} {size}", SUPPORT / "two_models.c", *inputs, "-lm", "-o", program)
    scan = {"02:00:00:00:00:01": -50, "02:00:00:00:00:02": -70}
    expected = [model.locate(scan).x for model in pair.values()]
    assert [float(x) for x in run(program).split()] == expected


def test_cmake_builds_the_example_and_the_check(models, tmp_path):
    require("cmake", "make")
    fastloc.export_c(models["c45"], tmp_path)
    run("cmake -B out -DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_C_FLAGS={QUICK}", cwd=tmp_path)
    run("cmake --build out", cwd=tmp_path)
    assert "48 of 48" in run(tmp_path / "out/check")
    assert "x 48647" in run(tmp_path / "out/example")


def test_esp_idf_is_given_every_source(models, tmp_path):
    require("cmake")
    fastloc.export_c(models["c45"], tmp_path)
    (tmp_path / "idf.cmake").write_text(
        "set(ESP_PLATFORM 1)\n"
        'function(idf_component_register)\n  message(STATUS "${ARGV}")\nendfunction()\n'
        "include(CMakeLists.txt)\n"
    )
    first, *sources, keyword, headers = run("cmake -P idf.cmake", cwd=tmp_path).strip().split(";")
    assert (first, keyword, headers) == ("-- SRCS", "INCLUDE_DIRS", "src")
    assert {tmp_path / source for source in sources} == set((tmp_path / "src").rglob("*.c"))


def test_the_sketch_locates_what_a_stand_in_radio_hears(site, tmp_path):
    require_working(Target("g++"))
    survey = site[0].with_aps(site[0].aps[1:])
    model = fastloc.train(survey, "knn")
    fastloc.export_c(model, tmp_path)
    [scan], _ = targets.windows_of(survey)[0]
    heard = ",".join(
        f"{{{{0x{ap.replace(':', ',0x')}}},{level:.0f}}}" for ap, level in scan.items()
    )
    sketch = tmp_path / "examples/ScanAndLocate/ScanAndLocate.ino"
    flags = f"-I{SUPPORT}", f"-DHEARD={{{heard}}}", "-DFLOC_WIDTH=4", "-o", tmp_path / "sketch"
    run(f"g++ {STRICT} -x c++", sketch, "-x", "c", *targets.sources(tmp_path), *flags)
    fix = model.locate(scan)
    expected = f"x {fix.x:.2f}, y {fix.y:.2f} floor {fix.floor} {fix.zone}\n"
    assert run(tmp_path / "sketch") == expected


def test_a_model_of_one_ap_and_numbered_zones(tmp_path):
    survey = fastloc.Survey([[-40], [-41], [-80], [-81]], aps=["door"], zone=[1, 1, 2, 2])
    fastloc.export_c(fastloc.train(survey, "knn"), tmp_path)
    assert "48 of 48" in make(tmp_path, "check")


TABLE = np.random.default_rng(0).normal(size=(200, 5))
FORESTS = {
    "classes": (RandomForestClassifier(7), np.where(TABLE[:, 0] > 0, '"*/??/é', "b")),
    "one leaf": (DecisionTreeClassifier(), np.zeros(200, int)),
    "two values": (RandomForestRegressor(7), TABLE[:, :2]),
    "median": (AdaBoostRegressor(n_estimators=5), TABLE[:, 0]),
}


@pytest.mark.parametrize("name", FORESTS)
def test_a_forest_over_a_table(name, tmp_path):
    trees, target = FORESTS[name]
    fastloc.export_c(fastloc.compile(trees.set_params(random_state=0).fit(TABLE, target)), tmp_path)
    agreed, _, total, *_ = make(tmp_path, "check", CFLAGS=f"{QUICK} {SANITIZERS}").split()
    assert agreed == total != "0"
    if name == "classes":
        make(tmp_path, CC="g++", CFLAGS=f"-DFLOC_PLAIN_C {STRICT}")
        assert run(tmp_path / "build/example").strip() in target


def test_a_forest_of_200_000_nodes(tmp_path):
    random = np.random.default_rng(0)
    trees = ExtraTreesClassifier(20, random_state=0)
    trees.fit(random.normal(size=(9000, 3)), random.integers(9, size=9000))
    assert sum(tree.tree_.node_count for tree in trees) > 200_000
    fastloc.export_c(fastloc.compile(trees), tmp_path)
    assert "48 of 48" in make(tmp_path, "check")
