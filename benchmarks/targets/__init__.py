"""Building an export named `site` for other processors, and running it there under QEMU."""

import struct
import subprocess
from itertools import pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fastloc
from fastloc.survey.names import ap_key

HERE = Path(__file__).parent
DEBIANS_MAVEN = Path("/usr/share/maven-repo")
STRICT = "-Wall -Wextra -Werror -pedantic"
LOCATING = ("site_model", "site_bssid", "site_locate", "site_locate_window")

READING = np.dtype({"names": ["ap", "level"], "formats": ["<u8", "<f4"], "itemsize": 16})
RECORD = struct.Struct("<3d2f2i6I")


class Target(NamedTuple):
    compiler: str
    emulator: str = ""
    board: tuple = ()


# The dialects are the compilers' defaults, which fuse multiplications with additions.
ARM64 = Target("aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64")
MINGW = Target("x86_64-w64-mingw32-gcc", "wine")

_FIRMWARE = "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections -DBARE_METAL"
_QEMU = "-display none -monitor none -serial none -nic none -semihosting -kernel"


def _cortex_m(processor, machine, ram_start):
    return Target(
        f"arm-none-eabi-gcc {processor} -mthumb --specs=nano.specs -nostartfiles {_FIRMWARE}",
        f"qemu-system-arm {machine} -icount shift=6 {_QEMU}",
        (
            HERE / "cortex_m.c",
            "--specs=rdimon.specs",
            f"-Wl,--defsym=ram_start={ram_start:#x}",
            f"-T{HERE / 'cortex_m.ld'}",
        ),
    )


CORTEX_M4 = _cortex_m(
    "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "-M mps2-an386", ram_start=0x21000000
)
# The micro:bit's M0 has the M0+'s instructions. Its memories are enlarged to hold any test model.
CORTEX_M0_PLUS = _cortex_m(
    "-mcpu=cortex-m0plus",
    "-M microbit -global nrf51-soc.flash-size=0x400000 -global nrf51-soc.sram-size=0x1000000",
    ram_start=0x20000000,
)
RV32IMC = Target(  # the ESP32-C3's instruction set
    f"riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 --specs=picolibc.specs {_FIRMWARE}",
    f"qemu-system-riscv32 -M virt -cpu rv32,f=off,d=off -bios none -icount shift=0 {_QEMU}",
    (
        HERE / "riscv.c",
        "--oslib=semihost",
        "--crt0=semihost",
        "-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=16M",
        "-Wl,--defsym=__ram=0x81000000,--defsym=__ram_size=16M,--defsym=__stack_size=64K",
    ),
)
# The ESP8266, which QEMU does not emulate. Its floating-point routines are in ROM.
XTENSA_LX106 = Target(f"xtensa-lx106-elf-gcc -mlongcalls -r -Wl,-lc {_FIRMWARE}")
CHIPS = {"Cortex-M0+": CORTEX_M0_PLUS, "Cortex-M4": CORTEX_M4, "RV32IMC": RV32IMC}


class Replayed(NamedTuple):
    fix: fastloc.Fix  # labels are text, even where Python's are numbers
    instructions: int  # this and the stack's bytes are measured only on CHIPS
    stack: int


def run(*command, cwd=None):
    """The output of a command, whose first part may be several words."""
    words = [*command[0].split(), *command[1:]] if isinstance(command[0], str) else command
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def sources(folder):
    return [f"-I{folder / 'src'}", *sorted((folder / "src").glob("*.c"))]


def build(target, folder, *mains, output=None):
    program = output or folder / "program"
    run(
        f"{target.compiler} {STRICT}", *sources(folder), *mains, *target.board, "-lm", "-o", program
    )
    return program


def execute(target, program):
    return run(target.emulator, program, cwd=program.parent)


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


def replay(target, program, models, windows, times=None):
    """For each model, what a build of replay.c answers to each window. With times, it tracks."""
    tracks = times is not None
    packed = b"".join(map(_pack_window, windows, times if tracks else repeat(0)))
    with (program.parent / "replay.bin").open("wb") as file:
        for model in models:
            file.write(struct.pack("<3I", model.size, len(windows), tracks))
            file.write(model.to_bytes() + packed)
    execute(target, program)
    records = RECORD.iter_unpack((program.parent / "fixes.bin").read_bytes())
    images = [model.to_bytes() for model in models]
    return [[_unpack(next(records), image) for _ in windows] for image in images]


def _pack_window(window, time):
    scans, heading = window
    readings = [(ap_key(ap), level) for scan in scans for ap, level in scan.items()]
    head = struct.pack("<2I2f", len(readings), len(scans), heading, time)
    return head + np.array(readings, READING).tobytes()


def _unpack(record, image):
    x, y, z, confidence, radius, floor, known, matched, unknown, *labels, instructions, stack = (
        record
    )
    zone, building = (image[at : image.index(0, at)].decode() if at else None for at in labels)
    fix = fastloc.Fix(x, y, z, floor, building, zone, known, confidence, radius, matched, unknown)
    return Replayed(fix, instructions, stack)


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
