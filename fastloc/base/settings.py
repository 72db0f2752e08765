"""Parse settings that were typed as text."""

import json
import re
from collections.abc import Iterable
from typing import Any

from fastloc.base.errors import InputError


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """Parse `knn` or `knn:k=3,metric=euclidean` into a method's name and its settings."""
    name, _, settings = text.partition(":")
    return name.strip(), parse_settings(re.split(r",(?=[^,=]*=)", settings) if settings else [])


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Parse pairs like `trees=20`. A value is a number, true, false, none, JSON or text."""
    settings = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"{pair!r} is not a setting; write NAME=VALUE, as in trees=20")
        settings[name.replace("-", "_")] = _parse_value(text)
    return settings


def _parse_value(text: str) -> Any:
    for parse in (int, float, json.loads):
        try:
            return parse(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
