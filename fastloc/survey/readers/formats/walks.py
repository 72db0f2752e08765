"""Competition logs of a walk: Wi-Fi readings among other sensors', and waypoints now and then."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.text import quoted
from fastloc.survey.places import group_rows
from fastloc.survey.readers.file import File
from fastloc.survey.readers.formats.logs import records
from fastloc.survey.readers.tables.cells import floor_number, numbers
from fastloc.survey.readers.tables.names import MAC
from fastloc.survey.readers.tables.table import Nested, Table

MAX_AGE = 5.0  # seconds; older readings come from the phone's cache

_MICROSOFT_WIFI = (
    r"(?P<time>\d+)\tTYPE_WIFI\t.*\t(?P<ap>[^\t]+)\t(?P<rssi>-?\d+)\t\d+\t(?P<seen>\d+)\s*$"
)
_MICROSOFT_WAYPOINT = r"(?P<time>\d+)\tTYPE_WAYPOINT\t(?P<x>\S+)\t(?P<y>\S+)\s*$"
_IPIN_WIFI = rf"WIFI;(?P<time>[^;]+);(?P<seen>[^;]+);.*;(?P<ap>{MAC});(?:\d+;)?(?P<rssi>[^;]+?)\s*$"
_IPIN_WAYPOINT = (
    r"POSI;(?P<time>[^;]+);[^;]*;(?P<latitude>[^;]+);(?P<longitude>[^;]+);(?P<floor>[^;]+);"
    r"(?P<building>[^;]+)"
)


def read_microsoft(file: File) -> Iterator[Table]:
    text = file.text()
    if text.count("\tTYPE_") > len(re.findall(r"\n\d+\tTYPE_", "\n" + text)):  # lost line feeds
        text = re.sub(r"(.)(\d{13}\tTYPE_)", r"\1\n\2", text)
    lines = text.split("\n")
    wifi = records(lines, r"\d*\tTYPE_WIFI\b", _MICROSOFT_WIFI, "a Wi-Fi reading", file)
    waypoints = records(lines, r"\d*\tTYPE_WAYPOINT\b", _MICROSOFT_WAYPOINT, "a waypoint", file)
    header = dict(re.findall(r"\t(SiteID|FloorName|Model):([^\t\n]+)", file.head))
    scans = _placed_scans(wifi, (numbers(wifi, "time") - numbers(wifi, "seen")) / 1000, waypoints)
    yield scans.with_roles(
        floor=np.full(len(scans), _microsoft_floor(header.get("FloorName"), file)),
        building=scans.constant(header.get("SiteID")),
        device=scans.constant(header.get("Model")),
    )


def read_ipin(file: File) -> Iterator[Table]:
    lines = file.text().split("\n")
    wifi = records(lines, "WIFI;", _IPIN_WIFI, "a Wi-Fi reading", file)
    waypoints = records(lines, "POSI;", _IPIN_WAYPOINT, "a waypoint", file)
    unset = (numbers(waypoints, "latitude") == 0) & (numbers(waypoints, "longitude") == 0)
    # The sensor's clock counts from boot, so age is measured from a scan's newest reading.
    seen, scan = numbers(wifi, "seen"), group_rows(numbers(wifi, "time"), size=len(wifi))
    newest = np.full(len(wifi), -np.inf)
    np.fmax.at(newest, scan, seen)
    yield _placed_scans(wifi, newest[scan] - seen, waypoints.drop(unset, "waypoints at 0, 0"))


def _placed_scans(wifi: Table, age: Doubles, waypoints: Table) -> Table:
    limit = wifi.source.options.get("max_age")
    limit = MAX_AGE if limit is None else limit
    wifi = wifi.drop(age > limit, f"readings over {limit:g} s old")
    time, firsts, parents = np.unique(numbers(wifi, "time"), True, True)
    roles = {role: role for role in ("ap", "rssi")}
    readings = replace(wifi, columns={role: wifi[role] for role in roles}, roles=roles)
    scans = Table(wifi.source, {}, wifi.lines[firsts], nested={"": Nested(readings, parents)})
    return scans.with_roles(time=time, **_interpolated(time, waypoints))


def _interpolated(time: Doubles, waypoints: Table) -> dict[str, Doubles]:
    """Each scan's place, if it lies between two waypoints of one floor."""
    if not len(waypoints):
        return {}
    known = {name: numbers(waypoints, name) for name in waypoints.columns}
    if not (sound := np.isfinite([*known.values()]).all(axis=0)).all():
        raise waypoints.error("the waypoint lacks a number; correct or remove it", sound.argmin())
    known = {
        name: values[np.argsort(known["time"], kind="stable")] for name, values in known.items()
    }
    stamps = known.pop("time")
    floor = group_rows(known.get("floor"), known.get("building"), size=len(stamps))
    before, after = stamps.searchsorted(time, "right") - 1, stamps.searchsorted(time, "left")
    placed = (before >= 0) & (after < len(stamps))
    placed[placed] = floor[before[placed]] == floor[after[placed]]
    notes = waypoints.source.notes
    notes.say("Positions: interpolated between waypoints.")
    notes.count("Scans left without a position, being outside a floor's waypoints", np.sum(~placed))
    return {n: np.where(placed, np.interp(time, stamps, v), np.nan) for n, v in known.items()}


def _microsoft_floor(name: str | None, file: File) -> float:
    """The competition counts F1 as 0 and B1 as -1."""
    try:
        floor = floor_number((name or "").strip())
    except ValueError:
        floor = np.nan
    floor -= floor > 0
    if name:
        file.notes.say(
            f"Floor: {quoted(name)} is {'unknown' if np.isnan(floor) else f'{floor:g}'}."
        )
    return floor
