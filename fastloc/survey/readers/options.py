"""What a caller can say about a file when its content does not settle the matter."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, TypedDict

from fastloc.base.errors import InputError

ColumnKey = str | int


class HasAps(Protocol):
    """A `Survey` or a `Model`."""

    @property
    def aps(self) -> Sequence[str]: ...

    @property
    def unheard(self) -> Sequence[float]: ...


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read`, which describes them."""

    format: str | None
    columns: Mapping[str, ColumnKey | Sequence[ColumnKey] | None] | None
    file_labels: str | None
    unheard: float | str | Sequence[float | str] | None
    scale: str | None
    position_unit: str | float | None
    heading_unit: str | None
    date_order: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    split: str | None
    max_age: float | None
    as_is: bool | None
    like: HasAps | None


def check_options(options: ReadOptions) -> None:
    from fastloc.survey.readers.formats import FORMATS
    from fastloc.survey.readers.tables import file_labels, names, units

    for name in options:
        _check_choice("option", name, ReadOptions.__annotations__)
    columns = options.get("columns") or {}
    if not isinstance(columns, Mapping):
        raise InputError("columns must map roles to columns, such as {'zone': 'Raum'}")
    for role in columns:
        _check_choice("column role", role, (*names.ROLES, "aps", "ignore"))
    _check_choice("format", options.get("format"), FORMATS)
    _check_choice("scale", options.get("scale"), units.SCALES)
    _check_choice("heading unit", options.get("heading_unit"), units.DEGREES_PER_UNIT)
    _check_choice("date order", options.get("date_order"), ("dmy", "mdy"))
    _check_choice("decimal mark", options.get("decimal"), (".", ","))
    if (unit := options.get("position_unit")) is not None:
        units.metres_per_unit(unit)
    if template := options.get("file_labels"):
        file_labels.pattern_of(template)
    try:
        codecs.encode("", options.get("encoding") or "utf-8").hex()
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{options['encoding']!r} is no text encoding; try cp1252") from error


def _check_choice(what: str, given: str | None, choices: Collection[str]) -> None:
    if given is not None and given not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"there is no {what} {given!r}; choose from {listed}")
