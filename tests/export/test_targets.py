"""Every method gives Python's bits on every target. One program per target opens all the models."""

import json
import platform
from pathlib import Path

import numpy as np
import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import ARM64, CORTEX_M4, STRICT, Target, run
from tests.export.tools import SANITIZERS, make, require, require_working

SUPPORT = Path(__file__).parent / "support"
TARGETS = {
    "gcc, fusing by default": Target("gcc -O2 -march=native -DFLOC_WIDTH=4"),
    "clang, fusing by default": Target("clang -O1 -march=native"),
    "sanitizers": Target(f"gcc -std=c99 {SANITIZERS}"),
    "C++": Target("g++ -std=c++11"),
    "plain C": Target("gcc -std=c99 -DFLOC_PLAIN_C"),
    "ARM64": ARM64,
    **targets.CHIPS,
}
WASM = Target(
    "clang --target=wasm32 -msimd128 -nostdlib -Wl,--no-entry,--export-all",
    "node -e new(WebAssembly.Module)(require('fs').readFileSync(process.argv[1]))",
)
SIMD_FUNCTION = "void twice(float __attribute__((vector_size(16))) *x) { *x += *x; }"


@pytest.fixture(scope="module")
def folder(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets") / "site"
    fastloc.export_c(models["c45"], folder, all_engines=True)
    return folder


@pytest.fixture(scope="module")
def windows(scans):
    single = targets.windows_of(scans)
    unturned = [(window, np.nan) for window, _ in single[::5]]
    strangers = {f"06:00:00:00:01:{at:02x}": -60.5 for at in range(200)}
    odd = [([{}], 0.0), ([strangers], 0.0), ([single[0][0][0] | strangers], -721.5)]
    return single + targets.windows_of(scans, 4) + unturned + odd


@pytest.mark.parametrize("name", TARGETS)
def test_every_method_gives_pythons_fixes(name, folder, models, windows):
    target = TARGETS[name]
    require_working(target)
    program = targets.build(target, folder, targets.HERE / "replay.c")
    replayed = targets.replay(target, program, models.values(), windows)
    for (method, model), answers in zip(models.items(), replayed, strict=True):
        assert [one.fix for one in answers] == [model.locate(*each) for each in windows], method


def test_every_method_gives_pythons_fixes_under_node(folder, models, windows, tmp_path):
    require_working(WASM, SIMD_FUNCTION)
    make(folder, "wasm", WASM_CFLAGS=f"-std=c99 -O2 -msimd128 {STRICT}")
    for method, model in models.items():
        model.save(tmp_path / f"{method}.floc")
    plain = [[scans, None if np.isnan(heading) else heading] for scans, heading in windows]
    (tmp_path / "job.json").write_text(json.dumps({"methods": list(models), "windows": plain}))
    answers = json.loads(run("node", SUPPORT / "replay.mjs", folder, cwd=tmp_path))
    for method, model in (models | {"built in": models["c45"]}).items():
        expected = [list(model.locate(*window).as_dict().values()) for window in windows]
        assert answers[method] == expected, method


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several paths")
def test_one_x86_build_checks_out_on_older_processors(models, tmp_path):
    require("qemu-x86_64")
    fastloc.export_c(models["auto"], tmp_path, all_engines=True)
    assert "48 of 48" in make(tmp_path, "check", CFLAGS=f"-std=c99 -O3 {STRICT}")
    for processor in ("core2duo", "Haswell"):
        assert "48 of 48" in run("qemu-x86_64 -cpu", processor, tmp_path / "build/check")


@pytest.mark.parametrize("method", ["c45", "knn", "bayes-net", "hybrid", "imported"])
def test_the_stated_sizes_are_near_the_truth(method, models, tmp_path):
    require_working(CORTEX_M4)
    model = models[method]
    sizes = fastloc.export_c(model, tmp_path, name="site").sizes
    flash = targets.flash(
        targets.CORTEX_M4, targets.sources(tmp_path), targets.LOCATING, tmp_path / "firmware"
    )
    assert sizes.image == model.size
    assert sizes.code == pytest.approx(flash - model.size, rel=0.15)
