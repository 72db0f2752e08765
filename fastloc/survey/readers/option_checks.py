"""Refuse a wrong option before any file is opened."""

import codecs
from collections.abc import Collection, Mapping

from fastloc.base.errors import InputError
from fastloc.survey.readers.formats import FORMATS
from fastloc.survey.readers.options import ReadOptions
from fastloc.survey.readers.tables import file_labels, names, units


def check_options(options: ReadOptions) -> None:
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
