"""libfastloc: the runtime with no model, built and installed as its users would."""

import json
import re
from pathlib import Path

import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import STRICT, Target, run
from tests.cli.running import run as run_command
from tests.export.tools import QUICK, SANITIZERS, make, require, require_working

SUPPORT = Path(__file__).parent / "support"
SCAN = {"02:00:00:00:00:01": -50, "02:00:00:00:00:02": -70}
WORDS = [str(word) for reading in SCAN.items() for word in reading]
CONSUMER = f"""cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(fastloc {fastloc.__version__} REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer fastloc::fastloc)
"""


@pytest.fixture
def library(tmp_path):
    fastloc.export_runtime(tmp_path / "library")
    return tmp_path / "library"


def saved(model, folder):
    model.save(folder / "model.floc")
    return folder / "model.floc"


def printed(fix):
    return f"x {fix.x:.7f}, y {fix.y:.7f}, zone {fix.zone}"


def test_the_example_describes_a_model_and_locates_with_it(library, models):
    make(library)
    model, example = models["knn"], library / "build/example"
    note, lists = run(example, saved(model, library)).split("\n", 1)
    assert json.loads(note) == model.note
    lines = [f"AP {ap}\n" for ap in model.aps] + [f"label {label}\n" for label in model.labels]
    assert lists == "".join(lines)
    assert run(example, library / "model.floc", *WORDS).startswith(printed(model.locate(SCAN)))


def test_batches_and_larger_buffers(library, models):
    target = Target(f"gcc -std=c99 -DFLOC_WIDTH=4 {SANITIZERS}")
    require_working(target)
    program = targets.build(target, library, SUPPORT / "batches.c")
    for model in models.values():
        run(program, saved(model, library))


@pytest.mark.parametrize("shared", ["OFF", "ON"])
def test_an_installed_library_is_found_by_cmake_and_pkg_config(shared, library, models, tmp_path):
    require("cmake", "make", "pkg-config")
    prefix, app = tmp_path / "prefix", tmp_path / "app"
    settings = f"-DBUILD_SHARED_LIBS={shared}", "-DCMAKE_BUILD_TYPE=Debug"
    run("cmake -B out", *settings, f"-DCMAKE_C_FLAGS={QUICK}", cwd=library)
    run("cmake --build out", cwd=library)
    run("cmake --install out --prefix", prefix, cwd=library)
    assert [header.name for header in prefix.rglob("*.h")] == ["fastloc.h"]

    app.mkdir()
    (app / "CMakeLists.txt").write_text(CONSUMER)
    (app / "main.c").write_text((library / "examples/locate/locate.c").read_text())
    run("cmake -B out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=app)
    run("cmake --build out", cwd=app)
    [package] = prefix.rglob("fastloc.pc")
    flags = run("pkg-config --cflags --libs", package).split()
    run(f"cc {STRICT} main.c", *flags, f"-Wl,-rpath,{package.parents[1]}", "-o", "plain", cwd=app)
    for program in app / "out/consumer", app / "plain":
        answer = run(program, saved(models["auto"], app), *WORDS)
        assert answer.startswith(printed(models["auto"].locate(SCAN)))


def test_a_shared_library_has_only_the_calls_of_its_header(library):
    require_working(Target("gcc"))
    run("gcc -shared -fPIC", *targets.sources(library), "-o", library / "shared.so")
    symbols = run("nm -D --defined-only", library / "shared.so").split()[2::3]
    declared = re.findall(r"^\w.*\b(fastloc_\w+)\(", (library / "src/fastloc.h").read_text(), re.M)
    assert sorted(symbols) == sorted(declared)


def test_the_library_and_a_models_export_link_into_one_program(library, models, tmp_path):
    require_working(Target("gcc"))
    fastloc.export_c(models["c45"], tmp_path / "site")
    inputs = *targets.sources(library), *targets.sources(tmp_path / "site")
    check = "-include", "fastloc.h", tmp_path / "site/extras/check.c"
    run(f"gcc {QUICK}", *inputs, *check, "-lm", "-o", tmp_path / "both")
    assert "48 of 48" in run(tmp_path / "both")


def test_the_command_takes_a_model_or_the_runtime(models, tmp_path):
    status, out, _ = run_command("export", "--runtime", "-o", tmp_path / "any name")
    assert (status, out.endswith("fastloc.h.\n")) == (0, True)
    model = saved(models["c45"], tmp_path)
    for words, complaint in [
        ([], "either a MODEL or --runtime"),
        ([model, "--runtime"], "either a MODEL or --runtime"),
        (["--runtime", "--name", "site"], "--name needs a MODEL"),
    ]:
        status, _, err = run_command("export", *words, "-o", tmp_path / "refused")
        assert (status, complaint in err) == (2, True)
    assert not (tmp_path / "refused").exists()
