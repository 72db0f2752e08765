"""The Java binding: built with Maven, run on the JVM, and compiled for phones."""

import json
import re
from pathlib import Path

import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import STRICT, run
from tests.export.tools import missing, require, times_of, track

SUPPORT = Path(__file__).parent / "support"
GUIDE = Path(__file__).parents[2] / "docs/guides/java.md"


def as_line(window, time):
    scans, heading = window
    readings = "\t|\t".join("\t".join(f"{ap}\t{dbm}" for ap, dbm in s.items()) for s in scans)
    return f"{time}\t{heading}\t".replace("nan", "NaN") + readings + "\n"


def test_every_method_gives_pythons_fixes_on_the_jvm(models, windows, tmp_path):
    require("mvn", "javac", "cmake", "make")
    if not (targets.DEBIANS_MAVEN / "org/codehaus/mojo/exec-maven-plugin").exists():
        missing("Debian's Maven plugins are not installed")
    fastloc.export_runtime(tmp_path / "library")
    jar, times = targets.build_jar(tmp_path / "library", "Debug"), times_of(windows)
    (tmp_path / "windows.txt").write_text("".join(map(as_line, windows, times)), "utf-8")
    for method, model in models.items():
        model.save(tmp_path / method)

    output = run("java -ea -Xcheck:jni -cp", jar, SUPPORT / "Replay.java", *models, cwd=tmp_path)
    lines = map(json.loads, output.splitlines())
    for method, model in models.items():
        assert (next(lines), next(lines)) == (list(model.aps), list(model.labels))
        assert json.loads(*next(lines)) == model.note
        for fix in [*(model.locate(*each) for each in windows), *track(model, windows, times)]:
            assert next(lines) == list(fix.as_dict().values()), method

    example = re.search(r'Main.java"\n(.*?)```', GUIDE.read_text("utf-8"), re.S)[1]
    (tmp_path / "Main.java").write_text(example)
    models["knn"].save(tmp_path / "site.floc")
    assert run("java -cp", jar, "Main.java", cwd=tmp_path).startswith("Fix(x=4864")


@pytest.mark.parametrize(
    "phone", ["aarch64-linux-android24", "armv7a-linux-androideabi21", "arm64-apple-ios14"]
)
def test_the_library_compiles_for_phones(phone, tmp_path):
    require("clang")
    fastloc.export_runtime(tmp_path)
    flags = f"--target={phone} -ffreestanding -nostdlibinc {STRICT}"
    run(f"clang {flags} -c", *targets.sources(tmp_path), cwd=tmp_path)
    assert b"fastloc_track" in (tmp_path / "fastloc.o").read_bytes()
