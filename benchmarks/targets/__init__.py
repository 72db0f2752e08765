"""Building an export named `site` for other processors, and running it there under QEMU."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from fastloc.export.emulator import (
    CORTEX_M0_PLUS,
    CORTEX_M4,
    FIRMWARE,
    HERE,
    READING,
    RV32IMC,
    Target,
    execute,
    replay,
    run,
    sources,
)
from fastloc.export.emulator import PROCESSORS as CHIPS
from fastloc.survey.names import ap_key

__all__ = ["CHIPS", "CORTEX_M0_PLUS", "CORTEX_M4", "HERE", "RV32IMC", "execute", "replay"]

DEBIANS_MAVEN = Path("/usr/share/maven-repo")
STRICT = "-Wall -Wextra -Werror -pedantic"
LOCATING = ("site_model", "site_bssid", "site_locate", "site_locate_window")

# The dialects are the compilers' defaults, which fuse multiplications with additions.
ARM64 = Target("aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64")
MINGW = Target("x86_64-w64-mingw32-gcc", "wine")

# The ESP8266, which QEMU does not emulate. Its floating-point routines are in ROM.
XTENSA_LX106 = Target(f"xtensa-lx106-elf-gcc -mlongcalls -r -Wl,-lc {FIRMWARE}")


def build(target, folder, *mains, output=None):
    program = output or folder / "program"
    run(
        f"{target.compiler} {STRICT}", *sources(folder), *mains, *target.board, "-lm", "-o", program
    )
    return program


def readings_of(survey):
    """All of a survey's readings, as an export takes them."""
    _, columns, levels, _ = survey.readings
    readings = np.zeros(len(levels), READING)
    readings["ap"] = np.array(list(map(ap_key, survey.aps)), "u8")[columns]
    readings["level"] = levels
    return readings


def windows_of(survey, size=1):
    """A survey's windows as (list of dicts, heading)."""
    starts, columns, levels, _ = survey.readings
    pairs = list(zip(np.array(survey.aps)[columns].tolist(), levels.tolist(), strict=True))
    scans = [dict(pairs[start:end]) for start, end in pairwise(starts)]
    headings = np.full(len(survey), np.nan) if survey.heading is None else survey.heading
    spans = zip(*survey.windows(size), strict=True)
    return [(scans[first:end], float(headings[end - 1])) for first, end in spans]


def flash(target, inputs, functions, program):
    """Bytes of flash for these functions and all that they use, library routines included."""
    kept = [f"-Wl,--require-defined={function}" for function in functions]
    roomy = "-Wl,--defsym=__flash_size=16M"  # picolibc's default is 64 KB
    entry = f"-Wl,-e,{functions[0]}"
    run(target.compiler, "-nostartfiles", roomy, *inputs, *kept, entry, "-lm", "-o", program)
    text, data = run("size", program).splitlines()[1].split()[:2]
    return int(text) + int(data)


def build_jar(library, build_type="Release"):
    """Build libfastloc's Java binding offline, with the Maven plugins that Debian packages."""
    plugins = library / "plugins"  # a tree of links, since Maven writes to its repository
    run("cp -Rs", DEBIANS_MAVEN, plugins)
    settings = f"-Dmaven.repo.local={plugins}", f"-Dnative.build.type={build_type}"
    run("mvn --offline --quiet package", *settings, cwd=library / "java")
    return next(library.glob("java/target/*.jar"))
