"""Windows builds, run under Wine."""

import platform
import re
import subprocess

import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import MINGW, STRICT, run
from fastloc_ext.native import PATHS
from tests.export.tools import require

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="Wine does not emulate")

# There is no Windows SDK here. The library needs no header from one, and MinGW links the program.
CLANG_CL = "clang --driver-mode=cl --target=x86_64-pc-windows-msvc /W4 /WX /GS- /Zl /c"
NO_SDK = "/clang:-ffreestanding", "/clang:-mno-stack-arg-probe"
ALIGNED_SPILL = """#include "core/floc_simd.h"
void spill(void)
{
    __asm__("vmovaps %ymm0, 8(%rsp); vmovdqa -32(%rbp), %ymm1; vmovdqa64 (%rsp), %zmm2{%k1}{z}");
}
"""
PATH_PRINTER = """#include <stdio.h>
void *site_avx2_path(void), *site_avx512_path(void);
int main(void) { printf("%d %d", !!site_avx2_path(), !!site_avx512_path()); }
"""


@pytest.fixture(scope="module", autouse=True)
def wine(tmp_path_factory):
    require(MINGW.compiler, "wine", "wineserver", "make")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINEPREFIX", str(tmp_path_factory.mktemp("wine")))
        patch.setenv("WINEDEBUG", "-all")
        patch.setenv("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=")  # no downloads
        subprocess.run(["wineserver", "--persistent=600"], check=True)
        subprocess.run(["wine", "wineboot"], check=True)  # its services must not hold a pipe
        yield
        subprocess.run(["wineserver", "--kill"], check=False)  # only this prefix's


@pytest.fixture(scope="module")
def folder(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows") / "site"
    fastloc.export_c(models["auto"], folder, all_engines=True)
    return folder


def check_every_method(objects, models, windows):
    folder = objects[0].parent
    includes, program = f"-I{folder / 'src'}", folder / "replay.exe"
    run(MINGW.compiler, includes, targets.HERE / "replay.c", *objects, "-o", program)
    replayed = targets.replay(MINGW, program, models.values(), windows)
    for (method, model), answers in zip(models.items(), replayed, strict=True):
        assert [one.fix for one in answers] == [model.locate(*each) for each in windows], method


def test_mingw_without_optimisation_gives_pythons_fixes(folder, models, windows):
    run(f"{MINGW.compiler} -O0 {STRICT} -c", *targets.sources(folder), cwd=folder)
    check_every_method(sorted(folder.glob("*.o")), models, windows)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_mingws_aligned_moves_become_unaligned(level, tmp_path):
    """Debian has patched its MinGW not to emit them, so this writes what other builds emit."""
    (tmp_path / "spill.c").write_text(ALIGNED_SPILL)
    run(f"{MINGW.compiler} -mavx2 {level} -c spill.c -I", fastloc.get_include(), cwd=tmp_path)
    moves = re.findall(r"vmov\w+", run("objdump -d spill.o", cwd=tmp_path))
    assert moves == ["vmovups", "vmovdqu", "vmovdqu64"]


def test_make_check_runs_the_exe(folder):
    settings = f"CC={MINGW.compiler}", "RUN=wine", "CFLAGS=-DFLOC_WIDTH=4"
    assert "48 of 48" in run("make -s check", *settings, cwd=folder)


def test_clang_in_msvc_mode_uses_simd_and_gives_pythons_fixes(folder, models, windows):
    require("clang")
    sources = [source.relative_to(folder) for source in folder.glob("src/*.c")]
    run(CLANG_CL, *NO_SDK, *sources, cwd=folder)
    (folder / "fltused.c").write_text("int _fltused;\n")  # from Microsoft's C library
    objects = [*folder.glob("*.obj"), folder / "fltused.c"]
    check_every_method(objects, models, windows)

    (folder / "paths.c").write_text(PATH_PRINTER)
    run(MINGW.compiler, "paths.c", *objects, "-o", "paths.exe", cwd=folder)
    assert run("wine paths.exe", cwd=folder) == f"{'avx2' in PATHS:d} {'avx512' in PATHS:d}"
