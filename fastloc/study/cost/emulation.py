"""Count a fix's instructions on an emulated microcontroller. Every run gives the same count."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastloc.base.errors import InputError
from fastloc.export import emulator, engines_of, export_c
from fastloc.export.chips import CHIPS, chip_named
from fastloc.export.sizes import scratch_of
from fastloc.model import Model
from fastloc.study.cost.timing import varied_requests
from fastloc.survey.survey import Survey

_FIXES = 100
MAX_MODEL_BYTES = 15 << 20  # the emulated boards have 16 MB
_EMULATED = [name for name, chip in CHIPS.items() if chip.processor in emulator.PROCESSORS]
_programs: dict[tuple[str, ...], bytes] = {}  # a build runs any model that has the same engines


@dataclass(frozen=True)
class ChipCost:
    """The cost of a fix in the C export, built with GCC at -Os and run under QEMU.

    Attributes
    ----------
    instructions : int
        The mean over up to 100 test scans, from the BSSIDs to the fix. They are not cycles.
    ram_bytes : int
        The scratch memory for the largest of those scans, plus the deepest stack seen.
    """

    instructions: int
    ram_bytes: int


def checked_targets(targets: str | Iterable[str]) -> list[str]:
    """Return the chips' standard names. Refuse one that cannot be emulated on this machine."""
    chips = {chip_named(target) for target in ([targets] if isinstance(targets, str) else targets)}
    names = [name for name, chip in CHIPS.items() if chip in chips]
    for name in names:
        if name not in _EMULATED:
            raise InputError(f"{name} cannot be emulated; choose from {', '.join(_EMULATED)}")
        build = emulator.PROCESSORS[CHIPS[name].processor]
        tools = [command.split()[0] for command in (build.compiler, build.emulator)]
        if absent := [tool for tool in tools if not shutil.which(tool)]:
            raise InputError(f"emulating {name} needs {' and '.join(absent)} on the PATH")
    return names


def emulated_cost(model: Model, target: str, test: Survey, window: int) -> ChipCost:
    """Run some test scans through a model's export on a chip."""
    processor = CHIPS[target].processor
    windows = [
        (scans if window > 1 else [scans], np.nan if heading is None else heading)
        for scans, heading in varied_requests(test, window)[:_FIXES]
    ]
    with tempfile.TemporaryDirectory() as folder:
        program = _program(model, processor, Path(folder))
        [runs] = emulator.replay(emulator.PROCESSORS[processor], program, [model], windows)
    scratch = scratch_of(model).size(max(sum(map(len, scans)) for scans, _ in windows))
    instructions = round(np.mean([run.instructions for run in runs]))
    return ChipCost(instructions, scratch + max(run.stack for run in runs))


def _program(model: Model, processor: str, folder: Path) -> Path:
    target, program = emulator.PROCESSORS[processor], folder / "program"
    if (build := (processor, *engines_of(model, False))) in _programs:
        program.write_bytes(_programs[build])
    else:
        export_c(model, folder, name="site")
        inputs = *emulator.sources(folder), emulator.HERE / "replay.c", *target.board
        emulator.run(target.compiler, *inputs, "-lm", "-o", program)
        _programs[build] = program.read_bytes()
    return program
