"""Build an export named `site` for a microcontroller, and run it under QEMU with replay.c."""

import struct
import subprocess
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastloc.model import Fix, Model
from fastloc.survey.names import ap_key

HERE = Path(__file__).parent
READING = np.dtype({"names": ["ap", "level"], "formats": ["<u8", "<f4"], "itemsize": 16})
RECORD = struct.Struct("<3d2f2i6I")


Window = tuple[Sequence[Mapping[str, float]], float]  # its scans, and its heading or NaN


class Target(NamedTuple):
    """The commands that build for a processor and run on it, and the board's own files."""

    compiler: str
    emulator: str = ""
    board: tuple[str | Path, ...] = ()


FIRMWARE = "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections -DBARE_METAL"
_QEMU = "-display none -monitor none -serial none -nic none -semihosting -kernel"


def _cortex_m(processor: str, machine: str, ram_start: int) -> Target:
    return Target(
        f"arm-none-eabi-gcc {processor} -mthumb --specs=nano.specs -nostartfiles {FIRMWARE}",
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
    f"riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 --specs=picolibc.specs {FIRMWARE}",
    f"qemu-system-riscv32 -M virt -cpu rv32,f=off,d=off -bios none -icount shift=0 {_QEMU}",
    (
        HERE / "riscv.c",
        "--oslib=semihost",
        "--crt0=semihost",
        "-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=16M",
        "-Wl,--defsym=__ram=0x81000000,--defsym=__ram_size=16M,--defsym=__stack_size=64K",
    ),
)
PROCESSORS = {"Cortex-M0+": CORTEX_M0_PLUS, "Cortex-M4": CORTEX_M4, "RV32IMC": RV32IMC}


class Replayed(NamedTuple):
    """What the program answered to one window."""

    fix: Fix  # labels are text, even where Python's are numbers
    instructions: int  # this and the stack's bytes are measured only on PROCESSORS
    stack: int


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Return the output of a command, whose first part may be several words."""
    words = [*command[0].split(), *command[1:]] if isinstance(command[0], str) else command
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def sources(folder: Path) -> list[str | Path]:
    """Return the compiler's arguments for an export's sources."""
    return [f"-I{folder / 'src'}", *sorted((folder / "src").glob("*.c"))]


def execute(target: Target, program: Path) -> str:
    """Run a program in its own folder, and return its output."""
    return run(target.emulator, program, cwd=program.parent)


def replay(
    target: Target,
    program: Path,
    models: Sequence[Model],
    windows: Sequence[Window],
    times: Sequence[float] | None = None,
) -> list[list[Replayed]]:
    """Run each model on each window in a build of replay.c. With `times`, it tracks them."""
    tracks = times is not None
    packed = b"".join(map(_pack_window, windows, repeat(0) if times is None else times))
    with (program.parent / "replay.bin").open("wb") as file:
        for model in models:
            file.write(struct.pack("<3I", model.size, len(windows), tracks))
            file.write(model.to_bytes() + packed)
    execute(target, program)
    records = RECORD.iter_unpack((program.parent / "fixes.bin").read_bytes())
    images = [model.to_bytes() for model in models]
    return [[_unpack(next(records), image) for _ in windows] for image in images]


def _pack_window(window: Window, time: float) -> bytes:
    scans, heading = window
    readings = [(ap_key(ap), level) for scan in scans for ap, level in scan.items()]
    head = struct.pack("<2I2f", len(readings), len(scans), heading, time)
    return head + np.array(readings, READING).tobytes()


def _unpack(record: tuple[Any, ...], image: bytes) -> Replayed:
    x, y, z, confidence, radius, floor, known, matched, unknown, *labels, instructions, stack = (
        record
    )
    zone, building = (image[at : image.index(0, at)].decode() if at else None for at in labels)
    fix = Fix(x, y, z, floor, building, zone, known, confidence, radius, matched, unknown)
    return Replayed(fix, instructions, stack)
