"""Every method gives Python's bits on every target. One program per target opens all the models."""

import platform

import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import ARM64, STRICT, Target, run
from tests.export.tools import SANITIZERS, make, require, require_working, times_of, track

TARGETS = {
    "gcc, fusing by default": Target("gcc -O2 -march=native -DFLOC_WIDTH=4"),
    "clang, fusing by default": Target("clang -O1 -march=native"),
    "sanitizers": Target(f"gcc -std=c99 {SANITIZERS}"),
    "C++": Target("g++ -std=c++11"),
    "plain C": Target("gcc -std=c99 -DFLOC_PLAIN_C"),
    "ARM64": ARM64,
    **targets.CHIPS,
}


@pytest.fixture(scope="module")
def folder(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets") / "site"
    fastloc.export_c(models["c45"], folder, all_engines=True)
    return folder


@pytest.mark.parametrize("name", TARGETS)
def test_every_method_gives_pythons_fixes(name, folder, models, windows):
    target = TARGETS[name]
    require_working(target)
    program = targets.build(target, folder, targets.HERE / "replay.c")
    replayed = targets.replay(target, program, models.values(), windows)
    for (method, model), answers in zip(models.items(), replayed, strict=True):
        assert [one.fix for one in answers] == [model.locate(*each) for each in windows], method

    tracking, times = [models[method] for method in ("auto", "c45")], times_of(windows)
    replayed = targets.replay(target, program, tracking, windows, times)
    for model, answers in zip(tracking, replayed, strict=True):
        assert [one.fix for one in answers] == track(model, windows, times)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several paths")
def test_one_x86_build_checks_out_on_older_processors(models, tmp_path):
    require("qemu-x86_64")
    fastloc.export_c(models["auto"], tmp_path, all_engines=True)
    assert "48 of 48" in make(tmp_path, "check", CFLAGS=f"-std=c99 -O3 {STRICT}")
    for processor in ("core2duo", "Haswell"):
        assert "48 of 48" in run("qemu-x86_64 -cpu", processor, tmp_path / "build/check")
