"""The options of every command that reads surveys or scans for itself."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from fastloc.base.errors import InputError

Scanner = Annotated[
    str | None, typer.Option(help="nmcli, iw or netsh; by default the first that is installed.")
]
Interface = Annotated[str | None, typer.Option(help="The Wi-Fi interface, such as wlan0.")]
Interval = Annotated[float, typer.Option(min=0, max=86_400, help="Seconds from scan to scan.")]

_OPTIONS = {
    "format": (str, "NAME", "The input's format, if it is not recognised."),
    "column": (list[str], "ROLE=COLUMN", "Such as zone=Raum, x=3 or aps='WAP*'; repeatable."),
    "unheard": (list[str], "VALUE", "What the input has for an AP not heard; repeatable."),
    "scale": (str, "NAME", "Of levels that are not dBm: nmcli, netsh, iwlist or negated."),
    "date_order": (str, "ORDER", "dmy or mdy."),
    "decimal": (str, "MARK", "The decimal mark, a point or a comma."),
    "encoding": (str, "NAME", "The text's encoding, such as cp1250."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
    "split": (str, "NAME", "Where the input marks train and test scans, which to read."),
    "max_age": (float, "SECONDS", "Drop a walk's cached readings past this age (default 5)."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `reading` parameter into the options, which it receives as `ReadOptions`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {
            name: value for name in _OPTIONS if (value := arguments.pop(name)) not in (None, [])
        }
        if "column" in given:
            given["columns"] = _parse_columns(given.pop("column"))
        command(reading=given, **arguments)

    own = inspect.signature(command).parameters
    parameters = [parameter for name, parameter in own.items() if name != "reading"]
    for name, (kind, metavar, text) in _OPTIONS.items():
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
        annotation = Annotated[kind | None, option]  # type: ignore[operator,valid-type]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parse_columns(pairs: list[str]) -> dict[str, list[str | int]]:
    columns: dict[str, list[str | int]] = {}
    for pair in pairs:
        role, equals, column = pair.partition("=")
        if not equals:
            raise InputError(f"{pair!r} gives no column a role; write ROLE=COLUMN, as in zone=Raum")
        span = re.fullmatch(r"(\d{1,7})-(\d{1,7})", column)
        chosen = range(int(span[1]), int(span[2]) + 1) if span else [column]
        columns.setdefault(role.strip(), []).extend(chosen)
    return columns
