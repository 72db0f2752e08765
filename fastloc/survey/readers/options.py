"""What a caller can say about a file when its content does not settle the matter."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from typing import TypedDict

from fastloc.base.errors import InputError
from fastloc.survey.readers.roles import ROLES
from fastloc.survey.readers.scales import SCALES

Column = str | int


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read`, which describes them."""

    format: str | None
    columns: Mapping[str, Column | Sequence[Column] | None] | None
    unheard: float | str | Sequence[float | str] | None
    scale: str | None
    date_order: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    split: str | None
    max_age: float | None


def check_options(options: ReadOptions, formats: Collection[str]) -> None:
    for name in options:
        _check_choice("option", name, ReadOptions.__annotations__)
    columns = options.get("columns") or {}
    if not isinstance(columns, Mapping):
        raise InputError("columns must map roles to columns, such as {'zone': 'Raum'}")
    for role in columns:
        _check_choice("column role", role, (*ROLES, "aps", "ignore"))
    _check_choice("format", options.get("format"), formats)
    _check_choice("scale", options.get("scale"), SCALES)
    _check_choice("date order", options.get("date_order"), ("dmy", "mdy"))
    _check_choice("decimal mark", options.get("decimal"), (".", ","))
    try:
        codecs.encode("", options.get("encoding") or "utf-8").hex()
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{options['encoding']!r} is no text encoding; try cp1252") from error


def _check_choice(what: str, given: str | None, choices: Collection[str]) -> None:
    if given is not None and given not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"there is no {what} {given!r}; choose from {listed}")
