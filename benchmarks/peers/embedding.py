"""Exports against emlearn, for speed and flash, and against TL2cgen, for the time to compile."""

import ctypes
import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import fastloc
from benchmarks import targets
from benchmarks.mannheim import paper_setting
from benchmarks.sites import DATA, read_site
from benchmarks.timing import race, seconds

TL2CGEN_HOME = Path(__file__).parents[2] / ".venv-tl2cgen"
EMLEARN_MODES = ("inline", "int16_t"), ("inline", "float"), ("loadable", "int16_t")

EMLEARN_LOOP = """
void answer(const {cell} *rows, size_t count, uint32_t *answers)
{{
    for (size_t at = 0; at < count; at++)
        answers[at] = peer_predict(rows + at * {features}, {features});
}}
"""
OUR_LOOPS = """
#include "fastloc_site.h"

void one_by_one(const float *rows, size_t count, uint32_t *answers)
{
    uint8_t scratch[SITE_SCRATCH_BYTES(1)];
    for (size_t at = 0; at < count; at++)
        site_predict(rows + at * SITE_FEATURES, 1, answers + at, scratch, sizeof scratch);
}

void together(const float *rows, size_t count, uint32_t *answers)
{
    uint8_t scratch[SITE_SCRATCH_BYTES(256)];
    site_predict(rows, count, answers, scratch, sizeof scratch);
}
"""


def shared_library(path, code, *inputs):
    path.with_suffix(".c").write_text(code)
    flags = "-O3 -shared -fPIC -fno-semantic-interposition"
    targets.run(f"cc {flags}", path.with_suffix(".c"), *inputs, "-lm", "-o", path)
    return ctypes.CDLL(path)


def forests():
    """Fitted forests, with varied rows of whole dBm to time them on."""
    random = np.random.default_rng(0)
    rooms = fastloc.read(DATA / "uci-rooms/wifi_localization.txt")
    trees = RandomForestClassifier(random_state=0).fit(rooms.rss, rooms.place_index)
    noisy = random.choice(rooms.rss, 10_000) + random.integers(-3, 4, (10_000, len(rooms.aps)))
    yield "4 rooms, 100 trees", trees, noisy

    survey, test = read_site("Mannheim")
    survey, test = survey.sample(per_point=2), test.with_aps(survey.aps)
    table, rows = (np.nan_to_num(part.rss, nan=-100) for part in (survey, test))
    trees = RandomForestClassifier(10, random_state=0).fit(table, survey.place_index)
    yield "Mannheim, 10 trees", trees, random.permutation(rows)


def emlearn_builds(trees, folder):
    """For each of its modes: a name, the loop over rows, their type, and the flash."""
    import emlearn

    for method, cell in EMLEARN_MODES:
        try:
            code = emlearn.convert(trees, method=method, dtype=cell).save(name="peer")
        except ValueError:
            continue
        code = f"#include <stddef.h>\n#define EMTREES_MAX_CLASSES {trees.n_classes_}\n{code}"
        code += EMLEARN_LOOP.format(cell=cell, features=trees.n_features_in_)
        path, include = folder / f"{method}_{cell}.so", f"-I{emlearn.includedir}"
        loop = shared_library(path, code, include).answer
        inputs = [path.with_suffix(".c"), include]
        flash = targets.flash(targets.CORTEX_M4, inputs, ["peer_predict"], folder / "firmware")
        yield f"emlearn, {method} {cell}", loop, "f4" if cell == "float" else "i2", flash


def against_emlearn():
    for number, (title, trees, rows) in enumerate(forests()):
        folder = Path.cwd() / str(number)
        fastloc.export_c(fastloc.compile(trees), folder, name="site")
        ours = shared_library(folder / "ours.so", OUR_LOOPS, *targets.sources(folder))
        flash = targets.flash(
            targets.CORTEX_M4, targets.sources(folder), ["site_predict"], folder / "firmware"
        )
        builds = [
            ("fastloc, one row a call", ours.one_by_one, "f4", flash),
            ("fastloc, all rows in one call", ours.together, "f4", flash),
            *emlearn_builds(trees, folder),
        ]
        contenders, facts, count = {}, {}, ctypes.c_size_t(len(rows))
        for name, loop, dtype, flash in builds:
            cells, answers = np.ascontiguousarray(rows, dtype), np.empty(len(rows), "u4")
            contenders[name] = partial(loop, cells.ctypes, count, answers.ctypes), len(rows)
            contenders[name][0]()
            agreement = np.mean(answers == trees.predict(rows))
            facts[name] = {"flash_bytes": flash, "agreement": agreement}
        for name, time in race(contenders, rounds=15).items():
            yield {"forest": title, "engine": name, "row_s": time} | facts[name]


TL2CGEN_BUILD = """
import sys, tl2cgen, treelite
model = treelite.frontend.load_lightgbm_model(sys.argv[1])
tl2cgen.export_lib(model, "gcc", sys.argv[2], {"parallel_comp": model.num_tree}, nthread=1)
"""


def against_tl2cgen():
    model, trees, *_ = paper_setting()
    yield compare_compiling(model, trees.ensemble_, Path.cwd() / "site")


def compare_compiling(model, ensemble, folder):
    """From a model to a shared library, with GCC at -O3 on one core."""
    from benchmarks.peers.trees import lightgbm_text

    python = TL2CGEN_HOME / "bin" / "python"
    if not python.exists():
        targets.run(Path(sys.executable), "-m", "venv", TL2CGEN_HOME)
        targets.run(python, "-m", "pip", "install", "tl2cgen==1.0.0", "treelite==4.1.2")

    def export():
        fastloc.export_c(model, folder)
        shared_library(folder / "ours.so", "", *targets.sources(folder))

    ours = seconds(export)
    (folder / "trees.txt").write_text(lightgbm_text(ensemble))
    arguments = "-c", TL2CGEN_BUILD, folder / "trees.txt", folder / "theirs.so"
    theirs = seconds(lambda: targets.run(python, *arguments))
    return {"nodes": ensemble.n_nodes, "fastloc_s": ours, "tl2cgen_s": theirs}
