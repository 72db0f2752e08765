"""The forest engine against other tree engines, on the paper's ten trees for Mannheim.

Give a file's name to draw the chart too.
"""

import sys

from matplotlib.figure import Figure

import fastloc
from benchmarks.mannheim import WINDOW, paper_setting
from benchmarks.peers.trees import Lleaves, onnx_vote
from benchmarks.timing import Lap, duration, each, print_table, race
from fastloc.methods.fitting import UNHEARD_DBM
from fastloc.survey.metrics import position_errors
from fastloc.trees import kernel
from fastloc_ext.native import PATHS

PEERS = "lleaves (no vote)", "ONNX Runtime"


def locating(model, scans):
    def work():
        for scan, heading in scans:
            model.locate(scan, heading)

    return work, len(scans)


def draw(times, path):
    engines = {"fastloc": PATHS[0], "lleaves (no vote)": PEERS[0], "ONNX Runtime": PEERS[1]}
    figure = Figure((9, 2), layout="constrained")
    panels = {"one": "One call from Python", "batch": "A row in a batch"}
    for axes, (kind, title) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        values = [times[engine, kind] for engine in engines.values()]
        bars = axes.barh(list(engines), values, color=["#0b6e99", "#aaaaaa", "#aaaaaa"])
        axes.bar_label(bars, map(duration, values), padding=4)
        axes.set(title=title, xticks=[], xlim=(0, 1.2 * max(values)), ylim=(2.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main():
    model, trees, test, rows = paper_setting()
    ensemble, labels, count = trees.ensemble_, trees.predict(rows), len(rows)
    lleaves, session, floats = Lleaves(ensemble, rows), onnx_vote(ensemble), rows.astype("f4")
    assert (lleaves.sums == kernel.leaf_values(ensemble, rows).sum(axis=0)).all()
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
        contenders[path, "one"] = each(forest.predict_one, list(rows))
        contenders[path, "batch"] = lambda forest=forest: forest.predict(rows), count
        if path != "numba":
            contenders[path, "fix"] = locating(
                fastloc.Model(model.to_bytes(), cpu_path=path), scans
            )
    times = race(contenders, rounds=15, warm=0.05)

    if sys.argv[1:]:
        draw(times, sys.argv[1])
    best = {kind: min(times[peer, kind] for peer in PEERS) for kind in ("one", "batch")}
    best["fix"] = best["one"]

    def cell(engine, kind):
        if (engine, kind) not in times:
            return ""
        ratio = "" if engine in PEERS else f" ({best[kind] / times[engine, kind]:.1f}×)"
        return duration(times[engine, kind]) + ratio

    print_table(
        ["engine", "`predict_one`", "`predict`, a row", "`locate`, a whole fix"],
        [[name, *(cell(name, kind) for kind in best)] for name in (*PATHS, "numba", *PEERS)],
    )
    errors = position_errors(
        test[test.windows(WINDOW)[0]], model.locate_many(test, window=WINDOW).position
    )
    compiling = times["compile", ""]
    print(f"Mean error {errors.mean():.2f} m over {count:,} windows.")
    nodes = ensemble.n_nodes
    print(f"{nodes:,} nodes in {model.size:,} bytes: {model.size / nodes:.2f} a node.")
    print(
        f"Compiling takes {duration(compiling)}; lleaves took {duration(lleaves.compile_seconds)} "
        f"({lleaves.compile_seconds / compiling:,.0f}×)."
    )


if __name__ == "__main__":
    main()
