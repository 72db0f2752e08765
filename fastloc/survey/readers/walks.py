"""Competition logs of a walk: Wi-Fi readings among other sensors', and waypoints now and then."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from fastloc.base.arrays import Array, Doubles
from fastloc.base.text import quoted
from fastloc.survey.readers.cells import floor_number, numbers
from fastloc.survey.readers.file import File
from fastloc.survey.readers.long import long_survey
from fastloc.survey.readers.records import Log
from fastloc.survey.readers.roles import MAC
from fastloc.survey.readers.table import Table
from fastloc.survey.survey import Survey

MAX_AGE = 5.0  # seconds; older readings come from the phone's cache

_MICROSOFT_WIFI = (
    r"^(?<time>\d+)\tTYPE_WIFI\t.*\t(?<ap>[^\t]+)\t(?<rssi>-?\d+)\t\d+\t(?<seen>\d+)\s*$"
)
_MICROSOFT_WAYPOINT = r"^(?<time>\d+)\tTYPE_WAYPOINT\t(?<x>\S+)\t(?<y>\S+)\s*$"
_IPIN_WIFI = rf"^WIFI;(?<time>[^;]+);(?<seen>[^;]+);.*;(?<ap>{MAC});(?:\d+;)?(?<rssi>[^;]+?)\s*$"
_IPIN_WAYPOINT = (
    r"^POSI;(?<time>[^;]+);[^;]*;(?<y>[^;]+);(?<x>[^;]+);(?<floor>[^;]+);(?<building>[^;]+)"
)


def read_microsoft(file: File) -> Iterator[Survey]:
    log = Log(file)
    run_together = pl.col("text").str.replace_all(r"(.)(\d{13}\tTYPE_)", "$1\n$2").str.split("\n")
    if log.lines["text"].str.contains(r"\tTYPE_.*\tTYPE_").any():
        log.lines = log.lines.with_columns(run_together).explode("text")
    wifi = log.records(r"\tTYPE_WIFI\b", _MICROSOFT_WIFI, "a Wi-Fi reading")
    waypoints = log.records(r"\tTYPE_WAYPOINT\b", _MICROSOFT_WAYPOINT, "a waypoint")
    age = (numbers(wifi, "time") - numbers(wifi, "seen")) / 1000
    header = dict(re.findall(r"\t(FloorName|Model):([^\t\n]+)", file.head))
    for survey in _fresh_scans(wifi, age):
        time, x, y = _columns(waypoints)
        yield survey.replace(
            position=_between(survey, time / 1000, x, y, np.zeros(len(x)), file)[0],
            floor=np.full(len(survey), _microsoft_floor(header.get("FloorName"), file)),
            device=[header.get("Model")] * len(survey),
        )


def read_ipin(file: File) -> Iterator[Survey]:
    log = Log(file)
    wifi = log.records("^WIFI;", _IPIN_WIFI, "a Wi-Fi reading")
    waypoints = log.records("^POSI;", _IPIN_WAYPOINT, "a waypoint")
    # The sensor's clock counts from boot, so age is measured from a scan's newest reading.
    seen = wifi.frame.with_columns(numbers(wifi, "seen"))
    age = seen.select(pl.max("seen").over("time") - pl.col("seen")).to_series()
    for survey in _fresh_scans(wifi, age):
        columns = _columns(waypoints)
        time, y, x, floor, building = columns[:, (columns[1] != 0) | (columns[2] != 0)]
        storey = np.unique(np.column_stack([floor, building]), axis=0, return_inverse=True)[1]
        position, last = _between(survey, time, x, y, storey, file)
        floors, buildings = np.append(floor, np.nan)[last], np.append(building, np.nan)[last]
        yield survey.replace(position=position, degrees=True, floor=floors, building=buildings)


def _fresh_scans(wifi: Table, age: pl.Series) -> Iterator[Survey]:
    limit = wifi.source.options.get("max_age")
    limit = MAX_AGE if limit is None else limit
    wifi = wifi.drop((age > limit).fill_null(False).to_numpy(), f"readings over {limit:g} s old")
    if wifi.frame.height:
        in_order = wifi.take(np.argsort(numbers(wifi, "time").to_numpy(), kind="stable"))
        yield long_survey(in_order, {"scan": "time", "time": "time", "ap": "ap", "rssi": "rssi"})


def _columns(waypoints: Table) -> Doubles:
    """(fields, waypoints), in order of time."""
    columns = np.array([numbers(waypoints, name).to_numpy() for name in waypoints.frame.columns])
    if not (sound := np.isfinite(columns).all(axis=0)).all():
        raise waypoints.error(
            "the waypoint lacks a number; correct or remove it", int(sound.argmin())
        )
    return columns[:, np.argsort(columns[0], kind="stable")]


def _between(
    survey: Survey, time: Doubles, x: Doubles, y: Doubles, storey: Array, file: File
) -> tuple[Doubles | None, Array]:
    """Each scan's position between two waypoints of one storey, and the earlier of them or -1."""
    if not len(time) or survey.time is None:
        return None, np.full(len(survey), -1)
    before = np.searchsorted(time, survey.time, "right") - 1
    after = np.searchsorted(time, survey.time, "left")
    placed = (before >= 0) & (after < len(time))
    placed[placed] = storey[before[placed]] == storey[after[placed]]
    position = np.column_stack([np.interp(survey.time, time, axis) for axis in (x, y)])
    file.notes.say("Positions: interpolated between waypoints.")
    file.notes.count(
        "Scans left without a position, being outside a floor's waypoints", (~placed).sum()
    )
    return np.where(placed[:, None], position, np.nan), np.where(placed, before, -1)


def _microsoft_floor(name: str | None, file: File) -> float:
    """The competition counts F1 as 0 and B1 as -1."""
    floor = floor_number(name.strip()) if name else None
    floor = floor - 1 if floor and floor > 0 else floor
    if name:
        file.notes.say(f"Floor: {quoted(name)} is {'unknown' if floor is None else f'{floor:g}'}.")
    return np.nan if floor is None else floor
