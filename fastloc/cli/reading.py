"""The options for reading files and for live scanning, which several commands share."""

import functools
import re
from typing import Any

import click

from fastloc.base.errors import InputError
from fastloc.cli.options import Command

_SCAN_OPTIONS = (
    click.option("--scanner", metavar="NAME", help="nmcli, iw, netsh, termux or corewlan."),
    click.option("--interface", metavar="NAME", help="The Wi-Fi interface, such as wlan0."),
    click.option(
        "--interval",
        type=click.FloatRange(0, 86_400),
        metavar="SECONDS",
        default=2.0,
        help="The minimum time between scans.",
    ),
)
_READ_OPTIONS = {
    "format": (str, "NAME", "The input's format, if it is not recognised."),
    "column": (list, "ROLE=COLUMN", "Such as zone=Raum, x=3 or aps='WAP*'; repeatable."),
    "file_labels": (str, "TEMPLATE", "Labels in each file's name, such as '{zone}' or '{x},{y}'."),
    "unheard": (list, "VALUE", "A value that means an AP was not heard; repeatable."),
    "scale": (str, "NAME", "If levels are not dBm: nmcli, netsh, iwlist or negated."),
    "position_unit": (str, "UNIT", "m, cm, mm, km, in, ft, yd, or the metres in one unit."),
    "heading_unit": (str, "UNIT", "degrees, radians, or quarters or eighths of a turn."),
    "date_order": (str, "ORDER", "dmy or mdy."),
    "decimal": (str, "MARK", "The decimal mark, a point or a comma."),
    "encoding": (str, "NAME", "The text's encoding, such as cp1250."),
    "sheet": (str, "NAME", "A workbook's sheet, a database's table or a MATLAB matrix."),
    "split": (str, "NAME", "Which part to read, if the input has train and test scans."),
    "max_age": (float, "SECONDS", "In a walk, drop readings older than this (default 5)."),
    "as_is": (bool, None, "Guess no markers or labels, and skip the sanity checks."),
}


def with_scan_options(command: Command) -> Command:
    """Add `--scanner`, `--interface` and `--interval` to a command."""
    for option in reversed(_SCAN_OPTIONS):
        command = option(command)
    return command


def with_read_options(command: Command) -> Command:
    """Add the reading options. The command receives them as one dict, named `reading`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _READ_OPTIONS}
        given = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if value not in (None, ()) and value is not False
        }
        if "column" in given:
            given["columns"] = _parse_columns(given.pop("column"))
        command(reading=given, **arguments)

    for name, (kind, metavar, text) in reversed(_READ_OPTIONS.items()):
        form: Any = {list: {"multiple": True}, bool: {"is_flag": True}}.get(kind, {"type": kind})
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=text, **form)(run)
    return run


def _parse_columns(pairs: list[str]) -> dict[str, list[str | int]]:
    columns: dict[str, list[str | int]] = {}
    for pair in pairs:
        role, equals, column = pair.partition("=")
        if not equals:
            raise InputError(
                f"{pair!r} is not a role and a column; write ROLE=COLUMN, as in zone=Raum"
            )
        span = re.fullmatch(r"(\d{1,7})-(\d{1,7})", column)
        chosen = range(int(span[1]), int(span[2]) + 1) if span else [column]
        columns.setdefault(role.strip(), []).extend(chosen)
    return columns
