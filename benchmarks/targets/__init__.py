"""Building an export named `site` for other processors, and running it there under QEMU."""

import struct
import subprocess
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fastloc
from fastloc.survey.names import ap_key

HERE = Path(__file__).parent
STRICT = "-Wall -Wextra -Werror -pedantic"
M4_COMPILER = (
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 "
    "-ffunction-sections -fdata-sections --specs=nano.specs -nostartfiles -Wl,--gc-sections"
)
LOCATING = ("site_model", "site_bssid", "site_locate", "site_locate_window")
EVERYTHING = (*LOCATING, "site_ap", "site_open", "site_scratch_size", "site_status_text")

READING = np.dtype({"names": ["ap", "level"], "formats": ["<u8", "<f4"], "itemsize": 16})
RECORD = struct.Struct("<3d2f2i6I")


class Target(NamedTuple):
    compiler: str
    emulator: str = ""
    board: tuple = ()


# The dialects are the compilers' defaults, which fuse multiplications with additions.
ARM64 = Target("aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64")
CORTEX_M4 = Target(
    f"{M4_COMPILER} -Os --specs=rdimon.specs",
    "qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none "
    "-semihosting -icount shift=6 -kernel",
    (HERE / "cortex_m4.c", "-T", HERE / "cortex_m4.ld"),
)


class Replayed(NamedTuple):
    fix: fastloc.Fix  # labels are text, even where Python's are numbers
    instructions: int  # this and the stack's bytes are measured only on the Cortex-M4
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


def replay(target, program, models, windows):
    """For each model, what a build of replay.c answers to each window."""
    packed = b"".join(_pack_window(*window) for window in windows)
    with (program.parent / "replay.bin").open("wb") as file:
        for model in models:
            file.write(struct.pack("<2I", model.size, len(windows)) + model.to_bytes() + packed)
    execute(target, program)
    records = RECORD.iter_unpack((program.parent / "fixes.bin").read_bytes())
    images = [model.to_bytes() for model in models]
    return [[_unpack(next(records), image) for _ in windows] for image in images]


def _pack_window(scans, heading):
    readings = [(ap_key(ap), level) for scan in scans for ap, level in scan.items()]
    head = struct.pack("<2If", len(readings), len(scans), heading)
    return head + np.array(readings, READING).tobytes()


def _unpack(record, image):
    x, y, z, confidence, radius, floor, known, matched, unknown, *labels, instructions, stack = (
        record
    )
    zone, building = (image[at : image.index(0, at)].decode() if at else None for at in labels)
    fix = fastloc.Fix(x, y, z, floor, building, zone, known, confidence, radius, matched, unknown)
    return Replayed(fix, instructions, stack)


def flash_on_m4(inputs, functions, program):
    """Bytes of flash for these functions and all that they use, library routines included."""
    kept = [f"-Wl,--require-defined={function}" for function in functions]
    run(f"{M4_COMPILER} -Os", *inputs, *kept, f"-Wl,-e,{functions[0]}", "-lm", "-o", program)
    text, data = run("arm-none-eabi-size", program).splitlines()[1].split()[:2]
    return int(text) + int(data)
