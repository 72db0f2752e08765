import math
import time
from itertools import islice
from pathlib import Path

import click

from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli import options
from fastloc.cli.reading import with_scan_options
from fastloc.cli.terminal import print_note, print_result


@click.command()
@click.argument("file", metavar="SURVEY", type=Path)
@click.option("--zone", metavar="NAME", help="The room you are in.")
@click.option("--at", metavar="X,Y[,Z]", help="Where you are, in metres.")
@options.count("--floor", least=-1000, most=1000, help="The floor you are on.")
@click.option("--building", metavar="NAME", help="The building you are in.")
@options.count(
    "--heading", least=0, most=360, help="The direction you face, in degrees from north."
)
@options.count("-n", "--scans", default=15, help="The number of scans to take.")
@with_scan_options
def record(
    file: Path,
    zone: str | None,
    at: str | None,
    floor: int | None,
    building: str | None,
    heading: int | None,
    scans: int,
    scanner: str | None,
    interface: str | None,
    interval: float,
) -> None:
    """Add scans from this computer's Wi-Fi to a .jsonl or .csv survey."""
    from fastloc.survey.live.recording import Recording
    from fastloc.survey.live.scanners import live_scans

    zone = (zone or "").strip() or None
    if not (zone or at):
        raise InputError("say where you are, with --zone NAME or --at X,Y")
    labels = {"zone": zone, **_parse_point(at), "floor": floor, "building": building}
    recording, taken = Recording(file, labels | {"heading": heading}), 0
    try:
        for rss in islice(live_scans(scanner, interface, interval, recording.last_scan), scans):
            recording.append(rss, round(time.time(), 3))
            taken += 1
            print_note(f"Scan {taken} of {scans}: {len(rss)} APs.")
    finally:
        if taken:
            print_result(f"Added {taken} scans at {printable(zone or at)} to {printable(file)}.")


def _parse_point(text: str | None) -> dict[str, float]:
    if text is None:
        return {}
    try:
        point = [float(axis) for axis in text.split(",")]
    except ValueError:
        point = []
    if len(point) not in (2, 3) or not math.hypot(*point) < 1e9:
        raise InputError(f"{text!r} is not a position; write X,Y or X,Y,Z, as in --at 2.5,4")
    return dict(zip("xyz", point, strict=False))
