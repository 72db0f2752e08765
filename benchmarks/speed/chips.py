"""Each method's code, stack and instructions on microcontrollers, under QEMU.

`fastloc export --target` prints these figures, so the package gets a copy of the rows.
"""

from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

import fastloc
from benchmarks import results, targets
from benchmarks.sites import read_site
from fastloc.export import chips, engines_of
from fastloc.export.sizes import TYPICAL_READINGS, scratch_of
from fastloc.methods import METHODS

FIXES = 100
BUDGETS = ("Mannheim", 32), ("UJIIndoorLoc", 256)  # in KB, for `auto` on the whole survey
PROCESSORS = targets.CHIPS | {"Xtensa LX106": targets.XTENSA_LX106}
_CODE_BYTES = {}  # by build; models with the same engines share their code


def compiled(model, functions=targets.LOCATING, all_engines=False):
    """A row for each processor, with the sizes that need no run."""
    folder, engines = Path("site"), " ".join(engines_of(model, all_engines))
    fastloc.export_c(model, folder, all_engines=all_engines)
    for processor, target in PROCESSORS.items():
        if (build := (processor, engines, functions)) not in _CODE_BYTES:
            flash = targets.flash(target, targets.sources(folder), functions, folder / "firmware")
            _CODE_BYTES[build] = flash - model.size
        sizes = {"model_bytes": model.size, "code_bytes": _CODE_BYTES[build]}
        yield {"processor": processor, "engines": engines} | sizes


def replayed(model, test):
    """The rows of `compiled`, with the memory and instructions of single test scans."""
    windows = targets.windows_of(test[:: len(test) // FIXES])
    for row in compiled(model):
        if (target := PROCESSORS[row["processor"]]).emulator:
            program = Path(f"replay-{row['processor']}-{row['engines']}").resolve()
            if not program.exists():
                targets.build(target, Path("site"), targets.HERE / "replay.c", output=program)
            [runs] = targets.replay(target, program, [model], windows)
            assert [run.fix.x for run in runs] == [model.locate(*window).x for window in windows]
            row["scratch_bytes"] = scratch_of(model).size(TYPICAL_READINGS)
            row["stack_bytes"] = max(run.stack for run in runs)
            row["instructions"] = round(np.mean([run.instructions for run in runs]))
        yield row


def measure():
    survey, test = read_site("Mannheim")
    for method in METHODS:
        model = fastloc.train(survey.sample(per_point=5), method, max_kb=4000)
        trained = {"method": method, "site": "Mannheim", "max_kb": None}
        yield from (trained | row for row in replayed(model, test))
    yield from ({"method": "all engines"} | row for row in compiled(model, all_engines=True))
    for trees in DecisionTreeClassifier(), HistGradientBoostingClassifier(max_iter=1):
        forest = fastloc.compile(trees.fit([[-40], [-80]], [0, 1]))
        rows = compiled(forest, ("site_predict",))
        yield from ({"method": "compiled trees"} | row for row in rows)
    locator = fastloc.compile(trees, aps=["door"], unheard=-100)
    yield from ({"method": "compiled locator"} | row for row in compiled(locator))
    for site, max_kb in BUDGETS:
        survey, test = read_site(site)
        trained = {"method": "auto", "site": site, "max_kb": max_kb}
        yield from (trained | row for row in replayed(fastloc.train(survey, max_kb=max_kb), test))


def every_method():
    rows = list(measure())
    results.save(chips.MEASUREMENTS, rows)
    return rows
