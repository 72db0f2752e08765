"""The forest engine against other tree engines, on the paper's ten trees for Mannheim."""

import fastloc
from benchmarks.mannheim import paper_setting
from benchmarks.peers.trees import Lleaves, onnx_vote
from benchmarks.timing import Lap, each, race
from fastloc.methods.fitting import UNHEARD_DBM
from fastloc.trees import kernel
from fastloc_ext.native import PATHS

PEERS = "lleaves (no vote)", "ONNX Runtime"


def locating(model, scans):
    def work():
        for scan, heading in scans:
            model.locate(scan, heading)

    return work, len(scans)


def boosted_trees():
    model, trees, _, rows = paper_setting()
    ensemble, labels, count = trees.ensemble_, trees.predict(rows), len(rows)
    lleaves, session, floats = Lleaves.of(ensemble, rows), onnx_vote(ensemble), rows.astype("f4")
    assert (lleaves.results == kernel.leaf_values(ensemble, rows).sum(axis=0)).all()
    assert (session.run(["Y"], {"X": floats})[0] == labels).mean() > 0.999  # it votes in float32

    # Each scan is a window's mean, with new string objects, so no name is cached by identity.
    scans = [
        (
            {
                ap.upper().lower(): level
                for ap, level in zip(model.aps, row, strict=False)
                if level != UNHEARD_DBM
            },
            45 * row[-1],
        )
        for row in rows.tolist()
    ]
    contenders = {
        ("lleaves (no vote)", "one"): (lambda: Lap(lleaves.lap("one")), count),
        ("lleaves (no vote)", "batch"): (lambda: Lap(lleaves.lap("batch")), count),
        ("ONNX Runtime", "one"): each(
            lambda row: session.run(["Y"], {"X": row}), list(floats[:, None])
        ),
        ("ONNX Runtime", "batch"): (lambda: session.run(["Y"], {"X": floats}), count),
        ("compile", ""): (lambda: fastloc.compile(trees), 1),
    }
    for path in (*PATHS, "numba"):
        forest = fastloc.compile(trees, backend=path)
        assert (forest.predict(rows) == labels).all()
        singles = rows[:200] if path == "numba" else rows  # its calls are 500 times as slow
        contenders[path, "one"] = each(forest.predict_one, list(singles))
        contenders[path, "batch"] = lambda forest=forest: forest.predict(rows), count
        if path != "numba":
            contenders[path, "fix"] = locating(
                fastloc.Model(model.to_bytes(), cpu_path=path), scans
            )
    times = race(contenders, rounds=15, warm=0.05)

    compiling = dict.fromkeys(PATHS, times["compile", ""]) | {PEERS[0]: lleaves.compile_seconds}
    for engine in (*PATHS, "numba", *PEERS):
        yield {
            "engine": engine,
            "single_s": times[engine, "one"],
            "batch_s": times[engine, "batch"],
            "whole_fix_s": times.get((engine, "fix")),
            "compile_s": compiling.get(engine),
            "nodes": ensemble.n_nodes,
            "model_bytes": model.size if engine in PATHS else None,
        }
