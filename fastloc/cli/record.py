import math
import time
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli.reading import Interface, Interval, Scanner
from fastloc.cli.terminal import say, show


def record(
    file: Annotated[Path, typer.Argument(metavar="SURVEY", help="The .jsonl or .csv to add to.")],
    zone: Annotated[str | None, typer.Option(metavar="NAME", help="The room you are in.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="X,Y[,Z]", help="Where you are, in metres.")
    ] = None,
    floor: Annotated[int | None, typer.Option(min=-1000, max=1000, help="Its floor.")] = None,
    building: Annotated[str | None, typer.Option(metavar="NAME", help="Its building.")] = None,
    heading: Annotated[
        int | None, typer.Option(min=0, max=360, help="Which way you face, from north.")
    ] = None,
    scans: Annotated[int, typer.Option("--scans", "-n", min=1, help="How many to take.")] = 15,
    scanner: Scanner = None,
    interface: Interface = None,
    interval: Interval = 2.0,
) -> None:
    """Add scans from this computer's Wi-Fi to a survey."""
    from fastloc.survey.recording import Recording
    from fastloc.survey.scanners import live_scans

    zone = (zone or "").strip() or None
    if not (zone or at):
        raise InputError("say where you are, with --zone NAME or --at X,Y")
    labels = {"zone": zone, **_parse_point(at), "floor": floor, "building": building}
    recording, taken = Recording(file), 0
    try:
        for rss in islice(live_scans(scanner, interface, interval, recording.last_scan), scans):
            recording.append(rss, **labels, heading=heading, time=round(time.time(), 3))
            taken += 1
            say(f"Scan {taken} of {scans}: {len(rss)} APs.")
    finally:
        if taken:
            show(f"Added {taken} scans at {printable(zone or at)} to {printable(file)}.")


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
