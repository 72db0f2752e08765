"""The chips that an export can be sized for, and what we measured on their processors.

`python -m benchmarks embedding chips` writes chips.csv.
"""

import csv
import math
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastloc.base.errors import InputError
from fastloc.base.text import quoted

MEASUREMENTS = Path(__file__).with_name("chips.csv")

_FOREST = "compiled trees"  # the `method` of a standalone forest's rows
_SECTION = re.compile(r"[A-Za-z_.][\w.]*", re.ASCII)
_RAM_SECTION = re.compile(r"(?i)\.?(s?data|[dis]?ram|ccm|[di]tcm|rtc|time_critical)")
_UNLOADED_SECTION = re.compile(r"\.?(s?bss|noinit)\b")


class Chip(NamedTuple):
    title: str
    processor: str  # whose measurements describe it
    ram_kb: float = math.inf  # for data; a core comes in chips with any amount
    constants_in_ram: bool = False


CHIPS = {
    "cortex-m0plus": Chip("a Cortex-M0+", "Cortex-M0+"),
    "cortex-m4": Chip("a Cortex-M4", "Cortex-M4"),
    "esp32c3": Chip("an ESP32-C3", "RV32IMC", 400),
    # We have no compiler for its LX6. The LX106 has no FPU, so its code should be the larger.
    "esp32": Chip("an ESP32", "Xtensa LX106", 320),
    "esp8266": Chip("an ESP8266", "Xtensa LX106", 80, constants_in_ram=True),
}


class Measurement(NamedTuple):
    """One of our benchmark's models on a processor, built with GCC at -Os and run under QEMU.

    Attributes
    ----------
    method, site : str
        How the model was trained, and on which public survey.
    processor : str
        The instruction set.
    engines : str
        The engines in the build, separated by spaces.
    model_bytes, code_bytes, stack_bytes : int
        The sizes. The code includes library routines. The stack is 0 if the build was not run.
    instructions : int
        The mean for one fix, or 0 if the build was not run.
    """

    method: str
    site: str
    processor: str
    engines: str
    model_bytes: int
    code_bytes: int
    stack_bytes: int
    instructions: int


def chip_named(target: str) -> Chip:
    """Look a chip up by any usual spelling, such as "ESP32-C3" or "Cortex-M0+"."""
    for name, chip in CHIPS.items():
        if _letters(name) == _letters(str(target)):
            return chip
    raise InputError(f"the target {quoted(target)} is unknown; choose from {', '.join(CHIPS)}")


def is_in_ram(chip: Chip, section: str | None) -> bool:
    """Whether the model's array will be copied to RAM. Refuses a section that cannot hold it."""
    if section is None:
        return chip.constants_in_ram
    if not _SECTION.fullmatch(section):
        raise InputError(f"{quoted(section)} is no section name; give one such as .rodata.model")
    if _UNLOADED_SECTION.match(section):
        raise InputError(f"the section {section} has no initial content, so it cannot hold a model")
    if chip.constants_in_ram and section.startswith(".irom"):
        raise InputError(
            f"{chip.title} reads {section} only in whole words, but the runtime also reads bytes; "
            "leave the section out, and train a model that fits in RAM"
        )
    return chip.constants_in_ram or bool(_RAM_SECTION.match(section))


def code_size(chip: Chip, engines: Collection[str], is_forest: bool) -> int:
    """The code of the smallest measured build that has these engines."""
    builds = [each for each in _measurements_on(chip) if (each.method == _FOREST) == is_forest]
    enough = (each.code_bytes for each in builds if set(engines) <= set(each.engines.split()))
    return min(enough, default=max(each.code_bytes for each in builds))


def stack_size(chip: Chip) -> int:
    """The deepest stack seen on this processor or, if nothing ran there, on any."""
    own = max(each.stack_bytes for each in _measurements_on(chip))
    return own or max(each.stack_bytes for each in _measurements())


def closest_run(chip: Chip, method: str, size: int) -> Measurement | None:
    """The model of this method that ran on the processor and is closest in size, if any did."""
    runs = (each for each in _measurements_on(chip) if each.method == method and each.instructions)
    return min(runs, key=lambda each: abs(math.log(each.model_bytes / size)), default=None)


def _letters(name: str) -> str:
    return re.sub("[-_ ]", "", name.lower().replace("+", "plus"))


def _measurements_on(chip: Chip) -> list[Measurement]:
    return [each for each in _measurements() if each.processor == chip.processor]


@cache
def _measurements() -> list[Measurement]:
    texts, numbers = Measurement._fields[:4], Measurement._fields[4:]
    return [
        Measurement._make([row[name] for name in texts] + [int(row[name] or 0) for name in numbers])
        for row in csv.DictReader(MEASUREMENTS.read_text("utf-8").splitlines())
    ]
