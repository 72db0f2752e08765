from pathlib import Path
from time import perf_counter

import click

import fastloc
from fastloc.base.text import byte_size, columns, duration, printable
from fastloc.cli import options
from fastloc.cli.terminal import print_result


@click.command()
@click.option("-m", "--method", default="auto", help="The method to train.")
@options.path("-o", "--output", help="Keep the model in this file.")
@options.seed
def demo(method: str, output: Path | None, seed: int) -> None:
    """Train and locate in a simulated building; it needs no files."""
    import numpy as np

    from fastloc.study.cost.timing import latencies, varied_requests

    options.check_model_output(output)
    survey, test = fastloc.simulate(216, 12, rooms=24, floors=2, per_point=24, seed=seed)
    print_result(
        f"A simulated building: 2 floors, 24 rooms, {len(survey.aps)} APs. No radio is used."
    )

    start = perf_counter()
    model = fastloc.train(survey, method, seed=seed)
    print_result(
        f"Trained {model.method} on {len(survey):,} simulated scans in "
        f"{duration(perf_counter() - start)}; the model takes {byte_size(model.size)}.\n"
    )

    rows = [("Taken in", "at", "Located in", "at")]
    shown = test[np.linspace(0, len(test) - 1, 5).astype(int)]
    assert shown.position is not None
    assert shown.heading is not None
    assert shown.zone is not None
    for at, (x, y) in enumerate(shown.position):
        fix = model.locate(shown.scan(at), heading=float(shown.heading[at]))
        truth = str(shown.zone[at]), f"{x:4.1f}, {y:4.1f}"
        rows.append((*truth, str(fix.zone or "-"), f"{fix.x:4.1f}, {fix.y:4.1f}"))
    print_result(columns(rows) + "\n")

    report = fastloc.evaluate(model, test)
    latency = np.median(latencies(model.locate, varied_requests(test, 1) * 5))
    results = [
        ("Test scans", f"{len(test):,}, from spots that were not surveyed"),
        ("Mean error", f"{report.mean:.2f} m (median {report.median:.2f} m)"),
        ("Right room", report.zone_hit_rate and f"{report.zone_hit_rate:.1%}"),
        ("Right floor", report.floor_hit_rate and f"{report.floor_hit_rate:.1%}"),
        ("Latency", f"{duration(float(latency))} per fix, from a Python dict"),
    ]
    print_result(columns(result for result in results if result[1]))
    if output:
        model.save(output)
        print_result(f"\nWrote {printable(output)}.")
